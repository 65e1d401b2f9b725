"""Whole outputs of every reporter and JSON command, on runs that aorta 1.0.0 wrote. test_golden.py compares them.

python3 tests/e2e/golden.py outputs    writes tests/golden again, after a change that is meant; read the diff
python3 tests/e2e/golden.py runs       made tests/frozen/runs-1.0.tar.xz, with AORTA_PREFIX naming aorta 1.0.0
"""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from freeze import FROZEN, without_this_machine
from harness import SOURCE, load, script, sweep, trace, words, write
from replay import noisy, profiled_files

GOLDEN = SOURCE / "tests/golden"
ARCHIVE = FROZEN / "runs-1.0.tar.xz"
REPORTERS = "json,markdown,html,csv,sqlite,junit,perfetto"
BARE_ENVIRONMENT = {"PATH": "/usr/bin:/bin", "ROCPROF_BIN": "./profiler", "AORTA_KERNEL_LOG": "/dev/null"}

PROFILER = """[ "$1" = --help ] && exit 1
folder=$2
while [ "$1" != -- ]; do shift; done
shift
cp files/$AORTA_CELL/${RANK:-$AORTA_TRIAL}/* "$folder"
exec "$@"
"""
LAUNCHER = 'for rank in 0 1 2; do [ $AORTA_CELL$AORTA_TRIAL$rank = skewed22 ] || RANK=$rank WORLD_SIZE=3 "$@"; done'
WORK = """echo step=$((100 + $1 + AORTA_TRIAL)).5; echo step=$(($1 + AORTA_TRIAL % 2)); \
echo rate=$((9000 / $1)).$AORTA_TRIAL
[ $AORTA_CELL = flaky ] && [ $AORTA_TRIAL != 1 ] && echo 'loss is NaN <b> | "so"' >&2 && exit 3
[ $AORTA_CELL$AORTA_TRIAL = "$(cat stop-at 2>/dev/null)" ] && kill -TERM $(cut -d' ' -f4 /proc/$PPID/stat) && sleep 9
exit 0
"""
PRINTED = {"step_time_regex": r"step=(\S+)", "metrics": {"rate": {"regex": r"rate=(\S+)", "better": "higher"}}}
UNFINISHED = {"ticket": "unfinished", "trials": 3, "params": {"n": [10, 20]}, "command": ["./work", "{n}"], **PRINTED}


def record_kernels_and_failures():
    gemm = "void gemm_tiled<float, {}>(float const*, float*)"
    kernels = {
        "base": {gemm.format(64): (4, 50_000), "relu": (4, 2_000), "=fill<b>": 900},
        "slow": {gemm.format(64): (4, 60_000), "relu": (6, 2_000), "=fill<b>": 900},
        "fused": {gemm.format(128): (4, 40_000), "scale": 300},
        "flaky": {gemm.format(64): (4, 50_000), "relu": (4, 2_000), "=fill<b>": 900},
    }
    for seed, (cell, shapes) in enumerate(kernels.items()):
        for number, launches in enumerate(noisy(shapes, trials=4, seed=seed)):
            write(f"files/{cell}/{number}/1_kernel_trace.csv", trace(launches))
    levels = {"base": 30, "slow": 45, "fused": 20, "flaky": 30, "unbuilt": 1}
    sweep(
        status=4,
        ticket="kernels",
        trials=4,
        cells=[{"name": name, "params": {"n": n}, "env": {"MODE": name, "GONE": None}} for name, n in levels.items()],
        setup=["sh", "-c", "[ {n} != 1 ] || { echo 'undefined symbol' >&2; exit 1; }"],
        command=["./work", "{n}"],
        collect=["timing", "rocprofv3"],
        gates=[{"metric": "rate", "max_regression": "3%"}, {"kernel": "gemm", "max_regression": 0.01}],
        compare={"fail_on_regression": True},
        **PRINTED,
    )


def record_counters_and_operators():
    for cell, hits in (("warm", 81), ("cold", 40)):
        for number in range(2):
            flags = profiled_files(f"files/{cell}/{number}", hits)
    cells = [{"name": name, "env": {"CACHE": name}} for name in ("warm", "cold")]
    sweep("true", *flags, "--ceilings", "roofs.csv", ticket="counters", trials=2, cells=cells, collect=["rocprofv3"])


def record_ranks():
    for cell, times in (("even", (900, 910, 905)), ("skewed", (900, 1700, 905))):
        for rank, ns in enumerate(times):
            launches = [("gemm", ns), ("gemm", ns + 1), ("ncclDevKernel_AllReduce", 1800 - ns)]
            write(f"files/{cell}/{rank}/1_kernel_trace.csv", trace(launches))
    cells = [{"name": name, "env": {"LOAD": name}} for name in ("even", "skewed")]
    sweep("true", ticket="ranks", trials=3, cells=cells, collect=["rocprofv3"], launcher=script("launch", LAUNCHER))


def record_runs():
    script("profiler", PROFILER)
    script("work", WORK)
    record_kernels_and_failures()
    record_counters_and_operators()
    record_ranks()
    sweep("exit $((AORTA_TRIAL % 2))", ticket="stopped", stop_after={"events": 2, "max_trials": 9}, report=["json"])
    write("stop-at", "n_101")
    sweep(status=1, **UNFINISHED)
    shutil.rmtree("files")
    for name in ("recipe.json", "stop-at"):
        os.remove(name)
    without_this_machine(Path.cwd(), load("probe_results/ranks/host_env.json")["host"])
    with tarfile.open(ARCHIVE, "x:xz") as archive:
        archive.add(".")


def unpack_runs():
    """Into the working directory, as if they had been run there."""
    subprocess.run(["tar", "-xf", ARCHIVE, "--no-same-owner"], check=True)
    for path in Path("probe_results").glob("*/*/cell.json"):
        path.write_text(path.read_text().replace('"/project"', f'"{Path.cwd()}"'))


def commands():
    runs = {name: f"probe_results/{name}" for name in ("kernels", "counters", "ranks", "stopped", "unfinished")}
    reports = ["--report", REPORTERS, "--output", "out"]
    for name, run in runs.items():
        yield f"report-{name}", ["sweep", "report", run, "--report", REPORTERS]
        yield f"status-{name}", ["sweep", "status", run, "--format", "json"]
    pair = [f"{runs['kernels']}/base", f"{runs['kernels']}/fused"]
    yield "compare-cells", ["compare", *pair, *reports]
    yield "compare-json", ["compare", f"{runs['unfinished']}/n_10", f"{runs['kernels']}/slow", "--format", "json"]
    raw = "{}/{}/_subprocess/trial_d0_m0_t0".format
    counted = [raw(runs["counters"], "warm"), "--operators", "--spec", "architecture=gfx90a", "--ceilings", "roofs.csv"]
    yield "compare-raw", ["compare", raw(runs["counters"], "cold"), *counted]
    yield "analyze-counters", ["analyze", *counted, "--by", "dispatch", "--format", "json"]
    yield "analyze-ranks", ["analyze", raw(runs["ranks"], "skewed"), "--busy", "--format", "json", *reports]
    views = {view: counted for view in "kernel api marker metric counter roofline operator instruction".split()}
    views |= {view: [raw(runs["ranks"], "skewed"), "--busy"] for view in ("device", "process", "rank")}
    for view, arguments in views.items():
        for form in ("table", "csv"):
            yield f"views/{view}.{form}", ["analyze", *arguments, "--by", view, "--format", form]
    yield "metrics", ["metrics", "gfx90a", "--set", "mem_thruput", "--format", "json"]


def text_of_report(path):
    if path.suffix == ".sqlite":
        return "\n".join(sqlite3.connect(path).iterdump())
    text = path.read_text()
    # The rest of the page is the same for every run, and test_html.py opens it in a browser.
    return re.search(r'type="application/json">(.*?)</script>', text)[1] if path.suffix == ".html" else text


def stamps_of_reports():
    paths = [*Path("out").glob("*.*"), *Path("probe_results").glob("*/*.*")]
    return {(path, path.stat().st_mtime_ns) for path in paths if path.is_file() and path.name != "run-summary.json"}


def output_of(arguments):
    """What a command prints and the reports that it writes, without this folder, today's date or aorta's version."""
    before = stamps_of_reports()
    done = subprocess.run(words(arguments), capture_output=True, text=True, env=BARE_ENVIRONMENT)
    text = f"{done.stdout}--- stderr\n{done.stderr}--- status {done.returncode}\n"
    for path, _ in sorted(stamps_of_reports() - before):
        text += f"--- {path.name}\n{text_of_report(path)}\n"
    text = re.sub(r"\d{4}-\d\d-\d\dT[\d:-]{8}", "TIME", text.replace(str(Path.cwd()), "/project"))
    return re.sub(r'(?<=package_version": ")[\d.]+', "VERSION", text)


def outputs():
    unpack_runs()
    return {f"{name}.txt": output_of(arguments) for name, arguments in commands()}


def write_outputs():
    shutil.rmtree(GOLDEN, ignore_errors=True)
    for file, text in outputs().items():
        write(GOLDEN / file, text)


if __name__ == "__main__":
    os.environ.clear()
    os.environ.update(BARE_ENVIRONMENT)
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        {"runs": record_runs, "outputs": write_outputs}[sys.argv[1]]()
