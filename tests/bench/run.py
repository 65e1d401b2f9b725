"""Run the benchmarks that are named, or all of them, in a scratch folder."""

import contextlib
import importlib
import os
import sys
import tempfile

BENCHMARKS = [
    "trial_cost",
    "trace_reading",
    "torch_traces",
    "explain",
    "timeline",
    "counters",
    "scaling",
    "reporting",
    "verdicts",
    "search",
    "history",
    "cluster",
    "many_ranks",
    "step_clock",
    "start_ahead",
    "gpu_overhead",
    "telemetry",
]

for name in sys.argv[1:] or BENCHMARKS:
    if name not in BENCHMARKS:
        sys.exit(f"unknown benchmark '{name}'; choose from {', '.join(BENCHMARKS)}")
    print(f"== {name}", flush=True)
    with tempfile.TemporaryDirectory(prefix="aorta-bench-") as scratch, contextlib.ExitStack() as cleanup:
        cleanup.callback(os.chdir, os.getcwd())
        os.chdir(scratch)
        importlib.import_module(name).main()
