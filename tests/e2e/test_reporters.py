"""Each reporter's files, read back by a parser of their format, with names and log text that look like markup."""

import csv
import html
import io
import re
import sqlite3
from pathlib import Path
from xml.etree import ElementTree

import pytest
import rocm_files as files
from harness import RUN, aorta, load, matrix, sweep, trace, write
from replay import kernel_sweep, noisy, printing_sweep, profiled_files, scores

NAMES = ["<script>alert(1)</script>", "a|b `c` *d* [e](f) _g_", "=SUM(1,2)", 'it\'s "so"; DROP TABLE cells; --', "]]>&"]
LOG_LINE = '=1+1 <b>|"bad" & \x01\x1b[31m thing'
ALL = "markdown,json,html,csv,sqlite,junit,perfetto"


@pytest.fixture
def awkward_run():
    write("line", LOG_LINE.encode() + b" \xff\n")
    trials = {cell: noisy(dict.fromkeys(NAMES, ns), 4, 0) for cell, ns in [("base", 1000), ("slow", 2000)]}
    patterns = [{"id": "mine", "match": {"regex": "=1.*thing"}}]
    gates = [
        {"kernel": "<script>|SUM", "max_regression": "5%"},
        {"metric": "rocprof_kernel_count", "max_regression": 0},
    ]
    shell = "[ $CELL$AORTA_TRIAL != slow3 ] || cat line"
    kernel_sweep(trials, "--report", ALL, shell=shell, custom_patterns=patterns, gates=gates, status=4)


def rendered(markdown):
    """The text that a renderer shows. Markup that is not escaped fails."""
    assert not re.search(r"[<>`*\[\]|]|(?<!\w)_", re.sub(r"\\.", "", markdown)), markdown
    return html.unescape(re.sub(r"\\(.)", r"\1", markdown))


def markdown_rows(path):
    lines = [line for line in Path(path).read_text().splitlines() if line.startswith("| ")]
    return [[rendered(cell.strip()) for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines]


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))


def test_markdown_and_json(awkward_run):
    assert {kernel["name"] for kernel in matrix()["cells"][0]["kernels"]} == set(NAMES)
    for page in ("perf.md", "verdicts.md"):
        assert {row[0] for row in markdown_rows(RUN / page) if len(row) == 5} >= set(NAMES)
    evidence = re.search(r"stdout.log:1\): (.*)", (RUN / "matrix.md").read_text())[1]
    assert rendered(evidence).startswith('=1+1 <b>|"bad" & ') and "\x1b" not in evidence
    assert not any("<script" in page.read_text() for page in RUN.glob("*.md"))


def test_csv_and_sqlite_hold_the_same_tidy_tables(awkward_run):
    database = sqlite3.connect(RUN / "results.sqlite")
    tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master")]
    assert sorted([*tables, "wide"]) == sorted(path.stem for path in RUN.glob("*.csv"))
    for table in tables:
        stored = database.execute(f"SELECT * FROM {table}").fetchall()
        written = csv_rows((RUN / f"{table}.csv").read_bytes().decode())
        assert len(stored) == len(written), table
        for value, text in zip(
            (each for row in stored for each in row), (each for row in written for each in row.values())
        ):
            if isinstance(value, str):
                assert text == "'" * value.startswith(("=", "-", "+", "@")) + value
            else:
                assert (float(text) if text else None) == value

    def query(sql):
        return database.execute(sql).fetchall()

    assert set(query("SELECT name, total_ns FROM kernels WHERE cell = 'slow'")) == {(name, 2000) for name in NAMES}
    assert query("SELECT cell, trial FROM trials WHERE verdict = 'fail'") == [("slow", 3)]
    means = "SELECT avg(value) FROM metrics WHERE metric = 'rocprof_gpu_time_ms' AND verdict = 'pass' GROUP BY cell"
    assert [mean for (mean,) in query(means)] == pytest.approx([0.005, 0.01])
    assert query("SELECT DISTINCT round(ratio, 9), verdict FROM comparisons WHERE kind = 'kernel'") == [(2, "worse")]
    assert query("SELECT sum(delta_ns) FROM attributions") == [(5000,)]
    assert query("SELECT text FROM evidence")[0][0].startswith("=1+1 <b>|")


def test_counters_rooflines_operators_and_instructions():
    aorta("analyze", "out", *profiled_files("out"), "--ceilings", "roofs.csv", "--report", "markdown,csv,sqlite")
    database = sqlite3.connect("aorta_report/results.sqlite")
    for query, rows in {
        "kernel, value, unit, peak FROM kernel_metrics WHERE metric = 'l2_cache_hit_rate'": [("gemm", 81, "%", 100)],
        "total FROM counters WHERE counter = 'TCC_EA_RDREQ_sum'": [(20,), (2,), (50,)],
        "kernel, intensity, gflops, attainable_gflops, bound FROM roofline WHERE level = 'hbm'": [
            ("gemm", 10, 128, 1000, "memory"),
            ("dense", 1000, 1600, 2000, "compute"),
            ("copy", 0, 0, 0, "memory"),
        ],
        "path, total_ns FROM operators": [("model", 180), ("model/aten::mm", 100), ("model/aten::<b>", 80)],
        "kernel, source, samples FROM instructions": [("gemm", "a.hip:7", 3)],
    }.items():
        assert database.execute(f"SELECT {query}").fetchall() == rows
    assert len(csv_rows(Path("aorta_report/roofline.csv").read_text())) == 12
    rows = markdown_rows("aorta_report/perf.md")
    assert ["gemm", "10", "128", "1,000", "memory", "12.8%"] in rows
    assert ["L2 Cache Hit Rate", "81", "%", "81.0%"] in rows and ["model", "", "2", "180 ns", "81.8%"] in rows
    assert max(map(len, rows)) == 6


def test_a_comparison_lists_only_the_counter_metrics_that_changed_most():
    profiled_files("before")
    text = aorta("compare", "before", "after", *profiled_files("after", hits=40)).stdout
    assert re.search(r"rocprof_top_kernel_ms.*\nl2_misses .*\n(l2_hits .*\n)?l2_cache_hit_rate +81 +40 ", text)
    assert "more of counters or operators" in text and "valu_flops" not in text
    assert text.startswith("after took the same GPU time as before")


def test_junit(awkward_run):
    root = ElementTree.parse(RUN / "junit.xml").getroot()
    counts = [[suite.get(key) for key in ("name", "tests", "failures")] for suite in root]
    assert counts == [["cells", "2", "1"], ["gates", "2", "1"]]
    failures = {case.get("name"): case.find("failure") for case in root.iterfind(".//testcase[failure]")}
    assert '=1+1 <b>|"bad" &' in failures["slow"].text
    assert failures["slow: kernel <script>|SUM <= 5%"].get("message").startswith(tuple(NAMES))


def slices(path):
    """(process, track, name, start, duration) of each, in ns."""
    events = load(path)["traceEvents"]
    labels = {(each["pid"], each.get("tid")): each["args"]["name"] for each in events if each["ph"] == "M"}
    return [
        (labels[each["pid"], None], labels[each["pid"], each["tid"]], each["name"])
        + (round(each["ts"] * 1000), round(each["dur"] * 1000))
        for each in events
        if each["ph"] == "X"
    ]


def test_perfetto_draws_a_trial_of_each_cell(awkward_run):
    found = [(process.split()[0], name, ns) for process, _, name, _, ns in slices(RUN / "trace.perfetto.json")]
    assert found == [(cell, name, ns) for cell, ns in [("base", 1000), ("slow", 2000)] for name in NAMES]
    done = aorta("sweep", "report", RUN, "--report", "perfetto", "--option", "perfetto.max_events=2", status=4)
    assert len(slices(RUN / "trace.perfetto.json")) == 4 and "3 events left out" in done.stderr


@pytest.mark.parametrize("writer", [files.write_csv, files.write_json, files.write_rocpd])
def test_perfetto_keeps_nanoseconds_and_never_overlaps_on_a_track(writer):
    def event(number, name, start, end):
        return files.Event(number, name, files.START + start, files.START + end)

    kernels = [event(1, "a", 11, 50), event(2, "b", 40, 93)]
    launches = [event(1, "hipLaunchKernel", 3, 9), event(2, "hipLaunchKernel", 12, 14)]
    ranges = {"hip": launches, "markers": [event(7, "step", 0, 99)]}
    writer(files.Run(kernels, **ranges, copies=[event(3, files.TO_HOST, 94, 97)]), "out")
    aorta("analyze", "out", "--report", "perfetto")
    drawn = sorted(each[1:] for each in slices("aorta_report/trace.perfetto.json"))
    assert drawn == [
        ("Critical path", "a", 11, 29),
        ("Critical path", "b", 40, 53),
        ("Critical path", "the host", 0, 11),
        ("GPU 2 copies, stream 1", "device to host", 94, 3),
        ("GPU 2 stream 1", "a", 11, 39),
        ("GPU 2 stream 1 (overlapping)", "b", 40, 53),
        ("Thread 1", "hipLaunchKernel", 3, 6),
        ("Thread 1", "hipLaunchKernel", 12, 2),
        ("Thread 1", "step", 0, 99),
    ]


def test_analyze_and_compare_take_every_reporter():
    before = write("before/1_kernel_trace.csv", trace((name, 10) for name in NAMES))
    after = write("after/1_kernel_trace.csv", trace((name, 20) for name in NAMES))
    shared = {"matrix.json", "report.html", "kernels.csv", "results.sqlite", "junit.xml", "trace.perfetto.json"}
    for page, command in {"perf.md": ["analyze", before], "verdicts.md": ["compare", before, after]}.items():
        assert "warning: reporter" not in aorta(*command, "--report", ALL, "--output", command[0]).stderr
        assert {path.name for path in Path(command[0]).iterdir()} >= shared | {page}
        assert {row[0] for row in markdown_rows(Path(command[0], page))} >= set(NAMES)
    rows = csv_rows(aorta("analyze", before, "--format", "csv").stdout)
    assert {row["name"] for row in rows} == {"'" * name.startswith("=") + name for name in NAMES}


def test_reports_are_redone_alike_from_the_run_directory(awkward_run):
    written = {path: path.read_bytes() for path in RUN.iterdir() if path.suffix in (".md", ".csv", ".html", ".xml")}
    for path in written:
        path.unlink()
    aorta("sweep", "report", RUN, status=4)
    assert len(written) > 12 and {path: path.read_bytes() for path in written} == written


def test_verdicts_of_many_cells_fit_a_pull_request():
    printing_sweep({f"c{at}": scores(100 + 10 * at, 4, seed=at) for at in range(40)})
    page = (RUN / "verdicts.md").read_text()
    # The shell's time and memory are really measured, so one of them may differ by chance and have a row too.
    differing = [each["name"] for each in matrix()["comparisons"] if each["verdict"] in ("better", "worse")]
    assert differing.count("score") == 39
    assert len(page.splitlines()) < 50 and f"And {len(differing) - 15} more rows." in page


def test_a_sweep_with_no_gpu_data_still_gets_every_report():
    done = sweep("exit 1", "--report", ALL)
    assert "the timeline is empty" in done.stderr and "not written" not in done.stderr
    assert (RUN / "kernels.csv").read_text().count("\n") == 1
    assert ElementTree.parse(RUN / "junit.xml").find(".//failure").get("message").startswith("1 failed")


def test_an_unfinished_run_does_not_look_complete():
    sweep(":", "--report", "markdown,junit", env_axis={"X": [1, 2]}, trials=3)
    assert "incomplete" not in (RUN / "matrix.md").read_text()
    (RUN / "X_2/_subprocess/trial_d0_m0_t2.json").unlink()
    aorta("sweep", "report", RUN)
    assert all("incomplete: 5 of 6 trials" in (RUN / page).read_text() for page in ("matrix.md", "verdicts.md"))
    (error,) = ElementTree.parse(RUN / "junit.xml").iterfind(".//error")
    assert error.get("message").startswith("incomplete, with 2 of 3 trials run")
    assert "incomplete: 2 of 3 trials" in aorta("compare", RUN / "X_1", RUN / "X_2", "--strict", status=3).stderr
    assert "incomplete" not in sweep("exit 1", "--fresh", stop_after={"events": 1, "max_trials": 9}).stderr


def test_kernels_that_shorten_alike_are_told_apart():
    names = [
        f"void kernel<{'Padding, ' * 20}{kind}, {size}>(int)"
        for kind in ("Vector<1>", "Vector<2>")
        for size in ("8u", "16u")
    ]
    path = write("1_kernel_trace.csv", trace((name, 9 - at) for at, name in enumerate(names)))
    table = aorta("analyze", path, "--report", "markdown").stdout
    tags = ["Vector<1>, arg22=8u", "Vector<1>, arg22=16u", "Vector<2>, arg22=8u", "Vector<2>, arg22=16u"]
    assert re.findall(r"\.\.> \[(.*)\]", table) == tags
    assert len({row[0] for row in markdown_rows("aorta_report/perf.md") if row[0].startswith("kernel<")}) == 4
