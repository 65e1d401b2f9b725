"""Runs of aorta 1.0.0 give the stored outputs, byte for byte, and resume. See golden.py."""

import subprocess
from pathlib import Path

from golden import BARE_ENVIRONMENT, GOLDEN, UNFINISHED, outputs, unpack_runs
from harness import cells, files_in, recipe, words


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
