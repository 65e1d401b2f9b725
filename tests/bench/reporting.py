"""The memory and time that reporting a large run takes. With AORTA_PEER naming another aorta, that runs beside it.

Runs of 20 and of 200 cells have 5 trials a cell of 5,000 kernels with names of about 100 characters, and are written
by every reporter. A run of 10 cells has 10 million printed steps in 100 trials, and is written as JUnit. Memory is
the peak resident size of the largest process. The HTML report of 200 cells is then opened in Chromium, from the request
to the first frame that is drawn; the figure is the median of five. It needs 6 GB of disk.
"""

import os
import random
import shutil
import statistics
import sys
import time
from pathlib import Path

from measure import AORTA, SOURCE, report, run

sys.path.append(str(SOURCE / "tests/e2e"))
from browser import Browser  # noqa: E402

KERNELS = 5000
PROFILER = """#!/bin/sh
[ "$1" = --help ] && exit 1
ln "$PWD/trace-$(( (CELL + AORTA_TRIAL) % 7 )).csv" "$2/1_kernel_trace.csv"
"""


def write_traces():
    dice = random.Random(0)
    name = "void at::native::vectorized_elementwise_kernel<4, at::native::Functor{}<float>, Array<char*, 3>>(int)"
    for number in range(7):
        rows = ['"Agent_Id","Dispatch_Id","Kernel_Name","Start_Timestamp","End_Timestamp"']
        for kernel in range(1, KERNELS + 1):
            start = kernel * 10**6 + 1
            rows.append(f'"Agent 2",{kernel},"{name.format(kernel)}",{start},{start + dice.randrange(9900, 10100)}')
        Path(f"trace-{number}.csv").write_text("\n".join(rows) + "\n")
    Path("profiler").write_text(PROFILER)
    Path("profiler").chmod(0o755)


def sweep(ticket, cells, *flags):
    axis = "CELL=" + ",".join(map(str, range(cells)))
    env = {**os.environ, "ROCPROF_BIN": "./profiler"}
    run(AORTA, "sweep", "run", "--ticket", ticket, "--env", axis, "--report", "junit", *flags, env=env)
    return f"probe_results/{ticket}"


def measure(what, folder, reporters, target_mb):
    # The peer goes first, so that the reports which stay are this aorta's.
    if peer := os.environ.get("AORTA_PEER"):
        their_seconds, their_peak, _ = run(peer, "sweep", "report", folder, "--report", reporters)
    seconds, peak, _ = run(AORTA, "sweep", "report", folder, "--report", reporters)
    report(what, f"{peak:.0f} MB (target {target_mb}) and {seconds:.1f} s", peak <= target_mb)
    if peer:
        report("  the peer", f"{their_peak / peak:.1f}x the memory and {their_seconds / seconds:.1f}x the time")


def measure_opening(page):
    if not shutil.which("chromium"):
        return report("opening the report", "left out, because chromium is not installed")
    browser, times = Browser("chromium", Path("profile").absolute()), []
    for _ in range(5):
        browser.open(page.with_name("junit.xml"))  # so that the last one's memory is not freed on the clock
        start = time.perf_counter()
        browser.open(page)
        browser.call("Runtime.evaluate", expression="new Promise(requestAnimationFrame)", awaitPromise=True)
        times.append(time.perf_counter() - start)
        assert browser.each("#kernel-table tr") and not browser.problems()
    browser.close()
    seconds = statistics.median(times)
    report(f"opening its report, {page.stat().st_size / 1e6:.0f} MB", f"{seconds:.2f} s (target 1 s)", seconds <= 1)


def main():
    write_traces()
    for cells, target_mb in ((20, 100), (200, 500)):
        folder = sweep(cells, cells, "--collect", "rocprofv3", "--", "true")
        measure(f"{cells} cells of {KERNELS:,} kernels", folder, "json,markdown,html,csv,sqlite,junit", target_mb)
    measure_opening(Path(folder, "report.html"))
    Path("steps").write_text("".join(f"step_ms=10.{step}\n" for step in range(100_000)))
    Path("steps.yaml").write_text("schema_version: 1\ntrials: 10\nstep_time_regex: 'step_ms=(\\S+)'\n")
    measure("10 million steps", sweep("steps", 10, "--recipe", "steps.yaml", "--", "cat", "steps"), "junit", 100)
