"""`profile`, `stop` and `export` as nsys 2025.3 was seen to do them. An export is a copy of the file `made`.

The program gets a session of its own, and nsys waits for its orphans too. A signal is passed on to the program's group.
Once it is stopped, nsys exits at a signal without waiting, and always with 0. The records are saved only by a clean
exit or by `stop`, which takes $STAND_IN_SAVE_SECONDS. `stop` fails unless a collection is running.
Its agent is a daemon that dies of a signal; the program's new processes would then fail. $STAND_IN_AGENT is its id.
"""

import contextlib
import ctypes
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

REPORT = "NVIDIA Tegra Profiler Report 2025@3@1\n"
PR_SET_CHILD_SUBREAPER = 36


def save(report):
    time.sleep(float(os.environ.get("STAND_IN_SAVE_SECONDS", "0")))
    report.write_text(REPORT)


def start_helpers():
    """The agent, and one that outlasts signals. Both end when nothing holds the returned descriptor."""
    readable, writable = os.pipe()
    agent = subprocess.check_output(["setsid", "-f", "sh", "-c", "echo $$; exec cat >/dev/null"], stdin=readable)
    os.environ["STAND_IN_AGENT"] = agent.decode().strip()
    if os.fork() == 0:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: None)
        os.close(writable)
        os.read(readable, 1)
        os._exit(0)
    return writable


def profile(words):
    flags = dict(word.split("=", 1) for word in words if word.startswith("--"))
    report = Path(flags["--output"] + ".nsys-rep")
    session = Path(flags["--session-new"])
    session.write_text(str(report))
    held = start_helpers()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    program = subprocess.Popen(words[len(flags) :], start_new_session=True, pass_fds=[held])
    os.close(held)

    def pass_on(number, _frame):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(program.pid, number)
        if report.exists():
            os._exit(0)

    signal.signal(signal.SIGINT, pass_on)
    signal.signal(signal.SIGTERM, pass_on)
    status = program.wait()
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    if report.exists():
        return 0
    if status < 0:
        return 128 - status
    session.unlink()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    save(report)
    return status


def stop(words):
    session = Path(words[0].removeprefix("--session="))
    if not session.exists():
        return "Collection stop is not allowed in this state."
    return save(Path(session.read_text()))


def export(words):
    shutil.copy("made", words[words.index("--output") + 1])


if __name__ == "__main__":
    sys.exit({"profile": profile, "stop": stop, "export": export}[sys.argv[1]](sys.argv[2:]))
