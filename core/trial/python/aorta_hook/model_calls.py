"""Changes how one model is called: compiled, or with 16 bits. The model itself stays as it is, so its copies,
replicas, checkpoints and exports are those that the program would have made anyway."""

from __future__ import annotations

import dataclasses
import weakref
from collections.abc import Callable
from typing import Any

from . import dropout
from .patches import compiling_test, hide_from_dynamo

Call = Callable[..., Any]  # takes the module, and then its inputs


def change_calls(torch: Any, model: Any, change: Callable[[Call], Call]) -> None:
    """This is done during the model's first call, which goes on unchanged."""
    plain = type(model)._call_impl
    changed = change(plain)
    chosen = weakref.ref(model)
    is_compiling = compiling_test(torch)
    is_on = False

    def call(module: Any, *arguments: Any, **keywords: Any) -> Any:
        nonlocal is_on
        if is_compiling() or module is not chosen() or torch.jit.is_tracing():
            return plain(module, *arguments, **keywords)
        # Activation checkpointing repeats that first call in the backward pass, and must get the same.
        is_on = is_on or torch._C._current_graph_task_id() == -1
        return (changed if is_on else plain)(module, *arguments, **keywords)

    hide_from_dynamo(call.__code__)
    type(model)._call_impl = call


def compile_calls(torch: Any, model: Any) -> None:
    def compiled(call: Call) -> Call:
        # PyTorch compiles nothing if the outermost function is its own, as that of a Sequential is.
        def forward(module: Any, *arguments: Any, **keywords: Any) -> Any:
            return call(module, *arguments, **keywords)

        compiled_forward: Call = torch.compile(forward, options={"fallback_random": True})  # for dropout's draws
        torch._dynamo.config.skip_nnmodule_hook_guards = False  # or a hook that is added later would never run
        return compiled_forward

    dropout.keep_draws(torch)
    change_calls(torch, model, compiled)


def lower_precision(torch: Any, model: Any, device_type: str) -> None:
    def widen(value: Any) -> Any:
        """The rest of the program gets the types that it expects."""
        if isinstance(value, torch.Tensor):
            return value.float() if value.dtype == torch.bfloat16 else value
        is_a_record = dataclasses.is_dataclass(value) or isinstance(value, torch.distributions.Distribution)
        if is_a_record and not isinstance(value, type) and hasattr(value, "__dict__"):
            vars(value).update(torch.utils._pytree.tree_map(widen, vars(value)))
        return value

    def with_16_bits(call: Call) -> Call:
        def forward(module: Any, *arguments: Any, **keywords: Any) -> Any:
            if next(module.parameters()).dtype != torch.float32:  # the program has converted it since
                return call(module, *arguments, **keywords)
            with torch.autocast(device_type, torch.bfloat16):
                output = call(module, *arguments, **keywords)
            return torch.utils._pytree.tree_map(widen, output)

        return forward

    dropout.Precision.was_lowered = True
    dropout.keep_draws(torch)
    change_calls(torch, model, with_16_bits)
