"""Lost output is never status 0, and a killed helper costs neither the reports nor the workload's end."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from harness import (
    RUN,
    TEST_PLUGINS,
    aorta,
    cells,
    is_alive,
    lines,
    recipe,
    start_sweep,
    sweep,
    trace,
    wait_until,
    words,
    write,
)


def status_with(arguments, **options):
    return subprocess.run(words(arguments), stderr=subprocess.PIPE, **options).returncode


def helper_of(running, name):
    children = " ".join(path.read_text() for path in Path(f"/proc/{running.pid}/task").glob("*/children")).split()
    return next(int(pid) for pid in children if name in Path(f"/proc/{pid}/cmdline").read_text())


@pytest.mark.parametrize("kernels", [1, 300])
@pytest.mark.parametrize("form", ["table", "json", "csv"])
def test_a_full_stdout(form, kernels):
    path = write("1_kernel_trace.csv", trace([(f"k{number}", 100) for number in range(kernels)]))
    with open("/dev/full", "w") as full:
        assert status_with(["analyze", path, "--format", form], stdout=full) == 1


def test_a_sweep_whose_reader_has_gone_still_writes_its_reports():
    reading, writing = os.pipe()
    os.close(reading)
    assert status_with(["sweep", "run", "--recipe", recipe(), "--", "true"], stdout=writing) == 1
    os.close(writing)
    assert cells()["default"]["passed_count"] == 1


def test_a_report_past_the_file_size_limit():
    sweep("true", trials=20)
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))}
    assert "could not be written" in aorta("sweep", "report", RUN, status=1, **limit).stderr


def test_a_reporter_that_crashes_fails_every_command_that_asked_for_it():
    sweep("true")
    flags = ["--plugin-path", TEST_PLUGINS, "--report", "unruly"]
    path = write("1_kernel_trace.csv", trace([("k", 100)]))
    for command in (["sweep", "report", RUN], ["compare", RUN, RUN], ["analyze", path]):
        aorta(*command, *flags, env={"UNRULY": "report:crash"}, status=1)


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_to_the_worker_too_still_leaves_every_report(sent):
    running = start_sweep("[ $AORTA_TRIAL = 0 ] || { touch begun; exec sleep 100; }", trials=2)
    wait_until(Path("begun").exists)
    worker = helper_of(running, "__worker")
    os.kill(worker, sent)
    wait_until(lambda: sent == signal.SIGTERM or not is_alive(worker))
    running.terminate()
    assert "reporter" not in running.communicate(timeout=60)[1]
    assert (RUN / "matrix.md").exists() and cells()["default"]["trials"] == 1


def test_the_workload_ends_when_its_launcher_is_killed():
    running = start_sweep("sleep 100 & echo $! >> pids; setsid sleep 100 & echo $! >> pids; wait")
    wait_until(lambda: len(lines("pids")) == 2)
    os.kill(helper_of(running, "launcher"), signal.SIGKILL)
    assert "was killed" in running.communicate(timeout=60)[1]
    assert not any(is_alive(pid) for pid in lines("pids"))


def test_a_log_shows_the_figures_that_a_terminal_does():
    assert "12.50" in sweep("echo step=12.5", step_time_regex=r"step=(\S+)").stdout


def test_a_dry_run_prints_a_command_of_several_lines_so_that_it_can_be_pasted():
    text = '# it\'s \\ "so"\n\tprintf \'%s|\' "$0" é\r'
    done = aorta("sweep", "run", "--dry-run", "--", "sh", "-c", text, "a\nb")
    pasted = done.stdout.partition("    run: ")[2]
    assert subprocess.run(["bash", "-c", pasted], capture_output=True).stdout.decode() == "a\nb|é\r|"
