"""The part of aorta that runs inside a user's unmodified Python program.

steps.py finds the program's steps. clock.py times them, and recorder.py runs torch.profiler over a few of them, with
the program's lines from lines.py and line_events.py. operator_ranges.py names operators for other profilers, and
switches.py changes how the program runs, with the help of uploads.py, model_calls.py and dropout.py. ahead.py does its
imports early. Variables in the environment say which of these are wanted.

Until the program imports PyTorch or Triton, nothing is loaded or patched. If anything fails here, the program goes on.
"""

from __future__ import annotations

import os

from . import imports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def follow_steps(torch: Any) -> None:
    from . import clock, recorder, steps

    finder = steps.StepFinder(torch)
    log = clock.StepLog(os.environ["AORTA_CLOCK_FOLDER"]) if "AORTA_CLOCK_FOLDER" in os.environ else None
    if log is not None:
        finder.listeners.append(clock.StepClock(torch, log))
    if "AORTA_TORCH_FOLDER" in os.environ:
        finder.listeners.append(recorder.Recorder(torch, log))
    finder.install()


def mark_torch_operators(torch: Any) -> None:
    from . import operator_ranges

    operator_ranges.OperatorRanges(torch).install()


def mark_triton_launches(jit: Any) -> None:
    from . import operator_ranges

    operator_ranges.mark_triton_launches(jit)


def apply_switches(torch: Any) -> None:
    from . import switches

    switches.install(torch)


def install() -> None:
    if any(name == "AORTA_TRYING" or name.startswith("AORTA_SWITCH_") for name in os.environ):
        imports.after_import("torch", apply_switches, "the switches are off")
    if "AORTA_CLOCK_FOLDER" in os.environ or "AORTA_TORCH_FOLDER" in os.environ:
        imports.after_import("torch", follow_steps, "steps will not be found")
    # PyTorch's profiler records the operators itself.
    if "AORTA_OPERATOR_RANGES" in os.environ and "AORTA_TORCH_FOLDER" not in os.environ:
        imports.after_import("torch", mark_torch_operators, "some operators will have no range")
        imports.after_import("triton.runtime.jit", mark_triton_launches, "some operators will have no range")


def wait_for_its_turn() -> None:
    if "AORTA_HOLD_FOLDER" in os.environ:
        from . import ahead

        ahead.import_and_hold()
