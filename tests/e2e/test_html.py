"""report.html in a real Chromium. Screenshots are saved in $AORTA_SCREENSHOTS, if that is set."""

import math
import os
import re
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from browser import Browser
from harness import RUN, aorta, corpus, sweep, trace, write
from launching import profiled, shell_launcher
from replay import kernel_sweep, noisy, profiled_files
from trace_files import kineto, training

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]
PAGE = RUN / "report.html"
NAMES = "#kernel-table tbody td:first-child code:not(.whole)"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not installed")
    browser = Browser(program, tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


def show(browser, path, label):
    """Open the page in both schemes, and check what must hold for any report."""
    backgrounds = []
    for scheme in ("dark", "light"):
        browser.open(path, scheme)
        assert browser.problems() == []
        assert len(browser.seen("Network.requestWillBeSent")) == 1
        backgrounds.append(browser.evaluate("getComputedStyle(document.body).backgroundColor"))
        if folder := os.environ.get("AORTA_SCREENSHOTS"):
            browser.screenshot(Path(folder, f"{label}-{scheme}.png"))
    assert [int(re.search(r"\d+", colour)[0]) > 128 for colour in backgrounds] == [False, True]
    assert browser.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert not re.search(r"NaN|undefined|\bnull\b|Infinity|-0\.0\b", browser.each("main", "innerHTML")[0])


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

    assert browser.each("main > section", "id") == ["conclusion", "matrix", "failures", "timeline", "kernels", "logs"]
    cards = browser.each("#conclusion .card")
    assert cards.pop(0).startswith("best base")
    assert cards[0].startswith("fails flaky failed 1 of 6 trials")
    assert re.match(r"worse slowed is slower than base: .* of that is gemm_tiled", cards[1])
    assert any(card.startswith("gate tripped slowed") for card in cards)
    assert browser.each("#matrix tbody td:nth-child(2)") == ["6/6", "5/6", "6/6"]
    assert [len(browser.each(f"#matrix .{mark}")) for mark in ("dot", "cross", "interval")] == [17, 1, 3]
    assert "replaces norm_v1" in browser.each("#kernels")[0]
    widths = browser.each("#kernels rect.time", "width.baseVal.value")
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
    links = [link for link in browser.each("a", "href") if "#" not in link]
    assert len(links) > 18 and all(Path(unquote(urlsplit(link).path)).is_file() for link in links)
    assert browser.problems() == []


def test_names_and_logs_stay_text(browser):
    markup = "</script><script>window.ran=1</script><img src=x onerror='window.ran=1'><!-- &amp; __RESULTS__"
    write("line", f"Memory access fault {markup}\n")
    trials = {cell: noisy({markup: ns}, 2) for cell, ns in [("base", 1000), ("other", 2000)]}
    patterns = [{"id": "mine", "match": {"regex": "access fault.*"}, "on_match": "warn"}]
    kernel_sweep(trials, shell="cat line", report=["html"], custom_patterns=patterns)
    show(browser, PAGE, "markup")
    assert browser.evaluate("[window.ran ?? 0, document.images.length, document.scripts.length]") == [0, 0, 2]
    assert markup in browser.each("#kernel-table code") and markup in browser.each("#failures code")[0]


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


def test_two_hundred_cells_with_curves(browser):
    keys = {"params": {"n": list(range(1, 26))}, "env_axis": {"THREADS": list(range(1, 9))}, "trials": 2}
    printed = {"rate": {"regex": r"rate=(\d+)", "better": "higher"}}
    sweep("echo rate=$(({n} * THREADS * 100 + AORTA_TRIAL))", metrics=printed, report=["html"], **keys)
    show(browser, PAGE, "cells")
    browser.enter("#matrix select", "rate")
    best, overview = browser.each("#conclusion .card")[:2]
    assert best.startswith("best n_25-THREADS_8") and overview.startswith("overview Of 199 cells")
    assert len(browser.each("#matrix tbody tr")) == 200
    assert sorted(browser.each("#curves h3")) == ["rate by THREADS", "rate by n"]
    assert browser.each("#curves polyline", "points.length").count(25) == 8
    assert browser.evaluate("document.documentElement.scrollHeight") < 3000


def test_five_thousand_kernels_with_long_names(browser):
    long = "void ck::kernel<" + "ck::Tuple<ck::Sequence<1, 2>, float>, " * 130
    names = [f"{long}needle{at}>(float*)" if at % 50 == 0 else f"kernel_{at}" for at in range(4999)] + ["x" * 5000]
    for side, factor in [("before", 10), ("after", 11)]:
        write(f"{side}/1_kernel_trace.csv", trace((name, factor * (at + 100)) for at, name in enumerate(names)))
    aorta("compare", "before", "after", "--report", "html")
    show(browser, "aorta_report/report.html", "kernels")
    assert browser.each("#kernel-table .count")[0].startswith("100 of 5000 kernels")
    assert max(browser.each("#kernel-table tbody tr", "offsetHeight")) < 80
    assert browser.each("#kernels .scroll", "scrollWidth") == browser.each("#kernels .scroll", "clientWidth")
    browser.enter("#kernels input", "needle4950>")
    assert browser.each("#kernel-table code.whole") == [names[4950]]


def test_an_analysis_and_a_sweep_in_which_nothing_passed(browser):
    aorta("analyze", write("1_kernel_trace.csv", trace([("a", 5), ("b", 7)])), "--report", "html")
    show(browser, "aorta_report/report.html", "analysis")
    assert browser.each(NAMES) == ["b", "a"]
    assert browser.each(".lead .card") == ["overview 12 ns of GPU time in 2 kernels. The largest is b, with 58.3%."]
    aorta("analyze", "1_kernel_trace.csv", "--kernel", "c", "--report", "html")
    show(browser, "aorta_report/report.html", "empty")
    assert "no complete kernel times" in browser.each(".lead .card")[0]
    sweep("exit 1", env_axis={"X": [1, 2]}, report=["html"])
    show(browser, PAGE, "failed")
    assert "it has no passing trial" in browser.each("#conclusion .card")[0]


def test_ranks_and_where_trials_ran(browser, no_device_masks):
    keys = profiled(*[[("gemm", ms * 10**6), ("ncclDevKernel", (5 - ms) * 10**6)] for ms in (2, 4, 2, 2)])
    sweep("true", "--devices", "0,1", launcher=shell_launcher(4), trials=2, report=["html"], **keys)
    show(browser, PAGE, "ranks")
    assert browser.each("#ranks .badge") == ["1"]
    assert browser.each("#ranks tbody td:nth-child(5)") == ["2 ms", "4 ms", "2 ms", "2 ms", "+2 ms"]
    assert browser.each("#places tbody td:nth-child(2)") == ["0", "1"]
    assert [place.split(", ")[1] for place in browser.each("#logs tbody td:nth-child(3)")] == ["device 0", "device 1"]


def test_the_roofline_operators_and_instructions(browser):
    flags = ["analyze", "out", *profiled_files("out"), "--report", "html"]
    aorta(*flags, "--ceilings", "roofs.csv")
    show(browser, "aorta_report/report.html", "profile")
    (gemm, dense, copy) = zip(*(browser.each("#roofline .point", f"{axis}.baseVal.value") for axis in ("cx", "cy")))
    ticks = dict(
        zip(browser.each("#roofline text[y='410']"), browser.each("#roofline text[y='410']", "x.baseVal[0].value"))
    )
    assert [gemm[0], dense[0], copy[0]] == pytest.approx([ticks["10"], ticks["1,000"], min(ticks.values())])
    (peak,) = browser.each("#roofline .peak", "getPointAtLength(0).y")
    assert (gemm[1] - peak) / (dense[1] - peak) == pytest.approx(math.log(2000 / 128) / math.log(2000 / 1600), rel=1e-3)
    (ridge,) = browser.each("#roofline .chosen", "getPointAtLength(1e4).x")
    assert (ridge - gemm[0]) / (dense[0] - gemm[0]) == pytest.approx(math.log10(20 / 10) / 2, rel=1e-3)
    assert browser.each("#roofline td:last-child") == ["memory", "compute", "memory"]
    assert browser.each("#roofline td:nth-child(6)") == ["12.8%", "80.0%", "80.0%"]
    browser.enter("#roofline select", "L2")
    assert len(browser.each("#roofline .point")) == 1 and "2 of 3 kernels" in browser.each("#roofline p")[0]

    assert browser.each("#operators td:first-child") == ["model", "aten::mm", "gemm", "aten::<b>"]
    browser.evaluate("document.querySelector('#operators button').click()")
    assert browser.each("#operators td:first-child") == ["model"]
    assert browser.each("#instructions td")[:4] == ["v_fma_f32 v1, v2", "a.hip:7", "gemm", "3"]

    aorta(*flags)
    show(browser, "aorta_report/report.html", "no-roofs")
    assert len(browser.each("#roofline .point")) == 3 and "no ceilings were given" in browser.each("#roofline p")[0]


def test_counter_metrics_beside_the_baselines(browser):
    profiled_files("before")
    aorta("compare", "before", "after", *profiled_files("after", hits=40), "--report", "html")
    show(browser, "aorta_report/report.html", "counters")

    def hit_rate():
        rows = browser.each("#counter-metrics tbody tr", "innerText")
        return next(row for row in rows if row.startswith("L2 Cache Hit Rate")).split()[4:]

    assert hit_rate() == ["81", "40", "%", "100", "40.0%", "-50.6%", "inconclusive"]
    browser.enter("#counter-metrics label:last-child select", "2. dense")
    assert hit_rate()[:2] == ["\u2014", "\u2014"]
    assert set(browser.each("#operator-changes td:first-child")) == {"model", "aten::mm", "aten::<b>"}


def test_a_real_roofline(browser):
    aorta("analyze", corpus().parent / "counters/mixbench_mi200", "--report", "html")
    show(browser, "aorta_report/report.html", "mixbench")
    assert [len(browser.each(f"#roofline .{mark}")) for mark in ("point", "roof")] == [167, 6]
