"""--jobs and --devices."""

import signal
from pathlib import Path

import pytest
from harness import (
    RUN,
    aorta,
    cells,
    is_alive,
    lines,
    matrix,
    metrics,
    recipe,
    record,
    start,
    start_sweep,
    sweep,
    wait_until,
)
from launching import profiled

pytestmark = pytest.mark.usefixtures("no_device_masks")

NOTE = "echo $AORTA_CELL $AORTA_TRIAL $CUDA_VISIBLE_DEVICES $HIP_VISIBLE_DEVICES >> ran"


def meet(count):
    """Passes only if this many commands run at once."""
    return f"echo >> arrived; until [ $(wc -l < arrived) -ge {count} ]; do sleep 0.02; done"


def ran():
    return [line.split() for line in lines("ran")]


def device(cell, trial):
    return record(cell, trial)["aorta"]["placement"]["device"]


def test_one_trial_at_a_time_is_the_default():
    sweep("mkdir busy && sleep 0.02 && rmdir busy", "--strict", trials=4)


def test_jobs_run_that_many_trials_at_once_and_no_more():
    shell = f"touch running.$$; [ $(ls running.* | wc -l) -le 3 ] || exit 1; {meet(3)}; {NOTE}; rm running.$$"
    done = sweep(shell, "--jobs", 3, "--strict", trials=3, warmup=0, env_axis={"A": [1, 2, 3]}, timeout_per_trial=60)
    assert "compete for this host" in done.stderr
    assert sorted(ran()) == [[f"A_{a}", str(trial)] for a in (1, 2, 3) for trial in range(3)]


@pytest.mark.parametrize("order", ["interleaved", "sequential"])
def test_each_trial_has_a_device_to_itself_and_a_round_stays_on_one(order):
    shell = f"mkdir gpu$HIP_VISIBLE_DEVICES || exit 1; {meet(2)}; {NOTE}; rmdir gpu$HIP_VISIBLE_DEVICES"
    keys = {"trials": 5, "warmup": 1, "env_axis": {"A": [1, 2]}, "order": order, "timeout_per_trial": 60}
    sweep(shell, "--devices", "1,2+3", "--strict", **keys)
    for cell, trial, cuda, hip in ran():
        assert cuda == hip
        assert trial == "-1" or device(cell, int(trial)) == hip
    assert all(device("A_1", trial) == device("A_2", trial) for trial in range(5))
    warm_ups = sorted((cell, hip) for cell, trial, _, hip in ran() if trial == "-1")
    assert warm_ups == [("A_1", "1"), ("A_1", "2,3"), ("A_2", "1"), ("A_2", "2,3")]


def test_collectors_work_in_every_lane():
    keys = profiled([("gemm", 3_000_000)])
    keys["env"]["STAND_IN_FILES"] = "files/0"
    sweep("true", "--jobs", 2, trials=4, **keys)
    assert [metrics(trial=trial)["rocprof_gpu_time_ms"] for trial in range(4)] == [3] * 4


def test_an_interrupted_round_is_finished_on_the_device_that_began_it():
    shell = f"{NOTE}; [ -e go ] || mkdir first$AORTA_TRIAL || {{ echo $$ >> pids; exec sleep 100; }}"
    path = recipe(trials=3, env_axis={"A": [1, 2]})
    running = start("sweep", "run", "--recipe", path, "--devices", "0,1,2", "--", "sh", "-c", shell)
    wait_until(lambda: Path("pids").exists() and len(Path("pids").read_text().split()) == 3)
    running.send_signal(signal.SIGINT)
    running.communicate(timeout=60)
    assert running.returncode == 1
    assert not any(is_alive(pid) for pid in Path("pids").read_text().split())
    Path("go").touch()
    aorta("sweep", "run", "--recipe", path, "--devices", "2,0,1", "--strict", "--", "sh", "-c", shell)
    assert [(device("A_1", trial), device("A_2", trial)) for trial in range(3)] == [("0", "0"), ("1", "1"), ("2", "2")]
    assert len(ran()) == 9
    assert not any(each["paired"] for each in matrix()["comparisons"]), "the interruption split every round"
    assert "ran at different times" in matrix()["conclusions"][0]["cautions"][-1]


def test_one_trial_a_cell_is_spread_over_every_device():
    done = sweep(f"{NOTE}; {meet(4)}", "--strict", devices=[0, 1, 2, 3], env_axis={"A": [1, 2, 3, 4]})
    assert sorted(device(f"A_{cell}", 0) for cell in range(1, 5)) == ["0", "1", "2", "3"]
    assert "idle" not in done.stderr


@pytest.mark.parametrize(
    ("trials", "hint"),
    [
        (1, "2 of the 4 devices will sit idle, because there are fewer cells. --trials 4 uses all"),
        (3, "1 of the 4 devices will sit idle, because each round stays on one device"),
        (5, "in the last round, 3 of the 4 devices will sit idle. --trials 8 takes no longer"),
    ],
)
def test_idle_devices_are_counted(trials, hint):
    assert hint in sweep("true", "--dry-run", devices=[0, 1, 2, 3], env_axis={"A": [1, 2]}, trials=trials).stderr


def test_a_warm_up_that_was_cut_short_leaves_nothing_after_a_resume():
    shell = "[ -e begun ] || { touch begun; exec sleep 100; }"
    running = start_sweep(shell, warmup=1, devices=[0])
    wait_until(Path("begun").exists)
    running.terminate()
    running.communicate(timeout=60)
    sweep(shell, warmup=1, devices=[0])
    assert sorted(path.name for path in (RUN / "default").iterdir()) == ["_subprocess", "cell.json", "trial_0"]


def test_stop_after_goes_by_trial_numbers_and_not_by_who_ends_first():
    wait = f"until [ -e {RUN}/default/trial_2/result.json ]; do sleep 0.02; done"
    shell = f"case $AORTA_TRIAL in 0) {wait};; 2) exit 1;; esac"
    sweep(shell, "--jobs", 2, stop_after={"events": 1, "max_trials": 500}, timeout_per_trial=60)
    assert cells()["default"]["samples"]["verdict"] == ["pass", "pass", "fail"]
    assert len(list(RUN.glob("default/trial_*"))) < 100


@pytest.mark.parametrize(
    ("flags", "keys", "message"),
    [
        (["--jobs", "0"], {}, "--jobs"),
        (["--devices", "0,0"], {}, "named twice"),
        (["--devices", "0-3"], {}, "neither a GPU's number nor its UUID"),
        (["--devices", "0,1", "--jobs", "3"], {}, "3 jobs cannot each have one of 2 devices"),
        (["--devices", "0,1"], {"env_axis": {"HIP_VISIBLE_DEVICES": [0]}}, "chooses its GPU too"),
        (["--devices", "0,1"], {"env": {"CUDA_VISIBLE_DEVICES": "1,2"}}, "outside CUDA_VISIBLE_DEVICES=1,2"),
        (["--devices", "4,5"], {"env": {"ROCR_VISIBLE_DEVICES": "4,5"}}, "leaves 2 GPUs, numbered from 0"),
        (["--devices", "0", "--executor", "slurm", "--dry-run"], {}, "Slurm hands out the GPUs"),
        (["--order", "sequential", "--executor", "slurm", "--dry-run"], {}, "each job runs whole rounds"),
        (["--detach"], {}, "--detach needs --executor slurm"),
    ],
)
def test_flags_that_cannot_work_are_refused(flags, keys, message):
    assert message in sweep("true", *flags, status=2, **keys).stderr
    assert not RUN.exists()


@pytest.mark.parametrize(
    ("clashing", "sound", "message"),
    [
        ({"launcher": "torchrun"}, {"launcher": "torchrun --standalone"}, "the same port"),
        ({"launcher": "mpirun -n 2"}, {"launcher": "mpirun --bind-to none -n 2"}, "the same cores"),
        ({"collect_paths": ["*.log"]}, {"collect_paths": ["${AORTA_ARTIFACT_DIR}/*.log"]}, "another trial's files"),
        ({"prepare": ["make"]}, {"setup": ["make"]}, "'prepare' may change"),
    ],
)
def test_what_trials_would_share_draws_a_warning(clashing, sound, message):
    assert message in sweep("true", "--dry-run", "--devices", "0,1", **clashing).stderr
    assert message not in sweep("true", "--dry-run", "--devices", "0", **clashing).stderr
    assert message not in sweep("true", "--dry-run", "--devices", "0,1", **sound).stderr


@pytest.mark.parametrize(
    ("option", "message"), [("--array=1-3", "aorta needs control of --array"), ("--mem 8G", "with an = in place")]
)
def test_sbatch_options_that_cannot_work_are_refused(option, message):
    assert message in sweep("true", "--dry-run", slurm={"options": [option]}, status=1).stderr


def test_slurm_is_needed_only_to_run():
    keys = {"executor": "slurm", "slurm": {"partition": "gpu", "gpus": 2, "time_limit": "1:00:00"}, "trials": 2500}
    shown = sweep("true", "--dry-run", env={"PATH": "/no/such"}, **keys).stdout
    assert "3 rounds to a job, submitted with: sbatch --partition=gpu --gres=gpu:2 --time=1:00:00" in shown
    assert "needs sbatch" in sweep("true", env={"PATH": "/no/such"}, status=1, **keys).stderr
