"""Reading the files of torch.profiler, JAX and nsys, and folders that hold one run more than once."""

import gzip
import json
import re
from pathlib import Path

import pytest
from harness import TRACE_HEADER, analyze, aorta, corpus, load, totals, trace, write
from trace_files import (
    ADD,
    Job,
    kineto,
    kineto_events,
    nsys_gpu_trace,
    training,
    write_nsys_export,
    xla_json,
    xplane,
)

JOB = training()
TEXT = kineto(JOB)


def sums(summary):
    return summary["dispatch_count"], summary["gpu_time_ns"]


def with_old_categories(text):
    for new, old in {
        "kernel": "Kernel",
        "cpu_op": "Operator",
        "user_annotation": "Operator",
        "cuda_runtime": "Runtime",
    }.items():
        text = text.replace(f'"cat": "{new}"', f'"cat": "{old}"')
    return text.replace('"tid": 7,', '"tid": "stream 7",')


SAVED_FORMS = {
    "plain": TEXT,
    "gzipped": gzip.compress(TEXT.encode()),
    "BOM and CRLF": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "sorted keys": json.dumps(json.loads(TEXT, parse_float=str), sort_keys=True, indent=2),
    "capitals": re.sub(r'"(\w+)":', lambda key: key[0].upper(), TEXT),
    "a long header": TEXT.replace("{", '{"notes": "' + "x" * 300_000 + '", ', 1),
    "a bare list, left open": "[" + ",".join(kineto_events(JOB)) + ",",
    "the categories of 2021": with_old_categories(TEXT),
    "microseconds since 1970": kineto(training(start=1_712_000_000_000_000_123)).replace("baseTime", "other"),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_torch_trace_is_exact_in_every_form_and_under_any_name(form):
    summary = analyze(write("x_output.json", SAVED_FORMS[form]), "--by", "timeline")
    assert (sums(summary), summary["warnings"]) == (JOB.kernels(), [])
    assert summary["timeline"]["steps"]["count"] == 6


@pytest.mark.parametrize("name", ['f("a", "b")', 'odd " quote', "C:\\dir\\", "two\nlines", 'dict {"a": 1'])
def test_names_that_pytorch_left_unescaped_are_read(name):
    job = Job()
    for each in ("before", name, "after"):
        job.launch(each, 1000)
    summary = analyze(write("t.json", kineto(job)))
    assert (set(totals(summary)), summary["warnings"]) == ({"before", name, "after"}, [])


def test_a_large_trace_is_whole_wherever_its_blocks_end():
    job = training("launch", steps=5)
    summary = analyze(write("t.json", kineto(job, rank=3)), "--by", "timeline")
    assert (sums(summary), summary["warnings"]) == (job.kernels(), [])
    assert summary["timeline"]["devices"][0]["rank"] == 3


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[: len(text) // 2], r"t\.json:\d+: the JSON is cut short"),
        (lambda text: gzip.compress(text)[:-400], "the JSON is cut short"),
        (lambda text: text[:9000] + bytes(4096) + text[13096:], "4096 bytes from byte 9000 on are zeros"),
        (lambda text: text.replace(b'"cat": "kernel"', b"@@@", 1), r"t\.json:\d+: 1 event skipped"),
    ],
)
def test_damage_is_named_with_its_place_and_the_rest_is_kept(damage, words):
    summary = analyze(write("t.json", damage(TEXT.encode())))
    assert 0 < summary["dispatch_count"] < JOB.kernels()[0]
    assert summary["lost_records"] and re.search(words, summary["warnings"][0])


def test_a_kernel_with_no_launch_or_no_start_still_counts():
    job = training(steps=1)
    span = analyze(write("t.json", kineto(job)), "--by", "timeline")["timeline"]["devices"][0]["span_ns"]
    job.note("kernel", "lost", 0, 5000, device=0, stream=7)
    summary = analyze(write("t.json", kineto(job)), "--by", "timeline")
    assert sums(summary) == job.kernels() and "wrote 0 for the start of 1 kernel" in summary["warnings"][0]
    assert summary["timeline"]["devices"][0]["span_ns"] == span


def test_a_trace_without_kernels_says_so():
    job = Job()
    job.within("aten::add", lambda: None)
    assert "holds no GPU kernel" in analyze(write("t.json", kineto(job)))["warnings"][0]


def test_operators_have_their_shapes_and_rates():
    operators = {each["path"]: each for each in analyze(write("t.json", TEXT), "--by", "operator")["operators"]}
    assert list(operators) == ["aten::mm", "aten::add"]
    assert operators["aten::mm"]["shapes"] == [{"name": "[[4096, 1024], [1024, 2048]]", "calls": 48, "total_ns": 48e6}]
    assert operators["aten::mm"]["tflops"] == pytest.approx(2 * 4096 * 1024 * 2048 / 1e-3 / 1e12)


def test_a_collective_is_known_by_its_arguments():
    job = Job()
    arguments = {"Collective name": "allreduce", "In msg nelems": 10**6, "dtype": "Float", "Group size": 4}
    job.launch("their_own_kernel", 1_000_000, **arguments)
    summary = analyze(write("t.json", kineto(job)), "--by", "timeline")
    assert [(each["name"], each["bytes"], each["bus_gb_per_s"]) for each in summary["collectives"]] == [
        ("allreduce", 4e6, 6)
    ]
    assert summary["timeline"]["devices"][0]["exposed_comm_ns"] == 1_000_000


def test_files_are_ranks_or_separate_runs_or_copies():
    for rank in (0, 1):
        write(f"ranks/{rank}.json", kineto(JOB, rank, pid=10 + rank))
        write(f"runs/{rank}.json", kineto(JOB, 0, pid=10 + rank))
        write(f"copies/{rank}.json", TEXT)
    assert [each["rank"] for each in analyze("ranks")["ranks"]] == [0, 1]
    assert "all say rank 0" in analyze("runs")["warnings"][0]
    assert sums(analyze("copies")) == JOB.kernels()


def test_a_partial_copy_or_a_merged_trace_adds_nothing():
    write("cut/whole.json", TEXT)
    write("cut/part.json", TEXT[: len(TEXT) // 2])
    assert sums(analyze("cut")) == JOB.kernels()
    jobs = JOB, training("kernel", start=10**13 + 7)
    for rank, job in enumerate(jobs):
        write(f"merged/{rank}.json", kineto(job, rank, pid=10 + rank))
    write("merged/all.json", "[" + ",".join(event for job in jobs for event in kineto_events(job)) + "]")
    summary = analyze("merged")
    assert [(each["rank"], each["total_ns"]) for each in summary["ranks"]] == [
        (0, jobs[0].kernels()[1]),
        (1, jobs[1].kernels()[1]),
    ]
    assert summary["dispatch_count"] == 2 * JOB.kernels()[0]


def test_a_protobuf_displaces_only_the_json_that_was_made_from_it():
    write("run/h.trace.json", xla_json(JOB))
    write("run/h.xplane.pb", xplane(JOB)[:500])
    assert sums(analyze("run")) == JOB.kernels()
    write("run/h.xplane.pb", xplane(training(steps=1, gemm_ns=77)))
    assert analyze("run")["dispatch_count"] == JOB.kernels()[0] + 17


def test_reports_that_nsys_printed_one_after_another_are_told_apart():
    kernels = "Time (%),Total Time (ns),Instances,Name\n100,900,3,k\n"
    calls = "Time (%),Total Time (ns),Num Calls,Name\n100,5000,2,cudaMalloc\n"
    for tables in ((kernels, calls), (calls, kernels)):
        summary = analyze(write("out.csv", "\nProcessing [r.sqlite]...\n".join(tables)))
        assert (sums(summary), totals(summary, "api_calls"), summary["warnings"]) == (
            (3, 900),
            {"cudaMalloc": (2, 5000)},
            [],
        )


@pytest.mark.parametrize("text", [nsys_gpu_trace(JOB), trace([("k" * 90, 7001)] * 60)], ids=["nsys", "rocprofv3"])
@pytest.mark.parametrize("start", [0, 2000, 4111])
def test_zeros_in_a_table_are_named(text, start):
    write("out/good.json", kineto(training(gemm_ns=5)))
    write("out/holed.csv", text[:start] + "\0" * 1024 + text[start + 1024 :])
    assert any("holed.csv" in warning and "zeros" in warning for warning in analyze("out")["warnings"])


def test_jax_counts_streams_alone_and_both_its_files_once():
    job = training(marker="train")
    write("both/host.trace.json.gz", gzip.compress(xla_json(job).encode()))
    write("both/host.xplane.pb", xplane(job))
    write("renamed/a", xla_json(job))
    write("renamed/b", xplane(job))
    for path in ("both/host.trace.json.gz", "both/host.xplane.pb", "both", "renamed"):
        assert sums(analyze(path)) == job.kernels(), path
    steps = analyze("renamed/a", "--by", "step")["timeline"]["steps"]
    assert (steps["count"], steps["source"]) == (6, "markers")
    assert "is cut short" in analyze(write("cut.pb", xplane(job)[:-9]))["warnings"][0]


def test_every_file_of_one_nsys_run_gives_its_figures_and_all_together_do_too():
    job = training("copy")
    write_nsys_export(job, "run/r.sqlite")
    write("run/packed.gz", gzip.compress(Path("run/r.sqlite").read_bytes()))
    write("run/r_cuda_gpu_trace.csv", nsys_gpu_trace(job))
    write("run/in_microseconds.csv", nsys_gpu_trace(job, "us"))
    rows = [f'{ns},{calls},"{name}"' for name, (calls, ns) in totals(analyze("run/r.sqlite")).items()]
    write("run/r_cuda_gpu_kern_sum.csv", "\n".join(["Total Time (ns),Instances,Name", *rows, ""]))
    for path in ["run", *Path("run").iterdir()]:
        summary = analyze(path)
        assert sums(summary) == job.kernels(), path
        assert [each["pageable_bytes"] for each in summary["copies"]] == ([] if "sum" in str(path) else [150e6])
    assert "cudaLaunchKernel" in totals(analyze("run"), "api_calls")


def test_a_table_of_totals_counts_once_whatever_its_name():
    write("out/one.csv", trace([("k", 400), ("k", 600)]))
    write("out/another.csv", '"Name","Calls","TotalDurationNs","MinNs"\n"k",2,1000,400\n')
    assert sums(analyze("out")) == (2, 1000)
    write("out/another.csv", '"Name","Calls","TotalDurationNs","MinNs"\n"k",3,1700,400\n')
    assert any("matches none of the traces" in warning for warning in analyze("out")["warnings"])


def test_two_traces_whose_names_are_alike_are_both_read():
    write("out/results.csv", trace([("a", 400)]))
    write("out/output.csv", trace([("b", 600)]))
    assert sums(analyze("out")) == (2, 1000)


def test_a_damaged_file_costs_only_its_own_records():
    write("out/7_kernel_trace.csv", trace([("k", 400)]))
    write("out/8_results.db", b"SQLite format 3\0" + b"CREATE TABLE rocpd_x" * 300)
    write("out/r.nsys-rep", "NVIDIA Tegra Profiler Report 2025@3@1\n")
    summary = analyze("out", "--option", "nsys.program=missing")
    assert sums(summary) == (1, 400)
    assert all(any(name in warning for warning in summary["warnings"]) for name in ("8_results.db", "r.nsys-rep"))


@pytest.mark.parametrize("order", [1, -1])
def test_a_launch_that_encloses_later_ones_on_its_stream_is_named(order):
    def rows(stream_of_long):
        for number in range(1, 9):
            start, stream = number * 100_001, stream_of_long if number == 2 else 0
            end = start + (9_000_000 if number == 2 else 90_001)
            yield f'"KERNEL_DISPATCH","Agent 2",1,{stream},7,{number},5,"k",1,{start},{end},0,0,8,0,16,64,1,1,64,1,1\n'

    assert "encloses later" in analyze(write("a.csv", TRACE_HEADER + "".join([*rows(0)][::order])))["warnings"][0]
    assert analyze(write("a.csv", TRACE_HEADER + "".join([*rows(1)][::order])))["warnings"] == []


def test_a_proton_kernel_keeps_its_time_beside_its_children():
    def node(name, metrics, *children):
        return {"frame": {"name": name}, "metrics": metrics, "children": children}

    kernel = node("matmul", {"count": 3, "time (ns)": 900}, node("m.py:12", {"num_samples": 4}))
    profile = [node("ROOT", {"count": 0, "time (ns)": 0}, node("scope", {}, kernel)), {}]
    assert totals(analyze(write("profile.json", json.dumps(profile)))) == {"matmul": (3, 900)}


def test_the_table_of_kernel_classes_can_be_extended(monkeypatch):
    exchanges = [
        "void deep_ep::internode::combine<false>()",
        "vllm::cross_device_reduce_1stage",
        "multimem_all_reduce_kernel",
    ]
    write("t.csv", trace([(name, 100) for name in [*exchanges, "my_exchange", ADD, "f(ncclComm*)"]]))
    assert analyze("t.csv", "--by", "timeline")["timeline"]["devices"][0]["exposed_comm_ns"] == 300
    monkeypatch.setenv(
        "AORTA_KERNELS_PATH", str(write("k.toml", '[[class]]\nclass = "communication"\nname = "^my_"\n'))
    )
    assert (
        aorta("analyze", "t.csv", "--by", "class", "--format", "csv").stdout.splitlines()[1] == "communication,4,400,,"
    )
    write("k.toml", '[[class]]\nclass = "x"\nname = "("\n')
    assert "k.toml" in aorta("analyze", "t.csv", "--by", "class", status=1).stderr


def test_real_files_give_their_known_figures():
    folder = corpus().parent / "timeline"
    for case in load(folder / "cases.json")["cases"]:
        for name, expected in case["expected"].items():
            summary = analyze(folder / case["name"] / name, "--by", "timeline")
            assert [each or 0 for each in sums(summary)] == [expected["kernel_count"], expected["kernel_ns"]], name
            assert len(summary["warnings"]) == (expected["kernel_count"] == 0), name
            found = sorted(
                (each["span_ns"], each["idle_ns"]) for each in summary.get("timeline", {"devices": []})["devices"]
            )
            assert found == sorted((each["span_ns"], each["idle_ns"]) for each in (expected["devices"] or {}).values())
            if expected["profiler_steps"] and expected["kernel_count"]:
                assert summary["timeline"]["steps"]["count"] == expected["profiler_steps"], name
    both = folder / "bert-h100-and-mi300"
    assert re.search(
        r"26 -> 26 +aten::addmm", aorta("compare", both / "h100", both / "mi300", "--by", "operator").stdout
    )
