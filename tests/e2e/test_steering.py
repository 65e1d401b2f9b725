"""Sweeps that decide for themselves, and the richer matrix. The commands print figures whose truth is known."""

import signal
from collections import Counter
from pathlib import Path

import pytest
from harness import RUN, aorta, cells, lines, matrix, recipe, start_sweep, sweep, wait_until
from test_schemas import validate_run

MS = {"metrics": {"ms": {"regex": r"ms=(\S+)", "better": "lower"}}}


def printing(formula):
    """Prints the formula, with up to 1% of noise that follows from the cell and the trial."""
    seed = "$(echo $AORTA_CELL $AORTA_TRIAL | cksum | cut -c1-6)"
    note = "echo $AORTA_CELL $AORTA_TRIAL $CUDA_VISIBLE_DEVICES >> ran"
    return f"{note}; awk -v n={seed} 'BEGIN {{ print \"ms=\" ({formula}) * (0.99 + n % 997 / 50000) }}'"


BOWL = printing("1 + ({x} - 11) ^ 2 / 20 + ({y} - 3) ^ 2 / 10")
SPACE = {"params": {"x": {"from": 1, "to": 16}, "y": {"from": 1, "to": 8}}, **MS}


def test_auto_stops_each_cell_once_it_is_settled_and_says_so():
    done = sweep(printing("{v}"), params={"v": [100, 130, 100.1]}, trials="auto", **MS)
    results = validate_run(RUN)
    assert [each["verdict"] for each in results["conclusions"]] == ["worse", "same"]
    assert [cell["stopped"] for cell in results["cells"]] == ["settled"] * 3
    assert 5 <= cells()["v_130"]["trials"] <= 7
    assert "Settled after" in done.stdout
    ran = lines("ran")
    sweep(printing("{v}"), params={"v": [100, 130, 100.1]}, trials="auto", **MS)
    assert lines("ran") == ran


def test_the_cap_and_the_budget_are_named_and_can_be_raised():
    keys = {"params": {"v": [100, 100.01]}, "trials": "auto", "compare": {"threshold": "0.001%"}, **MS}
    assert "Reached max_trials" in sweep(printing("{v}"), "--max-trials", "6", **keys).stdout
    assert [(cell["trials"], cell["stopped"]) for cell in cells().values()] == [(6, "cap")] * 2
    sweep(printing("{v}"), "--max-trials", "8", **keys)
    assert len(lines("ran")) == len(set(lines("ran"))) == 16
    done = sweep("sleep 0.2; " + printing("{v}"), "--budget", "0.5s", **keys)
    assert matrix()["stopped"]["reason"] == "budget" and "incomplete" not in done.stdout + done.stderr


def test_a_sweep_that_is_extended_gets_intervals_that_allow_for_the_look():
    def width():
        (compared,) = (each for each in matrix()["comparisons"] if each["name"] == "ms")
        return compared["ci_high"] - compared["ci_low"]

    for trials in (3, 6):
        sweep(printing("{v}"), params={"v": [100, 101]}, trials=trials, **MS)
    extended = width()
    assert matrix()["sequential"]
    sweep(printing("{v}"), "--fresh", params={"v": [100, 101]}, trials=6, **MS)
    assert "sequential" not in matrix() and width() < extended / 1.3


def test_a_race_drops_the_losers_and_is_not_incomplete():
    done = sweep(printing("{v}"), "--race", params={"v": [150, 100, 120, 100.05]}, trials="auto", **MS)
    results = validate_run(RUN)
    assert {name for name, cell in cells().items() if cell["stopped"] == "dropped"} == {"v_150", "v_120"}
    assert {results["best"]["cell"], *results["best"]["tied_with"]} == {"v_100", "v_100.05"}
    assert "incomplete" not in done.stdout + done.stderr
    assert all(cell["missing_trials"] == 0 for cell in results["cells"])


def test_a_search_finds_the_best_past_failures_and_reports_only_fresh_trials():
    shell = "test $(({x} * {y})) -le 60 || exit 1; " + BOWL
    done = sweep(shell, "--search", "30", only_if="x + y <= 20", max_trials=6, **SPACE)
    results = validate_run(RUN)
    assert results["best"]["params"] == {"x": "11", "y": "3"}
    assert len({step["cell"] for step in results["search"]}) == 30
    assert any(step["value"] is None for step in results["search"])
    assert all(int(cell["params"]["x"]) + int(cell["params"]["y"]) <= 20 for cell in results["cells"])
    assert cells()["x_11-y_3"]["samples"]["metrics"]["ms"][0] is None
    assert results["best"]["command"] in done.stdout and "(11 - 11)" in results["best"]["command"]


def test_a_search_does_not_list_its_space():
    axes = {name: {"from": 1, "to": 10} for name in "abcdefghi"}
    sweep(printing("+".join(f"{{{name}}}" for name in axes)), search=12, max_trials=1, params=axes, **MS)
    assert len(matrix()["search"]) == 12


@pytest.mark.parametrize(
    "keys", [{"trials": "auto", "race": True, "only_if": "x < 4 and y < 3"}, {"search": 16}], ids=str
)
def test_a_kill_loses_and_repeats_nothing(keys):
    shell = "while [ $(cat ran 2>/dev/null | wc -l) = 9 ] && [ ! -e go ]; do touch stuck; sleep 0.02; done; " + BOWL
    process = start_sweep(shell, max_trials=6, **keys, **SPACE)
    wait_until(lambda: RUN.parent.parent.joinpath("stuck").exists())
    process.send_signal(signal.SIGKILL)
    process.communicate()
    assert "incomplete" in aorta("sweep", "report", RUN).stderr
    RUN.parent.parent.joinpath("go").touch()
    sweep(shell, max_trials=6, **keys, **SPACE)
    resumed = lines("ran")
    sweep(shell, "--fresh", max_trials=6, **keys, **SPACE)
    assert len(set(resumed)) == len(resumed)
    # The rest of a round that was cut short is shuffled again.
    assert sorted(resumed[:12]) == sorted(lines("ran")[len(resumed) :][:12])


@pytest.mark.usefixtures("no_device_masks")
def test_a_search_uses_every_device_and_keeps_the_rounds_of_its_finals_whole():
    sweep(BOWL, "--devices", "0,1", search=12, max_trials=6, **SPACE)
    ran = [line.split() for line in lines("ran")]
    assert Counter(device for _, trial, device in ran if trial == "0").keys() == {"0", "1"}
    assert all(len({device for _, own, device in ran if own == str(trial)}) == 1 for trial in range(1, 6))


def test_axes_get_their_shares_and_an_interaction_is_named():
    axes = {"a": [1, 2, 4], "b": [1, 2], "idle": [1, 2]}
    done = sweep(printing("10 * {a} + {b} + 0 * {idle}"), params=axes, trials=2, **MS)
    shares = {axis["name"]: axis["share"] for axis in matrix()["axes"]}
    assert shares["a"] > 0.95 and shares["idle"] < 0.001 and not matrix()["interactions"]
    assert "Little or nothing is seen of" in done.stdout
    sweep(printing("({a} == {b} ? 10 : 20) + 0 * {idle}"), params=axes, trials=2, **MS)
    assert [set(each["axes"]) for each in matrix()["interactions"]] == [{"a", "b"}]


def test_ranges_words_and_a_cell_s_own_setup():
    flags = ["--range", "n=16:100:x2", "--range", "f=0.1:0.3:0.1", "--only-if", "n != 32 and not f == 0.2"]
    sweep("echo {n} {f} >> ran", *flags)
    assert sorted(lines("ran")) == ["16 0.1", "16 0.3", "64 0.1", "64 0.3"]
    words = ["sh", "-c", 'echo "$# $*" >> words', "sh", "{flags}"]
    sweep(command=words, params={"flags": [[], ["-O2", "two words"]]})
    assert sorted(lines("words")) == ["0 ", "2 -O2 two words"]
    sweep("true", cells=[{"name": "a", "setup": ["touch", "own"]}, {"name": "b"}], setup=["touch", "common"])
    assert [RUN.joinpath(name, "setup.log").exists() for name in "ab"] == [True, True]
    assert "--range n=1:4" in sweep("echo {n} > one", "--param", "n=1..4").stderr and lines("one") == ["1..4"]


def test_whole_commands_are_compared():
    commands = ["--command", "sleep 0.001", "--command", "A=1 sleep 0.08", "--command-name", "old"]
    aorta("run", *commands, "--trials", "auto")
    assert (matrix()["baseline_cell"], matrix()["conclusions"][0]["verdict"]) == ("old", "worse")


def test_require_and_absolute_gates():
    metrics = {"rate": {"regex": r"rate=(\S+)", "better": "higher"}, **MS["metrics"]}
    keys = {"params": {"v": [10, 20, 30]}, "trials": 4, "metrics": metrics}
    shell = "echo rate={v}; " + printing("{v}")
    sweep(shell, require="ms < 25", **keys)
    assert matrix()["best"]["cell"] == "v_20" and "within the noise" not in matrix()["best"]["text"]
    typical = cells()["v_30"]["typical"]["ms"]["value"]
    assert "within the noise" in aorta("sweep", "report", RUN, "--require", f"ms < {typical + 0.001}").stdout
    sweep(shell, gates=[{"metric": "ms", "max": 25}], status=4, **keys)
    assert [gate["status"] for gate in matrix()["gates"]] == ["passed", "passed", "tripped"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"only_if": "x > 99"}, "nothing to run"),
        ({"only_if": "x > 99", "search": 5}, "nothing to run"),
        ({"only_if": "xx > 1"}, "Did you mean 'x'"),
        ({"only_if": "x >"}, "only_if"),
        ({"require": "mss < 1"}, "Did you mean 'ms'"),
        ({"params": {"x": {"from": 5, "to": 1}}}, "the range is empty"),
        ({"budget": "soon"}, "such as 90s"),
        ({"trials": "auto", "order": "sequential"}, "interleaved"),
    ],
    ids=str,
)
def test_a_bad_space_is_refused_before_anything_runs(keys, message):
    done = aorta("sweep", "run", "--recipe", recipe(**{**SPACE, **keys}), "--", "touch", "ran", status=1)
    assert message in done.stderr and not RUN.exists()


@pytest.mark.parametrize("every", [3, 5])
def test_a_cell_that_is_far_slower_now_and_then_does_not_settle_as_the_same(every):
    shell = printing(f"100 + 300 * {{v}} * ('$AORTA_TRIAL' % {every} == 1)")
    sweep(shell, "--fail-on-regression", params={"v": [0, 1]}, trials="auto", status=4, **MS)
    assert matrix()["conclusions"][0]["verdict"] != "same"


def test_a_failure_that_could_be_chance_keeps_the_gate_open():
    shell = "test $(({v} * (AORTA_TRIAL % 3))) != 1 || exit 1; " + printing("100")
    assert (
        "more than chance"
        in sweep(shell, "--fail-on-regression", params={"v": [0, 1]}, trials="auto", status=4, **MS).stdout
    )


def test_without_a_baseline_the_other_cells_are_told_apart():
    sweep(
        "test {v} != 0 || exit 1; " + printing("{v}"),
        "--threshold",
        "0.1%",
        params={"v": [0, 100, 100.8]},
        trials="auto",
        **MS,
    )
    assert (matrix()["best"]["cell"], matrix()["best"]["tied_with"]) == ("v_100", [])
    assert "nothing to compare" in sweep("false", params={"v": [0, 1]}, trials="auto").stdout


def test_a_setup_that_is_mended_opens_the_sweep_again():
    keys = {
        "params": {"v": [100, 200, 300]},
        "trials": "auto",
        "setup": ["sh", "-c", "test {v} = 300 -o -e mended"],
        **MS,
    }
    sweep(printing("{v}"), status=1, **keys)
    Path("mended").touch()
    sweep(printing("{v}"), **keys)
    assert [each["verdict"] for each in matrix()["conclusions"]] == ["worse", "worse"]


def test_the_budget_counts_what_is_not_timed():
    sweep(printing("{v}"), params={"v": [1, 2]}, trials="auto", budget="1.1s", prepare=["sleep", "0.3"], **MS)
    assert len(lines("ran")) == 2


def test_a_search_with_two_objectives_spans_the_front():
    metrics = {**MS["metrics"], "mib": {"regex": r"mib=(\d+)", "better": "lower"}}
    shell = "echo ms=$((100 + 10 * {x} + 200 * {waste})) mib=$((900 - 10 * {x} + 200 * {waste}))"
    sweep(
        shell, params={"x": {"from": 1, "to": 20}, "waste": [1, 0]}, search=20, objective=["ms", "mib"], metrics=metrics
    )
    front = [cells()[name]["params"] for name in matrix()["pareto"]["cells"]]
    assert {each["waste"] for each in front} == {"0"} and int(front[0]["x"]) <= 4 and int(front[-1]["x"]) >= 17


def test_a_search_with_nothing_to_steer_by_stops_early():
    assert (
        "no trial gave the objective"
        in sweep("echo {x} {y} >> ran", search=40, objective="ms", status=1, **SPACE).stderr
    )
    assert len(lines("ran")) == 3


def test_the_finalists_of_two_objectives_each_get_a_verdict():
    metrics = {**MS["metrics"], "mib": {"regex": r"mib=(\d+)", "better": "lower"}}
    shell = printing("1000 / {x}") + "; echo mib={x}"
    sweep(shell, params={"x": {"from": 1, "to": 200}}, search=20, objective=["ms", "mib"], metrics=metrics)
    assert [each["verdict"] for each in matrix()["conclusions"]] == ["better"] * 7
    assert {cells()[each["cell"]]["stopped"] for each in matrix()["conclusions"]} == {"settled"}


@pytest.mark.parametrize("count", [4, 8, 12])
def test_the_winner_of_a_race_gets_a_verdict(count):
    sweep(printing("{x}"), params={"x": list(range(10 * count, 0, -10))}, race=True, trials="auto", **MS)
    assert {each["cell"]: each["verdict"] for each in matrix()["conclusions"]}["x_10"] == "better"


def test_a_search_says_why_its_baseline_failed():
    done = sweep("test {x}{y} != 11 || exit 7; " + BOWL, search=8, max_trials=5, **SPACE)
    assert "x_1-y_1 is the baseline (--baseline names another), and failed with tier1:exit_nonzero" in done.stdout


def test_the_answer_says_what_counts_against_a_cell():
    shell = "[ {v} = 1 ] && exit 1; " + printing("{v}")
    text = sweep(shell, params={"v": [50, 1, 20]}, trials=6, require="ms > 30", **MS).stdout
    assert "It breaks ms > 30" in text
    assert [line.split("  ")[-1] for line in text.splitlines() if line.startswith(("v_1  ", "v_20  "))] == [
        "unfit",
        "fails more",
    ]


def test_a_metric_that_is_not_there_is_named():
    done = sweep("[ {v} = 2 ] || echo ms=1", "--timeout", "1m", params={"v": [1, 2]}, **MS)
    assert "judged by wall_time_ms, because too few of them gave ms" in done.stdout
    warning = sweep("true", "--dry-run", gates=[{"metric": "mss", "max": 1}], **MS).stderr
    assert "no trial will give the gated metric 'mss'" in warning and "Did you mean 'ms'?" in warning
