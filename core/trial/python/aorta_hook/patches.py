"""The few places in PyTorch at which the step finder is told what the program does.

They must stay out of the way of PyTorch's compilers and tracers, which read or record the Python that they meet:

- While Dynamo reads a wrapper, `is_compiling` is true, and the wrapper does nothing but call on.
- Dynamo is told never to compile a wrapper as a function of its own.
- In code that runs between compiled graphs, under torch.jit.trace, or while a graph is captured, nothing is reported.
"""

from __future__ import annotations

import functools
import threading
import weakref
from collections.abc import Callable
from types import CodeType
from typing import TYPE_CHECKING, Any

from .imports import after_import, attempt

if TYPE_CHECKING:
    from .steps import StepFinder

CONSEQUENCE = "no further steps will be found"


def hide_from_dynamo(code: CodeType) -> None:
    after_import("torch._dynamo", lambda dynamo: dynamo.eval_frame.skip_code(code), CONSEQUENCE)


def compiling_test(torch: Any) -> Any:
    """Dynamo knows these functions by identity. The second is for PyTorch before 2.3."""
    return getattr(getattr(torch, "compiler", None), "is_compiling", None) or torch._utils.is_compiling


class ThreadState(threading.local):
    is_in_a_call = False  # of a model, a compiled function or a graph
    is_in_a_request = False
    is_in_an_optimizer = False


class Patches:
    def __init__(self, torch: Any, finder: StepFinder) -> None:
        self.torch = torch
        self.finder = finder
        self.thread = ThreadState()
        self.is_broken = False
        self.is_compiling = compiling_test(torch)
        self.swap_dynamo_callback = torch._C._dynamo.eval_frame.set_eval_frame
        self.wrappers: set[Any] = set()  # their code

    def install(self) -> None:
        self.report = self.hidden_from_dynamo(self.make_report())
        self.watch_optimizers()
        self.watch_modules()
        self.watch_compiled_functions()
        self.torch.cuda.CUDAGraph.replay = self.as_a_call(self.torch.cuda.CUDAGraph.replay, "a captured graph", True)

    def hidden_from_dynamo(self, wrapper: Callable[..., Any]) -> Callable[..., Any]:
        code = wrapper.__code__
        if code not in self.wrappers:
            self.wrappers.add(code)
            hide_from_dynamo(code)
        return wrapper

    def make_report(self) -> Callable[..., None]:
        torch = self.torch

        def report(event: Callable[..., None], *arguments: Any) -> None:
            callback = self.swap_dynamo_callback(None)
            try:
                if callback is not None or self.is_broken or torch._C._get_tracing_state():
                    return
                if not (torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing()):
                    self.is_broken = not attempt(CONSEQUENCE, event, *arguments)
            finally:
                self.swap_dynamo_callback(callback)

        return report

    def watch_optimizers(self) -> None:
        """Outside the range that PyTorch puts around a step, where its own hooks are not."""
        optimizer_class = self.torch.optim.Optimizer
        add_range = optimizer_class.profile_hook_step
        is_compiling, thread = self.is_compiling, self.thread

        def add_range_and_report(step: Callable[..., Any]) -> Callable[..., Any]:
            self.finder.has_optimizer = True
            ranged = add_range(step)

            @functools.wraps(step)
            def reporting(optimizer: Any, *arguments: Any, **keywords: Any) -> Any:
                if is_compiling() or thread.is_in_an_optimizer:
                    return ranged(optimizer, *arguments, **keywords)
                thread.is_in_an_optimizer = True
                try:
                    result = ranged(optimizer, *arguments, **keywords)
                finally:
                    thread.is_in_an_optimizer = False
                self.report(self.finder.optimizer_stepped, optimizer)
                return result

            return self.hidden_from_dynamo(reporting)

        optimizer_class.profile_hook_step = staticmethod(add_range_and_report)

    def watch_modules(self) -> None:
        """Module.__call__ goes through `_compiled_call_impl` if there is one. Unlike a hook or a patch of __call__,
        that is not seen by Dynamo, and is not saved or copied with a model.

        A class that is met inside another call, or has no parameters, is never watched again. So only the outermost
        model pays for this, once for each call.
        """
        module_class = self.torch.nn.Module
        is_compiling, thread = self.is_compiling, self.thread
        outermost: set[type] = {self.torch.nn.Sequential}

        latest: weakref.ref[Any] | None = None  # a model, which need not be looked into again
        name = ""

        def take_call(module: Any, inputs: Any) -> None:
            nonlocal latest, name
            if latest is None or latest() is not module:
                if next(module.parameters(), None) is None:
                    return
                outermost.add(type(module))
                latest, name = weakref.ref(module), type(getattr(module, "_orig_mod", module)).__name__
            self.finder.called(module, name, inputs)

        def call(module: Any, *arguments: Any, **keywords: Any) -> Any:
            if is_compiling():
                return module._call_impl(*arguments, **keywords)
            if thread.is_in_a_call:
                if type(module) not in outermost:
                    type(module)._compiled_call_impl = None
                return module._call_impl(*arguments, **keywords)
            self.report(take_call, module, (*arguments, keywords))
            thread.is_in_a_call = type(module) in outermost
            try:
                return module._call_impl(*arguments, **keywords)
            finally:
                thread.is_in_a_call = False

        if not hasattr(module_class, "_compiled_call_impl"):  # PyTorch 2.0
            module_class.__call__ = lambda module, *a, **k: (module._compiled_call_impl or module._call_impl)(*a, **k)
        module_class._compiled_call_impl = self.hidden_from_dynamo(call)

        has_parameters = False

        def note_parameter(*_: Any) -> None:
            nonlocal has_parameters
            if not has_parameters and not is_compiling():
                has_parameters = True
                self.report(self.finder.model_is_being_built)

        self.torch.nn.modules.module.register_module_parameter_registration_hook(note_parameter)

    def as_a_call(self, function: Callable[..., Any], name: str, is_method: bool = False) -> Callable[..., Any]:
        is_compiling, thread = self.is_compiling, self.thread

        @functools.wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Any:
            if is_compiling() or thread.is_in_a_call:
                return function(*arguments, **keywords)
            self.report(self.finder.called, arguments[0] if is_method else function, name, (*arguments, keywords))
            thread.is_in_a_call = True
            try:
                return function(*arguments, **keywords)
            finally:
                thread.is_in_a_call = False

        return self.hidden_from_dynamo(call)

    def watch_compiled_functions(self) -> None:
        """A compiled module is a module, and is watched as one."""
        compile_function = self.torch.compile

        @functools.wraps(compile_function)
        def compile_and_watch(model: Any = None, **options: Any) -> Any:
            compiled = compile_function(model, **options)
            if self.is_compiling() or model is None or type(compiled) is not type(compile_and_watch):
                return compiled
            return self.as_a_call(compiled, f"{getattr(model, '__name__', 'a compiled function')}()")

        self.torch.compile = self.hidden_from_dynamo(compile_and_watch)

    def watch_requests(self, model_class: Any) -> None:
        generate = getattr(model_class, "generate", None)
        if generate is None or getattr(generate, "__code__", None) in self.wrappers:
            return
        is_compiling, thread = self.is_compiling, self.thread

        @functools.wraps(generate)
        def request(model: Any, *arguments: Any, **keywords: Any) -> Any:
            if is_compiling() or thread.is_in_a_request:
                return generate(model, *arguments, **keywords)
            self.report(self.finder.request_began, model)
            thread.is_in_a_request = True
            try:
                answer = generate(model, *arguments, **keywords)
            finally:
                thread.is_in_a_request = False
            self.report(self.finder.request_ended, answer)
            return answer

        model_class.generate = self.hidden_from_dynamo(request)
