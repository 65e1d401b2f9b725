"""Gates, --fail-on-regression and `aorta compare`."""

import json
import re

import pytest
import rocm_files as files
from harness import RUN, aorta, matrix, reason_of, recipe, sweep, trace, write
from replay import compared, kernel_sweep, noisy, printing_sweep, scores


def statuses(results=None):
    return {(gate["cell"], gate["gate"]): gate["status"] for gate in (results or matrix())["gates"]}


def compare(*arguments, status=0):
    return json.loads(aorta("compare", *arguments, "--format", "json", status=status).stdout)


def test_a_gate_trips_on_a_significant_regression_beyond_its_limit():
    levels = {"base": scores(100), "up5": scores(105, seed=1), "up1": scores(101, seed=2), "down": scores(50, seed=3)}
    limits = ["0.5%", "3%", "8%", 4, 6]
    done = printing_sweep(levels, gates=[{"metric": "score", "max_regression": each} for each in limits], status=4)
    tripped = {key for key, status in statuses().items() if status != "passed"}
    assert tripped == {("up1", "score <= 0.5%"), *(("up5", f"score <= {limit}") for limit in ("0.5%", "3%", 4))}
    assert re.search(r"Gate 'score <= 3%' tripped for up5: score is worse by more than 3%: \+5.\d+%", done.stdout)
    aorta("sweep", "report", RUN, status=4)


def test_a_fall_is_the_regression_where_higher_is_better():
    levels = {"base": scores(100), "up": scores(120, seed=1), "down": scores(90, seed=2)}
    printing_sweep(levels, better="higher", gates=[{"metric": "score", "max_regression": "3%"}], status=4)
    assert [*statuses().values()] == ["passed", "tripped"]


@pytest.mark.parametrize(("action", "word", "status"), [("warn", "warned", 0), ("fail", "tripped", 4)])
def test_an_inconclusive_gate(action, word, status):
    gate = {"metric": "score", "max_regression": "3%", "on_inconclusive": action}
    done = printing_sweep({"base": [100, 100, 100], "other": [90, 130, 110]}, gates=[gate], status=status)
    assert re.search(
        rf"{word} for other: score is inconclusive: .* --trials auto runs until it is settled", done.stdout
    )


@pytest.mark.parametrize(
    ("other", "gate", "better", "message"),
    [
        (["none"], {"metric": "score"}, "lower", "score is missing"),
        (["fail"], {"metric": "score"}, "lower", "score is missing"),
        ([1], {"metric": "scor"}, "lower", "Did you mean 'score'?"),
        ([1], {"kernel": "gemm"}, "lower", "no kernel matches"),
        ([1], {"metric": "score"}, None, "which way is better"),
    ],
)
def test_a_gate_that_cannot_be_checked_trips(other, gate, better, message):
    gates = [gate | {"max_regression": "3%"}]
    assert message in printing_sweep({"base": [1], "other": other}, better=better, gates=gates, status=4).stdout


def test_kernel_gates():
    base = {"gemm_a": 1_000_000, "gemm_b": 9_000_000, "norm_v1": 1_000_000, "relu": 1_000_000}
    other = {"gemm_a": 1_100_000, "gemm_b": 9_000_000, "norm_v2": 2_000_000, "relu": 1_000_000}
    limits = [("gemm", "5%"), ("gemm", 0.05), ("gemm", 0.2), ("norm", "5%"), ("relu", "1%")]
    gates = [{"kernel": pattern, "max_regression": limit} for pattern, limit in limits]
    kernel_sweep({"base": noisy(base), "other": noisy(other, seed=1)}, gates=gates, status=4)
    assert [
        (gate["gate"], re.sub(r"[+-]?0\.\d{3,}|[+-]\d+\.\d+(e-\d+)?|\b0\.0+\b", "N", gate["message"]))
        for gate in matrix()["gates"]
    ] == [
        ("kernel gemm <= 5%", "gemm_a is worse by more than 5%: N% (N to N)"),
        ("kernel gemm <= 0.05 ms", "gemm_a is worse by more than 0.05 ms: N ms (N to N)"),
        ("kernel gemm <= 0.2 ms", "the total of the matching kernels changed by N ms (N to N); the limit is 0.2 ms"),
        ("kernel norm <= 5%", "the total of the matching kernels is worse by more than 5%: N% (N to N)"),
        ("kernel relu <= 1%", "relu changed by N% (N to N); the limit is 1%"),
    ]


def test_a_passed_gate_shows_its_limit_and_the_change_in_one_unit():
    gates = [{"metric": "rocprof_gpu_time_ms", "max_regression": 5}, {"kernel": "gahter", "max_regression": "1%"}]
    cells = {"base": noisy({"gather(int)": 10**7}, 3, 0), "other": noisy({"gather(int)": 125 * 10**5}, 3, 0)}
    done = kernel_sweep(cells, gates=gates, status=4)
    for text in (done.stdout, (RUN / "verdicts.md").read_text()):
        assert "rocprof_gpu_time_ms changed by +2.500 ms (+2.500 to +2.500); the limit is 5 ms" in text
        assert "Did you mean 'gather'?" in text


def test_a_candidate_that_fails_more_often_does_not_pass_quietly():
    printing_sweep({"main": scores(100), "half": [*scores(100, 3), *["fail"] * 5], "once": [*scores(100, 7), "fail"]})
    main, half = RUN / "main", RUN / "half"
    gated = recipe(gates=[{"metric": "score", "max_regression": "3%"}])
    page = aorta("compare", main, half, "--recipe", gated, "--format", "markdown").stdout
    assert re.search(r"- \*\*fails more\*\*: \S+ failed 5 of 8 trials against the baseline's 0 of 8", page)
    assert "This leaves out the 5 of 8 trials that failed." in page
    assert reason_of(compare(main, half, "--fail-on-regression", status=4))["own"] == {"events": 5, "trials": 8}
    assert reason_of(compare(main, RUN / "once", "--fail-on-regression"))["is_sure"] is False
    compare(main, half, "--strict", status=3)
    compare(half, main, "--strict")


def test_recordings_can_count_as_trials():
    for side, ns in [("before", 1000), ("after", 2000)]:
        for number, launches in enumerate(noisy({"k": ns}, 5)):
            write(f"{side}/run{number}/1_kernel_trace.csv", trace(launches))
    write("after/notes.txt", "no recording")
    assert "add --each" in compare("before", "after", "--fail-on-regression")["warnings"][0]
    results = compare("before", "after", "--each", "--fail-on-regression", status=4)
    found = compared("k", results)["after"]
    assert (found["trials"], found["verdict"], found["ratio"]) == (5, "worse", pytest.approx(2, abs=0.01))
    (warning,) = results["warnings"]
    assert "after/notes.txt is not counted as a trial" in warning
    assert "needs a folder" in aorta("compare", "after/notes.txt", "before", "--each", status=1).stderr


def test_a_gate_with_no_baseline_says_so():
    assert "no gate was applied" in sweep(":", gates=[{"metric": "x", "max_regression": "1%"}]).stderr


@pytest.mark.parametrize(
    ("gate", "message"),
    [
        ({"max_regression": "1%"}, "either 'metric' or 'kernel'"),
        ({"metric": "x"}, "max_regression"),
        ({"metric": "x", "max_regression": "lots"}, "'lots'"),
        ({"metric": "x", "max_regression": "-3%"}, "-3"),
        ({"kernel": "(", "max_regression": 1}, "parenthesis"),
    ],
)
def test_a_bad_gate_is_refused_before_anything_runs(gate, message):
    assert message in sweep(":", gates=[gate], status=1).stderr
    assert not RUN.exists()


def two_runs():
    kernel_sweep({"a": noisy({"k": 1000}), "b": noisy({"k": 2000}), "old": noisy({"k": 1})}, ticket="main")
    after = {"a": noisy({"k": 1000}, seed=1), "b": noisy({"k": 2200}, seed=2)}
    kernel_sweep(after, ticket="branch", shell="true")
    return "probe_results/main", "probe_results/branch"


def test_two_runs_are_compared_cell_by_cell():
    main, branch = two_runs()
    results = compare(main, branch)
    found = {cell: (each["baseline"], each["verdict"], each["paired"]) for cell, each in compared("k", results).items()}
    assert found == {f"{branch}/a": (f"{main}/a", "same", False), f"{branch}/b": (f"{main}/b", "worse", False)}
    assert "cells that only one run has are left out: old" in results["warnings"]
    assert {"name": "command", "baseline": "sh -c :", "candidate": "sh -c true"} in results["environment_differences"]

    table = aorta("compare", main, branch, "--fail-on-regression", status=4).stdout
    assert table.startswith(f"{branch}/b is slower than {main}/b: ") and re.search(
        r"command +sh -c : +sh -c true", table
    )
    assert aorta("compare", main, branch, "--format", "markdown").stdout.startswith("## Verdicts\n\n- **worse**")
    lenient = recipe(gates=[{"kernel": "k", "max_regression": "20%"}])
    assert set(statuses(compare(main, branch, "--recipe", lenient)).values()) == {"passed"}

    paired = compared("k", compare(f"{main}/a", f"{main}/b"))[f"{main}/b"]
    assert (paired["paired"], paired["ratio"]) == (True, pytest.approx(2, abs=0.01))
    assert set(statuses(compare(main, main, "--fail-on-regression")).values()) <= {"passed", "warned"}
    assert "Runs below it" in aorta("compare", "probe_results", branch, status=1).stderr
    assert "read when it ran" in aorta("compare", main, branch, "--join", "kernel", status=2).stderr
    assert compared("k", compare(main, branch, "--kernel", "k")) and not compared(
        "k", compare(main, branch, "--kernel", "z")
    )


def test_the_settings_that_differ_between_cells_are_listed():
    def differences(*sides):
        found = compare(*sides)["environment_differences"]
        return {each["name"]: (each["baseline"], each["candidate"]) for each in found}

    sweep(": {n}", params={"n": [1, 2]})
    assert differences(RUN / "n_1", RUN / "n_2") == {"command": ("sh -c ': 1'", "sh -c ': 2'"), "params.n": ("1", "2")}
    for side in "xy":
        sweep(":", ticket=side, cells=[{"name": "a"}, {"name": "b", "env": {"V": side}}, {"name": side}])
    assert differences("probe_results/x", "probe_results/y") == {"b: env.V": ("x", "y")}


def test_raw_outputs_show_differences_and_claim_no_significance():
    files.write_rocpd(files.Run(files.events([("k", 9000), ("k", 100), ("j", 50)])), "before")
    write("after/1_kernel_trace.csv", trace([("k", 9000), ("k", 150), ("j", 50)]))
    results = compare("before", "after", "--skip-first", 1, "--fail-on-regression")
    assert compared("k", results)["after"]["ratio"] == pytest.approx(1.5)
    assert {(each["verdict"], each["ci_low"]) for each in results["comparisons"]} == {("inconclusive", None)}
    assert set(statuses(results).values()) == {"warned"}
    assert "cannot tell that from noise" in aorta("compare", "before", "after").stdout
    assert "nowhere does not exist" in aorta("compare", "before", "nowhere", status=1).stderr


def test_fail_on_regression_trips_when_the_candidate_never_passes():
    done = printing_sweep({"base": [1, 1], "broken": ["fail", "fail"]}, "--fail-on-regression", status=4)
    assert "missing from the passing trials" in done.stdout
