"""Runs Proton's own front end, and makes up for what some of its versions drop.

Up to Triton 3.6 it ignores pytest's status, and writes no profile after sys.exit. Up to 3.4 it also swallows a script's
exception. From 3.5 to 3.7 it takes --mode and does not pass it on. So the front end gets this file as its script, which
runs the real one and keeps the status for the end.

Usage: python aorta_proton.py -m triton.profiler.proton [FLAG VALUE]... SCRIPT|pytest [ARGUMENT]...
"""

import importlib
import os
import runpy
import sys
import traceback
from typing import Any

AS_SCRIPT = "--as-script"
STATUS = "aorta_exit_status"  # kept on sys, since the two runs of this file share no globals


def run_target(target: list[str]) -> Any:
    sys.argv = target
    try:
        if target[0] == "pytest":
            return int(importlib.import_module("pytest").main(target[1:]))
        sys.path.insert(0, os.path.dirname(os.path.abspath(target[0])))
        runpy.run_path(target[0], run_name="__main__")
    except SystemExit as ending:
        return ending.code
    except Exception:
        traceback.print_exc()
        return 1
    return 0


def pass_mode_on(mode: str) -> None:
    profile: Any = importlib.import_module("triton.profiler.profile")
    start = profile.start
    profile.start = lambda *arguments, **options: start(*arguments, **{**options, "mode": mode})


def run_front_end(module: str, words: list[str]) -> Any:
    count = 0
    while words[count].startswith("-"):
        count += 2
    flags, target = words[:count], words[count:]
    if sys.path[0] == os.path.dirname(os.path.realpath(__file__)):
        sys.path[0] = os.getcwd()  # as under python -m
    if "--mode" in flags:
        pass_mode_on(flags[flags.index("--mode") + 1])
    sys.argv = [module, *flags, __file__, AS_SCRIPT, *target]
    try:
        runpy.run_module(module, run_name="__main__")
    except SystemExit as ending:
        if ending.code:
            raise
    return getattr(sys, STATUS, "aorta: Proton did not run the command")


if sys.argv[1] == AS_SCRIPT:
    setattr(sys, STATUS, run_target(sys.argv[2:]))
else:
    sys.exit(run_front_end(sys.argv[2], sys.argv[3:]))
