"""ROCm/aorta and this aorta, run on the same recipes. AORTA_UPSTREAM names the `aorta` of PyPI's amd-aorta 0.3.0.

Every file, key and value of theirs must be in ours, in the same order. The exceptions are those of docs/migrating.md.
"""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import AORTA, STAND_INS, files_in, load, script, table_rows, trace, write

UPSTREAM = os.environ.get("AORTA_UPSTREAM", "")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not os.path.exists(UPSTREAM), reason="AORTA_UPSTREAM is not set")]

PROBE = {"schema_version": 1, "mode": "probe", "trials": 1, "mitigation_axis": ["none"], "diagnostic_axis": ["none"]}
# Times and digests: only their types can agree.
MEASURED = re.compile(
    r"/(walltime_sec|elapsed_sec|\w*wall_clock_sec|tier_durations_ms/\w+|\w+_step_time_ms|step_times_ms/\d+"
    r"|run_timestamp|request_fingerprint|resolved_sha256|package_version)$"
)
DELIBERATE = re.compile(
    r"^(host_env|environments/local/env)\.json"  # our own schema
    r"|_t\d+\.json/(env|config/_aorta_(?!subprocess_argv|trial_env)\w+)$"
    r"|^matrix\.json/(warnings|runtime_provenance/source_tree_sha256)$"
)
MEASURED_COLUMNS = {"Mean step (ms)", "Mean", "Std", "Min", "p50", "p90", "p99", "Max", "Wall (s)"}


def run(program, *arguments, env=None):
    # Neither tool may see the machine's GPUs or kernel log, which change between the two runs.
    script("tools/dmesg", "true")
    script("tools/amd-smi", r"printf 'gpu,gfx,vram_used\n0,0,7\n'")
    machine = {"PATH": f"{Path.cwd()}/tools:{os.environ['PATH']}"}
    if program == UPSTREAM:
        machine["AORTA_PROBE_AMDSMI_FAKE"] = "vram=7,throttle=0"
    environment = {**os.environ, **machine, **(env or {})}
    command = [program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=environment, stdin=subprocess.DEVNULL)


def sweep_both(keys, *arguments, env=None):
    """Leave the two run directories as theirs/ and ours/, and return what each printed."""
    write("recipe.json", json.dumps({**PROBE, "ticket": "BUG 7", **keys}))
    printed = []
    for program, kept_as in ((UPSTREAM, "theirs"), (AORTA, "ours")):
        done = run(program, "sweep", "run", "--recipe", "recipe.json", *arguments, env=env)
        assert done.returncode == 0, done.stderr
        os.rename("probe_results/BUG_7", kept_as)
        printed.append(done.stdout)
    return printed


def differences(theirs, ours, path):
    if DELIBERATE.search(path):
        return
    if isinstance(theirs, dict) and isinstance(ours, dict):
        kept = [key for key in theirs if not DELIBERATE.search(f"{path}/{key}")]
        if kept != [key for key in ours if key in kept]:
            yield f"{path}: keys {kept} != {list(ours)}"
        for key in theirs.keys() & ours.keys():
            yield from differences(theirs[key], ours[key], f"{path}/{key}")
    elif isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours):
        for index, pair in enumerate(zip(theirs, ours, strict=True)):
            yield from differences(*pair, f"{path}/{index}")
    elif type(theirs) is not type(ours) or (theirs != ours and not MEASURED.search(path)):
        yield f"{path}: {theirs!r} != {ours!r}"


def tables(page):
    """Each table by the heading above it, as a list of rows by column name."""
    found = {}
    for section in page.split("\n## ")[1:]:
        if rows := table_rows(section):
            found[section.partition("\n")[0]] = [
                {name: text for name, text in zip(rows[0], row, strict=True) if name not in MEASURED_COLUMNS}
                for row in rows[1:]
            ]
    return found


def outline(page):
    """The title, the labelled lines and the tables of a report."""
    labels = {name: text.strip() for name, text in re.findall(r"(?m)^\*\*(.+?)\*\*: (.*?)(?: \(mean .*)?$", page)}
    return {"title": page.partition("\n")[0], "labels": {**labels, "Run timestamp": ""}, "tables": tables(page)}


def content(path):
    if path.suffix == ".json":
        document = load(path)
        for cell in document["cells"] if path.name == "matrix.json" else []:
            # Upstream compares step times only for its built-in workloads.
            cell["step_time_ratio"] = None
            cell["confound"] = cell["confound"] if cell["confound"] in ("(baseline)", "did_not_run") else ""
        return document
    if path.suffix == ".md":
        return outline(re.sub(r"\| (n/a|-|no effect|speed \(\+\d+%\)) +(\| \S+/ +\|)", r"| n/a \2", path.read_text()))
    return "" if path.name == "recipe.resolved.yaml" else path.read_bytes()


def tree_differences():
    theirs, ours = files_in("theirs"), files_in("ours")
    assert {Path(name).name for name in ours - theirs} <= {"run.json", "run-summary.json", "cell.json", "verdicts.md"}
    assert theirs - ours == set()
    return sorted(
        line
        for name in theirs
        for line in differences(content(Path("theirs", name)), content(Path("ours", name)), name)
    )


def summary_lines(stdout):
    return re.findall(r"(?m)^(?:Sweep summary|  \[|Full matrix|Wrote probe).*", stdout)


def test_the_comparison_notices_a_changed_value_type_or_order():
    assert list(differences({"a": 1, "b": [2]}, {"a": 1, "ours": 0, "b": [2]}, "")) == []
    for ours in ({"a": 1, "b": [3]}, {"a": 1.0, "b": [2]}, {"b": [2], "a": 1}, {"a": 1}, {"a": 1, "b": []}):
        assert list(differences({"a": 1, "b": [2]}, ours, ""))


def test_passing_failing_crashing_and_timed_out_commands():
    endings = {
        "exits": "echo oops >&2; exit 3",
        "crashes": "ulimit -c 0; kill -SEGV $$",
        "stalls": "exec sleep 600",
        "logs": "echo 'HIP error: invalid argument'; echo loss=nan residual=0.9",
        "warns": "echo retry 4",
    }
    mitigations = {name: {"ENDING": shell} for name, shell in endings.items()}
    patterns = [
        {"id": "diverged", "match": {"regex": r"residual=(?P<r>\S+)", "condition": "float(capture['r']) > 0.5"}},
        {"id": "retried", "match": {"regex": r"retry (?P<n>\d)"}, "on_match": "warn"},
    ]
    keys = {"mitigation_axis": ["none", *endings], "timeout_per_trial": 3, "custom_patterns": patterns}
    sidecar = write("side.json", json.dumps({"version": 1, "mitigations": mitigations}))
    flags = ["--mitigations-file", sidecar, "--env-passthrough-mode", "file", "--disable-detector", "tier1:coredump"]
    theirs, ours = sweep_both(keys, *flags, "--", "sh", "-c", 'echo started; eval "$ENDING"')
    assert tree_differences() == []
    assert summary_lines(theirs) == summary_lines(ours)
    verdicts = [load(f"ours/{name}-none/trial_0/result.json")["verdict"] for name in endings]
    assert verdicts == ["fail", "fail", "error", "fail", "pass"]


def test_stop_after_and_retain():
    job = script(
        "job",
        """folder=$(dirname "$AORTA_ENV_FILE"); mkdir "$folder/deep"
        echo heavy > "$folder/deep/dump"; echo light > "$folder/a.summary.txt"
        [ -z "$HSA_XNACK" ] || [ "${folder##*_}" = 0 ]""",
    )
    keys = {
        "diagnostic_axis": ["none", "xnack"],
        "env_passthrough_mode": "file",
        "stop_after": {"events": 1, "max_trials": 3},
        "retain": {"on_pass": "none", "on_fail": "summary"},
    }
    theirs, ours = sweep_both(keys, "--", job)
    assert tree_differences() == []
    assert summary_lines(theirs) == summary_lines(ours)
    assert [cell["trials"] for cell in load("ours/matrix.json")["cells"]] == [3, 2]


def test_rocprof_files_and_metrics():
    write("recording/x_kernel_trace.csv", trace([("gemm<a, b>", 2_000_000), ("axpy", 500_000), ("axpy", 250_000)]))
    env = {"ROCPROF_BIN": str(STAND_INS / "rocprofv3"), "STAND_IN_FILES": "recording"}
    sweep_both({"collect": {"rocprof": {"trace": "kernel,hip", "summary_units": "usec"}}}, "--", "true", env=env)
    argv = [load(f"{side}/none-none/trial_0/result.json")["argv"] for side in ("theirs", "ours")]
    assert argv[1] == ["%hostname%/%pid%" if word == "aorta" else word for word in argv[0]]
    assert [
        line for line in tree_differences() if not re.match(r"\S+(/argv/|0/stderr.log|_subprocess_argv)", line)
    ] == []
    assert load("ours/matrix.json")["cells"][0]["metrics_summary"]["rocprof_kernel_count"]["mean"] == 3


@pytest.mark.parametrize(
    "command", [["list-mitigations"], ["run", "--dry-run", "--recipe", "r.json", "--", "a", "b'c"]]
)
def test_what_is_printed(command):
    write("r.json", json.dumps({**PROBE, "diagnostic_axis": ["none", "xnack"], "disable_detector_tiers": ["tier3"]}))
    theirs, ours = (run(program, "sweep", *command).stdout.splitlines() for program in (UPSTREAM, AORTA))
    assert len(theirs) > 3
    if command == ["list-mitigations"]:
        ours, switches = ours[: ours.index("")], ours[ours.index("") + 1 :]
        assert switches[0].startswith("SWITCH") and switches[1].startswith("loader_workers")
    assert [line.rstrip() for line in theirs] == [line for line in ours if not line.startswith("    run: ")]
