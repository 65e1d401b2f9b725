"""The Slurm executor, against a real Slurm. The commands here wait for files, so that faults land mid-trial."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from harness import RUN, aorta, cells, is_alive, lines, load, matrix, metrics, recipe, record, script, start, sweep
from launching import profiled
from slurm_cluster import ARRAY_LIMIT, NODES, Cluster, missing_programs
from test_service import CLIENT, all_have_ended, asked, servers, service

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("slurm")]

AWKWARD = ["two words", "it's", '"quoted"', "$HOME", "`id`", ":", "", "a\nb", "%j", "back\\slash"]
NOTE_START = 'echo "$$ $SLURMD_NODENAME $SLURM_ARRAY_JOB_ID"_"$SLURM_ARRAY_TASK_ID $AORTA_CELL $AORTA_TRIAL" >> started'
WAIT = "until [ -e go ]; do sleep 0.1; done"


@pytest.fixture(scope="module")
def shared_cluster():
    if missing_programs():
        pytest.skip(f"Slurm and munge are needed; missing: {', '.join(missing_programs())}")
    with Cluster() as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def cluster(shared_cluster, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("SLURM_", "SBATCH_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SLURM_CONF", shared_cluster.variables["SLURM_CONF"])
    yield shared_cluster
    Path("go").touch()
    shared_cluster.reset()


def command(shell, *flags, slurm=None, **keys):
    path = recipe(executor="slurm", slurm={"poll_sec": 0.5, **(slurm or {})}, **keys)
    return ["sweep", "run", "--recipe", path, *flags, "--", "sh", "-c", shell]


def started():
    """(pid, node, job, cell, trial) of each command that has noted its start."""
    return [line.split() for line in lines("started")]


def finish(process, status=0):
    stdout, stderr = process.communicate(timeout=120)
    assert process.returncode == status, f"{stdout}\n{stderr}"
    return stderr


def counts(run=RUN):
    return {
        name: (cell["passed_count"], cell["failed_count"], cell["error_count"]) for name, cell in cells(run).items()
    }


def node(cell, trial):
    return record(cell, trial)["aorta"]["placement"]["host"]


def tree(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*"))


def test_a_sweep_gives_the_tree_and_verdicts_of_a_local_one():
    trials = ARRAY_LIMIT + 2
    profiler = profiled([("gemm", 1_000_000)], [("gemm", 2_000_000)])
    keys = {
        "trials": trials,
        "warmup": 1,
        "collect": profiler["collect"],
        "cells": [
            {"name": name, "env": {"STAND_IN_FILES": f"files/{files}", "STATUS": status}}
            for name, files, status in [("fast", 0, 0), ("slow", 1, 0), ("broken", 0, 3)]
        ],
    }
    sweep("exit $STATUS", "--output", "local", env=profiler["env"], **keys)
    done = aorta(*command("exit $STATUS", **keys), env=profiler["env"])
    local = Path("local/_no_ticket_")
    assert done.stderr.count("Submitted") == 2
    assert tree(RUN) == tree(local)
    assert counts() == counts(local) == {"fast": (trials, 0, 0), "slow": (trials, 0, 0), "broken": (0, trials, 0)}

    def gpu_verdicts(run):
        return [each for each in matrix(run)["comparisons"] if each["name"] in ("gemm", "rocprof_gpu_time_ms")]

    assert gpu_verdicts(RUN) == gpu_verdicts(local)
    assert [each["verdict"] for each in gpu_verdicts(RUN)] == ["worse", "worse"]
    assert all(node("fast", trial) == node("slow", trial) == node("broken", trial) for trial in range(trials))
    assert {node("fast", trial) for trial in range(trials)} == set(NODES)


def test_arguments_variables_and_paths_arrive_intact():
    save = script("save", """printf '%s\\0' "$VALUE" "$@" > "$AORTA_ARTIFACT_DIR/argv" """)
    output, value = "a b 'c' $d %j\\", "x,y='$z' \"w\""
    flags = ["--executor", "slurm", "--output", output, "--recipe", recipe(env={"VALUE": value})]
    aorta("sweep", "run", *flags, "--", save, *AWKWARD)
    assert Path(output, "_no_ticket_/default/trial_0/argv").read_text().split("\0")[:-1] == [value, *AWKWARD]


def test_the_recipes_options_reach_sbatch():
    slurm = {"partition": "one", "time_limit": "7:00", "options": ["--comment=it's $here"], "rounds_per_job": 2}
    aorta(*command("squeue -h -j $SLURM_JOB_ID -o '%P %l %k'", trials=2, slurm=slurm))
    assert (RUN / "default/trial_1/stdout.log").read_text() == "one 7:00 it's $here\n"
    assert record(trial=0)["aorta"]["placement"] == record(trial=1)["aorta"]["placement"]


def test_an_option_without_its_value_does_not_cost_the_job_its_name():
    aorta(*command("squeue -h -j $SLURM_JOB_ID -o %j", slurm={"options": ["--comment"]}))
    assert (RUN / "default/trial_0/stdout.log").read_text().startswith("aorta-")


def test_ctrl_c_ends_the_ranks_of_srun(cluster):
    running = start("sweep", "run", "--launcher", "srun -N2", "--", "sh", "-c", f"{NOTE_START}; {WAIT}")
    cluster.wait(lambda: len(started()) == 2)
    running.send_signal(signal.SIGINT)
    assert "interrupted" in finish(running, 1)
    cluster.wait(lambda: not cluster.jobs() and not any(is_alive(pid) for pid, *_ in started()), 30)


def test_a_trial_that_was_suspended_is_run_again(cluster):
    running = start(*command(f"{NOTE_START}; {WAIT}"))
    cluster.wait(started)
    pid, _, job, *_ = started()[0]
    cluster.ask("scontrol", "suspend", job)
    cluster.wait(lambda: "(stopped)" in Path(f"/proc/{pid}/status").read_text())
    Path("go").touch()
    cluster.ask("scontrol", "resume", job)
    assert "Slurm suspended a job" in finish(running)
    assert len(started()) == 2
    assert counts() == {"default": (1, 0, 0)}


def test_a_trial_that_could_not_start_is_not_submitted_again_by_a_pick_up(cluster):
    arguments = command(WAIT, "--detach", trials=2, prepare=["sh", "-c", "[ $AORTA_TRIAL = 1 ]"])
    aorta(*arguments)
    cluster.wait(lambda: list(RUN.glob(".slurm/*/ends/0")))
    assert "Submitted" not in aorta(*arguments).stderr + aorta(*arguments).stderr


def test_what_sbatch_refuses_is_passed_on_and_leaves_no_job():
    assert "nvalid partition" in aorta(*command("true", slurm={"partition": "nowhere"}), status=1).stderr
    assert "gres" in aorta(*command("true", slurm={"gpus": 1}), status=1).stderr
    sweep("true")


def test_srun_ranks_on_other_nodes_get_the_cells_variables():
    profiler = profiled([("gemm", 1_000_000)])
    env = {**profiler["env"], "STAND_IN_FILES": "files/0", "SPEED": "a b"}
    shell = 'echo "$SLURMD_NODENAME $SPEED" > "$AORTA_ARTIFACT_DIR/seen"'
    keys = {"launcher": "srun -n 2 --export=NONE", "collect": profiler["collect"], "env": env}
    aorta(*command(shell, "--strict", slurm={"options": ["--nodelist=n2,n3", "--nodes=2"]}, **keys))
    assert [(RUN / f"default/trial_0/rank_{rank}/seen").read_text() for rank in (0, 1)] == ["n2 a b\n", "n3 a b\n"]
    assert metrics()["rocprof_gpu_time_ms"] == 2


def test_a_sweep_moves_between_executors():
    sweep(NOTE_START)
    aorta(*command(NOTE_START, trials=2))
    sweep(NOTE_START, trials=3)
    assert [trial for *_, trial in started()] == ["0", "1", "2"]
    assert [node("default", trial) in NODES for trial in range(3)] == [False, True, False]
    assert sorted((place["rounds"], place["host"] in NODES) for place in matrix()["places"]) == [
        ("0, 2", False),
        ("1", True),
    ]


def test_nodes_that_differ_draw_a_warning():
    Path("rocm/.info").mkdir(parents=True)
    shell = "echo 6.$AORTA_TRIAL > rocm/.info/version"
    aorta(*command(shell, "--jobs", 1, trials=2), env={"ROCM_PATH": str(Path("rocm").absolute())})
    assert any("two environments: rocm.version was" in warning for warning in matrix()["warnings"])


def test_a_killed_aorta_is_picked_up_and_nothing_runs_twice(cluster):
    arguments = command(f"{NOTE_START}; {WAIT}", trials=4, setup=["sh", "-c", "echo built >> builds"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SBATCH_WAIT", "1")
        patch.setenv("SBATCH_CLUSTERS", "elsewhere")
        first = start(*arguments)
    cluster.wait(lambda: len(started()) == len(NODES))
    first.kill()
    finish(first, -signal.SIGKILL)
    assert "detached" in aorta("sweep", "status", RUN).stdout
    # A user's own defaults for squeue must not hide the jobs.
    detached = aorta(*arguments[:2], "--detach", *arguments[2:], env={"SQUEUE_PARTITION": "urgent"})
    assert "4 jobs left with Slurm" in detached.stdout
    Path("go").touch()
    assert "Submitted" not in detached.stderr + aorta(*arguments).stderr
    assert counts() == {"default": (4, 0, 0)}
    assert sorted(trial for *_, trial in started()) == ["0", "1", "2", "3"]
    assert Path("builds").read_text() == "built\n"


def test_detached_jobs_finish_alone_and_keep_other_sweeps_out(cluster):
    assert "1 job left with Slurm" in aorta(*command(WAIT, "--detach")).stdout
    assert "never picked up" in sweep(WAIT, status=1).stderr
    assert "Slurm jobs of another sweep" in aorta(*command("true"), status=1).stderr
    Path("go").touch()
    cluster.wait(lambda: not cluster.jobs())
    assert "Submitted" not in aorta(*command(WAIT, "--detach")).stderr
    assert counts() == {"default": (1, 0, 0)}
    assert not (RUN / ".slurm").exists()


def test_starting_afresh_cancels_detached_jobs(cluster):
    aorta(*command(WAIT, "--detach", trials=4))
    sweep("true", "--fresh")
    cluster.wait(lambda: not cluster.jobs())


def test_ctrl_c_cancels_the_jobs_and_keeps_what_finished(cluster):
    shell = f"[ $AORTA_TRIAL = 0 ] && exit; {NOTE_START}; {WAIT}"
    running = start(*command(shell, trials=6))
    cluster.wait(lambda: len(started()) == len(NODES))
    running.send_signal(signal.SIGINT)
    assert "interrupted" in finish(running, 1)
    assert not any(is_alive(pid) for pid, *_ in started())
    cluster.wait(lambda: not cluster.jobs())
    assert counts() == {"default": (1, 0, 0)}


def test_a_round_whose_node_dies_is_run_again_whole_on_another(cluster):
    shell = f"{NOTE_START}; [ $(wc -l < started) != 2 ] || {{ {WAIT}; }}"
    running = start(*command(shell, env_axis={"A": [1, 2]}))
    cluster.wait(lambda: len(started()) == 2)
    pid, lost, *_ = started()[1]
    cluster.kill(lost)
    # Slurm would do this by itself after SlurmdTimeout. The job lives on there, out of its reach.
    cluster.ask("scontrol", "update", f"NodeName={lost}", "State=DOWN", "Reason=Not responding")
    assert "lost its node" in finish(running)
    cluster.wait(lambda: not is_alive(pid))
    assert counts() == {"A_1": (1, 0, 0), "A_2": (1, 0, 0)}
    assert node("A_1", 0) == node("A_2", 0) != lost
    cluster.spawn(lost, "slurmd", "-D", "-N", lost)
    cluster.ask("scontrol", "update", f"NodeName={lost}", "State=RESUME")


@pytest.mark.parametrize("launcher", [[], ["--launcher", "srun -n 1"]])
def test_a_pre_empted_job_is_not_the_workloads_failure(cluster, launcher):
    # It answers the signal as a checkpointing program does, with a status that would pass.
    shell = f"trap 'exit 0' TERM; {NOTE_START}; [ $(wc -l < started) != 1 ] || {{ {WAIT}; }}; echo whole"
    running = start(*command(shell, "--strict", *launcher, slurm={"partition": "one"}))
    cluster.wait(started)
    cluster.ask("sbatch", "--partition=urgent", "--output=/dev/null", "--wrap=true")
    assert "its work is submitted again" in finish(running)
    assert len(started()) == 2
    assert (RUN / "default/trial_0/stdout.log").read_text() == "whole\n"


def test_a_trial_that_ends_before_its_job_is_signalled_is_not_stored():
    # The widest form of a race: the controller has begun to end the job, and no signal has come yet.
    real = shutil.which("squeue")
    script("bin/squeue", f'case "$*" in *--jobs=*) mkdir told && exec echo COMPLETING N/A;; esac; exec {real} "$@"')
    done = aorta(*command(NOTE_START), env={"PATH": f"{Path.cwd()}/bin:{os.environ['PATH']}"})
    assert "its work is submitted again" in done.stderr
    assert record()["aorta"]["placement"]["job"] == started()[1][2]


def test_a_retry_starts_only_once_the_lost_trial_has_gone(cluster):
    first = f"trap '' TERM; {NOTE_START}; {WAIT}"
    running = start(*command(f"if [ -e started ]; then read pid _ < started; ! kill -0 $pid; else {first}; fi"))
    cluster.wait(started)
    cluster.ask("scancel", started()[0][2])
    assert "its work is submitted again" in finish(running)
    assert counts() == {"default": (1, 0, 0)}


def test_retries_are_bounded_and_lost_trials_are_not_failures():
    shell = f"[ $AORTA_TRIAL = 0 ] && exit; {NOTE_START}; scancel ${{SLURM_ARRAY_JOB_ID}}_$SLURM_ARRAY_TASK_ID; {WAIT}"
    done = aorta(*command(shell, trials=2, slurm={"retries": 1}), status=1)
    assert "1 round did not finish in 2 attempts" in done.stderr
    assert len(started()) == 2
    assert counts() == {"default": (1, 0, 0)}


def test_a_workload_that_dies_of_a_signal_by_itself_has_failed():
    aorta(*command("kill -KILL $$"))
    assert counts() == {"default": (0, 1, 0)}


def test_stop_after_ends_the_sweep_where_a_local_one_would(cluster):
    aorta(*command(f"{NOTE_START}; [ $AORTA_TRIAL != 1 ]", "--jobs", 1, stop_after={"events": 1, "max_trials": 12}))
    assert counts() == {"default": (1, 1, 0)}
    cluster.wait(lambda: not cluster.jobs())
    assert [trial for *_, trial in started()] == ["0", "1"]


def test_a_node_without_the_profiler_ends_the_sweep_and_is_named():
    done = aorta(*command("true", collect=["rocprofv3"], env={"ROCPROF_BIN": "/no/such"}), status=1)
    assert "on the node n" in done.stderr
    assert "ROCPROF_BIN is '/no/such'" in done.stderr


def test_the_controller_is_asked_little_and_its_absence_loses_no_job(cluster, monkeypatch):
    real = shutil.which("squeue")
    script("bin/squeue", f'case "$*" in *--name=*) echo >> asked;; esac; [ -e down ] && exit 1; exec {real} "$@"')
    monkeypatch.setenv("PATH", f"{Path.cwd()}/bin:{os.environ['PATH']}")
    Path("down").touch()
    running = start(*command(f"{NOTE_START}; {WAIT}", trials=3, slurm={"poll_sec": 30}))
    cluster.wait(lambda: Path("asked").exists() and len(started()) == 3)
    Path("go").touch()
    assert "aorta keeps waiting" in finish(running)
    assert len(started()) == 3
    assert len(Path("asked").read_text()) <= 4
    assert load(RUN / "host_env.json")["host"]["hostname"]


def test_a_search_and_its_race_run_as_jobs():
    figure = "echo ms=$((100 + 10 * ({x} - 3) * ({x} - 3) + AORTA_TRIAL % 2))"
    keys = {"params": {"x": {"from": 1, "to": 6}}, "metrics": {"ms": {"regex": r"ms=(\d+)", "better": "lower"}}}
    aorta(*command(f"{NOTE_START}; {figure}", slurm={"rounds_per_job": 6}, jobs=1, search=6, max_trials=6, **keys))
    assert matrix()["best"]["cell"] == "x_3"
    trials = [tuple(each[3:]) for each in started()]
    assert len(set(trials)) == len(trials) == 6 + 5 * 6


def test_a_service_runs_inside_each_job():
    aorta(*command(CLIENT + " # {client}", trials=2, params={"client": [1, 2]}, **service()))
    assert len(servers()) == 2 and all_have_ended()
    assert sorted(value for values in asked().values() for value in values) == [1, 1, 2, 2]
