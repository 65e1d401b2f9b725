"""How a trial is started, measured and ended."""

import os
import pty
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import (
    RUN,
    aorta,
    cells,
    interrupt,
    is_alive,
    lines,
    load,
    metrics,
    recipe,
    record,
    result,
    script,
    start_sweep,
    sweep,
    wait_until,
    words,
    write,
)

# Three descendants that outlive their parent: a plain one, one in its own session, and one that ignores SIGTERM.
DAEMONS = """
sleep 600 & echo $! >> pids
(setsid sh -c 'echo $$ >> pids; exec sleep 600' &)
(setsid sh -c 'trap "" TERM INT; echo $$ >> pids; exec sleep 600' &)
while [ $(wc -l < pids) -lt 3 ]; do sleep 0.01; done
"""


def survivors():
    assert len(lines("pids")) == 3
    return [pid for pid in lines("pids") if is_alive(pid)]


def test_a_trial_leads_a_process_group_and_its_output_goes_to_files():
    done = sweep(
        "cut -d' ' -f1,5 /proc/$$/stat; echo out-$AORTA_TRIAL >&2; ls /proc/$$/fd; grep SigIgn /proc/$$/status"
    )
    ids, *descriptors, ignored = lines(RUN / "default/trial_0/stdout.log")
    assert len(set(ids.split())) == 1
    assert descriptors == ["0", "1", "2"]
    assert int(ignored.split()[1], 16) & 0x7FFFFFFF == 0
    assert lines(RUN / "default/trial_0/stderr.log") == ["out-0"]
    assert "out-0" not in done.stdout + done.stderr


def test_arguments_reach_the_command_byte_for_byte():
    arguments = ["", "a b", "--trials", "--", "$HOME", "line\nbreak", os.fsdecode(b"\xff")]
    aorta("sweep", "run", "--trials", 1, "--", "printf", "%s|", *arguments)
    assert (RUN / "default/trial_0/stdout.log").read_bytes() == os.fsencode("|".join(arguments) + "|")


@pytest.mark.parametrize(
    "keys, seen", [({}, ["", ""]), ({"stdin": "input"}, ["file", "file"]), ({"stdin": "inherit"}, ["pipe", ""])]
)
def test_stdin(keys, seen):
    write("input", "file")
    aorta("sweep", "run", "--recipe", recipe(trials=2, **keys), "--", "cat", input="pipe")
    assert [(RUN / f"default/trial_{trial}/stdout.log").read_text() for trial in (0, 1)] == seen


def test_setup_prepare_and_warmup_run_in_order_and_only_trials_count():
    def note(what):
        return ["sh", "-c", f"echo {what} >> order"]

    keys = {"setup": note("setup{n}"), "prepare": note("p"), "command": note("run{n}"), "params": {"n": [1, 2]}}
    sweep(warmup=1, trials=2, order="sequential", **keys)
    assert lines("order") == ["setup1", *["p", "run1"] * 3, "setup2", *["p", "run2"] * 3]
    assert [cell["trials"] for cell in cells().values()] == [2, 2]
    assert len(list(RUN.rglob("result.json"))) == 4


def test_a_failed_setup_costs_only_its_cell():
    done = sweep("true", params={"n": [0, 1]}, setup=["sh", "-c", "echo no compiler; exit {n}"])
    assert "no compiler" in done.stderr and "no compiler" in cells()["n_1"]["error"]
    assert [cell["trials"] for cell in cells().values()] == [1, 0]


def test_cells_may_not_overwrite_each_others_program():
    build = ["sh", "-c", "printf '#!/bin/sh\necho {n}\n' > built; chmod +x built"]
    done = sweep(command=["./built"], params={"n": [1, 2]}, setup=build, status=1)
    assert "overwrote './built'" in done.stderr


def test_cells_that_overwrite_each_others_data_each_get_their_own():
    keys = {"params": {"n": [1, 2]}, "setup": ["sh", "-c", "seq {n} > data; seq {n} > data-{n}"]}
    sweep(command=["cat", "data"], **keys)
    assert [(RUN / f"n_{n}/trial_0/stdout.log").read_text() for n in (1, 2)] == ["1\n", "1\n2\n"]
    assert "a later cell" not in sweep(command=["cat", "data-{n}"], **keys).stderr


def test_a_failed_warm_up_says_why():
    done = sweep("[ $AORTA_TRIAL = 0 ] || echo 'HIP error: cold'", warmup=1)
    assert "a warm-up did not pass: HIP error: cold" in done.stderr and result()["verdict"] == "pass"


def test_the_commands_own_result_json_is_not_lost():
    sweep("echo mine > $AORTA_ARTIFACT_DIR/result.json", retain={"on_pass": "summary"})
    assert lines(RUN / "default/trial_0/result.command.json") == ["mine"] and result()["verdict"] == "pass"


def test_rounds_are_shuffled_from_the_seed_and_reported_in_plan_order():
    def order(seed, ticket):
        sweep(f"echo {{n}} >> {ticket}", "--ticket", ticket, params={"n": list("abcd")}, trials=5, seed=seed)
        return re.findall("....", "".join(lines(ticket)))

    rounds = order(1, "first")
    assert [sorted(each) for each in rounds] == [list("abcd")] * 5 and len(set(rounds)) > 1
    assert rounds == order(1, "again") != order(2, "other")
    assert list(cells("probe_results/first")) == ["n_a", "n_b", "n_c", "n_d"]


def test_failures_change_the_exit_status_only_under_strict():
    sweep("exit $AORTA_TRIAL", trials=2)
    sweep("exit $AORTA_TRIAL", "--strict", trials=2, status=3)
    sweep("true", "--strict")


def test_a_timeout_leaves_a_grace_period_to_write_in():
    sweep("trap 'sleep 0.2; echo flushed; exit 0' TERM; sleep 600 & wait", timeout_per_trial=1, kill_grace_sec=60)
    assert lines(RUN / "default/trial_0/stdout.log") == ["flushed"]
    assert (result()["verdict"], result()["exit_code"], result()["timed_out"]) == ("error", -1, True)
    assert result()["error_detectors_fired"] == ["tier1:timeout"]


@pytest.mark.parametrize(("then", "around"), [("exit", "{}"), ("sleep 600", "{}"), ("exit", "({}); true")])
def test_a_daemon_outlasts_the_commands_own_ending_and_then_gets_its_signal(then, around):
    """nsys has such an agent, and writes no report without it."""
    agent = script("agent", "trap 'echo agent >> ended; exit' TERM; sleep 600 & wait")
    shell = f"(setsid {agent} &); trap 'sleep 0.2; echo command >> ended; {then}' TERM; sleep 600 & wait"
    sweep(around.format(shell), timeout_per_trial=1, kill_grace_sec=3)
    assert lines("ended") == ["command", "agent"]


@pytest.mark.parametrize("detach", ["setsid -f {}", "setsid -f sh -c '{} &'"], ids=["forked once", "forked twice"])
def test_a_daemon_outlasts_a_program_in_another_session(detach):
    agent = script("agent", "trap 'echo agent >> ended; exit' TERM; sleep 600 & wait")
    job = script("job", "trap 'sleep 0.5; echo job >> ended; exit' TERM; sleep 600 & wait")
    sweep(f"{detach.format(agent)}; setsid {job}; true", timeout_per_trial=1, kill_grace_sec=600)
    assert lines("ended") == ["job", "agent"]


def test_a_command_that_ignores_sigterm_is_killed_with_its_daemons():
    sweep(f"trap '' TERM; {DAEMONS} sleep 600", timeout_per_trial=1, kill_grace_sec=0.1)
    assert result()["timed_out"] and result()["walltime_sec"] >= 1.1
    assert survivors() == []


def test_daemons_are_ended_after_a_clean_exit():
    done = sweep(DAEMONS, kill_grace_sec=0.1)
    assert result()["verdict"] == "pass" and "left processes running" in done.stderr
    assert survivors() == []


@pytest.mark.parametrize("sent, name", [(signal.SIGINT, "INT"), (signal.SIGTERM, "TERM"), (signal.SIGHUP, "TERM")])
def test_a_signal_is_forwarded_and_leaves_reports_of_what_finished(sent, name):
    shell = f"[ $AORTA_TRIAL = 2 ] || exit 0; trap 'echo {name} > got; exit 1' {name}; {DAEMONS} touch ready; wait"
    running = start_sweep(shell, trials=5, kill_grace_sec=0.5)
    wait_until(Path("ready").exists)
    running.send_signal(sent)
    assert "run the same command again to resume" in running.communicate()[1] and running.returncode == 1
    assert lines("got") == [name] and survivors() == []
    assert (cells()["default"]["trials"], cells()["default"]["passed_count"]) == (2, 2)
    assert not (RUN / "default/trial_2/result.json").exists() and not (RUN / ".aorta-probe.lock").exists()


@pytest.mark.parametrize("around", ["exec flock lock {}", "exec setsid -w {}"])
def test_a_program_has_time_to_end_at_ctrl_c_though_what_started_it_dies_at_once(around):
    saves = "trap 'trap \"\" INT; sleep 1 && echo saved > log; exit' INT; touch ready; sleep 600 & wait"
    interrupt(around.format(script("job", saves)), kill_grace_sec=600)
    assert lines("log") == ["saved"]


def test_at_ctrl_c_a_background_job_gets_sigterm_and_ends_before_its_daemon():
    agent = script("agent", "trap 'echo agent >> ended; exit' INT; touch ready; sleep 600 & wait")
    job = "trap 'sleep 0.5; echo job >> ended; exit' TERM; touch trapped; sleep 600 & wait"
    wait = "until [ -e trapped ]; do sleep 0.01; done"
    interrupt(f"({job}) & {wait}; setsid -f {agent}; wait", kill_grace_sec=600)
    assert lines("ended") == ["job", "agent"]


def test_a_zombie_is_not_waited_for():
    child = "env --default-signal sh -c 'echo $$ > pid; touch ready; exec sleep 600'"
    interrupt(f"({child} & exec sleep 600) & wait", kill_grace_sec=600)
    assert not is_alive(lines("pid")[0])


def test_a_worker_that_outlasts_ctrl_c_gets_sigterm_within_the_grace():
    traps = "trap 'echo INT >> got' INT; trap 'echo TERM >> got' TERM"
    worker = script("worker", f"{traps}; touch ready; while :; do sleep 0.05; done")
    interrupt(f"exec flock lock {worker}", kill_grace_sec=2)
    assert lines("got") == ["INT", "TERM"]


def test_a_second_ctrl_c_does_not_wait_for_the_grace_period():
    running = start_sweep("trap 'touch asked' INT; touch ready; while :; do sleep 0.05; done", kill_grace_sec=600)
    for sign in ("ready", "asked"):
        wait_until(Path(sign).exists)
        running.send_signal(signal.SIGINT)
    running.communicate(timeout=60)
    assert running.returncode == 1


def test_no_workload_outlives_a_sigkill_of_aorta():
    running = start_sweep(f"trap '' TERM; {DAEMONS} touch ready; wait", kill_grace_sec=600)
    wait_until(Path("ready").exists)
    running.kill()
    running.communicate()
    wait_until(lambda: survivors() == [])


def test_the_helper_that_ends_the_workload_is_not_named_after_aorta():
    sweep("cat /proc/$PPID/comm /proc/$PPID/cmdline")
    assert lines(RUN / "default/trial_0/stdout.log") == ["trial-launcher", "trial-launcher\0"]


@pytest.mark.slow
def test_peak_memory_is_each_trials_own():
    hungry = f"{sys.executable} -S -c 'b\"x\" * (120 << 20)'"
    sweep(f"[ $AORTA_TRIAL = 1 ] && {hungry}; true", trials=3)
    before, during, after = (metrics(trial=trial)["peak_memory_mib"] for trial in range(3))
    assert 120 < during < 150 and before < 5 and after < 5


def test_timing_covers_the_command_and_its_children_but_not_prepare():
    spin = f"{sys.executable} -S -c 'import time\nwhile time.process_time() < 0.1: pass'"
    sweep(f"{spin}; sleep 0.1", prepare=["sh", "-c", spin])
    assert 100 <= metrics()["user_time_ms"] + metrics()["system_time_ms"] < 195
    assert metrics()["wall_time_ms"] >= 200
    assert metrics()["wall_time_ms"] == pytest.approx(1000 * record()["wall_clock_sec"])


def test_binary_output_is_kept_as_it_is_and_reported_as_text():
    noise = bytes(range(256)) * 64 + b"\xff\x1b[31m\0 HIP error: \xc3\x28 <b>|\n"
    write("noise", noise)
    done = sweep("cat noise")
    assert (RUN / "default/trial_0/stdout.log").read_bytes() == noise
    assert result()["failure_detectors_fired"] == ["tier4:hip_error"]
    assert "HIP error:" in done.stdout and "\x1b" not in done.stdout
    assert "HIP error:" in (RUN / "matrix.md").read_text()
    assert all(load(path) for path in RUN.rglob("*.json"))


@pytest.mark.slow
def test_five_gigabytes_of_output_are_scanned_to_the_end_in_little_memory():
    shell = "truncate -s 5G /proc/self/fd/1; echo; echo 'loss: nan'"
    # The second trial reads the high-water mark of aorta, its grandparent, after the first was scanned.
    peak = "grep VmHWM /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/status > peak"
    sweep(f"if [ $AORTA_TRIAL = 0 ]; then {shell}; else {peak}; fi", trials=2, retain={"on_fail": "none"})
    assert result()["capture"]["retention"]["freed_bytes"] > 5 << 30
    assert [(each["id"], each["line"]) for each in record()["aorta"]["evidence"]] == [("tier4:nan_signature", 2)]
    assert 2_000 < int(lines("peak")[0].split()[1]) < 100_000


def test_a_program_that_cannot_start_is_an_error_with_the_reason():
    script("crlf", "true")
    write("crlf", "#!/bin/sh\r\ntrue\r\n")
    aorta("sweep", "run", "--trials", 1, "--disable-detector", "tier1", "--", "./crlf", status=1)
    assert (result()["exit_code"], result()["error_detectors_fired"]) == (127, ["tier1:exec_failed"])
    assert "CRLF" in (RUN / "default/trial_0/stderr.log").read_text()


def test_file_passthrough_writes_the_cells_variables_privately():
    listed = [{"name": "good", "env": {"B": "2 3", "A": "1"}}, {"name": "bad", "env": {"A": "line\nbreak"}}]
    sweep('cat "$AORTA_ENV_FILE"; echo $A', "--env-passthrough-mode", "file", cells=listed)
    assert lines(RUN / "good/trial_0/stdout.log") == ["A=1", "B=2 3", "1"]
    assert (RUN / "good/trial_0/probe.env").stat().st_mode & 0o777 == 0o600
    assert (result("bad")["verdict"], result("bad")["failure_type"]) == ("error", "env_file_validation_failed")


def on_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen(words(arguments), stdout=theirs, stderr=theirs, env={**os.environ, "TERM": "xterm"}):
        os.close(theirs)
        with open(ours, "rb", buffering=0) as screen, pytest.raises(OSError):  # how a closed terminal reads
            while chunk := screen.read(4096):
                shown += chunk
    return shown.decode()


def test_a_terminal_gets_a_progress_bar_and_a_closing_table():
    shown = on_a_terminal("sweep", "run", "--trials", 2, "--param", "s=0.06,0.07", "--", "sleep", "{s}")
    assert re.search(r"\[#{10}\.{10}\] 2/4 +\d+:\d\d left", shown)
    assert re.search(r"(?mi)^cell .*\n(.*\n)?s_0.06 .*\ns_0.07 ", shown)


def test_a_pipe_gets_plain_lines():
    done = sweep("exit $AORTA_TRIAL", trials=2)
    assert re.search(r"(?m)^\[2/2\] default trial 1: fail in .* \(tier1:exit_nonzero\)$", done.stderr)
    assert "\x1b" not in done.stdout + done.stderr
    assert done.stdout.startswith("Sweep summary:") and f"\nWrote probe artifacts to {RUN}\n\nCell " in done.stdout


def test_reports_are_redone_from_a_run_directory_that_has_moved():
    sweep("echo {n}; exit $((AORTA_TRIAL == 2))", params={"n": [1, 2]}, trials=3)
    before = {name: (RUN / name).read_text() for name in ("matrix.md", "perf.md")}
    RUN.rename("moved")
    for name in (*before, "matrix.json"):
        Path("moved", name).unlink()
    aorta("sweep", "report", "moved")
    assert {name: Path("moved", name).read_text() for name in before} == before
    assert cells("moved")["n_2"]["failed_count"] == 1
