"""Opens report.html in a real Chromium. Screenshots are saved in $AORTA_SCREENSHOTS, if that is set."""

import os
import re
import shutil
from pathlib import Path

import pytest
from browser import Browser
from harness import RUN

MARKS = [pytest.mark.slow, pytest.mark.xdist_group("browser")]
PAGE = RUN / "report.html"
MARKUP = "</script><script>window.ran=1</script><img src=x onerror='window.ran=1'><!-- &amp; __RESULTS__"
SCROLLING = """[...document.querySelectorAll("main *")]
  .filter((node) => node.tagName !== "SELECT" && /auto|scroll/.test(getComputedStyle(node).overflow)).length"""


def chromium(tmp_path_factory):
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
        assert browser.problems() == [], browser.problems()
        assert len(browser.seen("Network.requestWillBeSent")) == 1
        backgrounds.append(browser.evaluate("getComputedStyle(document.body).backgroundColor"))
        if folder := os.environ.get("AORTA_SCREENSHOTS"):
            browser.screenshot(Path(folder, f"{label}-{scheme}.png"))
    assert [int(re.search(r"\d+", colour)[0]) > 128 for colour in backgrounds] == [False, True]
    assert browser.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert not re.search(r"NaN|undefined|\bnull\b|Infinity|-0\.0\b", browser.each("main", "innerHTML")[0])
    assert browser.evaluate("[window.ran ?? 0, document.images.length, document.scripts.length]") == [0, 0, 2]
    assert browser.evaluate(SCROLLING) == 0
    assert browser.each("details:not(:has(> code.whole), #counters)") == []


def column(browser, table, number):
    return browser.each(f"{table} tbody td:nth-child({number})")


def on_first_screen(browser, selector):
    return browser.each(selector, "getBoundingClientRect().bottom")[0] <= browser.evaluate("innerHeight")
