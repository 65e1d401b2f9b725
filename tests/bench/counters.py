"""Every panel of a rocprof-compute workload, against `rocprof-compute analyze`.

The workload is the corpus's vcopy_mi300x. For aorta alone, the rows of every table are also repeated to 10,000
dispatches: 167 MB and 2,718 columns, which the peer does not finish in minutes. Times are medians of three interleaved
runs; memory is the peak of the largest process.
"""

import csv
import os
import shutil
from pathlib import Path

from measure import AORTA, race, report, run

DISPATCHES = 10_000


def grow(source, folder):
    folder.mkdir()
    shutil.copyfile(source / "sysinfo.csv", folder / "sysinfo.csv")
    for path in set(source.glob("*.csv")) - {source / "sysinfo.csv"}:
        header, *rows = csv.reader(path.read_text().splitlines())
        with open(folder / path.name, "w", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(header)
            writer.writerows([number, *rows[number % len(rows)][1:]] for number in range(DISPATCHES))


def main():
    if "AORTA_CORPUS_DIR" not in os.environ:
        report("skipped", "AORTA_CORPUS_DIR does not name the corpus")
        return
    shutil.copytree(Path(os.environ["AORTA_CORPUS_DIR"], "counters/vcopy_mi300x"), "workload")
    grow(Path("workload"), Path("grown"))
    contenders = {
        name: lambda name=name: run(AORTA, "analyze", name, "--by", "metric") for name in ("workload", "grown")
    }
    if shutil.which("rocprof-compute"):
        contenders["peer"] = lambda: run("rocprof-compute", "analyze", "-p", "workload")
    results = race(3, **contenders)
    for name in ("grown", "workload"):
        seconds, megabytes, table = results[name]
        if "L2 Cache Hit Rate" not in table:
            raise SystemExit(f"aorta did not print the table:\n{table}")
        report(f"aorta, {name}", f"{seconds:.3f} s, {megabytes:.0f} MB")
    if "peer" not in results:
        report("no ratio", "rocprof-compute is not on PATH")
        return
    peer_seconds, peer_megabytes, _ = results["peer"]
    report("rocprof-compute", f"{peer_seconds:.1f} s, {peer_megabytes:.0f} MB")
    report("time (at most 1/50)", f"1/{peer_seconds / seconds:.0f}", peer_seconds >= 50 * seconds)
    report("memory (at most 1/10)", f"1/{peer_megabytes / megabytes:.0f}", peer_megabytes >= 10 * megabytes)
