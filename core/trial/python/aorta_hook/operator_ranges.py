"""Puts an NVTX range (ROCTx on ROCm) around every PyTorch operator and Triton launch, for --operators."""

from __future__ import annotations

import atexit
import functools
import os
import sys
import threading
from collections.abc import Callable
from typing import Any

from .imports import attempt

CONSEQUENCE = "some operators will have no range"


class OperatorRanges:
    """PyTorch's own NVTX mode. It holds for the thread that turns it on and for the backward passes of that thread."""

    def __init__(self, torch: Any) -> None:
        self.torch = torch
        self.profiler = torch.autograd.profiler
        self.enable = self.profiler._enable_profiler
        self.disable = self.profiler._disable_profiler
        self.settings: tuple[Any, ...] = ()
        self.this_thread = threading.local()

    def install(self) -> None:
        self.cover_new_threads()
        self.give_way_to_other_profilers()
        atexit.register(self.stop)
        os.register_at_fork(after_in_child=self.stop_for_good)
        # Not before the program uses the GPU: a range starts the profiler, which a process forked later cannot use.
        self.torch.cuda._lazy_call(lambda: attempt(CONSEQUENCE, self.begin))

    def begin(self) -> None:
        # The settings differ between versions, so emit_nvtx is asked for them. Its wait for the GPU is left out.
        originals = self.profiler._enable_profiler, self.torch.cuda.synchronize
        self.profiler._enable_profiler = lambda *settings: setattr(self, "settings", settings)
        self.torch.cuda.synchronize = lambda *_: None
        try:
            self.profiler.emit_nvtx().__enter__()
        finally:
            self.profiler._enable_profiler, self.torch.cuda.synchronize = originals
        self.start()

    def start(self) -> None:
        if (
            self.settings
            and not getattr(self.this_thread, "given_way", False)
            and not self.torch.autograd._profiler_enabled()
        ):
            self.enable(*self.settings)
            self.this_thread.on = True

    def stop(self) -> None:
        if getattr(self.this_thread, "on", False):
            self.this_thread.on = False
            attempt(CONSEQUENCE, self.disable)

    def stop_for_good(self) -> None:
        self.settings = ()
        self.stop()

    def cover_new_threads(self) -> None:
        thread_class: Any = threading.Thread
        run_thread = thread_class._bootstrap_inner

        def run_with_ranges(thread: threading.Thread) -> None:
            attempt(CONSEQUENCE, self.start)
            try:
                run_thread(thread)
            finally:
                self.stop()

        thread_class._bootstrap_inner = run_with_ranges

    def give_way_to_other_profilers(self) -> None:
        """A thread can have only one, and the program's own must not fail on account of ours."""

        def giving_way(function: Callable[..., Any]) -> Callable[..., Any]:
            def call(*arguments: Any, **keywords: Any) -> Any:
                self.stop()
                self.this_thread.given_way = True
                return function(*arguments, **keywords)

            return call

        def disable_and_resume() -> Any:
            result = self.disable()
            self.this_thread.given_way = False
            attempt(CONSEQUENCE, self.start)
            return result

        self.profiler._prepare_profiler = giving_way(self.profiler._prepare_profiler)
        self.profiler._enable_profiler = giving_way(self.enable)
        self.profiler._disable_profiler = disable_and_resume


def mark_triton_launches(jit: Any) -> None:
    launch = jit.JITFunction.run

    @functools.wraps(launch)
    def launch_in_range(kernel: Any, *arguments: Any, **keywords: Any) -> Any:
        torch = sys.modules.get("torch")
        if torch is None or not torch.cuda.is_initialized():
            return launch(kernel, *arguments, **keywords)
        torch.cuda.nvtx.range_push(f"triton.JITFunction.{kernel.fn.__name__}")
        try:
            return launch(kernel, *arguments, **keywords)
        finally:
            torch.cuda.nvtx.range_pop()

    jit.JITFunction.run = launch_in_range
