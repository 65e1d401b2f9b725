"""Runs of aorta 1.0.0 give the stored outputs, byte for byte, and resume. See golden.py."""

import subprocess
from pathlib import Path

import pytest
from golden import BARE_ENVIRONMENT, GOLDEN, UNFINISHED, outputs, unpack_runs
from harness import aorta, cells, files_in, matrix, recipe, words

# What follows from the objective and the error budgets. These keys stay, and their values may be corrected.
JUDGED = {"headline_metric", "overview", "conclusions", "gates", "warnings", "verdict", "significant", "more_trials"}


def assert_still_holds(old, new, path):
    if isinstance(old, dict):
        assert old.keys() <= new.keys(), path
        for key in old.keys() - (JUDGED if "samples" not in path else set()):
            assert_still_holds(old[key], new[key], f"{path}.{key}")
    elif isinstance(old, list):
        kept = [item for item in new if not isinstance(item, dict) or item.get("name") != "steady_step_time_ms"]
        assert len(kept) == len(old), path
        for before, after in zip(old, kept):
            assert_still_holds(before, after, path)
    else:
        assert new == old, path


@pytest.mark.parametrize("name", ["kernels", "counters", "ranks", "stopped", "unfinished"])
def test_every_key_and_figure_that_1_0_reported_still_holds(name):
    unpack_runs()
    run = f"probe_results/{name}"
    old = matrix(run)
    aorta("sweep", "report", run, "--report", "json", status=4 if name == "kernels" else 0)
    assert_still_holds(old, matrix(run), name)


def test_every_output_is_as_stored():
    found = outputs()
    assert set(found) == files_in(GOLDEN)
    for file, text in found.items():
        assert text == (GOLDEN / file).read_text(), file


def test_a_half_finished_run_resumes_and_keeps_its_trials():
    unpack_runs()
    run = Path("probe_results/unfinished")
    stored = {path: path.read_bytes() for path in run.glob("*/_subprocess/*.json")}
    assert 0 < len(stored) < 6
    arguments = words(["sweep", "run", "--recipe", recipe(**UNFINISHED)])
    done = subprocess.run(arguments, capture_output=True, text=True, env=BARE_ENVIRONMENT)
    assert done.returncode == 0 and f"{len(stored)} trials already stored" in done.stderr, done.stderr
    assert all(path.read_bytes() == content for path, content in stored.items())
    assert [cell["samples"]["metrics"]["rate"] for cell in cells(run).values()] == [
        [900, 900.1, 900.2],
        [450, 450.1, 450.2],
    ]
