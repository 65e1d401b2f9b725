"""Whatever weakens a verdict stands beside it in every report, or withholds it."""

import json
import sqlite3
from pathlib import Path

import pytest
from harness import RUN, aorta, cells, load, matrix, script, sweep, trace, write
from replay import PROFILER, compared, kernel_sweep, noisy, printing_sweep, scores

REPORTS = ["json", "markdown", "html", "csv", "sqlite", "junit"]
SCORE = {"metrics": {"score": {"regex": r"score=(\S+)", "better": "lower"}}}
GATE = [{"metric": "score", "max_regression": "3%"}]


def conclusion(cell, results=None):
    return next(each for each in (results or matrix())["conclusions"] if each["cell"] == cell)


def kinds(results=None):
    return {(each["kind"], each["cell"]) for each in (results or matrix())["cautions"]}


def assert_said_everywhere(words, cell, done):
    assert any(words in caution for caution in conclusion(cell)["cautions"])
    assert words in done.stdout
    for file in ("verdicts.md", "matrix.md", "perf.md", "report.html", "junit.xml", "conclusions.csv", "cautions.csv"):
        assert words in (RUN / file).read_text(), file
    rows = sqlite3.connect(RUN / "results.sqlite").execute("SELECT cautions FROM conclusions WHERE cell = ?", [cell])
    assert words in rows.fetchone()[0]


def timeout_sweep(timeouts, levels, trials=10, **keys):
    listed = [
        {"name": name, "params": {"late": late, "level": level}} for name, late, level in zip("ab", timeouts, levels)
    ]
    shell = "[ $AORTA_TRIAL -lt {late} ] && exec sleep 30; echo score={level}.$AORTA_TRIAL"
    return sweep(shell, cells=listed, trials=trials, timeout_per_trial=1, jobs=8, report=REPORTS, **SCORE, **keys)


@pytest.mark.parametrize("keys", [{"gates": GATE}, {"compare": {"fail_on_regression": True}}])
def test_timeouts_withhold_a_gain_and_trip_the_gates(keys):
    done = timeout_sweep((0, 7), (100, 90), status=4, **keys)
    assert_said_everywhere("7 of 10 trials timed out", "b", done)
    assert (conclusion("b")["verdict"], conclusion("b")["withheld"], matrix()["best"]["cell"]) == (
        "inconclusive",
        True,
        "a",
    )
    assert compared("score")["b"]["withheld"]


@pytest.mark.parametrize(
    ("timeouts", "levels", "verdict"),
    [((0, 4), (100, 150), "worse"), ((4, 0), (100, 150), "inconclusive"), ((0, 1), (100, 50), "better")],
)
def test_timeouts_withhold_only_what_they_could_account_for(timeouts, levels, verdict):
    done = timeout_sweep(timeouts, levels)
    assert conclusion("b")["verdict"] == verdict
    assert_said_everywhere("timed out", "b", done)


def test_slow_trials_that_trimming_hides():
    tail = [500 if trial % 10 == 4 else each for trial, each in enumerate(scores(100, 70, seed=1))]
    one = [900, *scores(100, 69, seed=2)]
    levels = {"base": scores(100, 70), "tail": tail, "one": one, "quick": [each / 4 for each in tail]}
    done = printing_sweep(levels, report=REPORTS, gates=GATE, status=4)
    assert [conclusion(cell)["verdict"] for cell in ("tail", "one", "quick")] == ["inconclusive", "same", "better"]
    assert [gate["status"] for gate in matrix()["gates"]] == ["tripped", "passed", "passed"]
    assert_said_everywhere("7 of 70 trials had a far worse score", "tail", done)
    assert {("slow_trials", cell) for cell in ("tail", "one", "quick")} <= kinds()


@pytest.mark.parametrize(("cut", "verdict", "status"), [(range(4), "inconclusive", 4), ([2], "same", 0)])
def test_a_recording_that_is_cut_short_is_no_gain(cut, verdict, status):
    whole = trace([("k", 50_000)] * 100)
    for cell in "ab":
        for number in range(4):
            write(f"replayed/{cell}/{number}.csv", whole[:4000] if cell == "b" and number in cut else whole)
    keys = {"cells": [{"name": name} for name in "ab"], "trials": 4, "collect": ["rocprofv3"], "report": REPORTS}
    env = {"ROCPROF_BIN": script("profiler", PROFILER), "REPLAYED": str(Path("replayed").absolute())}
    gates = [{"metric": "rocprof_gpu_time_ms", "max_regression": "3%"}]
    done = sweep("true", env=env, status=status, gates=gates, **keys)
    assert conclusion("b")["verdict"] == compared("k")["b"]["verdict"] == verdict
    assert_said_everywhere(f"cut short in {len(cut)} of 4 trials", "b", done)
    assert matrix()["best"]["cell"] == "a"


def test_a_metric_that_only_some_trials_gave():
    shell = "[ $A = 1 ] || [ $AORTA_TRIAL -lt 3 ] && echo score=1$A.$AORTA_TRIAL; true"
    done = sweep(shell, env_axis={"A": [1, 2]}, trials=8, report=REPORTS, **SCORE)
    assert_said_everywhere("only 3 of 8 trials gave score", "A_2", done)


def test_a_failed_setup_and_a_failed_warm_up():
    setup = ["sh", "-c", "[ $A != 2 ] || { echo undefined symbol >&2; exit 1; }"]
    done = sweep("[ $A$AORTA_TRIAL != 3-1 ]", env_axis={"A": [1, 2, 3]}, setup=setup, warmup=1, report=REPORTS)
    assert conclusion("A_2")["facts"]["not_compared"]["obstacle"] == "setup_failed"
    assert_said_everywhere("undefined symbol", "A_2", done)
    assert_said_everywhere("a warm-up did not pass", "A_3", done)


def test_a_cell_that_is_added_later_unpairs_only_itself():
    shell = "set -- 100 131 95 160 120; shift $AORTA_TRIAL; echo score=$(($1 * $A))"
    sweep(shell, env_axis={"A": [100, 108]}, trials=5, **SCORE)
    before = compared("score")["A_108"]
    done = sweep(shell, env_axis={"A": [100, 108, 200]}, trials=5, report=REPORTS, **SCORE)
    assert compared("score")["A_108"] == before and before["paired"] and not compared("score")["A_200"]["paired"]
    assert conclusion("A_108")["cautions"] == []
    assert_said_everywhere("ran at different times", "A_200", done)

    for path in RUN.glob("*/_subprocess/*.json"):
        stored = load(path)
        del stored["aorta"]["sitting"]
        write(path, json.dumps(stored))
    aorta("sweep", "report", RUN)
    assert [each["paired"] for each in compared("score").values()] == [True, False], "as aorta 1.0.0 stored them"


@pytest.mark.parametrize(
    ("keys", "words"), [({"jobs": 2}, "ran side by side"), ({"order": "sequential"}, "one after another")]
)
def test_how_the_trials_ran_outlasts_a_resume_that_runs_them_otherwise(keys, words):
    sweep("echo score=1$A", env_axis={"A": [1, 2]}, trials=4, **SCORE, **keys)
    assert_said_everywhere(
        words, "A_2", sweep("echo score=1$A", env_axis={"A": [1, 2]}, trials=5, report=REPORTS, **SCORE)
    )


def test_notes_on_files_weaken_nothing_and_warning_detectors_do():
    patterns = [{"id": "fallback", "match": {"regex": "slow path 2"}, "on_match": "warn"}]
    sweep("echo slow path $A", env_axis={"A": [1, 2]}, collect_paths=["none/*"], custom_patterns=patterns)
    assert cells()["A_1"]["notes"] and kinds() == {("detector", "A_2")}


def test_runs_with_unlike_filters_are_not_compared_by_their_kernels():
    launches = {"only": noisy({"k0": 1000, "k1": 1000})}
    kernel_sweep(launches, ticket="all")
    kernel_sweep(launches, "--kernel", "k1", ticket="flag")
    kernel_sweep(launches, filter={"kernel": "k1"}, ticket="key")
    done = aorta("compare", "probe_results/all", "probe_results/flag", "--format", "json")
    results = json.loads(done.stdout)
    assert "different filters (none against kernel k1)" in done.stderr and results["headline_metric"] == "wall_time_ms"
    assert {("unlike", None), ("different_times", None)} <= kinds(results) and not compared("k1", results)
    alike = json.loads(aorta("compare", "probe_results/key", "probe_results/flag", "--format", "json").stdout)
    assert alike["conclusions"][0]["verdict"] == "same" and ("unlike", None) not in kinds(alike)


def test_a_second_collectors_kernels_do_not_vanish_unsaid():
    kernel_sweep({cell: noisy({"k": 1000}, 2) for cell in "ab"})
    for path in RUN.glob("*/_subprocess/*.json"):
        stored = load(path)
        collections = stored["aorta"]["collections"]
        collections.append(collections[0] | {"collector": "other", "folder": ""})
        write(path, json.dumps(stored))
    done = aorta("sweep", "report", RUN, "--report", ",".join(REPORTS))
    assert_said_everywhere("Those of other count only in its own totals", "b", done)
