"""What the step clock costs, and how well it agrees with a program's own timing. It needs PyTorch in this Python.

Two starts of one program differ by more than the clock costs. So clocked_job.py takes steps with it and without it in
one process, in some hundreds of pairs. Ten stretches of those pairs each give a median, and the medians an interval.
A job that waits for its GPU hides the cost, so the jobs with short steps, which wait for the host, matter most.
"""

import importlib.util
import json
import os
import statistics
import sys
from pathlib import Path

from measure import AORTA, SOURCE, interval, report, run

JOB = SOURCE / "tests/bench/clocked_job.py"
SECONDS = 4 * int(os.environ.get("AORTA_BENCH_ROUNDS", "6"))
# Layers, width, rows and length.
ON_A_GPU = {"bound by the GPU": (4, 1024, 16, 512), "bound by the host": (8, 64, 8, 64), "tiny": (2, 64, 8, 64)}
ON_THE_CPU = {"on the CPU": (4, 64, 8, 64), "tiny": (2, 16, 2, 16)}


def measure_cost(name, sizes):
    pairs = [tuple(map(float, line.split())) for line in run(sys.executable, JOB, *sizes, SECONDS)[2].splitlines()]
    costs = [clocked / bare - 1 for bare, clocked in pairs]
    length = len(costs) // 10
    cost, margin = interval([statistics.median(costs[at * length : (at + 1) * length]) for at in range(10)])
    step_ms = 1000 * statistics.median(bare for bare, _ in pairs)
    figure = f"{cost:+.2%} +/- {margin:.2%} of a {step_ms:.1f} ms step, in {len(pairs)} pairs (target 0.5%)"
    report(f"the clock's cost, {name}", figure, cost + margin < 0.005)


def measure_agreement(jobs):
    """The program ends by itself, before there are enough steps."""
    for at, (name, sizes) in enumerate(jobs.items()):
        flags = ["--steps", 1000, "--trials", 1, "--report", "json", "--ticket", at]
        run(AORTA, "run", *flags, "--", sys.executable, JOB, *sizes, "alone")
        folder = Path("probe_results", str(at))
        (cell,) = json.loads((folder / "matrix.json").read_text())["cells"]
        own = float((folder / "default/trial_0/stdout.log").read_text())
        error = cell["typical"]["steady_step_time_ms"]["value"] / own - 1
        report(f"against the program's own timing, {name}", f"{error:+.2%} (target 1%)", abs(error) < 0.01)


def main():
    if not importlib.util.find_spec("torch"):
        return report("skipped", "PyTorch is not installed")
    jobs = ON_A_GPU if any(map(os.path.exists, ("/dev/nvidiactl", "/dev/kfd"))) else ON_THE_CPU
    for name, sizes in jobs.items():
        measure_cost(name, sizes)
    measure_agreement(jobs)
