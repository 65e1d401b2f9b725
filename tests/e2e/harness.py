"""What the end-to-end tests share: the installed tree, ways to run it, and made-up profiler files."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
PREFIX = Path(os.environ.get("AORTA_PREFIX", SOURCE / "build")).resolve()
AORTA = PREFIX / "bin/aorta"
LOG_WIDTH = 120
PAYLOADS = PREFIX / "libexec/aorta/payloads"
TEST_PLUGINS = PREFIX / "test-plugins"
STAND_INS = SOURCE / "tests/stand_ins"
SANITIZED = "AORTA_SANITIZED" in os.environ
RUN = Path("probe_results/_no_ticket_")

TRACE_HEADER = (
    '"Kind","Agent_Id","Queue_Id","Stream_Id","Thread_Id","Dispatch_Id","Kernel_Id","Kernel_Name","Correlation_Id",'
    '"Start_Timestamp","End_Timestamp","LDS_Block_Size","Scratch_Size","VGPR_Count","Accum_VGPR_Count","SGPR_Count",'
    '"Workgroup_Size_X","Workgroup_Size_Y","Workgroup_Size_Z","Grid_Size_X","Grid_Size_Y","Grid_Size_Z"\n'
)
EPOCH = 2**53 + 1  # no double holds it


def words(arguments):
    return [str(AORTA), *map(str, arguments)]


def unwrapped(text):
    """With each paragraph on one line, so that a phrase is found wherever aorta has wrapped it for a log."""

    def indent(line):
        return len(line) - len(line.lstrip(" "))

    lines, last = [], ""
    for line in text.split("\n"):
        word = line.strip().partition(" ")[0]
        # Later lines are indented by two, or to the last column of aorta doctor.
        is_prose = word and lines and indent(line) in (indent(lines[-1]) + 2, 23) and "  " not in line.strip()
        if is_prose and len(last) <= LOG_WIDTH < len(last) + 1 + len(word):
            lines[-1] += " " + line.strip()
        else:
            lines.append(line)
        last = line
    return "\n".join(lines)


def aorta(*arguments, status=0, env=None, **options):
    done = subprocess.run(
        words(arguments),
        capture_output=True,
        text=True,
        errors="replace",
        timeout=300,
        env={**os.environ, **(env or {})},
        **options,
    )
    assert done.returncode == status, f"{done.stdout}\n{done.stderr}"
    assert "Sanitizer" not in done.stderr, done.stderr
    if "COLUMNS" not in (env or {}):
        done.stdout = unwrapped(done.stdout)
    return done


def start(*arguments):
    return subprocess.Popen(words(arguments), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def start_sweep(shell, *flags, **keys):
    return start("sweep", "run", "--recipe", recipe(**keys), *flags, "--", "sh", "-c", shell)


def interrupt(shell, **keys):
    """Run a sweep, and press Ctrl-C once its command has made the file `ready`."""
    running = start_sweep(shell, **keys)
    wait_until(Path("ready").exists)
    running.send_signal(signal.SIGINT)
    running.communicate(timeout=60)


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def script(path, body):
    write(path, f"#!/bin/sh\n{body}\n").chmod(0o755)
    return f"./{path}"


def recipe(**keys):
    return write("recipe.json", json.dumps({"schema_version": 1, "trials": 1, **keys}, indent=1))


def sweep(shell=None, *flags, status=0, env=None, **keys):
    """Run a sweep of a recipe with these keys; `shell` is the text of an `sh -c` command."""
    command = [] if shell is None else ["--", "sh", "-c", shell]
    return aorta("sweep", "run", "--recipe", recipe(**keys), *flags, *command, status=status, env=env)


def compress(path, tool):
    """Replace a file by one that gzip or zstd has packed, and return that."""
    packed = Path(f"{path}.{'gz' if tool == 'gzip' else 'zst'}")
    packed.write_bytes(subprocess.run([tool, "-c", path], capture_output=True, check=True).stdout)
    Path(path).unlink()
    return packed


def load(path):
    return json.loads(Path(path).read_text())


def matrix(run=RUN):
    return load(Path(run) / "matrix.json")


def cells(run=RUN):
    return {cell["name"]: cell for cell in matrix(run)["cells"]}


def cautions():
    return "\n".join(caution["text"] for caution in matrix()["cautions"])


def reason_of(results, gate=0):
    """Why that gate has its status, as fields."""
    return results["gates"][gate]["facts"]["reason"]


def result(cell="default", trial=0):
    return load(RUN / cell / f"trial_{trial}/result.json")


def record(cell="default", trial=0):
    return load(RUN / cell / f"_subprocess/trial_d0_m0_t{trial}.json")


def metrics(cell="default", trial=0):
    return record(cell, trial)["result"]["metrics"]


def analyze(*arguments):
    return json.loads(aorta("analyze", *arguments, "--format", "json").stdout)


def totals(summary, table="kernels"):
    return {row["name"]: (row["calls"], row["total_ns"]) for row in summary[table]}


def timed(launches):
    """Give (name, ns) or (name, ns, device) launches an id, a device and times, one after another."""
    clock = EPOCH
    for number, (name, ns, *device) in enumerate(launches, 1):
        yield number, name, device[0] if device else 2, clock, clock + ns
        clock += ns + 1000


def trace_rows(launches):
    return [
        f'"KERNEL_DISPATCH","Agent {device}",1,0,77,{number},5,"{name}",{number},{begin},{end},'
        "0,0,8,0,16,64,1,1,1024,1,1\n"
        for number, name, device, begin, end in timed(launches)
    ]


def trace(launches):
    return TRACE_HEADER + "".join(trace_rows(launches))


def corpus(case=""):
    folder = os.environ.get("AORTA_CORPUS_DIR")
    if not folder:
        pytest.skip("AORTA_CORPUS_DIR does not name the corpus of real profiler output")
    return Path(folder) / "rocprof" / case


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def is_alive(pid):
    try:
        return Path(f"/proc/{int(pid)}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def lines(path):
    """The lines of a file that a command may not have written yet."""
    return Path(path).read_text().splitlines() if Path(path).exists() else []


def files_in(folder):
    return {str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file()}


def table_rows(markdown):
    """The cells of each row of each table in a piece of Markdown."""
    rows = [line for line in markdown.splitlines() if line.startswith("|") and set(line) - set("|-: ")]
    return [[field.strip() for field in row.strip("|").split("|")] for row in rows]
