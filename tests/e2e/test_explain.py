"""`aorta explain`, on made-up jobs whose true gain is known because the mended job can be made too."""

import json

import pytest
from harness import aorta, corpus, load, write
from test_schemas import validate
from trace_files import ADD, GEMM, Job, kineto

NCCL = "ncclDevKernel_AllReduce_Sum_bf16_RING_LL"


def explain(*paths):
    return validate("explain", json.loads(aorta("explain", *paths, "--format", "json").stdout))


def product(job, ns, size=4096, kind="c10::BFloat16", name=GEMM):
    inputs = {"Input Dims": [[8192, 4096], [4096, size]], "Input type": [kind, kind]}
    job.within("aten::mm", lambda: job.launch(name, ns), **inputs)


def frame(job, name, work):
    job.within(name, work, "python_function")


def step_with(job, mistake):
    if mistake == "data_loading":
        loading = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
        job.within(
            loading, lambda: frame(job, "data.py(9): __getitem__", lambda: job.rest(30_000_000)), "user_annotation"
        )
    if mistake == "host_work":
        frame(job, "<built-in function collect>", lambda: job.rest(30_000_000))
    if mistake == "compilation":
        job.within("_compile.compile_inner (dynamo_timed)", lambda: job.rest(30_000_000), "user_annotation")
    for _ in range(8):
        product(job, 450_000)
        if mistake == "sync":
            job.within("aten::item", job.wait)
        job.rest(300_000)
        for _ in range(200 if mistake == "launch_bound" else 0):
            job.launch("tiny_kernel", 100)
        for _ in range(8 if mistake == "fusion" else 1):
            job.launch(ADD, 100_000)
    if mistake == "alignment":
        product(job, 3_000_000, size=4095)
    elif mistake == "precision":
        product(job, 6_000_000, kind="float", name="ampere_sgemm_128x64_nn")
    else:
        product(job, 450_000)


def recording(mistake, steps=8):
    job = Job()
    for number in range(steps):
        work = lambda: frame(job, "train.py(20): step", lambda: step_with(job, mistake))  # noqa: E731
        job.within(f"ProfilerStep#{number}", work, "user_annotation")
    return write(f"{mistake}.json", kineto(job))


@pytest.mark.parametrize(
    "mistake", ["data_loading", "host_work", "compilation", "sync", "launch_bound", "alignment", "precision", "fusion"]
)
def test_a_mistake_is_found_first_with_about_its_true_gain(mistake):
    mended, answer = explain(recording(None)), explain(recording(mistake))
    assert mended["findings"] == []
    first = answer["findings"][0]
    assert first["kind"] == mistake
    assert first["where"]["function"] == ("__getitem__" if mistake == "data_loading" else "step")
    assert first["gain_ns"] == pytest.approx(answer["step"]["recorded_ns"] - mended["step"]["recorded_ns"], rel=0.2)
    assert first["gain_low_ns"] <= first["gain_ns"] <= first["gain_high_ns"]


def test_host_work_that_the_gpu_hides_promises_nothing():
    job = Job()
    for number in range(8):
        job.within(f"ProfilerStep#{number}", lambda: (job.rest(3_000_000), product(job, 9_000_000)), "user_annotation")
    assert explain(write("hidden.json", kineto(job)))["findings"] == []


def test_no_gain_is_given_where_the_replay_does_not_fit():
    job = Job()
    for number in range(8):
        job.gpu += 20_000_000  # it waits for something that no record shows
        job.within(f"ProfilerStep#{number}", lambda: step_with(job, "precision"), "user_annotation")
    answer = explain(write("held.json", kineto(job)))
    assert (answer["fits"], answer["findings"][0]["kind"], answer["findings"][0]["gain_ns"]) == (
        False,
        "precision",
        None,
    )


def simulate_ranks(folder, compute_ns, transfer_ns):
    """Each rank computes, and then all meet in a collective that ends when the last has joined and sent."""
    jobs = [Job() for _ in compute_ns]
    group = {"Collective name": "allreduce", "Process Group Name": "0", "Process Group Ranks": "[0, 1, 2]"}
    for number in range(6):
        starts = [job.host for job in jobs]
        for job, ns in zip(jobs, compute_ns, strict=True):
            job.launch(GEMM, ns)
        end = max(job.gpu for job in jobs) + transfer_ns
        for job, start in zip(jobs, starts, strict=True):
            job.launch(NCCL, end - job.gpu, **group)
            job.note("user_annotation", f"ProfilerStep#{number}", start, job.host)
    for rank, job in enumerate(jobs):
        write(f"{folder}/{rank}.json", kineto(job, rank, pid=100 + rank))
    return folder


def test_a_straggler_and_exposed_communication_are_priced_across_ranks():
    answer = explain(simulate_ranks("job", [10_000_000, 10_000_000, 16_000_000], 2_000_000))
    straggler, exposed = answer["findings"]
    assert answer["step"]["unprofiled_ns"] == pytest.approx(18e6, rel=0.01)
    assert (straggler["kind"], straggler["where"]["rank"]) == ("straggler", 2)
    assert straggler["gain_ns"] == pytest.approx(6e6, rel=0.01)
    assert exposed["kind"] == "exposed_communication"
    assert exposed["gain_ns"] < exposed["gain_high_ns"] <= 2.01e6
    assert explain(simulate_ranks("even", [10_000_000] * 3, 100_000))["findings"] == []


def test_a_comparison_names_the_finding_that_appeared():
    compared = json.loads(aorta("compare", recording(None), recording("alignment"), "--format", "json").stdout)
    (conclusion,) = validate("matrix", compared)["conclusions"]
    assert [each["kind"] for each in conclusion["findings"]] == ["alignment"]
    assert conclusion["unprofiled_ratio"] == pytest.approx(conclusion["ratio"], rel=0.02)


def test_every_report_shows_the_findings():
    aorta("explain", recording("data_loading"), "--report", "markdown,perfetto", "--output", "out")
    events = load("out/trace.perfetto.json")["traceEvents"]
    assert {"Critical path", "Findings"} <= {each["args"]["name"] for each in events if each["ph"] == "M"}
    assert {"data_loading", "the host"} <= {each["name"] for each in events}
    with open("out/perf.md") as page:
        assert "Load data in workers" in page.read()


@pytest.mark.parametrize("words", [[], ["a.json", "--", "true"], ["--try", "a.json"], ["--budget", "1m", "--", "true"]])
def test_a_wrong_command_line_is_refused(words):
    aorta("explain", *words, status=2)


def test_real_mistakes_are_found_in_their_functions():
    folder = corpus().parent / "mistakes"
    truth = load(folder / "cases.json")
    for fix in truth["fixes"]:
        if "function" in fix and fix["case"].startswith("gpt"):
            first = explain(folder / f"{fix['case']}.stack.json.gz")["findings"][0]
            assert first["kind"] in fix["kinds"] and first["where"]["function"] == fix["function"]
            assert first["gain_ns"] / 1e6 == pytest.approx(fix["gain_ms"], rel=0.25)
