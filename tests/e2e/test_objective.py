"""The objective, the steady step time, and the best cell."""

import json
import subprocess

import pytest
from harness import RUN, aorta, cells, corpus, matrix, metrics, reason_of, record, sweep, write
from replay import compared, kernel_sweep, noisy, printing_sweep, scores

STEPS = {"step_time_regex": r"step=(\S+)"}
STEADY = "steady_step_time_ms"


def contrary(cell):
    return [each["metric"]["name"] for each in conclusions()[cell]["facts"]["contrary"]]


def conclusions(results=None):
    return {each["cell"]: each for each in (results or matrix())["conclusions"]}


def step_sweep(steps, *flags, more="", **keys):
    """Each cell prints its steps, with the trial's number as a last digit."""
    listed = [{"name": cell, "env": {"STEPS": " ".join(map(str, each))}} for cell, each in steps.items()]
    shell = f"for ms in $STEPS; do echo step=$ms.0$AORTA_TRIAL; done; {more}"
    return sweep(shell, *flags, **{"cells": listed, "trials": 4, **STEPS, **keys})


def test_a_compiled_model_is_faster_and_its_warm_up_is_told():
    done = step_sweep(
        {"eager": [60] + [22] * 19, "compiled": [7000, 70] + [12] * 18}, report=["json", "markdown", "csv"]
    )
    results = matrix()
    assert (results["headline_metric"], results["best"]["cell"], results["best"]["tied_with"]) == (
        STEADY,
        "compiled",
        [],
    )
    assert (metrics("compiled")[STEADY], metrics("compiled")["step_time_ms"]) == (12, pytest.approx(364.3))
    assert cells()["compiled"]["samples"]["warmup_steps"] == [2] * 4
    assert conclusions()["compiled"]["verdict"] == "better"
    for text in (done.stdout, (RUN / "verdicts.md").read_text()):
        assert "more mean step time" in text and "leaves out 1 to 2 warm-up steps" in text
        assert text.index("Best: compiled") < text.index("compiled is faster")


def test_the_default_objective_is_what_lies_nearest_the_user():
    launches = {"a": noisy({"k": 1000}, 2), "b": noisy({"k": 1000}, 2)}
    declared = {
        "seen": r"n=(\d)",
        "rate": {"regex": r"n=(\d)", "better": "higher"},
        "cost": {"regex": r"n=(\d)", "better": "lower"},
    }
    for keys, expected in [
        ({"metrics": declared, **STEPS}, STEADY),
        ({"metrics": declared}, "rate"),
        ({"metrics": {"seen": r"n=(\d)"}}, "rocprof_gpu_time_ms"),
        ({"collect": ["timing"]}, "wall_time_ms"),
        ({"metrics": declared, "objective": "cost", **STEPS}, "cost"),
    ]:
        kernel_sweep(launches, shell="echo step=5 n=3", **keys)
        assert (matrix()["headline_metric"], conclusions()["b"]["metric"]) == (expected, expected)


def test_another_objective_needs_no_new_trials():
    keys = {
        "metrics": {"rate": {"regex": r"rate=(\S+)", "better": "higher"}},
        "more": 'echo "rate=$STEPS.0$AORTA_TRIAL"',
    }
    done = step_sweep({"small": [10], "large": [30]}, **keys)
    assert "large is slower than small" in done.stdout and contrary("large") == ["rate"]
    aorta("sweep", "report", RUN, "--objective", "rate")
    assert (matrix()["best"]["cell"], conclusions()["large"]["verdict"]) == ("large", "better")
    assert contrary("large")
    done = aorta("compare", RUN / "small", RUN / "large", "--objective", "rate", "--format", "json")
    assert json.loads(done.stdout)["conclusions"][0]["verdict"] == "better"
    assert "Nothing to run" in step_sweep({"small": [10], "large": [30]}, "--objective", "rate", **keys).stderr


def test_equal_kernels_are_never_plainly_as_fast_beside_slower_steps():
    launches = {"a": noisy({"k": 10**6}), "b": noisy({"k": 10**6}, seed=1)}
    shell = "[ $CELL = a ] && echo step=10.0$AORTA_TRIAL || echo step=40.0$AORTA_TRIAL"
    assert "GPU time is unchanged" in kernel_sweep(launches, shell=shell, **STEPS).stdout
    aorta("sweep", "report", RUN, "--objective", "rocprof_gpu_time_ms")
    assert conclusions()["b"]["verdict"] == "same" and "steady_step_time_ms" in contrary("b")


def test_a_collectors_metric_as_the_objective_is_watched_for_regressions():
    launches = {"a": noisy({"k": (2, 1000)}, noise=0), "b": noisy({"k": (4, 500)}, noise=0)}
    kernel_sweep(launches, "--objective", "rocprof_kernel_count", "--fail-on-regression", status=4)
    assert reason_of(matrix())["change"]["subject"]["metric"] == "rocprof_kernel_count"


@pytest.mark.parametrize(
    ("objective", "message"),
    [("scor", "Did you mean 'score'?"), ("seen", "does not say which way is better"), (STEADY, "step_time_regex")],
)
def test_an_objective_that_cannot_work_is_refused_before_any_trial(objective, message):
    declared = {"score": {"regex": "(1)", "better": "lower"}, "seen": "(1)"}
    assert message in sweep("true", metrics=declared, objective=objective, status=1).stderr
    assert not RUN.exists()


def test_an_objective_that_no_trial_gives_costs_no_trials():
    done = sweep("true", objective="user_time", env_axis={"A": [1, 2]}, status=1)
    assert "no trial gave the objective 'user_time'" in done.stderr and "user_time_ms" in done.stderr
    assert (matrix()["best"], conclusions()["A_2"]["verdict"]) == (None, None)
    assert "Choose with --objective" in aorta("sweep", "report", RUN, status=2).stderr
    aorta("sweep", "report", RUN, "--objective", "peak_memory_mib")
    assert matrix()["headline_metric"] == "peak_memory_mib"


def test_the_best_comes_with_its_ties_and_is_never_one_that_mostly_fails():
    levels = {"base": scores(100), "near": scores(50.3, seed=1), "top": scores(50, seed=2), "mid": scores(70, seed=3)}
    printing_sweep(levels | {"flaky": [*["fail"] * 5, *scores(20, 3)]})
    best = matrix()["best"]
    assert (best["cell"], best["tied_with"]) == ("top", ["near"])
    assert "flaky shows " in best["text"] and "only 3 of its 8 trials passed" in best["text"]


def test_the_best_has_its_parameters_and_needs_one_baseline():
    keys = {"params": {"n": [3, 1]}, "env_axis": {"A": [1]}, "trials": 3, **STEPS}
    sweep("echo step={n}", **keys)
    assert matrix()["best"]["params"] == {"n": "1"}
    aorta("sweep", "report", RUN, "--equal-params")
    assert matrix()["best"] is None


def test_a_gate_keeps_its_power_among_many_kernels():
    kernels = {f"k{number}": 1000 for number in range(500)}
    shell = "set -- 108 112 107 111 109; shift $AORTA_TRIAL; [ $CELL = b ] && echo step=5 s=$1 || echo step=5 s=100"
    keys = {
        "metrics": {"s": {"regex": r"s=(\d+)", "better": "lower"}},
        "gates": [{"metric": "s", "max_regression": "3%"}],
    }
    kernel_sweep({"a": noisy(kernels, 5), "b": noisy(kernels, 5, seed=1)}, shell=shell, status=4, **keys, **STEPS)
    assert compared("s")["b"]["verdict"] == "worse"


@pytest.mark.parametrize(
    ("printed", "mean", "steady", "caution"),
    [
        ("1,050 10 10 10", 270, 10, None),
        ("1,000,050.5 10 10 10", 250020.125, 10, None),
        ("10 1[rank1] 10 10", 10, 10, "leave out 1 text"),
        ("1,050 12,5 12,5", None, None, "may be a decimal one"),
        ("nan nan 10 10", None, None, "not a finite number"),
    ],
)
def test_steps_as_programs_print_them(printed, mean, steady, caution):
    write("log", "".join(f"step={each}\n" for each in printed.split()))
    sweep("cat log", **STEPS)
    assert (metrics().get("step_time_ms"), metrics().get(STEADY)) == (mean, steady)
    assert [caution in each["text"] for each in matrix()["cautions"]] == ([True] if caution else [])


def test_a_recipes_own_metric_keeps_the_name_of_the_steady_step_time():
    sweep("echo step=9 own=4", metrics={STEADY: r"own=(\d)"}, **STEPS)
    assert metrics()[STEADY] == 4 and "warmup_steps" not in record()["aorta"]
    assert matrix()["headline_metric"] == "step_time_ms"


def h100_run(name, *flags):
    subprocess.run(["tar", "-xf", corpus().parent / f"h100/runs/{name}.tar.xz", "--no-same-owner"], check=True)
    aorta("sweep", "report", name, "--report", "json", "--output", "out", *flags)
    return matrix("out")


def test_real_runs_of_an_h100_get_their_known_answers():
    planted = conclusions(h100_run("planted"))
    assert [each["verdict"] for each in planted.values()] == ["worse"] * 6
    assert "take" in planted["slowkernel"]["text"] and "All of that is idle time" in planted["loader"]["text"]
    first = {name: each["causes"][0]["cause"] for name, each in planted.items()}
    assert first == dict(loader="idle", item="idle", tiny="idle", pageable="copy", bigcopy="copy", slowkernel="kernel")
    tuned = h100_run("triton", "--fail-on-regression")["cells"][1]["timeline"]["steps"]
    assert (tuned["steady_count"], tuned["step_ns"]) == pytest.approx((200, 189_000), rel=0.01)
    assert conclusions(h100_run("triton"))["m_autotune"]["verdict"] == "better"
    assert h100_run("tune")["best"]["cell"] == "compile_graphs"
    steady = {name: cell["typical"][STEADY]["value"] for name, cell in cells("out").items()}
    assert (steady["compile"], steady["base"]) == pytest.approx((12.3, 22.6), rel=0.01)
    by_rate = h100_run("tune", "--objective", "tokens_per_s")
    assert (by_rate["best"]["cell"], conclusions(by_rate)["batch64"]["verdict"]) == ("compile_graphs", "better")
