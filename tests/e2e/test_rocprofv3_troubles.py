"""What the real rocprofv3 does with signals, passes and refusals, and working without its CSV files."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import RUN, STAND_INS, cautions, cells, metrics, record, result, sweep, write

LAUNCHES = [["gemm", 9000, {"TCC_HIT_sum": 3, "TCC_MISS_sum": 1}], ["relu", 1000, {}]] * 4
ENDINGS = {
    "abort": ("os.abort()", "tier1:sigabrt", ""),
    "abort beside a worker": ("subprocess.Popen(['sleep', '100']); os.abort()", "tier1:sigabrt", ""),
    "no handler": ("os.kill(os.getpid(), 15); time.sleep(100)", "tier1:exit_nonzero", ""),
    "own handler": (
        "signal.signal(15, lambda *_: sys.exit(print('saved'))); os.kill(os.getpid(), 15); time.sleep(100)",
        None,
        "saved",
    ),
    "KeyboardInterrupt": (
        "try: os.kill(os.getpid(), 2); time.sleep(100)\nexcept KeyboardInterrupt: print('saved')",
        None,
        "saved",
    ),
    "two signals": (
        "import threading; threading.Timer(0.05, os.kill, [os.getpid(), 15]).start(); os.kill(os.getpid(), 15)",
        "tier1:exit_nonzero",
        "",
    ),
    "back to the default": (
        "old = signal.signal(15, print); signal.signal(15, old); signal.raise_signal(15)",
        "tier1:exit_nonzero",
        "",
    ),
}


def profile(options=None, shell=":", status=0, **variables):
    env = {"ROCPROF_BIN": str(STAND_INS / "rocprofv3"), "STAND_IN_COUNTS": json.dumps(LAUNCHES), **variables}
    return sweep(shell, "--fresh", collect={"rocprofv3": options or {}}, env=env, status=status)


def summary():
    return record()["aorta"]["collections"][0]["summary"]


def said():
    return " ".join(each["text"] for each in record()["aorta"]["evidence"])


@pytest.fixture(scope="module", params=[[], ["-DREWORKED"]], ids=["7.0", "reworked"])
def installed(request, tmp_path_factory):
    top = tmp_path_factory.mktemp("rocm")
    library = write(top / "lib/rocprofiler-sdk/librocprofiler-sdk-tool.so", "")
    subprocess.run(["cc", "-shared", "-fPIC", *request.param, STAND_INS / "sdk_signals.c", "-o", library], check=True)
    (top / "bin").mkdir()
    return str(shutil.copy(STAND_INS / "rocprofv3", top / "bin"))


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_signal_ends_the_command_truly_runs_its_handler_and_keeps_the_recording(installed, ending):
    code, detector, printed = ENDINGS[ending]
    command = [sys.executable, "-c", f"import os, signal, subprocess, sys, time\n{code}"]
    sweep(command=command, collect=["rocprofv3"], timeout_per_trial=30, env={"ROCPROF_BIN": installed})
    assert result()["failure_detectors_fired"] == ([detector] if detector else [])
    assert (RUN / "default/trial_0/stdout.log").read_text().strip() == printed
    assert metrics()["rocprof_kernel_count"] == 1


def test_the_traps_of_bash_run(installed):
    command = ["bash", "-c", "trap 'echo saved; exit 0' TERM; kill $$; exit 1"]
    sweep(command=command, collect=["rocprofv3"], timeout_per_trial=30, env={"ROCPROF_BIN": installed})
    assert (RUN / "default/trial_0/stdout.log").read_text() == "saved\n"


def test_the_users_own_choice_of_handlers_stands():
    profile(shell="echo $ROCPROF_SIGNAL_HANDLERS > seen", ROCPROF_SIGNAL_HANDLERS="1")
    assert Path("seen").read_text() == "1\n"


def test_what_a_healthy_pass_leaves_is_not_a_killed_process():
    profile({"architecture": "gfx942", "pmc": "FETCH_SIZE,WRITE_SIZE"})
    assert (RUN / "default/trial_0/stderr.pass1.log").exists()
    assert "SIGKILL" not in cautions() and "cut short" not in cautions()


@pytest.mark.parametrize("has_definitions", [False, True])
def test_each_accumulate_takes_a_slot(has_definitions):
    kinds = ["Vmem", "Lds", "Smem"]
    counters = {f"{kind}Latency": {"expression": f"accumulate(SQ_L_{kind}, HIGH_RES)/SQ_I_{kind}"} for kind in kinds}
    wanted = ",".join(counters)
    counters |= {f"SQ_{part}_{kind}": {"block": "SQ"} for kind in kinds for part in "LI"}
    listed = [{"name": name, "definitions": [{"architectures": ["gfx942"], **how}]} for name, how in counters.items()]
    if has_definitions:
        write("defined/counter_defs.yaml", json.dumps({"rocprofiler-sdk": {"counters": listed}}))
    profile({"architecture": "gfx942", "pmc": wanted}, ROCPROFILER_METRICS_PATH=str(Path("defined").absolute()))
    assert result()["verdict"] == "pass" and (RUN / "default/trial_0/stderr.pass1.log").exists()


@pytest.mark.parametrize(
    ("options", "variables", "reason"),
    [
        ({"pc_sampling": "host_trap"}, {"STAND_IN_NO_SAMPLING": "1"}, "PC sampling configuration is not supported"),
        ({}, {"STAND_IN_FATAL": "tool.cpp:1810] failed to create buffer"}, "failed to create buffer"),
        (
            {},
            {"STAND_IN_FATAL": "tool.cpp:9]  :: [tool.cpp:9]\n\tstart(context)\n\nstart failed with error code 7: no"},
            "start failed with error code 7",
        ),
    ],
)
def test_the_profilers_own_trouble_is_an_error_with_its_reason(options, variables, reason):
    profile(options, status=1, **variables)
    (evidence,) = cells()["default"]["evidence"]
    assert (
        cells()["default"]["error_count"] == 1 and reason in evidence["text"] and "not the workload" in evidence["text"]
    )


@pytest.mark.parametrize("file", ["ProcessGroupNCCL.cpp", "config.cpp"])
def test_a_fatal_line_of_the_workload_is_the_workloads(file):
    profile(STAND_IN_FATAL=f"{file}:9] watchdog")
    assert result()["verdict"] == "fail" and "watchdog" in said()


def test_the_profilers_stack_trace_is_not_the_commands_last_words():
    profile(shell="echo loading shard 7 >&2; kill -SEGV $$")
    assert said().endswith("loading shard 7")


def test_a_pattern_that_the_profilers_engine_rejects_is_applied_by_aorta_alone():
    profile({"pmc": "SQ_WAVES", "kernel_include_regex": "gemm|{lambda"})
    assert (result()["verdict"], metrics()["rocprof_kernel_count"]) == ("pass", 4)


def test_a_trace_without_kernels_does_not_suggest_an_idle_gpu():
    profile({"trace": "marker"})
    assert "lacks 'kernel'" in cautions() and "never used the GPU" not in cautions()


@pytest.mark.parametrize(
    "options",
    [
        {"metrics": "l2_cache_hit_rate", "pmc": "FETCH_SIZE,WRITE_SIZE"},
        {"metrics": "l2_cache_hit_rate", "multiplex": True},
        {"pc_sampling": "host_trap"},
    ],
    ids=["passes", "multiplexing", "samples"],
)
def test_databases_alone_give_what_csv_gives(options):
    def figures():
        spots = [(each["instruction"], each["samples"]) for each in summary().get("instructions", [])]
        return {
            name: value for name, value in metrics().items() if name.startswith(("rocprof_k", "rocprof_g", "l2"))
        }, spots

    profile({"architecture": "gfx942", **options})
    expected = figures()
    assert "l2_cache_hit_rate" in expected[0] or expected[1]
    profile({"architecture": "gfx942", **options}, STAND_IN_NO_CSV="1")
    assert figures() == expected and not list(RUN.glob("default/_subprocess/**/*.csv"))


def test_a_counter_that_a_database_lacks_is_named():
    profile({"output_format": "rocpd", "pmc": "SQ_WAVES,SQ_INSTS", "timing_pass": True}, STAND_IN_UNKNOWN="SQ_INSTS")
    assert "did not record SQ_INSTS." in cautions() and not list(RUN.glob("default/_subprocess/**/*.csv"))
