"""One run, written in every format, must give one answer."""

import itertools
import json
import random
import re
import resource
import statistics
from collections import Counter
from functools import partial
from pathlib import Path

import pytest
import rocm_files as files
from harness import analyze, aorta, compress, totals, trace, write
from rocm_files import TO_DEVICE, TO_HOST, Run, events, sums
from trace_files import Job, kineto

GEMM, RELU, FILL = "void gemm<128, 64>(float*, int)", "relu(float*)", "fill"


def make_run():
    dice = random.Random(1)
    # Whole microseconds, which is all that rocprofv2's JSON holds.
    kernels = events(
        (dice.choice([GEMM, RELU, FILL]), 1000 * dice.randint(1, 900), dice.choice(files.GPUS)) for _ in range(60)
    )
    dice.shuffle(kernels)
    return Run(
        kernels,
        hip=events([("hipMalloc", 5000), ("hipLaunchKernel", 2000), ("hipLaunchKernel", 3000)]),
        hsa=events([("hsa_init", 7000)]),
        markers=events([("step 1, forward", 9000), ("loss", 4000), ("loss", 6000)]),
        copies=events([(TO_DEVICE, 8000, 2), (TO_DEVICE, 1000, 3), (TO_HOST, 2000, 3)]),
    )


def compressed(writer, tool):
    def write_packed(run, folder):
        writer(run, folder)
        for path in list(Path(folder).iterdir()):
            compress(path, tool)

    return write_packed


RUN = make_run()
V3 = {
    "csv-6.2": partial(files.write_csv, version="6.2"),
    "csv-6.3": partial(files.write_csv, version="6.3"),
    "csv-7.0": files.write_csv,
    "csv-gzip": compressed(files.write_csv, "gzip"),
    "json": files.write_json,
    "json-sorted-keys": partial(files.write_json, sort_keys=True, indent=2),
    "json-gzip": compressed(files.write_json, "gzip"),
    "rocpd": files.write_rocpd,
    "rocpd-zstd": compressed(files.write_rocpd, "zstd"),
    "csv-zstd": compressed(files.write_csv, "zstd"),
}
WITH_RANGES = {
    **V3,
    "v2-csv": files.write_v2_csv,
    "v2-json": files.write_v2_json,
    "v2-json-hip-trace-only": partial(files.write_v2_json, kernel_categories=["GPU"]),
    "v2-json-gzip": compressed(files.write_v2_json, "gzip"),
}
ALL = {**WITH_RANGES, "v1": files.write_v1}


def each_of(writers):
    return pytest.mark.parametrize("writer", writers.values(), ids=writers)


def chosen(keeps):
    """The kernels' sums, of the launches that pass. Each kernel is numbered on each device."""
    seen = Counter()
    numbered = [(each, seen.update([each[1::3]]) or seen[each[1::3]]) for each in sorted(RUN.kernels)]
    return sums(each for each, number in numbered if keeps(each, number))


@each_of(ALL)
def test_every_figure_of_a_kernel(writer):
    writer(RUN, "out")
    summary = analyze("out")
    whole = sum(each.end - each.start for each in RUN.kernels)
    assert (summary["dispatch_count"], summary["gpu_time_ns"]) == (60, whole)
    assert list(totals(summary).items()) == sorted(sums(RUN.kernels).items(), key=lambda item: -item[1][1])
    for row in summary["kernels"]:
        times = [each.end - each.start for each in RUN.kernels if each.name == row["name"]]
        p99 = statistics.quantiles(times, n=100, method="inclusive")[98]
        expected = [statistics.mean(times), statistics.median(times), p99, min(times), max(times), sum(times) / whole]
        keys = ["mean_ns", "median_ns", "p99_ns", "min_ns", "max_ns", "share"]
        assert [row[key] for key in keys] == pytest.approx(expected, rel=1e-12)
    assert {row["device"]: row["calls"] for row in summary["devices"]} == Counter(each.device for each in RUN.kernels)
    assert {row["pid"] for row in summary["processes"]} == {41}
    assert [warning for warning in summary["warnings"] if "whole microseconds" not in warning] == []


@each_of(WITH_RANGES)
def test_api_calls_markers_and_copies(writer):
    writer(RUN, "out")
    summary = analyze("out")
    assert totals(summary, "api_calls") == sums(RUN.hip + RUN.hsa)
    assert totals(summary, "markers") == sums(RUN.markers)
    assert totals(summary, "copies") == {"host to device": (2, 9000), "device to host": (1, 2000)}


@pytest.mark.parametrize("writer", [files.write_v2_csv, files.write_v2_json])
def test_rocprofv2_markers_nest_and_a_doubtful_pairing_is_flagged(writer):
    def marker(name, start, end):
        return files.Event(0, name, files.START + 1000 * start, files.START + 1000 * end)

    nested = [marker("outer", 0, 9), marker("inner", 2, 5)]
    writer(Run([], markers=nested), "nested")
    summary = analyze("nested")
    assert (totals(summary, "markers"), summary["warnings"]) == (sums(nested), [])
    writer(Run([], markers=[*nested, marker("mark", 3, 3)]), "marked")
    assert "a mark inside a range" in analyze("marked")["warnings"][0]


def test_a_dispatch_with_a_row_for_each_die_counts_once():
    rows = [f'{number},2,"k",100,107,{die},5\n' for number in range(3) for die in range(8)]
    header = "Dispatch_ID,GPU_ID,Kernel_Name,Start_Timestamp,End_Timestamp,XCC_Index,SQ_WAVES\n"
    assert totals(analyze(write("results_1.csv", header + "".join(rows)))) == {"k": (3, 21)}


@each_of(V3)
def test_a_copy_belongs_to_its_gpu_and_a_gpu_has_a_name(writer):
    writer(RUN, "out")
    summary = analyze("out", "--device", 3)
    assert totals(summary, "copies") == {"host to device": (1, 1000), "device to host": (1, 2000)}
    assert [(row["name"], row["attributes"]["architecture"]) for row in summary["devices"]] == [("Test GPU", "gfx942")]


@each_of(ALL)
def test_filters(writer):
    writer(RUN, "out")
    for flags, keeps in {
        "--kernel gemm<|^fill$": lambda each, _: each.name != RELU,
        r"--exclude-kernel \)$": lambda each, _: each.name == FILL,
        "--dispatch 1": lambda _, number: number == 1,
        "--dispatch 2:4 --dispatch 7": lambda _, number: number in (2, 3, 4, 7),
        "--skip-first 3 --device 3": lambda each, number: number > 3 and each.device == 3,
    }.items():
        assert totals(analyze("out", *flags.split())) == chosen(keeps), flags


@pytest.mark.parametrize("value", ["0", "-1", "abc", "1:0", "5:3", "1:", ":3", "1:2:3"])
def test_a_bad_dispatch_range_is_quoted(value):
    files.write_csv(RUN, "out")
    assert f"'{value}'" in aorta("analyze", "out", "--dispatch", value, status=2).stderr


def test_a_filter_that_matches_nothing_says_why():
    files.write_csv(RUN, "out")
    assert "The nearest names: relu" in aorta("analyze", "out", "--kernel", "Rellu").stderr
    pattern = re.search("use '(.*)'", aorta("analyze", "out", "--kernel", GEMM).stderr)[1]
    assert list(totals(analyze("out", "--kernel", pattern))) == [GEMM]
    assert "ran kernels: 2, 3" in aorta("analyze", "out", "--device", 0).stderr
    assert "often enough" in aorta("analyze", "out", "--dispatch", 999).stderr


def test_totals_alone_give_no_quantiles_and_refuse_launch_filters():
    files.write_stats(RUN, "out")
    summary = analyze("out", "--kernel", "relu")
    assert totals(summary) == {RELU: sums(RUN.kernels)[RELU]}
    assert summary["kernels"][0]["median_ns"] is None
    assert "only totals" in aorta("analyze", "out", "--dispatch", 1, status=1).stderr


SAME_RUN = [files.write_csv, files.write_stats, files.write_json, files.write_rocpd]


@pytest.mark.parametrize("pair", list(itertools.combinations(SAME_RUN, 2)), ids=lambda pair: pair[-1].__name__)
def test_two_formats_of_one_run_count_once(pair):
    for writer in pair:
        writer(RUN, "out")
    assert totals(analyze("out")) == sums(RUN.kernels)


def test_a_run_counts_once_in_two_folders_or_beside_its_gzip():
    files.write_rocpd(RUN, "out/database")
    compressed(files.write_csv, "gzip")(RUN, "out/converted")
    files.write_csv(RUN, "out/converted")
    summary = analyze("out", "out/converted/41_kernel_trace.csv")
    assert (totals(summary), totals(summary, "markers")) == (sums(RUN.kernels), sums(RUN.markers))


def test_replayed_passes_count_once_and_processes_add_up():
    for number, ns in [(1, 100), (2, 200), (10, 300)]:
        for pid in (1, 2):
            files.write_csv(Run(events([("k", ns + pid)]), pid=10 * number + pid), f"out/pmc_{number}/node")
    summary = analyze("out")
    assert totals(summary) == {"k": (2, 203)}
    assert [(row["host"], row["pid"]) for row in summary["processes"]] == [("node", 11), ("node", 12)]
    assert "3 passes" in summary["warnings"][0]


def test_one_json_file_can_hold_several_processes():
    runs = [Run(events([("a", 5)]), pid=1), Run(events([("b", 7)]), pid=2)]
    write("merged.json", json.dumps({"rocprofiler-sdk-tool": [files.json_process(run) for run in runs]}))
    summary = analyze("merged.json")
    assert [(row["pid"], row["total_ns"]) for row in summary["processes"]] == [(1, 5), (2, 7)]
    assert totals(summary) == {"a": (1, 5), "b": (1, 7)}


@each_of(V3)
def test_a_kernel_has_one_name(writer):
    names = ["_Z4axpyPf", "_Z4axpyPf.kd", "axpy(float*) [clone .kd]", "axpy(float*) (.kd)"]
    writer(Run(events((name, 10) for name in names)), "out")
    assert totals(analyze("out")) == {"axpy(float*)": (4, 40)}


def test_a_barrier_packet_is_no_kernel():
    text = (
        '"Name","Calls","TotalDurationNs","AverageNs","Percentage"\n"<barrier packet>",9,90,10,90\n"k.kd",1,10,10,10\n'
    )
    summary = analyze(write("results.stats.csv", text))
    assert (totals(summary), summary["gpu_time_ns"], summary["warnings"]) == ({"k": (1, 10)}, 10, [])


@each_of(ALL)
def test_files_are_recognised_by_content(writer):
    writer(Run(RUN.kernels), "out")
    wanted = [path for path in Path("out").iterdir() if "agent" not in path.name and "hcc" not in path.name]
    wanted[0].rename("renamed")
    assert totals(analyze("renamed")) == sums(RUN.kernels)


def test_among_hundreds_of_files_named_alike_each_is_known_by_its_content():
    for number in range(1, 300):
        write(f"out/{number}.out", trace([("k", number)]))
    write("out/150.out", "no trace")
    job = Job()
    job.launch("other", 7000)
    write("out/200.out", kineto(job))
    assert totals(analyze("out")) == {"k": (297, sum(range(300)) - 150 - 200), "other": (1, 7000)}


@pytest.mark.slow
def test_ten_thousand_files_need_few_descriptors():
    for pid in range(1, 10_001):
        write(f"out/node{pid % 7}/{pid}_kernel_trace.csv", trace([("k", pid)]))
    limit = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (256, 256))
    summary = json.loads(aorta("analyze", "out", "--format", "json", preexec_fn=limit).stdout)
    assert totals(summary) == {"k": (10_000, 10_000 * 10_001 // 2)}
    assert len(summary["processes"]) == 10_000


@pytest.mark.slow
def test_a_large_trace_has_exact_totals_and_quantiles_within_one_percent():
    dice = random.Random(2)
    times = [int(dice.lognormvariate(9, 1)) + 1 for _ in range(520_000)]
    rows = (f'"k",{10**7 + at},{10**7 + at + ns}\n' for at, ns in enumerate(times))
    write("kernel_trace.csv", '"Kernel_Name","Start_Timestamp","End_Timestamp"\n' + "".join(rows))
    (row,) = analyze("kernel_trace.csv")["kernels"]
    times.sort()
    assert (row["calls"], row["total_ns"], row["min_ns"], row["max_ns"]) == (len(times), sum(times), *times[::519_999])
    assert [row["median_ns"], row["p99_ns"]] == pytest.approx([times[260_000], times[514_800]], rel=0.01)
    assert row["quantiles_approximate"]
