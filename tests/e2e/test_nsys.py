"""Running a command under nsys, and ending it so that its records are saved."""

import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from harness import (
    PREFIX,
    RUN,
    STAND_INS,
    analyze,
    aorta,
    cells,
    interrupt,
    is_alive,
    lines,
    result,
    script,
    sweep,
    totals,
    wait_until,
    write,
)
from launching import mpirun
from trace_files import GEMM, training, write_nsys_export

JOB = training()
SAVES = (
    "trap 'echo asked >> log; sleep 1 && kill -0 $STAND_IN_AGENT && echo saved >> log; exit' INT TERM; "
    "echo up; touch ready; sleep 600 & wait"
)


@pytest.fixture
def nsys():
    write_nsys_export(JOB, "made")
    program = script("nsys", f'exec {sys.executable} {STAND_INS}/nsys.py "$@"')
    return {"nsys": {"program": str(Path(program).resolve())}}


def exports():
    return len(list(RUN.glob("default/_subprocess/*/nsys/**/report.sqlite")))


def test_a_report_is_exported_if_nsys_is_here_and_else_the_command_is_given(nsys):
    write("r.nsys-rep", "NVIDIA Tegra Profiler Report 2025@3@1\n")
    done = aorta("analyze", "r.nsys-rep", "--option", "nsys.program=missing", status=1)
    assert "nsys export --type sqlite r.nsys-rep" in done.stderr
    summary = analyze("r.nsys-rep", "--option", f"nsys.program={nsys['nsys']['program']}")
    assert (summary["dispatch_count"], summary["gpu_time_ns"]) == JOB.kernels()
    sweep("true", collect=nsys)
    assert totals(cells()["default"])[GEMM] == (48, 48e6)


DOUBT = "Not all CUDA events might have been collected."
TALLY = "Number of CUPTI events produced: \t244, CUPTI buffers: "


@pytest.mark.parametrize(
    ("diagnostics", "warnings"),
    [
        ([(1, DOUBT), (1, TALLY + "50.")], 0),
        ([(1, DOUBT), (1, TALLY + "49 of 50. Some CUPTI events might be missing.")], 1),
        ([(1, DOUBT), (2, TALLY + "50.")], 1),
        ([(1, "CUPTI dropped 9 records. Some CUPTI events might be missing.")], 1),
        ([(1, DOUBT), (1, TALLY + "50."), (1, "Number of incomplete CUPTI events dropped: 1.")], 1),
    ],
    ids=["stopped while idle", "stopped while busy", "never flushed", "dropped", "stopped in a kernel"],
)
def test_nsyss_doubt_is_passed_on_unless_its_own_tally_is_whole(diagnostics, warnings):
    write_nsys_export(JOB, "r.sqlite")
    with sqlite3.connect("r.sqlite") as database:
        database.execute("CREATE TABLE DIAGNOSTIC_EVENT (globalPid, text)")
        database.executemany("INSERT INTO DIAGNOSTIC_EVENT VALUES (?, ?)", diagnostics)
    database.close()
    assert sum("not all CUDA events" in each for each in analyze("r.sqlite")["warnings"]) == warnings


@pytest.mark.parametrize(
    "keys",
    [
        {"command": ["sh", "-c", SAVES], "timeout_per_trial": 2},
        {"command": ["true"], "service": {"command": ["sh", "-c", SAVES], "ready": {"log": "up"}}},
    ],
    ids=["timeout", "server"],
)
def test_nsys_is_stopped_and_then_its_program_gets_one_signal_and_time_to_end(nsys, keys):
    assert "outlasts SIGINT" not in sweep(collect=nsys, kill_grace_sec=600, **keys).stderr
    assert exports() == 1
    assert lines("log") == ["asked", "saved"]


@pytest.mark.parametrize("then", ["wait", "exit"])
def test_a_server_in_the_background_of_a_script_is_not_waited_for(nsys, then):
    service = {"command": ["sh", "-c", f"{script('server', SAVES)} & {then}"], "ready": {"log": "up"}}
    sweep("true", collect=nsys, service=service, kill_grace_sec=6000)
    assert lines("log") == ["asked", "saved"]


def test_a_server_that_is_slow_to_end_is_pointed_out(nsys):
    service = {"command": ["sh", "-c", SAVES], "ready": {"log": "up"}}
    assert "outlasts SIGINT" in sweep("true", collect=nsys, service=service, kill_grace_sec=0.5).stderr


def test_ctrl_c_reaches_a_program_behind_a_shell_and_in_another_session(nsys):
    job = script("job", SAVES.replace("INT TERM", "INT"))
    shell = f"sleep 600 & echo $! > pid; setsid {job}; true"
    interrupt(shell, collect=nsys, kill_grace_sec=600)
    assert lines("log") == ["asked", "saved"]
    assert not is_alive(lines("pid")[0])


def test_a_rank_outlasts_mpirun_to_save_its_records(nsys):
    shell = f"[ $AORTA_RANK = 0 ] || {{ until [ -e ready ]; do sleep 0.05; done; exit 7; }}; exec 2>&1 >out; {SAVES}"
    sweep(shell, collect=nsys, launcher=mpirun(2), kill_grace_sec=600, env={"STAND_IN_SAVE_SECONDS": "3"})
    assert exports() == 2
    assert lines("log") == ["asked", "saved"]


def test_a_rank_whose_nsys_has_gone_when_its_launcher_ends_gets_its_signal_at_once(nsys):
    job = script("job", SAVES.replace(" && kill -0 $STAND_IN_AGENT", ""))
    launcher = script("launcher", '"$@" & until [ -e ready ]; do sleep 0.05; done; kill $!; wait; exit 7')
    sweep(None, command=[job], collect=nsys, launcher=[launcher], kill_grace_sec=6000)
    assert exports() == 1
    assert lines("log") == ["asked", "saved"]


def test_a_program_that_needs_most_of_its_grace_gets_no_second_signal(nsys):
    sweep(
        SAVES.replace("sleep 1 && kill -0 $STAND_IN_AGENT", "sleep 5"),
        collect=nsys,
        timeout_per_trial=2,
        kill_grace_sec=9,
    )
    assert lines("log") == ["asked", "saved"]


def test_nsys_is_left_to_finish_a_report_that_it_has_begun(nsys):
    sweep("true", collect=nsys, timeout_per_trial=1.5, kill_grace_sec=600, env={"STAND_IN_SAVE_SECONDS": "3"})
    assert result()["timed_out"] and exports() == 1


def test_a_rank_that_is_out_of_aortas_reach_still_gets_a_signal(nsys):
    program = nsys["nsys"]["program"]
    profile = [program, "profile", "--session-new=s", "--output=report", "sh", "-c", SAVES]
    helper = PREFIX / "lib/aorta/plugins/aorta-exec"
    with subprocess.Popen([helper, "--before-signal", program, "stop", "--session=s", "--", *profile]) as rank:
        wait_until(Path("ready").exists)
        rank.kill()
    wait_until(lambda: lines("log") == ["asked", "saved"])
    assert Path("report.nsys-rep").exists()


def test_a_stop_that_takes_too_long_is_named_as_the_cause(nsys):
    done = sweep(
        "exec sleep 600", collect=nsys, timeout_per_trial=1, kill_grace_sec=1, env={"STAND_IN_SAVE_SECONDS": "600"}
    )
    assert "raise kill_grace_sec" in done.stderr and "never used the GPU" not in done.stderr


SIGNAL_THE_WRAPPER = "kill $(cut -d' ' -f4 /proc/$PPID/stat); exec sleep 600"  # as a launcher ends a rank


@pytest.mark.parametrize(("shell", "exit_code"), [("exit 7", 7), (SIGNAL_THE_WRAPPER, -15)])
def test_a_command_under_nsys_keeps_its_ending(nsys, shell, exit_code):
    sweep(shell, collect=nsys)
    assert result()["exit_code"] == exit_code


@pytest.mark.parametrize(("options", "traced"), [({}, "false"), ({"forks": "Yes"}, "true")])
def test_nsys_traces_forked_workers_only_if_asked(options, traced):
    assert f"--trace-fork-before-exec={traced}" in sweep("true", "--dry-run", collect={"nsys": options}).stdout


@pytest.mark.parametrize("other", ["cupti", "ncu", "torch"])
def test_nsys_is_refused_beside_other_clients_of_the_gpu(other):
    assert "cannot be used together" in sweep("true", "--collect", f"nsys,{other}", status=1).stderr
