"""The program of step_clock.py. It trains a small transformer, on the GPU if there is one, and never waits for it
within a step. Its arguments are the model's layers and width, the rows and length of a batch, and what to do.

"alone" times 200 steps between two waits, and prints their mean. A number of seconds makes it load the clock itself,
and take short blocks of steps with it and without it in turn. For each block it prints whether the clock was on, the
mean step, and the part of that which passed on the way into and out of the model and the optimizer. The clock does all
its work there.
"""

import os
import sys
import time

import torch
from measure import PREFIX

BLOCK_SECONDS = 0.2
layers, width, rows, length = map(int, sys.argv[1:5])
on_gpu = torch.cuda.is_available()
device = "cuda" if on_gpu else "cpu"
seconds_in = {"calls": 0.0, "work": 0.0}


def timed(part, function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    seconds_in[part] += time.perf_counter() - start
    return result


class Model(torch.nn.TransformerEncoder):
    def forward(self, batch):
        return timed("work", super().forward, batch)


class Optimizer(torch.optim.AdamW):
    def step(self):
        timed("work", super().step)


model = Model(torch.nn.TransformerEncoderLayer(width, 8, 4 * width, batch_first=True), layers).to(device)
optimizer = Optimizer(model.parameters(), 1e-5)
batch = torch.randn(rows, length, width, device=device)


def finish():
    if on_gpu:
        torch.cuda.synchronize()
    return time.perf_counter()


def mean_step_seconds(steps):
    start = finish()
    for _ in range(steps):
        with torch.autocast(device, torch.bfloat16, enabled=on_gpu):
            loss = timed("calls", model, batch).square().mean()
        loss.backward()
        timed("calls", optimizer.step)
        optimizer.zero_grad()
    return (finish() - start) / steps


def load_the_clock():
    """Returns a function that puts the clock's two patches in place, or takes them out."""
    plain_step = type(optimizer).step
    os.environ["AORTA_CLOCK_FOLDER"] = os.getcwd()
    sys.path.append(str(PREFIX / "share/aorta/python"))
    import aorta_hook

    aorta_hook.follow_steps(torch)
    clocked_call = torch.nn.Module._compiled_call_impl
    clocked_step = torch.optim.Optimizer.profile_hook_step(plain_step.__wrapped__)

    def turn(on):
        type(model)._compiled_call_impl = clocked_call if on else None
        type(optimizer).step = clocked_step if on else plain_step

    return turn


def print_blocks(seconds):
    steps = max(2, round(BLOCK_SECONDS / mean_step_seconds(10)))
    turn = load_the_clock()
    turn(True)
    mean_step_seconds(10)
    order, end = [False, True], finish() + seconds
    while finish() < end:
        for on in order:
            turn(on)
            seconds_in.update(calls=0, work=0)
            print(int(on), mean_step_seconds(steps), (seconds_in["calls"] - seconds_in["work"]) / steps)
        order.reverse()


mean_step_seconds(20)
if sys.argv[5] == "alone":
    print(1000 * mean_step_seconds(200))
else:
    print_blocks(float(sys.argv[5]))
