"""`service:`, metrics from files, two objectives, and samplers."""

import csv
import os
import signal
import socket
import sys
from pathlib import Path

import pytest
from harness import (
    RUN,
    STAND_INS,
    TEST_PLUGINS,
    aorta,
    cells,
    is_alive,
    lines,
    load,
    matrix,
    metrics,
    recipe,
    result,
    start_sweep,
    sweep,
    wait_until,
    write,
)
from test_schemas import validate_run


def get(path):
    """Shell that prints the body of the answer."""
    request = f"exec 3<>/dev/tcp/127.0.0.1/$AORTA_PORT && printf 'GET {path} HTTP/1.0\\r\\n\\r\\n' >&3"
    return f'bash -c "{request} && tail -n 1 <&3 | grep ."'


CLIENT = f'n=$({get("/work")}) && echo "{{\\"asked\\": $n}}" > "{{artifact_dir}}/result.json"'
ASKED = {"metrics": {"asked": {"file": "result.json", "better": "lower"}}}


def service(mood="well", **keys):
    command = [sys.executable, "-S", str(STAND_INS / "server.py"), "{port}", mood]
    return {"service": {"command": command, "ready": {"http": "http://127.0.0.1:{port}/health"}, **keys}, **ASKED}


def servers():
    return [line.split() for line in lines("servers")]


def all_have_ended():
    return not any(is_alive(pid) for server in servers() for pid in server[:2])


def asked():
    return {name: cell["samples"]["metrics"]["asked"] for name, cell in cells().items()}


def test_clients_share_a_server_within_a_round_and_its_start_is_not_timed():
    done = sweep(
        CLIENT + " # {client}", trials=2, params={"mood": ["well", "slow"], "client": [1, 2, 3]}, **service("{mood}")
    )
    assert sorted(server[3] for server in servers()) == ["slow", "slow", "well", "well"]
    for trial in range(2):
        assert sorted(values[trial] for values in asked().values()) == [1, 1, 2, 2, 3, 3]
    assert all(cell["metrics_summary"]["wall_time_ms"]["min"] < 450 for cell in validate_run(RUN)["cells"])
    assert all_have_ended() and "warning" not in done.stderr


@pytest.mark.parametrize("ready", [{"port": "{port}"}, {"log": "^listening now$"}, {}], ids=str)
def test_other_signs_that_it_is_ready(ready):
    sweep(CLIENT, **service(ready=ready))
    assert asked() == {"default": [1]}


def test_a_kept_server_gets_a_caution_and_its_cells_pair_only_with_each_other():
    sweep(
        CLIENT + " # {client}",
        trials=3,
        params={"mood": ["a", "b"], "client": [1, 2]},
        **service("{mood}", restart="never"),
    )
    assert len(servers()) == 2
    assert "service" in [caution["kind"] for caution in matrix()["cautions"]]
    paired = {each["candidate"]: each["paired"] for each in matrix()["comparisons"] if each["name"] == "asked"}
    assert paired == {"mood_a-client_2": True, "mood_b-client_1": False, "mood_b-client_2": False}
    advice = " ".join(each["text"] for each in matrix()["conclusions"])
    assert "More --trials" in advice and "--trials auto" not in advice  # which kept servers refuse


def test_each_fresh_server_is_warmed_up_and_prepare_resets_it():
    sweep(CLIENT, trials=2, warmup=2, **service())
    assert asked() == {"default": [3, 3]}
    sweep(CLIENT, "--fresh", trials=2, warmup=2, prepare=["sh", "-c", get("/reset")], **service())
    assert asked() == {"default": [1, 1]}


def test_a_bad_server_fails_its_own_cells_with_its_last_words():
    moods = ["well", "oom", "stuck", "dies", "complains"]
    keys = service("{mood}", ready={"http": "http://localhost:{port}/health", "timeout": "3s"})
    done = sweep(CLIENT + " # {client}", params={"mood": moods, "client": [1, 2]}, **keys)
    results = {mood: [cells()[f"mood_{mood}-client_{n}"] for n in (1, 2)] for mood in moods}
    assert [sum(cell["passed_count"] for cell in pair) for pair in results.values()] == [2, 0, 0, 0, 1]
    said = {mood: {each["id"]: each for cell in pair for each in cell["evidence"]} for mood, pair in results.items()}
    assert (
        "Tried to allocate 2.00 GiB" in said["oom"]["tier1:service_not_ready"]["text"]
        and "tier1:gpu_out_of_memory" in said["oom"]
    )
    assert "status 503" in said["stuck"]["tier1:service_not_ready"]["text"]
    assert "status 3; its last words: the engine gave up" in done.stdout
    assert "HIP error" in (RUN / said["complains"]["tier4:hip_error"]["log"]).read_text()
    assert sorted(server[3] for server in servers()) == sorted([*moods, "dies"]) and all_have_ended()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize("mood", ["well", "stuck"])
def test_the_whole_tree_ends_with_aorta(how, mood):
    process = start_sweep("touch started; sleep 60", **service(mood))
    wait_until(Path("started").exists if mood == "well" else servers)
    process.send_signal(how)
    process.communicate()
    wait_until(all_have_ended)


@pytest.mark.usefixtures("no_device_masks")
def test_each_device_has_a_server_on_a_port_of_its_own():
    sweep(CLIENT, "--devices", "0,1", trials=2, **service())
    assert sorted(server[4] for server in servers()) == ["0", "1"] and servers()[0][2] != servers()[1][2]
    assert asked() == {"default": [1, 1]}


def test_another_program_on_a_fixed_port_is_not_taken_for_the_server():
    with socket.create_server(("127.0.0.1", 0)) as other:
        assert "another program listens" in sweep("true", **service(ready={"port": other.getsockname()[1]})).stdout
    assert cells()["default"]["failed_count"] == 1 and not servers()


def test_a_profiled_server_gives_each_trial_the_records_of_its_own_time(monkeypatch):
    monkeypatch.setenv("PATH", f"{STAND_INS}:{os.environ['PATH']}")
    Path("files").mkdir()
    shell = f"for n in $(seq {{requests}}); do {CLIENT}; done"
    sweep(
        shell,
        env={"STAND_IN_FILES": "files"},
        collect=["rocprofv3"],
        warmup=1,
        params={"requests": [1, 3]},
        **service(),
    )
    for flags in ([], ["--kernel", "."]):
        aorta("sweep", "report", RUN, *flags)
        kernels = [
            [(kernel["name"], kernel["calls"]) for kernel in cell["kernels"]] for cell in validate_run(RUN)["cells"]
        ]
        assert kernels == [[("decode", 1)], [("decode", 3)]]


def test_key_paths_and_files_as_clients_write_them():
    write(
        "own.json",
        '\ufeff{"r": Infinity, "latency": {"p99": 7, "p99.9": "8.5"}, "runs": [{"ms": 1}, {"ms": 2}], "all": [1, 5]}',
    )
    write("own.jsonl", '{"speed": 1}\r\n{"speed": 4}\r\n')
    keys = {"p99": "latency.p99", "tail": "latency.p99.9", "last": "runs[-1].ms", "first": "runs.0.ms"}
    declared = {name: {"file": "own.json", "key": key} for name, key in keys.items()}
    declared |= {"all": {"file": "own.json", "reduce": "mean"}, "speed": {"file": "own.jsonl"}}
    sweep('cp own.json* "$AORTA_ARTIFACT_DIR"', metrics=declared)
    assert [metrics()[name] for name in declared] == [7, 8.5, 2, 1, 3, 4]


def test_a_missing_file_or_key_is_named_with_its_cell():
    shell = """case {v} in good) echo '{"asked": 1}';; key) echo '{"askd": 1}';; text) echo oops;; *) exit;; esac > t
mv t "$AORTA_ARTIFACT_DIR/result.json" """
    done = sweep(shell, params={"v": ["good", "key", "text", "file"]}, **ASKED)
    for cell, words in [
        ("key", "no key 'asked'. Did you mean 'askd'?"),
        ("text", "is not JSON"),
        ("file", "no file 'result.json'"),
    ]:
        assert any(f"in v_{cell}," in line and words in line for line in done.stdout.splitlines())
    nested = {"a": {"file": "b.json", "key": "lat.p98"}, "b": {"file": "b.json", "key": "lat.p99"}}
    text = sweep("""echo '{"lat": {"p99": NaN}}' > $AORTA_ARTIFACT_DIR/b.json""", "--fresh", metrics=nested).stdout
    assert "Did you mean 'lat.p99'?" in text and "holds nan" in text
    outside = recipe(metrics={"a": {"file": "/tmp/a.json"}})
    assert "trial's own folder" in aorta("sweep", "run", "--recipe", outside, "--", "true", status=1).stderr


@pytest.mark.parametrize(
    ("keys", "status", "exit_status"),
    [
        ({"metrics": {"rate": {"file": "b.json", "better": "higher"}}}, "tripped", 4),
        ({"metrics": {"rate": {"regex": r"rate=(\d+)", "better": "higher"}}}, "tripped", 4),
        ({"objective": "rate"}, "tripped", 1),
    ],
    ids=["file", "pattern", "objective"],
)
def test_the_gate_does_not_pass_on_wall_time_when_no_trial_gave_the_metric(keys, status, exit_status):
    shell = """sleep {seconds}; echo '{"renamed": 1}' > $AORTA_ARTIFACT_DIR/b.json"""
    sweep(shell, "--fail-on-regression", trials=3, params={"seconds": [0.1, 0]}, status=exit_status, **keys)
    (gate,) = matrix()["gates"]
    assert gate["status"] == status and "neither side gave rate" in gate["message"]


def test_the_gate_warns_of_a_metric_that_only_another_cell_gave():
    shell = """case {v} in base) sleep 0.1;; third) echo '{"rate": 1}' > $AORTA_ARTIFACT_DIR/b.json;; esac"""
    declared = {"rate": {"file": "b.json", "better": "higher"}}
    sweep(shell, "--fail-on-regression", trials=3, params={"v": ["base", "other", "third"]}, metrics=declared)
    gate = matrix()["gates"][0]
    assert (gate["cell"], gate["status"]) == ("v_other", "warned") and "neither side gave rate" in gate["message"]


def test_two_objectives_give_the_pareto_front_and_the_wide_table():
    points = {"a": (10, 5), "b": (20, 9), "beaten": (15, 12), "c": (30, 20), "unfit": (40, 90)}
    listed = [{"name": name, "params": {"rate": rate, "ms": ms}} for name, (rate, ms) in points.items()]
    declared = {"rate": {"regex": r"rate=(\d+)", "better": "higher"}, "ms": {"regex": r"ms=(\d+)", "better": "lower"}}
    flags = ["--objective", "rate,ms", "--report", "json,csv", "--param", "shift=-1"]
    done = sweep("echo rate={rate} ms={ms} {shift}", *flags, cells=listed, metrics=declared, require="ms < 30")
    front = ["c-shift_-1", "b-shift_-1", "a-shift_-1"]
    assert matrix()["pareto"] == {"metrics": ["rate", "ms"], "cells": front} and "Pareto front" in done.stdout
    rows = list(csv.DictReader(lines(RUN / "wide.csv")))
    assert [(row["axis_cell"], float(row["rate"]), float(row["ms"])) for row in rows] == [
        (name, *point) for name, point in points.items()
    ]
    assert {row["cell"] for row in rows if row["pareto"] == "true"} == set(front) and rows[0]["shift"] == "-1"


def sampled(how, shell="sleep 0.2", **keys):
    flags = [
        "--collect",
        "unruly,timing",
        "--plugin-path",
        TEST_PLUGINS,
        "--plugin-timeout",
        "2",
        "--report",
        "json,perfetto",
    ]
    return sweep(shell, *flags, env={"UNRULY": how}, **keys)


def test_a_sampler_measures_beside_the_command_on_the_trial_s_clock():
    sampled("sample", trials=2)
    (series,) = validate_run(RUN)["cells"][0]["sampled"]["series"]
    assert series["times_ms"][0] == 0 and 100 < series["times_ms"][-1] <= metrics()["sampled_ms"]
    assert metrics(trial=1)["sampled_ms"] >= metrics(trial=1)["wall_time_ms"]
    counters = [event for event in load(RUN / "trace.perfetto.json")["traceEvents"] if event["ph"] == "C"]
    assert [event["args"]["value"] for event in counters] == series["values"]


@pytest.mark.parametrize(
    "how", ["sample-start:crash", "sample-start:hang", "sample:crash", "sample:hang", "sample:throw"]
)
def test_a_bad_sampler_costs_only_its_own_output(how):
    assert "so its metrics are missing" in sampled(how, "true").stderr
    assert (metrics()["verdict"], metrics()["answer"]) == ("pass", 42) and "sampled_ms" not in metrics()


@pytest.mark.parametrize(
    ("how", "status"), [("sample", 0), ("sample:clock", 1), ("sample:nan", 1), ("sample:crash", 1)]
)
def test_the_conformance_check_tries_a_sampler(how, status):
    done = aorta("plugins", "check", TEST_PLUGINS / "aorta-unruly.so", status=status, env={"UNRULY": how})
    assert any(
        "samples a trial" in line and line.startswith("FAIL") == bool(status) for line in done.stdout.splitlines()
    )


def shell_service(shell, **keys):
    return {"service": {"command": ["sh", "-c", f"{shell}; echo up; exec sleep 600"], "ready": {"log": "^up$"}, **keys}}


def test_the_last_words_of_a_server_that_never_gets_ready_are_from_before_it_is_stopped():
    answer = "echo Traceback \\(most recent call last\\): >&2; echo NCCL error >&2"
    shell = f"trap '{answer}; exit' TERM; echo loading weights >&2; sleep 600 & wait"
    done = sweep("true", **shell_service(shell, ready={"log": "^up$", "timeout": "1s"}))
    assert "its last words: loading weights\n" in done.stdout
    assert result()["failure_detectors_fired"] == ["tier1:service_not_ready", "tier4:nccl_rccl_error"]


def test_a_server_that_may_hang_is_not_passed_on():
    shell = "test {c} != 3 || touch wedged; test ! -e wedged || sleep 60"
    sweep(shell, "--timeout", "1", trials=2, params={"c": [1, 2, 3]}, **shell_service("rm -f wedged"))
    assert [cell["passed_count"] for cell in cells().values()] == [2, 2, 0]


def test_an_error_as_the_server_starts_is_a_caution():
    done = sweep("true", **shell_service("echo 'Memory access fault by GPU node-1' >&2"))
    assert cells()["default"]["passed_count"] == 1 and "as the service started, tier4:gpu_fault" in done.stdout


def test_several_servers_cannot_be_kept_round_by_round():
    done = sweep("true", trials="auto", params={"b": [1, 2]}, status=1, **shell_service(": {b}", restart="never"))
    assert "only one server runs at a time" in done.stderr


def test_the_readiness_probe_does_not_make_a_server_log_a_traceback():
    for number in range(3000):  # so that the listing outlasts the first read
        write(f"site/{number:060}", "")
    command = [sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", "site", "-p", "HTTP/1.1", "{port}"]
    sweep(
        "sleep 0.2", "--strict", trials=2, service={"command": command, "ready": {"http": "http://127.0.0.1:{port}/"}}
    )
    assert cells()["default"]["passed_count"] == 2
