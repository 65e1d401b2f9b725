"""Puts an NVTX range (ROCTx on ROCm) around every PyTorch operator and Triton launch of an unmodified program.

Python runs this file at start-up, because aorta puts its folder first on PYTHONPATH. Until the program imports one of
those libraries it loads no module and patches nothing, and whatever goes wrong here, the program goes on.
Under the collector torch, PyTorch's profiler records the operators itself, and aorta_torch.py is loaded instead.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any


def guarded(action: "Callable[..., None]") -> "Callable[..., None]":
    def attempt(*arguments: "Any") -> None:
        try:
            action(*arguments)
        except Exception as error:
            print(f"aorta operators: some will have no range: {error!r}", file=sys.stderr)

    return attempt


class OperatorRanges:
    """PyTorch's own NVTX mode. It holds for the thread that turns it on and for the backward passes of that thread."""

    def __init__(self, torch: "Any") -> None:
        import threading

        self.torch = torch
        self.profiler = torch.autograd.profiler
        self.enable = self.profiler._enable_profiler
        self.disable = self.profiler._disable_profiler
        self.settings: tuple[Any, ...] = ()
        self.this_thread = threading.local()

    def install(self) -> None:
        import atexit

        self.cover_new_threads()
        self.give_way_to_other_profilers()
        atexit.register(self.stop)
        os.register_at_fork(after_in_child=self.stop_for_good)
        # Not before the program uses the GPU: a range starts the profiler, which a process forked later cannot use.
        self.torch.cuda._lazy_call(guarded(self.begin))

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
            guarded(self.disable)()

    def stop_for_good(self) -> None:
        self.settings = ()
        self.stop()

    def cover_new_threads(self) -> None:
        import threading

        thread_class: Any = threading.Thread
        run_thread = thread_class._bootstrap_inner

        def run_with_ranges(thread: threading.Thread) -> None:
            guarded(self.start)()
            try:
                run_thread(thread)
            finally:
                self.stop()

        thread_class._bootstrap_inner = run_with_ranges

    def give_way_to_other_profilers(self) -> None:
        """A thread can have only one, and the program's own must not fail on account of ours."""

        def giving_way(function: "Callable[..., Any]") -> "Callable[..., Any]":
            def call(*arguments: "Any", **keywords: "Any") -> "Any":
                self.stop()
                self.this_thread.given_way = True
                return function(*arguments, **keywords)

            return call

        def disable_and_resume() -> "Any":
            result = self.disable()
            self.this_thread.given_way = False
            guarded(self.start)()
            return result

        self.profiler._prepare_profiler = giving_way(self.profiler._prepare_profiler)
        self.profiler._enable_profiler = giving_way(self.enable)
        self.profiler._disable_profiler = disable_and_resume


def mark_torch_operators(torch: "Any") -> None:
    OperatorRanges(torch).install()


def mark_triton_launches(jit: "Any") -> None:
    import functools

    launch = jit.JITFunction.run

    @functools.wraps(launch)
    def launch_in_range(kernel: "Any", *arguments: "Any", **keywords: "Any") -> "Any":
        torch = sys.modules.get("torch")
        if torch is None or not torch.cuda.is_initialized():
            return launch(kernel, *arguments, **keywords)
        torch.cuda.nvtx.range_push(f"triton.JITFunction.{kernel.fn.__name__}")
        try:
            return launch(kernel, *arguments, **keywords)
        finally:
            torch.cuda.nvtx.range_pop()

    jit.JITFunction.run = launch_in_range


def run_torch_profiler(torch: "Any") -> None:
    import runpy

    runpy.run_path(os.path.join(os.path.dirname(__file__), "aorta_torch.py"))["record"](torch)


class ImportWatcher:
    """A finder that finds nothing itself, and calls a function once its module has been loaded."""

    def __init__(self, actions: "dict[str, Callable[[Any], None]]") -> None:
        self.actions = actions

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        spec = self.ask_the_others(name, path) if name in self.actions else None
        if spec is None or not hasattr(spec.loader, "exec_module"):
            return spec
        loader: Any = spec.loader
        load = loader.exec_module

        def load_and_act(module: "ModuleType") -> None:
            load(module)
            if module.__name__ in self.actions:
                guarded(self.actions.pop(module.__name__))(module)

        guarded(setattr)(loader, "exec_module", load_and_act)
        return spec

    def ask_the_others(self, name: str, path: "Sequence[str] | None") -> "ModuleSpec | None":
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (finder.find_spec(name, path) for finder in later if hasattr(finder, "find_spec"))
        return next(filter(None, specs), None)


def run_the_sitecustomize_that_this_one_hides() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if "AORTA_TORCH_FOLDER" in os.environ:
    sys.meta_path.insert(0, ImportWatcher({"torch": run_torch_profiler}))
else:
    sys.meta_path.insert(0, ImportWatcher({"torch": mark_torch_operators, "triton.runtime.jit": mark_triton_launches}))
run_the_sitecustomize_that_this_one_hides()
