"""Verdicts, attribution and cautions, on sweeps whose truth is known."""

import json
import math
import re
import statistics

import pytest
import rocm_files as files
from harness import RUN, analyze, aorta, cells, matrix, sweep
from replay import compared, kernel_sweep, noisy, printing_sweep, scores

GPU_TIME = "rocprof_gpu_time_ms"


def verdicts(name):
    return {cell: each["verdict"] for cell, each in compared(name).items()}


def cautions(word):
    return [warning for warning in matrix()["warnings"] if word in warning]


@pytest.mark.parametrize(("better", "up", "down"), [("lower", "worse", "better"), ("higher", "better", "worse")])
def test_the_four_verdicts(better, up, down):
    levels = {"base": scores(100), "up": scores(110, seed=1), "down": scores(90, seed=2)}
    levels |= {"nudged": scores(101, seed=3), "noisy": scores(103, noise=0.08, seed=4)}
    printing_sweep(levels, better=better)
    assert verdicts("score") == {"up": up, "down": down, "nudged": "same", "noisy": "inconclusive"}
    found = compared("score")
    assert found["nudged"]["significant"], "same takes precedence"
    assert found["up"]["ci_low"] < 1.1 < found["up"]["ci_high"] < 1.11
    assert [found[cell]["more_trials"] is not None for cell in ("noisy", "up")] == [True, False]

    aorta("sweep", "report", RUN, "--threshold", "0.5%")
    assert verdicts("score")["nudged"] == up
    aorta("sweep", "report", RUN, "--baseline", "up")
    assert verdicts("score")["base"] == down


def test_an_interval_that_excludes_no_change_says_why_it_is_inconclusive():
    levels = {"base": [100, 100, 100], "near": [107, 110, 113], "wide": [80, 100, 125], "wider": [70, 100, 140]}
    printing_sweep(levels)
    assert set(verdicts("score").values()) == {"inconclusive"} and compared("score")["near"]["ci_low"] > 1
    assert ["could be chance" in each["text"] for each in matrix()["conclusions"]] == [True, False, False]


def test_the_interval_is_students_on_the_log_ratio_of_each_round():
    before, after = [100, 131, 95, 160, 120], [108, 140, 104, 171, 131]
    printing_sweep({"base": before, "other": after})
    logs = [math.log(b / a) for a, b in zip(before, after)]
    centre, margin = statistics.mean(logs), 2.7764451 * statistics.stdev(logs) / math.sqrt(5)
    found = compared("score")["other"]
    expected = [math.exp(centre + side * margin) for side in (0, -1, 1)]
    assert [found[key] for key in ("ratio", "ci_low", "ci_high")] == pytest.approx(expected)
    assert (found["paired"], found["verdict"]) == (True, "worse")


def test_cells_that_did_not_share_rounds_are_not_paired():
    printing_sweep({"base": [100, 131, 95, 160, 120], "other": [108, 140, 104, 171, 131]}, order="sequential")
    found = compared("score")["other"]
    assert (found["paired"], found["verdict"]) == (False, "inconclusive")


def test_an_outlier_is_resisted_and_failed_trials_are_no_samples():
    slow = scores(110, 10, seed=1)
    printing_sweep({"base": scores(100, 10), "outlier": [*slow[:9], 900], "failing": [*slow[:7], *["fail"] * 3]})
    for found in compared("score").values():
        assert (found["verdict"], found["ratio"]) == ("worse", pytest.approx(1.1, abs=0.005))
    assert compared("score")["failing"]["trials"] == 7


def test_one_correction_covers_the_whole_sweep():
    base, borderline = [100] * 5, [104, 110, 107, 113, 106]  # p is about 0.006
    printing_sweep({"base": base, "other": borderline, **{f"n{at}": scores(100, 5, seed=at) for at in range(8)}})
    found = compared("score")["other"]
    assert found["ci_low"] > 1.02 and found["verdict"] == "inconclusive"
    assert 1 <= found["more_trials"] <= 5


def test_many_dispatches_in_one_trial_prove_nothing():
    done = kernel_sweep({"base": noisy({"k": (500, 1000)}, 1), "slow": noisy({"k": (500, 2000)}, 1)})
    found = compared("k")["slow"]
    assert (found["ratio"], found["ci_low"], found["verdict"]) == (pytest.approx(2, abs=0.01), None, "inconclusive")
    assert "one run a side, which gives no verdict" in done.stdout


def test_cells_can_be_compared_only_at_equal_parameters():
    keys = {"params": {"n": [1, 2]}, "env_axis": {"X": [0, 1]}, "trials": 3}
    sweep("echo s={n}$X", metrics={"s": {"regex": r"s=(\d+)", "better": "lower"}}, **keys)
    assert {each["baseline"] for each in compared("s").values()} == {"n_1-X_0"}
    aorta("sweep", "report", RUN, "--equal-params")
    found = {cell: (each["baseline"], round(each["ratio"], 6)) for cell, each in compared("s").items()}
    assert found == {"n_1-X_1": ("n_1-X_0", 1.1), "n_2-X_1": ("n_2-X_0", 1.05)}


def test_the_conclusion_names_the_kernel_behind_the_change():
    others = {"softmax": (2, 100_000), "copy": 100_000}
    base, slow = {"gemm": (7, 100_000), **others}, {"gemm": (7, 108_000), **others, "copy": 105_000}
    done = kernel_sweep({"base": noisy(base, noise=0), "slow": noisy(slow, noise=0)})
    sentence = "slow is slower than base: 6.1% more GPU time (6.1 to 6.1), and 92% of that is gemm"
    for text in (done.stdout, (RUN / "matrix.md").read_text(), (RUN / "verdicts.md").read_text()):
        assert f"{sentence}, whose calls are slower." in text
    assert [verdicts(name)["slow"] for name in (GPU_TIME, "gemm", "softmax")] == ["worse", "worse", "same"]


def test_a_change_is_split_among_kernels_and_adds_up():
    base = {"both": (10, 1000), "tile_gemm_64x64": (5, 2000), "gone": 300, "steady": 9000}
    other = {"both": (15, 1200), "tile_gemm_128x32": (5, 1000), "new": (7, 100), "steady": 9000}
    kernel_sweep({"base": noisy(base, 3, 0), "other": noisy(other, 3, 0)})
    (attribution,) = matrix()["attributions"]
    keys = ["name", "change", "replaces", "delta_ns", "from_calls_ns", "from_time_per_call_ns"]
    assert [[kernel[key] for key in keys] for kernel in attribution["kernels"]] == [
        ["both", "changed", None, 8000, 5000, 3000],
        ["tile_gemm_128x32", "replaced", "tile_gemm_64x64", -5000, 0, -5000],
        ["new", "appeared", None, 700, 700, 0],
        ["gone", "vanished", None, -300, -300, 0],
    ]
    assert attribution["delta_ns"] == 3400
    assert [compared(name)["other"]["ratio"] for name in ("new", "gone")] == [None, 0]
    assert "tile_gemm_128x32 (replaces tile_gemm_64x64)" in (RUN / "verdicts.md").read_text()
    assert cautions("under a profiler")


def test_a_vanished_kernel_falls_by_all_of_its_time_and_no_more():
    kernel_sweep({"base": noisy({"k": 1000, "tile_gemm_a": 9000}), "other": noisy({"k": 1000, "tile_gemm_b": (9, 10)})})
    found = compared("tile_gemm_a")["other"]
    assert [found[key] for key in ("ratio", "ci_low", "ci_high", "verdict")] == [0, 0, 0, "better"]
    assert matrix()["attributions"][0]["kernels"][0]["change"] == "vanished", "nine calls do not replace one"


def test_many_cells_get_an_overview_and_the_largest_changes_first():
    levels = {"base": 100, "bad": 110, "worst": 150, "good": 90, "best": 50, "equal": 100}
    trials = {cell: noisy({f"k{at}": ns for at in range(20)}, 3, 0) for cell, ns in levels.items()}
    # Wall time is real. If it differed by chance, that would earn `equal` a sentence.
    done = kernel_sweep(trials, shell="case $AORTA_CELL$AORTA_TRIAL in base0 | equal1) sleep 0.3; esac")
    overview = "5 cells were compared with the baseline by GPU time: 2 faster, 2 slower, 1 as fast."
    assert f"Best: best, with GPU time 0.001000 ms (-50.0% against base).\n{overview}" in done.stdout
    assert overview in done.stdout and overview in (RUN / "verdicts.md").read_text()
    assert re.findall(r"(?m)^(\w+) is ", done.stdout) == ["worst", "bad", "best", "good"]
    assert re.search(r"(?m)^equal .* same$", done.stdout)
    assert "(50.0 to 50.0), spread over many kernels." in done.stdout


def test_a_kernel_that_the_total_hides_is_still_named():
    base, other = {"large": 1_000_000, "small": 1000}, {"large": 1_000_000, "small": 1500}
    done = kernel_sweep({"base": noisy(base), "other": noisy(other, seed=1)})
    assert re.search(r"other is as fast as base, within 2%.* Still, small takes (49|50)\.\d+% more time", done.stdout)


def test_a_narrow_interval_gets_another_digit():
    done = kernel_sweep({"base": [[("k", 10**6)]] * 3, "slow": [[("k", 1_476_000 + ns)] for ns in (-80, 0, 80)]})
    assert "47.60% more GPU time (47.58 to 47.62)" in done.stdout
    assert "+47.60% (+47.58 to +47.62)" in (RUN / "verdicts.md").read_text()


def test_no_figure_is_a_signed_zero():
    done = kernel_sweep({"base": noisy({"k": 10**6}, 4, 0), "other": noisy({"k": 10**6 - 90}, 4, 0)})
    assert "GPU time 0.0% (0.0 to 0.0)" in done.stdout
    assert "| 0.0% (0.0 to 0.0)" in (RUN / "verdicts.md").read_text()


@pytest.mark.parametrize(
    ("order", "words"), [("interleaved", "cancel most of it"), ("sequential", "pass for an effect")]
)
def test_drift_is_flagged(order, words):
    rising = [[("k", 100_000 + 2000 * trial)] for trial in range(6)]
    kernel_sweep(dict.fromkeys("abcd", rising), order=order)
    (caution,) = cautions(f"drift: {GPU_TIME} moved by +7.9%")
    assert words in caution


def test_a_slow_first_trial_is_flagged_and_a_steady_run_is_not():
    steady = noisy({"k": 100_000})
    kernel_sweep({"steady": steady, "cold": [[("k", 150_000)], *steady[1:]]})
    (caution,) = cautions(GPU_TIME)
    assert "slow first trial" in caution and "cold (+50%)" in caution and "steady" not in caution


def test_a_variable_that_was_already_set_is_flagged():
    sweep(":", mitigation_axis=["none", "xnack"], env={"HSA_XNACK": "1"})
    assert cautions("same as the baseline in effect: xnack.")
    sweep(":", "--fresh", mitigation_axis=["none", "xnack"])
    assert cautions("baseline") == []


def test_the_confound_column():
    settings = {"base": "10 1", "slower": "15 0", "useless": "10 1", "cure": "11 0"}
    listed = [{"name": name, "env": {"SETTING": value}} for name, value in settings.items()]
    sweep("set -- $SETTING; echo step $1; exit $2", cells=listed, step_time_regex=r"step (\d+)")
    tags = {name: cell["confound"] for name, cell in cells().items()}
    assert tags == {"base": "(baseline)", "slower": "speed (+50%)", "useless": "no effect", "cure": "-"}
    assert "speed (+50%)" in (RUN / "matrix.md").read_text()


def test_a_command_that_prints_no_steps_gets_a_confound_from_its_wall_time():
    sweep("sleep $T", env_axis={"T": [0, 1]})
    assert cells()["T_1"]["confound"].startswith("speed (+")


def test_busy_idle_and_overlapped_time():
    spans = [("a", 0, 100, 2), ("b", 50, 120, 2), ("c", 60, 70, 2), ("d", 400, 500, 2), ("e", 530, 600, 2)]
    spans.append(("alone", 10, 20, 3))
    listed = [files.Event(at, name, 1000 + a, 1000 + b, device) for at, (name, a, b, device) in enumerate(spans, 1)]
    files.write_csv(files.Run(listed[::-1]), "out")
    first, second = (device["occupancy"] for device in analyze("out", "--busy")["devices"])
    assert [first[key] for key in ("span_ns", "busy_ns", "idle_ns", "overlapped_ns")] == [600, 290, 310, 50]
    assert [[*gap.values()] for gap in first["longest_gaps"]] == [[120, 280, "b", "d"], [500, 30, "d", "e"]]
    assert (second["busy_ns"], second["longest_gaps"]) == (10, [])
    assert re.search(r"600 ns +290 ns +48.3% +310 ns +50 ns", aorta("analyze", "out", "--busy").stdout)
    assert "occupancy" not in json.dumps(analyze("out"))
