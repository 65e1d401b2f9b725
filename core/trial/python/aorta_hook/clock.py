"""Times each step with no profiler, and writes the times into a file that aorta reads while the program runs."""

from __future__ import annotations

import atexit
import collections
import functools
import inspect
import json
import os
import socket
import time
from typing import Any, NamedTuple

from .imports import attempt, before_leaving_abruptly
from .steps import Series
from .work import Work

# Taking a time on the GPU costs some tens of microseconds, and so does writing it. So short steps are timed several at
# once, and their times are written in batches. The first few are timed singly all the same, so that the warm-up shows.
SHORTEST_STRETCH_ON_A_GPU_SECONDS = 0.030
SHORTEST_STRETCH_ON_THE_CPU_SECONDS = 0.003
SECONDS_BETWEEN_WRITES = 0.100
STEPS_TIMED_SINGLY = 5
# For aorta explain --try, which compares the losses and the costs of starting.
MOST_LOSSES = 40
STEPS_OF_THE_START = 2


class StepLog:
    """One file for each process, with a JSON object on each line. core/trial/steps/clock_files.cpp reads it."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.descriptor: int | None = None
        os.register_at_fork(after_in_child=lambda: setattr(self, "descriptor", None))

    def write(self, **fields: object) -> None:
        self.write_lines([fields])

    def write_lines(self, lines: list[dict[str, Any]]) -> None:
        if self.descriptor is None:
            path = os.path.join(self.folder, f"{socket.gethostname()}_{os.getpid()}.jsonl")
            self.descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
        os.write(self.descriptor, "".join(f"{json.dumps(fields)}\n" for fields in lines).encode())


class Mark(NamedTuple):
    """The end of a stretch of steps."""

    seconds: float  # on the host
    event: Any  # on the GPU, if the program uses one
    device: int
    steps: int
    items: int
    values: int
    losses: list[Any]  # on the host, once the event has been reached


class StepClock:
    """The host runs ahead of the GPU, so a step ends when the GPU reaches an event that follows the step's work.

    Events are only asked whether they have been reached. The program never waits for one until it exits.
    """

    def __init__(self, torch: Any, log: StepLog) -> None:
        self.cuda = torch.cuda  # AMD's GPUs go by this name too
        self.tensor_class = torch.Tensor
        self.log = log
        self.losses: list[Any] = []  # since the last mark
        self.is_trying = "AORTA_TRYING" in os.environ
        self.started: float | None = None
        self.start_over()

    def start_over(self) -> None:
        self.marks: collections.deque[Mark] = collections.deque()
        self.marks_made = 0
        self.spare_events: dict[int, list[Any]] = collections.defaultdict(list)  # of each device
        self.last_boundary = self.next_mark = self.next_write = 0.0
        self.steps = self.items = self.values = 0  # since the last mark

    def install(self) -> None:
        self.log.write(imported=True)
        atexit.register(attempt, "the last steps were not timed", self.finish, True)
        # It must not wait then, since the program may be escaping from a GPU that hangs.
        before_leaving_abruptly("the last steps were not timed", lambda: self.finish(False))
        os.register_at_fork(after_in_child=self.start_over)
        if self.is_trying and os.environ.get("RANK", "0") == "0":
            self.keep_losses()

    def keep_losses(self) -> None:
        """They are copied without waiting, so the steps take as long as they did."""
        backward = self.tensor_class.backward
        move = inspect.unwrap(self.tensor_class.to)  # or uploads.py would take these for the program's own copies
        kept = 0

        @functools.wraps(backward)
        def keep_and_go_back(loss: Any, *arguments: Any, **keywords: Any) -> Any:
            nonlocal kept
            if kept < MOST_LOSSES and type(loss) is self.tensor_class and loss.numel() == 1:
                kept += 1
                self.losses.append(move(loss.detach(), "cpu", non_blocking=True, copy=True))
            return backward(loss, *arguments, **keywords)

        self.tensor_class.backward = keep_and_go_back

    def model_is_being_built(self) -> None:
        self.started = self.started or time.perf_counter()

    def write_costs(self, now: float) -> None:
        gpu_bytes = self.cuda.max_memory_reserved() if self.cuda.is_initialized() else 0
        self.log.write(start_up_s=now - (self.started or now), gpu_bytes=gpu_bytes)

    def begin_series(self, series: Series) -> None:
        self.write_what_has_ended()
        self.start_over()
        self.log.write(series=series.description, kind=int(series.kind), provisional=series.is_provisional)

    def boundary(self, work: Work) -> None:
        self.steps += 1
        self.items += work.items
        self.values += work.values
        now = self.last_boundary = time.perf_counter()
        if now >= self.next_mark:
            self.mark(now)

    def mark(self, now: float) -> None:
        event, device = None, -1
        if self.cuda.is_initialized():
            device = self.cuda.current_device()
            spare = self.spare_events[device]
            event = spare.pop() if spare else self.cuda.Event(enable_timing=True)
            event.record(self.cuda.current_stream(device))  # several times as fast as without the arguments
        self.marks.append(Mark(now, event, device, self.steps, self.items, self.values, self.losses))
        self.losses = []
        if self.is_trying and self.marks_made == STEPS_OF_THE_START:
            self.write_costs(now)
        self.marks_made += 1
        self.steps = self.items = self.values = 0
        is_warm = self.marks_made > STEPS_TIMED_SINGLY
        stretch = SHORTEST_STRETCH_ON_THE_CPU_SECONDS if event is None else SHORTEST_STRETCH_ON_A_GPU_SECONDS
        self.next_mark = now + (stretch if is_warm else 0)
        if now >= self.next_write:
            self.next_write = now + (SECONDS_BETWEEN_WRITES if is_warm else 0)
            self.write_what_has_ended()

    def finish(self, wait: bool) -> None:
        if self.steps > 0 and self.marks and self.marks[-1].event is None:
            self.marks.append(Mark(self.last_boundary, None, -1, self.steps, self.items, self.values, self.losses))
        self.write_what_has_ended(wait)

    def write_what_has_ended(self, wait: bool = False) -> None:
        lines = []
        while len(self.marks) > 1:
            start, end = self.marks[0], self.marks[1]
            if end.event is not None and start.device == end.device:
                if wait:
                    end.event.synchronize()
                if not (end.event.query() and start.event.query()):
                    break
                ms = start.event.elapsed_time(end.event)
                self.spare_events[start.device].append(start.event)
            else:
                ms = 1000 * (end.seconds - start.seconds)
            self.marks.popleft()
            losses = [repr(float(loss)) for loss in start.losses + end.losses]
            end.losses.clear()
            lines.append({"ms": ms, "steps": end.steps, "items": end.items, "values": end.values, "losses": losses})
        if lines:
            self.log.write_lines(lines)
