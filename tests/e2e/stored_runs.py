"""Runs that were recorded once, so that their reports are the same every time. They also show that stored runs open.

python3 tests/e2e/stored_runs.py    records tests/frozen/runs-1.2.tar.xz; it refuses to replace it
"""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from checkouts import BUILD, commit, line_of_commits
from freeze import FROZEN, without_this_machine
from harness import STAND_INS, aorta, load, recipe, script, sweep, trace, write
from replay import noisy

BARE_ENVIRONMENT = {"PATH": "/usr/bin:/bin", "ROCPROF_BIN": "./profiler", "AORTA_KERNEL_LOG": "/dev/null"}
PROFILER = """[ "$1" = --help ] && exit 1
folder=$2
while [ "$1" != -- ]; do shift; done
shift
cp files/$AORTA_CELL/$AORTA_TRIAL/* "$folder"
exec "$@"
"""
WORK = """for step in 9 1 1 1; do echo step=$((step * $1)).$AORTA_TRIAL; done; echo memory=$2
[ $AORTA_CELL = flaky ] && [ $AORTA_TRIAL != 1 ] && echo 'the link went down' >&2 && exit 3
exit 0
"""


def record_sweep():
    gemm = "void gemm_tiled<float, {}>(float const*, float*)".format
    usual = {gemm(64): (4, 50_000), "relu": (4, 2_000)}
    kernels = {"base": usual, "flaky": usual, "slow": {**usual, gemm(64): (4, 75_000)}}
    kernels |= {"fused": {gemm(128): (4, 35_000)}, "greedy": {gemm(128): (4, 25_000)}}
    for seed, (cell, shapes) in enumerate(kernels.items()):
        for number, launches in enumerate(noisy(shapes, trials=4, seed=seed)):
            write(f"files/{cell}/{number}/1_kernel_trace.csv", trace(launches))
    figures = {"base": (30, 10), "flaky": (30, 10), "slow": (45, 10), "fused": (20, 10), "greedy": (15, 90)}
    script("profiler", PROFILER)
    sweep(
        status=4,
        ticket="sweep",
        trials=4,
        cells=[{"name": name, "params": {"ms": ms, "gib": gib}} for name, (ms, gib) in figures.items()],
        command=[script("work", WORK), "{ms}", "{gib}"],
        collect=["rocprofv3"],
        step_time_regex=r"step=(\S+)",
        metrics={"memory": {"regex": r"memory=(\S+)", "unit": "GiB", "better": "lower"}},
        require=["memory < 80"],
        gates=[{"kernel": "gemm", "max_regression": "5%"}],
    )
    shutil.rmtree("files")


def record_search():
    shell = "echo ms=$((({x} - 7) * ({x} - 7) + {y} * 3 + 100)).$AORTA_TRIAL; [ {x} != 12 ]"
    space = {"x": list(range(1, 13)), "y": [1, 2, 4, 8]}
    sweep(shell, "--search", "20", ticket="search", params=space, max_trials=14, metrics=BUILD["metrics"])


def record_server():
    server = [sys.executable, "-S", shutil.copy(STAND_INS / "server.py", "."), "{port}"]
    shell = "echo rate=$(({clients} * 90)).$AORTA_TRIAL p99=$((20 + ({clients} - 4) * ({clients} - 4))).$AORTA_TRIAL"
    metrics = {"rate": {"regex": r"rate=(\S+)", "better": "higher"}, "p99": {"regex": r"p99=(\S+)", "better": "lower"}}
    service = {"command": server, "ready": {"http": "http://127.0.0.1:{port}/health"}, "restart": "never"}
    keys = {"params": {"clients": [1, 4, 16]}, "objective": ["rate", "p99"], "metrics": metrics, "service": service}
    sweep(shell, ticket="server", trials=3, **keys)


def record_bisection_and_history():
    hashes = line_of_commits(8, at_5="ms=120")
    aorta("bisect", hashes[0], hashes[-1], "--recipe", recipe(**BUILD))
    for night in range(10):
        commit("work", a="ms=100" if night < 6 else "ms=115")
        sweep(None, "--output", "night", env={"NIGHT": str(night)}, trials=3, **BUILD)
        write(f"nights/n{night}.json", Path("night/_no_ticket_/run-summary.json").read_bytes())
        shutil.rmtree("night")


def record():
    record_sweep()
    record_search()
    record_server()
    record_bisection_and_history()
    for path in Path().iterdir():
        if path.name not in ("probe_results", "nights"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    for path in Path().glob("probe_results/*/*.md"):
        path.unlink()
    host = load("probe_results/sweep/host_env.json")["host"]
    without_this_machine(Path.cwd(), host, {sys.executable: "/usr/bin/python3"})
    with tarfile.open(FROZEN / "runs-1.2.tar.xz", "x:xz") as archive:
        archive.add(".")


def unpack_runs(version):
    """Into the working directory, as if they had been run there."""
    subprocess.run(["tar", "-xf", FROZEN / f"runs-{version}.tar.xz", "--no-same-owner"], check=True)
    for path in Path("probe_results").glob("*/*/cell.json"):
        path.write_text(path.read_text().replace('"/project"', f'"{Path.cwd()}"'))


def in_a_scratch_folder(task):
    os.environ.clear()
    os.environ.update(BARE_ENVIRONMENT)
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        task()


if __name__ == "__main__":
    in_a_scratch_folder(record)
