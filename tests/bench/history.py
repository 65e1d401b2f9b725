"""`aorta history` on 1,000 summaries, against Python's `json.load` of the same files.

Each is that of samples/kernel-mix: three cells of eight trials with their kernels and
timelines. The objective gets 1% of noise, and a step of 10% halfway. Times are medians of three interleaved runs.
"""

import json
import random
import sys
from pathlib import Path

from measure import AORTA, SOURCE, race, report, run

RUNS = 1000
LOAD = "import json, pathlib; [json.loads(path.read_bytes()) for path in pathlib.Path('nights').iterdir()]"


def main():
    run(AORTA, "sweep", "report", SOURCE / "samples/kernel-mix", "--output", "one", status=4)  # its gate trips
    summary = json.loads(Path("one/run-summary.json").read_text())
    levels = [cell["typical"][summary["objective"]] for cell in summary["cells"]]
    dice = random.Random(1)
    Path("nights").mkdir()
    for night in range(RUNS):
        for cell, level in zip(summary["cells"], levels):
            cell["typical"][summary["objective"]] = level * dice.gauss(1.1 if night >= RUNS // 2 else 1, 0.01)
        summary["started_at_us"] += 1
        Path(f"nights/{night}.json").write_text(json.dumps(summary, separators=(",", ":")))
    results = race(
        3,
        aorta=lambda: run(AORTA, "history", "nights", "--format", "json"),
        peer=lambda: run(sys.executable, "-c", LOAD),
    )
    seconds, megabytes, text = results["aorta"]
    if {change["run"] for change in json.loads(text)["changes"]} != {str(RUNS // 2)}:
        raise SystemExit(f"aorta did not date the step:\n{text[:2000]}")
    kilobytes = Path("nights/0.json").stat().st_size / 1000
    report(f"1,000 runs of {kilobytes:.0f} kB (under 2 s)", f"{seconds:.2f} s, {megabytes:.0f} MB", seconds < 2)
    report("  against json.load", f"{seconds / results['peer'][0]:.2f} times its time")
