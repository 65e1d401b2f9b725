"""What the benchmarks share. Each prints its figures beside a peer's from the same run."""

import math
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
PREFIX = Path(os.environ.get("AORTA_PREFIX", SOURCE / "build")).resolve()
AORTA = str(PREFIX / "bin/aorta")
PAYLOADS = PREFIX / "libexec/aorta/payloads"


def run(*command, status=0, **options):
    """Return the seconds, the peak MB of the largest process, and the stdout of a command."""
    with tempfile.NamedTemporaryFile("r") as usage:
        # Python's own size would leak into the figure if it were the direct parent.
        measured = ["time", "-q", "-f", "%M", "-o", usage.name] if shutil.which("time") else []
        start = time.perf_counter()
        done = subprocess.run([*measured, *map(str, command)], capture_output=True, text=True, **options)
        seconds = time.perf_counter() - start
        if done.returncode != status:
            raise SystemExit(f"{command} failed:\n{done.stdout}\n{done.stderr}")
        return seconds, int(usage.read() or 0) * 1024 / 1e6, done.stdout


def race(rounds, **contenders):
    """Run the contenders in turn, and return each one's median seconds, peak MB and last stdout."""
    runs = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            runs[name].append(contender())
    return {
        name: (statistics.median(each[0] for each in done), max(each[1] for each in done), done[-1][2])
        for name, done in runs.items()
    }


def interval(values):
    """The mean and the half-width of its 95% interval."""
    z, degrees = 1.96, len(values) - 1
    t = z + (z**3 + z) / (4 * degrees) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * degrees**2)  # Cornish-Fisher
    return statistics.mean(values), t * statistics.stdev(values) / math.sqrt(len(values))


def report(what, figure, met=None):
    print(f"{'     ' if met is None else 'met  ' if met else 'MISS '} {what}: {figure}", flush=True)
