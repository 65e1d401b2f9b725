"""The switches that change how a PyTorch program runs. core/recipe/switches.toml describes them.

Each says when it first changes something, so that one with no effect is not taken for one that gains nothing.
"""

from __future__ import annotations

import collections
import functools
import gc
import inspect
import os
import random
import sys
from collections.abc import Callable
from typing import Any

from . import model_calls
from .imports import after_import
from .lines import is_users
from .uploads import Uploads

MOST_WORKERS = 8
PREFIX = "AORTA_SWITCH_"


@functools.lru_cache
def had_an_effect(switch: str) -> None:
    if "AORTA_ARTIFACT_DIR" in os.environ:
        with open(os.path.join(os.environ["AORTA_ARTIFACT_DIR"], f".switched-{switch}"), "w"):
            pass


def skipped_in_loops(function: Callable[..., Any], switch: str) -> Callable[..., Any]:
    """The first call on a line may be what makes room for the training. A library's calls are left alone."""
    calls: collections.Counter[object] = collections.Counter()

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        caller = sys._getframe(1)
        calls[caller.f_code, caller.f_lineno] += 1
        if calls[caller.f_code, caller.f_lineno] == 1 or not is_users(caller.f_code):
            return function(*arguments, **keywords)
        had_an_effect(switch)
        return 0

    return call


def change_arguments(owner: Any, change: Callable[[dict[str, Any]], None]) -> None:
    """Lets `change` edit, by name, the arguments that the class is constructed with."""
    construct = owner.__init__
    names = list(inspect.signature(construct).parameters)[1:]

    @functools.wraps(construct)
    def construct_changed(self: Any, *arguments: Any, **keywords: Any) -> None:
        original = inspect.unwrap(construct).__code__
        if len(arguments) < original.co_argcount:
            keywords.update({names[at]: value for at, value in enumerate(arguments)})
            arguments = ()
            change(keywords)
        construct(self, *arguments, **keywords)

    owner.__init__ = construct_changed


def no_gc_collect(torch: Any) -> None:
    collect = gc.collect
    gc.collect = skipped_in_loops(collect, "no_gc_collect")
    # "from gc import collect" may have come before the import of PyTorch.
    script = vars(sys.modules["__main__"])
    script.update({name: gc.collect for name, value in script.items() if value is collect})


def no_empty_cache(torch: Any) -> None:
    torch.cuda.empty_cache = skipped_in_loops(torch.cuda.empty_cache, "no_empty_cache")


def loader_workers(torch: Any) -> None:
    def add_workers(arguments: dict[str, Any]) -> None:
        # Each worker would read the whole of an iterable dataset.
        if not arguments.get("num_workers") and not isinstance(
            arguments.get("dataset"), torch.utils.data.IterableDataset
        ):
            cores = len(os.sched_getaffinity(0)) // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
            arguments["num_workers"] = max(1, min(MOST_WORKERS, cores))
            had_an_effect("loader_workers")

    change_arguments(torch.utils.data.DataLoader, add_workers)


def pinned_memory(torch: Any) -> None:
    def pin(arguments: dict[str, Any]) -> None:
        arguments["pin_memory"] = torch.cuda.is_available()

    change_arguments(torch.utils.data.DataLoader, pin)
    Uploads(torch, lambda: had_an_effect("pinned_memory")).install()


def fused_optimizer(torch: Any) -> None:
    def fuse(arguments: dict[str, Any]) -> None:
        if not arguments.get("fused") and not arguments.get("differentiable"):
            arguments.update(fused=True, foreach=None)
            had_an_effect("fused_optimizer")

    for optimizer in (torch.optim.Adam, torch.optim.AdamW, torch.optim.SGD):
        if "fused" in inspect.signature(optimizer.__init__).parameters:
            change_arguments(optimizer, fuse)


def before_the_first_call(torch: Any, action: Callable[[Any], None]) -> None:
    """Of a model with parameters. By then the program has built it, and has made its own settings."""

    def act(model: Any, inputs: Any) -> None:
        if next(model.parameters(), None) is not None:
            handle.remove()
            action(model)

    handle = torch.nn.modules.module.register_module_forward_pre_hook(act)


def tf32(torch: Any) -> None:
    def allow(model: Any) -> None:
        if torch.cuda.is_initialized() and torch.get_float32_matmul_precision() == "highest":
            torch.set_float32_matmul_precision("high")
            had_an_effect("tf32")

    before_the_first_call(torch, allow)


def convolutions_of(torch: Any, model: Any) -> list[Any]:
    kinds = (torch.nn.Conv2d, torch.nn.ConvTranspose2d)
    return [each for each in model.modules() if isinstance(each, kinds)]


def channels_last(torch: Any) -> None:
    def turn(model: Any) -> None:
        for layer in convolutions_of(torch, model):
            if not layer.weight.is_contiguous(memory_format=torch.channels_last):
                had_an_effect("channels_last")
            layer.to(memory_format=torch.channels_last)

    before_the_first_call(torch, turn)


def convolution_search(torch: Any) -> None:
    def allow(model: Any) -> None:
        if torch.cuda.is_initialized() and convolutions_of(torch, model) and not torch.backends.cudnn.benchmark:
            torch.backends.cudnn.benchmark = True
            had_an_effect("convolution_search")

    before_the_first_call(torch, allow)


def torch_compile(torch: Any) -> None:
    def compile_model(model: Any) -> None:
        is_compiled = hasattr(model, "_orig_mod") or vars(model).get("_compiled_call_impl")
        if not is_compiled and not isinstance(model, torch.jit.ScriptModule):
            model_calls.compile_calls(torch, model)
            had_an_effect("torch_compile")

    if hasattr(torch.nn.Module, "compile"):  # from PyTorch 2.2
        before_the_first_call(torch, compile_model)


def mixed_precision(torch: Any) -> None:
    def lower(model: Any) -> None:
        weight = next(model.parameters())
        if weight.dtype == torch.float32 and not torch._C._is_any_autocast_enabled():
            model_calls.lower_precision(torch, model, weight.device.type)
            had_an_effect("mixed_precision")

    if hasattr(torch.nn.Module, "compile"):  # from PyTorch 2.2
        before_the_first_call(torch, lower)


def seed(torch: Any) -> None:
    """A program that seeds itself does so later, and wins."""
    rank = int(os.environ.get("RANK", 0))
    random.seed(rank)
    torch.manual_seed(rank)
    after_import("numpy.random", lambda generator: generator.seed(rank), "NumPy was not seeded")


SWITCHES = (
    no_gc_collect,
    no_empty_cache,
    loader_workers,
    pinned_memory,
    fused_optimizer,
    tf32,
    channels_last,
    convolution_search,
    torch_compile,
    mixed_precision,  # around the compiled model
)


def install(torch: Any) -> None:
    if "AORTA_TRYING" in os.environ:
        after_import("torch", seed, "the program was not seeded")
    for switch in SWITCHES:
        if os.environ.get(PREFIX + switch.__name__.upper()) == "1":
            after_import("torch", switch, f"the switch {switch.__name__} is off")
