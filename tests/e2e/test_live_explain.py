"""`aorta explain -- COMMAND` and --try, with real PyTorch on the CPU."""

import json
import re
from pathlib import Path

import pytest
from harness import aorta, load, write
from test_schemas import validate
from test_torch_recording import PYTHON

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not PYTHON, reason="AORTA_TORCH_PYTHON is not set")]

# It neither seeds itself nor prints its loss. A collection is slow because freeing its garbage pauses, which takes as
# long on a busy machine as on an idle one.
JOB = """import functools, gc, os, time, torch
class Garbage:
    __del__ = staticmethod(functools.partial(time.sleep, 0.08))
    def __init__(self):
        self.cycle = self
gc.freeze(), gc.disable()
class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = torch.nn.ModuleList(torch.nn.Linear(8, 8) for _ in range(2))
    def forward(self, x):
        return self.blocks[1](self.blocks[0](x))
model = Net()
optimizer = torch.optim.SGD(model.parameters(), 0.01)
for step in range({steps}):
    (model(torch.randn(4, 8)).square().mean() * float(os.environ.get("SCALE", 1))).backward()
    optimizer.step()
    time.sleep(float(os.environ.get("PAUSE", 0.02)))
    Garbage()
    gc.collect()
open("finished", "w").close()
"""


def explained(*flags, steps=10**6):
    write("job.py", JOB.format(steps=steps))
    return validate("explain", json.loads(aorta("explain", "--format", "json", *flags, "--", PYTHON, "job.py").stdout))


def test_findings_have_their_lines_and_modules_their_names():
    answer = explained("--steps", 5)
    assert answer["step"]["measured"]
    places = {each["where"]["line"]: (each["kind"], each["switch"]) for each in answer["findings"]}
    assert places == {20: ("host_work", "no_gc_collect"), 18: ("host_work", None)}
    by_module = json.loads(aorta("analyze", "probe_results/explain", "--by", "module", "--format", "json").stdout)
    assert {each["name"] for each in by_module["modules"]} == {"Net", "blocks.0", "blocks.1"}
    assert json.loads(aorta("explain", "probe_results/explain", "--format", "json").stdout)["step"] == answer["step"]


# Each has a function `step`, and a pause on the line that is marked.
PAUSES = {
    "after a hot loop": """def step():
    for turn in range(6000):
        total = turn
    time.sleep(0.1)  # here""",
    "between compiled graphs": """@torch.compile(backend="eager")
def step():
    doubled = 2 * torch.ones(4)
    time.sleep(0.1)  # here
    return doubled.sum()""",
    "in the rest of a generator's line": """def batches():
    yield from map(time.sleep, [0.1] * 99)  # here
step = batches().__next__""",
    "in a working directory that is gone": """def step():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
    time.sleep(0.1)  # here""",
    "in a module that does not list itself": """class Wrapper(torch.nn.Linear):
    def named_modules(self, *arguments, **keywords):
        return iter(())
    def forward(self):
        time.sleep(0.1)  # here
step = Wrapper(1, 1)""",
}


@pytest.mark.parametrize("case", PAUSES)
def test_a_pause_is_put_on_its_line(case):
    program = f"""import os, tempfile, time, torch
{PAUSES[case]}
model = torch.nn.Linear(8, 8)
optimizer = torch.optim.SGD(model.parameters(), 0.01)
while True:
    step()
    model(torch.ones(8)).sum().backward()
    optimizer.step()"""
    told = aorta("explain", "--format", "json", "--steps", 4, "--", PYTHON, write("job.py", program))
    first = json.loads(told.stdout)["findings"][0]
    assert program.splitlines()[first["where"]["line"] - 1].endswith("# here")


def test_no_wrong_line_is_named_in_a_function_that_other_threads_keep_calling():
    program = """import threading, time, torch
def load(wait):
    time.sleep(0.0005)
    time.sleep(wait)
    return wait
def keep_loading():
    while True:
        load(0)
for _ in range(16):
    threading.Thread(target=keep_loading, daemon=True).start()
model = torch.nn.Linear(8, 8)
while True:
    load(0.1)
    model(torch.ones(8))"""
    told = aorta("explain", "--format", "json", "--steps", 4, "--", PYTHON, write("job.py", program))
    assert json.loads(told.stdout)["findings"][0]["where"]["line"] in (2, 4, 13)  # the function, the pause or the call


def test_a_short_program_is_explained_too():
    assert explained(steps=9)["findings"][0]["where"]["line"] == 20


def test_where_only_the_recorded_steps_are_slow_the_cost_that_all_have_is_still_found():
    program = """import time, torch
model = torch.nn.Linear(8, 8)
optimizer = torch.optim.SGD(model.parameters(), 0.01)
while True:
    model(torch.randn(4, 8)).sum().backward()
    optimizer.step()
    time.sleep(0.3 if torch.autograd._profiler_enabled() else 0.2)
    time.sleep(0.08 if torch.autograd._profiler_enabled() else 0)
"""
    write("job.py", program)
    answer = json.loads(aorta("explain", "--format", "json", "--steps", 4, "--", PYTHON, "job.py").stdout)
    assert not answer["fits"]
    assert [(each["where"]["line"], each["gain_ns"]) for each in answer["findings"]] == [(7, None)]


def test_only_a_switch_that_is_faster_with_the_same_results_is_kept():
    switches = {
        "cheat": {"env": {"PAUSE": "0", "SCALE": "2"}, "answers": "host_work"},
        "crash": {"env": {"PAUSE": "never"}, "answers": "host_work"},
    }
    write("ours.json", json.dumps({"version": 1, "switches": switches}))
    flags = ("--try", "--steps", 4, "--mitigations-file", "ours.json")
    answer = explained(*flags)
    verdicts = {each["switch"]: each["verdict"] for each in answer["tried"]}
    assert verdicts == {"no_gc_collect": "better", "cheat": "differs", "crash": "fails"}
    assert answer["kept"] == ["no_gc_collect"] and answer["speedup"] > 1.5
    assert answer["apply"].startswith("aorta apply no_gc_collect --mitigations-file ours.json -- ")
    assert explained(*flags)["speedup"] == answer["speedup"]  # it resumes


def test_the_time_left_is_told_only_once_the_last_trials_are_known():
    program = """import os, time, torch
model = torch.nn.Linear(4, 1)
while True:
    model(torch.ones(4))
    time.sleep(float(os.environ.get("PAUSE", 0.15)))"""
    write(
        "s.json", json.dumps({"version": 1, "switches": {"hurry": {"env": {"PAUSE": "0.04"}, "answers": "host_work"}}})
    )
    flags = ("--try", "--steps", 3, "--mitigations-file", "s.json")
    told = aorta("explain", *flags, "--", PYTHON, write("job.py", program))
    assert "\ntrying hurry\n" in told.stderr and "afresh; at most 0:" in told.stderr
    assert re.match(r"With the kept switches the job is 3\.\d times as fast \(\d\.\d to \d\.\d\)", told.stdout)


def test_a_loop_over_the_elements_of_a_tensor_is_one_finding_in_its_own_function():
    # The pause makes a step long beside the few milliseconds that a busy machine may take from any line.
    program = """import time, torch
def above_zero(values):
    return [at for at in range(len(values)) if values[at].item() > 0]
model = torch.nn.Linear(8, 4500)
while True:
    above_zero(model(torch.ones(8)))
    time.sleep(0.08)"""
    write("job.py", program)
    answer = json.loads(aorta("explain", "--steps", 5, "--format", "json", "--", PYTHON, "job.py").stdout)
    found = [(each["where"]["line"], each["observed"]["variety"]) for each in answer["findings"]]
    assert [each for each in found if each != (7, "usual")] == [(3, "element_by_element")]
    (path,) = Path("probe_results/explain").rglob("*.pt.trace.json")
    names = [event["name"] for event in load(path)["traceEvents"]]
    steps = sum(name.startswith("ProfilerStep#") for name in names)
    # Between two ranges of the loop, or in the clock, time would seem to be the calling line's.
    assert names.count("aorta: job.py:3: above_zero") == steps and "aorta's step clock" in names


def test_anomaly_detection_that_was_left_on_comes_first():
    program = """import torch
torch.autograd.set_detect_anomaly(True)
model = torch.nn.Sequential(*(torch.nn.Linear(8, 8) for _ in range(20)))
optimizer = torch.optim.SGD(model.parameters(), 0.01)
while True:
    model(torch.ones(4, 8)).square().mean().backward()
    optimizer.step()"""
    write("job.py", program)
    answer = json.loads(aorta("explain", "--steps", 50, "--format", "json", "--", PYTHON, "job.py").stdout)
    assert answer["findings"][0]["observed"]["variety"] == "anomaly_detection"


def test_a_kept_switch_that_fails_later_takes_those_that_built_on_it_along():
    # With both switches the steps vary so much that aorta runs more trials, of the first switch too. One then fails.
    program = """import os, time, torch
first, second, trial = "FIRST" in os.environ, "SECOND" in os.environ, int(os.environ["AORTA_TRIAL"])
assert second or not first or trial != 9
model = torch.nn.Linear(4, 1)
while True:
    model(torch.ones(4))
    time.sleep(0.08 if not first else [0.02, 0.042, 0.032][trial % 3] if second else 0.04)"""
    switches = {name: {"env": {name.upper(): "1"}, "answers": "host_work"} for name in ("first", "second")}
    flags = [
        "--try",
        "--steps",
        3,
        "--mitigations-file",
        write("s.json", json.dumps({"version": 1, "switches": switches})),
    ]
    answer = json.loads(aorta("explain", *flags, "--format", "json", "--", PYTHON, write("job.py", program)).stdout)
    assert answer["tried"][0]["verdict"] == "fails" and answer["kept"] == []


def test_a_job_that_raises_is_reported_by_its_exception():
    write("job.py", "raise RuntimeError('no such dataset')")
    assert "RuntimeError: no such dataset" in aorta("explain", "--", PYTHON, "job.py", status=1).stderr
