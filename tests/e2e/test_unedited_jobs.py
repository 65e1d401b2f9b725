"""--steps, logs that programs already print, and patterns that are added after the trials have run."""

import json
import shutil
from pathlib import Path

import pytest
from harness import RUN, aorta, cautions, cells, matrix, metrics, record, sweep, write
from test_schemas import validate

# Three cold steps, and then steps of $MS for ever. It answers SIGTERM as torchrun does.
ENDLESS = """trap 'echo Traceback "(most recent call last):" >&2; exit 1' TERM
for ms in 900 300 100; do echo "took $ms ms"; done
while :; do echo "took $MS.$AORTA_TRIAL ms"; sleep 0.005; done"""


def printing(text, *flags, **keys):
    write("log.txt", text)
    return sweep("cat log.txt", *flags, **keys)


def test_an_endless_command_is_ended_after_its_steady_steps_and_passes():
    sweep(ENDLESS, "--steps", 8, "--step-time", r"took (\S+) ms", "--strict", env_axis={"MS": [20, 30]}, trials=3)
    stored = validate("trial", record("MS_20"))
    assert stored["result"]["step_times_ms"] == [900, 300, 100] + [20] * 8
    assert (stored["result"]["metrics"]["exit_code"], stored["aorta"]["warmup_steps"]) == (0, 3)
    (conclusion,) = validate("matrix", matrix())["conclusions"]
    assert (conclusion["verdict"], conclusion["ratio"]) == ("worse", pytest.approx(1.5, abs=0.01))
    assert cautions() == ""


def test_a_command_with_no_steps_ends_the_sweep_in_its_first_trial():
    done = sweep("echo hello", "--steps", 5, trials=9, status=1)
    assert "--step-time" in done.stderr and "the first trial gave none" in done.stderr
    assert len(list(RUN.glob("default/trial_*"))) == 1


def test_a_command_that_ends_early_says_how_far_it_came():
    printing("took 5 ms\n" * 6, "--steps", 30, "--step-time", r"took (\S+)")
    assert "ended after 4 steady steps, of the 30" in cautions()


MEGATRON = (
    " [2027-01-01 10:00:00] iteration {0:8d}/  500000 | consumed samples: 64 | elapsed time per iteration (ms): 250.0 |"
    " learning rate: 1.0E-05 | global batch size:    32 | lm loss: 1.050000E+01 | loss scale: 1.0 |\n"
)
TITAN = (
    "[titan] 2027-01-01 10:00:00,1 - root - INFO - \x1b[31mstep: {0:2}  \x1b[32mloss: 10.5000  \x1b[38;2;180;60;0m"
    "grad_norm:  1.2  \x1b[36mmemory:  1.39GiB(1.46%)  \x1b[34mtps: 12,500  \x1b[36mtflops: 0.9\x1b[39m\n"
    "[titan] - INFO - \x1b[33mvalidate step: {0:2}  \x1b[32mloss:  3.0000  \x1b[34mtps: 99,000\n"
)
LOADING = "\rLoading checkpoint shards: 100%|###| {0}/99 [09:00<00:00, 60.00s/it]\n"


@pytest.mark.parametrize(
    ("line", "name", "metric", "value"),
    [
        (MEGATRON, "Megatron", "items_per_s", 128),
        (TITAN, "torchtitan", "tokens_per_s", 12500),
        ("iter {0}: loss 10.5000, time 35.50ms, mfu 3.10%\n", "nanoGPT", "steady_step_time_ms", 35.5),
        (
            "\rEpoch 0:  5%|#  | {0}/99 [00:01<00:01,  8.00it/s, v_num=0, loss=10.5]",
            "Lightning",
            "steady_step_time_ms",
            125,
        ),
        (
            LOADING + "\r  5%|#  | {0}/99 [00:01<00:01,  2.50s/it]{{'loss': '10.5', 'epoch': '0.1'}}\n",
            "tqdm",
            "steady_step_time_ms",
            2500,
        ),
    ],
)
def test_a_known_log_gives_its_speed_and_its_loss(line, name, metric, value):
    printing("".join(line.format(step) for step in range(10, 60, 10)))
    assert (metrics()[metric], metrics()["loss"]) == (pytest.approx(value), 10.5)
    assert name in matrix()["warmup_text"]


def test_users_add_formats_of_their_own():
    write("own.toml", "[[format]]\nname = 'ours'\nsteps = 'lap (?<s>\\S+)'\n")
    printing("lap 0.5\n" * 3, env={"AORTA_LOGS_PATH": "own.toml"})
    assert metrics()["steady_step_time_ms"] == 500
    write("own.toml", "[[format]]\nname = 'ours'\nsteps = 'lap (\\S+)'\n")
    assert "(?<ms>" in printing("", "--fresh", env={"AORTA_LOGS_PATH": "own.toml"}, status=1).stderr


@pytest.mark.parametrize(
    ("text", "metric", "value"),
    [
        ("4 it/s", "step_time_ms", 250),
        ("4s/it", "step_time_ms", 4000),
        ("4 tokens/s", "throughput", 4),
        ("tps: 4", "throughput", 4),
        ("steps_per_second=4", "step_time_ms", 250),
        ("tok/s: 4 ms", "step_time_ms", 4),
    ],
)
def test_a_rate_is_never_read_as_a_time(text, metric, value):
    printing(f"{text}\n" * 3, "--step-time", r"(\d)")
    assert metrics()[metric] == value


def test_a_pattern_that_is_added_later_reads_the_stored_logs():
    shell = 'echo ran >> runs; for i in 1 9 2; do echo "took $MS ms, $i GB"; done'
    keys = {"env_axis": {"MS": [20, 10]}, "trials": 3}
    sweep(shell, **keys)
    aorta("sweep", "report", RUN, "--step-time", r"took (\S+)", "--metric", r"memory:lower=(\d) GB")
    assert (matrix()["headline_metric"], matrix()["conclusions"][0]["ratio"]) == (
        "steady_step_time_ms",
        pytest.approx(0.5),
    )
    assert cells()["MS_10"]["typical"]["memory"]["value"] == 2

    sweep(shell, metrics={"memory": {"regex": r"(\d) GB", "reduce": "median"}}, **keys)
    aorta("sweep", "report", RUN)
    assert cells()["MS_10"]["typical"]["memory"]["value"] == 2
    assert len(Path("runs").read_text().split()) == 6

    shutil.rmtree(RUN / "MS_10/trial_0")
    aorta("sweep", "report", RUN)
    assert "logs of some trials were not kept" in cautions()


def google_file(path, sort_us, repetitions=1):
    entries = [
        {"name": name, "run_name": name, "run_type": "iteration", "real_time": us * (1 + at / 1000), "time_unit": "us"}
        for name, us in (("BM_sort/1024", sort_us), ("BM_copy", 2))
        for at in range(repetitions)
    ]
    entries.append({"name": "BM_copy_stddev", "run_name": "BM_copy", "run_type": "aggregate", "real_time": 99})
    entries.append({"name": "BM_broken", "error_occurred": True, "real_time": 0})
    return write(path, json.dumps({"context": {}, "benchmarks": entries}, indent=2))


def test_each_benchmark_in_a_trials_file_is_a_metric():
    google_file("a.json", 8)
    google_file("b.json", 32)
    sweep('cp $F.json "$AORTA_ARTIFACT_DIR/out.json"', env_axis={"F": ["a", "b"]})
    assert {name: value for name, value in metrics("F_a").items() if name.startswith("benchmark:")} == {
        "benchmark:BM_sort/1024": 8000,
        "benchmark:BM_copy": 2000,
    }
    assert (matrix()["headline_metric"], matrix()["conclusions"][0]["ratio"]) == ("benchmark_mean", pytest.approx(2))


def test_an_entry_of_a_list_is_chosen_by_its_name():
    write("r.json", json.dumps({"all": [{"name": "t[a.b]", "ms": 3}, {"name": "t", "ms": 4}]}))
    keys = {"one": "all[name=t[a.b]].ms", "two": "all[name=t].ms", "three": "all[name=u].ms"}
    sweep(
        'cp r.json "$AORTA_ARTIFACT_DIR"', metrics={name: {"file": "r.json", "key": key} for name, key in keys.items()}
    )
    assert (metrics()["one"], metrics()["two"]) == (3, 4)
    assert "the entries there are t[a.b] and t" in cautions()


def test_a_file_of_benchmarks_that_is_cut_short_is_named():
    whole = google_file("a.json", 8)
    write("b.json", Path(whole).read_text()[:-20])
    assert "b.json cannot be read: line 27" in aorta("compare", whole, "b.json", status=1).stderr
    sweep('cp b.json "$AORTA_ARTIFACT_DIR"')
    assert "b.json cannot be read: line 27" in cautions()


def test_files_of_benchmarks_are_compared():
    before, after = google_file("a.json", 8, 6), google_file("b.json", 12, 6)
    done = aorta("compare", before, after, "--format", "json", "--fail-on-regression", status=4)
    verdicts = {row["name"]: row["verdict"] for row in json.loads(done.stdout)["comparisons"]}
    assert (verdicts["benchmark:BM_sort/1024"], verdicts["benchmark:BM_copy"]) == ("worse", "same")
    for name, seconds in (("c.json", 0.002), ("d.json", 0.001)):
        write(name, json.dumps({"machine_info": {}, "benchmarks": [{"name": "test_x", "stats": {"median": seconds}}]}))
    (row,) = json.loads(aorta("compare", "c.json", "d.json", "--format", "json").stdout)["comparisons"]
    assert (row["name"], row["ratio"]) == ("benchmark:test_x", pytest.approx(0.5))


BAR = "\r{label}:  5%|#  | {step}/{total} [00:01<00:01,  {rate}it/s{postfix}]"


def bar(steps, label="Epoch 1", total=99, rate=8, postfix=""):
    return "".join(BAR.format(label=label, step=step, total=total, rate=rate, postfix=postfix) for step in steps)


@pytest.mark.parametrize("label", ["Training (cpu_offload)", "Epoch 1 (lr warmup)", "dataloader"])
def test_a_bar_is_timed_and_named_whatever_its_remarks(label):
    printing(bar(range(1, 9), label) + bar(range(1, 30), "Epoch 1 validation", rate=1))
    assert metrics()["steady_step_time_ms"] == 125
    assert f"the bar '{label}'" in matrix()["warmup_text"]


def test_steps_of_unknown_size_do_not_decide_where_their_number_differs():
    write("32", bar(range(1, 9), total=100, rate=8))
    write("64", bar(range(1, 9), total=50, rate=5))
    sweep("cat $BATCH", env_axis={"BATCH": [32, 64]})
    assert matrix()["headline_metric"] == "wall_time_ms"
    assert "work_of_a_step_unknown" in [each["facts"]["type"] for each in matrix()["cautions"]]


@pytest.mark.parametrize(("offset", "differs"), [(0, False), (1, True)])
def test_bars_that_show_other_steps_are_compared_at_those_they_share(offset, differs):
    for name, stride, added in (("a", 4, 0), ("b", 6, offset)):
        write(name, "".join(bar([step], postfix=f", loss={step + added}.5") for step in range(stride, 60, stride)))
    sweep("cat $M", "--same", "loss", env_axis={"M": ["a", "b"]}, trials=2)
    difference = matrix()["conclusions"][0]["facts"]["difference"]
    assert (difference and difference["place"]) == (12 if differs else None)


def test_only_the_first_loss_of_a_line_counts():
    printing("step 1 aux loss 0.25 loss 2.5 lm loss 7.0\n")
    assert metrics()["loss"] == 2.5


def test_a_benchmark_that_one_side_lacks_is_named():
    google_file("a.json", 10)
    write("b.json", Path("a.json").read_text().replace("BM_sort/1024", "BM_other"))
    compared = json.loads(aorta("compare", "a.json", "b.json", "--format", "json").stdout)
    missing = {each["cell"]: each["facts"]["names"] for each in compared["cautions"] if "names" in each["facts"]}
    assert missing == {"a.json": ["BM_other"], "b.json": ["BM_sort/1024"]}


def test_output_that_was_cut_short_is_not_called_the_same_without_a_word():
    sweep(ENDLESS, "--steps", 4, "--step-time", r"took (\S+) ms", "--same", "stdout", env_axis={"MS": [2, 3]})
    assert "result_cut_short" in [each["facts"]["type"] for each in matrix()["cautions"]]
