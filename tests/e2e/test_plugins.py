"""Finding plugins, refusing them, and outliving the broken ones."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import PREFIX, RUN, SANITIZED, STAND_INS, TEST_PLUGINS, aorta, cells, lines, metrics, sweep, trace, write

BUILT_IN = PREFIX / "lib/aorta/plugins"
UNRULY = TEST_PLUGINS / "aorta-unruly.so"
FAULTS = {"crash": "crashed with SIGSEGV", "exit": "ended its process", "hang": "hung", "throw": "thrown on purpose"}


def patience(order):
    return ["--plugin-timeout", 4 if SANITIZED else 1.5] if order.endswith("hang") else []


def unruly_sweep(order, *flags, shell="true", **keys):
    return sweep(shell, "--plugin-path", TEST_PLUGINS, *patience(order), *flags, env={"UNRULY": order}, **keys)


def check(order, status):
    return aorta("plugins", "check", UNRULY, *patience(order), env={"UNRULY": order}, status=status).stdout


def file_of(name, *flags, **options):
    return Path(re.search(r"File: (.*)", aorta("plugins", "info", name, *flags, **options).stdout)[1])


def copy_of_timing(path):
    Path(path).parent.mkdir(exist_ok=True)
    shutil.copy(BUILT_IN / "aorta-timing.so", path)


def library(path, source, *flags):
    subprocess.run(["cc", "-shared", "-fPIC", "-o", path, write("source.c", source), *flags], check=True)


def test_list_and_info_describe_the_built_in_plugins():
    listed = aorta("plugins", "list").stdout
    assert re.search(r"(?m)^rocprofv3 +collector .*\(alias rocprof\)$", listed)
    assert re.search(r"(?m)^markdown +reporter ", listed) and "refused" not in listed
    assert re.search(r"trace \(any of: kernel, .*; default kernel\)", aorta("plugins", "info", "rocprof").stdout)


def test_an_unknown_name_lists_what_exists_and_suggests_the_nearest():
    errors = sweep("true", "--collect", "rocprofv4", status=2).stderr
    assert "Did you mean 'rocprofv" in errors and re.search("collectors here: .*cupti.*timing", errors)
    assert "markdown" not in errors and "--plugin-path or AORTA_PLUGIN_PATH" in errors
    assert "--plugin-path" in sweep("true", collect=["./aorta-mine.so"], status=1).stderr


def test_the_search_order_is_flag_variable_configuration_then_installed():
    for folder in ("flag", "variable", "configured", "."):
        copy_of_timing(f"{folder}/aorta-timing.so")
    assert file_of("timing", env={"AORTA_PLUGIN_PATH": ":"}).parent == BUILT_IN
    config = ["--config", write("team.toml", 'plugin_path = ["configured"]\n')]
    assert file_of("timing", *config).parent.name == "configured"
    env = {"AORTA_PLUGIN_PATH": "variable"}
    assert file_of("timing", *config, env=env).parent.name == "variable"
    assert file_of("timing", *config, "--plugin-path", "flag", env=env).parent.name == "flag"


def test_a_projects_aorta_toml_may_not_load_code():
    write("aorta.toml", 'plugin_path = ["."]\n')
    assert "aorta.toml:1: plugin_path: a project's" in aorta("plugins", "list", status=1).stderr


def test_a_library_that_is_no_plugin_is_refused_with_the_reason():
    library("libgone.so", "int gone(void) { return 1; }")
    library("aorta-needy.so", "int gone(void); int aorta_plugin_entry(void) { return gone(); }", "-L.", "-lgone")
    os.rename("libgone.so", "aorta-mute.so")
    write("aorta-text.so", "not a library\n" * 9)
    reasons = {
        "needy": "libgone.so",
        "mute": "aorta_plugin_entry",
        "text": "invalid ELF header",
    }
    listed = aorta("plugins", "list", "--plugin-path", ".").stdout
    for name, reason in reasons.items():
        assert re.search(rf"(?m)^{name} +refused .*{reason}", listed)
        errors = sweep("true", "--plugin-path", ".", "--collect", name, status=1).stderr
        assert f"aorta-{name}.so" in errors and reason in errors
    sweep("true", "--plugin-path", ".", "--collect", "timing-only")


def test_a_plugin_that_returns_no_descriptor_is_left_out():
    library("aorta-null.so", "void* aorta_plugin_entry(void) { return 0; }")
    assert "collector 'null' is left out" in sweep("true", "--plugin-path", ".", "--collect", "null").stderr


def test_another_abi_major_is_refused():
    assert re.search(r"aorta-unruly.so .*ABI 2", unruly_sweep("load:major", collect=["unruly"], status=1).stderr)


def test_longer_structs_from_a_newer_sdk_work_and_a_new_collector_gets_kernel_tables():
    assert "0 not ok" in check("", 0)
    done = unruly_sweep("", collect=["unruly"], report=["markdown", "unruly"])
    assert (metrics()["answer"], metrics()["unruly_kernel_count"], metrics()["unruly_gpu_time_ms"]) == (42, 2, 1)
    assert "axpy" in (RUN / "perf.md").read_text() and (RUN / "unruly.txt").read_text() == "text"
    assert "chatter" not in done.stdout


def test_a_collector_that_leaves_the_rank_zeroed_gets_no_report_on_ranks():
    done = unruly_sweep("read:rank-zero", collect=["unruly"])
    assert metrics()["unruly_kernel_count"] == 2 and "ranks" not in cells()["default"]
    assert "1 rank" not in done.stdout + (RUN / "perf.md").read_text()


def test_a_collector_can_ask_for_passes_and_only_the_first_is_timed():
    unruly_sweep("configure:passes", shell="echo $UNRULY_PASS >> passes", collect=["unruly"])
    assert lines("passes") == ["0", "1", "2"] and metrics()["unruly_kernel_count"] == 2


@pytest.mark.parametrize(
    "order, reason",
    [
        *[(f"read:{fault}", reason) for fault, reason in FAULTS.items()],
        *[(f"{call}:crash", "SIGSEGV") for call in ("load", "configure", "probe", "prepare", "finish", "report")],
        ("load:major", "ABI 2"),
        ("load:short", "struct_size"),
        ("load:short-collector", "struct_size"),
        ("load:utf8", "UTF-8"),
        ("read:utf8", "UTF-8"),
        ("read:nan", "answer"),
        ("read:short", "records of 8 bytes"),
        ("read:unnamed", "name"),
        ("report:escape", "escaped.txt"),
    ],
)
def test_check_names_the_fault(order, reason):
    assert re.search(f"(?m)^FAIL .*{reason}", check(order, 1))


@pytest.mark.parametrize("plugin", sorted(BUILT_IN.glob("aorta-*.so")), ids=lambda path: path.stem)
def test_the_built_in_plugins_conform(plugin):
    assert " 0 not ok" in aorta("plugins", "check", plugin).stdout


def test_check_reads_a_sample_and_fails_one_that_is_not_recognised():
    plugin = BUILT_IN / "aorta-rocprofv3.so"
    sample = write("sample/1_kernel_trace.csv", trace([("a", 5), ("b", 5), ("a", 5)]))
    assert "3 dispatches of 2 kernels" in aorta("plugins", "check", plugin, "--sample", sample.parent).stdout
    assert "claimed no file" in aorta("plugins", "check", plugin, "--sample", write("other", "x"), status=1).stdout


@pytest.mark.parametrize(
    "order",
    [
        *[
            f"{call}:{fault}"
            for call in ("load", "configure", "probe", "prepare", "finish")
            for fault in ("crash", "throw")
        ],
        *["read:crash", "read:exit", "read:throw", "read:refuse", "read:short"],
        *["load:hang", "read:hang", "load:short", "load:short-collector", "load:utf8"],
    ],
)
def test_a_broken_collector_costs_only_its_own_metrics(order):
    done = unruly_sweep(order, collect=["unruly", "timing"], trials=2)
    assert re.search("warning: collector 'unruly'", done.stderr)
    assert cells()["default"]["passed_count"] == 2
    assert "wall_time_ms" in metrics(trial=1) and "answer" not in metrics(trial=1)


@pytest.mark.parametrize("order, lost", [("read:nan", "answer"), ("read:utf8", None)])
def test_a_bad_value_costs_only_that_value(order, lost):
    done = unruly_sweep(order, collect=["unruly"])
    assert "collector 'unruly'" in done.stderr and lost not in metrics()
    assert cells()["default"]["metrics_summary"]["unruly_kernel_count"]["mean"] == 2


@pytest.mark.parametrize("order", ["read:unnamed", "read:backwards"])
def test_a_bad_record_costs_only_that_record(order):
    assert "collector 'unruly': 1 record left out" in unruly_sweep(order, collect=["unruly"]).stderr
    assert (metrics()["unruly_kernel_count"], metrics()["answer"]) == (1, 42)


@pytest.mark.parametrize("fault", [*FAULTS, "refuse", "escape", "manifest"])
def test_a_broken_reporter_costs_only_its_own_report(fault):
    done = unruly_sweep(f"report:{fault}", report=["unruly", "json"], status=1)
    assert "warning: reporter 'unruly'" in done.stderr
    assert cells()["default"]["passed_count"] == 1
    assert not list(RUN.parent.rglob("*.txt*"))
    aorta("sweep", "status", RUN)


def test_a_collector_that_cannot_attach_never_lets_the_command_run_unprofiled():
    for order in ("probe:refuse", "prepare:refuse"):
        assert "refused on purpose" in unruly_sweep(order, shell="touch ran", collect=["unruly"], status=1).stderr
    assert not Path("ran").exists()
    assert cells()["default"]["exit_status_counts"] == {"workload_setup_failed": 1}


@pytest.mark.parametrize(
    "collect",
    [
        {"rocprofv3": {}, "proton": {}},
        {"rocprofv3": {}, "rocprofv2": {}},
        {"cupti": {}, "proton": {"backend": "cupti"}},
    ],
    ids="+".join,
)
def test_collectors_that_cannot_share_a_gpu_are_refused_together(collect):
    errors = sweep("true", "--dry-run", collect=collect, status=1).stderr
    assert "cannot be used together" in errors and all(f"'{name}'" in errors for name in collect)


def test_doctor_says_what_is_usable_and_what_to_do_about_the_rest():
    env = {"ROCPROF_BIN": str(STAND_INS / "rocprofv3"), "UNRULY": "probe:crash"}
    shown = aorta("doctor", "--plugin-path", TEST_PLUGINS, env=env).stdout
    assert re.search(r"ok +rocprofv3 .*stand_ins/rocprofv3", shown) and re.search(r"ok +markdown", shown)
    assert re.search(r"no +unruly +crashed", shown)
    shown = aorta("doctor", env={"ROCPROF_BIN": "/absent/rocprofv3"}).stdout
    assert re.search(r"no +rocprofv3 .*ROCPROF_BIN.*can still read recorded files", shown)
