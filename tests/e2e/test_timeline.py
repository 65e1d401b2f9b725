"""Steps, windows and causes, through analyze, compare and sweeps."""

import json
import subprocess

import pytest
from harness import RUN, analyze, aorta, cells, corpus, matrix, record, sweep, totals, words, write
from trace_files import GEMM, Job, kineto, training

CAUSES = ["kernel", "communication", "copy", "sync", "launch", "host"]
# The torch collector picks this up, as it would a trace that the program had written.
HAND_IN = 'cp traces/$PLANT-$AORTA_TRIAL.json "$AORTA_ARTIFACT_DIR"'


def steps_of(job, *flags):
    return analyze(write("t.json", kineto(job)), "--by", "step", *flags)["timeline"]["steps"]


def conclusion_of(baseline, candidate, *flags):
    return json.loads(aorta("compare", baseline, candidate, "--format", "json", *flags).stdout)["conclusions"][0]


def compare_jobs(baseline, candidate):
    return conclusion_of(write("a.json", kineto(baseline)), write("b.json", kineto(candidate)))


def planted_sweep(jobs, *flags, shell=HAND_IN, trials=4, **keys):
    for name, make in jobs.items():
        for trial in range(trials + keys.get("profile_trials", 0)):
            write(f"traces/{name}-{trial}.json", kineto(make(gemm_ns=1_000_000 + 700 * trial)))
    return sweep(shell, *flags, collect=["torch"], env_axis={"PLANT": list(jobs)}, trials=trials, **keys)


def test_a_step_is_its_time_on_the_gpu_though_the_host_runs_ahead():
    steps = steps_of(training())
    assert (steps["count"], steps["source"], steps["steady_from"]) == (6, "markers", 1)
    parts = [steps[key] for key in ("compute_ns", "exposed_memory_ns", "idle_launch_ns", "step_ns")]
    assert parts == pytest.approx([8_260_000, 500_000, 18_000, 8_778_000])
    hidden = steps_of(training(marker="anything"))
    assert (hidden["count"], hidden["source"], hidden["step_ns"]) == (6, "pattern", pytest.approx(8_778_000))


def test_a_window_overrides_what_was_found():
    job = training(marker="decode {}")
    assert steps_of(job, "--window", "marker:^decode")["source"] == "markers"
    chosen = steps_of(job, "--window", "steps:3:4")
    assert (chosen["steady_from"], chosen["steady_count"]) == (2, 2)
    assert steps_of(job, "--window", "all") is None
    for window, message in {"steps:9:12": "only 6 steps", "marker:nothing": "matches 'nothing'"}.items():
        assert message in analyze("t.json", "--window", window)["warnings"][0]
    assert "Give auto, all, steps:A:B or marker:REGEX" in aorta("analyze", "t.json", "--window", "3:4", status=2).stderr


def test_a_filter_makes_no_idle_time():
    whole = analyze(write("t.json", kineto(training())), "--busy")
    filtered = analyze("t.json", "--busy", "--kernel", "gemm", "--skip-first", "3")
    assert filtered["timeline"] == whole["timeline"]
    assert filtered["devices"][0]["occupancy"] == whole["devices"][0]["occupancy"]


@pytest.mark.parametrize("cause", CAUSES)
def test_each_planted_cause_comes_first_and_the_parts_add_up(cause):
    found = compare_jobs(training(), training(cause))
    first, time = found["causes"][0], found["time"]
    assert (first["cause"], found["metric"]) == (cause, "steady_step_time_ms")
    names = {"kernel": GEMM, "copy": "host to device, pageable", "sync": "aten::item", "host": "load_batch"}
    assert first["name"] == names.get(cause, first["name"])
    change = sum(each["change_ns"] for each in found["causes"]) + time["unexplained_ns"]
    assert change == pytest.approx(time["candidate_ns"] - time["baseline_ns"]) and first["share"] > 0.7
    assert "one run a side" in found["text"]
    assert compare_jobs(training(cause), training())["causes"][0]["change_ns"] == pytest.approx(-first["change_ns"])


def test_a_small_change_has_no_cause_and_unrecorded_calls_leave_idle_time_unexplained():
    assert compare_jobs(training(), training(gemm_ns=1_005_000))["causes"] == []
    jobs = training(), training("host")
    for job in jobs:
        job.events = [event for event in job.events if "device" in event[4]]
    found = compare_jobs(*jobs)
    assert [each["cause"] for each in found["causes"]] == ["idle"] and "record API calls" in found["text"]


def test_a_loop_with_twice_the_launches_is_not_taken_for_a_faster_step():
    jobs = Job(), Job()
    for job, count in zip(jobs, (40, 80), strict=True):
        for _ in range(count):
            job.launch("tile", 8_000_000 // count)
    found = compare_jobs(*jobs)
    assert (found["metric"], found["ratio"]) == ("torch_gpu_time_ms", 1)


def test_a_longer_recording_of_the_same_steps_is_no_slower():
    sides = write("a.json", kineto(training())), write("b.json", kineto(training(steps=12)))
    assert [conclusion_of(*sides, *flags)["ratio"] for flags in ([], ["--kernel", "gemm"])] == pytest.approx([1, 1])


def test_micro_batches_make_one_step_with_their_optimiser():
    job = Job()
    for number in range(24):
        for kernel in range(30):
            job.launch(f"k{kernel}", 100_000)
        if number % 4 == 3:
            job.launch("adam", 20_000_000)
    assert steps_of(job)["step_ns"] == pytest.approx(32_121_000)


def test_the_rank_that_the_others_wait_for_is_named():
    for rank in range(3):
        job = Job()
        for _ in range(5):
            job.launch("gemm", 3_000_000 if rank == 1 else 1_000_000)
            job.launch("ncclDevKernel_AllReduce", 500_000 if rank == 1 else 2_500_000)
        write(f"ranks/{rank}.json", kineto(job, rank, pid=10 + rank))
    timeline = analyze("ranks", "--by", "timeline")["timeline"]
    split = [(each["collective_transfer_ns"], each["collective_wait_ns"]) for each in timeline["devices"]]
    assert (timeline["awaited_rank"], split) == (1, [(2e6, 8e6), (2e6, 0), (2e6, 8e6)])


def test_a_sweep_keeps_its_causes_when_the_raw_files_are_gone():
    jobs = {"none": training, "copy": lambda **noise: training("copy", **noise)}
    done = planted_sweep(jobs, retain={"on_pass": "summary"}, report=["json", "csv"])
    assert "25 MB a step go to the GPU through pageable memory, at 6.2 GB/s. Use pin_memory=True" in done.stdout
    aorta("sweep", "report", RUN)
    (found,) = matrix()["conclusions"]
    assert [each["kind"] for each in found["findings"]] == ["pageable_copy"]
    assert (found["verdict"], [each["cause"] for each in found["causes"]]) == ("worse", ["copy"])
    assert "cudaLaunchKernel" in totals(cells()["PLANT_copy"], "api_calls")
    assert "PLANT_copy,copy," in (RUN / "causes.csv").read_text()
    assert "raw files" in aorta("sweep", "report", RUN, "--window", "all", status=2).stderr


def test_tuning_launches_trip_no_gate_unless_the_window_is_all():
    def tuned(**noise):
        job = Job()
        for _ in range(100):
            job.launch(GEMM, 1_000_000)
        job.wait()
        for number in range(6):
            job.within(f"ProfilerStep#{number}", lambda: job.step(**noise), "user_annotation")
        return job

    def gate(*flags):
        subprocess.run(words(["sweep", "report", RUN, "--fail-on-regression", *flags]), capture_output=True)
        return matrix()["gates"][0]

    planted_sweep({"fixed": training, "tuned": tuned}, "--threshold", "50%")
    assert gate()["status"] != "tripped"
    assert "torch_gpu_time_ms is worse" in gate("--window", "all")["message"]
    gate("--kernel", "elementwise")
    assert (matrix()["headline_metric"], len(cells()["PLANT_tuned"]["kernels"])) == ("torch_gpu_time_ms", 1)


def test_bare_trials_judge_and_profiled_ones_explain():
    shell = f"""if [ "$AORTA_TORCH_FOLDER" ]; then {HAND_IN}; echo step=30; exit; fi
        [ $PLANT = host ] && echo step=20.$AORTA_TRIAL || echo step=10.$AORTA_TRIAL"""
    jobs = {"none": training, "host": lambda **noise: training("host", **noise)}
    planted_sweep(jobs, shell=shell, profile_trials=2, step_time_regex=r"step=(\S+)")
    assert [record("PLANT_host", trial)["aorta"]["profiled"] for trial in range(6)] == [True] * 2 + [False] * 4
    (found,) = matrix()["conclusions"]
    assert (found["verdict"], found["causes"][0]["cause"]) == ("worse", "host")
    assert found["ratio"] == pytest.approx(20.35 / 10.35, rel=0.001)
    assert [each["kind"] for each in matrix()["cautions"] if each["kind"] != "drift"] == ["profiler"] * 2


def test_a_recorded_step_that_is_much_slower_than_the_bare_one_is_a_caution():
    shell = f'[ "$AORTA_TORCH_FOLDER" ] && {HAND_IN}; echo step=5'
    planted_sweep({"none": training}, shell=shell, profile_trials=1, step_time_regex=r"step=(\S+)")
    assert "the profilers change steady step time by +75.6%" in matrix()["cautions"][0]["text"]


def test_real_traces_of_an_h100_get_their_known_causes():
    folder = corpus().parent / "h100/traces"
    known = {"loader": (44, "host"), "item": (32.6, "sync"), "pageable": (49.3, "copy"), "bigcopy": (41.5, "copy")}
    known |= {
        "tiny": (36.1, "launch"),
        "slowkernel": (32.6, "kernel"),
        "streams": (27.1, "copy"),
        "clean_again": (28.5, None),
    }
    for name, (step_ms, cause) in known.items():
        found = conclusion_of(folder / "clean.pt.trace.json.gz", folder / f"{name}.pt.trace.json.gz")
        assert found["ratio"] == pytest.approx(step_ms / 28.6, rel=0.02), name
        assert [each["cause"] for each in found["causes"][:1]] == [cause] * bool(cause), name
