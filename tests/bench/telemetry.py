"""What the telemetry collector costs a training step, and its energy beside NVML's counter read directly.

A step's time drifts by several percent within a second, which whole trials are too slow to average out. So during
one trial the sampler's process is stopped and continued, for shuffled pairs of short blocks of steps. It then does its
work in half the time, so the difference is also given scaled to the processor time that it takes when left alone.
"""

import contextlib
import ctypes
import importlib.util
import json
import os
import random
import re
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

from measure import AORTA, PAYLOADS, interval, report

COST_SECONDS = int(os.environ.get("AORTA_BENCH_SECONDS", "180"))
STEPS_PER_BLOCK = 2
WORK_SECONDS = 6
ORDER = random.Random(1)


def energy_counter():
    """Return a function that reads the first GPU's joules."""
    nvml, device, millijoules = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.c_void_p(), ctypes.c_uint64()
    assert nvml.nvmlInit_v2() == 0 and nvml.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(device)) == 0

    def joules():
        assert nvml.nvmlDeviceGetTotalEnergyConsumption(device, ctypes.byref(millijoules)) == 0
        return millijoules.value / 1000

    return joules


def start_trial(name, collect, *command):
    recipe = {"schema_version": 1, "trials": 1, "collect": collect, "step_time_regex": r"step took (\S+) ms"}
    Path("recipe.json").write_text(json.dumps(recipe))
    words = [AORTA, "sweep", "run", "--recipe", "recipe.json", "--output", name, "--", *command]
    return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def finish_trial(name, sweep):
    """Return the trial's metrics, its stdout, and the run's cautions."""
    output = sweep.communicate()[0]
    if sweep.returncode != 0:
        raise SystemExit(f"{name} failed:\n{output}")
    (run,) = Path(name).iterdir()
    (record,) = run.glob("default/_subprocess/trial_*.json")
    return (
        json.loads(record.read_text())["result"]["metrics"],
        (run / "default/trial_0/stdout.log").read_text(),
        [caution["text"] for caution in json.loads((run / "matrix.json").read_text())["cautions"]],
    )


def training_step():
    sys.path.insert(0, str(PAYLOADS))
    import train

    sys.argv, arguments = sys.argv[:1], sys.argv
    try:
        return train.make_step(train.parse_arguments())
    finally:
        sys.argv = arguments


def samplers_of(sweep):
    """The sweep's own children that have loaded NVML."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            is_child = f"\nPPid:\t{sweep.pid}\n" in (process / "status").read_text()
            if is_child and "libnvidia-ml" in (process / "maps").read_text():
                yield int(process.name)


def processor_seconds(pid):
    clock = ctypes.c_int()
    assert ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) == 0
    return time.clock_gettime(clock.value)


def measure_cost(step):
    for _ in range(100):
        step()
    os.mkfifo("until")
    sweep = start_trial("cost", {"telemetry": {"devices": "visible"}}, "cat", "until")
    with open("until", "w"):  # the trial lasts while this is open
        samplers = list(samplers_of(sweep))
        assert samplers

        def block_ms(sampled):
            for pid in samplers:
                os.kill(pid, signal.SIGCONT if sampled else signal.SIGSTOP)
            start = time.perf_counter()
            for _ in range(STEPS_PER_BLOCK):
                step()
            return 1000 * (time.perf_counter() - start) / STEPS_PER_BLOCK

        def run_blocks(seconds, kinds):
            """Return the rounds' step times by kind, and the sampler's share of a core in the sampled blocks."""
            rounds, deadline, before = [], time.monotonic() + seconds, sum(map(processor_seconds, samplers))
            while time.monotonic() < deadline:
                rounds.append({sampled: block_ms(sampled) for sampled in ORDER.sample(kinds, len(kinds))})
            sampled_seconds = sum(each[True] for each in rounds) * STEPS_PER_BLOCK / 1000
            return rounds, (sum(map(processor_seconds, samplers)) - before) / sampled_seconds

        try:
            _, share_alone = run_blocks(COST_SECONDS / 10, [True])
            pairs, share_in_blocks = run_blocks(COST_SECONDS, [False, True])
        finally:
            block_ms(True)
    assert "energy_j" in finish_trial("cost", sweep)[0]  # a collector that read nothing would look cheap
    plain = statistics.mean(pair[False] for pair in pairs)
    added, margin = interval([100 * (pair[True] - pair[False]) / plain for pair in pairs])
    report("training step with the sampler stopped", f"{plain:.3f} ms")
    report("the sampler's share of a core", f"{share_alone:.2%} left alone, {share_in_blocks:.2%} in the blocks")
    report("the sampled blocks are slower by", f"{added:+.2f}% +/- {margin:.2f} over {len(pairs)} pairs")
    added, margin = (each * share_alone / share_in_blocks for each in (added, margin))
    figure = f"{added:+.2f}% +/- {margin:.2f}"
    report("telemetry adds, target under 0.5% with the whole interval", figure, added + margin < 0.5)


def measure_energy(work, joules):
    os.mkfifo(edges := f"{work}-edges")
    marked = ["sh", "-c", f'exec 3> {edges}; "$@" 3>&-', "sh", sys.executable, __file__, work]
    sweep = start_trial(work, {"telemetry": {}}, *marked)
    with open(edges) as pipe:  # opens as the command starts, and ends with it
        before = joules()
        pipe.read()
        direct = joules() - before
    metrics, output, cautions = finish_trial(work, sweep)

    def compare(metric, expected):
        error = 100 * (metrics[metric] / expected - 1)
        return f"{metrics[metric]:.4g} J against {expected:.4g} read directly, {error:+.2f}%", abs(error) <= 3

    report(f"{work}: energy_j, target within 3%", *compare("energy_j", direct))
    if "step_energy_j" in metrics:
        report(f"{work}: step_energy_j", compare("step_energy_j", float(re.search(r"step_j=(\S+)", output)[1]))[0])
    capped = any("power cap" in caution for caution in cautions)
    state = "{gpu_clock_mhz:.0f} MHz, {throttled_percent:.0f}% throttled".format(**metrics)
    report(f"{work}: cautions", f"{cautions}; {state}", capped if work == "matmul" else not cautions)


def do_work(work):
    """The command of a trial. It prints its steps, and the energy of a steady one by its own readings."""
    import torch

    if work == "training":
        step = training_step()
    else:
        size, pause = (8192, 0) if work == "matmul" else (1024, 0.02)
        matrix = torch.randn(size, size, device="cuda", dtype=torch.bfloat16)

        def step():
            for _ in range(20):
                torch.mm(matrix, matrix)
            torch.cuda.synchronize()
            time.sleep(pause)

    def timed_step():
        start = time.perf_counter()
        step()
        return time.perf_counter() - start

    joules = energy_counter()
    warm_up, steady = timed_step(), []
    before, deadline = joules(), time.perf_counter() + WORK_SECONDS
    while time.perf_counter() < deadline:
        steady.append(timed_step())
    print(f"step_j={(joules() - before) / len(steady)}")
    print(*(f"step took {1000 * seconds:.4f} ms" for seconds in [warm_up, *steady]), sep="\n")


def main():
    if not Path("/dev/nvidiactl").exists() or not importlib.util.find_spec("torch"):
        report("telemetry", "skipped, as it needs an NVIDIA GPU and PyTorch")
        return
    os.environ.update(CUDA_DEVICE_ORDER="PCI_BUS_ID", CUDA_VISIBLE_DEVICES="0")
    joules = energy_counter()
    for work in ("quiet", "training", "matmul"):
        measure_energy(work, joules)
    measure_cost(training_step())


if __name__ == "__main__":
    do_work(sys.argv[1])
