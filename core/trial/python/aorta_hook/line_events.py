"""Tells lines.py when one thread enters a function, reaches a line, or leaves a function."""

from __future__ import annotations

import sys
import threading
from types import CodeType, FrameType
from typing import Any, Protocol

# Python sets 0, 1, 2 and 5 aside, and the program's own cProfile would fail if we took its number.
MONITORING_TOOL = 4


class Follower(Protocol):
    def wants_calls(self, code: CodeType) -> bool: ...

    def wants_lines(self, code: CodeType) -> bool: ...

    def on_call(self, frame: FrameType) -> None: ...

    def on_line(self, frame: FrameType, line: int) -> None: ...

    def leave(self, key: object) -> None: ...


class TraceFunction:
    """For Python before 3.12."""

    def __init__(self, follower: Follower) -> None:
        self.follower = follower
        self.is_on = False

    def start(self) -> bool:
        self.is_on = sys.gettrace() is None  # or a debugger has its own, or coverage
        if self.is_on:
            sys.settrace(self.on_call)
        return self.is_on

    def stop(self) -> None:
        self.is_on = False
        sys.settrace(None)

    def follow(self, frame: FrameType) -> None:
        frame.f_trace, frame.f_trace_lines = self.on_event, self.follower.wants_lines(frame.f_code)

    def on_call(self, frame: FrameType, event: str, argument: object) -> None:
        if self.follower.wants_calls(frame.f_code):
            self.follow(frame)
            self.follower.on_call(frame)

    def on_event(self, frame: FrameType, event: str, argument: object) -> None:
        if event == "return":
            self.follower.leave(frame)
        elif event == "line" and self.is_on and self.follower.wants_lines(frame.f_code):
            self.follower.on_line(frame, frame.f_lineno)
        elif event == "line":
            frame.f_trace_lines = False


class Monitor:
    """From Python 3.12 on, a trace function slows every long function in every thread, by the square of its length.
    Those that torch.compile generates would then take several times as long. This touches only what is followed."""

    def __init__(self, follower: Follower) -> None:
        self.follower = follower
        self.monitoring: Any = vars(sys)["monitoring"]
        self.thread = threading.get_ident()
        self.followed: dict[int, CodeType] = {}  # by their ids

    def start(self) -> bool:
        monitoring, events = self.monitoring, self.monitoring.events
        if monitoring.get_tool(MONITORING_TOOL) is not None:
            return False
        monitoring.use_tool_id(MONITORING_TOOL, "aorta")
        callbacks = {
            events.PY_START: self.on_call,
            events.PY_RESUME: self.on_call,
            events.LINE: self.on_line,
            events.PY_RETURN: self.on_exit,
            events.PY_YIELD: self.on_exit,
            events.PY_UNWIND: self.on_exit,
        }
        for event, callback in callbacks.items():
            monitoring.register_callback(MONITORING_TOOL, event, callback)
        monitoring.restart_events()  # those that an earlier recording has turned off
        monitoring.set_events(MONITORING_TOOL, events.PY_START | events.PY_RESUME | events.PY_UNWIND)
        return True

    def stop(self) -> None:
        self.monitoring.set_events(MONITORING_TOOL, 0)
        for code in self.followed.values():
            self.monitoring.set_local_events(MONITORING_TOOL, code, 0)
        self.monitoring.free_tool_id(MONITORING_TOOL)

    def follow(self, frame: FrameType) -> None:
        code, events = frame.f_code, self.monitoring.events
        if id(code) not in self.followed:
            self.followed[id(code)] = code
            lines = events.LINE if self.follower.wants_lines(code) else 0
            self.monitoring.set_local_events(MONITORING_TOOL, code, events.PY_RETURN | events.PY_YIELD | lines)

    def on_call(self, code: CodeType, offset: int) -> object:
        if not self.follower.wants_calls(code):
            return self.monitoring.DISABLE
        if threading.get_ident() == self.thread:
            frame = sys._getframe(1)
            self.follow(frame)
            self.follower.on_call(frame)
        return None

    def on_line(self, code: CodeType, line: int) -> object:
        if not self.follower.wants_lines(code):
            return self.monitoring.DISABLE
        if threading.get_ident() == self.thread:
            self.follower.on_line(sys._getframe(1), line)
        return None

    def on_exit(self, code: CodeType, offset: int, result: object) -> None:
        if id(code) in self.followed:
            self.follower.leave(sys._getframe(1))


LineEvents = Monitor if hasattr(sys, "monitoring") else TraceFunction
