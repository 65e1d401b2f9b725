"""How much sooner a sweep ends when its trials start ahead, and whether that changes what it measures. It needs
PyTorch in this Python.

It is one sweep of equal cells, with a few normal starts before and after it. Every pair of cells stands for a sweep of
two. The peer is a shell loop, in which the same program runs as many steps by itself.
"""

import importlib.util
import json
import math
import os
import statistics
import sys
from pathlib import Path

from measure import AORTA, interval, report, run

CELLS = 3 * int(os.environ.get("AORTA_BENCH_ROUNDS", "6"))
PROGRAM = """import sys, torch
on_gpu = torch.cuda.is_available()
device, width, shape = ("cuda", 1024, (32, 512)) if on_gpu else ("cpu", 64, (8, 64))
layer = torch.nn.TransformerEncoderLayer(width, 8, 4 * width, batch_first=True, device=device)
model = torch.nn.TransformerEncoder(layer, 4)
optimizer = torch.optim.AdamW(model.parameters(), 1e-5)
batch = torch.randn(*shape, width, device=device)
for step in range(int(sys.argv[1])):
    with torch.autocast(device, torch.bfloat16, enabled=on_gpu):
        loss = model(batch).square().mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
"""


def sweep(ticket, *flags):
    flags = ["--steps", 20, "--report", "json", "--ticket", ticket, *flags]
    return run(AORTA, "run", *flags, "--", sys.executable, "job.py", 10**9)[0]


def steps_ms(ticket):
    """The mean of the last 20 steps of each trial."""
    records = Path("probe_results", ticket).glob("*/_subprocess/*.json")
    return [statistics.mean(json.loads(path.read_text())["result"]["step_times_ms"][-20:]) for path in records]


def compare_all_pairs():
    """The p-value of each, before any correction for the other cells."""
    for cell in range(CELLS):
        run(AORTA, "sweep", "report", "probe_results/ahead", "--baseline", f"COPY_{cell}", "--output", f"by-{cell}")
        for each in json.loads(Path(f"by-{cell}/matrix.json").read_text())["conclusions"]:
            yield each["facts"]["objective"]["estimate"]["p"]


def main():
    if not importlib.util.find_spec("torch"):
        return report("skipped", "PyTorch is not installed")
    Path("job.py").write_text(PROGRAM)
    sweep("before", "--trials", 4, "--ahead", 0)
    seconds = sweep("ahead", "--env", "COPY=" + ",".join(map(str, range(CELLS))), "--trials", 5) / (5 * CELLS)
    sweep("after", "--trials", 4, "--ahead", 0)
    loop_seconds = run(sys.executable, "job.py", 25)[0]
    figure = f"{seconds:.2f} s; {loop_seconds / seconds:.1f}x sooner than in a shell loop (target 3.5x)"
    report(f"each of {5 * CELLS} trials", figure, loop_seconds / seconds >= 3.5)

    ahead, ahead_margin = interval(steps_ms("ahead"))
    normal, normal_margin = interval(steps_ms("before") + steps_ms("after"))
    change, margin = ahead / normal - 1, math.hypot(ahead_margin, normal_margin) / normal
    figure = f"{change:+.2%} +/- {margin:.2%} of {normal:.1f} ms (target 1%)"
    report("their steps against those of normal starts", figure, abs(change) + margin < 0.01)

    conclusions = json.loads(Path("probe_results/ahead/matrix.json").read_text())["conclusions"]
    alarms = sum(each["verdict"] in ("better", "worse") for each in conclusions)
    report("equal cells that were called different", f"{alarms} of {len(conclusions)}", alarms == 0)
    share = statistics.mean(p < 0.05 for p in compare_all_pairs())
    report("pairs whose 95% interval claims a change", f"{share:.1%} of {math.comb(CELLS, 2)} (5% is expected)")
