"""A resumed sweep never mixes two versions of the code unsaid, and its own output is no change."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from harness import RUN, aorta, is_alive, lines, load, matrix, script, start_sweep, sweep, wait_until, words, write

PYTHON = "/usr/bin/python3"
PREVIOUS = Path(f"{RUN}.previous-1")


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True).stdout.strip()


def commit():
    git("add", "-A")
    git("commit", "-qm", "change")
    return git("rev-parse", "HEAD")


@pytest.fixture
def checkout():
    git("init", "-q")
    write("model.py", "SIZE = 1")
    write("train.py", "import model")
    write("results.csv", "")
    return commit()


def train(trials, shell=f"{PYTHON} train.py", **keys):
    return sweep(shell, trials=trials, env_axis={"A": [1, 2]}, **keys)


def changes():
    return [each["text"] for each in matrix()["cautions"] if each["kind"] == "changed"]


@pytest.mark.parametrize(
    ("command", "keys", "file"),
    [
        ([PYTHON, "-B", "-m", "pkg.train"], {}, "pkg/train.py"),
        ([PYTHON, "-B", "-m", "pkg"], {}, "pkg/__main__.py"),
        ([PYTHON, "-B", "-m", "train"], {"env": {"PYTHONPATH": "pkg"}}, "pkg/train.py"),
        (["sh", "-c", "cd pkg && sh run.sh"], {}, "pkg/run.sh"),
        (["env", "-C", "pkg", "cat", "data"], {}, "pkg/data"),
        (["env", "A=1", "nice", "-n", "5", "solver"], {}, "bin/solver"),
        (["bash", "-euc", "timeout 9 solver"], {}, "bin/solver"),
        (["sh", "-c", "cat $CONFIG"], {"env": {"CONFIG": "pkg/data"}}, "pkg/data"),
    ],
)
def test_a_changed_program_or_input_starts_afresh(command, keys, file, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path('bin').absolute()}:{os.environ['PATH']}")
    run = ["sweep", "run", "--strict", "--recipe", "given.json"]
    write("given.json", json.dumps({"schema_version": 1, "trials": 1, "command": command, **keys}))
    script(file, "# one")
    aorta(*run)
    assert "Nothing to run" in aorta(*run).stderr
    script(file, "# two")
    assert "starts afresh" in aorta(*run).stderr and PREVIOUS.exists()


def test_a_new_commit_stays_beside_the_verdicts_once_trials_are_mixed(checkout):
    train(1)
    assert load(RUN / "run.json")["code"]["checkouts"][0]["commit"] == checkout
    write("model.py", "SIZE = 2")
    latest = commit()
    assert "the trials are older than a change" in train(1).stderr and len(changes()) == 1
    train(2)
    train(3)
    (change,) = changes()
    assert f"commit was {checkout[:10]} and is now {latest[:10]}, which changes model.py" in change
    assert change in matrix()["conclusions"][0]["cautions"]


def test_an_edit_that_was_undone_or_committed_is_no_change(checkout):
    write("model.py", "SIZE = 2")
    train(1)
    assert load(RUN / "run.json")["code"]["checkouts"][0]["uncommitted_digest"]
    write("model.py", "SIZE = 3")
    train(1)
    assert "uncommitted changes in the git checkout touch model.py" in changes()[0]
    write("model.py", "SIZE = 2")
    commit()
    train(2)
    assert changes() == []


def test_a_module_that_was_never_added_counts(checkout):
    write("layers.py", "")
    train(1)
    write("layers.py", "DEPTH = 2")
    train(2)
    assert "layers.py" in changes()[0]


def test_a_runs_own_output_is_no_change(checkout):
    writer = script("work", "echo $AORTA_TRIAL >> results.csv; date +%N > new-$A-$AORTA_TRIAL.py; date +%N > made.yaml")
    write("log.txt", "")
    commit()
    for trials in (1, 2, 3):
        with open("log.txt", "a") as log:
            subprocess.run(
                words(["sweep", "run", "--trials", trials, "--", writer]), stdout=log, stderr=log, check=True
            )
        assert changes() == [] and not PREVIOUS.exists()
        if trials == 1:
            git("add", "probe_results")


def test_an_edit_while_the_sweep_runs_is_said(checkout):
    running = start_sweep("touch begun; until [ -e go ]; do sleep 0.01; done")
    wait_until(Path("begun").exists)
    write("model.py", "SIZE = 2")
    Path("go").touch()
    running.communicate(timeout=60)
    assert "code changed while the sweep ran" in changes()[0]


def test_after_a_kill_outputs_are_no_change_and_code_still_is(checkout):
    work = script(
        "work", "echo row >> results.csv; [ $AORTA_TRIAL = 0 ] || [ -e go ] || { echo $$ > pid; exec sleep 100; }"
    )
    running = start_sweep(work, trials=2)
    wait_until(lambda: lines("pid"))
    running.kill()
    running.communicate()
    wait_until(lambda: not is_alive(lines("pid")[0]))
    Path("go").touch()
    write("model.py", "SIZE = 2")
    sweep(work, trials=2)
    assert "touch model.py." in changes()[0]


def test_another_python_environment_is_said(monkeypatch):
    for name in ("one", "two"):
        Path(name, "bin").mkdir(parents=True)
        Path(name, "bin/python3").symlink_to(PYTHON)
    path = os.environ["PATH"]

    def run_in(name, **env):
        sweep("python3 -c pass", env={"PATH": f"{Path(name, 'bin').absolute()}:{path}", **env})
        return " ".join(changes())

    monkeypatch.delenv("PYTHONPATH", raising=False)
    assert run_in("one") == run_in("one") == ""
    assert "the folder of python3 was" in run_in("two")
    assert "PYTHONPATH was not set and is now lib" in run_in("one", PYTHONPATH="lib")
    write("one/lib/python3.11/site-packages/torch-2.11.0.dist-info/METADATA", "")
    assert "the Python of" in run_in("one")


def test_a_file_that_an_inherited_variable_names_is_watched():
    sweep("true", env={"CONFIG": str(write("a.json", "1"))})
    sweep("true", env={"CONFIG": str(write("b.json", "2"))})
    assert "the file that $CONFIG names has other contents" in changes()[0]


def test_with_nothing_to_run_aorta_says_what_it_checked(checkout):
    train(1)
    said = train(1).stderr
    assert all(part in said for part in ("Nothing to run", "the git checkout", "Python's environment", "--fresh"))
