"""`profile`, `stop` and `export` as nsys 2025.3 was seen to do them. An export is a copy of the file `made`.

The program gets a session of its own, and nsys waits for its orphans too. A signal is passed on to the program's group.
Once it is stopped, nsys exits at a signal without waiting, and always with 0. The records are saved only by a clean
exit or by `stop`, which takes $STAND_IN_STOP_SECONDS.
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


def profile(words):
    flags = dict(word.split("=", 1) for word in words if word.startswith("--"))
    report = Path(flags["--output"] + ".nsys-rep")
    Path(flags["--session-new"]).write_text(str(report))
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    program = subprocess.Popen(words[len(flags) :], start_new_session=True)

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
    report.write_text(REPORT)
    return status


def stop(words):
    time.sleep(float(os.environ.get("STAND_IN_STOP_SECONDS", "0")))
    Path(Path(words[0].removeprefix("--session=")).read_text()).write_text(REPORT)


def export(words):
    shutil.copy("made", words[words.index("--output") + 1])


if __name__ == "__main__":
    sys.exit({"profile": profile, "stop": stop, "export": export}[sys.argv[1]](sys.argv[2:]))
