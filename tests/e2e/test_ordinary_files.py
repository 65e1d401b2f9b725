"""Files as they really turn up: compressed, after a program's own output, in parts, and from behind device masks."""

import json
import shutil
import sqlite3
import struct
import tarfile
from pathlib import Path

import pytest
from harness import SOURCE, analyze, aorta, compress, trace, write
from trace_files import kineto, nsys_gpu_trace, training, write_nsys_export, xplane

SAMPLES = SOURCE / "samples"
JOB = training()
NCU_LABELS = '"ID","Process ID","Process Name","Host Name","Kernel Name","Device","CC"'
WRITERS = {
    "t.pt.trace.json": lambda path: write(path, kineto(JOB)),
    "t.xplane.pb": lambda path: write(path, xplane(JOB)),
    "r.sqlite": lambda path: write_nsys_export(JOB, path),
    "r_cuda_gpu_trace.csv": lambda path: write(path, nsys_gpu_trace(JOB)),
    "matmul-bf16.csv": lambda path: shutil.copy(SAMPLES / path, path),
    "hip-gemm.aorta-cupti": lambda path: shutil.copy(SAMPLES / path, path),
    "triton-add.hatchet": lambda path: shutil.copy(SAMPLES / path, path),
}


def sums(*paths):
    summary = analyze(*paths)
    return summary["dispatch_count"], summary["gpu_time_ns"]


def devices(path):
    return {row["device"]: (row["name"], row["calls"]) for row in analyze(path)["devices"]}


def ncu_section(metric, unit, value, pid=7):
    header = NCU_LABELS + ',"Section Name","Metric Name","Metric Unit","Metric Value"'
    return f'{header}\n"0","{pid}","app","box","scale","0","9.0","s","{metric}","{unit}","{value}"\n'


@pytest.mark.parametrize("tool", ["gzip", "zstd"])
@pytest.mark.parametrize("name", WRITERS)
def test_every_reader_takes_compressed_files(name, tool, tmp_path, monkeypatch):
    WRITERS[name](name)
    expected = sums(name)
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    assert sums(compress(name, tool)) == expected and not list((tmp_path / "scratch").iterdir())


def test_zstd_in_several_frames_or_cut_short():
    text = trace([(f"k{number}", 7) for number in range(20000)])
    parts = [compress(write(name, part), "zstd").read_bytes() for name, part in [("a", text[:999]), ("b", text[999:])]]
    assert sums(write("joined.csv.zst", b"".join(parts))) == (20000, 140000)
    summary = analyze(write("cut.csv.zst", b"".join(parts)[:-9]))
    assert 0 < summary["dispatch_count"] < 20000 and "compressed data is cut short" in summary["warnings"][0]


def test_an_unpacked_copy_is_read_again_by_reporters_and_never_named():
    packed = compress(write("cut.aorta-cupti", (SAMPLES / "hip-gemm.aorta-cupti").read_bytes()), "gzip")
    aorta("analyze", packed, "--report", "perfetto", "--output", "out")
    assert any(b"sgemm_tiled" in path.read_bytes() for path in Path("out").rglob("*.json"))
    damaged = compress(write("bad.aorta-cupti", b"aorta-cupti 1\n\0\0" + b"\xff" * 16), "zstd")
    assert f": {damaged} is damaged" in aorta("analyze", damaged, status=1).stderr


@pytest.mark.parametrize("header", [{}, {"schemaVersion": 1}], ids=["bare", "with a header"])
def test_a_trace_of_pytorch_that_starts_with_hip_calls(header):
    def event(category, name, **arguments):
        return {"ph": "X", "cat": category, "name": name, "pid": 0, "tid": 0, "ts": 100, "dur": 6, "args": arguments}

    calls = [event("cuda_runtime", "hipGetDevice", cid=21, correlation=1)] * 3000
    events = [*calls, event("kernel", "axpy", device=0, stream=0, correlation=2)]
    assert sums(write("t.json", json.dumps({**header, "traceEvents": events}))) == (1, 6000)


@pytest.mark.parametrize("lines", [30, 40000])
@pytest.mark.parametrize(
    ("name", "table", "expected"),
    [
        ("ncu.log", ncu_section("Duration", "us", 5), (1, 5000)),
        ("nsys.log", 'Time (%),Total Time (ns),Instances,Name\n100.0,900,3,"k"\n', (3, 900)),
        ("k_kernel_trace.csv", trace([("k", 7)] * 2), (2, 14)),
    ],
    ids=["ncu", "nsys", "rocprofv3"],
)
def test_a_table_is_found_after_any_amount_of_output(name, table, expected, lines):
    assert sums(write(name, "step 1: loss 0.51, 1200 tokens per second\n" * lines + table)) == expected


@pytest.mark.parametrize("form", ["capitals", "blanks", "reversed", "bare CR"])
def test_an_ncu_table_as_a_spreadsheet_saves_it(form):
    rows = [line.replace('"', "").split(",") for line in ncu_section("Duration", "us", 5).splitlines()]
    if form == "capitals":
        rows[0] = [heading.upper() for heading in rows[0]]
    lines = [(", " if form == "blanks" else ",").join(row[::-1] if form == "reversed" else row) for row in rows]
    assert sums(write("n.csv", ("\r" if form == "bare CR" else "\n").join([*lines, ""]))) == (1, 5000)


def test_archives_and_notes_that_hold_a_table_are_not_read():
    write("out/run.csv", ncu_section("Duration", "us", 5))
    with tarfile.open("out/old.tar.gz", "w:gz") as archive:
        archive.add(write("old.csv", "\n" + ncu_section("Duration", "us", 9, pid=8)))
    write("out/NOTES.md", "words\n" * 30 + 'Time (%),Total Time (ns),Instances,Name\n100.0,900,3,"k"\n')
    assert sums("out") == (1, 5000)


def test_a_table_straight_after_a_progress_bar():
    bar = "step\n" * 30 + "\r 10%|#  |\r100%|###|\r"
    assert sums(write("n.log", bar + 'Time (%),Total Time (ns),Instances,Name\n100.0,900,3,"k"\n')) == (3, 900)


def test_a_compressed_file_beside_its_plain_copy_counts_once_and_can_be_named():
    data = (SAMPLES / "hip-gemm.aorta-cupti").read_bytes()
    packed = compress(write("out/t.aorta-cupti", data), "zstd")
    assert sums(write("out/t.aorta-cupti", data)) == sums(packed) == sums("out")
    write("out/cut.zst", packed.read_bytes()[:-20])
    assert "cut.zst: the compressed data is cut short" in analyze("out")["warnings"][0]


def test_two_ncu_runs_with_the_same_ids_stay_apart_though_some_times_are_equal():
    for name, last in [("a", 3), ("b", 4)]:
        second = ncu_section("Duration", "us", last).splitlines()[1].replace('"0"', '"1"', 1)
        write(f"runs/{name}.csv", ncu_section("Duration", "us", 2) + second + "\n")
    assert sums("runs") == (4, 11000)


def test_the_sections_of_an_ncu_report_are_one_launch_and_another_run_is_another():
    write("report/a.csv", ncu_section("Achieved Occupancy", "%", 41.5))
    write("report/b.csv", ncu_section("Duration", "us", 6.75))
    write("report/c.csv", ncu_section("Duration", "ns", "6,752"))
    assert sums("report") == (1, 6752)
    write("report/d.csv", ncu_section("Duration", "us", 9))
    write("report/e.csv", ncu_section("Duration", "us", 6.75, pid=8))
    assert sums("report") == (3, 22502)


@pytest.mark.parametrize("name", ["0.2_Dispatch_List.csv", "pmc_dispatch_info.csv"])
def test_a_list_of_dispatches_neither_displaces_nor_repeats_a_table_with_times(name):
    write(f"load/{name}", "Dispatch_ID,Kernel_Name,GPU_ID\n0,axpy,2\n")
    assert sums("load")[0] == 1
    write("load/pmc_perf.csv", "Dispatch_ID,Kernel_Name,GPU_ID,Start_Timestamp,End_Timestamp\n0,axpy,2,1000,3000\n")
    assert sums("load") == (1, 2000)


def masked_export(path, cards_by_pid):
    """Each process runs as many kernels on its device 0 as its id says."""
    write(path, b"")
    with sqlite3.connect(path) as database:
        database.executescript("""
            CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
            CREATE TABLE TARGET_INFO_GPU (id, name, busLocation, cuDevice);
            CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid);
            CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (
                start, end, globalPid, deviceId, streamId, correlationId, demangledName);
            INSERT INTO StringIds VALUES (1, 'work');
            INSERT INTO TARGET_INFO_GPU VALUES (0, 'second', '0000:02', 1), (1, 'first', '0000:01', 0);""")
        for pid, card in cards_by_pid.items():
            database.execute("INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (?, 0, ?)", (card, pid))
            rows = [(100 * pid + 10 * at, 100 * pid + 10 * at + 5, pid << 24, at) for at in range(pid)]
            database.executemany("INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (?, ?, ?, 0, 7, ?, 1)", rows)
    database.close()
    return path


def test_nsys_devices_are_cards_within_an_export_and_across_exports():
    assert devices(masked_export("one.sqlite", {1: 0, 2: 1, 4: 1})) == {0: ("first", 6), 1: ("second", 1)}
    masked_export("ranks/a.sqlite", {2: 1})
    masked_export("ranks/b.sqlite", {3: 0})
    assert devices("ranks") == {0: ("first", 2), 1: ("second", 3)}


@pytest.mark.parametrize(("cards", "calls"), [(b"AB", [1, 1]), (b"AA", [2])])
def test_cupti_devices_are_cards_even_if_the_kernels_come_first(cards, calls):
    def entry(kind, payload):
        return struct.pack("<II", kind, len(payload)) + payload

    for pid, card in enumerate(cards, 1):
        entries = [
            entry(1, struct.pack("<Ii", pid, -1) + b"host"),
            entry(2, struct.pack("<II", 0, 1) + b"work"),
            entry(4, struct.pack("<QQ10I", 100 * pid, 101 * pid, *[0] * 10)),
            entry(12, struct.pack("<I", 0) + bytes([card] * 16)),
            entry(3, struct.pack("<4I", 0, 9, 0, 132) + b"H100"),
            entry(11, b""),
        ]
        write(f"run/{pid}.aorta-cupti", b"aorta-cupti 1\n\0\0" + b"".join(entries))
    assert [count for _, count in devices("run").values()] == calls


@pytest.mark.parametrize(("models", "name"), [(["MI300X"], "MI300X"), (["MI300X", "MI210"], "")])
def test_a_gpu_that_pytorch_lists_under_another_number_is_named_if_there_is_one_model(models, name):
    kernel = {"ph": "X", "cat": "kernel", "name": "k", "pid": 2, "tid": 0, "ts": 100, "dur": 6, "args": {"device": 2}}
    listed = [{"id": number, "name": model} for number, model in enumerate(models)]
    assert devices(write("t.json", json.dumps({"deviceProperties": listed, "traceEvents": [kernel]}))) == {2: (name, 1)}


def test_a_gpu_does_not_take_its_name_from_another_recording():
    kernel = {"ph": "X", "cat": "kernel", "name": "k", "pid": 7, "tid": 0, "ts": 100, "dur": 6, "args": {"device": 7}}
    write("both/t.json", json.dumps({"deviceProperties": [{"id": 7, "name": "H200"}], "traceEvents": [kernel]}))
    write("both/t_kernel_trace.csv", trace([("k", 7)]))
    assert sorted(name for name, _ in devices("both").values()) == ["", "H200"]
