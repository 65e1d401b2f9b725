"""What the step clock costs, and how well it agrees with a program's own timing. It needs PyTorch in this Python.

The program trains a small transformer, on the GPU if there is one, and never waits for it within a step. It times 200
steps itself, between two waits. It runs with the clock and without it in turn, in pairs whose order alternates.
"""

import importlib.util
import json
import os
import re
import statistics
import sys
from pathlib import Path

from measure import AORTA, interval, report, run

PAIRS = int(os.environ.get("AORTA_BENCH_ROUNDS", "6"))
PROGRAM = """import time, torch
on_gpu = torch.cuda.is_available()
device, width, shape = ("cuda", 1024, (16, 512)) if on_gpu else ("cpu", 64, (8, 64))
wait = torch.cuda.synchronize if on_gpu else lambda: None
layer = torch.nn.TransformerEncoderLayer(width, 8, 4 * width, batch_first=True)
model = torch.nn.TransformerEncoder(layer, 4).to(device)
optimizer = torch.optim.AdamW(model.parameters(), 1e-5)
batch = torch.randn(*shape, width, device=device)
for step in range(220):
    if step == 20:
        wait()
        start = time.perf_counter()
    with torch.autocast(device, torch.bfloat16, enabled=on_gpu):
        loss = model(batch).square().mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
wait()
print(f"own={1000 * (time.perf_counter() - start) / 200}")
"""


def own_ms(output):
    return float(re.search(r"own=(\S+)", output)[1])


def without_the_clock():
    return own_ms(run(sys.executable, "job.py")[2])


def with_the_clock(name):
    """The program's own figure, and the clock's. The program ends by itself, before there are enough steps."""
    flags = ["--steps", 1000, "--trials", 1, "--ahead", 0, "--report", "json", "--ticket", name]
    run(AORTA, "run", *flags, "--", sys.executable, "job.py")
    folder = Path("probe_results", name)
    (cell,) = json.loads((folder / "matrix.json").read_text())["cells"]
    return own_ms((folder / "default/trial_0/stdout.log").read_text()), cell["typical"]["steady_step_time_ms"]["value"]


def main():
    if not importlib.util.find_spec("torch"):
        return report("skipped", "PyTorch is not installed")
    Path("job.py").write_text(PROGRAM)
    costs, errors, steps = [], [], []
    for pair in range(PAIRS):
        bare = without_the_clock() if pair % 2 == 0 else None
        own, clocked = with_the_clock(f"pair-{pair}")
        steps.append(bare or without_the_clock())
        costs.append(own / steps[-1] - 1)
        errors.append(abs(clocked / own - 1))
    cost, margin = interval(costs)
    figure = f"{cost:+.2%} +/- {margin:.2%} of a {statistics.mean(steps):.1f} ms step (target 0.5%)"
    report("the clock's cost, at the top of its interval", figure, cost + margin < 0.005)
    report("its difference from the program's own timing", f"{max(errors):.2%} at most (target 1%)", max(errors) < 0.01)
