"""Cells whose setups write the same files each get their own build measured, or the sweep is refused."""

import os
import subprocess
import sys

import pytest
from checkouts import MS, line_of_commits
from harness import aorta, cells, lines, load, matrix, recipe, sweep, write

SIZES = {"params": {"n": [100, 200]}, "trials": 3, **MS}


def times():
    return [cell["typical"]["ms"]["value"] for cell in cells().values()]


@pytest.mark.parametrize("built", ["built.sh", "deep/down/tuning.dat", ".cache/ext/libk.so", "../outside/libkernel.so"])
def test_each_build_is_measured(built):
    write(built, "ms=1\n")
    write("main.sh", f". ./{built}; echo ms=$ms")
    write("build.sh", f"echo ms=$1 > {built}")
    done = sweep(command=["sh", "main.sh"], setup=["sh", "build.sh", "{n}"], warmup=1, **SIZES)
    assert times() == [100, 200] and "before every trial" in done.stderr


def test_a_link_to_a_folder_is_followed_and_watched():
    write("../scratch/keep", "")
    os.symlink("../scratch", "linked")
    for setup, built in [
        ("echo ms={n} > linked/built", "linked/built"),
        ("mkdir -p b{n}; echo ms={n} > b{n}/built; ln -sfn b{n} current", "current/built"),
    ]:
        sweep(f"cat {built}", "--fresh", setup=["sh", "-c", setup], **SIZES)
        assert times() == [100, 200]


@pytest.mark.parametrize(
    "build",
    [
        "echo ms={n} > lib-{n}/libk.so",
        "echo ms={n} > lib-{n}/libk.so; echo {n} > build-info.txt; echo {n} > config.h",
        "echo ms={n} > libk.so; cp libk.so lib-{n}/",
    ],
)
def test_cells_with_files_of_their_own_run_side_by_side_and_again(build):
    keys = {"setup": ["sh", "-c", "mkdir -p lib-{n}; " + build], "jobs": 2, **SIZES}
    for _ in range(2):
        sweep("cat lib-{n}/*", "--fresh", **keys)
        assert times() == [100, 200]


@pytest.mark.parametrize("is_built", [False, True])
@pytest.mark.parametrize(
    "keys",
    [
        {"env_axis": {"N": [100, 200]}, "setup": ["make"]},
        {"params": {"n": [100, 200]}, "setup": ["sh", "-c", "make N={n} > build.log"]},
    ],
    ids=["variable", "argument"],
)
def test_a_build_that_finds_itself_up_to_date_is_refused(keys, is_built):
    write("Makefile", "built:\n\techo ms=$(N) > built\n")
    if is_built:
        write("built", "ms=1")
    assert "make -B" in sweep("cat built # {n}" if "params" in keys else "cat built", status=1, **keys, **MS).stderr


def test_a_build_that_rightly_has_nothing_to_do_is_accepted():
    write("Makefile", "built-%:\n\techo ms=$* > $@\n")
    for _ in range(2):
        sweep("cat built-{n}", "--fresh", setup=["make", "built-{n}"], **SIZES)
        assert times() == [100, 200]
    sweep("cat built-5", "--fresh", setup=["make", "built-5"], env_axis={"ALGORITHM": ["a", "b"]}, **MS)
    assert times() == [5, 5]


def test_a_build_that_follows_a_variable_into_the_packages_of_a_python(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    write(
        "install.py",
        "import os, site\nprint('ms =', os.environ['N'], file=open(site.getsitepackages()[0] + '/k.py', 'w'))",
    )
    command = ["python3", "-B", "-c", "import k; print(f'ms={k.ms}')"]
    keys = {"command": command, "setup": ["python3", "install.py"], "env_axis": {"N": [100, 200]}, "trials": 2, **MS}
    sweep(env={"PATH": f"{tmp_path}/venv/bin:/usr/bin:/bin"}, **keys)
    assert times() == [100, 200]


def test_setups_that_act_out_of_sight_run_before_each_trial(tmp_path):
    keys = {"command": ["sh", "-c", "cat $STATE"], "setup": ["sh", "-c", "echo ms={n} > $STATE"]}
    sweep(env={"STATE": str(tmp_path / "clock")}, **keys, **SIZES)
    assert times() == [100, 200]


def test_a_search_measures_each_finalists_own_build():
    keys = {**SIZES, "params": {"n": [100, 300, 50, 200]}, "trials": 1, "search": 4}
    sweep("cat built", setup=["sh", "-c", "echo ms={n} > built"], **keys)
    assert matrix()["best"]["cell"] == "n_50" and times() == [int(name[2:]) for name in cells()]


def test_a_bisection_whose_commits_install_into_one_folder(tmp_path):
    hashes = line_of_commits(6, at_4="ms=120")
    write(tmp_path / "prefix/lib.sh", "")
    keys = {"setup": ["cp", "a.src", f"{tmp_path}/prefix/lib.sh"], **MS}
    aorta(
        "bisect",
        hashes[0],
        "HEAD",
        "--recipe",
        recipe(**keys),
        "--",
        "sh",
        "-c",
        f". {tmp_path}/prefix/lib.sh; echo ms=$ms",
    )
    assert load("probe_results/bisect/matrix.json")["first_bad"] == hashes[4]


def test_logs_and_leftovers_of_a_build_cause_no_further_setup():
    build = "echo {n} >> setups; echo {n} > a.o; echo 'echo ms={n}' > made; cp made run-{n}.sh"
    sweep(command=["sh", "run-{n}.sh"], setup=["sh", "-c", build], **SIZES)
    assert (times(), lines("setups")) == ([100, 200], ["100", "200"])


@pytest.mark.parametrize(
    ("build", "keys", "words"),
    [
        ("echo ms={n} > built.sh", {"jobs": 2}, "one trial at a time"),
        ("[ {n} = 100 ] || echo ms={n} > built.sh", {}, "does not bring it back"),
        ("[ -e made ] || { echo ms={n} > built.sh; touch made; }", {}, "the second wrote no file"),
    ],
)
def test_what_cannot_be_measured_is_refused(build, keys, words):
    write("built.sh", "ms=100\n")
    write("main.sh", ". ./built.sh; echo ms=$ms")
    assert words in sweep("sh main.sh", setup=["sh", "-c", build], status=1, **keys, **SIZES).stderr
