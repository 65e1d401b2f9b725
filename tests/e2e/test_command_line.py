"""Help, the man page, shell completion and colour."""

import contextlib
import os
import pty
import re
import select
import shlex
import subprocess
from pathlib import Path

import pytest
from harness import AORTA, PREFIX, SOURCE, aorta, wait_until, write


@pytest.fixture(scope="module")
def helps():
    names = re.findall(r"^  (\S+(?: \S+)?)  ", aorta("--help").stdout, re.MULTILINE)
    assert {"sweep run", "analyze", "plugins new"} < set(names)
    return {name: aorta(*name.split(), "--help").stdout for name in names}


def examples(text):
    return [line.strip() for line in text.partition("\nExamples:\n")[2].replace("\\\n", "").splitlines()]


def flags(text):
    return re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE)


def test_the_version_is_the_projects():
    version = re.search(r"project\(aorta VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())[1]
    assert aorta("--version").stdout == f"aorta {version}\n"


def test_every_command_has_examples_that_use_its_own_flags(helps):
    for name, text in helps.items():
        assert any(example.startswith(f"aorta {name}") for example in examples(text)), name
        for example in examples(text):
            if example.startswith(f"aorta {name}"):
                used = {word for word in shlex.split(example.partition(" -- ")[0]) if word.startswith("--")}
                assert used <= set(flags(text)), example


def test_the_man_page_says_all_that_help_does(helps):
    page = PREFIX / "share/man/man1/aorta.1"
    done = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", page], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    rendered = " ".join(done.stdout.split())
    for text in helps.values():
        for line in set(text.removeprefix("Usage:").splitlines()) - {"Flags:"}:
            assert " ".join(line.removesuffix("\\").split()) in rendered


def offers(*words):
    return [line.partition("\t")[0] for line in aorta("__complete", *words).stdout.splitlines()]


def test_every_command_and_flag_is_completed(helps):
    assert set(offers("")) == {name.split()[0] for name in helps}
    for name, text in helps.items():
        assert offers(*name.split(), "--") == sorted(flags(text))


def test_values_are_completed_and_paths_are_left_to_the_shell():
    assert offers("sweep", "re") == ["report"]
    assert offers("analyze", "--format", "") == ["csv", "json", "table"]
    assert offers("analyze", "--format", "=", "j") == offers("analyze", "--format=j") == ["json"]
    assert offers("sweep", "run", "--collect", "timing,rocprofv") == ["timing,rocprofv2", "timing,rocprofv3"]
    assert offers("sweep", "run", "--report", "ti") == []
    assert offers("plugins", "new", "") == ["collector", "reporter", "sampler"]
    assert offers("plugins", "info", "ht") == ["html"]
    assert offers("analyze", "") == offers("sweep", "run", "--recipe", "") == offers("sweep", "run", "--", "-") == []
    assert offers("nothing", "") == offers() == []


@contextlib.contextmanager
def on_terminal(argv, **env):
    """Yields the terminal's other end, and a function that waits for a text and returns all that was shown."""
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", **env}
    process = subprocess.Popen(["setsid", "--ctty", *argv], stdin=theirs, stdout=theirs, stderr=theirs, env=env)
    shown = bytearray()

    def shows(text):
        while select.select([ours], [], [], 0)[0]:
            shown.extend(os.read(ours, 4096))
        return text.encode() in shown

    try:
        yield ours, lambda text: wait_until(lambda: shows(text), 60) or shown.decode()
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


SHELLS = {
    "bash": (["bash", "--norc"], f". {PREFIX}/share/bash-completion/completions/aorta"),
    "zsh": (["zsh", "-f"], f"fpath+=({PREFIX}/share/zsh/vendor-completions); autoload compinit; compinit -u -D"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_the_tab_key_works_in_a_real_shell(shell):
    argv, setup = SHELLS[shell]
    write("my recipe.yaml", "")
    with on_terminal(argv, PATH=f"{AORTA.parent}:{os.environ['PATH']}", HOME=str(Path.cwd())) as (terminal, wait_for):
        os.write(terminal, f"{setup}; PS1=rea'dy> '\n".encode())
        wait_for("ready> ")
        # Ctrl-A goes back to the start of the line, to print it and not run it.
        typed = "aorta swe\tru\t--rec\tmy\t--report=mark\t--collect timing,prot\t\x01printf '<%s>' \n"
        os.write(terminal, typed.encode())
        wait_for("<aorta><sweep><run><--recipe><my recipe.yaml><--report=markdown><--collect><timing,proton>")


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_no_color_is_obeyed_on_a_terminal(no_color, coloured):
    with on_terminal([AORTA, "analyze", "--nothing"], NO_COLOR=no_color) as (_, wait_for):
        assert ("\x1b[" in wait_for("--help")) == coloured


def test_a_pipe_gets_no_colour():
    assert "\x1b" not in aorta("analyze", "--nothing", status=2).stderr
