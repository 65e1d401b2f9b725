"""Reading torch.profiler's JSON, timeline included, beside Python's json.load; and how well steps are found unmarked.

The traces are the H100's `item` trace in AORTA_CORPUS_DIR, repeated with its times and ids shifted. For the
score, each real trace with three or more marked steps has its markers renamed, and the step that is then found must be
within 5% of the marked one. It needs 2 GB of disk.
"""

import gzip
import json
import os
import re
import sys
from pathlib import Path

from measure import AORTA, race, report, run


def grow(text, megabytes, path):
    first, last = text.index("[", text.index('"traceEvents"')) + 1, text.rindex("]")
    pieces = re.split(r'("ts": |"(?:id|correlation|External id)": |ProfilerStep#)(\d+)', text[first:last])
    times = [int(number) for key, number in zip(pieces[1::3], pieces[2::3], strict=True) if key == '"ts": ']
    strides = [max(times) - min(times) + 1 if key == '"ts": ' else 10**6 for key in pieces[1::3]]
    numbers = [int(number) for number in pieces[2::3]]
    with open(path, "w") as file:
        file.write(text[:first])
        for copy in range(round(megabytes * 1e6 / (last - first))):
            pieces[2::3] = [str(number + copy * stride) for number, stride in zip(numbers, strides, strict=True)]
            file.write(("," if copy else "") + "".join(pieces))
        file.write(text[last:])


def analyze(path, view):
    return run(AORTA, "analyze", path, "--by", view, "--format", "json")


def measure_speed(text):
    grow(text, 200, "t.json")
    load = [sys.executable, "-c", "import json; json.load(open('t.json'))"]
    times = race(5, ours=lambda: analyze("t.json", "timeline"), theirs=lambda: run(*load))
    (seconds, peak, _), (their_seconds, their_peak, _) = times["ours"], times["theirs"]
    figures = (
        f"{seconds:.2f} s and {peak:.0f} MB; {their_seconds / seconds:.1f}x as fast as json.load ({their_peak:.0f} MB)"
    )
    report("200 MB, with the timeline", figures, their_seconds / seconds >= 20 and peak < 100)
    grow(text, 2000, "t.json")
    for view in ("timeline", "operator"):
        seconds, peak, _ = analyze("t.json", view)
        report(f"2 GB, --by {view}", f"{seconds:.1f} s and {peak:.0f} MB", peak < 100)


def score_steps(corpus):
    outcomes = {"right": [], "none": [], "wrong": []}
    for path in sorted([*corpus.glob("timeline/**/*.json.gz"), *corpus.glob("h100/traces/*.json.gz")]):
        marked = json.loads(analyze(path, "step")[2]).get("timeline", {}).get("steps")
        if not marked or marked["source"] != "markers":
            continue
        hidden = re.sub(rb"ProfilerStep#|step_num|step\[|execute_", b"hidden", gzip.decompress(path.read_bytes()))
        Path("hidden.json").write_bytes(hidden)
        found = json.loads(analyze("hidden.json", "step")[2])["timeline"]["steps"]
        is_right = found and abs(found["step_ns"] / marked["step_ns"] - 1) < 0.05
        if found or marked["count"] >= 3:
            outcomes["right" if is_right else "wrong" if found else "none"].append(f"{path.parent.name}/{path.name}")
    counts = ", ".join(f"{len(names)} {outcome}" for outcome, names in outcomes.items())
    report("steps with the markers hidden", f"{counts} {outcomes['none'] + outcomes['wrong']}", not outcomes["wrong"])


def main():
    if "AORTA_CORPUS_DIR" not in os.environ:
        return report("skipped", "AORTA_CORPUS_DIR does not name the corpus")
    corpus = Path(os.environ["AORTA_CORPUS_DIR"])
    score_steps(corpus)
    measure_speed(gzip.decompress((corpus / "h100/traces/item.pt.trace.json.gz").read_bytes()).decode())
