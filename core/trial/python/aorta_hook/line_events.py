"""Tells lines.py when one thread enters a function, reaches a line, or leaves a function."""

from __future__ import annotations

import collections
import sys
import threading
from types import CodeType, FrameType
from typing import Any, Protocol

# Python sets 0, 1, 2 and 5 aside, and the program's own cProfile would fail if we took its number.
MONITORING_TOOL = 4
# How many events other threads may raise in one function. They are of no use, and each slows its thread.
MOST_EVENTS_OF_OTHER_THREADS = 2000


class Follower(Protocol):
    """Receives the events. A call or a line is *hot* if it comes so often that telling of it would slow the program."""

    def wants_calls(self, code: CodeType) -> bool: ...

    def wants_lines(self, code: CodeType) -> bool: ...

    def called(self, frame: FrameType) -> bool:
        """A function starts, or a generator resumes. Returns whether the call is hot."""

    def reached(self, frame: FrameType, line: int | None) -> bool:
        """Returns whether the line is hot. None means that the frame's further lines will not be told."""

    def lose_lines(self, code: CodeType) -> None:
        """From now on only some of that function's lines will be told."""

    def leave(self, key: object) -> None:
        """A frame returns, yields or raises. Its call may not have been told."""


class TraceFunction:
    """For Python before 3.12. It can turn off all the lines of a frame, but not one of them."""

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
            if self.follower.called(frame):
                frame.f_trace_lines = False

    def on_event(self, frame: FrameType, event: str, argument: object) -> None:
        if event == "return":
            self.follower.leave(frame)
        elif event == "line" and self.is_on and self.follower.reached(frame, frame.f_lineno):
            frame.f_trace_lines = False
            self.follower.reached(frame, None)


class Monitor:
    """From Python 3.12 on, a trace function slows every long function, by the square of its length. Those that
    torch.compile generates would then take several times as long. This leaves alone what is not followed.

    Its events come from all threads. A hot line is turned off, and is turned on again once its loop has been left.
    """

    def __init__(self, follower: Follower) -> None:
        self.follower = follower
        self.monitoring: Any = vars(sys)["monitoring"]
        self.thread = threading.get_ident()
        # Functions go by the ids of their code.
        self.followed: dict[int, CodeType] = {}
        self.with_lines_off: set[int] = set()
        self.events_of_other_threads: collections.Counter[int] = collections.Counter()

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
        self.with_lines_off.clear()

    def follow(self, frame: FrameType) -> None:
        if id(frame.f_code) not in self.followed:
            self.followed[id(frame.f_code)] = frame.f_code
            self.set_events(frame.f_code, self.follower.wants_lines(frame.f_code))

    def set_events(self, code: CodeType, with_lines: bool) -> None:
        events = self.monitoring.events
        lines = events.LINE if with_lines else 0
        self.monitoring.set_local_events(MONITORING_TOOL, code, events.PY_RETURN | events.PY_YIELD | lines)

    def turn_lines_on_again(self, code: CodeType) -> None:
        if id(code) in self.with_lines_off:
            self.with_lines_off.remove(id(code))
            self.set_events(code, with_lines=False)
            self.set_events(code, with_lines=True)

    def is_hot_elsewhere(self, code: CodeType) -> bool:
        """Counts an event of another thread. Past the limit the event is turned off, and that holds for all threads."""
        self.events_of_other_threads[id(code)] += 1
        if self.events_of_other_threads[id(code)] <= MOST_EVENTS_OF_OTHER_THREADS:
            return False
        self.follower.lose_lines(code)
        return True

    def on_call(self, code: CodeType, offset: int) -> object:
        if not self.follower.wants_calls(code):
            return self.monitoring.DISABLE
        if threading.get_ident() != self.thread:
            # The few functions without lines, such as the call of a module, are needed whoever else calls them.
            return self.monitoring.DISABLE if self.follower.wants_lines(code) and self.is_hot_elsewhere(code) else None
        frame = sys._getframe(1)
        self.follow(frame)
        if not self.follower.called(frame):
            self.turn_lines_on_again(code)
        return None

    def on_line(self, code: CodeType, line: int) -> object:
        is_ours = threading.get_ident() == self.thread
        is_hot = self.follower.reached(sys._getframe(1), line) if is_ours else self.is_hot_elsewhere(code)
        if is_hot:
            self.with_lines_off.add(id(code))
            return self.monitoring.DISABLE
        if is_ours:
            self.turn_lines_on_again(code)
        return None

    def on_exit(self, code: CodeType, offset: int, result: object) -> None:
        if id(code) in self.followed and threading.get_ident() == self.thread:
            self.follower.leave(sys._getframe(1))


LineEvents: type[Monitor | TraceFunction] = Monitor if hasattr(sys, "monitoring") else TraceFunction
