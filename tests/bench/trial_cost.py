"""What a trial costs beyond its command, and how true its time is. The peer is `hyperfine -N`.

Cost: the whole time of 1,000 trials of /bin/true, from start to exit, with every detector on and the reports written.
The two tools take turns, and each figure is the median of 9 rounds. Each round of aorta gets a new run directory,
where it makes a folder and six files a trial; hyperfine writes nothing. `cp -a` of that directory shows how much of
the time is the file system's. Truth: the median wall time that each tool reports for `sleep 0.02`, over 5 turns of 20.
"""

import itertools
import json
import shutil
import statistics
from pathlib import Path

from measure import AORTA, race, report, run

TRIALS = 1000
numbers = itertools.count()


def sweep(trials, *command):
    """Return what `run` does, with the run directory in place of the output."""
    output = Path(f"run-{next(numbers)}")
    seconds, peak, _ = run(AORTA, "sweep", "run", "--strict", "--trials", trials, "--output", output, "--", *command)
    return seconds, peak, output / "_no_ticket_"


def hyperfine(trials, command, *flags):
    return run("hyperfine", "-N", "--style", "none", "--runs", trials, *flags, command)


def measure_cost():
    sample = sweep(TRIALS, "/bin/true")[2]
    results = race(
        9,
        aorta=lambda: sweep(TRIALS, "/bin/true"),
        hyperfine=lambda: hyperfine(TRIALS, "/bin/true"),
        copy=lambda: run("cp", "-a", sample, f"copy-{next(numbers)}"),
    )
    ours, theirs, copy = (seconds for seconds, _, _ in results.values())
    figure = f"{ours:.2f} s, {ours / theirs:.2f}x hyperfine's {theirs:.2f} s (target 1.5x)"
    report(f"{TRIALS} trials of /bin/true", figure, ours <= 1.5 * theirs)
    report("copying the files of those trials", f"{copy:.2f} s")


def measure_truth():
    ours, theirs = [], []
    for _ in range(5):
        matrix = json.loads((sweep(20, "sleep", "0.02")[2] / "matrix.json").read_text())
        ours += matrix["cells"][0]["samples"]["metrics"]["wall_time_ms"]
        hyperfine(20, "sleep 0.02", "--export-json", "times.json")
        theirs += [1000 * seconds for seconds in json.loads(Path("times.json").read_text())["results"][0]["times"]]
    our_ms, their_ms = statistics.median(ours), statistics.median(theirs)
    error = our_ms / their_ms - 1
    figure = f"{our_ms:.2f} ms, {error:+.1%} from hyperfine's {their_ms:.2f} ms (target 2%)"
    report("wall time of sleep 0.02", figure, abs(error) <= 0.02)


def main():
    if not shutil.which("hyperfine"):
        report("skipped", "hyperfine is not installed")
        return
    measure_cost()
    measure_truth()
