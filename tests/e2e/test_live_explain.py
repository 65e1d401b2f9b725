"""`aorta explain -- COMMAND`, --try, switches and `aorta apply`, with real PyTorch on the CPU."""

import json
import sys

import pytest
from harness import aorta, cautions, sweep, write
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
