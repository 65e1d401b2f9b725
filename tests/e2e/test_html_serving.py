"""Services, labels, Pareto fronts, time series and bisections in report.html."""

import subprocess
from pathlib import Path

import pytest
from harness import PREFIX, aorta, matrix, recipe, sweep, write
from html_page import MARKS, MARKUP, PAGE, chromium, column, on_first_screen, show

pytestmark = MARKS
browser = pytest.fixture(scope="module")(chromium)
METRICS = {"rate": {"regex": r"rate=(\d+)", "better": "higher"}, "p99": {"regex": r"p99=(\d+)", "better": "lower"}}
SAMPLER = """
#include <aorta/plugin.h>
#include <string.h>
static aorta_status sample(const aorta_call* call, const aorta_sampling* sampling) {
  const char* series[][2] = {{"fan", "<b>"}, {"energy", "J"}, {"memory", "MiB"}, {"power", "W"}};
  while (sampling->wait(sampling, 10000000))
    for (int at = 0; at < 8; ++at) {
      aorta_point point = {sizeof point, series[at / 2][0], series[at / 2][1], sampling->now_ns(sampling),
                           100 + 100 * (at % 2), at % 2};
      sampling->point(sampling, &point);
    }
  return AORTA_OK;
}
static const aorta_sampler sampler = {sizeof sampler, sample};
static const void* extension(const char* id) { return strcmp(id, AORTA_SAMPLER_EXTENSION) ? 0 : &sampler; }
static const aorta_collector collector = {sizeof collector};
static const aorta_plugin plugin = {.struct_size = sizeof plugin, .abi_major = AORTA_ABI_MAJOR,
  .abi_minor = AORTA_ABI_MINOR, .name = "meter", .version = "1", .summary = "Level series",
  .collector = &collector, .extension = extension};
const aorta_plugin* aorta_plugin_entry(void) { return &plugin; }
"""


def test_the_pareto_front_shows_every_cell(browser):
    shell = "echo rate=$(({batch} * 100 - {waste} * 30)) p99=$(({batch} * {batch} + {waste} * 2 + 10))"
    flags = ["--objective", "rate,p99", "--require", "p99 < 50"]
    sweep(shell, *flags, params={"batch": [1, 2, 4, 8], "waste": [0, 1]}, metrics=METRICS, trials=3, report=["html"])
    show(browser, PAGE, "pareto")
    assert browser.each("main > section", "id")[1] == "pareto" and on_first_screen(browser, "#pareto")

    def names(selector):
        return [text.split()[0] for text in browser.each(f"#pareto {selector}")]

    assert len(names(".dot")) == 8 and names(".hollow") == ["batch_8-waste_0", "batch_8-waste_1"]
    assert names(".solid") == ["batch_1-waste_0", "batch_2-waste_0", "batch_4-waste_0"]
    assert [column(browser, "#pareto", at) for at in (4, 5)] == [["400", "200", "100"], ["26", "14", "11"]]
    x, y = (browser.each("#pareto .solid", f"{axis}.baseVal.value") for axis in ("cx", "cy"))
    assert [(x[2] - x[0]) / (x[1] - x[0]), (y[2] - y[0]) / (y[1] - y[0])] == pytest.approx([5, 3], rel=1e-3)


def test_labels_and_the_service(browser):
    service = {"command": ["sh", "-c", "echo up {n}; sleep 60"], "ready": {"log": "up"}}
    sweep("true", params={"n": [1, 2]}, service=service, labels={"branch": MARKUP}, trials=1, report=["html"])
    show(browser, PAGE, "service")
    assert browser.each("header .tag") == [f"branch: {MARKUP}"]
    browser.enter("#logs select", "n_2")
    assert browser.each("#logs .commands code") == ["sh -c 'echo up 2; sleep 60'", "sh -c true"]


def test_the_winner_is_shown_with_its_server_and_its_client(browser):
    service = {"command": ["sh", "-c", "echo up {n}; sleep 60"], "ready": {"log": "up"}}
    metrics = {"ms": {"regex": r"ms=(\d+)", "better": "lower"}}
    sweep("echo ms={n}", params={"n": [3, 1, 2]}, service=service, metrics=metrics, trials=2, report=["html"])
    show(browser, PAGE, "winner")
    assert browser.each(".commands code")[:2] == ["sh -c 'echo up 1; sleep 60'", "sh -c 'echo ms=1'"]


def test_series_over_time(browser):
    compiler = ["cc", "-shared", "-fPIC", "-I", PREFIX / "include", write("meter/meter.c", SAMPLER)]
    subprocess.run([*compiler, "-o", "meter/aorta-meter.so"], check=True)
    keys = {"params": {"seconds": ["0.2", "0.4"]}, "collect": ["meter"], "trials": 1, "report": ["html"]}
    sweep("sleep {seconds}", "--plugin-path", "meter", **keys)
    show(browser, PAGE, "series")
    titles = [label.partition(" against")[0] for label in browser.each("#sampled svg", "ariaLabel")]
    assert titles == ["Power, W", "GPU memory, MiB", "fan, <b>"]
    lines = "#sampled figure:first-child polyline"
    assert browser.each(lines) == [f"seconds_0.{tenths}, device {device}" for tenths in (2, 4) for device in (0, 1)]
    ticks = "#sampled figure:first-child text[text-anchor=end]"
    heights = dict(zip(browser.each(ticks), browser.each(ticks, "y.baseVal[0].value - 4")))
    assert browser.each(lines, "points[0].y") == pytest.approx([heights["100"], heights["200"]] * 2, abs=0.1)


def test_a_bisection_leads_with_its_text_and_steps(browser):
    ends = [
        write(f"{side}.env", "".join(f"V{at}={at}{side == 'bad':d}\n" for at in range(6))) for side in ("good", "bad")
    ]
    keys = recipe(metrics=METRICS, objective="p99", report=["html", "json"])
    shell = "[ $V4 = 41 ] && echo p99=20$AORTA_TRIAL || echo p99=10$AORTA_TRIAL"
    aorta("bisect", "--settings", *ends, "--recipe", keys, "--output", "out", "--", "sh", "-c", shell)
    (page,) = Path("out").rglob("report.html")
    show(browser, page, "bisection")
    results = matrix(page.parent)
    assert results["culprits"] == ["V4"]
    assert browser.each("#answer .card") == [f"bisection {results['bisection_text']}"]
    assert browser.each("main")[0].count(results["bisection_text"]) == 1 and on_first_screen(browser, "#bisection")
    steps = [(step["cell"], step["outcome"]) for step in results["bisection_steps"]]
    assert list(zip(column(browser, "#bisection", 2), column(browser, "#bisection", 4))) == steps and len(steps) > 2
