"""The counters, memory chart, roofline and operators of report.html."""

import math

import pytest
from harness import aorta, corpus, matrix
from html_page import MARKS, chromium, show
from replay import profiled_files

pytestmark = MARKS
browser = pytest.fixture(scope="module")(chromium)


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
    assert browser.each("#counter-metrics select", "ariaLabel") == ["For"]
    assert set(browser.each("#operator-changes td:first-child")) == {"model", "aten::mm", "aten::<b>"}


def test_a_real_roofline(browser):
    aorta("analyze", corpus().parent / "counters/mixbench_mi200", "--report", "html")
    show(browser, "aorta_report/report.html", "mixbench")
    assert [len(browser.each(f"#roofline .{mark}")) for mark in ("point", "roof")] == [167, 6]


def test_the_memory_chart_of_a_real_copy(browser):
    aorta("analyze", corpus().parent / "counters/vcopy_mi300x", "--report", "html")
    show(browser, "aorta_report/report.html", "memory")
    assert "Limited by latency" in browser.each("#answer .card")[0]
    boxes = dict(zip(browser.each("#memory-chart strong"), browser.each("#memory-chart .box")))
    assert list(boxes) == ["Compute units", "LDS", "Vector L1", "Scalar L1", "Instruction L1", "L2", "Fabric", "HBM"]
    assert "Hit rate62.5 %" in boxes["Vector L1"] and "Rd BW550 GB/s" in boxes["Fabric"]
    # The three caches lead to L2, and the LDS leads nowhere.
    _, vector, _, instruction, l2, *_ = browser.each("#memory-chart .into", "getBoundingClientRect().left")
    left, right = (
        browser.each("#memory-chart .bus", f"getBoundingClientRect().{side}")[1] for side in ("left", "right")
    )
    assert [left, l2, right] == pytest.approx([vector, vector, instruction], abs=3)
    assert len(browser.each("#counter-metrics .group")) > 10 and browser.each("#roofline") == []


def test_the_memory_chart_shows_what_changed(browser):
    profiled_files("before")
    aorta("compare", "before", "after", *profiled_files("after", hits=40), "--report", "html")
    show(browser, "aorta_report/report.html", "memory-change")
    assert "Hit rate40 % -50.6%" in browser.each("#memory-chart .entry")
    browser.each("#memory-chart input", "click()")
    assert "Hit rate40 %" in browser.each("#memory-chart .entry")


def test_changed_counters_and_all_cautions_need_no_click(browser):
    for trial in range(5):
        profiled_files(f"before/{trial}", hits=80 + trial % 2)
        flags = profiled_files(f"after/{trial}", hits=40 + trial % 2)
    aorta("compare", "before", "after", "--each", *flags, "--report", "html,json")
    show(browser, "aorta_report/report.html", "profiles")
    assert any(text.startswith("L2 Cache Hit Rate -") for text in browser.each("#profiles .key:has(.worse)"))
    cautions = [caution["text"] for caution in matrix("aorta_report")["cautions"]]
    shown = browser.each("main", "innerText")[0]
    assert len(cautions) > 3 and [shown.count(text) for text in cautions] == [1] * len(cautions)
