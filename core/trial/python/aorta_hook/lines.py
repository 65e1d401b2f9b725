"""Puts the program's own lines, and the names of its modules, into a recording of torch.profiler.

The profiler's own stacks give only the first line of each function, and call a module Linear_24. So this opens a
range for each line and module, whose name plugins/collectors/torch/records.cpp reads.
"""

from __future__ import annotations

import collections
import gc
import inspect
import os
import sys
import sysconfig
import threading
from types import CodeType, FrameType
from typing import Any

from .clock import StepClock
from .imports import attempt
from .line_events import LineEvents
from .patches import hide_from_dynamo

# A function that runs more lines than this has a hot loop in Python, or is called in one. Then its lines that keep
# coming are no longer timed singly, and after as many calls its time counts for its caller.
MOST_LINES_OF_A_FUNCTION = 20_000
MOST_TURNS_OF_A_COLD_LINE = 200
RESUMES = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), os.path.dirname(__file__))
LIBRARY_MARKS = ("-packages/", "torchinductor_", "/torch/")


def is_users(code: CodeType) -> bool:
    path = code.co_filename
    return not (path.startswith(("<", *LIBRARY_FOLDERS)) or any(mark in path for mark in LIBRARY_MARKS))


def short_path(path: str) -> str:
    try:
        relative = os.path.relpath(path)
    except OSError:  # the working directory is gone
        return path
    return path if relative.startswith("..") else relative


class Function:
    """What is known of one function. Those are kept by their ids, since hashing one reads all of its code."""

    def __init__(self, code: CodeType) -> None:
        self.code = code  # so that its id stays its own
        self.is_users = is_users(code)
        self.has_all_lines = True
        self.calls = 0
        self.lines = 0
        self.turns: collections.Counter[int | None] = collections.Counter()  # of each line
        self.labels: dict[int | None, str] = {}

    def is_hot(self, turns: int) -> bool:
        return self.lines > MOST_LINES_OF_A_FUNCTION and turns > MOST_TURNS_OF_A_COLD_LINE

    def label_of(self, line: int | None) -> str:
        """Without a line it stands for the whole function, in the form that the profiler's own stacks have."""
        if line not in self.labels:
            place = f"({self.code.co_firstlineno})" if line is None else f":{line}"
            self.labels[line] = f"aorta: {short_path(self.code.co_filename)}{place}: {self.code.co_name}"
        return self.labels[line]


class LineRanges:
    """Follows the thread that makes it."""

    def __init__(self, torch: Any) -> None:
        self.new_range = getattr(torch._C._profiler, "_RecordFunctionFast", torch.profiler.record_function)
        self.module_call = torch.nn.Module._call_impl.__code__
        self.clock_call = StepClock.boundary.__code__
        self.thread = threading.get_ident()
        self.events = LineEvents(self)
        self.open: dict[object, tuple[str, Any]] = {}  # each frame's label and range
        self.functions: dict[int, Function] = {}
        self.module_names: dict[int, str] = {}
        self.is_on = False
        methods = (each for owner in (LineRanges, LineEvents, Function) for each in vars(owner).values())
        for function in (*methods, is_users, short_path):
            if hasattr(function, "__code__"):
                hide_from_dynamo(function.__code__)

    def start(self) -> None:
        self.is_on = self.events.start()
        if not self.is_on:
            return
        gc.callbacks.append(self.on_collection)
        running = []
        # With this frame among them, the list would be a cycle that keeps the program's variables alive.
        frame: FrameType | None = sys._getframe(1)
        while frame is not None:
            running.append(frame)
            frame = frame.f_back
        for frame in reversed(running):
            if self.wants_lines(frame.f_code):
                self.events.follow(frame)
                self.reached(frame, frame.f_lineno)

    def stop(self) -> None:
        if not self.is_on:
            return
        self.is_on = False
        self.events.stop()
        gc.callbacks.remove(self.on_collection)
        for key in reversed(list(self.open)):
            self.leave(key)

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

    def function_of(self, code: CodeType) -> Function:
        function = self.functions.get(id(code))
        if function is None:
            function = self.functions[id(code)] = Function(code)
        return function

    def wants_lines(self, code: CodeType) -> bool:
        return self.function_of(code).is_users

    def wants_calls(self, code: CodeType) -> bool:
        function = self.function_of(code)
        if function.is_users:
            return function.calls < MOST_LINES_OF_A_FUNCTION
        return code is self.module_call or code is self.clock_call or code.co_name == "format_stack"

    def called(self, frame: FrameType) -> bool:
        code = frame.f_code
        function = self.function_of(code)
        function.calls += 1
        is_hot = function.is_hot(function.calls)
        if code is self.module_call:
            self.enter(frame, self.label_of_module(frame.f_locals["self"]))
        elif code is self.clock_call:  # as an operator, so that it is not taken for the line's own work
            self.enter(frame, "aorta's step clock")
        elif not function.is_users:  # for anomaly detection, from inside an operator
            self.enter(frame, "aorta: <built-in function format_stack>")
        elif is_hot:
            self.enter(frame, function.label_of(None))
        elif code.co_flags & RESUMES:  # the rest of its line comes first
            self.reached(frame, frame.f_lineno)
        return is_hot

    def reached(self, frame: FrameType, line: int | None) -> bool:
        function = self.function_of(frame.f_code)
        function.lines += 1
        function.turns[line] += 1
        self.enter(frame, function.label_of(line if function.has_all_lines else None))
        return function.is_hot(function.turns[line])

    def lose_lines(self, code: CodeType) -> None:
        self.function_of(code).has_all_lines = False

    def label_of_module(self, module: Any) -> str:
        """A model goes by its class, and its parts by their names in it."""
        if id(module) not in self.module_names:
            attempt("some modules will go by their classes", self.name_parts, module)
            self.module_names.setdefault(id(module), f"aorta: nn.Module: {type(module).__name__}")
        return self.module_names[id(module)]

    def name_parts(self, module: Any) -> None:
        for name, part in module.named_modules():
            self.module_names.setdefault(id(part), f"aorta: nn.Module: {name or type(part).__name__}")

    def on_collection(self, phase: str, details: dict[str, int]) -> None:
        if details["generation"] == 2 and threading.get_ident() == self.thread:
            self.enter(gc, "aorta: <built-in function collect>") if phase == "start" else self.leave(gc)
