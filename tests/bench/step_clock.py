"""What the step clock costs, and how well it agrees with a program's own timing. It needs PyTorch in this Python.

Steps vary by far more than the clock costs. So clocked_job.py takes blocks of steps with it and without it in one
process, and times just the places where the clock works. A job that waits for its GPU hides that time, and one that
waits for the host is slowed by all of it. So the cost is at most that time, and at most the change of the whole step.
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
ON_A_GPU = {"bound by the GPU": (4, 1024, 32, 512), "bound by the host": (8, 64, 8, 64), "tiny": (2, 64, 8, 64)}
ON_THE_CPU = {"on the CPU": (4, 64, 8, 64), "tiny": (2, 16, 2, 16)}


def measure_cost(name, sizes):
    blocks = [tuple(map(float, line.split())) for line in run(sys.executable, JOB, *sizes, SECONDS)[2].splitlines()]
    bare, clocked = ([block[1:] for block in blocks if block[0] == on] for on in (0, 1))
    step = statistics.median(seconds for seconds, _ in bare)
    pairs = list(zip(bare, clocked, strict=True))
    cost, margin = interval([after[1] - before[1] for before, after in pairs])
    figure = f"{1e6 * cost:.0f} +/- {1e6 * margin:.0f} us, {cost / step:.2%} of {1000 * step:.1f} ms (target 0.5%)"
    change, doubt = interval([after[0] / before[0] - 1 for before, after in pairs])
    most = min((cost + margin) / step, change + doubt)
    report(f"the clock's cost, {name}", f"{figure}; the whole step {change:+.1%} +/- {doubt:.1%}", most < 0.005)


def measure_agreement(jobs):
    """The program ends by itself, before there are enough steps. It times its last 200."""
    for at, (name, sizes) in enumerate(jobs.items()):
        flags = ["--steps", 1000, "--trials", 1, "--report", "json", "--ticket", at]
        run(AORTA, "run", *flags, "--", sys.executable, JOB, *sizes, "alone")
        folder = Path("probe_results", str(at))
        clocked = json.loads((folder / "default/_subprocess/trial_d0_m0_t0.json").read_text())["result"]
        own = float((folder / "default/trial_0/stdout.log").read_text())
        error = statistics.mean(clocked["step_times_ms"][-200:]) / own - 1
        report(f"against the program's own timing, {name}", f"{error:+.2%} (target 1%)", abs(error) < 0.01)


def main():
    if not importlib.util.find_spec("torch"):
        return report("skipped", "PyTorch is not installed")
    jobs = ON_A_GPU if any(map(os.path.exists, ("/dev/nvidiactl", "/dev/kfd"))) else ON_THE_CPU
    for name, sizes in jobs.items():
        measure_cost(name, sizes)
    measure_agreement(jobs)
