"""The rocprofv3 and rocprofv2 collectors, live, through stand-ins that refuse what the profilers would."""

import re
import shlex
from pathlib import Path

import pytest
import rocm_files as files
from harness import RUN, STAND_INS, cells, metrics, record, result, script, sweep, write
from rocm_files import Run, events

RECORDED = Run(events([("gemm(int)", 9000), ("gemm(int)", 5000), ("relu", 1000), ("gemm(int)", 6000)]))
FIGURES = {"rocprof_kernel_count": 4, "rocprof_gpu_time_ms": 0.021, "rocprof_top_kernel_ms": 0.02}
WORDS = ["a b", "", "*", "--", "-x", "%41", "$HOME", "'\"\\", "line\nbreak"]
PRINT_WORDS = ["--", "sh", "-c", 'printf "<%s>" "$@"', "sh", *WORDS]


def profiled(tool, options=None, *flags, shell=":", env=None, **keys):
    Path("files").mkdir(exist_ok=True)
    env = {"ROCPROF_BIN": str(STAND_INS / tool), "STAND_IN_FILES": str(Path("files").absolute()), **(env or {})}
    return sweep(shell, *flags, collect={tool: options or {}}, env=env, **keys)


def figures():
    return {name: value for name, value in metrics().items() if name in FIGURES}


def notes():
    return " ".join(record()["aorta"]["notes"])


def planned(tool, options=None, **keys):
    """The wrapper's arguments in a dry run, without its output folder."""
    words = shlex.split(re.search(r"run: (.*)", profiled(tool, options, "--dry-run", **keys).stdout)[1])
    words = words[words.index(str(STAND_INS / tool)) + 1 :]
    assert words.pop(words.index("-d") + 1) == str(Path.cwd() / RUN / "default/_subprocess/trial_d0_m0_t0/rocprof")
    return " ".join(words)


@pytest.mark.parametrize(
    ("tool", "options", "writer"),
    [
        ("rocprofv3", {"output_format": "csv"}, files.write_csv),
        ("rocprofv3", {"output_format": "json"}, files.write_json),
        ("rocprofv3", {"output_format": "rocpd"}, files.write_rocpd),
        ("rocprofv2", {"plugin": "file"}, files.write_v2_csv),
        ("rocprofv2", {"plugin": "json"}, files.write_v2_json),
    ],
)
def test_every_format_gives_the_same_metrics_and_filters(tool, options, writer):
    writer(RECORDED, "files")
    profiled(tool, options)
    assert figures() == FIGURES
    assert metrics()["rocprof_top_kernels"] == ["gemm(int)", "relu"]
    assert any(Path(metrics()["rocprof_artifact_dir"]).iterdir())
    assert re.search(r"\| gemm\(int\) +\| 3 +\| 20.00 us +\| 6.667 us +\| 95.2%", (RUN / "perf.md").read_text())
    profiled(tool, options | {"kernel_include_regex": "ge+mm"}, "--fresh", filter={"skip_first": 1})
    assert [*figures().values()] == [2, 0.011, 0.011]


def test_all_formats_at_once_count_once():
    for writer in (files.write_csv, files.write_stats, files.write_json, files.write_rocpd):
        writer(RECORDED, "files")
    profiled("rocprofv3", {"output_format": "csv,json,rocpd"})
    assert figures() == FIGURES


@pytest.mark.parametrize("version", ["6.2", "6.3", "6.4", "7.0"])
def test_each_version_of_rocprofv3_takes_the_flags(version):
    files.write_csv(RECORDED, "files", version="6.3" if version == "6.4" else version)
    options = {"trace": "kernel hip, memory_copy", "kernel_include_regex": "-?e", "summary_units": "usec"}
    profiled("rocprofv3", options, *PRINT_WORDS, shell=None, env={"STAND_IN_VERSION": version})
    assert (result()["verdict"], figures()) == ("pass", FIGURES)
    assert (RUN / "default/trial_0/stdout.log").read_text() == "".join(f"<{word}>" for word in WORDS)
    names = {path.name for path in Path(metrics()["rocprof_artifact_dir"]).iterdir()}
    assert names == {"aorta_kernel_trace.csv", "aorta_agent_info.csv"}


def test_the_arguments_of_rocprofv3():
    start = "-d -o %hostname%/%pid% --output-format"
    summary = "-S --summary-output-file rocprof_summary"
    assert planned("rocprofv3") == f"{start} csv --kernel-trace --stats {summary} -- sh -c :"
    options = {"trace": "SCRATCH,hip_runtime rccl marker,scratch", "output_format": "json,rocpd", "stats": "off"}
    options |= {"summary_units": "msec", "kernel_include_regex": "gemm"}
    traces = "--scratch-memory-trace --hip-runtime-trace --rccl-trace --marker-trace"
    assert planned("rocprofv3", options) == (
        f"{start} json rocpd {traces} {summary} -u msec --kernel-include-regex gemm -- sh -c :"
    )
    assert "regex" not in planned("rocprofv3", {"kernel_include_regex": r"(?i)\bgemm"})
    old = planned("rocprofv3", env={"STAND_IN_VERSION": "6.2"})
    assert old == "-d -o %pid% --output-format csv --kernel-trace --stats -- sh -c :"


@pytest.mark.parametrize(
    ("tool", "options", "env", "message"),
    [
        ("rocprofv3", {"output_format": "rocpd"}, {"STAND_IN_VERSION": "6.4"}, "too old to offer rocpd"),
        ("rocprofv3", {"trace": "kernal"}, {}, "kernel"),
        ("rocprofv3", {"kernel_include_regex": "("}, {}, "parenthesis"),
        ("rocprofv3", {}, {"ROCPROF_BIN": "/no/such/rocprofv3"}, "ROCPROF_BIN is '/no/such/rocprofv3'"),
        ("rocprofv2", {}, {"ROCPROF_BIN": "no-such-rocprofv2"}, "ROCPROF_BIN is 'no-such-rocprofv2'"),
        ("rocprofv2", {}, {"ROCPROF_BIN": str(STAND_INS / "rocprofv3")}, "--collect rocprofv3"),
        ("rocprofv2", {"plugin": "js"}, {}, "json"),
    ],
)
def test_what_cannot_work_is_refused_before_the_first_trial(tool, options, env, message):
    assert message in profiled(tool, options, env=env, status=1).stderr
    assert not RUN.exists()


@pytest.mark.parametrize("tool", ["rocprofv3", "rocprofv2"])
@pytest.mark.parametrize("variable", ["PATH", "ROCM_PATH", "ROCPROF_BIN"])
def test_the_profiler_is_found(tool, variable):
    script(f"rocm/bin/{tool}", "exit 1")
    rocm = Path("rocm").absolute()
    value = {"PATH": f"{rocm}/bin:/usr/bin:/bin", "ROCM_PATH": str(rocm), "ROCPROF_BIN": f"${{MINE}}/bin/{tool}"}
    env = {"PATH": "/usr/bin:/bin", "MINE": str(rocm), variable: value[variable]}
    assert f" {rocm}/bin/{tool} " in sweep(":", "--dry-run", collect=[tool], env=env).stdout


def test_processes_keep_their_own_files_and_add_up():
    files.write_csv(RECORDED, "files")
    profiled("rocprofv3", env={"STAND_IN_PROCESSES": "3"})
    assert figures()["rocprof_kernel_count"] == 12
    assert len(list(Path(metrics()["rocprof_artifact_dir"]).glob("node7/*_kernel_trace.csv"))) == 3


@pytest.mark.parametrize("tool", ["rocprofv3", "rocprofv2"])
def test_no_kernels_give_a_note_and_no_zeros(tool):
    profiled(tool)
    assert (result()["verdict"], figures()) == ("pass", {})
    assert "docker run" in notes() and "docker run" in (RUN / "perf.md").read_text()


@pytest.mark.parametrize("tool", ["rocprofv3", "rocprofv2"])
def test_the_commands_status_passes_through(tool):
    profiled(tool, shell="exit 7")
    assert (result()["verdict"], result()["exit_code"]) == ("fail", 7)


@pytest.mark.parametrize("date", ["20250827", "0827"])
def test_the_profilers_log_is_not_quoted_as_the_programs_error(date):
    log = f"W{date} 17:41:55.015691 140542279145920 simple_timer.cpp:55] [rocprofv3] tool finalization ::  0.06 sec"
    profiled("rocprofv3", shell=f"echo bad shape >&2; echo '{log}' >&2; exit 3")
    assert record()["aorta"]["evidence"][0]["text"].endswith("stderr ends with: bad shape")


def test_an_abort_of_the_profiler_is_not_the_workloads_failure():
    log = "api registration failed with error code 16: Configuration request occurred outside of valid rocprofiler"
    done = profiled("rocprofv3", shell=f"echo '{log} configuration period' >&2; kill -ABRT $$", status=1)
    assert (cells()["default"]["error_count"], cells()["default"]["failed_count"]) == (1, 0)
    assert "the profiler aborted, not the workload" in done.stdout and "--collect torch" in done.stdout + done.stderr


def test_an_unreadable_file_costs_only_the_metrics():
    write("files/1_kernel_trace.csv", "")
    profiled("rocprofv3")
    assert (result()["verdict"], figures()) == ("pass", {})
    assert "the file is empty" in notes()


def test_the_arguments_of_rocprofv2():
    words = planned("rocprofv2", {"trace": "kernel,hip_api,marker", "plugin": "json"})
    assert re.fullmatch(r"--kernel-trace --hip-api --roctx-trace --plugin json -d \S+/aorta-exec sh -c :", words)


def test_blanks_survive_a_rocprofv2_that_splits_them():
    files.write_v2_csv(RECORDED, "files")
    profiled("rocprofv2", {}, "--output", "my runs", *PRINT_WORDS, shell=None)
    run = Path("my runs/_no_ticket_")
    assert (run / "default/trial_0/stdout.log").read_text() == "".join(f"<{word}>" for word in WORDS)
    assert cells(run)["default"]["metrics_summary"]["rocprof_kernel_count"]["mean"] == 4
    assert not list(run.rglob(".links"))


def test_a_rocprofv2_that_runs_nothing_is_no_pass():
    done = profiled("rocprofv2", env={"STAND_IN_SILENT": "1"}, status=1)
    assert (cells()["default"]["passed_count"], cells()["default"]["error_count"]) == (0, 1)
    assert "never ran the command" in done.stdout
