"""The pictures of report.html for grids and searches."""

import re

import pytest
from harness import matrix, sweep
from html_page import MARKS, MARKUP, PAGE, chromium, column, on_first_screen, show

pytestmark = MARKS
browser = pytest.fixture(scope="module")(chromium)
COST = {"cost": {"regex": r"cost=(\d+)", "better": "lower"}}
RATE = {"rate": {"regex": r"rate=(\d+)", "better": "higher"}}


def test_a_grid_has_a_heat_map_and_no_line_between_categories(browser):
    shell = """case {layout} in row) k=2;; col) k=3;; *) k=1;; esac; [ {layout}{tile} != col128 ] || exit 1
      echo cost=$((k * (2000 + ({tile} - 64) * ({tile} - 64)) + FUSE * 100))"""
    axes = {"params": {"layout": ["row", "col", "tiled"], "tile": [16, 32, 64, 128]}, "env_axis": {"FUSE": [0, 1]}}
    sweep(shell, objective="cost", metrics=COST, trials=3, report=["html", "json"], **axes)
    show(browser, PAGE, "grid")
    assert browser.each("#answer .card")[0].startswith("Best: layout_tiled-tile_64-FUSE_0")
    assert browser.each("#winner") == [matrix()["best"]["command"]] and on_first_screen(browser, "#axes")
    assert [row.split() for row in browser.each("#heat-map tr", "innerText")][1:] == [
        ["layout", "16", "32", "64", "128"],
        ["row", "8,608", "6,048", "4,000", "12,192"],
        ["col", "12,912", "9,072", "6,000", "\u00d7"],
        ["tiled", "4,304", "3,024", "2,000", "6,096"],
    ]
    assert browser.each("#heat-map .top") == ["2,000"]
    browser.enter("#axes select", "layout")
    assert browser.each("#heat-map .axis") == ["layout", "tile"]
    assert browser.each("#matrix th")[:3] == ["layout", "tile", "FUSE"]
    costs = [int(text.replace(",", "")) for text in column(browser, "#matrix", 5)[:22]]
    assert costs == sorted(costs) and column(browser, "#matrix", 4)[22:] == ["0/3", "0/3"]
    assert browser.each("#curves svg", "ariaLabel") == ["cost, lower is better against tile"]


def test_two_hundred_cells_with_curves(browser):
    keys = {"params": {"n": list(range(1, 26))}, "env_axis": {"THREADS": list(range(1, 9))}, "trials": 2}
    sweep("echo rate=$(({n} * THREADS * 100 + AORTA_TRIAL))", metrics=RATE, report=["html"], **keys)
    show(browser, PAGE, "cells")
    assert browser.each("#answer .card")[0].startswith("Best: n_25-THREADS_8")
    assert browser.each("#answer .findings")[0].startswith("199 cells were compared")
    assert len(browser.each("#heat-map td[title]")) == 200 and on_first_screen(browser, "#heat-map .top")
    heights = browser.each("#matrix tbody tr", "offsetHeight")
    assert len(heights) == 200 and max(heights) < 32
    assert sorted(browser.each("#curves polyline", "points.length")) == [8] * 25 + [25] * 8


def test_no_line_joins_numbers_that_only_name_things(browser):
    axes = {"params": {"solution_id": [7, 31, 90], "tile": [16, 32, 64]}}
    sweep("echo rate=$(({solution_id} * {tile}))", metrics=RATE, report=["html"], **axes)
    show(browser, PAGE, "ids")
    assert [label.split()[-1] for label in browser.each("#curves svg", "ariaLabel")] == ["tile"]


def test_a_search_shows_the_best_so_far(browser):
    shell = "[ {a} -lt 17 ] || exit 1; echo cost=$((100 + ({a} - 7) * ({a} - 7) + 3 * ({b} - 12) * ({b} - 12)))"
    flags = ["--range", "a=1:20", "--range", "b=1:20", "--search", "30", "--objective", "cost", "--max-trials", "6"]
    sweep(shell, *flags, metrics=COST, report=["html", "json"])
    show(browser, PAGE, "search")
    values = [step["value"] for step in matrix()["search"]]
    passed = [value for value in values if value is not None]
    assert [len(browser.each(f"#search .{mark}")) for mark in ("dot", "cross")] == [len(passed), values.count(None)]
    heights = dict(zip(passed, browser.each("#search .dot", "cy.baseVal.value")))
    records = sorted({min(passed[: at + 1]) for at in range(len(passed))}, reverse=True)
    line = re.findall(r"[ V]([\d.]+)", browser.each("#search .frontier", "getAttribute('d')")[0])
    assert list(map(float, line)) == pytest.approx([heights[value] for value in records]) and len(records) > 1
    assert on_first_screen(browser, "#search") and len(browser.each("#heat-map td[title]")) == len(values)


def test_settings_stay_text_and_fit_the_page(browser):
    axes = {"env_axis": {"A": ["plain", MARKUP, "w" * 150], "B": ["__proto__", "constructor"]}}
    sweep("echo cost=$((${#A} + ${#B}))", objective="cost", metrics=COST, trials=2, report=["html"], **axes)
    show(browser, PAGE, "settings")
    assert MARKUP in browser.each("#heat-map th") and MARKUP in column(browser, "#matrix", 1)
