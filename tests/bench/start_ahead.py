"""How much sooner a sweep ends when its trials start ahead, and whether that changes what it measures. It needs
PyTorch in this Python.

Each round is a sweep of two equal cells of five trials, and then one trial that starts normally. The peer is a shell
loop, for which the same program runs as many steps by itself.
"""

import importlib.util
import json
import os
import statistics
import sys
from pathlib import Path

from measure import AORTA, interval, report, run

ROUNDS = int(os.environ.get("AORTA_BENCH_ROUNDS", "6"))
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


def sweep(*flags):
    flags = ["--steps", 20, "--report", "json", "--fresh", "--ticket", "bench", *flags]
    seconds = run(AORTA, "run", *flags, "--", sys.executable, "job.py", 10**9)[0]
    return seconds, json.loads(Path("probe_results/bench/matrix.json").read_text())


def step_ms(results):
    return statistics.mean(cell["typical"]["steady_step_time_ms"]["value"] for cell in results["cells"])


def main():
    if not importlib.util.find_spec("torch"):
        return report("skipped", "PyTorch is not installed")
    Path("job.py").write_text(PROGRAM)
    times, changes, conclusions = [], [], []
    for _ in range(ROUNDS):
        seconds, ahead = sweep("--env", "COPY=a,b", "--trials", 5)
        times.append(seconds)
        conclusions += ahead["conclusions"]
        changes.append(step_ms(ahead) / step_ms(sweep("--trials", 1, "--ahead", 0)[1]) - 1)
    loop_seconds, seconds = 10 * min(run(sys.executable, "job.py", 25)[0] for _ in range(2)), statistics.median(times)
    figure = f"{seconds:.1f} s; {loop_seconds / seconds:.1f}x sooner than a shell loop (target 3.5x)"
    report("ten trials", figure, loop_seconds / seconds >= 3.5)
    change, margin = interval(changes)
    figure = f"{change:+.2%} +/- {margin:.2%} of {step_ms(ahead):.1f} ms (target 1%)"
    report("their steps against those of normal starts", figure, abs(change) + margin < 0.01)
    alarms = sum(each["verdict"] in ("better", "worse") for each in conclusions)
    report("equal cells that were called different", f"{alarms} of {ROUNDS} (target 5%)", alarms <= 1 + ROUNDS // 20)
    # A verdict also needs a change above the threshold, so the intervals are the sharper test.
    chances = sorted(round(each["facts"]["objective"]["estimate"]["p"], 3) for each in conclusions)
    report("intervals that claim a change", f"{sum(p < 0.05 for p in chances)} of {ROUNDS}; their p is {chances}")
