"""Runs torch.profiler in an unmodified program, for a window of steps. sitecustomize.py loads it after PyTorch.

A step ends when the first optimizer has stepped or, with no optimizer, begins when the first module is called. It is
not known in advance whether there will be steps, so recording starts at once, and starts over when the window opens.
"""

import atexit
import functools
import os
import socket
import sys
import threading
import warnings
import weakref
from collections.abc import Callable
from typing import Any

GPU_DRIVERS = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")


class Recorder:
    def __init__(self, torch: Any) -> None:
        self.torch = torch
        self.skip = int(os.environ["AORTA_TORCH_SKIP"])
        self.wanted = int(os.environ["AORTA_TORCH_STEPS"])
        self.is_compiling = getattr(getattr(torch, "compiler", None), "is_compiling", lambda: False)
        self.profiler: Any = None
        self.marker: Any = None
        self.thread: int | None = None  # a profiler belongs to the thread that started it
        self.is_over = False
        self.is_starting = False
        self.steps = 0
        self.pacer: Callable[[], Any] = lambda: None  # a weak reference to what marks the steps
        self.has_optimizer = False
        self.module_hook: Any = None

    def attempt(self, action: Callable[..., None], *arguments: Any) -> None:
        """Whatever goes wrong here, the program goes on."""
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                action(*arguments)
        except Exception as error:
            self.is_over = True
            print(f"aorta torch: recording failed: {error!r}", file=sys.stderr)

    def install(self) -> None:
        self.watch_optimizers()
        self.module_hook = self.torch.nn.modules.module.register_module_forward_pre_hook(self.see_first_module)
        self.give_way_to_other_profilers()
        atexit.register(self.attempt, self.save)
        os.register_at_fork(after_in_child=self.forget)
        leave = os._exit

        def save_and_leave(status: int) -> None:
            self.attempt(self.save)
            leave(status)

        os._exit = save_and_leave  # type: ignore[assignment]  # multiprocessing's children skip atexit
        if self.torch.cuda._is_compiled() and any(map(os.path.exists, GPU_DRIVERS)):
            # Not before the program uses the GPU: a process forked after the profiler has started cannot.
            self.torch.cuda._lazy_call(lambda: self.attempt(self.begin))
        else:
            self.begin()

    def forget(self) -> None:
        if self.profiler is not None:
            self.is_over = True
            self.thread = None

    def begin(self) -> None:
        if self.profiler is None and not self.is_over and threading.current_thread() is threading.main_thread():
            self.start()

    def start(self) -> None:
        self.profiler = self.torch.profiler.profile(record_shapes=os.environ["AORTA_TORCH_SHAPES"] == "1")
        self.thread = threading.get_ident()
        self.is_starting = True
        try:
            self.profiler.start()
        finally:
            self.is_starting = False
        distributed = self.torch.distributed
        if os.environ.get("RANK", "").isdigit() and not (distributed.is_available() and distributed.is_initialized()):
            self.profiler.add_metadata_json("distributedInfo", f'{{"rank": {int(os.environ["RANK"])}}}')

    def end_marker(self) -> None:
        if self.marker is not None:
            self.marker.__exit__(None, None, None)
            self.marker = None

    def stop(self) -> None:
        """This waits for the GPU, so the steps in a recording are whole."""
        self.end_marker()
        if self.profiler is not None and not self.is_over:
            self.profiler.stop()

    def save(self) -> None:
        if self.profiler is None or self.thread is None:
            return
        self.stop()
        self.is_over = True
        name = f"{socket.gethostname()}_{os.getpid()}.pt.trace.json"
        profiler, self.profiler = self.profiler, None
        profiler.export_chrome_trace(os.path.join(os.environ["AORTA_TORCH_FOLDER"], name))

    def next_step(self) -> None:
        cuda = self.torch.cuda
        if self.thread not in (None, threading.get_ident()) or (
            cuda.is_initialized() and cuda.is_current_stream_capturing()
        ):
            return
        self.end_marker()
        if self.wanted and self.steps == self.skip + self.wanted:
            self.stop()
            self.is_over = True
            return
        if self.profiler is None or (self.steps == self.skip and self.skip > 0):
            self.stop()
            self.start()
        self.marker = self.torch.profiler.record_function(f"ProfilerStep#{self.steps}")
        self.marker.__enter__()
        self.steps += 1

    def pace(self, source: Any) -> None:
        if not self.is_over and source is self.pacer():
            self.attempt(self.next_step)

    def watch_optimizers(self) -> None:
        """Outside the range that PyTorch puts around a step, where its own hooks are not."""
        optimizer = self.torch.optim.Optimizer
        add_range = optimizer.profile_hook_step

        def add_range_and_count(step: Callable[..., Any]) -> Callable[..., Any]:
            self.module_hook.remove()
            ranged = add_range(step)

            @functools.wraps(step)
            def counted(instance: Any, *arguments: Any, **keywords: Any) -> Any:
                result = ranged(instance, *arguments, **keywords)
                if not self.is_compiling():
                    if not self.has_optimizer or self.pacer() is None:
                        self.has_optimizer, self.pacer = True, weakref.ref(instance)
                    self.pace(instance)
                return result

            return counted

        optimizer.profile_hook_step = staticmethod(add_range_and_count)

    def see_first_module(self, module: Any, _inputs: Any) -> None:
        """Its class is patched, because a hook on the module itself would be saved and copied with it."""
        if self.is_compiling():
            return
        self.module_hook.remove()
        self.pacer = weakref.ref(module)
        call = type(module).__call__

        def counted(instance: Any, *arguments: Any, **keywords: Any) -> Any:
            if not self.is_compiling():
                self.pace(instance)
            return call(instance, *arguments, **keywords)

        type(module).__call__ = counted
        self.pace(module)

    def give_way_to_other_profilers(self) -> None:
        """A process can have only one, and the program's own must not fail on account of ours."""
        legacy = self.torch.autograd.profiler

        def step_aside() -> None:
            self.stop()
            self.is_over, self.profiler = True, None

        def giving_way(function: Callable[..., Any]) -> Callable[..., Any]:
            def call(*arguments: Any, **keywords: Any) -> Any:
                if not self.is_starting:
                    self.attempt(step_aside)
                return function(*arguments, **keywords)

            return call

        legacy._prepare_profiler = giving_way(legacy._prepare_profiler)
        legacy._enable_profiler = giving_way(legacy._enable_profiler)


def record(torch: Any) -> None:
    recorder = Recorder(torch)
    recorder.attempt(recorder.install)
