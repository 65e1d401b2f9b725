"""`aorta explain`, on made-up jobs whose true gain is known because the mended job can be made too."""

import functools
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


def recorded_steps(name, job, step, steps=8):
    """`step` is given the number of each step."""
    for number in range(steps):
        job.within(f"ProfilerStep#{number}", functools.partial(step, number), "user_annotation")
    return write(name, kineto(job))


def recording(mistake, steps=8):
    job = Job()

    def step(_):
        frame(job, "train.py(20): step", lambda: step_with(job, mistake))

    return recorded_steps(f"{mistake}.json", job, step, steps)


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


@pytest.mark.parametrize("host_ns", [30_000, 25_000], ids=["hidden", "reversed"])
def test_a_slower_kernel_is_the_cause_where_the_profiler_makes_the_gpu_wait(host_ns):
    def record(name, gather_ns, pause_ns):
        job = Job()

        def operator():
            job.rest(pause_ns // 3)  # the profiler's cost of entering one, by which aorta knows its whole cost
            job.within("aten::addmm", lambda: job.launch(GEMM, 25_000))
            job.rest(2 * pause_ns // 3)

        def step(_):
            job.launch("Memcpy HtoD (Pinned -> Device)", 600_000, "gpu_memcpy", "cudaMemcpyAsync", bytes=32_000_000)
            job.within("aten::gather", lambda: job.launch("gather_kernel", gather_ns))
            for _ in range(300):
                job.within("aten::linear", operator)

        return recorded_steps(name, job, step)

    sides = record("a.json", 500_000, 30_000), record("b.json", 2_500_000, host_ns)
    (conclusion,) = json.loads(aorta("compare", *sides, "--format", "json").stdout)["conclusions"]
    assert conclusion["unprofiled_ratio"] == pytest.approx(10.9 / 8.9, rel=0.05)
    assert (conclusion["causes"][0]["name"], conclusion["findings"]) == ("gather_kernel", [])
    assert "+2.000 ms comes from kernels of aten::gather" in conclusion["text"]


def test_new_waits_are_the_change_and_not_the_launches_that_they_expose():
    def record(name, waits):
        job = Job()

        def step(_):
            for layer in range(100):
                job.rest(190_000)
                job.launch(GEMM, 500_000 if layer % 10 == 9 else 5000)
                if waits and layer % 10 == 9:
                    job.within("aten::item", job.wait)

        return recorded_steps(name, job, step)

    sides = record("a.json", False), record("b.json", True)
    (conclusion,) = json.loads(aorta("compare", *sides, "--format", "json").stdout)["conclusions"]
    assert [each["kind"] for each in conclusion["findings"]] == ["sync"]


def test_a_single_wait_in_many_steps_is_no_finding_unless_it_is_costly():
    def findings(pause_ns):
        job = Job()

        def step(number):
            for _ in range(10):
                job.launch(GEMM, 100_000)
            if number == 4:
                job.wait()
                job.rest(pause_ns)

        return [each["kind"] for each in explain(recorded_steps("job.json", job, step))["findings"]]

    assert findings(100_000) == [] and findings(700_000) != []


def test_attention_in_32_bits_is_priced_with_mixed_precision():
    job = Job()
    kernel = "fmha_cutlassB_f32_aligned_64x64_k64_dropout_sm80"
    (finding,) = explain(recorded_steps("job.json", job, lambda _: job.launch(kernel, 9_000_000)))["findings"]
    assert (finding["kind"], finding["observed"]["variety"]) == ("precision", "uses_tf32")
    assert finding["gain_ns"] == pytest.approx(6e6, rel=0.05)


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


def with_a_checkpoint(steps, at, name="job.json"):
    """Each step takes 10 ms and ends with a wait. Those in `at` also save, which adds 10 ms to the mean step."""
    job = Job()

    def step(number):
        for _ in range(10):
            job.launch(GEMM, 1_000_000)
        job.wait()
        if number in at:
            job.within("save", lambda: job.rest(10_000_000 * steps // len(at)), "user_annotation")

    return recorded_steps(name, job, step, steps)


@pytest.mark.parametrize("at", [[55], range(10, 100, 20)])
def test_a_cost_that_comes_now_and_then_has_its_share_of_the_mean_step(at):
    answer = explain(with_a_checkpoint(100, at))
    assert answer["step"]["unprofiled_ns"] == pytest.approx(20e6, rel=0.05)
    assert (answer["findings"][0]["kind"], answer["findings"][0]["gain_ns"]) == ("host_work", pytest.approx(1e7, 0.1))


def test_no_step_is_promised_where_a_rare_cost_cannot_be_held():
    answer = explain(with_a_checkpoint(1500, [700]))
    assert not answer["fits"] and answer["step"]["recorded_ns"] == pytest.approx(20e6, rel=0.05)


def test_a_wait_that_both_sides_have_is_not_called_new():
    paths = with_a_checkpoint(25, [], "before.json"), with_a_checkpoint(25, range(1, 25, 2), "after.json")
    (conclusion,) = json.loads(aorta("compare", *paths, "--format", "json").stdout)["conclusions"]
    assert "sync" not in [each["kind"] for each in conclusion["findings"]]


def test_real_jobs_are_not_told_what_they_have_done_or_cannot_do():
    def cases(path):
        return {(each["kind"], each["observed"]["variety"]) for each in explain(corpus().parent / path)["findings"]}

    assert ("exposed_copy", "usual") not in cases("h100/traces/streams.pt.trace.json.gz")
    assert {case for kind, case in cases("timeline/kineto-2020-bare-array") if kind == "precision"} == {"uses_tf32"}
    assert ("allocator", "usual") not in cases("timeline/cuda-sync-events")
    waits = explain(corpus().parent / "h100/traces/item.pt.trace.json.gz")["findings"]
    assert {each["where"]["operator"] for each in waits if each["kind"] == "sync"} == {"aten::item"}


def test_the_rank_that_never_waits_is_the_awaited_one():
    merged = corpus().parent / "timeline/rocm-four-ranks-merged"
    assert (
        json.loads(aorta("analyze", merged, "--by", "timeline", "--format", "json").stdout)["timeline"]["awaited_rank"]
        == 3
    )


@pytest.mark.parametrize("name", ["vision-inline", "gpt-fp32head"])
def test_a_recording_is_explained_alike_every_time(name):
    path = corpus().parent / f"mistakes/{name}.stack.json.gz"
    assert len({aorta("explain", path, "--format", "json").stdout for _ in range(8)}) == 1


def test_estimates_within_their_doubt_are_no_change():
    paths = (corpus().parent / f"mistakes/decode-eager{name}.plain.json.gz" for name in ("", "+fp32head"))
    (conclusion,) = json.loads(aorta("compare", *paths, "--format", "json").stdout)["conclusions"]
    assert conclusion["findings"] == [] and "about as long as" in conclusion["text"]


@pytest.mark.parametrize(
    ("pause_ms", "varieties"),
    [
        (lambda step, layer: 5 * (layer == step), {"held_up"}),
        (lambda step, layer: 5 * (layer == 2), {"usual"}),
        (lambda step, layer: 5 * (step % 4 == 0), {"usual"}),
        (lambda step, layer: (layer == step) * (100 if step == 4 else 5), {"held_up", "usual"}),
    ],
    ids=["another layer in each step", "one layer", "every layer of some steps", "one pause dwarfs the others"],
)
def test_a_pause_that_wanders_is_not_blamed_on_the_code_that_it_falls_in(pause_ms, varieties):
    job = Job()

    def layer(step, number):
        job.within("aten::view", lambda: job.rest(2000 + 1_000_000 * pause_ms(step, number)))
        product(job, 450_000)

    def step(number):
        for at in range(8):
            frame(job, f"model.py({10 + at}): layer{at}", functools.partial(layer, number, at))
        job.wait()

    found = [each for each in explain(recorded_steps("t.json", job, step))["findings"] if each["kind"] == "host_work"]
    assert {each["observed"]["variety"] for each in found} == varieties
    assert all(("operator" in each["where"]) == (each["observed"]["variety"] == "usual") for each in found)


@pytest.mark.parametrize(("pause_ns", "is_told"), [(2_000_000, False), (8_000_000, True)])
def test_an_optimizers_usual_work_on_the_host_is_no_finding(pause_ns, is_told):
    job = Job()

    def step(_):
        product(job, 450_000)
        job.wait()
        job.within("Optimizer.step#AdamW.step", lambda: job.rest(pause_ns), "user_annotation")

    kinds = [each["kind"] for each in explain(recorded_steps("t.json", job, step))["findings"]]
    assert ("host_work" in kinds) == is_told


def test_a_long_path_loses_its_first_folders_only_in_the_words():
    path = "/home/someone/projects/experiments/2026/vision/large/training/train.py"
    job = Job()
    trace = recorded_steps(
        "t.json", job, lambda _: frame(job, f"{path}(20): step", lambda: step_with(job, "host_work"))
    )
    first = explain(trace)["findings"][0]
    assert first["where"]["file"] == path and "at .../2026/vision/large/training/train.py:20" in first["text"]


def test_unchanged_work_that_a_pause_no_longer_hides_has_not_grown():
    def record(name, more_ns):
        job = Job()

        def step(_):
            product(job, 6_000_000, kind="float", name="ampere_sgemm_128x64_nn")
            job.launch("other_kernel", 100_000 + more_ns)
            job.rest(5_000_000)

        return recorded_steps(name, job, step)

    hidden, exposed = record("hidden.json", 0), record("exposed.json", 6_000_000)
    before, after = (explain(path)["findings"][0] for path in (hidden, exposed))
    assert before["kind"] == after["kind"] == "precision" and after["gain_ns"] > 2 * before["gain_ns"]
    (conclusion,) = json.loads(aorta("compare", hidden, exposed, "--format", "json").stdout)["conclusions"]
    assert conclusion["findings"] == []


def test_a_switch_is_tried_where_the_classes_that_it_helps_together_take_a_fifth():
    job = Job()

    def step(_):
        product(job, 7_400_000)
        job.launch(ADD, 1_300_000)
        job.launch("vectorized_layer_norm_kernel", 1_300_000)

    trace = recorded_steps("t.json", job, step)
    classes = {"both": ["elementwise", "normalisation"], "one": ["elementwise"]}
    switches = {name: {"env": {name.upper(): "1"}, "helps": helps} for name, helps in classes.items()}
    flags = ["--mitigations-file", write("s.json", json.dumps({"version": 1, "switches": switches}))]
    flags += ["--try", "--collect", "torch", "--steps", 5, "--step-time", r"ms (\S+)", "--format", "json"]
    script = f'cp {trace} "$AORTA_TORCH_FOLDER/t.pt.trace.json"; yes "ms 10" | head -20'
    tried = {each["switch"] for each in json.loads(aorta("explain", *flags, "--", "sh", "-c", script).stdout)["tried"]}
    assert tried & set(classes) == {"both"}


def test_a_pause_that_wanders_through_the_backward_pass_is_a_hold_up_too():
    job = Job()

    def forward(numbered):
        job.within("aten::relu", lambda: job.launch(ADD, 100_000), **numbered)

    def backward(pause_ns):
        job.rest(pause_ns)
        product(job, 450_000)

    def step(number):
        numbered = [{"Sequence number": 8 * number + at} for at in range(8)]
        for at in range(8):
            frame(job, f"model.py({10 + at}): layer{at}", functools.partial(forward, numbered[at]))
        for at in reversed(range(8)):
            work = functools.partial(backward, 5_000_000 if at == number else 2000)
            job.within("autograd::engine::evaluate_function: ReluBackward0", work, **numbered[at])
        job.wait()

    found = [each for each in explain(recorded_steps("t.json", job, step))["findings"] if each["kind"] == "host_work"]
    assert [each["observed"]["variety"] for each in found] == ["held_up"]
