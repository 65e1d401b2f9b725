"""Trials that do their imports together, and then run one at a time."""

import os
import sys
from pathlib import Path

import pytest
from harness import RUN, cells, matrix, recipe, record, result, script, start, sweep, wait_until, write

STEPS = "for _ in range(5): print('took', os.environ['MS'], 'ms')\n"
KEYS = {"env_axis": {"MS": [20, 30]}, "trials": 3, "step_time_regex": r"took (\S+) ms", "ahead": 4}


def run(program, *flags, status=0, **keys):
    write("job.py", program)
    return sweep(None, *flags, status=status, **{"command": [sys.executable, "job.py"], **KEYS, **keys})


def was_held(cell="MS_20"):
    return record(cell)["aorta"]["sitting"].get("started_ahead", False)


def test_trials_run_alone_and_in_the_usual_order_with_their_own_variables():
    program = """import os, time
os.mkdir("running")
with open("order", "a") as order: print(os.environ["AORTA_CELL"], os.environ["AORTA_TRIAL"], file=order)
time.sleep(0.05)
os.rmdir("running")
assert "AORTA_HOLD_FOLDER" not in os.environ
"""
    done = run(program + STEPS, "--strict")
    assert was_held() and matrix()["conclusions"][0]["ratio"] == pytest.approx(1.5)
    assert "wall_time_ms" not in cells()["MS_20"]["typical"] and "starting them ahead" in done.stderr
    ahead = Path("order").read_text()
    Path("order").unlink()
    run(program + STEPS, "--strict", "--fresh", ahead=0)
    assert not was_held() and Path("order").read_text() == ahead


def test_only_the_quiet_imports_that_open_the_script_are_done_early():
    write("own.py", "import fractions, os\nassert os.environ['LATE']\nopen('imported', 'a').write('x')\n")
    program = """import os, sys, decimal
early = {"decimal", "fractions", "own"} & set(sys.modules)
os.environ["LATE"] = "1"
import own
assert early == {"decimal"}, early
"""
    run(program + STEPS, "--strict")
    assert was_held() and Path("imported").read_text() == "x" * 6


def test_an_import_that_fails_does_so_in_the_scripts_own_words():
    run("import json.nothing\n", "--strict", status=3, trials=2)
    assert 'job.py", line 1' in (RUN / "MS_20/trial_0/stderr.log").read_text()


def test_the_timeout_counts_from_a_trials_turn():
    run(
        "import os, time\ntime.sleep(60 if os.environ['MS'] == '30' else 0.2)\n" + STEPS,
        timeout_per_trial=1.5,
        trials=2,
    )
    assert (cells()["MS_20"]["passed_count"], cells()["MS_30"]["passed_count"]) == (2, 0)


@pytest.mark.parametrize("keys", [{"objective": "wall_time_ms", "ahead": "auto"}, {"prepare": ["true"]}])
def test_trials_start_normally_where_waiting_would_change_the_answer(keys):
    run("import os\n" + STEPS, "--strict", **keys)
    assert not was_held()


def test_held_processes_end_when_aorta_is_killed():
    script = write("job.py", "import time\nopen('ready', 'w').close()\ntime.sleep(600)\n").resolve()

    def alive():
        return [path for path in Path("/proc").glob("[0-9]*/cmdline") if os.fsencode(script) in read(path)]

    def read(path):
        try:
            return path.read_bytes()
        except OSError:
            return b""

    running = start("sweep", "run", "--recipe", recipe(command=[sys.executable, str(script)], **KEYS))
    wait_until(Path("ready").exists)
    assert len(alive()) == 3
    running.kill()
    running.communicate()
    wait_until(lambda: not alive())


def test_each_device_runs_whole_rounds_one_trial_at_a_time_after_its_own_warm_up():
    program = """import os, time
device = os.environ["CUDA_VISIBLE_DEVICES"]
os.mkdir("running" + device)
with open("on" + device, "a") as order: print(os.environ["AORTA_TRIAL"], file=order)
time.sleep(0.05)
os.rmdir("running" + device)
"""
    run(program + STEPS, "--strict", "--devices", "3,5", trials=5, warmup=1, ahead=8)
    assert all(record(cell, trial)["aorta"]["sitting"]["started_ahead"] for cell in cells() for trial in range(5))
    assert Path("on3").read_text().split() == ["-1", "-1", "0", "0", "2", "2", "4", "4"]
    assert Path("on5").read_text().split() == ["-1", "-1", "1", "1", "3", "3"]


def test_a_search_starts_its_cells_ahead_and_finds_the_best():
    run("import os\n" + STEPS, "--strict", "--search", 12, env_axis={"MS": list(range(31, 19, -1))})
    assert matrix()["best"]["cell"] == "MS_20" and len(matrix()["search"]) == 12
    assert all(was_held(step["cell"]) for step in matrix()["search"])


def test_a_package_beside_the_script_is_not_replaced_by_a_library_of_its_name():
    write("site/transformers.py", "import datasets\n")
    write("site/datasets.py", "OWNER = 'library'\n")
    write("datasets/__init__.py", "OWNER = 'mine'\n")
    program = "import os, transformers, datasets\nassert datasets.OWNER == 'mine'\n"
    run(program + STEPS, "--strict", env={"PYTHONPATH": str(Path("site").resolve())})
    assert cells()["MS_20"]["passed_count"] == 3


def test_a_python_that_does_not_load_the_hook_runs_each_trial_once_and_alone():
    python = script("bin/python3", f'PYTHONPATH= exec {sys.executable} "$@"')
    program = (
        "import os, time\nos.mkdir('running')\nopen('ran', 'a').write('x')\ntime.sleep(0.05)\nos.rmdir('running')\n"
    )
    run(program + STEPS, "--strict", command=[python, "job.py"])
    assert Path("ran").read_text() == "x" * 6 and not was_held()


def test_imports_that_outlast_the_timeout_time_out():
    write("site/transformers.py", "import time\ntime.sleep(60)\n")
    env = {"PYTHONPATH": str(Path("site").resolve())}
    run("import os, transformers\n" + STEPS, "--strict", status=3, env=env, trials=1, timeout_per_trial=0.5)
    assert result("MS_20")["timed_out"]


def test_a_missing_wall_time_is_explained():
    done = run("import os\n" + STEPS, objective="wall_time_ms")
    assert "--ahead leaves them none" in done.stderr and "--ahead 0 --fresh" in done.stdout
    assert matrix()["conclusions"][0]["facts"]["not_compared"]["obstacle"] == "started_ahead"


def test_a_wave_takes_no_cell_past_its_cap():
    noisy = "import os\nms = 100 + int(os.environ['AORTA_TRIAL']) * int(os.environ['MS']) % 23\n"
    program = noisy + "for _ in range(5): print('took', ms, 'ms')\n"
    run(program, trials="auto", max_trials=4, ahead=12)
    run(program, trials="auto", max_trials=6, ahead=12, env_axis={"MS": [20, 30, 40]})
    assert [cells()[name]["trials"] for name in ("MS_30", "MS_40")] == [6, 6]


def test_a_search_with_a_budget_does_not_start_slow_cells_by_the_wave():
    program = "import os, time\ntime.sleep(0 if os.environ['MS'] == '20' else 0.5)\n"
    run(program + STEPS, "--search", 30, "--budget", "2s", env_axis={"MS": list(range(20, 50))}, ahead=8)
    assert len(matrix()["search"]) <= 4
