"""How well `aorta explain` predicts, and how fast it is beside Python's json.load. It needs AORTA_CORPUS_DIR.

The recordings are of real jobs, whose steps were also timed with no profiler, with each mistake and without it. A gain
is right if it is within 25% of the truth or 3% of the step. The rules were written with these recordings at hand.
For the speed, one with Python stacks is repeated until it has 200 MB. HTA_PYTHON names a Python that has Holistic Trace
Analysis, whose critical path of one step is timed on a recording as it is.
"""

import gzip
import json
import os
import statistics
import sys
from pathlib import Path

from measure import AORTA, race, report, run
from torch_traces import grow


def explain(path):
    return json.loads(run(AORTA, "explain", path, "--format", "json")[2])


def score(folder):
    truth = json.loads((folder / "cases.json").read_text())
    step_errors, gain_errors, wrong, not_first, promises, count = [], [], [], [], [], 0
    for name, case in truth["cases"].items():
        for file in case["files"]:
            answer = explain(folder / file)
            findings = answer["findings"]
            # The solver's recordings are slowed by more than its profiler, so only their kinds of finding count.
            has_sizes = not name.startswith("solver")
            if has_sizes:
                step_errors.append(abs(answer["step"]["unprofiled_ns"] / 1e6 / case["bare_ms"] - 1))
            if name in truth["clean"] and findings:
                promises.append(file)
            fixes = [fix for fix in truth["fixes"] if fix["case"] == name]
            for fix in fixes:
                count += 1
                found = next((each for each in findings if each["kind"] in fix["kinds"]), None)
                miss = abs((found and found["gain_ns"] or 0) / 1e6 - fix["gain_ms"])
                if miss > max(fix["gain_ms"] / 4, 0.03 * case["bare_ms"]) if has_sizes else not found:
                    wrong.append(file)
                if has_sizes and fix["gain_ms"] > 0.03 * case["bare_ms"]:
                    gain_errors.append(miss / fix["gain_ms"])
                if len(fixes) == 1 and 3 * fix["gain_ms"] > case["bare_ms"] and found not in findings[:1]:
                    not_first.append(file)
    step_error, gain_error = statistics.median(step_errors), statistics.median(gain_errors)
    report("the unprofiled step", f"median error {step_error:.1%}, worst {max(step_errors):.1%}", step_error <= 0.02)
    report("found, with the right gain", f"{count - len(wrong)} of {count} {wrong}", len(wrong) <= count / 10)
    report("the gain", f"median error {gain_error:.1%}", gain_error < 0.05)
    report("over a third of the step, and not first", not_first, not not_first)
    report("clean jobs with a finding", promises, not promises)


def measure_speed(folder):
    grow(gzip.decompress((folder / "gpt-gradlog.stack.json.gz").read_bytes()).decode(), 200, "t.json")
    times = race(
        3,
        load=lambda: run(sys.executable, "-c", "import json; json.load(open('t.json'))"),
        source=lambda: run(AORTA, "analyze", "t.json", "--by", "source"),
        explain=lambda: run(AORTA, "explain", "t.json"),
    )
    for name, least_ratio, most_mb in (("source", 20, 150), ("explain", 15, 200)):
        seconds, peak, _ = times[name]
        ratio = times["load"][0] / seconds
        figures = f"{seconds:.2f} s and {peak:.0f} MB; {ratio:.1f}x as fast as json.load"
        report(f"200 MB with stacks, {name}", figures, ratio >= least_ratio and peak < most_mb)


CRITICAL_PATH = """import time
from hta.trace_analysis import TraceAnalysis
start = time.perf_counter()
TraceAnalysis(trace_dir="hta").critical_path_analysis(rank=0, annotation="ProfilerStep", instance_id=1)
print(time.perf_counter() - start)"""


def race_hta(folder):
    """Its imports are left out of its time."""
    trace = Path("hta/rank0.json")
    trace.parent.mkdir()
    trace.write_bytes(gzip.decompress((folder / "gpt-gradlog.plain.json.gz").read_bytes()))
    times = race(
        3, hta=lambda: run(os.environ["HTA_PYTHON"], "-c", CRITICAL_PATH), ours=lambda: run(AORTA, "explain", trace)
    )
    theirs, ours = float(times["hta"][2].split()[-1]), times["ours"][0]
    figures = f"{ours:.2f} s; {theirs / ours:.0f}x as fast as HTA's critical path"
    report(f"{trace.stat().st_size / 1e6:.1f} MB, explain", figures)


def main():
    if "AORTA_CORPUS_DIR" not in os.environ:
        return report("skipped", "AORTA_CORPUS_DIR does not name the corpus")
    folder = Path(os.environ["AORTA_CORPUS_DIR"]) / "mistakes"
    score(folder)
    measure_speed(folder)
    if "HTA_PYTHON" in os.environ:
        race_hta(folder)
