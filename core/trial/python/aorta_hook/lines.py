"""Puts the program's own lines, and the names of its modules, into a recording of torch.profiler.

The profiler's own stacks give only the first line of each function, and call a module Linear_24. So a trace function
opens a range for each line and module, whose name plugins/collectors/torch/records.cpp reads.
"""

from __future__ import annotations

import gc
import os
import sys
import sysconfig
import threading
from types import CodeType, FrameType
from typing import Any

from .clock import StepClock
from .patches import hide_from_dynamo

# A function that runs more lines than this has a hot loop in Python. Its further time all counts for the line that it
# had reached, and after as many calls again, for its caller.
MOST_LINES_OF_A_FUNCTION = 20_000
LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), os.path.dirname(__file__))
LIBRARY_MARKS = ("-packages/", "torchinductor_", "/torch/")


def is_users(code: CodeType) -> bool:
    path = code.co_filename
    return not (path.startswith(("<", *LIBRARY_FOLDERS)) or any(mark in path for mark in LIBRARY_MARKS))


def short_path(path: str) -> str:
    relative = os.path.relpath(path)
    return path if relative.startswith("..") else relative


class LineRanges:
    """Follows the thread that starts it."""

    def __init__(self, torch: Any) -> None:
        self.new_range = getattr(torch._C._profiler, "_RecordFunctionFast", torch.profiler.record_function)
        self.module_call = torch.nn.Module._call_impl.__code__
        self.clock_call = StepClock.boundary.__code__
        self.thread = threading.get_ident()
        self.open: dict[object, tuple[str, Any]] = {}  # each frame's label and range
        self.lines_left: dict[CodeType, int] = {}  # 0 for a library's
        self.labels: dict[tuple[CodeType, int], str] = {}
        self.module_names: dict[int, str] = {}
        self.hot_labels: dict[CodeType, str] = {}
        self.is_on = False
        for function in (*vars(LineRanges).values(), is_users, short_path):
            if hasattr(function, "__code__"):
                hide_from_dynamo(function.__code__)

    def start(self) -> None:
        if sys.gettrace() is not None:  # a debugger's, or coverage's
            return
        self.is_on = True
        running = []
        # With this frame among them, the list would be a cycle that keeps the program's variables alive.
        frame: FrameType | None = sys._getframe(1)
        while frame is not None:
            running.append(frame)
            frame = frame.f_back
        for frame in reversed(running):
            if is_users(frame.f_code):
                self.lines_left.setdefault(frame.f_code, MOST_LINES_OF_A_FUNCTION)
                frame.f_trace = self.on_line(frame, "line", None)
        gc.callbacks.append(self.on_collection)
        sys.settrace(self.on_call)

    def stop(self) -> None:
        if not self.is_on:
            return
        self.is_on = False
        sys.settrace(None)
        gc.callbacks.remove(self.on_collection)
        for key in reversed(list(self.open)):
            self.leave(key)
            if isinstance(key, FrameType):
                key.f_trace = None

    def enter(self, key: object, label: str) -> None:
        current = self.open.get(key)
        if current is not None and current[0] == label:  # a loop within one line
            return
        opened = self.new_range(label)
        self.leave(key)
        opened.__enter__()
        self.open[key] = (label, opened)

    def leave(self, key: object) -> None:
        current = self.open.pop(key, None)
        if current is not None:
            current[1].__exit__(None, None, None)

    def on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        code = frame.f_code
        lines_left = self.lines_left.get(code)
        if lines_left is None:
            lines_left = self.lines_left[code] = MOST_LINES_OF_A_FUNCTION if is_users(code) else 0
        if lines_left > 0:
            return self.on_line
        if code is self.module_call:
            label = self.label_of_module(frame.f_locals["self"])
        elif code is self.clock_call:  # as an operator, so that it is not taken for the line's own work
            label = "aorta's step clock"
        elif code.co_name == "format_stack":  # for anomaly detection, from inside an operator
            label = "aorta: <built-in function format_stack>"
        elif code in self.hot_labels and lines_left > -MOST_LINES_OF_A_FUNCTION:
            label = self.hot_labels[code]
            self.lines_left[code] -= 1
        else:
            return None
        frame.f_trace_lines = False
        self.enter(frame, label)
        return self.on_line

    def on_line(self, frame: FrameType, event: str, argument: object) -> Any:
        if event == "return":
            self.leave(frame)
        elif event == "line" and self.is_on:
            code = frame.f_code
            self.lines_left[code] -= 1
            frame.f_trace_lines = self.lines_left[code] > 0
            label = self.labels.get((code, frame.f_lineno))
            if label is None:
                label = f"aorta: {short_path(code.co_filename)}:{frame.f_lineno}: {code.co_name}"
                self.labels[code, frame.f_lineno] = label
            if not frame.f_trace_lines:
                self.hot_labels[code] = label
            self.enter(frame, label)
        return self.on_line

    def label_of_module(self, module: Any) -> str:
        """A model goes by its class, and its parts by their names in it."""
        if id(module) not in self.module_names:
            for name, part in module.named_modules():
                self.module_names.setdefault(id(part), f"aorta: nn.Module: {name or type(part).__name__}")
        return self.module_names[id(module)]

    def on_collection(self, phase: str, details: dict[str, int]) -> None:
        if details["generation"] == 2 and threading.get_ident() == self.thread:
            self.enter(gc, "aorta: <built-in function collect>") if phase == "start" else self.leave(gc)
