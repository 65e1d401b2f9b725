"""Cells that look good for the wrong reason do not win, and gates do not pass on what they cannot see."""

import pytest
from harness import RUN, aorta, cells, matrix, reason_of, result, sweep, write
from replay import compared, kernel_sweep, noisy, printing_sweep, scores

STEPS = {"step_time_regex": r"step (\S+) ms", "trials": 5}
SCORE = {"metrics": {"score": {"regex": r"score=(\S+)", "better": "lower"}}}


def kinds():
    return {(each["kind"], each["cell"]) for each in matrix()["cautions"]}


def verdicts():
    return {each["cell"]: "withheld" if each["withheld"] else each["verdict"] for each in matrix()["conclusions"]}


def gates():
    return [gate["status"] for gate in matrix()["gates"]]


def step_sweep(shapes, *flags, then="true", **keys):
    """`shapes` gives each cell's number of steps, and the milliseconds of one."""
    listed = [{"name": name, "env": {"N": str(count), "MS": str(ms)}} for name, (count, ms) in shapes.items()]
    shell = f"for i in $(seq $N); do echo step $MS.0$AORTA_TRIAL ms; done; {then}"
    return sweep(shell, *flags, cells=listed, **STEPS, **keys)


@pytest.mark.parametrize("early", [(1, 20), (0, 20), (30, 90)], ids=str)
@pytest.mark.parametrize("order", [("whole", "early"), ("early", "whole")], ids=str)
def test_a_cell_that_stops_early_does_not_win(early, order):
    shapes = {"whole": (100, 100), "early": early}
    step_sweep({name: shapes[name] for name in order}, then="[ $N != 100 ] || sleep 0.05")
    assert (matrix()["best"]["cell"], verdicts()) == ("whole", {order[1]: "withheld"})
    assert ("less_work", "early") in kinds()


def test_stopping_early_trips_the_gate_in_a_sweep_and_against_a_summary():
    step_sweep({"whole": (100, 100), "early": (1, 100)}, "--fail-on-regression", status=4)
    assert reason_of(matrix())["because"] == {"bias": "less_work", "of_baseline": False}
    step_sweep({"job": (100, 100)}, ticket="old")
    step_sweep({"job": (1, 20)}, ticket="new")
    sides = [f"probe_results/{ticket}/run-summary.json" for ticket in ("old", "new")]
    assert "did less work" in aorta("compare", *sides, "--fail-on-regression", status=4).stdout


@pytest.mark.parametrize(("ms", "rate"), [(400, 200), (100, 800)])
def test_fewer_steps_of_a_larger_batch_are_not_less_work(ms, rate):
    keys = {"metrics": {"rate": {"regex": r"rate=(\S+)", "better": "higher"}}, "objective": "rate"}
    step_sweep({"small": (80, 100), "large": (10, ms)}, then=f"echo rate=$((N == 80 ? 100 : {rate}))", **keys)
    assert (matrix()["best"]["cell"], verdicts(), kinds()) == ("large", {"large": "better"}, set())


def test_fewer_steps_are_no_less_work_where_a_rate_or_a_batch_size_makes_up_for_them():
    metrics = {"epoch": {"regex": r"epoch=(\S+)", "better": "lower"}}
    steps = "for i in $(seq $N); do echo step 10 ms; done; echo epoch=${N}0.$AORTA_TRIAL"
    sweep(f"N=$((1024 / {{batch}})); {steps}", params={"batch": [32, 128]}, metrics=metrics, objective="epoch", **STEPS)
    assert matrix()["best"]["cell"] == "batch_128"
    metrics["rate"] = {"regex": r"rate=(\S+)", "better": "higher"}
    keys = {"metrics": metrics, "objective": "epoch", "then": "echo epoch=$N rate=$((3200 / N))"}
    step_sweep({"small": (32, 10), "large": (8, 10)}, "--fresh", **keys)
    assert matrix()["best"]["cell"] == "large"


def test_one_cell_with_many_steps_does_not_rule_the_others_out():
    step_sweep({"base": (100, 10), "fast": (100, 5), "busy": (400, 9)})
    assert (matrix()["best"]["cell"], kinds()) == ("fast", set())


def test_a_banner_does_not_excuse_a_cell_without_steps():
    banner = [{"id": "gpu", "match": {"regex": "found"}, "required_for_pass": True}]
    keys = {"custom_patterns": banner, "objective": "wall_time_ms"}
    step_sweep({"whole": (9, 10), "early": (0, 10)}, then="echo found; sleep 0.0$N", **keys)
    assert matrix()["best"]["cell"] == "whole"


def test_a_night_that_stops_early_fails_the_history():
    for night in range(7):
        step_sweep({"job": (100, 100) if night < 6 else (1, 20)}, ticket=f"night{night}")
    assert "did less work" in aorta("history", "probe_results", "--fail-on-regression", status=4).stdout


@pytest.mark.parametrize(
    ("shell", "keys"),
    [
        ("[ {n} -lt 10 ] || echo step 1 ms step 1 ms step 1 ms", {"step_time_regex": STEPS["step_time_regex"]}),
        ("echo error=$(({n} < 10 ? 9 : 1))", {"gates": [{"metric": "error", "max": 2}]}),
        ("echo error=$(({n} < 10 ? 9 : 1))", {"gates": [{"metric": "error", "max_regression": "5%"}]}),
        ("[ {n} -gt 10 ] && { [ {n} != 50 ] || ! mkdir once; }", {}),
    ],
    ids=["less work", "limit", "regression", "one failure"],
)
def test_a_search_finds_the_best_of_the_cells_that_can_win(shell, keys):
    metrics = {**SCORE["metrics"], "error": {"regex": r"error=(\S+)", "better": "lower"}}
    sizes = {"n": [100, 1, 2, 3, 4, 5, 50, 110, 120]}
    shell = f"echo score={{n}} error=1 step 1 ms; [ {{n}} -gt 10 ] || echo {{n}} >&2; {shell}"
    sweep(
        shell,
        params=sizes,
        metrics=metrics,
        objective="score",
        search=9,
        status=4 if "max_regression" in str(keys) else 0,
        **keys,
    )
    assert matrix()["best"]["cell"] == "n_50"


def test_two_failures_in_twenty_do_not_rule_out_a_cell_that_is_twice_as_fast():
    sweep(
        "echo score={n}; case {n}-$AORTA_TRIAL in 50-3|50-7) exit 1;; esac", params={"n": [100, 50]}, trials=20, **SCORE
    )
    assert matrix()["best"]["cell"] == "n_50" and "18 of 20" in matrix()["best"]["text"]


@pytest.mark.parametrize("value", ["null", '"-nan(ind)"', '"1e999"'])
def test_other_spellings_of_nan_trip_a_limit(value):
    write(
        "job.sh", f"v=0.1; [ $AORTA_TRIAL != 1 ] || v='{value}'; echo '{{\"error\":' $v}} > $AORTA_ARTIFACT_DIR/r.json"
    )
    keys = {"metrics": {"error": {"file": "r.json", "better": "lower"}}, "gates": [{"metric": "error", "max": 1}]}
    sweep("sh job.sh", trials=3, status=4, **keys)
    assert reason_of(matrix())["type"] == "not_finite"


def test_one_infinite_step_trips_the_gate():
    gate = [{"metric": "step_time_ms", "max_regression": "5%"}]
    step_sweep({"a": (20, 10), "b": (21, 10)}, then="[ $N = 20 ] || echo step inf ms", gates=gate, status=4)
    assert reason_of(matrix())["type"] == "not_finite"


def test_a_command_that_says_it_has_finished_may_need_fewer_steps():
    done = [{"id": "done", "match": {"regex": "converged"}, "required_for_pass": True}]
    step_sweep({"plain": (100, 100), "clever": (10, 80)}, then="echo converged", custom_patterns=done)
    assert (matrix()["best"]["cell"], verdicts()) == ("clever", {"clever": "better"})
    assert ("less_work", "clever") in kinds()


def test_a_cell_that_leaves_before_its_metric_or_its_kernels_does_not_win_by_wall_time():
    sweep("[ $A = 2 ] || { sleep 0.05; echo score=1; }", env_axis={"A": [1, 2]}, trials=5, **SCORE)
    assert (matrix()["best"]["cell"], verdicts()) == ("A_1", {"A_2": "withheld"})
    kernel_sweep({"busy": noisy({"k": 1000}, 5), "idle": [[]] * 5}, "--fresh", shell="[ $CELL = idle ] || sleep 0.05")
    assert (matrix()["best"]["cell"], verdicts()) == ("busy", {"idle": "withheld"})


def test_a_cell_that_trips_a_gate_is_not_the_best():
    metrics = {**SCORE["metrics"], "error": {"regex": r"error=(\S+)", "better": "lower"}}
    keys = {"metrics": metrics, "gates": [{"metric": "error", "max_regression": "1%"}], "env_axis": {"A": [1, 2]}}
    sweep("echo score=$((100 / A)).$AORTA_TRIAL error=$A.0$AORTA_TRIAL", trials=5, status=4, **keys)
    assert matrix()["best"]["cell"] == "A_1" and matrix()["best"]["facts"]["passed_over"]["gate"]["metric"] == "error"


@pytest.mark.parametrize("odd", ["3", "nan", "''"])
def test_requirements_and_limits_hold_for_every_trial(odd):
    metrics = {**SCORE["metrics"], "done": {"regex": r"done=(\S+)", "better": "higher"}}
    shell = f"n=512; [ $A$AORTA_TRIAL = 24 ] && n={odd}; echo score=$((100 / A)).$AORTA_TRIAL done=$n"
    keys = {"metrics": metrics, "env_axis": {"A": [1, 2]}, "trials": 10}
    sweep(shell, require="done == 512", **keys)
    assert matrix()["best"]["cell"] == "A_1" and "not in 1 of 10 trials" in cells()["A_2"]["broken_requirements"][0]
    sweep(shell, gates=[{"metric": "done", "min": 500, "on_inconclusive": "fail"}], status=4, **keys)
    assert gates() == ["passed", "tripped"]


def test_a_requirement_that_the_best_meets_only_within_the_noise_is_a_caution():
    printing_sweep({"slow": [10, 10.1, 9.9], "close": [28, 29.9, 29.8]}, better="higher", require="score < 30")
    assert (matrix()["best"]["cell"], kinds()) == ("close", {("requirement", "close")})


@pytest.mark.parametrize(
    ("failures", "best", "tied"), [(1, "fast", []), (3, "slow", ["fast"]), (12, "slow", [])], ids=str
)
def test_failures_rule_a_cell_out_only_when_they_are_more_than_chance(failures, best, tied):
    printing_sweep({"slow": scores(100, 20), "fast": ["fail"] * failures + scores(50, 20 - failures)})
    assert (matrix()["best"]["cell"], matrix()["best"]["tied_with"]) == (best, tied)


@pytest.mark.parametrize("value", ["inf", "nan", "-inf"])
@pytest.mark.parametrize(
    "keys",
    [
        {"gates": [{"metric": "score", "max_regression": "3%"}]},
        {"gates": [{"metric": "score", "max": 500}]},
        {"compare": {"fail_on_regression": True}},
    ],
    ids=str,
)
def test_one_figure_that_is_not_finite_trips_any_gate(value, keys):
    shell = f"[ $A$AORTA_TRIAL = 23 ] && echo score={value} || echo score=$((100 / A)).$AORTA_TRIAL"
    sweep(shell, env_axis={"A": [1, 2]}, trials=10, status=4, **SCORE, **keys)
    assert {"type": "not_finite", "trials": 1}.items() <= reason_of(matrix(), -1).items()
    assert (matrix()["best"]["cell"], verdicts()) == ("A_1", {"A_2": "withheld"})


def test_infinity_in_a_file_reaches_the_summary():
    keys = {"metrics": {"p99": {"file": "out.json", "better": "lower"}}, "trials": 5}
    for ticket, odd in [("old", "10"), ("new", "Infinity")]:
        shell = f"v=10; [ $AORTA_TRIAL = 2 ] && v={odd}; echo '{{\"p99\":' $v '}}' > {{artifact_dir}}/out.json"
        sweep(shell, ticket=ticket, **keys)
    sides = [f"probe_results/{ticket}/run-summary.json" for ticket in ("old", "new")]
    assert "NaN or infinite" in aorta("compare", *sides, "--fail-on-regression", status=4).stdout


@pytest.mark.parametrize("keys", [SCORE, {"step_time_regex": r"step (\S+) ms"}], ids=str)
def test_a_pattern_that_matched_in_no_trial_trips_the_gate(keys):
    sweep("echo reworded", "--fail-on-regression", "--threshold", "90%", env_axis={"A": [1, 2]}, status=4, **keys)
    assert reason_of(matrix())["type"] == "neither_side_gave"


def test_a_gate_does_not_pass_on_the_few_trials_that_gave_its_metric():
    levels = {"base": scores(100), "other": [*scores(100, 2), *["none"] * 6]}
    printing_sweep(levels, gates=[{"metric": "score", "max_regression": "3%"}], status=4)


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("step 3 loss: inf", "fail"),
        ('{"train/loss": Infinity}', "fail"),
        ("loss=tensor(-inf, device='cuda:0')", "fail"),
        ("{'loss': 0.0, 'grad_norm': nan}", "fail"),
        ("| lm loss: 1.2E+00 | grad norm: nan |", "fail"),
        ("loss 2.1 grad_norm: inf, skipping the step", "pass"),
        ("softmax_loss: inf", "fail"),
        ("train/loss_step=nan.0", "fail"),
        ("loss: np.float32(inf)", "fail"),
        ("best_val_loss: inf", "pass"),
        ("bestLoss=inf previous_loss=inf min_eval_loss=inf", "pass"),
        ("Best loss = inf", "pass"),
        ("val_loss improved from inf to 0.3", "pass"),
        ("loss info: fine, max_grad_norm=inf", "pass"),
    ],
)
def test_a_run_that_diverged_fails(line, verdict):
    write("log", line + "\n")
    sweep("cat log")
    assert result()["verdict"] == verdict


@pytest.mark.parametrize("order", [["cool", "hot"], ["hot", "cool"], ["cool", "mild", "hot"]], ids=str)
def test_a_cell_that_slows_the_next_trial_does_not_profit(order):
    shell = '[ "$(cat last)" = hot ] && n=110 || n=100; echo $A > last; echo score=$n.$((AORTA_TRIAL % 3))'
    sweep(shell, env_axis={"A": order}, trials=30, **SCORE)
    assert matrix()["best"]["cell"] != "A_hot" and ("carry_over", None) in kinds()
    assert verdicts()["A_hot" if order[0] == "cool" else "A_cool"] == "withheld"


def test_a_gain_that_dwarfs_the_carry_over_stands():
    shell = '[ "$(cat last)" = 2 ] && n=1100 || n=1000; echo $A > last; echo score=$((n / A)).$((AORTA_TRIAL % 3))'
    sweep(shell, env_axis={"A": [1, 2]}, trials=30, **SCORE)
    assert (matrix()["best"]["cell"], verdicts(), kinds()) == ("A_2", {"A_2": "better"}, {("carry_over", None)})


def test_automatic_trials_wait_for_slow_trials_that_come_late():
    late = [200 if trial % 4 == 3 and trial > 8 else each for trial, each in enumerate(scores(90, 60))]
    printing_sweep({"base": scores(100, 60, seed=1), "late": late}, trials="auto")
    assert verdicts()["late"] not in ("same", "better") and matrix()["best"]["cell"] == "base"


def test_a_rise_from_a_negative_baseline_is_positive_and_gated_the_right_way():
    keys = {"metrics": {"score": {"regex": r"score=(\S+)", "better": "higher"}}, "env_axis": {"A": [80, 20, 90]}}
    limit = [{"metric": "score", "max_regression": 5}]
    done = sweep("echo score=-$A.00$AORTA_TRIAL", trials=5, gates=limit, status=4, **keys)
    assert compared("score")["A_20"]["ratio"] == pytest.approx(1.75, abs=0.001) and "+75.0" in done.stdout
    assert gates() == ["passed", "tripped"]


def test_the_trials_folder_is_filled_in_for_any_recipe():
    sweep("artifact_dir=mine; echo {artifact_dir} ${artifact_dir}")
    folder = RUN / "default/trial_0"
    assert (folder / "stdout.log").read_text().split() == [str(folder.resolve()), "mine"]


def test_a_traceback_that_answers_the_timeout_on_stdout_is_no_failure():
    sweep("trap 'echo \"Traceback (most recent call last):\"; exit 1' TERM; sleep 30 & wait", timeout_per_trial=1)
    assert (result()["verdict"], result()["failure_detectors_fired"]) == ("error", [])


@pytest.mark.parametrize("flag", ["--collect", "--report"])
def test_an_unknown_plugin_on_the_command_line_is_a_usage_error(flag):
    assert "unknown" in aorta("run", flag, "nope", "--", "true", status=2).stderr
