"""What users read after each kind of run, short enough for a change in it to be read too. test_golden.py compares them.

python3 tests/e2e/golden.py    writes tests/golden again, after a change that is meant; read the diff
"""

import subprocess
from pathlib import Path

from harness import SOURCE, words, write
from stored_runs import BARE_ENVIRONMENT, in_a_scratch_folder, unpack_runs

GOLDEN = SOURCE / "tests/golden"
SWEEP_REPORTS = {"matrix.json", "matrix.md", "perf.md", "verdicts.md", "report.html", "junit.xml", "wide.csv"}
REPORT = ["--report", "json,markdown,html,junit,csv"]
SWEEP = "probe_results/sweep"
RAW = f"{SWEEP}/fused/_subprocess/trial_d0_m0_t0"

# The arguments, the reports that must be written, and the one among them that is kept in the golden.
CASES = {
    "sweep": (["sweep", "report", SWEEP, *REPORT], SWEEP_REPORTS, "verdicts.md"),
    "search": (["sweep", "report", "probe_results/search", *REPORT], SWEEP_REPORTS, None),
    "server": (["sweep", "report", "probe_results/server", *REPORT], SWEEP_REPORTS, "wide.csv"),
    "bisection": (["sweep", "report", "probe_results/bisect", *REPORT], SWEEP_REPORTS, None),
    "history": (["history", "nights", "--report", "html"], {"history.html"}, None),
    "compare": (["compare", f"{SWEEP}/base", f"{SWEEP}/fused", *REPORT], {"verdicts.md", "report.html"}, "junit.xml"),
    "analyze": (["analyze", RAW, "--busy", *REPORT], {"perf.md", "report.html"}, "perf.md"),
}


def output_of(name):
    arguments, reports, kept = CASES[name]
    folder = Path("out", name)
    done = subprocess.run(words([*arguments, "--output", folder]), capture_output=True, text=True, env=BARE_ENVIRONMENT)
    # This is no part of the golden, so that writing the goldens again cannot accept a missing report.
    missing = {report for report in reports if not (folder / report).is_file() or not (folder / report).read_text()}
    assert not missing, f"{name} wrote no {missing}: {done.stderr}"
    text = f"$ aorta {' '.join(arguments)}\n{done.stdout}--- stderr\n{done.stderr}--- status {done.returncode}\n"
    if kept:
        text += f"--- {kept}\n{(folder / kept).read_text()}"
    return text.replace(str(Path.cwd()), "/project")


def write_goldens():
    unpack_runs("1.2")
    for name in CASES:
        write(GOLDEN / f"{name}.txt", output_of(name))


if __name__ == "__main__":
    in_a_scratch_folder(write_goldens)
