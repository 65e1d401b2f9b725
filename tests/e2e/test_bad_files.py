"""A damaged or re-saved file gives the right result, or says where and why it cannot."""

import csv
import gzip
import io
import json
import os
import random
import re
import sqlite3
import subprocess
from pathlib import Path

import pytest
import rocm_files as files
from harness import TRACE_HEADER, analyze, aorta, totals, trace, trace_rows, words, write
from rocm_files import Run, events, sums

LAUNCHES = [("f(a, b)", 101), ("g", 23), ("f(a, b)", 3007), ("h<1, 2>", 45), ("g", 67)]
RUN = Run(events(LAUNCHES))
NAME = "1_kernel_trace.csv"


def resaved(change=lambda field: field, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(map(change, row) for row in csv.reader(io.StringIO(trace(LAUNCHES))))
    return text.getvalue()


def on_timestamps(change):
    return lambda field: change(int(field)) if re.fullmatch(r"\d{16}", field) else field


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(trace(LAUNCHES).replace("\n", "\r\n"), id="crlf"),
        pytest.param("\ufeff" + resaved(), id="excel"),
        pytest.param(resaved(delimiter=";"), id="semicolons"),
        pytest.param(resaved(delimiter="\t"), id="tabs"),
        pytest.param(resaved(quoting=csv.QUOTE_ALL), id="all-quoted"),
        pytest.param(resaved(on_timestamps("{:,}".format)), id="thousands"),
        pytest.param(resaved(on_timestamps("{}.0".format)), id="pandas-floats"),
        pytest.param("My run\n\n" + resaved() + ",,,\n\n", id="title-and-empty-rows"),
        pytest.param(trace(LAUNCHES).rstrip(), id="no-last-newline"),
    ],
)
def test_a_resaved_file_gives_the_same_result(text):
    summary = analyze(write(NAME, text))
    assert (totals(summary), summary["warnings"]) == (sums(RUN.kernels), [])


AWKWARD = [
    'say "hi", ok',
    'two "" quotes',
    'ends in "',
    '"starts',
    "line\nbreak",
    "a\n1,2,3,4,5,6,7\nb",
    "\u00e9\u6838",
]


def test_unescaped_quotes_and_line_breaks_stay_in_names():
    named = events((name, 10 + at) for at, name in enumerate(AWKWARD))
    files.write_csv(Run(named, markers=named), "out")
    summary = analyze("out")
    assert (totals(summary), totals(summary, "markers"), summary["warnings"]) == (sums(named), sums(named), [])


def test_doubled_quotes_are_one_in_a_file_that_escapes_them():
    text = io.StringIO()
    rows = [[name, 100, 107] for name in AWKWARD]
    csv.writer(text).writerows([["Kernel_Name", "Start_Timestamp", "End_Timestamp"], *rows])
    assert totals(analyze(write(NAME, text.getvalue()))) == dict.fromkeys(AWKWARD, (1, 7))


def test_a_last_line_cut_anywhere_is_right_or_reported():
    *rows, last = trace_rows(LAUNCHES)
    for size in range(1, len(last)):
        write(f"{size % 8}/{size}_kernel_trace.csv", TRACE_HEADER + "".join(rows) + last[:size])
    summaries = [analyze(folder) for folder in range(8)]
    processes = [process for summary in summaries for process in summary["processes"]]
    assert len(processes) == len(last) - 1
    for process in processes:
        warned = f"/{process['pid']}_kernel_trace.csv:6: 1 row skipped: the last line is cut short"
        is_warned = any(warned in warning for warning in summaries[process["pid"] % 8]["warnings"])
        assert (process["calls"], process["total_ns"]) == ((4, 3176) if is_warned else (5, 3243)), process


def test_a_cut_in_the_last_timestamp_never_gives_a_time():
    files.write_csv(Run([], hip=events([("hipMalloc", 5), ("hipFree", 7)])), "out")
    path = Path("out/41_hip_api_trace.csv")
    summary = analyze(write(path, path.read_text()[:-3]))
    assert totals(summary, "api_calls") == {"hipMalloc": (1, 5)}
    assert ":3: 1 row skipped: the last line is cut short" in summary["warnings"][0]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda row: row.replace(",1,1\n", "\n"), "do not line up"),
        (lambda row: row.replace("\n", ",9\n"), "do not line up"),
        (lambda row: row.replace('"Agent 2",', ""), "do not line up"),
        (lambda row: re.sub(r"\d{16}", "soon", row), "not a whole number"),
        (lambda row: re.sub(r"(\d{16}),(\d{16})", r"\2,\1", row), "the end is before the start"),
        (lambda row: row.replace('"g"', '""'), "the name is blank"),
    ],
)
def test_skipped_rows_are_counted_with_their_line_and_cause(damage, cause):
    rows = [damage(row) if '"g"' in row else row for row in trace_rows(LAUNCHES)]
    summary = analyze(write(NAME, TRACE_HEADER + "".join(rows)))
    assert totals(summary) == {"f(a, b)": (2, 3108), "h<1, 2>": (1, 45)}
    (warning,) = summary["warnings"]
    assert warning.startswith(f"{NAME}:3: 2 rows skipped") and cause in warning


def test_the_skipped_rows_of_very_many_files_are_all_counted():
    for pid in range(1, 101):
        write(f"out/{pid}_kernel_trace.csv", trace(LAUNCHES) + "oops\n" * 3)
        write(f"out/{pid + 100}_kernel_trace.csv", "")
    warnings = analyze("out")["warnings"]
    assert sum(": 3 rows skipped" in warning for warning in warnings) == 20
    assert warnings[-1].startswith("240 rows in 80 more files also skipped")
    assert "90 more files cannot be read" in warnings


def test_a_spreadsheets_total_row_is_no_kernel():
    text = "Name,Calls,TotalDurationNs\n<barrier\u00a0packet> ,1,5\nsum,1,10\nk,2,20\nTotal,4,35\n"
    summary = analyze(write("1_kernel_stats.csv", text))
    assert totals(summary) == {"sum": (1, 10), "k": (2, 20)}
    assert ":5: 1 row skipped: it is the sum of the rows above it" in summary["warnings"][0]


def test_lines_are_counted_across_the_parts_of_a_large_file():
    rows = trace_rows([("k" * 200, 5)] * 12_000)
    rows[11_000] = "oops\n"
    summary = analyze(write(NAME, TRACE_HEADER + "".join(rows)))
    assert summary["dispatch_count"] == 11_999
    assert summary["warnings"][0].startswith(f"{NAME}:11002: 1 row skipped")


@pytest.mark.parametrize("rounded", ["{:.4E}".format, lambda time: str(round(time, -11))], ids=["exponent", "zeros"])
def test_rounded_timestamps_are_ruined_and_never_zero(rounded):
    path = write(NAME, resaved(on_timestamps(rounded)))
    summary = analyze(path)
    assert (summary["dispatch_count"], summary["gpu_time_ns"]) == (5, None)
    assert totals(summary)["g"] == (2, None)
    assert summary["warnings"][0].startswith(f"{NAME}:2: 5 rows with ruined timestamps")
    assert not re.search(r"\b0 ns", aorta("analyze", path).stdout)


def test_timestamps_cut_to_fifteen_digits_are_flagged():
    summary = analyze(write(NAME, resaved(on_timestamps(lambda time: str(time // 10 * 10)))))
    assert "fifteen digits" in summary["warnings"][0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (trace(LAUNCHES).encode("utf-16"), "UTF-16"),
        (trace(LAUNCHES).replace("\n", "\r").encode(), "carriage return"),
        (b"PK\x03\x04\x00\x00", "spreadsheet"),
        ("".join(trace_rows(LAUNCHES)).encode(), "no header"),
        (TRACE_HEADER.encode() + b"x" * 5_000_000, "limit of 4 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named_with_the_cause(content, cause):
    message = aorta("analyze", write(NAME, content), status=1).stderr
    assert f"collector 'rocprofv3': {NAME}" in message and cause in message


def test_an_unreadable_file_among_others_is_a_warning():
    files.write_csv(RUN, "out")
    write("out/2_kernel_trace.csv", "")
    write("out/notes.txt", "not a profile")
    summary = analyze("out")
    assert totals(summary) == sums(RUN.kernels)
    assert [warning.partition(" cannot")[0] for warning in summary["warnings"]] == ["out/2_kernel_trace.csv"]


def test_gzip_cut_short_keeps_what_came_before():
    packed = gzip.compress(trace([("k", 7)] * 5000).encode())
    summary = analyze(write(NAME + ".gz", packed[: len(packed) // 2]))
    assert 1000 < summary["dispatch_count"] < 5000
    assert summary["gpu_time_ns"] == 7 * summary["dispatch_count"]
    assert any("compressed data is cut short" in warning for warning in summary["warnings"])


@pytest.mark.parametrize("writer", [files.write_json, files.write_v2_json])
def test_json_cut_short_keeps_what_came_before(writer):
    writer(Run(events([("k", 7000)] * 50)), "out")
    (path,) = Path("out").iterdir()
    summary = analyze(write(path, path.read_bytes()[: path.stat().st_size // 3]))
    assert 5 < summary["dispatch_count"] < 50
    assert summary["gpu_time_ns"] == 7000 * summary["dispatch_count"]
    assert summary["warnings"][0].startswith(f"{path}:1: the JSON is cut short")


@pytest.mark.parametrize("writer", [files.write_json, files.write_v2_json, files.write_rocpd])
def test_unsound_records_are_counted(writer):
    writer(Run(events([("k", 7000), ("k", -5000), ("", 3000)])), "out")
    summary = analyze("out")
    assert totals(summary) == {"k": (1, 7000)}
    assert re.search(r": 2 \w+ skipped", summary["warnings"][0])


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_a_database_is_left_as_it_was(journal):
    folder = Path("odd ?#% name")
    files.write_rocpd(RUN, folder)
    database = sqlite3.connect(folder / "41_results.db")
    database.execute(f"PRAGMA journal_mode = {journal}")
    database.close()

    def state():
        return folder.stat().st_mtime_ns, [
            (path, path.stat().st_mtime_ns, path.read_bytes()) for path in folder.iterdir()
        ]

    before = state()
    assert totals(analyze(folder, "--report", "perfetto")) == sums(RUN.kernels)
    assert state() == before


def test_a_damaged_database_is_named():
    files.write_rocpd(RUN, "out")
    path = Path("out/41_results.db")
    write(path, path.read_bytes()[:20_000])
    assert f"{path} is damaged" in aorta("analyze", "out", status=1).stderr


@pytest.mark.parametrize("writer", [files.write_csv, files.write_stats, files.write_v2_csv, files.write_v2_json])
def test_random_damage_never_crashes_a_reader(writer):
    some = events(LAUNCHES)
    writer(Run(some, hip=some, markers=some, copies=events([(files.TO_HOST, 9)])), "sound")
    dice = random.Random(3)
    for number in range(100):
        for path in sorted(Path("sound").iterdir()):
            data = bytearray(path.read_bytes())
            for _ in range(dice.randint(1, 5)):
                at = dice.randrange(len(data))
                data[at : at + dice.randint(0, 9)] = dice.choice(
                    [b"", b'"', b",", b"\n", b"-", b"9" * 9, b"\xff", b"\0"]
                )
            write(f"out/{number}/{path.name}", bytes(data))
    summary = json.loads(aorta("analyze", "out", "--format", "json", "--busy", "--report", "perfetto").stdout)
    assert summary["kernels"] and summary["warnings"]


ODD_VALUES = [None, -1, 0, 2**63 - 1, 1.5, 1e300, "", "text", "\u0000"]
WHOLE_RUN = Run(RUN.kernels, hip=RUN.kernels, markers=RUN.kernels, copies=events([(files.TO_HOST, 9)]))


def survives(path):
    """A result, or a refusal that names the file; never a crash, and never a negative time."""
    arguments = ["analyze", path, "--format", "json", "--busy", "--report", "perfetto"]
    done = subprocess.run(words(arguments), capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 or (done.returncode == 1 and str(path) in done.stderr), done.stderr
    assert not re.search("crashed|Sanitizer|runtime error|not written", done.stderr), done.stderr
    assert not re.search(r'_ns": -', done.stdout)


def scrambled(value, dice):
    if dice.random() < 0.03:
        return dice.choice([*ODD_VALUES, 2**64 - 1, [], {}, [value]])
    if isinstance(value, dict):
        return {key: scrambled(each, dice) for key, each in value.items() if dice.random() > 0.01}
    return [scrambled(each, dice) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize("seed", range(int(os.environ.get("AORTA_FUZZ_ROUNDS", "12"))))
def test_odd_values_in_json_or_a_database_never_crash_a_reader(seed):
    dice = random.Random(seed)
    processes = [scrambled(files.json_process(WHOLE_RUN), dice) for _ in range(3)]
    survives(write("1_results.json", json.dumps({"rocprofiler-sdk-tool": processes})))
    leaf = {"frame": {"name": "k"}, "metrics": {"count": 2, "time (ns)": 5}, "children": []}
    survives(write("1.hatchet", json.dumps([scrambled({**leaf, "children": [leaf] * 30}, dice)])))

    files.write_rocpd(WHOLE_RUN, "out")
    database = sqlite3.connect("out/41_results.db")
    for table, columns in dice.choices(list(files.ROCPD_TABLES.items()), k=12):
        change = f'UPDATE rocpd_{table}_0 SET "{dice.choice(columns.split())}" = ? WHERE id % 2 = {dice.randrange(2)}'
        database.execute(change, [dice.choice(ODD_VALUES)])
    database.execute(f"DELETE FROM rocpd_{dice.choice(list(files.ROCPD_TABLES))}_0")
    database.commit()
    database.close()
    survives("out/41_results.db")


def test_each_line_after_a_quote_that_never_closes_is_counted():
    write("1_kernel_trace.csv", trace([("gemm", 5)]) + '"KERNEL_DISPATCH","Agent 2",1,0,77,2,5,"open\nmore\nmore\n')
    found = aorta("analyze", ".")
    assert "1_kernel_trace.csv:3: 3 rows skipped" in found.stderr
