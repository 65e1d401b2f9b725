"""Runs what the manual shows.

A page's blocks run in order, in one folder that looks like a built checkout. Each `sh` block is a shell of its own
and must succeed. Each `yaml` block is a recipe, or part of one, and must pass a dry run. Comments just before a block:

    <!-- needs: WHAT -->   it cannot run everywhere, so only the commands and flags of its aorta lines are checked
    <!-- file: NAME -->    it is saved under this name, and not run
"""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import reference
import yaml
from checkouts import git
from harness import AORTA, PAYLOADS, PREFIX, SOURCE, aorta, write

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^((?:<!--.*-->\n+)*)```(\w*)\n((?s:.*?))^```$", re.MULTILINE)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(SOURCE)))


def aorta_calls(text):
    """The arguments of each call of aorta in a piece of shell, up to a `--` or a shell operator."""
    commands = set(re.findall(r"^  (\w+)", aorta("--help").stdout, re.MULTILINE))
    for line in text.replace("\\\n", " ").splitlines():
        if "aorta " not in line:
            continue
        lexer = shlex.shlex(re.sub(r"\$\([^)]*\)", "1", line), posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        tokens = list(lexer)
        for at, token in enumerate(tokens[:-1]):
            if Path(token).name == "aorta" and (at == 0 or tokens[at + 1] in commands):
                rest = [*tokens[at + 1 :], "--"]
                yield rest[: next(end for end, word in enumerate(rest) if word == "--" or word[:1] in set("|&;<>()"))]


def check_flags(text):
    for arguments in aorta_calls(text):
        aorta(*arguments, *([] if arguments == ["--version"] else ["--help"]))


def check_recipe(text):
    keys = yaml.safe_load(text)
    path = write(".block.yaml", text if "schema_version" in keys else f"schema_version: 1\n{text}")
    has_command = "command" in keys or all("command" in cell for cell in keys.get("cells", [{}]))
    aorta("sweep", "run", "--dry-run", "--recipe", path, *([] if has_command else ["--", "true"]))


def run_shell(text):
    done = subprocess.run(["bash", "-ec", text], capture_output=True, text=True, errors="replace", timeout=300)
    assert done.returncode == 0, f"{text}\n{done.stdout}\n{done.stderr}"


def imitate_checkout():
    for name in ("recipes", "samples", "payloads"):
        if (SOURCE / name).exists():
            shutil.copytree(SOURCE / name, name)
    Path("build").mkdir()
    for name in ("bin", "include", "lib", "libexec", "share"):
        Path("build", name).symlink_to(PREFIX / name)


def imitate_project():
    """For the CI jobs: main is slower than the tag v1.0, and the branch that is checked out is faster than main."""
    git("init", "-q", "-b", "main")
    write("Makefile", "bench: bench.sh\n\tinstall $< $@\n")
    for seconds, first in [(0.001, None), (0.1, "tag v1.0"), (0.02, "checkout -q -b pull-request")]:
        if first:
            git(*first.split())
        write("bench.sh", f"#!/bin/sh\nexec sleep {seconds}\n")
        git("add", "Makefile", "bench.sh")
        git("commit", "-qm", f"Take {seconds} s")


@pytest.mark.slow
@each_page
def test_what_the_page_shows_works(page, monkeypatch):
    imitate_project() if page.name == "regressions.md" else imitate_checkout()
    monkeypatch.setenv("PATH", f"{AORTA.parent}:{PAYLOADS}:{os.environ['PATH']}")
    for comments, language, text in BLOCK.findall(page.read_text()):
        notes = dict(re.findall(r"<!-- (needs|file): (.*?) -->", comments))
        if "file" in notes:
            write(notes["file"], text).chmod(0o755 if text.startswith("#!") else 0o644)
        if language == "sh" and notes:
            check_flags(text)
        elif language == "sh":
            # The README's first steps fetch and build the tree that is being tested.
            run_shell(re.sub(r"(?m)^(\./dev|git) .*", "", text) if page.name == "README.md" else text)
        elif language == "yaml" and "needs" not in notes:
            check_recipe(text)


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


@each_page
def test_the_generated_parts_are_current(page):
    assert reference.refreshed(page) == page.read_text()


def test_a_wrong_flag_in_a_block_that_is_not_run_is_noticed():
    check_flags("srun -n 2 /opt/aorta/bin/aorta sweep run --trials $(nproc) \\\n  -- ./app --own-flag | tee log")
    for wrong in ("aorta sweep run --trails 3 -- true", "aorta swept run", "cd x && aorta analyze --nothing x"):
        with pytest.raises(AssertionError):
            check_flags(wrong)
