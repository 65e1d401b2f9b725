"""`--collect torch` on real PyTorch, on the CPU. AORTA_TORCH_PYTHON names a Python whose PyTorch has Kineto."""

import json
import os

import pytest
from harness import RUN, matrix, record, sweep, write

PYTHON = os.environ.get("AORTA_TORCH_PYTHON")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not PYTHON, reason="AORTA_TORCH_PYTHON is not set")]

MODEL = "import os, torch\nmodel = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.ReLU())\n"
TRAIN = """
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
schedule = torch.optim.lr_scheduler.StepLR(optimizer, 5)
for batch in torch.utils.data.DataLoader(torch.ones({}, 8), num_workers=1):
    model(batch).sum().backward()
    optimizer.step()
    schedule.step()
"""


def recorded(program, *flags, **keys):
    write("job.py", MODEL + program)
    sweep(None, "--strict", *flags, collect=["torch"], command=[PYTHON, "job.py"], **keys)
    return [json.loads(path.read_text()) for path in sorted(RUN.glob("default/_subprocess/*/torch/**/*.json"))]


def names(trace, prefix):
    return [event["name"] for event in trace["traceEvents"] if event.get("name", "").startswith(prefix)]


def steps(trace):
    return sorted(int(name.partition("#")[2]) for name in names(trace, "ProfilerStep#"))


def test_training_is_recorded_for_a_window_of_steps():
    (trace,) = recorded(TRAIN.format(30))
    assert (steps(trace), len(names(trace, "aten::addmm"))) == (list(range(3, 13)), 10)
    assert "aten::addmm" in [each["name"] for each in record()["aorta"]["collections"][0]["summary"]["markers"]]


def test_inference_is_paced_by_its_model_and_may_end_by_exit():
    program = "for _ in range(9): model(torch.ones(8))\ntorch.save(model, 'm.pt')\nos._exit(0)"
    (trace,) = recorded(program, "--option", "torch.skip=1", "--option", "torch.steps=4")
    assert (steps(trace), len(names(trace, "aten::relu"))) == ([1, 2, 3, 4], 4)


def test_a_program_with_no_steps_is_recorded_whole():
    (trace,) = recorded("for _ in range(7): torch.ones(4, 4).mm(torch.ones(4, 4))")
    assert len(names(trace, "aten::mm")) == 7


def test_the_programs_own_profiler_takes_the_place_of_ours():
    (trace,) = recorded("""
with torch.profiler.profile() as own:
    torch.ones(3).cumsum(0)
own.export_chrome_trace(os.environ["AORTA_ARTIFACT_DIR"] + "/mine.json")""")
    assert names(trace, "aten::cumsum") and not names(trace, "aten::uniform_")


def test_each_rank_records_itself():
    write("launch", 'for rank in 0 1; do RANK=$rank WORLD_SIZE=2 "$@"; done')
    traces = recorded(TRAIN.format(6), launcher=["sh", "launch"])
    assert [(trace["distributedInfo"]["rank"], steps(trace)) for trace in traces] == [(0, [3, 4, 5]), (1, [3, 4, 5])]


ENDLESS = """
import time
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
while True:
    for _ in range(2):
        model(torch.ones(int(os.environ.get("BATCH", 4)), 8)).sum().backward()
    time.sleep(0.02)
    optimizer.step()
"""


def test_twice_the_batch_is_judged_by_items_a_second():
    write("job.py", MODEL + ENDLESS)
    sweep(None, "--strict", "--steps", 10, env_axis={"BATCH": [4, 8]}, command=[PYTHON, "job.py"])
    stored = record("BATCH_8")
    assert (stored["aorta"]["step_definition"]["kind"], stored["aorta"]["step_definition"]["items"]) == ("update", 16)
    assert len(stored["result"]["step_times_ms"]) == stored["aorta"]["warmup_steps"] + 10
    assert min(stored["result"]["step_times_ms"]) > 20
    assert matrix()["headline_metric"] == "items_per_s"


def test_under_steps_the_recording_follows_the_timed_steps_and_is_whole():
    (trace,) = recorded(ENDLESS, "--steps", 5)
    assert (len(steps(trace)), len(names(trace, "aten::addmm"))) == (10, 20)
    assert steps(trace)[0] >= len(record()["result"]["step_times_ms"])


@pytest.mark.parametrize(
    "program",
    [
        "traced = torch.jit.trace(model, torch.ones(8))\nfor _ in range(20): traced(torch.ones(8))",
        "fast = torch.compile(model, backend='eager', fullgraph=True)\nfor _ in range(20): fast(torch.ones(8))",
        "import threading\nthreading.Thread(target=lambda: [model(torch.ones(8)) for _ in range(20)]).start()",
    ],
)
def test_traced_compiled_and_threaded_models_have_steps(program):
    (trace,) = recorded(program)
    assert len(steps(trace)) == 10


def test_calls_that_prepare_the_data_are_not_taken_for_the_training():
    prepare = "import time\nwith torch.no_grad():\n    for _ in range(40): model(torch.ones(8)); time.sleep(0.02)\n"
    write("job.py", MODEL + prepare + ENDLESS)
    sweep(None, "--strict", "--steps", 5, command=[PYTHON, "job.py"])
    assert record()["aorta"]["step_definition"]["kind"] == "update"


@pytest.mark.parametrize(
    "step",
    [
        "model = torch.nn.Sequential(torch.nn.Linear(8, 8)); model(torch.ones(8))",
        "model(torch.ones(8)).sum().backward(); kept.append(torch.optim.SGD(model.parameters(), 0.1)); kept[-1].step()",
    ],
)
def test_a_model_or_an_optimizer_that_is_built_for_each_step_still_has_steps(step):
    (trace,) = recorded(f"kept = []\nfor _ in range(20): {step}")
    assert steps(trace) == list(range(3, 13))


def clocked_steps(program, steps):
    sweep(None, "--strict", steps=steps, command=[PYTHON, write("job.py", MODEL + "import time\n" + program).name])
    return record()["result"]["step_times_ms"]


def test_the_last_steps_are_timed_when_a_program_leaves_abruptly():
    program = "for _ in range(40):\n    model(torch.ones(8))\n    time.sleep(0.001)\nos._exit(0)"
    assert len(clocked_steps(program, 100)) == 39


def test_a_stall_after_the_steps_that_count_is_not_spread_over_them():
    program = "for step in range(999):\n    model(torch.ones(8))\n    time.sleep(5 if step == 45 else 0.0004)"
    assert sum(clocked_steps(program, 20)) < 1000
