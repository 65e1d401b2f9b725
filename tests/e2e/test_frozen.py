"""What releases promised: their plugins still load, and their run directories still open. See freeze.py."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from freeze import FROZEN, abi_version, as_table, layout, run_small_sweep, structs
from harness import (
    PREFIX,
    RUN,
    SOURCE,
    analyze,
    aorta,
    cells,
    lines,
    load,
    metrics,
    record,
    script,
    sweep,
    totals,
    write,
)

HEADERS = PREFIX / "include"
each_abi = pytest.mark.parametrize("release", sorted(FROZEN.glob("1.*")), ids=lambda path: path.name)
each_run = pytest.mark.parametrize("stored", sorted(FROZEN.glob("run-*")), ids=lambda path: path.name)
each_build = pytest.mark.parametrize("headers", [FROZEN / "1.0", HEADERS], ids=["built for 1.0", "built again"])


def test_every_size_offset_and_constant_is_pinned():
    table = as_table(layout(HEADERS))
    pinned = FROZEN / abi_version(table) / "layout.txt"
    assert table == as_table(pinned.read_text()), "to add to the ABI, raise AORTA_ABI_MINOR and freeze it"
    assert (table["aorta_dispatch"], table["aorta_dispatch.grid"], table["AORTA_NO_RANK"]) == ("96", "56+12", "-1")


@each_abi
def test_the_abi_has_only_grown(release):
    now = structs(HEADERS)
    for name, declarations in structs(release).items():
        assert now[name][: len(declarations)] == declarations
    table = as_table(layout(HEADERS))
    for name, value in as_table((release / "layout.txt").read_text()).items():
        if name not in now and name != "AORTA_ABI_MINOR":
            assert table[name] == value, name


def install_plugin(source, name, headers, monkeypatch):
    compiler = ["cc", "-std=c99", "-Wall", "-Werror", "-shared", "-fPIC", "-I", headers]
    subprocess.run([*compiler, FROZEN / "1.0" / source, "-o", f"aorta-{name}.so"], check=True)
    monkeypatch.setenv("AORTA_PLUGIN_PATH", str(Path.cwd()))


@each_build
def test_a_plugin_of_1_0_collects_and_reports(headers, monkeypatch):
    install_plugin("plugin.c", "frozen", headers, monkeypatch)
    keys = {"command": [script("work", 'echo $FROZEN_PASS >"$1"')], "collect": {"frozen": {"ns": 400}}}
    sweep(None, "--strict", report=["frozen", "json"], **keys)

    assert [path.read_text() for path in sorted(RUN.rglob("*.frozen"))] == ["first\n", "second\n"]
    assert (metrics()["ice_kernel_count"], metrics()["frozen_files"]) == (3, 2)
    summary = record()["aorta"]["collections"][0]["summary"]
    assert totals(summary) == {"scale": (2, 800), "shift": (1, 50)}
    assert totals(summary, "api_calls") == {"launch": (2, 30)}
    assert totals(summary, "copies") == {"host to device": (2, 100)}
    assert totals(summary, "markers") == {"step": (4, 800), "save": (1, 70)}
    assert [device["name"] for device in summary["devices"]] == ["Frozen One"]
    assert (RUN / "frozen.txt").read_text() == "850 ns"

    assert analyze(write("saved/one.frozen", ""))["gpu_time_ns"] == 250
    assert "thaw it first" in sweep(None, "--fresh", status=1, env={"FROZEN_MISSING": "1"}, **keys).stderr
    aorta("plugins", "check", "aorta-frozen.so")


@each_build
def test_a_plugin_of_1_0_counts_samples_and_attaches(headers, monkeypatch):
    install_plugin("counting.c", "counting", headers, monkeypatch)
    sweep("true", "--strict", collect=["counting"], report=["counting", "json"])
    attached = json.loads(aorta("attach", os.getpid(), "--collect", "counting", "--format", "json").stdout)
    for summary in (record()["aorta"]["collections"][0]["summary"], attached):
        assert totals(summary) == {"scale": (2, 300)}
        assert summary["counters"] == {
            "TCC_HIT_sum": {"total": 60, "mean": 30},
            "TCC_MISS_sum": {"total": 20, "mean": 10},
        }
        assert summary["metrics"]["l2_cache_hit_rate"]["value"] == 75
        assert [(row["instruction"], row["source"], row["samples"]) for row in summary["instructions"]] == [
            ("v_mul", "scale.hip:4", 9),
            ("s_endpgm", "", 1),
        ]
    assert lines(*Path("aorta_attach").glob("*/target.counted")) == [f"{os.getpid()} 5000000000"]
    assert (RUN / "copy.json").read_text() + "\n" == (RUN / "matrix.json").read_text()


def test_the_host_asks_for_no_more_than_the_first_size_of_each_struct():
    required = re.findall(r"first_size<(\w+)> = (\d+);", next(SOURCE.glob("core/**/abi_sizes.hpp")).read_text())
    released = {}
    for path in sorted(FROZEN.glob("*/layout.txt"), reverse=True):
        released |= as_table(path.read_text())
    assert len(required) >= 14 and dict(required).items() <= released.items()


def gemm_verdict(results):
    (entry,) = (entry for entry in results["comparisons"] if entry["name"] == "gemm")
    return entry["verdict"], pytest.approx(entry["ratio"])


@each_run
def test_a_stored_run_is_reported_again(stored):
    shutil.copytree(stored, "old")
    assert "finished, 9 of 9" in aorta("sweep", "status", "old").stdout
    aorta("sweep", "report", "old", "--output", "new", "--report", "json,markdown,html,csv,sqlite,junit,perfetto")
    assert [(cell["passed_count"], cell["failed_count"]) for cell in cells("new").values()] == [(3, 0), (3, 0), (0, 3)]
    assert totals(cells("new")["slow"]) == {"gemm": (2, 4000), "relu": (1, 100)}
    assert cells("new")["slow"]["metrics_summary"]["rate"]["mean"] == 10
    assert gemm_verdict(load("new/matrix.json")) == ("worse", 2)
    assert any('"gemm"' in path.read_text() for path in Path("new").glob("*.json") if path.name != "matrix.json")
    assert load("old/matrix.json").keys() <= load("new/matrix.json").keys()
    assert cells("old")["slow"].keys() <= cells("new")["slow"].keys()
    aorta("bundle", "old")


@each_run
def test_a_stored_run_is_the_baseline_of_a_new_one(stored):
    run_small_sweep()
    done = aorta("compare", stored / "fast", RUN / "slow", "--format", "json", "--fail-on-regression", status=4)
    assert gemm_verdict(json.loads(done.stdout)) == ("worse", 2)


@pytest.mark.parametrize("stored", sorted(FROZEN.glob("run-*/run-summary.json")), ids=lambda path: path.parent.name)
def test_a_stored_summary_is_a_baseline_and_a_night(stored):
    run_small_sweep()
    results = json.loads(aorta("compare", stored, RUN, "--format", "json").stdout)
    assert {each["verdict"] for each in results["comparisons"] if each["name"] == "gemm"} == {"same"}
    trends = json.loads(aorta("history", stored, RUN, "--format", "json").stdout)["trends"]
    assert [each["values"] for each in trends if each["name"] == "rate"] == [[20, 20], [10, 10], [None, None]]


def test_todays_run_format_is_stored():
    sweep("true")
    assert load(RUN / "run.json")["format_version"] in [
        load(path)["format_version"] for path in FROZEN.glob("run-*/run.json")
    ]
