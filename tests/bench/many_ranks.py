"""Whether summarising a job takes time in step with its ranks. The peer is the same job with an eighth of the ranks.

Each simulated rank is a folder with a rocprofv3 trace of 2,000 dispatches of 100 kernels, one of them a collective. One
rank is slower than the rest, which wait for it. `aorta analyze` reads 128 and then 1,024 of them and writes the
markdown, JSON and HTML reports; the figure is the median of three runs, and the straggler that it names is checked.
Eight times the ranks may take 10 times as long.
"""

import json
from pathlib import Path

from measure import AORTA, race, report, run

SMALL, LARGE, SLOW_RANK = 128, 1024, 77
ALLOWED = 1.25 * LARGE / SMALL
HEADER = '"Kind","Agent_Id","Dispatch_Id","Kernel_Name","Start_Timestamp","End_Timestamp"\n'


def trace(rank):
    rows, start = [], 10**15 + rank * 10**9
    for number in range(2000):
        name = f"void layer_{number % 100}<float>(float*, int)" if number % 100 else "ncclDevKernel_AllReduce(void*)"
        ns = (30_000 if rank == SLOW_RANK else 20_000) + (number * 31 + rank * 17) % 500
        if number % 100 == 0:  # it ends on all ranks together, so those that come early wait in it
            ns = (number + 1) * 32_000 - start % 10**9
        rows.append(f'"KERNEL_DISPATCH","Agent {rank % 8}",{number + 1},"{name}",{start},{start + ns}\n')
        start += ns + 1000
    return HEADER + "".join(rows)


def job(ranks):
    for rank in range(ranks):
        Path(f"job-{ranks}/rank_{rank}").mkdir(parents=True)
        Path(f"job-{ranks}/rank_{rank}/1_kernel_trace.csv").write_text(trace(rank))
    flags = ["--by", "rank", "--report", "markdown,json,html", "--output", f"reports-{ranks}"]
    return lambda: run(AORTA, "analyze", f"job-{ranks}", *flags)


def main():
    timed = race(3, small=job(SMALL), large=job(LARGE))
    for ranks in (SMALL, LARGE):
        balance = json.loads(Path(f"reports-{ranks}/matrix.json").read_text())["cells"][0]["rank_balance"]
        assert (balance["rank_count"], balance["straggler"]) == (ranks, SLOW_RANK)
    (small, _, _), (large, peak, _) = timed["small"], timed["large"]
    figure = f"{small:.2f} s to {large:.2f} s and {peak:.0f} MB, {large / small:.1f}x (target {ALLOWED:.0f}x)"
    report(f"{SMALL} to {LARGE:,} ranks", figure, large <= ALLOWED * small)
