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

from . import dropout
from .imports import after_import
from .lines import is_users
from .patches import compiling_test

MOST_WORKERS = 8
MOST_BYTES_PINNED = 1 << 27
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
    """A loader's own batches are uploaded without waiting, and so is a pinned copy of any other small tensor.

    A buffer that the program has pinned itself is left alone, since it may write to that again.
    """
    batch: set[int] = set()
    is_compiling = compiling_test(torch)

    def pin(arguments: dict[str, Any]) -> None:
        arguments["pin_memory"] = torch.cuda.is_available()

    def remembering(take: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def take_batch(iterator: Any) -> Any:
            data = take(iterator)
            leaves = torch.utils._pytree.tree_flatten(data)[0]
            batch.clear()
            batch.update(id(leaf) for leaf in leaves if isinstance(leaf, torch.Tensor) and leaf.is_pinned())
            if batch:
                had_an_effect("pinned_memory")
            return data

        return take_batch

    def is_worth_pinning(tensor: Any) -> bool:
        return (
            type(tensor) is torch.Tensor
            and tensor.is_cpu
            and tensor.layout == torch.strided
            and not (tensor.requires_grad or tensor.is_nested)
            and 0 < tensor.numel() * tensor.element_size() <= MOST_BYTES_PINNED
            and torch.cuda.is_initialized()
            and not torch.cuda.is_current_stream_capturing()
            and not tensor.is_pinned()
        )

    def without_waiting(move: Callable[..., Any], always_uploads: bool) -> Callable[..., Any]:
        def upload(tensor: Any, *arguments: Any, **keywords: Any) -> Any:
            if is_compiling() or len(arguments) > 1:
                return move(tensor, *arguments, **keywords)
            target = arguments[0] if arguments else keywords.get("device")
            is_upload = always_uploads or (isinstance(target, (str, torch.device)) and str(target).startswith("cuda"))
            if id(tensor) in batch and tensor.is_pinned():
                keywords["non_blocking"] = True
            elif is_upload and is_worth_pinning(tensor):
                tensor, keywords["non_blocking"] = torch.empty_like(tensor, pin_memory=True).copy_(tensor), True
                had_an_effect("pinned_memory")
            return move(tensor, *arguments, **keywords)

        return upload

    change_arguments(torch.utils.data.DataLoader, pin)
    iterator_class = torch.utils.data.dataloader._BaseDataLoaderIter
    iterator_class.__next__ = remembering(iterator_class.__next__)
    torch.Tensor.to = without_waiting(torch.Tensor.to, always_uploads=False)
    torch.Tensor.cuda = without_waiting(torch.Tensor.cuda, always_uploads=True)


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


def replace_call(model: Any, call: Callable[..., Any]) -> None:
    """Unlike a hook or another forward(), this is left out of checkpoints, and of copies, which would otherwise run
    the live weights."""
    vars(model)["_compiled_call_impl"] = call


def torch_compile(torch: Any) -> None:
    def compile_model(model: Any) -> None:
        # PyTorch compiles nothing if the outermost function is its own, as that of a Sequential is.
        def forward(*arguments: Any, **keywords: Any) -> Any:
            return model._call_impl(*arguments, **keywords)

        is_compiled = hasattr(model, "_orig_mod") or vars(model).get("_compiled_call_impl")
        if not is_compiled and not isinstance(model, torch.jit.ScriptModule):
            dropout.keep_draws(torch)
            replace_call(model, torch.compile(forward, options={"fallback_random": True}))
            had_an_effect("torch_compile")

    if hasattr(torch.nn.Module, "compile"):  # from PyTorch 2.2
        before_the_first_call(torch, compile_model)


def mixed_precision(torch: Any) -> None:
    def widen(value: Any) -> Any:
        return value.float() if isinstance(value, torch.Tensor) and value.dtype == torch.bfloat16 else value

    def lower(model: Any) -> None:
        weight = next(model.parameters())
        if not weight.is_cuda or weight.dtype != torch.float32 or torch.is_autocast_enabled():
            return
        call = model._compiled_call_impl or model._call_impl

        def call_with_16_bits(*arguments: Any, **keywords: Any) -> Any:
            with torch.autocast("cuda", torch.bfloat16):
                output = call(*arguments, **keywords)
            return torch.utils._pytree.tree_map(widen, output)  # the rest of the program gets what it expects

        dropout.Precision.was_lowered = True
        dropout.keep_draws(torch)
        replace_call(model, call_with_16_bits)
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
