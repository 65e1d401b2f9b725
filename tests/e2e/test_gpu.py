"""The collectors, the payloads, live operators and a profiled server, on a real NVIDIA GPU."""

import csv
import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import (
    PAYLOADS,
    RUN,
    SOURCE,
    analyze,
    aorta,
    cautions,
    cells,
    load,
    matrix,
    metrics,
    record,
    result,
    sweep,
    totals,
    write,
)
from launching import torchrun

pytestmark = pytest.mark.usefixtures("gpu_turn")
needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")
needs_ncu = pytest.mark.skipif(not shutil.which("ncu"), reason="needs Nsight Compute")
needs_nsys = pytest.mark.skipif(not shutil.which("nsys"), reason="needs Nsight Systems")
GEMM = str(PAYLOADS / "hip-gemm-cuda")
ROOFLINE = str(PAYLOADS / "roofline-cuda")
TRAIN = [sys.executable, str(PAYLOADS / "train.py"), "--steps", "5"]


def summary(cell="default"):
    return record(cell)["aorta"]["collections"][0]["summary"]


def notes():
    return " ".join(record()["aorta"]["notes"])


def test_gemm_has_23_calls_and_no_complaint():
    sweep(None, "--strict", collect=["cupti"], command=[GEMM, 512, 20])
    assert [(row["name"], row["calls"]) for row in summary()["kernels"]] == [("sgemm_tiled", 23)]
    assert summary()["devices"][0]["name"].startswith("NVIDIA")
    assert notes() == ""


@pytest.mark.alone
def test_mean_agrees_with_the_payloads_own_events():
    sweep(None, "--strict", collect=["cupti"], command=[GEMM, 4096, 20], metrics={"own": r"mean_kernel_ms=(\S+)"})
    print("cupti and events, in ms:", summary()["kernels"][0]["mean_ns"] / 1e6, metrics()["own"])
    assert summary()["kernels"][0]["mean_ns"] / 1e6 == pytest.approx(metrics()["own"], rel=0.05)


@needs_torch
@pytest.mark.alone
@pytest.mark.parametrize("collect", [["torch"], {"cupti": {"trace": "kernel,memory_copy,api"}}], ids=["torch", "cupti"])
def test_each_planted_slowdown_gets_its_cause(collect):
    known = dict(pageable="copy", bytes="copy", loader="host", wait="sync", tiny="launch", gather="kernel")
    command = [sys.executable, str(PAYLOADS / "planted.py"), "{plant}"]
    sweep(None, "--strict", collect=collect, command=command, params={"plant": ["clean", *known]})
    print(*(each["text"] for each in matrix()["conclusions"]), sep="\n")
    assert [each["causes"][0]["cause"] for each in matrix()["conclusions"]] == list(known.values())


def test_children_and_ranks_are_kept_apart():
    sweep(f"RANK=0 {GEMM} 256 5 & RANK=1 {GEMM} 256 7; wait", "--strict", collect=["cupti"])
    assert [(row["rank"], row["calls"]) for row in summary()["processes"]] == [(0, 8), (1, 10)]


def test_a_storm_loses_nothing_and_memory_stays_flat():
    sweep(
        None,
        "--strict",
        collect=["cupti", "timing"],
        params={"n": [100_000, 3_000_000]},
        command=[str(PAYLOADS / "launch-storm-cuda"), "{n}"],
    )
    assert metrics("n_3000000")["cupti_kernel_count"] == 3_001_000
    assert metrics("n_3000000")["peak_memory_mib"] < metrics("n_100000")["peak_memory_mib"] + 100


@pytest.mark.alone
def test_a_killed_trial_keeps_most_of_its_kernels():
    sweep(f"timeout -s KILL 6 {GEMM} 4096 1000000", collect=["cupti"])
    print("GPU ms kept of a 6 s run:", metrics()["cupti_gpu_time_ms"])
    assert metrics()["cupti_gpu_time_ms"] > 2500
    assert "ended by a signal" in notes()


@pytest.mark.alone
def test_the_slowed_kernel_is_named_first():
    aorta(
        "sweep",
        "run",
        "--recipe",
        SOURCE / "recipes/kernel-mix.yaml",
        "--output",
        "out",
        "--",
        PAYLOADS / "kernel-mix-cuda",
        "{stride}",
        status=4,
    )
    results = matrix("out/kernel-mix")
    assert [each["kernels"][0]["name"] for each in results["attributions"]] == ["gather", "gather"]
    assert all(each["verdict"] == "worse" and "that is gather" in each["text"] for each in results["conclusions"])


@needs_torch
def test_each_dtype_has_its_own_library_kernel_and_the_filter_narrows_them():
    keys = {
        "params": {"t": ["float32", "float16", "bfloat16"]},
        "command": [sys.executable, str(PAYLOADS / "matmul.py"), "--dtype", "{t}"],
    }
    sweep(None, "--strict", collect=["cupti"], **keys)
    top = {name: cell["kernels"][0] for name, cell in cells().items()}
    print(top)
    assert len({kernel["name"] for kernel in top.values()}) == 3
    assert {kernel["calls"] for kernel in top.values()} == {23}
    assert {each["kernels"][0]["change"] for each in matrix()["attributions"]} == {"replaced"}
    name = top["t_float16"]["name"]
    assert list(totals(analyze(RUN, "--kernel", name[:30]))) == [name]


@needs_torch
def test_counts_equal_torch_profilers():
    subprocess.run([*TRAIN, "--torch-profiler", "theirs.json"], check=True)
    sweep(None, "--strict", collect=["cupti"], command=TRAIN)
    ours = {name: calls for name, (calls, _) in totals(summary()).items()}
    print("launches and kernels:", sum(ours.values()), len(ours))
    assert ours == load("theirs.json")


@needs_torch
def test_sharing_with_torch_profiler_is_reported():
    sweep(None, "--strict", collect=["cupti"], command=[*TRAIN, "--torch-profiler", "shared.json"])
    assert "torch.profiler" in notes()
    assert "cupti_gpu_time_ms" not in metrics()


@needs_torch
def test_graphs_ranges_copies_and_api_calls():
    write(
        "graph.py",
        """import torch
x = torch.ones(1024).cuda()
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    x.sin_()
with torch.cuda.nvtx.range("replays"):
    for _ in range(7):
        graph.replay()
x.cpu()
""",
    )
    sweep(
        None,
        "--strict",
        collect={"cupti": {"trace": "kernel,memory_copy,api,marker"}},
        command=[sys.executable, "graph.py"],
        report=["perfetto"],
    )
    assert [row["calls"] for row in summary()["kernels"] if "sin_kernel" in row["name"]] == [7]
    assert totals(summary(), "markers")["replays"][0] == 1
    assert totals(summary(), "api_calls")["cudaGraphLaunch"][0] == 7
    assert {row["name"]: row["bytes"] for row in summary()["copies"]}["device to host"] == 4096
    assert any("grid" in event.get("args", {}) for event in load(RUN / "trace.perfetto.json")["traceEvents"])


@needs_torch
@pytest.mark.alone
def test_proton_and_cupti_agree_on_a_triton_kernel():
    command = [sys.executable, str(PAYLOADS / "add.py")]
    times = []
    for collector in ("proton", "cupti"):
        sweep(None, "--strict", collect=[collector], command=command)
        assert metrics()[f"{collector}_top_kernels"] == ["add_vectors"]
        assert metrics()[f"{collector}_kernel_count"] == 20
        times.append(metrics()[f"{collector}_gpu_time_ms"])
    print("proton and cupti, in ms:", times)
    assert times[0] == pytest.approx(times[1], rel=0.1)


@needs_torch
@pytest.mark.parametrize("collector", ["cupti", "torch", pytest.param("nsys", marks=needs_nsys)])
def test_a_profiled_server_gives_each_trial_its_own_kernels(collector):
    write(
        "server.py",
        """import http.server, sys, torch
x = torch.ones(1024, device="cuda").sin_()
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        for _ in range(int(self.path[1:])):
            x.sin_()
        torch.cuda.synchronize()
        self.send_response(200)
        self.end_headers()
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
""",
    )
    service = {"command": [sys.executable, "server.py", "{port}"], "ready": {"http": "http://127.0.0.1:{port}/7"}}
    fetch = "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])"
    client = [sys.executable, "-c", fetch, "http://127.0.0.1:{port}/30"]
    sweep(None, "--strict", collect=[collector], service=service, command=client, warmup=1)
    assert [("sin_kernel" in row["name"], row["calls"]) for row in summary()["kernels"]] == [(True, 30)], notes()
    assert "not all CUDA events" not in notes()


@needs_nsys
@pytest.mark.parametrize("launches", [20, 1_000_000], ids=["to its end", "to a timeout"])
def test_nsys_has_the_kernels_of_a_command_that_runs(launches):
    sweep(None, collect=["nsys"], command=[GEMM, 2048, launches], timeout_per_trial=20, kill_grace_sec=60)
    calls = [row["calls"] for row in summary()["kernels"] if row["name"] == "sgemm_tiled"]
    assert calls == [23] if launches == 20 else sum(calls) > 100, notes()


@needs_nsys
def test_a_program_can_start_others_to_save_its_work_once_nsys_has_been_stopped():
    shell = f"trap 'sleep 1; cp recipe.json saved; exit' TERM; {GEMM} 256 5; sleep 600 & wait"
    sweep(shell, collect=["nsys"], timeout_per_trial=15, kill_grace_sec=60)
    assert Path("saved").exists()
    assert [row["calls"] for row in summary()["kernels"]] == [8]


@needs_nsys
@needs_torch
def test_nsys_has_the_kernels_of_a_forked_worker_if_asked():
    work = "import torch; x = torch.ones(1024, device='cuda'); [x.sin_() for _ in range(30)]; torch.cuda.synchronize()"
    parent = f"import os; os.wait() if os.fork() else exec({work!r}, {{}})"
    sweep(None, "--strict", collect={"nsys": {"forks": True}}, command=[sys.executable, write("fork.py", parent).name])
    assert [row["calls"] for row in summary()["kernels"] if "sin_kernel" in row["name"]] == [30], notes()


@needs_nsys
@needs_torch
@pytest.mark.parametrize("end", ["os._exit(0)", *(f"os.kill(os.getpid(), {number})" for number in (9, 11, 15))])
def test_nsys_has_the_kernels_of_a_program_that_ends_abruptly_or_says_that_it_may_not(end):
    work = "x = torch.ones(1024, device='cuda'); [x.sin_() for _ in range(100_000)]; torch.cuda.synchronize()"
    sweep(None, collect=["nsys"], command=[sys.executable, "-c", f"import os, torch; {work}; {end}"])
    calls = sum(row["calls"] for row in summary()["kernels"] if "sin_kernel" in row["name"])
    print(calls, notes())
    assert calls == 100_000 or "not all CUDA events" in notes() or "holds no GPU kernel" in notes()


@pytest.mark.alone
def test_more_work_takes_more_energy_and_fails_the_gate():
    keys = {"params": {"n": [100, 300]}, "command": [GEMM, 4096, "{n}"], "trials": 3}
    sweep(None, "--objective", "energy_j", "--fail-on-regression", collect=["telemetry"], status=4, **keys)
    less, more = (metrics(cell) for cell in ("n_100", "n_300"))
    print(less, more)
    assert 2 < more["energy_j"] / less["energy_j"] < 3.3  # the start costs the same
    assert "another process" not in cautions()


@needs_torch
@pytest.mark.alone
def test_gpu_memory_is_the_commands_own_and_a_stranger_is_a_caution():
    hold = "import sys, time, torch; x = torch.empty(int(sys.argv[1]) << 30, dtype=torch.uint8, device='cuda'); "
    neighbour = [sys.executable, "-uc", hold + "print(); sys.stdin.read()", "8"]
    with subprocess.Popen(neighbour, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as stranger:
        stranger.stdout.readline()
        command = [sys.executable, "-c", hold + "time.sleep(1)", "{gib}"]
        sweep(None, "--strict", collect=["telemetry"], params={"gib": [1, 5]}, command=command)
    small, large = (metrics(cell)["peak_gpu_memory_mib"] for cell in ("gib_1", "gib_5"))
    print("MiB with 1 and 5 GiB allocated:", small, large)
    assert 1024 < small < 2048
    assert large - small == pytest.approx(4096, abs=16)
    assert "another process was on GPU" in cautions()


def test_doctor_finds_the_gpu():
    assert shutil.which("nvidia-smi")
    report = aorta("doctor").stdout
    assert "ok   NVIDIA" in report
    assert "ok   cupti" in report
    assert ("ok   ncu" in report) or not shutil.which("ncu")


@pytest.mark.alone
def test_check_gpu_passes():
    report = aorta("check-gpu", *([] if shutil.which("nvcc") else ["--payload", GEMM])).stdout
    print(report)
    assert report.endswith("Result: passed\n")


@needs_torch
def test_operators_account_for_the_training_payloads_kernel_time():
    sweep(None, "--strict", "--operators", collect=["cupti"], command=TRAIN)
    print("share of kernel time under an operator:", summary()["operator_coverage"])
    assert summary()["operator_coverage"] >= 0.95
    calls = {row["name"]: row["calls"] for row in summary()["operator_totals"]}
    assert calls["aten::embedding"] == 10  # 5 steps after 5 of warm-up
    assert {"aten::linear", "AddmmBackward0", "Optimizer.step#AdamW.step"} <= set(calls)
    assert notes() == ""


@needs_torch
def test_a_triton_launch_is_an_operator():
    sweep(None, "--strict", "--operators", collect=["cupti"], command=[sys.executable, str(PAYLOADS / "add.py")])
    assert [(row["path"], row["calls"]) for row in summary()["operators"]] == [("triton.JITFunction.add_vectors", 20)]


@needs_torch
def test_operators_follow_threads_and_survive_forked_loaders():
    write(
        "threads.py",
        """import threading, torch
x = torch.ones(1024, device="cuda")
worker = threading.Thread(target=lambda: [x.cos() for _ in range(3)])
worker.start()
worker.join()
for batch in torch.utils.data.DataLoader(torch.ones(4, 8), num_workers=2):
    batch.cuda().sin()
torch.cuda.synchronize()
""",
    )
    sweep(None, "--strict", "--operators", collect=["cupti"], command=[sys.executable, "threads.py"])
    calls = {row["name"]: row["calls"] for row in summary()["operator_totals"]}
    assert (calls["aten::cos"], calls["aten::sin"]) == (3, 4)
    assert notes() == ""


@needs_torch
def test_two_torchrun_ranks_on_one_gpu_are_profiled_separately():
    write(
        "ranks.py",
        """import torch, torch.distributed as ranks
ranks.init_process_group("gloo")
x = torch.ones(1 << 20).cuda()
for _ in range(10 * (ranks.get_rank() + 1)):
    x.sin_()
ranks.all_reduce(x)
torch.cuda.synchronize()
ranks.destroy_process_group()
""",
    )
    sweep(None, "--strict", "--launcher", torchrun(2), collect=["cupti"], command=["ranks.py"])
    assert [(row["rank"], row["calls"]) for row in summary()["processes"]] == [(0, 10), (1, 20)]
    assert len({path.parent for path in RUN.rglob("*.aorta-cupti")}) == 2


@needs_nsys
@needs_torch
def test_torchrun_ranks_that_hang_time_out_and_keep_their_kernels_under_nsys():
    work = "x = torch.ones(1024, device='cuda'); [x.sin_() for _ in range(30)]; torch.cuda.synchronize()"
    write("hangs.py", f"import time, torch; {work}; time.sleep(600)")
    keys = {"launcher": torchrun(2), "timeout_per_trial": 40, "kill_grace_sec": 60}
    sweep(None, collect=["nsys"], command=["hangs.py"], **keys)
    assert (result()["failure_detectors_fired"], result()["error_detectors_fired"]) == ([], ["tier1:timeout"])
    assert [(row["rank"], row["calls"]) for row in summary()["processes"]] == [(0, 31), (1, 31)]


@pytest.fixture(scope="module")
def ceilings(tmp_path_factory):
    """A function, so that it first runs when its test has the GPU alone."""
    path = tmp_path_factory.mktemp("ceilings") / "roofline.csv"

    def measured():
        if not path.exists():
            aorta("roofline", "--output", path)
        return path

    return measured


@needs_torch
@pytest.mark.alone
def test_measured_bandwidth_is_that_of_a_device_to_device_copy(ceilings):
    copy = """import torch
a, b = (torch.rand(1 << 29, device="cuda") for _ in "ab")
start, end = (torch.cuda.Event(enable_timing=True) for _ in "ab")
b.copy_(a)
start.record()
for _ in range(20):
    b.copy_(a)
end.record()
end.synchronize()
print(20 * 2 * a.nbytes / start.elapsed_time(end) / 1e6)
"""
    theirs = float(subprocess.run([sys.executable, "-c", copy], stdout=subprocess.PIPE, check=True).stdout)
    (ours,) = csv.DictReader(ceilings().read_text().splitlines())
    print("the roofline's bandwidth and PyTorch's copy, in GB/s:", ours["HBMBw"], theirs)
    assert float(ours["HBMBw"]) == pytest.approx(theirs, rel=0.1)


@needs_ncu
@pytest.mark.alone
def test_a_copy_is_memory_bound_and_counters_confirm_each_ceiling(ceilings):
    collect = {"ncu": {"launches_per_kernel": 1}}
    sweep(None, "--strict", "--ceilings", ceilings(), collect=collect, command=[ROOFLINE])
    kernels = {row["name"]: row for row in summary()["kernels"]}
    assert kernels["stream_copy"]["roofline"]["bound"] == "memory"
    assert kernels["vector_f32"]["roofline"]["bound"] == "compute"
    # The payload counts its own work and times it with events. The hardware's counters and ncu's times must agree.
    (peaks,) = csv.DictReader(ceilings().read_text().splitlines())
    for kernel, column, ids in [
        ("stream_copy", "HBMBw", ["dram_read_bw", "dram_write_bw"]),
        ("reread_l1", "L1Bw", ["l1_cache_bw"]),
        ("reread_lds", "LDSBw", ["shared_memory_bw"]),
        ("vector_f16", "FP16Flops", ["fp16_flops"]),
        ("vector_f32", "FP32Flops", ["fp32_flops"]),
        ("vector_f64", "FP64Flops", ["fp64_flops"]),
        ("matrix_f16", "MFMAF16Flops", ["tensor_flops_fp16"]),
        ("matrix_bf16", "MFMABF16Flops", ["tensor_flops_bf16"]),
        ("matrix_tf32", "MFMATF32Flops", ["tensor_flops_tf32"]),
        ("matrix_f64", "MFMAF64Flops", ["tensor_flops_fp64"]),
        ("reread_l2", "L2Bw", ["l2_cache_bw"]),
    ]:
        counted = sum(kernels[kernel]["metrics"][name]["value"] for name in ids)
        print(column, peaks[column], "and by counters", round(counted))
        assert counted == pytest.approx(float(peaks[column]), rel=0.15)


@needs_ncu
@needs_torch
@pytest.mark.alone
def test_a_large_gemm_is_compute_bound(ceilings):
    command = [
        sys.executable,
        str(PAYLOADS / "matmul.py"),
        "--size=4096",
        "--dtype=bfloat16",
        "--iters=1",
        "--warmup=0",
    ]
    sweep(None, "--strict", "--ceilings", ceilings(), "--data-type", "bf16", collect=["ncu"], command=command)
    point = summary()["kernels"][0]["roofline"]
    print(point)
    assert (point["bound"], point["unit"]) == ("compute", "matrix")
    assert point["flops"] == pytest.approx(2 * 4096**3, rel=0.02)
    assert point["peak_gflops"] / 2 < point["gflops"] < point["peak_gflops"]


@needs_ncu
@pytest.mark.alone
def test_ncu_has_every_defined_counter_and_shows_why_gather_slowed():
    sets = "speed_of_light,memory,instruction_mix,launch_stats"
    options = {"sets": sets, "kernel_include_regex": "gather|nothing", "launches_per_kernel": 2}
    command = [str(PAYLOADS / "kernel-mix-cuda"), "{stride}", "1"]
    sweep(None, "--strict", collect={"ncu": options}, params={"stride": [1, 9]}, command=command)
    for cell, sectors in ("stride_1", 4), ("stride_9", 32):
        (kernel,) = summary(cell)["kernels"]
        assert (kernel["name"], kernel["calls"]) == ("gather", 2)
        assert kernel["metrics"]["global_load_sectors_request"]["value"] == pytest.approx(sectors)
        assert summary(cell)["kernels_before_filter"] == 1
        assert kernel["metrics"]["grid_size"]["value"] == 2**25
        assert [gap for gap in summary(cell)["missing_metrics"].values() if "lacks" in gap["reason"]] == []


@needs_ncu
@pytest.mark.alone
def test_kernels_that_take_turns_are_each_profiled_as_often_as_asked():
    options = {"metrics": "dram_read_bytes", "launches_per_kernel": 2}
    sweep(None, "--strict", collect={"ncu": options}, command=[str(PAYLOADS / "kernel-mix-cuda"), "1", "1"])
    calls = {row["name"]: row["calls"] for row in summary()["kernels"]}
    assert calls == {"fill": 2, "gather": 2, "scale": 2, "polynomial": 2}
