"""The packages: what they hold, what they need, and that they work away from the checkout.

./dev package names the portable ones, and their toolchain. Otherwise the build tree is packed for this system.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from harness import PREFIX, SOURCE, aorta, files_in, load, write
from test_live_explain import JOB
from test_torch_recording import PYTHON

pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("package"),
    pytest.mark.skipif(not (PREFIX / "CPackConfig.cmake").exists(), reason="needs a build tree"),
    pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs dpkg-dev"),
]
PORTABLE = os.environ.get("AORTA_PACKAGES")
only_portable = pytest.mark.skipif(not PORTABLE, reason="needs the packages of ./dev package")
EXPECTED_FILES = {
    "include/aorta/plugin.h",
    "lib/cmake/Aorta/AortaConfig.cmake",
    "share/aorta/payloads/hip-gemm/check.toml",
    "share/aorta/schemas/recipe.schema.json",
    "share/bash-completion/completions/aorta",
    "share/doc/aorta/LICENSE",
    "share/doc/aorta/NOTICE.md",
    "share/doc/aorta/docs/install.md",
    "share/man/man1/aorta.1",
    "share/zsh/vendor-completions/_aorta",
}
ORDINARY_USER = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


def run(*argv, **options):
    done = subprocess.run(argv, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{done.stdout}\n{done.stderr}"
    return done.stdout


def binaries_in(root):
    return [root / name for name in sorted(files_in(root)) if (root / name).read_bytes().startswith(b"\x7fELF")]


@pytest.fixture(scope="module")
def folder():
    """The packages, with the tarball and the .deb unpacked, in a folder that any user can write to."""
    with tempfile.TemporaryDirectory(prefix="aorta package ") as name:
        folder = Path(name)
        if PORTABLE:
            shutil.copytree(PORTABLE, folder, dirs_exist_ok=True)
        else:
            run("cpack", "-G", "TGZ;DEB", "-B", folder, cwd=PREFIX)
        folder.chmod(0o777)
        (folder / "tarball").mkdir()
        run("tar", "-xf", *folder.glob("aorta-*.tar.gz"), "-C", folder / "tarball", "--strip-components=1")
        run("dpkg-deb", "--extract", *folder.glob("aorta-*.deb"), folder / "deb")
        yield folder


@pytest.mark.parametrize("tree", ["tarball", "deb/usr"])
def test_an_ordinary_user_runs_a_sweep(folder, tree):
    root, output = folder / tree, folder / f"results of {Path(tree).name}"
    flags = ["--strict", "--trials", "2", "--param", "n=16,32", "--report", "json,html,sqlite", "--output", output]
    command = [root / "libexec/aorta/payloads/cpu-gemm", "naive", "{n}"]
    run(root / "bin/aorta", "sweep", "run", *flags, "--", *command, cwd=folder, env={}, **ORDINARY_USER)
    assert [cell["passed_count"] for cell in load(output / "_no_ticket_/matrix.json")["cells"]] == [2, 2]
    assert str(root) in run(root / "bin/aorta", "plugins", "info", "timing", env={})


def test_both_hold_all_of_the_built_tree_but_the_gpu_programs(folder):
    packed = files_in(folder / "tarball")
    assert packed == files_in(folder / "deb/usr")
    assert packed > EXPECTED_FILES
    for listing in (["plugins", "list"], ["metrics"]):
        assert run(folder / "tarball/bin/aorta", *listing) == aorta(*listing).stdout
    assert not any(name.startswith("libexec/aorta/payloads/hip-gemm") for name in packed)


def test_nothing_is_needed_but_the_c_and_cpp_libraries(folder):
    dynamic = run("readelf", "--dynamic", *binaries_in(folder / "tarball"))
    needed = {name for name in re.findall(r"\(NEEDED\).*\[([^.]+)", dynamic) if not name.startswith("ld-")}
    assert needed == {"libc", "libm", "libgcc_s", *(["libdl", "libpthread"] if PORTABLE else ["libstdc++"])}
    assert not re.search(r"\((RPATH|RUNPATH)\)", dynamic)
    depends = run("dpkg-deb", "--field", *folder.glob("aorta-*.deb"), "Depends")
    if PORTABLE:
        assert depends == "libc6 (>= 2.28), libgcc-s1 | libgcc1\n"
    else:
        assert {entry.split()[0] for entry in depends.split(",")} == {"libc6", "libgcc-s1", "libstdc++6"}


@pytest.fixture(scope="module")
def old_system(folder):
    """Runs a command in folder/old, which holds only glibc 2.28, libgcc_s, the tarball as /aorta, and the samples."""
    root, sysroot = folder / "old", Path(os.environ["AORTA_TOOLCHAIN"], "x86_64-conda-linux-gnu/sysroot")
    for name in ("lib64", "proc", "dev", "tmp"):
        (root / name).mkdir(parents=True)
    for name in ("ld-linux-x86-64.so.2", "libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0"):
        shutil.copy(sysroot / "lib64" / name, root / "lib64")
    shutil.copy(sysroot.parents[1] / "lib/libgcc_s.so.1", root / "lib64")
    shutil.copytree(folder / "tarball", root / "aorta")
    shutil.copytree(SOURCE / "samples", root / "samples")
    # The mounts are private to the command, and end with it.
    enter = 'mount --rbind /proc "$0/proc" && mount --rbind /dev "$0/dev" && exec chroot "$0" "$@"'
    env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LD_BIND_NOW": "1"}
    return lambda *argv: run("unshare", "--map-root-user", "--mount", "sh", "-c", enter, root, *argv, env=env)


def every_reporter():
    names = re.findall(r"(?m)^(\S+) +reporter ", aorta("plugins", "list").stdout)
    assert set(names) >= {"csv", "html", "json", "junit", "markdown", "perfetto", "sqlite"}
    return ["--report", ",".join(names)]


@only_portable
def test_every_library_loads_on_glibc_2_28(folder, old_system):
    assert "version 2.28" in old_system("/lib64/libc.so.6")
    assert old_system("/aorta/bin/aorta", "plugins", "list") == aorta("plugins", "list").stdout
    inject = "/aorta/lib/aorta/plugins/libaorta-cupti-inject.so"
    assert Path(f"{folder}/old{inject}").exists(), "build the packages where CUDA's headers are, so that cupti records"
    assert "libc.so.6 => /lib64/libc.so.6" in old_system("/lib64/ld-linux-x86-64.so.2", "--list", inject)
    versions = re.findall(r"GLIBC_2\.(\d+)", run("readelf", "--version-info", *binaries_in(folder / "tarball")))
    assert max(map(int, versions)) <= 28


@only_portable
def test_a_sweep_with_every_reporter_on_glibc_2_28(folder, old_system):
    flags = ["--strict", "--trials", "3", "--param", "n=16,32", *every_reporter()]
    command = ["--", "/aorta/libexec/aorta/payloads/cpu-gemm", "naive", "{n}"]
    old_system("/aorta/bin/aorta", "sweep", "run", *flags, "--output", "/sweep", *command)
    there = folder / "old/sweep/_no_ticket_"
    assert [cell["passed_count"] for cell in load(there / "matrix.json")["cells"]] == [3, 3]
    aorta("sweep", "report", there, *every_reporter(), "--output", "here")
    assert files_in(there) > files_in("here") > {"matrix.md", "report.html", "junit.xml", "results.sqlite"}


@only_portable
def test_a_recording_reads_the_same_on_glibc_2_28(folder, old_system):
    flags = ["analyze", "samples/train.aorta-cupti", "--format", "csv", *every_reporter(), "--output"]
    printed = old_system("/aorta/bin/aorta", *flags, "there")
    assert printed == aorta(*flags, "here", cwd=folder / "old").stdout
    there, here = folder / "old/there", folder / "old/here"
    assert files_in(there) == files_in(here)
    (trace,) = there.glob("trace.perfetto*")
    assert trace.read_bytes() == (here / trace.name).read_bytes()


@only_portable
def test_pip_installs_the_same_tree_and_removes_it(folder):
    version = aorta("--version").stdout.split()[1]
    wheel = folder / f"aorta_sweep-{version}-py3-none-manylinux_2_28_x86_64.whl"
    venv, tree = Path("venv").absolute(), folder / "tarball"
    run(sys.executable, "-m", "venv", venv)
    run(venv / "bin/pip", "install", "--no-index", wheel)
    for name in files_in(tree):
        assert (venv / name).read_bytes() == (tree / name).read_bytes(), name
        assert os.access(venv / name, os.X_OK) == os.access(tree / name, os.X_OK), name
    flags = ["--strict", "--trials", "2", "--report", "json", "--", venv / "libexec/aorta/payloads/cpu-gemm"]
    run("aorta", "sweep", "run", *flags, env={"PATH": str(venv / "bin")})
    assert load("probe_results/_no_ticket_/matrix.json")["cells"][0]["passed_count"] == 2
    run(venv / "bin/pip", "uninstall", "-y", "aorta-sweep")
    assert not files_in(venv) & files_in(tree)


@only_portable
@pytest.mark.skipif(not PYTHON, reason="AORTA_TORCH_PYTHON is not set")
@pytest.mark.parametrize("package", ["tarball", "wheel"])
def test_it_makes_a_job_faster_away_from_the_checkout(folder, package):
    root = folder / "tarball" if package == "tarball" else Path("venv").absolute()
    if package == "wheel":
        run(sys.executable, "-m", "venv", root)
        run(root / "bin/pip", "install", "--no-index", *folder.glob("*.whl"))
    write("job.py", JOB.format(steps=10**6))
    flags = ["--try", "--steps", "4", "--format", "json"]
    answer = json.loads(run(root / "bin/aorta", "explain", *flags, "--", PYTHON, "job.py", env={"PATH": os.defpath}))
    assert answer["kept"] == ["no_gc_collect"] and answer["speedup"] > 1.5
