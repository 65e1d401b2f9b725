"""aorta history, and the summary that each run writes for it."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from checkouts import BENCH, BUILD, commit, start_history
from harness import RUN, SOURCE, STAND_INS, aorta, load, script, sweep, trace, words, write
from test_schemas import validate


def history(*arguments, status=0):
    return validate("history", json.loads(aorta("history", *arguments, "--format", "json", status=status).stdout))


def night(number, *flags, **keys):
    sweep(
        None, "--output", f"nights/n{number:02}", *flags, env={"NIGHT": str(number)}, **{**BUILD, "trials": 3, **keys}
    )


def test_a_change_is_dated_and_its_bisect_command_finds_the_commit():
    start_history()
    hashes = []
    for number in range(12):
        hashes += [commit("work", a="ms=100" if number < 7 else "ms=115"), commit("more work")]
        night(number, "--label", "branch=main")
        if number in (6, 7):
            assert history("nights", "--fail-on-regression", status=4 * (number - 6))["changes"] == []
    found = history("nights", "--fail-on-regression")
    (change,) = found["changes"]
    assert (change["run"], change["cell"], change["name"], change["verdict"]) == ("n07", "default", "ms", "worse")
    assert change["ratio"] == pytest.approx(1.15, abs=0.01)
    assert (found["runs"][-1]["commit"], found["runs"][-1]["labels"]) == (hashes[-1], {"branch": "main"})
    assert len({run["id"] for run in found["runs"]}) == 12

    # The summaries alone are enough, under any name.
    for path in Path("nights").iterdir():
        write(f"kept/{path.name}.json", (path / "_no_ticket_/run-summary.json").read_bytes())
    shutil.rmtree("nights")
    done = aorta("history", "kept", "--report", "html")
    assert "n07" in done.stdout and '"verdict":"worse"' in Path("aorta_report/history.html").read_text()
    pasted = shlex.split(history("kept")["changes"][0]["bisect"])
    assert json.loads(aorta(*pasted[1:], "--format", "json").stdout)["first_bad"] == hashes[14]
    assert "no run is left" in aorta("history", "kept", "--label", "branch=other", status=1).stderr


def nights_of(times):
    """Adds a night for each time, and yields the exit status of the gate on that night."""
    for number, ms in enumerate(times):
        night(number, setup=["sh", "-c", f"echo ms={ms} > built"])
        yield subprocess.run(words(["history", "nights", "--fail-on-regression"]), capture_output=True).returncode


def test_a_slow_drift_is_reported_and_fails_the_gate():
    script("bench", BENCH)
    statuses = list(nights_of(100 * 1.01**number for number in range(20)))
    (change,) = history("nights")["changes"]
    assert (change["drift_from"], change["run"], statuses[-1]) == ("n00", "n19", 4)
    assert change["ratio"] == pytest.approx(1.01**19, abs=0.015)


def test_a_regression_in_a_young_history_fails_the_gate_once_it_is_dated():
    script("bench", BENCH)
    statuses = list(nights_of([100, 100, 100, 130, 130, 130, 130, 130]))
    assert 4 in statuses and statuses[-1] == 0
    assert [change["run"] for change in history("nights")["changes"]] == ["n03"]


@pytest.fixture
def profiled(monkeypatch):
    monkeypatch.setenv("PATH", f"{STAND_INS}:{os.environ['PATH']}")

    def run(name, gemm_ns, small_ns=20_000, **env):
        write("files/1_kernel_trace.csv", trace([("copy", 400_000), ("gemm<b>", gemm_ns), ("small", small_ns)]))
        sweep(
            "true",
            "--output",
            "nights",
            "--ticket",
            name,
            "--collect",
            "rocprofv3",
            env={"STAND_IN_FILES": "files", **env},
        )
        return Path("nights", name)

    return run


def test_a_change_gets_its_kernel_and_what_changed_with_it(profiled):
    for number in range(9):
        profiled(
            f"n{number}",
            1_000_000 if number < 3 else 1_500_000,
            20_000 if number < 6 else 25_000,
            HSA_XNACK=str(int(number >= 3)),
        )
    first, second = history("nights")["changes"]
    assert (first["run"], first["causes"][0]["name"]) == ("n3", "gemm<b>")
    assert [each["candidate"] for each in first["environment_differences"] if "HSA_XNACK" in each["name"]] == ["1"]
    assert (second["run"], second["kind"], second["name"]) == ("n6", "kernel", "small")
    aorta("history", "nights", "--report", "html")
    assert "gemm<b>" not in Path("aorta_report/history.html").read_text()


def test_a_summary_is_as_good_a_baseline_as_its_run(profiled):
    old, new = profiled("old", 1_000_000), profiled("new", 1_500_000)
    shutil.copy(old / "run-summary.json", "main.json")
    whole, summarised = (
        json.loads(aorta("compare", side, new, "--format", "json").stdout) for side in (old, "main.json")
    )
    for key in ("comparisons", "attributions", "conclusions", "environment_differences"):
        assert json.dumps(summarised[key]).replace("main.json", str(old)) == json.dumps(whole[key])
    write("main.json", Path("main.json").read_text()[:500])
    assert "main.json" in aorta("compare", "main.json", new, status=1).stderr


def test_other_hardware_is_named_and_is_no_regression():
    sweep("echo ms=100", metrics=BUILD["metrics"])
    summary = load(RUN / "run-summary.json")
    for number in range(9):
        summary["started_at_us"] += 1
        summary["hardware"] = "MI300X" if number < 8 else "MI250"
        summary["cells"][0]["typical"]["ms"] = 100 if number < 8 else 170
        write(f"nights/{number}.json", json.dumps(summary))
    found = history("nights", "--fail-on-regression")
    (change,) = found["changes"]
    assert (change["run"], change["kind"], change["bisect"]) == ("8", "hardware", None)
    assert "from MI300X to MI250" in change["text"] and found["newest"][0]["verdict"] == "inconclusive"


def test_a_newest_run_that_fails_is_a_regression():
    for number, shell in enumerate(["true", "true", "false"]):
        sweep(shell, "--ticket", str(number))
    assert "passed 0 of 1" in history("probe_results", "--fail-on-regression", status=4)["newest"][0]["text"]


def test_runs_of_1_0_are_read_and_other_folders_are_named():
    found = history(SOURCE / "samples")
    assert [run["name"] for run in found["runs"]] == ["kernel-mix"] and found["trends"][0]["values"][0] > 0
    Path("empty").mkdir()
    assert "empty holds no run" in aorta("history", "empty", status=1).stderr
    assert "no file or folder" in aorta("history", "absent", status=2).stderr
    assert "They have" in aorta("history", SOURCE / "samples", "--objective", "nothing", status=2).stderr


def test_several_jobs_are_not_taken_for_one():
    for number in range(6):
        for ticket, ms in (("train", 200 if number == 5 else 100), ("infer", 10)):
            sweep(f"echo ms={ms}", "--output", f"nights/{number}", "--ticket", ticket, metrics=BUILD["metrics"])
    assert "infer and train. Choose one with --ticket" in aorta("history", "nights", status=2).stderr
    assert history("nights", "--ticket", "train", "--fail-on-regression", status=4)["newest"][0][
        "ratio"
    ] == pytest.approx(2)


def test_a_newest_run_that_cannot_be_judged_does_not_pass():
    for number, shell in enumerate(["echo ms=1", "echo ms=1", "true"]):
        sweep(shell, "--ticket", str(number), metrics=BUILD["metrics"])
    flags = ["probe_results", "--objective", "ms", "--fail-on-regression"]
    assert "gave no ms" in history(*flags, status=4)["newest"][0]["text"]
    summary = Path("probe_results/2/run-summary.json")
    write(summary, summary.read_text()[:300])
    assert "may be the newest run" in aorta("history", *flags, status=1).stderr
    write("probe_results/copied.json", "")
    shutil.rmtree("probe_results/2")
    assert "copied.json may be the newest run" in aorta("history", *flags, status=1).stderr


def test_a_lost_objective_is_not_replaced_until_that_has_lasted():
    for number, (shell, status) in enumerate([("echo ms=1", 0), ("true", 4), ("true", 4), ("true", 4), ("true", 0)]):
        sweep(shell, "--ticket", str(number), metrics=BUILD["metrics"])
        found = history("probe_results", "--fail-on-regression", status=status)
        assert found["trends"][0]["name"] == ("ms" if number < 4 else "wall_time_ms")
