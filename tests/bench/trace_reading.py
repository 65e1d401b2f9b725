"""How fast `aorta analyze` reads large traces, and in how much memory.

Each format is written once and read from the page cache. aorta and its peer take turns, and the median of five rounds
counts. Every result is checked against the generator's exact totals. aorta also works out each kernel's median, p99,
least and most; the peers only count and sum.

- CSV: 1 GB against DuckDB's group-by, then 10 GB for memory alone. With AORTA_CORPUS_DIR the rows repeat the real
  trace v3-torch-rope-many; without it, a made-up trace of about the same shape.
- JSON: 200 MB against DuckDB, which has to hold the whole document.
- rocpd: a million dispatches against the database's own top_kernels view.
- 10,000 small files, with a limit of 256 descriptors, against the aorta that AORTA_PEER names.

AORTA_BENCH_SCALE multiplies the sizes.
"""

import csv
import functools
import itertools
import json
import os
import random
import resource
import shutil
import sqlite3
import sys
from pathlib import Path

from measure import AORTA, SOURCE, race, report, run

sys.path.append(str(SOURCE / "tests/e2e"))
import rocm_files as files  # noqa: E402

SCALE = float(os.environ.get("AORTA_BENCH_SCALE", "1"))
DUCKDB = shutil.which("duckdb")
MOST_MB = 100


def made_up_trace():
    dice = random.Random(1)
    functors = [f"at::native::Functor{at}<{'c10::BFloat16, ' * dice.randint(0, 9)}float>" for at in range(30)]
    names = [f"void at::native::elementwise_kernel<4, {each} >(int, {each})" for each in functors]
    names = [f"rope_kernel_{at}_bf16_neox" for at in range(3)] + names
    weights = [12] * 3 + [1] * 30
    launches = [(name, int(dice.lognormvariate(8.5, 0.6))) for name in dice.choices(names, weights, k=10_000)]
    files.write_csv(files.Run(files.events(launches)), "seed")
    return Path("seed/41_kernel_trace.csv")


class Seed:
    """A trace to repeat, with later times and ids each time, and durations varied by up to 10%."""

    def __init__(self):
        real = Path(os.environ.get("AORTA_CORPUS_DIR", ""), "rocprof/v3-torch-rope-many/discover_kernel_trace.csv")
        self.label = "real rows" if real.exists() else "made-up rows"
        with (real if real.exists() else made_up_trace()).open(newline="") as file:
            self.rows = list(csv.DictReader(file))
        self.names = list(dict.fromkeys(row["Kernel_Name"] for row in self.rows))

    def repeats(self, templates):
        """Yield each repeat as a list of (template, id, start, end), and keep `totals` up to date."""
        jitter, clock, count = random.Random(1).uniform, int(self.rows[0]["Start_Timestamp"]), 0
        durations = [int(row["End_Timestamp"]) - int(row["Start_Timestamp"]) for row in self.rows]
        self.totals = (0, 0)
        while True:
            batch = []
            for template, duration in zip(templates, durations):
                count, end = count + 1, clock + int(duration * jitter(0.9, 1.1))
                batch.append((template, count, clock, end))
                clock = end + 1500
            self.totals = (count, self.totals[1] + sum(end - start for _, _, start, end in batch))
            yield batch

    def fill(self, file, templates, megabytes):
        for batch in self.repeats(templates):
            file.write("".join(each[0] % each[1:] for each in batch))
            if file.tell() >= megabytes * 1e6 * SCALE:
                return

    def write_csv(self, path, megabytes):
        def template(row):
            cells = {key: text if text.isdigit() else f'"{text}"'.replace("%", "%%") for key, text in row.items()}
            return ",".join((cells | dict.fromkeys(["Dispatch_Id", "Start_Timestamp", "End_Timestamp"], "%d")).values())

        with open(path, "w") as file:
            file.write(",".join(f'"{name}"' for name in self.rows[0]) + "\n")
            self.fill(file, [template(row) + "\n" for row in self.rows], megabytes)

    def write_json(self, path, megabytes):
        def record(name):
            event = files.Event("%d", name, "%d", "%d")
            entry = files.json_dispatch(event, self.names.index(name) + 1)
            entry["correlation_id"]["internal"] = 7
            entry = {"dispatch_info": entry.pop("dispatch_info"), **entry}
            return json.dumps(entry, separators=",:").replace('"%d"', "%d") + ","

        process = files.json_process(files.Run(files.events((name, 1) for name in self.names)))
        process["buffer_records"] = {"kernel_dispatch": ["HERE"]}
        head, _, tail = json.dumps({"rocprofiler-sdk-tool": [process]}, separators=",:").partition('"HERE"')
        records = {name: record(name) for name in self.names}
        with open(path, "w") as file:
            file.write(head)
            self.fill(file, [records[row["Kernel_Name"]] for row in self.rows], megabytes)
            file.seek(file.tell() - 1)
            file.write(tail)

    def write_rocpd(self, dispatches):
        """Into a real database, with its own views, if the corpus is here."""
        real = Path(os.environ.get("AORTA_CORPUS_DIR", ""), "rocprof/rocpd-hip-gemm/4ebf2d55103f/15_results.db")
        files.write_rocpd(files.Run(files.events((name, 1) for name in self.names)), ".")
        if real.exists():
            shutil.copyfile(real, "41_results.db")
        database = sqlite3.connect("41_results.db")
        database.execute(f"CREATE VIEW IF NOT EXISTS top_kernels AS {TOP_KERNELS}")
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        for table in tables:
            if table.startswith(("rocpd_region", "rocpd_memory_copy")):
                database.execute(f"DELETE FROM {table}")
        table = next(name for name in tables if name.startswith("rocpd_kernel_dispatch"))
        database.execute(f"CREATE TEMP TABLE model AS SELECT * FROM {table}")
        database.execute(f"DELETE FROM {table}")
        columns = [name for _, name, *_ in database.execute(f"PRAGMA table_info({table})")]
        changed = {"id": "?2", "dispatch_id": "?2", "start": "?3", "end": "?4"}
        values = ", ".join(changed.get(name, f'"{name}"') for name in columns)
        (models,) = database.execute("SELECT count(*) FROM model").fetchone()
        for batch in self.repeats(itertools.cycle(range(1, models + 1))):
            database.executemany(f"INSERT INTO {table} SELECT {values} FROM model WHERE rowid = ?1", batch)
            if self.totals[0] >= dispatches * SCALE:
                break
        database.commit()
        database.close()
        return "41_results.db"


# What the profiler's view does, for a database of our own making.
TOP_KERNELS = """SELECT S.display_name AS name, count(*) AS total_calls,
    sum(K."end" - K.start) / 1000.0 AS total_duration
    FROM rocpd_kernel_dispatch K JOIN rocpd_info_kernel_symbol S ON S.id = K.kernel_id AND S.guid = K.guid
    GROUP BY name ORDER BY total_duration DESC"""


def analyze(path, totals, program=AORTA, **options):
    outcome = run(program, "analyze", path, "--format", "json", **options)
    summary = json.loads(outcome[2])
    assert (summary["dispatch_count"], summary["gpu_time_ns"]) == totals, f"aorta misread {path}"
    return outcome


def duckdb(query, totals):
    outcome = run(DUCKDB, "-json", "-c", query)
    rows = json.loads(outcome[2])
    assert tuple(sum(int(row[key]) for row in rows) for key in ("calls", "ns")) == totals, "DuckDB disagrees"
    return outcome


def top_kernels(path, totals):
    query = "import sqlite3, sys; print(sum(row[1] for row in sqlite3.connect(sys.argv[1]).execute(sys.argv[2])))"
    outcome = run(sys.executable, "-S", "-c", query, path, "SELECT name, total_calls, total_duration FROM top_kernels")
    assert int(outcome[2]) == totals[0], "the view disagrees"
    return outcome


def contest(label, path, totals, peer_name=None, peer=None, target=None):
    contenders = {"aorta": lambda: analyze(path, totals)} | ({peer_name: peer} if peer else {})
    results = race(5 if peer else 1, **contenders)
    seconds, peak, _ = results["aorta"]
    size = os.path.getsize(path) / 1e6
    report(f"{label}, {size:,.0f} MB, {totals[0]:,} dispatches", f"{seconds:.3f} s, {size / seconds:,.0f} MB/s")
    report("  peak memory", f"{peak:.0f} MB (target: under {MOST_MB})", 0 < peak < MOST_MB)
    if peer:
        theirs, their_peak, _ = results[peer_name]
        figure = f"{theirs / seconds:.1f}x as fast ({peer_name}: {theirs:.3f} s, {their_peak:.0f} MB)"
        met = theirs / seconds >= target if target else None
        report(f"  against {peer_name}", figure + (f" (target: {target}x)" if target else ""), met)
    os.unlink(path)


def csv_contest(seed):
    seed.write_csv("kernel_trace.csv", 1000)
    query = """SELECT Kernel_Name, count(*) AS calls, sum(End_Timestamp - Start_Timestamp) AS ns
        FROM read_csv('kernel_trace.csv') GROUP BY 1 ORDER BY ns DESC"""
    peer = DUCKDB and (lambda: duckdb(query, seed.totals))
    contest(f"CSV of {seed.label}", "kernel_trace.csv", seed.totals, "DuckDB", peer, 8)


def json_contest(seed):
    seed.write_json("results.json", 200)
    dispatch = "STRUCT(start_timestamp UBIGINT, end_timestamp UBIGINT, dispatch_info STRUCT(kernel_id UBIGINT))"
    columns = f"{{'rocprofiler-sdk-tool': 'STRUCT(buffer_records STRUCT(kernel_dispatch {dispatch}[]))[]'}}"
    query = f"""SELECT k.dispatch_info.kernel_id, count(*) AS calls, sum(k.end_timestamp - k.start_timestamp) AS ns
        FROM (SELECT unnest("rocprofiler-sdk-tool"[1].buffer_records.kernel_dispatch) AS k FROM read_json(
        'results.json', columns = {columns}, maximum_object_size = {os.path.getsize("results.json") + 1})) GROUP BY 1"""
    contest("JSON", "results.json", seed.totals, "DuckDB", DUCKDB and (lambda: duckdb(query, seed.totals)))


def rocpd_contest(seed):
    path = seed.write_rocpd(1_000_000)
    contest("rocpd", path, seed.totals, "top_kernels", lambda: top_kernels(path, seed.totals))


def many_files():
    count = int(10_000 * SCALE)
    for pid in range(1, count + 1):
        files.write_csv(files.Run(files.events([("k", 7)] * 10), pid=pid), f"many/node{pid % 100}")

    def read_with(program):
        limit = functools.partial(resource.setrlimit, resource.RLIMIT_NOFILE, (256, 256))
        return lambda: analyze("many", (10 * count, 70 * count), program, preexec_fn=limit)

    peer = os.environ.get("AORTA_PEER")
    results = race(5, aorta=read_with(AORTA), **({"peer": read_with(peer)} if peer else {}))
    seconds, peak, _ = results["aorta"]
    report(f"{count:,} traces and as many agent files, 256 descriptors", f"{seconds:.2f} s, {peak:.0f} MB")
    if peer:
        ratio = seconds / results["peer"][0]
        report("  against the peer", f"{ratio:.2f}x its time (target 1x)", ratio <= 1)


def ten_gigabytes(seed):
    if shutil.disk_usage(".").free < 12e9 * SCALE:
        return report("CSV of 10 GB", "left out, for lack of disk space")
    seed.write_csv("kernel_trace.csv", 10_000)
    contest("CSV", "kernel_trace.csv", seed.totals)


def main():
    seed = Seed()
    csv_contest(seed)
    json_contest(seed)
    rocpd_contest(seed)
    many_files()
    ten_gigabytes(seed)
