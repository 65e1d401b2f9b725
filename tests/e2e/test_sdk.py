"""The SDK as a vendor meets it: an installed tree that has been moved, and nothing else."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import PREFIX, RUN, SOURCE, analyze, aorta, lines, matrix, metrics, script, sweep, write

pytestmark = pytest.mark.slow
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]


def run(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdk")
    run("cmake", "--install", PREFIX, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def build(source, installed):
    run("cmake", "-S", source, "-B", "out", f"-DCMAKE_PREFIX_PATH={installed}", "-DCMAKE_BUILD_TYPE=None")
    run("cmake", "--build", "out")


def exported(library):
    return [line.split()[-1] for line in run("nm", "-D", "--defined-only", library).splitlines()]


def test_the_moved_tree_finds_its_own_parts_even_through_a_link(installed):
    Path("aorta").symlink_to(installed / "bin/aorta")
    assert f"File: {installed}/lib/aorta/plugins/aorta-timing.so" in run("./aorta", "plugins", "info", "timing")
    run("./aorta", "sweep", "run", "--strict", "--trials", 1, "--", installed / "libexec/aorta/payloads/cpu-gemm")
    assert "wall_time_ms" in metrics()
    for path in [*(installed / "lib/cmake").rglob("*.cmake"), installed / "lib/pkgconfig/aorta.pc"]:
        assert not re.search(f"{SOURCE}|{installed.parent}", path.read_text())


def test_the_tree_needs_only_the_c_and_cpp_runtimes(installed):
    for binary in [installed / "bin/aorta", *(installed / "lib/aorta/plugins").glob("*.so")]:
        needed = set(re.findall(r"NEEDED.*\[(?:lib)?([a-z_+]+)", run("readelf", "-d", binary)))
        assert "c" in needed and needed <= {"c", "m", "stdc++", "gcc_s", "ld", "dl", "pthread"}, binary


def test_plugins_export_one_symbol(installed):
    for plugin in (installed / "lib/aorta/plugins").glob("aorta-*.so"):
        assert exported(plugin) == ["aorta_plugin_entry"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_each_header_compiles_alone(compiler, installed):
    headers = installed / "include/aorta"
    run(compiler, "-fsyntax-only", *STRICT, "-std=c99", "-xc", *headers.glob("*.h"))
    run(compiler, "-fsyntax-only", *STRICT, "-std=c++11", "-xc++", *headers.glob("*.h"))
    wrapper = write("wrapper.cpp", "#include <aorta/plugin.hpp>\n")
    run(compiler, "-fsyntax-only", *STRICT, "-std=c++17", f"-I{headers.parent}", wrapper)


def test_the_starter_collector_builds_with_find_package_and_measures(installed):
    run(installed / "bin/aorta", "plugins", "new", "collector", "my-starter")
    build("my-starter", installed)
    assert exported("out/aorta-my-starter.so") == ["aorta_plugin_entry"]
    assert "0 not ok, 0 warned" in aorta("plugins", "check", "out/aorta-my-starter.so").stdout
    sweep("sleep 0.05", "--plugin-path", "out", "--collect", "my-starter,timing")
    busy_ms = metrics()["user_time_ms"] + metrics()["system_time_ms"]
    assert metrics()["my_starter_cpu_percent"] == pytest.approx(100 * busy_ms / metrics()["wall_time_ms"])
    sweep(
        r"printf 'gemm 0 3000\naxpy 5000 5500\n' > $KERNEL_TIMES_FILE", "--plugin-path", "out", collect=["my-starter"]
    )
    assert (metrics()["my_starter_kernel_count"], metrics()["my_starter_gpu_time_ms"]) == (2, 0.0035)


def build_with_pkg_config(compiler, standard, source, installed):
    env = {**os.environ, "PKG_CONFIG_PATH": str(installed / "lib/pkgconfig")}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "aorta", env=env))
    library = f"aorta-{Path(source).stem}.so"
    run(compiler, f"-std={standard}", *STRICT, "-shared", "-fPIC", source, *flags, "-o", library)
    return library


def sweep_under(name):
    """Sweeps with a collector whose option "profiler" names a program to wrap the command, and checks the words."""
    profiler = script("acme prof", """printf '%s\\n' "$@" >words; echo gemm 0 3000 >"$2"; shift 2; exec "$@" """)
    command = ["touch", "two words", "ran"]
    sweep(None, "--strict", "--plugin-path", ".", command=command, collect={name: {"profiler": profiler}})
    (listed,) = RUN.resolve().rglob("kernels.txt")
    assert lines("words") == ["-o", str(listed), *command]
    assert Path("two words").exists()


def test_the_starter_collector_builds_with_pkg_config_and_another_compiler_and_wraps_the_command(installed):
    aorta("plugins", "new", "collector", "acme")
    library = build_with_pkg_config("clang", "c99", "acme/acme.c", installed)
    assert "0 not ok, 0 warned" in aorta("plugins", "check", library).stdout
    sweep_under("acme")
    assert metrics()["acme_gpu_time_ms"] == 0.003


WRAPPER = """
#include <aorta/wrap.h>
#include <aorta/plugin.hpp>
using namespace aorta::sdk;
static Plugin describe() {
  Plugin plugin{"wrapper", "1", "Wraps", {}, {{"profiler", AORTA_OPTION_TEXT, "What to run"}}};
  plugin.collector.folder = "wrapper";
  plugin.collector.prepare = [](const Call& call, const Launch& launch) {
    wrap_command(launch, {call.text("profiler"), "-o", launch.folder() + "/kernels.txt"});
  };
  plugin.collector.read = [](const Call&, const Input&, const Sink&) {};
  return plugin;
}
AORTA_DEFINE_PLUGIN(describe)
"""


def test_a_collector_in_cpp_wraps_the_command(installed):
    build_with_pkg_config("g++", "c++17", write("wrapper.cpp", WRAPPER), installed)
    sweep_under("wrapper")


def test_the_starter_reporter_reads_the_results(installed):
    assert "acme/acme.cpp" in run(installed / "bin/aorta", "plugins", "new", "reporter", "acme")
    build("acme", installed)
    assert exported("out/aorta-acme.so") == ["aorta_plugin_entry"]
    assert "0 not ok, 0 warned" in aorta("plugins", "check", "out/aorta-acme.so").stdout
    keys = {
        "trials": 3,
        "cells": [{"name": name, "params": {"ms": ms}} for name, ms in [("slow", 8), ("fast", 2), ("broken", 0)]],
        "metrics": {"latency": {"regex": r"latency=(\d+)", "better": "lower"}},
        "report": {"acme": {"title": "Nightly"}, "json": {}},
    }
    sweep("test {ms} != 0 && echo latency={ms}", "--plugin-path", "out", "--objective", "latency", **keys)
    said = {conclusion["cell"]: conclusion["text"] for conclusion in matrix()["conclusions"]}
    assert lines(RUN / "acme.txt") == [
        "Nightly",
        "slow: 3 of 3 passed, latency 8.0",
        "fast: 3 of 3 passed, latency 2.0",
        f"  {said['fast']}",
        "broken: 0 of 3 passed",
        f"  {said['broken']}",
    ]


def test_the_starter_sampler_follows_the_memory_of_the_command(installed):
    assert "--collect my-sensor" in run(installed / "bin/aorta", "plugins", "new", "sampler", "my-sensor")
    build("my-sensor", installed)
    assert exported("out/aorta-my-sensor.so") == ["aorta_plugin_entry"]
    assert "0 not ok, 0 warned" in aorta("plugins", "check", "out/aorta-my-sensor.so").stdout
    command = [sys.executable, "-c", "import time; held = b'x' * (100 << 20); time.sleep(1)"]
    sweep(None, "--strict", "--plugin-path", "out", command=command, collect=["my-sensor"])
    assert 100 < metrics()["my_sensor_peak_resident_mib"] < 150


def test_plugins_new_overwrites_nothing():
    write("acme/acme.c", "mine")
    assert "exists already" in aorta("plugins", "new", "collector", "acme", status=1).stderr
    assert "cannot name a plugin" in aorta("plugins", "new", "collector", "../up", status=2).stderr
    assert "collector, reporter or sampler" in aorta("plugins", "new", "detector", "other", status=2).stderr
    assert Path("acme/acme.c").read_text() == "mine"


def test_a_plugin_in_rust():
    if not shutil.which("rustc") or subprocess.run(["rustc", "--version"], capture_output=True).returncode != 0:
        pytest.skip("rustc is not installed")
    run("rustc", "--edition=2021", "--crate-type=cdylib", SOURCE / "tests/plugins/rusty.rs", "-o", "aorta-rusty.so")
    assert " 0 not ok" in aorta("plugins", "check", "aorta-rusty.so").stdout
    sweep("true {n}", "--plugin-path", ".", params={"n": [1, 2, 3]}, report=["rusty"])
    assert (RUN / "rusty.txt").read_text() == "3 cells\n"


def test_the_cupti_collector_builds_alone_against_the_installed_sdk(installed):
    build(shutil.copytree(SOURCE / "plugins/collectors/cupti", "vendor"), installed)
    assert " 0 not ok" in aorta("plugins", "check", "out/aorta-cupti.so").stdout
    assert str(Path("out/aorta-cupti.so")) in aorta("plugins", "info", "cupti", "--plugin-path", "out").stdout
    assert analyze(SOURCE / "samples/hip-gemm.aorta-cupti", "--plugin-path", "out")["dispatch_count"] == 23
    inject = "libaorta-cupti-inject.so"
    assert Path("out", inject).exists() == (PREFIX / "lib/aorta/plugins" / inject).exists()
