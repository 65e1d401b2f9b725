"""Whether a sweep's time and memory grow in step with its trials. The peer is the same sweep at a tenth of the size.

Two cells of /bin/true run 10,000 and then 100,000 trials in all, with every detector on and the default reports.
Running the command again, which reads every stored trial and runs none, is timed too. Processor time covers all
processes, and other load disturbs it less than wall time. Memory is the peak resident size of the largest process.
Sweeps that steer themselves are timed too: `auto` on a metric that never settles, so that it runs to its cap, and a
search. Ten times the work may cost 12 times as much. It needs 550,000 inodes and 1.4 GB of disk, and a few minutes.
"""

import json
import os
from pathlib import Path

from measure import AORTA, report, run

SMALL, LARGE = 10_000, 100_000
ALLOWED = 1.2 * LARGE / SMALL


def processor_seconds():
    times = os.times()
    return times.children_user + times.children_system


def measure(trials):
    flags = ["--strict", "--env", "SIDE=a,b", "--trials", trials // 2, "--output", f"run-{trials}"]
    processor_before = processor_seconds()
    seconds, peak, _ = run(AORTA, "sweep", "run", *flags, "--", "/bin/true")
    processor = processor_seconds() - processor_before
    resume_seconds, resume_peak, _ = run(AORTA, "sweep", "run", *flags, "--", "/bin/true")
    return {
        ("wall time", "s"): seconds,
        ("processor time", "s"): processor,
        ("time to resume", "s"): resume_seconds,
        ("memory", "MB"): max(peak, resume_peak),
    }


def auto_seconds(rounds):
    # Both cells print the same figures in another order, and no number of rounds can show them equal within 0.001%.
    command = ["sh", "-c", 'echo "ms=$((1000 + (AORTA_TRIAL * (37 + 22 * SIDE)) % 101))"']
    flags = ["--env", "SIDE=0,1", "--metric", r"ms:lower=ms=(\d+)", "--output", f"auto-{rounds}"]
    flags += ["--threshold", "0.001%", "--trials", "auto", "--max-trials", rounds]
    seconds, _, _ = run(AORTA, "run", *flags, "--", *command)
    results = json.loads(Path(f"auto-{rounds}/_no_ticket_/matrix.json").read_text())
    assert [cell["trials"] for cell in results["cells"]] == [rounds, rounds], "it settled early"
    return seconds


def search_seconds(evaluations):
    command = [
        "sh",
        "-c",
        'echo "ms=$((10 + ({a} - 11) * ({a} - 11) + ({b} - {c}) * ({b} - 5) * ({b} - 5) % 97 + 97))"',
    ]
    axes = [word for name in "abc" for word in ("--param", f"{name}=" + ",".join(map(str, range(30))))]
    flags = ["--metric", r"ms:lower=ms=(\d+)", "--output", f"search-{evaluations}"]
    return run(AORTA, "run", *axes, *flags, "--search", evaluations, "--", *command)[0]


def measure_steering():
    for what, seconds_for, size in (("rounds of auto", auto_seconds, 300), ("cells searched", search_seconds, 200)):
        before, after = seconds_for(size), seconds_for(10 * size)
        figure = f"{before:.1f} s to {after:.1f} s, {after / before:.1f}x (target {ALLOWED:.0f}x)"
        report(f"{size:,} to {10 * size:,} {what}", figure, after <= ALLOWED * before)


def main():
    measure_steering()
    small, large = measure(SMALL), measure(LARGE)
    for (what, unit), before in small.items():
        after = large[what, unit]
        if before == 0:
            report(what, "not measured, because GNU time is not installed")
            continue
        figure = f"{before:.1f} {unit} to {after:.1f} {unit}, {after / before:.1f}x (target {ALLOWED:.0f}x)"
        report(f"{what}, {SMALL:,} to {LARGE:,} trials", figure, after <= ALLOWED * before)
