"""The memory and time that the timeline of 100 million launches takes, beside those of their totals alone.

The trace is a hundred files of a million launches each, whose times interleave, so that nothing arrives in order.
It needs 9 GB of disk, half of it in TMPDIR.
"""

import json
from pathlib import Path

from measure import AORTA, report, run

FILES, LAUNCHES = 100, 1_000_000


def main():
    rows = "".join(f"2,k{at % 7},{at + 1}@@101,{at + 1}@@8{at % 10}7\n" for at in range(LAUNCHES))
    Path("out").mkdir()
    for part in range(FILES):
        text = "Agent_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n" + rows.replace("@@", f"{part:02}")
        Path(f"out/{part + 1}_kernel_trace.csv").write_text(text)
    plain_seconds, _, _ = run(AORTA, "analyze", "out", "--format", "json")
    seconds, peak, text = run(AORTA, "analyze", "out", "--by", "timeline", "--format", "json")
    summary = json.loads(text)
    assert summary["dispatch_count"] == FILES * LAUNCHES
    assert summary["timeline"]["devices"][0]["compute_ns"] == summary["gpu_time_ns"]
    report("100 million launches", f"{peak:.0f} MB (target 200)", peak <= 200)
    figure = f"{seconds:.0f} s, {seconds / plain_seconds:.1f}x the totals' (target 6x)"
    report("  their time", figure, seconds <= 6 * plain_seconds)
