"""Stored runs give the stored outputs, and those of aorta 1.0.0 keep their figures and resume."""

import subprocess
from pathlib import Path

import pytest
from golden import CASES, GOLDEN, output_of
from harness import aorta, cells, files_in, matrix, recipe, words
from stored_runs import BARE_ENVIRONMENT, unpack_runs

# The recipe of the run that was interrupted.
UNFINISHED = {
    "ticket": "unfinished",
    "trials": 3,
    "params": {"n": [10, 20]},
    "command": ["./work", "{n}"],
    "step_time_regex": r"step=(\S+)",
    "metrics": {"rate": {"regex": r"rate=(\S+)", "better": "higher"}},
}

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
    unpack_runs("1.0")
    run = f"probe_results/{name}"
    old = matrix(run)
    aorta("sweep", "report", run, "--report", "json", status=4 if name == "kernels" else 0)
    assert_still_holds(old, matrix(run), name)


@pytest.mark.parametrize("name", CASES)
def test_the_output_is_as_stored(name):
    unpack_runs("1.2")
    assert output_of(name) == (GOLDEN / f"{name}.txt").read_text()


def test_every_golden_is_compared():
    assert files_in(GOLDEN) == {f"{name}.txt" for name in CASES}


def test_a_half_finished_run_resumes_and_keeps_its_trials():
    unpack_runs("1.0")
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
