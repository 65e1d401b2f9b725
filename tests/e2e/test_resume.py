"""Running the same command again: what is reused, what is set aside, and what survives a kill or a full disk."""

import collections
import json
import os
import random
import resource
import shlex
import socket
import struct
import subprocess
import time
from pathlib import Path

import pytest
from harness import (
    AORTA,
    PREFIX,
    RUN,
    aorta,
    cells,
    lines,
    load,
    recipe,
    script,
    start,
    start_sweep,
    sweep,
    wait_until,
    words,
    write,
)

COUNT = "echo $AORTA_CELL $AORTA_TRIAL >> ran"
KEPT = Path(f"{RUN}.previous-1")
LOCK = RUN / ".aorta-probe.lock"


def records(run=RUN):
    return {str(path.relative_to(run)): path.read_bytes() for path in run.glob("*/*/trial_d*_m*_t*.json")}


def status():
    return json.loads(aorta("sweep", "status", RUN, "--format", "json").stdout)


def test_only_the_missing_trials_run():
    sweep(f"{COUNT}; exit $AORTA_TRIAL", trials=3)
    first = records()
    assert "3 trials already stored" in sweep(f"{COUNT}; exit $AORTA_TRIAL", trials=3).stderr
    assert cells()["default"]["resumed"] and len(lines("ran")) == 3
    sweep(f"{COUNT}; exit $AORTA_TRIAL", trials=5)
    assert lines("ran") == [f"default {trial}" for trial in range(5)]
    done = sweep(f"{COUNT}; exit $AORTA_TRIAL", trials=2)
    assert cells()["default"]["trials"] == 2
    for text in (done.stderr, aorta("sweep", "status", RUN).stderr, (RUN / "matrix.md").read_text()):
        assert "leave out 3 stored trials" in text and "--trials 5" in text
    assert len(records()) == 5 and first.items() <= records().items()


def test_reports_of_an_earlier_run_are_redone_or_pointed_out():
    sweep("true")
    for trials in (2, 3):
        assert "older than" not in sweep("true", "--report", "html", trials=trials).stderr
        assert cells()["default"]["trials"] == trials
    aorta("sweep", "report", RUN, "--report", "junit")
    assert "older than" not in sweep("true", trials=3).stderr
    assert "older than the latest trials: junit.xml." in sweep("true", trials=4).stderr
    sweep("false", "--report", "html")
    assert not (RUN / "matrix.json").exists()


def test_a_new_value_on_an_axis_adds_only_its_cell():
    sweep(COUNT, env_axis={"N": [1]})
    sweep(COUNT, env_axis={"N": [1, 2]})
    assert lines("ran") == ["N_1 0", "N_2 0"] and not KEPT.exists()


@pytest.mark.parametrize("damage", [b"", b'{"schema_version": "0.1", "resu', b"\0" * 4096, b"[]"], ids=len)
@pytest.mark.parametrize("name", ["_subprocess/trial_d0_m0_t1.json", "trial_1/result.json"])
def test_a_trial_that_a_power_cut_damaged_runs_again(name, damage):
    sweep(COUNT, trials=3)
    write(RUN / "default" / name, damage)
    sweep(COUNT, trials=3)
    assert lines("ran")[3:] == ["default 1"]
    assert load(RUN / "default" / name) and cells()["default"]["passed_count"] == 3


def test_stop_after_counts_the_stored_events():
    for events in (1, 1, 2):
        sweep(f"{COUNT}; exit $((AORTA_TRIAL % 2))", stop_after={"events": events, "max_trials": 9})
    assert lines("ran") == [f"default {trial}" for trial in range(4)]


@pytest.mark.parametrize(
    "change, said",
    [
        ({"command": ["./job", "2"]}, "command was ./job and is now ./job 2"),
        ({"timeout_per_trial": 60}, "timeout_per_trial was not set"),
        ({"collect": []}, "collect.timing"),
        ({"filter": {"kernel": "gemm"}}, "filter was not set"),
        ({"disable_detector_tiers": ["tier4"]}, "disable_detector_tiers"),
        ({"params": {"n": [1]}}, "none is in this sweep"),
        ({"env": {"HSA_XNACK": "1"}}, "inherited.HSA_XNACK was not set"),
        ({"env": {"ROCPROF_BIN": "/opt/other/rocprofv3"}}, "inherited.ROCPROF_BIN"),
    ],
)
def test_a_change_is_named_and_the_old_run_is_kept(change, said):
    job = script("job", COUNT)
    sweep(command=[job])
    old = records()
    done = sweep(**{"command": [job], **change})
    assert said in done.stderr and str(KEPT) in done.stderr
    assert len(lines("ran")) == 2 and records(KEPT) == old != records()
    aorta("sweep", "report", KEPT)
    assert cells(KEPT)["default"]["passed_count"] == 1


@pytest.mark.parametrize(
    "keys",
    [
        {"command": ["./job.sh"]},
        {"command": ["sh", "job.sh"]},
        {"command": ["env", "A=1", "./job.sh"]},
        {"command": ["sh", "-c", "cd . && ./job.sh 2>&1"]},
        {"command": ["sh"], "stdin": "job.sh"},
        {"command": ["./built"], "setup": ["cp", "job.sh", "built"]},
    ],
    ids=str,
)
def test_a_changed_program_is_never_mixed_with_the_old_one(keys):
    for version in (1, 1, 2):
        script("job.sh", f"echo {version} >> ran")
        sweep(**keys)
    assert lines("ran") == ["1", "2"] and len(records(KEPT)) == 1


@pytest.mark.parametrize(
    "keys",
    [
        {"command": ["grep", "-q", ".", "data"]},
        {"command": ["grep", "-q", "--file=data", "data.copy"]},
        {"command": ["sh", "-c", "cat <data >output"]},
        {"command": ["sh", "-c", "cat 0<> data"]},
        {"command": ["sh", "-c", "grep -v '>' data"]},
        {"command": ["sh", "-c", "grep -v \\> data"]},
        {"command": ["sh", "-c", "cat data || echo none > data"]},
        {"command": ["cat", "made"], "prepare": ["cp", "data", "made"]},
    ],
    ids=str,
)
def test_a_changed_input_file_starts_afresh(keys):
    write("data.copy", "1 2")
    for version in ("1", "1", "2"):
        assert not KEPT.exists()
        write("data", version)
        done = sweep(None, "--strict", **keys)
    assert "the contents of 'data' have changed" in done.stderr and len(records(KEPT)) == 1


def test_only_the_ends_of_a_large_input_are_read():
    with open("data", "wb") as data:
        data.truncate(1 << 36)
    sweep(command=["test", "-f", "data"])
    with open("data", "ab") as data:
        data.write(b"one more row")
    assert "the contents of 'data' have changed" in sweep(command=["test", "-f", "data"]).stderr
    os.unlink("data")


def test_a_file_that_some_trial_writes_is_no_input():
    write("checkpoint", "old")
    for trials in (2, 3):
        shell = "[ $AORTA_CELL$AORTA_TRIAL != N_21 ] || date | tee -a checkpoint"
        done = sweep(shell, trials=trials, env_axis={"N": [1, 2]})
        write("checkpoint", "edited")
    assert "4 trials already stored" in done.stderr and not KEPT.exists()


def resume_after_a_change_in_an_interrupted_trial(writing):
    write("log", "old")
    shell = f"[ $AORTA_TRIAL = 0 ] || [ -e begun ] || {{ date {writing}; mkdir begun; exec sleep 100; }}"
    running = start_sweep(shell, trials=2)
    wait_until(Path("begun").exists)
    running.terminate()
    running.communicate(timeout=60)
    return sweep(shell, "--strict", trials=2).stderr


@pytest.mark.parametrize("redirection", [">> log", ">log", '> "log"', "2>>log 1>&2"])
def test_a_file_that_the_shell_writes_is_no_input(redirection):
    assert "1 trial already stored" in resume_after_a_change_in_an_interrupted_trial(redirection)
    assert not KEPT.exists()


def test_any_other_change_during_an_interrupted_trial_may_be_the_users_edit():
    assert "the contents of 'log' have changed" in resume_after_a_change_in_an_interrupted_trial("| tee log")
    assert len(records(KEPT)) == 1


def test_a_program_that_is_rebuilt_during_a_sweep_is_pointed_out():
    script("next", "true")
    job = script("job", "[ $AORTA_TRIAL = 0 ] || mv next job")
    assert "'./job' changed during the sweep" in sweep(command=[job], trials=3).stderr
    assert "'./job' changed during the sweep" in (RUN / "matrix.md").read_text()


def test_a_rebuilt_collector_starts_afresh():
    plugin = (PREFIX / "lib/aorta/plugins/aorta-timing.so").read_bytes()
    for padding in (b"", b"", b"\0"):
        write("plugins/aorta-mine.so", plugin + padding)
        done = sweep(COUNT, "--plugin-path", "plugins", "--collect", "mine")
    assert "collector_builds.mine was" in done.stderr and len(lines("ran")) == 2


def test_what_does_not_affect_a_trial_does_not_restart_the_sweep():
    sweep(COUNT, env={"CUDA_VISIBLE_DEVICES": "0", "TRITON_CACHE_DIR": "/scratch/1", "SLURM_JOB_ID": "1"})
    later = {"CUDA_VISIBLE_DEVICES": "3", "TRITON_CACHE_DIR": "/scratch/2", "SLURM_JOB_ID": "2"}
    sweep(COUNT, "--report", "html", "--threshold", "5%", "--collect", "timing-only", env=later)
    assert len(lines("ran")) == 1 and not KEPT.exists()


def test_fresh_starts_over_and_keeps_every_old_run():
    for _ in range(3):
        sweep(COUNT, "--fresh")
    assert len(lines("ran")) == 3
    assert sorted(os.listdir(RUN.parent)) == [RUN.name, KEPT.name, f"{RUN.name}.previous-2"]


def test_a_folder_of_other_files_is_left_alone():
    write(RUN / "thesis.tex", "mine")
    assert "thesis.tex" in sweep("true", "--fresh", status=1).stderr
    assert os.listdir(RUN) == ["thesis.tex"]


def test_the_resolved_recipe_replays_the_run_without_its_flags_and_sidecars():
    sidecar = write("side.json", '{"version": 1, "mitigations": {"ours": {"ODD": "null: #\'\\"\\n\\\\ é"}}}')
    flags = ["--mitigations-file", sidecar, "--param", "n=007,~", "--timeout", 99, "--disable-detector", "tier3"]
    patterns = [{"id": "x", "match": {"regex": r"(?P<n>\d+) "}, "on_match": "warn"}]
    sweep('echo "{n} $ODD"', *flags, mitigation_axis=["none", "ours"], custom_patterns=patterns)
    sidecar.unlink()
    aorta("sweep", "run", "--recipe", RUN / "recipe.resolved.yaml", "--output", "again")
    replay = Path("again", RUN.name)
    assert len(records()) == 4
    for name in records():
        assert load(replay / name)["request_fingerprint"] == load(RUN / name)["request_fingerprint"]
    assert (replay / "ours-n_007/trial_0/stdout.log").read_text() == "007 null: #'\"\n\\ é\n"


def test_a_running_sweep_shows_its_status_and_locks_out_another():
    shell = "[ $AORTA_TRIAL -lt 2 ] || { touch ready; while [ ! -e go ]; do sleep 0.01; done; }"
    running = start_sweep(shell, trials=3)
    try:
        wait_until(Path("ready").exists)
        assert (status()["state"], status()["done"], status()["left"]) == ("running", 2, 1)
        assert "running, 2 of 3 trials done" in aorta("sweep", "status", RUN).stdout
        for flags in ([], ["--fresh"]):
            assert f"locked by another sweep (pid {running.pid} " in sweep("true", *flags, status=1).stderr
    finally:
        running.kill()
        running.communicate()
    assert status()["state"] == "stopped" and LOCK.exists()
    write("go", "")
    assert "stale lock" in sweep(shell, trials=3).stderr
    assert (status()["state"], status()["done"]) == ("finished", 3)


def test_a_lock_from_another_host_is_respected_and_a_garbled_one_is_not():
    write(LOCK, '{"pid": 7, "host": "elsewhere", "started_at": "2025-01-01"}')
    assert "If that sweep is dead, remove" in sweep("true", status=1).stderr
    write(LOCK, '{"pid')
    assert "stale lock" in sweep("true").stderr


def test_a_file_size_limit_stops_the_sweep_and_leaves_it_resumable():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))

    sweep(COUNT, trials=2)
    done = aorta("sweep", "run", "--recipe", recipe(trials=4), "--", "sh", "-c", COUNT, preexec_fn=limit, status=1)
    assert "run the same command again to resume" in done.stderr
    assert all(load(path) for path in RUN.rglob("*.json"))
    sweep(COUNT, trials=4)
    assert cells()["default"]["passed_count"] == 4 and lines("ran").count("default 0") == 1


def test_a_full_disk_stops_the_sweep_and_blames_no_trial():
    Path("disk").mkdir()
    private = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    mount = "mount -t tmpfs -o size=1m none disk"
    if subprocess.run([*private, mount], capture_output=True).returncode != 0:
        pytest.skip("this user may not mount a small file system")
    run = shlex.join(
        words(["sweep", "run", "--output", "disk", "--trials", 20, "--", "head", "-c", "100000", "/dev/zero"])
    )
    steps = (
        f"{mount}; {run} 2> full || echo $? > status; mount -o remount,size=9m disk; {run} 2> resumed; cp -r disk copy"
    )
    subprocess.run([*private, steps], check=True, capture_output=True)
    assert lines("status") == ["1"] and "The disk is full" in Path("full").read_text()
    assert "already stored" in Path("resumed").read_text()
    assert cells(Path("copy", RUN.name))["default"]["passed_count"] == 20
    assert {path.stat().st_size for path in Path("copy").rglob("stdout.log")} == {100_000}


def test_a_kill_while_results_are_on_their_way_leaves_the_old_report():
    old = write("matrix.json", "{}")
    plugin = PREFIX / "lib/aorta/plugins/aorta-json.so"
    request = json.dumps({"plugin": str(plugin), "folder": os.getcwd()}).encode()
    ours, theirs = socket.socketpair()
    with ours, theirs:
        report = 9  # in Callback; the file of results that should come with it does not
        ours.sendall(b"aort" + struct.pack("=IQ", report, len(request)) + request)
        ours.shutdown(socket.SHUT_WR)
        subprocess.run(["sh", "-c", 'exec "$0" __worker 3<&0', AORTA], stdin=theirs, check=True)
        assert b"cannot map the results" in ours.recv(4096)
    assert old.read_text() == "{}"


@pytest.mark.slow
def test_a_hundred_kills_lose_nothing_and_repeat_nothing():
    def arguments(trials):
        shell = f"{COUNT}; echo $AORTA_CELL $AORTA_TRIAL"
        return ["sweep", "run", "--param", "n=1,2", "--trials", trials, "--", "sh", "-c", shell, "{n}"]

    generator = random.Random(6)
    began = time.monotonic()
    aorta(*arguments(3), cwd=write("rehearsal/.git", "").parent)
    lifetime = time.monotonic() - began
    stored, runs_when_stored = {}, {}
    kills = trials = 0
    while kills < 100:
        # Three rounds are always left, so a kill may fall on the start, a trial or the reports.
        trials = max(trials, len(stored) // 2 + 3)
        running = start(*arguments(trials))
        try:
            running.wait(generator.uniform(0, lifetime))
        except subprocess.TimeoutExpired:
            running.kill()
        errors = running.communicate()[1]
        assert running.returncode in (0, -9), errors
        kills += running.returncode == -9
        lifetime *= 1.01 if running.returncode == -9 else 0.9  # follows the speed of the machine
        now = records()
        assert stored.items() <= now.items()
        runs = collections.Counter(lines("ran"))
        for name in now.keys() - stored.keys():
            trial = f"{name.partition('/')[0]} {name.rpartition('_t')[2].removesuffix('.json')}"
            runs_when_stored[trial] = runs[trial]
            assert json.loads(now[name])
        assert all(load(path) for path in RUN.glob("*.json"))
        stored = now

    aorta(*arguments(trials))
    assert os.listdir(RUN.parent) == [RUN.name]
    assert len(stored) > 10 and stored.items() <= records().items()
    assert runs_when_stored.items() <= collections.Counter(lines("ran")).items()
    assert all(load(path) for path in RUN.rglob("*.json"))
    for name, cell in cells().items():
        assert cell["passed_count"] == cell["trials"] == trials
        for trial in range(trials):
            assert lines(RUN / name / f"trial_{trial}/stdout.log") == [f"{name} {trial}"]


def test_a_damaged_record_among_thousands_is_the_only_trial_that_runs_again():
    flags = ["run", "--trials", 2100, "--report", "json", "--", "true"]
    aorta(*flags)
    write(RUN / "default/_subprocess/trial_d0_m0_t1500.json", "{")
    assert "2099 trials already stored" in aorta(*flags).stderr.replace(",", "")
    assert cells()["default"]["passed_count"] == 2100
