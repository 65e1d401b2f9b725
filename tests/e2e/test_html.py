"""What report.html says of sweeps, comparisons and kernels."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from harness import aorta, sweep, trace, write
from html_page import MARKS, MARKUP, PAGE, chromium, column, on_first_screen, show
from launching import profiled, shell_launcher
from replay import kernel_sweep, noisy, printing_sweep, scores
from stored_runs import unpack_runs
from trace_files import kineto, training

pytestmark = MARKS
browser = pytest.fixture(scope="module")(chromium)
NAMES = "#kernel-table tbody td:first-child code:not(.whole)"


def test_a_sweep_with_a_slow_kernel_and_a_failure(browser):
    base = {"gemm_tiled": (6, 400_000), "softmax": (4, 90_000), "norm_v1": (3, 50_000), "copy": 20_000}
    slow = {"gemm_tiled": (6, 450_000), "softmax": (5, 90_000), "norm_v2": (3, 40_000), "copy": 20_000}
    trials = {
        name: noisy(kernels, 6, 0.01, len(name))
        for name, kernels in [("base", base), ("flaky", base), ("slowed", slow)]
    }
    shell = '[ $CELL$AORTA_TRIAL != flaky2 ] || { echo "loss is nan"; exit 3; }'
    gates = [{"kernel": "gemm", "max_regression": "5%"}]
    kernel_sweep(trials, shell=shell, report=["html"], gates=gates, status=4)
    show(browser, PAGE, "sweep")

    sections = "answer matrix timeline conclusions changes gates failures warnings metrics steps kernels logs".split()
    assert browser.each("main > section", "id") == sections
    fails, best = browser.each("#answer .card")
    assert fails.startswith("same flaky failed 1 of 6 trials") and best.startswith("Best: base")
    assert re.match(
        r"worse slowed is slower than base: .* of that is gemm_tiled", browser.each("#conclusions .card")[0]
    )
    assert browser.each("#answer .tripped")[0].startswith("gate tripped slowed")
    assert column(browser, "#gates", 1) == ["tripped", "passed"]
    assert column(browser, "#matrix", 2) == ["6/6", "5/6", "6/6"] and on_first_screen(browser, "#matrix table")
    assert [len(browser.each(f"#matrix .{mark}")) for mark in ("dot", "cross", "interval")] == [17, 1, 3]
    assert "replaces norm_v1" in browser.each("#changes")[0]
    widths = browser.each("#changes rect.time", "width.baseVal.value")
    assert widths[0] == max(widths) > 100

    assert browser.each(NAMES) == ["gemm_tiled", "softmax", "norm_v2", "copy", "norm_v1"]
    assert browser.each("#kernel-table td:last-child")[::2] == ["worse", "", ""]
    browser.each("#kernel-table th:first-child button", "click()")
    assert browser.each(NAMES) == ["copy", "gemm_tiled", "norm_v1", "norm_v2", "softmax"]
    browser.enter("#kernels input", "NORM")
    assert browser.each(NAMES) == ["norm_v1", "norm_v2"]
    browser.enter("#kernels select", "base")
    assert "norm_v2" not in browser.each(NAMES)
    browser.enter("#matrix select", "rocprof_kernel_count")
    assert browser.each("#matrix tbody td:nth-child(3)") == ["14", "14", "15"]
    browser.enter("#logs select", "flaky")
    assert browser.each("#logs th")[1] == "Outcome" and column(browser, "#logs", 2)[1:3] == ["pass", "fail"]
    links = [link for link in browser.each("a", "href") if "#" not in link]
    assert len(links) > 18 and all(Path(unquote(urlsplit(link).path)).is_file() for link in links)
    assert browser.problems() == []


def test_names_and_logs_stay_text(browser):
    write("line", f"Memory access fault {MARKUP}\n")
    trials = {cell: noisy({MARKUP: ns}, 2) for cell, ns in [("base", 1000), ("other", 2000)]}
    patterns = [{"id": "mine", "match": {"regex": "access fault.*"}, "on_match": "warn"}]
    kernel_sweep(trials, shell="cat line", report=["html"], custom_patterns=patterns)
    show(browser, PAGE, "markup")
    assert MARKUP in browser.each("#kernel-table code") and MARKUP in browser.each("#failures code")[0]


def test_the_pictures_of_a_slower_step(browser):
    sides = write("base.json", kineto(training())), write("<b>slow.json", kineto(training("copy")))
    aorta("compare", *sides, "--report", "html")
    show(browser, Path("aorta_report/report.html"), "timeline")
    base, slow = browser.each("#split rect.copy", "width.baseVal.value")
    assert slow / base == pytest.approx(8, rel=0.01)
    rows = [text.partition(".json")[0] for text in browser.each("#waterfall text.label", "firstChild.data")]
    assert rows == ["base", "exposed copies", "small or within the noise", "<b>slow"]
    assert len(browser.each("#step-times .left-out", "tagName")) == 2
    assert browser.each("#typical-step rect", "classList[1]")[0] == "copy"


def test_two_cells_open_with_the_change_and_its_picture(browser):
    printing_sweep({"old": scores(100), "new": scores(50, seed=1)}, "--objective", "score", report=["html"])
    show(browser, PAGE, "two")
    assert browser.each("#answer .card")[0].startswith("better new is better than old")
    assert column(browser, "#matrix", 1) == ["new", "old"] and on_first_screen(browser, "#matrix")
    new, old = browser.each("#matrix .bar", "width.baseVal.value")
    assert new / old == pytest.approx(0.5, rel=0.01)


def test_each_cells_cause_and_other_metrics_need_no_click(browser):
    kernels = [f"kernel_{at}" for at in range(10)]
    base = dict.fromkeys(kernels, 100_000)
    trials = {
        f"slow_{at}": noisy(base | {name: 300_000 + 10_000 * at}, 4, 0.002, at) for at, name in enumerate(kernels)
    }
    kernel_sweep({"base": noisy(base, 4, 0.002, 99), **trials}, report=["html"])
    show(browser, PAGE, "causes")
    assert [text.split()[1] for text in browser.each(".card.worse")] == list(trials)[::-1]
    assert browser.each("#changes .group strong") == list(trials)[::-1]
    assert browser.each("#changes .group + tr code") == kernels[::-1]
    assert column(browser, "#metrics table:first-of-type", 1) == ["base", *trials]
    assert "wall_time_ms" in browser.each("#metrics th")


def test_peak_memory_is_called_the_hosts(browser):
    flags = ["--objective", "peak_memory_mib", "--require", "peak_memory_mib < 1000"]
    sweep("true", *flags, params={"n": [1, 2, 3]}, env_axis={"X": [1, 2]}, trials=2, report=["html"])
    show(browser, PAGE, "host-memory")
    mentions = re.findall(r"peak_memory_mib(.{0,14})", browser.each("main")[0])
    assert len(mentions) >= 5 and all("host" in after for after in mentions)


def test_five_thousand_kernels_with_long_names(browser):
    long = "void ck::kernel<" + "ck::Tuple<ck::Sequence<1, 2>, float>, " * 130
    names = [f"{long}needle{at}>(float*)" if at % 50 == 0 else f"kernel_{at}" for at in range(4999)] + ["x" * 5000]
    for side, factor in [("before", 10), ("after", 11)]:
        write(f"{side}/1_kernel_trace.csv", trace((name, factor * (at + 100)) for at, name in enumerate(names)))
    aorta("compare", "before", "after", "--report", "html")
    show(browser, "aorta_report/report.html", "kernels")
    assert browser.each("#kernel-table .count")[0].startswith("25 of 5000 kernels")
    assert max(browser.each("#kernel-table tbody tr", "offsetHeight")) < 80
    browser.each("#kernel-table .count button", "click()")
    assert len(set(browser.each(NAMES))) == 525 and max(browser.each("#kernel-table tbody tr", "offsetHeight")) < 80
    browser.enter("#kernels input", "needle4950>")
    assert browser.each("#kernel-table code.whole") == [names[4950]]


def test_an_analysis_and_a_sweep_in_which_nothing_passed(browser):
    aorta("analyze", write("1_kernel_trace.csv", trace([("a", 5), ("b", 7)])), "--report", "html")
    show(browser, "aorta_report/report.html", "analysis")
    assert browser.each(NAMES) == ["b", "a"]
    assert browser.each("#answer .card") == ["overview 12 ns of GPU time in 2 kernels. The largest is b, with 58.3%."]
    aorta("analyze", "1_kernel_trace.csv", "--kernel", "c", "--report", "html")
    show(browser, "aorta_report/report.html", "empty")
    assert "no complete kernel times" in browser.each("#answer .card")[0]
    sweep("exit 1", env_axis={"X": [1, 2]}, report=["html"])
    show(browser, PAGE, "failed")
    assert "it has no passing trial" in browser.each("#answer .card")[0]


def test_ranks_and_where_trials_ran(browser, no_device_masks):
    keys = profiled(*[[("gemm", ms * 10**6), ("ncclDevKernel", (5 - ms) * 10**6)] for ms in (2, 4, 2, 2)])
    sweep("true", "--devices", "0,1", launcher=shell_launcher(4), trials=2, report=["html"], **keys)
    show(browser, PAGE, "ranks")
    assert browser.each("#ranks .badge") == ["1"]
    assert browser.each("#ranks tbody td:nth-child(5)") == ["2 ms", "4 ms", "2 ms", "2 ms", "+2 ms"]
    assert browser.each("#places tbody td:nth-child(2)") == ["0", "1"]
    assert [place.split(", ")[1] for place in browser.each("#logs tbody td:nth-child(3)")] == ["device 0", "device 1"]


def test_a_history_shows_its_change_and_the_command_that_bisects_it(browser):
    unpack_runs("1.2")
    aorta("history", "nights", "--report", "html")
    show(browser, Path("aorta_report/history.html"), "history")
    assert browser.each(".trend .shift.worse text") == ["+14.6%"] and len(browser.each(".trend circle")) == 10
    assert browser.each("#answer code")[0].startswith("aorta bisect ")


def test_the_page_shows_the_labels_and_ranks_of_the_results(browser):
    unpack_runs("1.2")
    aorta("sweep", "report", "probe_results/sweep", "--report", "html", status=4)
    show(browser, Path("probe_results/sweep/report.html"), "labels")
    assert column(browser, "#matrix", 1) == ["fused", "base", "greedy", "flaky", "slow"]
    assert column(browser, "#matrix", 6) == ["better", "", "unfit", "fails more", "worse"]
    assert browser.each("#conclusions .card > .badge") == ["fails more", "worse", "better", "unfit"]
