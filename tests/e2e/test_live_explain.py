"""`aorta explain -- COMMAND`, --try, switches and `aorta apply`, with real PyTorch on the CPU."""

import json
import sys
from pathlib import Path

import pytest
from harness import aorta, cautions, load, sweep, write
from test_schemas import validate
from test_torch_recording import PYTHON

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not PYTHON, reason="AORTA_TORCH_PYTHON is not set")]

# It neither seeds itself nor prints its loss. A collection is slow because of all that it keeps.
JOB = """import gc, os, time, torch
class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = torch.nn.ModuleList(torch.nn.Linear(8, 8) for _ in range(2))
    def forward(self, x):
        return self.blocks[1](self.blocks[0](x))
model, kept = Net(), [[] for _ in range(300_000)]
optimizer = torch.optim.SGD(model.parameters(), 0.01)
for step in range({steps}):
    (model(torch.randn(4, 8)).square().mean() * float(os.environ.get("SCALE", 1))).backward()
    optimizer.step()
    time.sleep(float(os.environ.get("PAUSE", 0.02)))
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
    assert places == {14: ("host_work", "no_gc_collect"), 13: ("host_work", None)}
    by_module = json.loads(aorta("analyze", "probe_results/explain", "--by", "module", "--format", "json").stdout)
    assert {each["name"] for each in by_module["modules"]} == {"Net", "blocks.0", "blocks.1"}
    assert json.loads(aorta("explain", "probe_results/explain", "--format", "json").stdout)["step"] == answer["step"]


def test_a_short_program_is_explained_too():
    assert explained(steps=9)["findings"][0]["where"]["line"] == 14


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


def test_an_iterable_dataset_gets_no_workers_and_the_switch_says_so():
    program = """import torch
class Numbers(torch.utils.data.IterableDataset):
    def __iter__(self):
        return iter(range(5))
assert len(list(torch.utils.data.DataLoader(Numbers()))) == 5"""
    write("job.py", program)
    sweep(None, "--strict", mitigation_axis=["none", "loader_workers"], command=[PYTHON, "job.py"])
    assert "the switch loader_workers had no effect" in cautions()


def test_apply_runs_the_whole_job_with_its_switches():
    program = """import sys, torch
model = torch.nn.Conv2d(3, 4, 3)
optimizer = torch.optim.AdamW(model.parameters(), 0.1)
output = model(torch.ones(2, 3, 8, 8))
loader = torch.utils.data.DataLoader(range(4), 2)
defaults = optimizer.defaults
print(defaults["fused"], defaults["lr"], output.is_contiguous(), loader.num_workers > 0, len(loader))
sys.exit(7)"""
    switches = "fused_optimizer,channels_last,loader_workers,pinned_memory,tf32"
    assert aorta("apply", switches, "--", PYTHON, "-c", program, status=7).stdout == "True 0.1 False True 2\n"
    assert "Did you mean 'tf32'" in aorta("apply", "tf3", "--", sys.executable, status=1).stderr


def test_a_copy_of_a_compiled_model_keeps_its_own_weights_and_can_be_saved():
    program = """import copy, io, torch
model, ones = torch.nn.Linear(1, 1, bias=False), torch.ones(1)
model.weight.data.fill_(2)
model(ones)
snapshot = copy.deepcopy(model)
model.weight.data.fill_(3)
torch.save(model, io.BytesIO())
print(snapshot(ones).item(), model(ones).item(), torch._dynamo.utils.counters["stats"]["unique_graphs"])"""
    assert aorta("apply", "torch_compile", "--", PYTHON, "-c", program).stdout == "2.0 3.0 1\n"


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
