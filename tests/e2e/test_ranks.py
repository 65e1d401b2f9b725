"""Jobs of several ranks: a launcher that aorta starts, and a launcher that starts aorta."""

import json
import os
import shlex
import socket
import subprocess
from pathlib import Path

import pytest
from harness import AORTA, RUN, aorta, load, metrics, recipe, record, result, script, sweep, write
from launching import mpirun, profiled, shell_launcher, torchrun

PROFILES = RUN / "default/_subprocess/trial_d0_m0_t0/rocprof"
AWKWARD = ["two words", "it's", '"quoted"', "$HOME", ":", "", "-n", "a\nb", "%j"]


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def test_each_mpi_rank_is_profiled_in_a_folder_of_its_own():
    keys = profiled([("gemm", 1_000_000)])
    keys["env"]["STAND_IN_FILES"] = "files/0"
    sweep('echo $OMPI_COMM_WORLD_RANK $AORTA_RANK > "$AORTA_ARTIFACT_DIR/me"', "--launcher", mpirun(3), **keys)
    assert names(PROFILES) == ["rank_0", "rank_1", "rank_2"]
    for rank in range(3):
        assert names(PROFILES / f"rank_{rank}") == ["aorta_kernel_trace.csv"]
        assert (RUN / f"default/trial_0/rank_{rank}/me").read_text() == f"{rank} {rank}\n"
    assert metrics()["rocprof_gpu_time_ms"] == 3
    assert record()["aorta"]["ranks"] == {"size": 3, "profiled": [0, 1, 2], "missing": []}


def test_arguments_reach_mpi_ranks_intact():
    save = script("save", """printf '%s\\0' "$@" > "$AORTA_ARTIFACT_DIR/argv" """)
    aorta("sweep", "run", "--trials", 1, "--launcher", mpirun(2), "--", save, *AWKWARD)
    assert (RUN / "default/trial_0/rank_1/argv").read_text().split("\0")[:-1] == AWKWARD


def test_a_failing_mpi_rank_fails_the_trial():
    done = sweep("[ $AORTA_RANK = 0 ] || { echo no halo >&2; exit 7; }", launcher=mpirun(2))
    assert (result()["verdict"], result()["exit_code"]) == ("fail", 7)
    assert "stderr ends with: no halo" in done.stdout


@pytest.mark.parametrize(
    "around",
    [
        {"PMI_RANK": "0", "PMI_SIZE": "1"},
        {"PMI_RANK": "0", "PMI_SIZE": "2", "SLURM_PROCID": "0", "SLURM_NTASKS": "2", "SLURM_PTY_PORT": "1"},
    ],
)
def test_the_rank_of_the_shell_around_mpirun_is_not_taken_for_its_ranks(around):
    launcher = f"{mpirun(2)} -x SLURM_JOB_ID=9"
    in_job = script("in_job", f'exec env {" ".join(f"{name}={value}" for name, value in around.items())} "$@"')
    sweep("true", "--strict", launcher=f"{in_job} {launcher}")
    assert record()["aorta"]["ranks"] == {"size": 2, "profiled": [0, 1], "missing": []}


def test_ranks_may_start_in_another_folder():
    script("inner/app", "true")
    aorta("sweep", "run", "--trials", 1, "--strict", "--launcher", f"{mpirun(1)} --wdir inner", "--", "./app")


def test_cell_variables_reach_ranks_that_inherit_nothing():
    sweep('echo "$SPEED $AORTA_CELL" > "$AORTA_ARTIFACT_DIR/seen"', "--env", "SPEED=a b,c", launcher=shell_launcher(2))
    assert sorted(path.read_text() for path in RUN.glob("*/trial_0/rank_1/seen")) == [
        "a b SPEED_a_b\n",
        "c SPEED_c\n",
    ]


def test_a_parameter_can_set_the_number_of_ranks():
    sweep("true", launcher=mpirun("{n}"), params={"n": [1, 2]})
    assert [record(cell)["aorta"]["ranks"]["size"] for cell in ("n_1", "n_2")] == [1, 2]


def test_only_the_chosen_ranks_are_profiled():
    keys = profiled([("a", 1_000_000)], [("a", 2_000_000)], [("a", 4_000_000)])
    sweep('touch "$AORTA_ARTIFACT_DIR/ran"', launcher=shell_launcher(3), ranks=[0, 2], **keys)
    assert names(PROFILES) == ["rank_0", "rank_2"]
    assert len(list(RUN.glob("default/trial_0/rank_*/ran"))) == 3
    assert metrics()["rocprof_gpu_time_ms"] == 5


@pytest.mark.slow
def test_torchrun_runs_a_script_whose_ranks_communicate():
    write(
        "train.py",
        """import os, sys, torch, torch.distributed as dist
dist.init_process_group("gloo")
total = torch.tensor([dist.get_rank() + 1])
dist.all_reduce(total)
with open(os.environ["AORTA_ARTIFACT_DIR"] + "/seen", "w") as seen:
    seen.write(repr((int(total), sys.argv[1:])))
dist.destroy_process_group()
""",
    )
    keys = profiled([("gemm", 1_000_000)])
    keys["env"].update(STAND_IN_FILES="files/0", GLOO_SOCKET_IFNAME="lo")
    aorta("sweep", "run", "--recipe", recipe(**keys), "--launcher", torchrun(2), "--strict", "--", "train.py", *AWKWARD)
    assert names(PROFILES) == ["rank_0", "rank_1"]
    assert (RUN / "default/trial_0/rank_1/seen").read_text() == repr((3, AWKWARD))


@pytest.mark.slow
@pytest.mark.parametrize(("flags", "command"), [(" --", ["./program"]), (" -m", ["module"])])
def test_torchrun_runs_programs_and_modules(flags, command):
    script("program", 'echo $RANK > "$AORTA_ARTIFACT_DIR/rank"')
    write("module.py", "import os\nos.system('./program')\n")
    aorta("sweep", "run", "--trials", 1, "--strict", "--launcher", torchrun(2) + flags, "--", *command)
    assert (RUN / "default/trial_0/rank_1/rank").read_text() == "1\n"


@pytest.mark.slow
def test_a_timeout_under_torchrun_is_no_failure():
    done = sweep("echo waiting >&2; exec sleep 600", launcher=torchrun(2), timeout_per_trial=20)
    assert "timed out" in done.stdout and "ends with: waiting" in done.stdout and "traceback" not in done.stdout


@pytest.mark.slow
def test_torchruns_tracebacks_do_not_hide_the_cause():
    assert "stderr ends with: no halo" in sweep("echo no halo >&2; exit 7", launcher=torchrun(1)).stdout
    assert "ValueError: Unsupported nproc_per_node" in sweep("true", launcher=torchrun("many"), status=1).stderr


def test_a_rank_that_loses_a_counter_pass_is_missing():
    wanted = [f"TCC_C{number}_sum" for number in range(6)]
    env = {**profiled()["env"], "STAND_IN_VERSION": "7.2", "STAND_IN_COUNTS": json.dumps([("gemm", 500, {})])}
    launcher = script("two", f'export WORLD_SIZE=2; RANK=0 "$@" && RANK=1 STAND_IN_KILLED={wanted[5]} "$@"')
    done = sweep("true", launcher=launcher, collect={"rocprofv3": {"pmc": wanted}}, env=env)
    assert "a pass recorded no counters for rank 1 of 2" in done.stderr
    assert "Missing: rank 1" in done.stdout
    assert "rocprof_gpu_time_ms" not in metrics()


def test_each_counter_pass_reruns_the_whole_job():
    wanted = [f"TCC_C{number}_sum" for number in range(6)]  # four fit in a pass
    env = {**profiled()["env"], "STAND_IN_VERSION": "7.2"}
    env["STAND_IN_COUNTS"] = json.dumps([("gemm", 500, dict.fromkeys(wanted, 7))])
    keys = {"collect": {"rocprofv3": {"pmc": wanted}}, "env": env}
    sweep("echo $AORTA_RANK >> ran", "--strict", launcher=mpirun(3), ranks="0-1", **keys)
    ran = Path("ran").read_text().split()
    assert [sorted(ran[:3]), sorted(ran[3:])] == [["0", "1", "2"]] * 2
    summary = record()["aorta"]["collections"][0]["summary"]
    assert [summary["counters"][name]["total"] for name in wanted] == [14] * 6
    assert [rank["calls"] for rank in summary["ranks"]] == [1, 1]

    typed = aorta("sweep", "run", "--recipe", recipe(**keys), "--", "mpirun", "-n", "2", "true", status=1)
    assert "inside each rank" in typed.stderr
    assert "--launcher 'mpirun -n 2' -- true" in typed.stderr


def test_a_rank_without_the_profiler_ends_the_sweep_and_is_named():
    no_profiler = {"env_axis": {"ROCPROF_BIN": ["/no/such"]}}
    done = sweep("true", launcher=shell_launcher(2), collect=["rocprofv3"], **no_profiler, status=1)
    assert f"on {socket.gethostname()}: collector 'rocprofv3'" in done.stderr
    assert not list(RUN.glob("*/_subprocess/*.json"))


def test_a_launcher_that_starts_nothing_is_not_the_workloads_failure():
    done = sweep("true", launcher=script("refuse", "echo not enough slots >&2; exit 1"), status=1)
    assert "before any rank started (see stderr.log): not enough slots" in done.stderr
    assert record()["exit_status"] == "workload_setup_failed"


def test_a_launcher_that_gives_no_ranks_is_found_out():
    done = sweep("true", launcher=script("twice", '"$@"; "$@"'), status=1)
    assert "two processes as this rank" in done.stderr


def test_a_launcher_in_the_command_runs_as_it_is_with_a_hint():
    launcher = mpirun(2)
    done = aorta("sweep", "run", "--trials", 1, "--strict", "--", *launcher.split(), "echo", "hello")
    assert f"--launcher '{launcher}' -- echo hello" in done.stderr
    assert (RUN / "default/trial_0/stdout.log").read_text() == "hello\nhello\n"


@pytest.mark.parametrize(
    ("launcher", "program"),
    [
        ("env A=1 mpirun -n 2", "true"),
        ("timeout 60 srun -N2", "true"),
        ("python3 -u -m torch.distributed.run --standalone", "train.py"),
    ],
)
def test_a_launcher_is_seen_behind_a_program_that_only_runs_it(launcher, program):
    shown = aorta("sweep", "run", "--dry-run", "--", *launcher.split(), program).stderr
    assert f"--launcher '{launcher}' -- {program}" in shown
    assert "--launcher" not in aorta("sweep", "run", "--dry-run", "--", "echo", "mpirun", program).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--ranks", "0"], "only with a launcher"),
        (["--launcher", "env", "--ranks", "3-1"], "expected ranks such as"),
        (["--launcher", "mpirun -x 'A"], "never closed"),
        (["--launcher", " "], "the launcher is blank"),
    ],
)
def test_bad_flags_are_refused(flags, message):
    assert message in sweep("true", *flags, status=2).stderr
    assert not RUN.exists()


def test_a_dry_run_shows_the_launcher_and_each_ranks_command():
    shown = sweep("true", "--dry-run", launcher="srun -n 8", ranks="0-1", collect=["rocprofv3"]).stdout
    assert "launcher: srun -n 8" in shown
    assert "in each rank N (profiled: 0-1)" in shown
    assert "/rocprof/rank_N" in shown


def test_aorta_started_once_per_rank_keeps_one_order():
    flags = ["--env", "A=1,2,3", "--trials", "3", "--output", "out"]
    command = ["sh", "-c", "echo $A $AORTA_TRIAL >> order.$OMPI_COMM_WORLD_RANK"]
    launch = [*shlex.split(mpirun(2)), AORTA, "sweep", "run", *flags, "--", *command]
    done = subprocess.run(launch, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    assert "starts the command 9 times" in done.stderr
    assert names("out") == ["0", "1"]
    assert len(Path("order.0").read_text().splitlines()) == 9
    assert Path("order.0").read_text() == Path("order.1").read_text()


def test_ranks_that_each_run_aorta_refuse_what_they_cannot_agree_on():
    rank = {"PMI_RANK": "1", "PMI_SIZE": "2"}
    assert "stop_after" in sweep("true", stop_after={"events": 1, "max_trials": 2}, env=rank, status=1).stderr
    assert "times in each" not in sweep("true", env=rank).stderr
    sweep("true", env=rank)
    assert "where to resume" in sweep("true", trials=2, env=rank, status=1).stderr
    sweep("true", "--fresh", trials=2, env=rank)
    assert load("probe_results/1/_no_ticket_/matrix.json")["cells"][0]["trials"] == 2


@pytest.mark.parametrize(
    ("variables", "output", "folder"),
    [
        ({"OMPI_COMM_WORLD_RANK": "3", "OMPI_COMM_WORLD_SIZE": "4"}, "out/r%rank%", "out/r3"),
        ({"RANK": "2", "WORLD_SIZE": "4"}, "out", "out/2"),
        ({"RANK": "16"}, "out", "out"),
        ({"RANK": "16"}, "out/%rank%", "out/16"),
        ({"PMIX_RANK": "5"}, "out/%rank%/x", "out/5/x"),
        ({"SLURM_PROCID": "1", "SLURM_NTASKS": "2", "PMI_RANK": "0", "PMI_SIZE": "2"}, "out", "out/1"),
        ({"PBS_NODENUM": "7", "FLUX_TASK_RANK": "1", "FLUX_JOB_SIZE": "2"}, "out", "out/1"),
        ({"SLURM_JOB_ID": "9", "SLURM_PROCID": "0", "SLURM_NTASKS": "8"}, "out", "out"),  # a batch script
        ({}, "out/%rank%/x", "out/x"),
        ({"TEAM": "blue"}, "out/%env{TEAM}%-%env{NOT_SET}%/%hostname%", f"out/blue-/{socket.gethostname()}"),
    ],
)
def test_output_paths_take_placeholders(variables, output, folder):
    sweep("true", "--output", output, env=variables)
    assert Path(folder, "_no_ticket_/matrix.json").exists()


def test_the_gpu_model_in_a_path_is_the_one_in_the_snapshot():
    sweep("true", "--output", "out/%gpumodel%")
    (model,) = os.listdir("out")
    assert (model == "no_gpu") == (load(f"out/{model}/_no_ticket_/host_env.json")["gpus"] == [])
    assert "%" not in model
