"""Modules, sources and shapes; kinds of step; ranks; and records that are missing or cannot be right."""

import json

import pytest
from harness import analyze, aorta, write
from test_schemas import validate
from trace_files import ADD, GEMM, Job, kineto

PREFILL, DECODE = "execute_context_2(2048)_generation_0(0)", "execute_context_0(0)_generation_32(32)"
NCCL = "ncclDevKernel_AllReduce_Sum_bf16_RING_LL"


def nested(job, names, work):
    job.within(names[0], (lambda: nested(job, names[1:], work)) if names[1:] else work, "python_function")


def model_trace():
    job = Job()
    inputs = {"Input Dims": [[1000, 1000], [1000, 1000]], "Input type": ["c10::BFloat16"] * 2, "Sequence number": 7}
    frames = ["train.py(3): main", "nn.Module: Net_0", "net.py(8): forward", "nn.Module: Linear_0"]
    forward = lambda: job.within("aten::mm", lambda: job.launch(GEMM, 10_000), **inputs)  # noqa: E731
    nested(job, [*frames, "torch/nn/modules/linear.py(130): forward"], forward)
    nested(job, frames[:1], lambda: job.launch(ADD, 500))
    backward = "autograd::engine::evaluate_function: MmBackward0"
    job.within(backward, lambda: job.launch(GEMM, 20_000), **{"Sequence number": 7})
    devices = '"deviceProperties": [{"id": 0, "name": "Acme 1"}], "traceEvents"'
    return write("model.json", kineto(job).replace('"traceEvents"', devices))


def test_backward_kernels_count_where_the_users_code_called_the_forward_ones():
    summary = validate("analyze", analyze(model_trace(), "--by", "source"))
    assert {(row["function"], row["total_ns"]) for row in summary["sources"]} == {("forward", 30_000), ("main", 500)}
    assert [(row["name"], row["depth"], row["total_ns"]) for row in summary["modules"]] == [
        ("Net_0", 0, 30_000),
        ("Linear_0", 1, 30_000),
    ]
    assert {each["name"] for each in summary["markers"]} == {
        "aten::mm",
        "autograd::engine::evaluate_function: MmBackward0",
    }


def test_a_gap_between_two_lines_is_the_functions_and_one_between_two_calls_is_the_callers():
    job = Job()

    def two_calls():
        for _ in range(2):
            for line in (2, 3, 4, 3, 4):
                job.within(f"aorta: job.py:{line}: clean", lambda: job.launch(ADD, 1000))
                job.rest(100_000)

    job.within("aorta: job.py:9: main", two_calls)
    summary = json.loads(aorta("analyze", write("t.json", kineto(job)), "--by", "source", "--format", "json").stdout)
    # A line takes 12 us. The last line of each call is followed by the caller's own work.
    host_us = {row["line"]: row["host_ns"] / 1000 for row in summary["sources"]}
    assert host_us == {2: 2 * 112, 3: 4 * 112, 4: 2 * 112 + 2 * 12, 9: 2 * 100 + 2}


def test_users_add_their_gpus_and_libraries():
    write("peaks.toml", "[[gpu]]\nname = 'Acme'\ntflops = { fp16 = 400 }\n")
    write("libraries.toml", "[[library]]\nkind = 'plumbing'\nfiles = '^net'\n")
    env = {"AORTA_PEAKS_PATH": "peaks.toml", "AORTA_LIBRARIES_PATH": "libraries.toml"}
    summary = json.loads(aorta("analyze", model_trace(), "--by", "shape", "--format", "json", env=env).stdout)
    assert (summary["shapes"][0]["tflops"], summary["shapes"][0]["share_of_peak"]) == (200, 0.5)
    assert [row["function"] for row in summary["sources"]] == ["main"]


def serving(order, prefill=1, decode=1, names=(PREFILL, DECODE)):
    job = Job()
    for kind in order:
        name, ns = (names[0], 40_000_000 * prefill) if kind == "p" else (names[1], 4_000_000 * decode)
        job.within(name, lambda: (job.launch(f"gemm_{kind}", int(ns)), job.wait()), "user_annotation")  # noqa: B023
    return job


def phases_of(job, *flags):
    timeline = validate("analyze", analyze(write("t.json", kineto(job)), "--by", "phase", *flags))["timeline"]
    return {each["name"]: (each["count"], round(each["step_ns"] / 1e6)) for each in timeline["phases"]}


def test_phases_come_from_markers_or_else_from_the_launches():
    assert phases_of(serving("dddp" * 4)) == {"decode": (11, 4), "prefill": (4, 40)}
    assert phases_of(serving("dddp" * 4, names=["step 1"] * 2)) == {"step": (9, 4), "long step": (3, 40)}
    assert phases_of(serving("dddp" * 4), "--window", "marker:context_0") == {"decode": (11, 4)}


def ratio_of(before, after):
    sides = [write(f"{name}.json", kineto(job)) for name, job in (("a", before), ("b", after))]
    return json.loads(aorta("compare", *sides, "--format", "json").stdout)["conclusions"][0]["ratio"]


def test_like_steps_are_compared_with_like():
    assert ratio_of(serving("dddp" * 6), serving("dddddddp" * 3, 1.2, 1.2)) == pytest.approx(1.2, abs=0.01)


@pytest.mark.parametrize("names", [(PREFILL, DECODE), ("step 1", "step 1")])
def test_slower_work_before_the_steady_steps_is_not_hidden(names):
    assert ratio_of(serving("p" + "d" * 10, names=names), serving("p" + "d" * 10, 2, names=names)) > 1.4


def test_steps_that_lost_kernels_are_named_and_left_out():
    job = Job()
    for number in range(8):
        job.within(
            f"ProfilerStep#{number}",
            lambda: ([job.launch(GEMM, 1_000_000) for _ in range(4)], job.wait()),
            "user_annotation",
        )
    lost = [event for event in job.events if event[0] == "kernel"][10:19]
    job.events = [event for event in job.events if event not in lost]
    summary = analyze(write("t.json", kineto(job)), "--by", "timeline")
    assert summary["timeline"]["steps"]["step_ns"] == pytest.approx(4.05e6, rel=0.01)
    assert summary["warnings"][0].startswith("9 of 32 launches")


def test_a_copy_ends_where_the_next_work_of_its_stream_begins():
    job = Job()
    job.launch("Memcpy HtoD (Pinned -> Device)", 900_000_000, "gpu_memcpy", "cudaMemcpyAsync", bytes=8)
    job.gpu = job.host + 1_000_000
    job.launch(GEMM, 1_000_000)
    summary = analyze(write("t.json", kineto(job)), "--by", "timeline")
    assert summary["timeline"]["whole"]["span_ns"] == pytest.approx(2e6, rel=0.01)
    assert "late end" in summary["warnings"][0]


def test_each_process_group_has_its_own_transfer_and_its_own_awaited_rank():
    for rank, ns in enumerate([100_000, 100_000, 9_000_000, 5_000_000]):
        job = Job()
        group = {"Collective name": "allreduce", "Process Group Name": str(rank // 2)}
        for number in range(4):
            work = lambda: (job.launch(GEMM, 2_000_000 - rank * 100_000), job.launch(NCCL, ns, **group))  # noqa: B023, E731
            job.within(f"ProfilerStep#{number}", work, "user_annotation")
        write(f"job/{rank}.json", kineto(job, rank, pid=100 + rank))
    summary = validate("analyze", analyze("job", "--by", "rank"))
    assert [each["collective_wait_ns"] for each in summary["timeline"]["devices"]] == [0, 0, 12_000_000, 0]
    assert summary["timeline"]["awaited_rank"] == summary["rank_balance"]["straggler"] == 3


def test_a_merged_trace_is_read_as_its_ranks():
    events = []
    for rank in range(2):
        own = json.loads(kineto(serving("d" * 5, decode=1 + rank)))["traceEvents"]
        events += [{**event, "pid": f"[TP{rank:02d}] {event['pid']}"} for event in own]
    summary = analyze(write("merged.json", json.dumps({"traceEvents": events})), "--by", "rank")
    assert [(each["rank"], each["total_ns"]) for each in summary["ranks"]] == [(0, 20_000_000), (1, 40_000_000)]
