"""Runs torch.profiler over a window of steps, and writes the trace as soon as the window closes."""

from __future__ import annotations

import atexit
import os
import socket
import statistics
import threading
import time
import warnings
from collections.abc import Callable
from typing import Any

from .clock import StepLog
from .imports import attempt, before_leaving_abruptly, say
from .lines import LineRanges
from .steps import Kind, Series
from .work import Work

GPU_DRIVERS = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")
# A request holds hundreds of calls of the model, so a few of them make as large a trace as anyone can open.
REQUESTS_TO_SKIP = 1
MOST_REQUESTS = 2
# A window that turns out to have been part of the warm-up is recorded again, up to this many in all.
MOST_WINDOWS = 3
# Steps are cold if they take this many times as long as later ones, and longer by an amount that no jitter explains.
COLD_FACTOR = 2
COLD_SECONDS = 0.02
PROFILER_SLOWDOWN = 3  # about the most that recording does to a step
STEPS_TO_COMPARE = 5
# Under --steps, aorta ends the program once the window has closed, so it cannot last to the end.
STEPS_IN_PLACE_OF_THE_REST = 10


def is_colder(seconds: float, later_seconds: float) -> bool:
    return seconds > max(COLD_FACTOR * later_seconds, later_seconds + COLD_SECONDS)


class Profiler:
    """One run of torch.profiler. It must be stopped in the thread that started it."""

    def __init__(self, torch: Any) -> None:
        self.torch = torch
        self.thread = threading.current_thread()
        self.marker: Any = None
        # A process's first marker takes over a millisecond to load, which must not fall in a recorded step.
        with torch.profiler.record_function("first marker"):
            pass
        self.profile = torch.profiler.profile(record_shapes=os.environ["AORTA_TORCH_SHAPES"] == "1")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.profile.start()
        distributed = torch.distributed
        if os.environ.get("RANK", "").isdigit() and not (distributed.is_available() and distributed.is_initialized()):
            self.profile.add_metadata_json("distributedInfo", f'{{"rank": {int(os.environ["RANK"])}}}')
        self.lines = LineRanges(torch)

    def follow_lines(self) -> None:
        if os.environ["AORTA_TORCH_LINES"] == "1" and not self.lines.is_on:
            attempt("no lines will be recorded", self.lines.start)

    def mark_step(self, number: int | None) -> None:
        """Ends the step that is open, and begins the one of that number."""
        if self.marker is not None:
            self.marker.__exit__(None, None, None)
        self.marker = None if number is None else self.torch.profiler.record_function(f"ProfilerStep#{number}")
        if self.marker is not None:
            self.marker.__enter__()

    def stop(self, and_write: bool) -> None:
        """This waits for the GPU, so the steps in a recording are whole."""
        self.lines.stop()
        self.mark_step(None)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.profile.stop()
            if and_write:
                name = f"{socket.gethostname()}_{os.getpid()}.pt.trace.json"
                self.profile.export_chrome_trace(os.path.join(os.environ["AORTA_TORCH_FOLDER"], name))


class Recorder:
    """Chooses the window. It is not known in advance whether a program will have steps, or how many, so whatever comes
    first is recorded in case it is all there is, and is thrown away when the window opens.

    If aorta names a start file, nothing is recorded until that exists: a server's client has then started, or enough
    steps have been timed bare. A number in the file is the step at which all ranks are to open their windows.
    """

    def __init__(self, torch: Any, log: StepLog | None) -> None:
        self.torch = torch
        self.log = log
        self.start_file = os.environ.get("AORTA_RECORD_AFTER_FILE")
        self.profiler: Profiler | None = None
        self.is_starting = False
        self.is_over = False  # for good
        self.has_model = False
        self.kind = 0
        self.steps = 0  # boundaries so far
        self.last_boundary = 0.0
        self.plan_window(Kind.CALL)

    def plan_window(self, kind: Kind) -> None:
        self.skip, self.wanted = int(os.environ["AORTA_TORCH_SKIP"]), int(os.environ["AORTA_TORCH_STEPS"])
        if self.wanted == 0 and self.start_file and self.log is not None:
            self.wanted = STEPS_IN_PLACE_OF_THE_REST
        if kind == Kind.REQUEST:
            self.skip, self.wanted = min(self.skip, REQUESTS_TO_SKIP), min(self.wanted, MOST_REQUESTS)
        self.opens_at: int | None = None if self.start_file else self.skip
        self.records_from: int | None = None if self.start_file else 0
        self.windows = 0
        self.seconds: list[float] = []  # of each step since the window opened
        self.recorded_seconds = 0.0  # of a typical step in it

    def install(self) -> None:
        self.give_way_to_other_profilers()
        self.write_before_any_end()
        os.register_at_fork(after_in_child=self.forget)
        if self.log is not None:
            self.log.write(recorded=False)
        if self.start_file and self.log is not None:
            return
        if self.torch.cuda._is_compiled() and any(map(os.path.exists, GPU_DRIVERS)):
            # Not before the program uses the GPU: a process forked after the profiler has started cannot.
            self.torch.cuda._lazy_call(lambda: attempt("recording failed", self.record_without_steps))
        else:
            self.record_without_steps()

    def forget(self) -> None:
        if self.profiler is not None:
            self.is_over = True
            self.profiler.lines.stop()
        self.profiler = None

    def record_without_steps(self) -> None:
        import multiprocessing

        # A child may be a loader's worker. It is recorded once it shows steps of its own.
        is_child = multiprocessing.parent_process() is not None or hasattr(
            multiprocessing.current_process(), "_inheriting"
        )
        if self.kind == 0 and not is_child and threading.current_thread() is threading.main_thread():
            self.start()

    def model_is_being_built(self) -> None:
        self.has_model = True
        if self.start_file:
            self.expect_steps_elsewhere()

    def expect_steps_elsewhere(self) -> None:
        """Another thread could not stop this one's profiler."""
        if self.kind == 0 and self.has_model:
            self.kind = -1
            self.stop(and_write=False)

    def start(self) -> None:
        if self.profiler is None and not self.is_over:
            self.is_starting = True
            try:
                self.profiler = Profiler(self.torch)
            finally:
                self.is_starting = False

    def is_in_its_thread(self) -> bool:
        return self.profiler is None or self.profiler.thread is threading.current_thread()

    def stop(self, and_write: bool) -> None:
        if self.profiler is not None and self.is_in_its_thread():
            profiler, self.profiler = self.profiler, None
            profiler.stop(and_write)

    def begin_series(self, series: Series) -> None:
        # Within a window, a server may well turn from one model or graph to another.
        if series.kind == self.kind and (self.start_file or self.windows > 0):
            return
        self.kind, self.steps = series.kind, 0
        self.plan_window(series.kind)
        if self.log is not None:
            self.log.write(recorded=False)

    def boundary(self, work: Work) -> None:
        if self.is_over:
            return
        if not self.is_in_its_thread():
            if self.steps == 0:
                say(f"the steps in the thread {threading.current_thread().name} cannot be recorded")
            self.steps += 1
            return
        if self.opens_at is None:
            self.look_for_start_file()
        elif self.steps > self.opens_at:
            self.seconds.append(time.perf_counter() - self.last_boundary)
            self.close_or_reopen()
        if self.steps == self.opens_at and self.steps != self.records_from:
            self.stop(and_write=False)
        if self.steps in (self.records_from, self.opens_at):
            self.start()
        if self.profiler is not None:
            if self.opens_at is not None and self.steps >= self.opens_at:
                self.profiler.follow_lines()
            self.profiler.mark_step(self.steps)
        self.steps += 1
        self.last_boundary = time.perf_counter()

    def look_for_start_file(self) -> None:
        assert self.start_file
        if not os.path.exists(self.start_file):
            return
        with open(self.start_file) as file:
            agreed = file.read()
        self.opens_at = max(self.steps, int(agreed)) if agreed else self.steps + self.skip
        self.records_from = self.opens_at if agreed else self.steps

    def close_or_reopen(self) -> None:
        seconds = self.seconds
        if self.wanted == 0 or self.windows == MOST_WINDOWS:
            seconds.clear()
        elif self.profiler is not None and len(seconds) == self.wanted:
            self.stop(and_write=True)
            self.windows += 1
            self.recorded_seconds = statistics.median(seconds)
            third = max(1, len(seconds) // 3)
            self.reopen_if(is_colder(max(seconds[:-third], default=0), max(seconds[-third:])))
            seconds.clear()
        elif self.profiler is None and len(seconds) == STEPS_TO_COMPARE:
            self.reopen_if(is_colder(self.recorded_seconds / PROFILER_SLOWDOWN, statistics.median(seconds)))
            seconds.clear()

    def reopen_if(self, was_cold: bool) -> None:
        # After a start file, the warm-up is over.
        if was_cold and self.windows < MOST_WINDOWS and not self.start_file:
            self.opens_at = self.records_from = self.steps
        elif self.log is not None:
            self.log.write(recorded=True)

    def write_what_there_is(self) -> None:
        """A window that was cut short must not replace one that is whole."""
        self.stop(and_write=self.windows == 0 or len(self.seconds) >= self.wanted // 2)

    def write_before_any_end(self) -> None:
        atexit.register(attempt, "recording failed", self.write_what_there_is)
        before_leaving_abruptly("recording failed", self.write_what_there_is)
        thread_class: Any = threading.Thread
        run_thread = thread_class._bootstrap_inner

        def run_and_write(thread: threading.Thread) -> None:
            run = thread.run

            def run_to_the_end() -> None:
                try:
                    run()
                finally:
                    del thread.run
                    attempt("recording failed", self.write_what_there_is)

            thread.run = run_to_the_end  # type: ignore[method-assign]
            run_thread(thread)

        start_thread = thread_class.start

        def make_way_and_start(thread: threading.Thread) -> None:
            if not thread.daemon:  # as those of progress bars and loaders are
                attempt("recording failed", self.expect_steps_elsewhere)
            start_thread(thread)

        thread_class._bootstrap_inner, thread_class.start = run_and_write, make_way_and_start

    def give_way_to_other_profilers(self) -> None:
        """A process can have only one, and the program's own must not fail on account of ours."""
        legacy = self.torch.autograd.profiler

        def step_aside() -> None:
            self.stop(and_write=False)
            self.is_over = True
            if self.log is not None:
                self.log.write(recorded=True)

        def giving_way(function: Callable[..., Any]) -> Callable[..., Any]:
            def call(*arguments: Any, **keywords: Any) -> Any:
                if not self.is_starting:
                    attempt("recording failed", step_aside)
                return function(*arguments, **keywords)

            return call

        legacy._prepare_profiler = giving_way(legacy._prepare_profiler)
        legacy._enable_profiler = giving_way(legacy._enable_profiler)
