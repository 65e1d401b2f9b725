"""The record of each cell's GPU libraries and frameworks."""

import json
import subprocess
from pathlib import Path

from harness import RUN, aorta, cells, load, sweep, write

SITE = "lib/python3.11/site-packages"


def library(path, build_id, *flags):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    link = [f"-Wl,--build-id=0x{build_id}", *flags]
    subprocess.run(["cc", "-shared", "-o", path, "-x", "c", "/dev/null", *link], check=True)


def environment(name, torch, nccl):
    write(f"{name}/pyvenv.cfg", "include-system-site-packages = false\n")
    write(f"{name}/bin/python", "#!/bin/sh\necho >> runs\n").chmod(0o755)
    site = Path(name, SITE)
    write(site / "torch/__init__.py", "open('imported', 'w')")
    write(site / "torch/version.py", f"__version__ = '{torch}+cu128'\n")
    for package in (f"torch-{torch}", "triton-3.4.0", f"nvidia_nccl_cu12-{nccl}"):
        write(site / f"{package}.dist-info/METADATA", "")
    library(site / "torch/lib/libtorch_cuda.so", torch.replace(".", "") + "0")
    library(site / "nvidia/nccl/lib/libnccl.so.2", "abcd")


def builds(cell, *names):
    return [(cell["stack"][name]["version"], cell["stack"][name]["build_id"]) for name in names]


def test_each_cell_has_the_packages_of_its_own_python_and_nothing_is_run_for_them():
    environment("old", "2.7.1", "2.26.2")
    environment("new", "2.8.0", "2.27.3")
    sweep(None, "--", "{venv}/bin/python", params={"venv": ["old", "new"]})
    old, new = cells().values()
    assert builds(old, "pytorch", "triton", "nccl") == [("2.7.1+cu128", "2710"), ("3.4.0", None), ("2.26.2", "abcd")]
    assert builds(new, "pytorch", "nccl") == [("2.8.0+cu128", "2800"), ("2.27.3", "abcd")]
    assert Path("runs").read_text() == "\n\n" and not Path("imported").exists()
    shown = aorta("compare", RUN / old["name"], RUN / new["name"]).stdout
    assert "stack.pytorch" in shown and "2.27.3 (build abcd)" in shown and "stack.triton" not in shown


def test_libraries_are_found_as_the_dynamic_linker_would():
    for folder, build_id in [("own", "01"), ("path", "02")]:
        library(f"{folder}/librocblas.so.4.{build_id}", build_id, "-Wl,-soname,librocblas.so.4")
        Path(folder, "librocblas.so.4").symlink_to(f"librocblas.so.4.{build_id}")
    write("main.c", "int main() {}")
    for tags in ("enable", "disable"):
        link = ["-Wl,--no-as-needed", "own/librocblas.so.4", f"-Wl,--{tags}-new-dtags,-rpath,$ORIGIN/own"]
        subprocess.run(["cc", "-o", tags, "main.c", *link], check=True)
    sweep(None, "--", "./{tags}", params={"tags": ["enable", "disable"]}, env={"LD_LIBRARY_PATH": "path"})
    assert [builds(cell, "rocblas") for cell in cells().values()] == [[("4.02", "02")], [("4.01", "01")]]


def test_a_library_that_changed_between_sittings_is_a_caution():
    library("libs/librccl.so.1", "01")
    sweep("true", env={"LD_LIBRARY_PATH": "libs"})
    library("libs/librccl.so.1", "02")
    assert (
        "rccl was 1 (build 01), and is 1 (build 02)" in sweep("true", trials=2, env={"LD_LIBRARY_PATH": "libs"}).stderr
    )
    assert load(RUN / "default/cell.json")["stack"]["rccl"]["build_id"] == "01"


def test_damaged_libraries_have_no_build_id_and_rebuilt_ones_differ():
    library("libs/libMIOpen.so.1", "0a")
    whole = Path("libs/libMIOpen.so.1").read_bytes()
    for ticket, content in [("a", whole), ("b", whole[:70]), ("c", whole[:32] + b"\xff" * 900)]:
        write("libs/libMIOpen.so.1", content)
        sweep("true", "--ticket", ticket, env={"LD_LIBRARY_PATH": "libs"})
    for ticket in "bc":
        compared = json.loads(aorta("compare", "probe_results/a", f"probe_results/{ticket}", "--format", "json").stdout)
        assert {"name": "stack.miopen", "baseline": "1 (build 0a)", "candidate": "1"} in compared[
            "environment_differences"
        ]
