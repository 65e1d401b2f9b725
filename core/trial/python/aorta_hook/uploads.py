"""Uploads tensors without waiting for the GPU's other work, for the switch pinned_memory."""

from __future__ import annotations

import functools
import itertools
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from .imports import after_import
from .patches import compiling_test

# The driver buffers a smaller upload itself, and a larger one would keep too much memory pinned.
SIZES_WORTH_PINNING = range(1 << 20, 1 << 27)
# A batch can be any object, so only this much of it is searched for tensors.
MOST_PARTS = 32
MOST_LEVELS = 3


def parts_of(batch: Any, levels: int = MOST_LEVELS) -> Iterator[Any]:
    yield batch
    if levels > 0 and isinstance(batch, (tuple, list, Mapping)):
        for part in itertools.islice(batch.values() if isinstance(batch, Mapping) else batch, MOST_PARTS):
            yield from parts_of(part, levels - 1)


class Uploads:
    """non_blocking=True cannot be forced on a program. It may write to the tensor as soon as it has asked for the
    upload, or read the result on any stream.

    So the upload goes on a stream of its own, and the program waits for that stream alone. The data has arrived when
    the call returns, as it always had, while the GPU goes on with the work that it was given.

    A program that copies without waiting itself may count on an upload to wait for those copies. It is left alone.
    """

    def __init__(self, torch: Any, on_effect: Callable[[], None]) -> None:
        self.torch = torch
        self.on_effect = on_effect
        self.stream_for = functools.lru_cache(None)(torch.cuda.Stream)  # of a device
        self.batch: list[tuple[Any, int]] = []  # weak references to a loader's latest tensors, with their versions
        self.program_does_not_wait = False

    def install(self) -> None:
        iterator_class = self.torch.utils.data.dataloader._BaseDataLoaderIter
        take = iterator_class.__next__

        def take_batch(iterator: Any) -> Any:
            data = take(iterator)
            tensors = [part for part in parts_of(data) if self.is_plain(part) and not part.is_inference()]
            self.batch = [(weakref.ref(tensor), tensor._version) for tensor in tensors]
            return data

        iterator_class.__next__ = take_batch
        tensor_class = self.torch.Tensor
        tensor_class.to = self.going_aside(tensor_class.to, always_uploads=False)
        tensor_class.cuda = self.going_aside(tensor_class.cuda, always_uploads=True)
        # The parameters of a lazy module refuse all other methods.
        self.torch.nn.parameter.UninitializedTensorMixin._allowed_methods += [tensor_class.to, tensor_class.cuda]

    def is_plain(self, tensor: Any) -> bool:
        torch = self.torch
        if type(tensor) is not torch.Tensor or not tensor.is_cpu or tensor.layout != torch.strided:
            return False
        is_special = tensor.requires_grad or tensor.is_nested or tensor.is_quantized
        return not is_special and not torch._C._functorch.is_functorch_wrapped_tensor(tensor)

    def is_ready(self, tensor: Any) -> bool:
        """Whether no download can still be writing to it. That is so if it is not pinned, or if it is a loader's batch
        that the program has not changed."""
        whole = tensor if tensor._base is None else tensor._base
        versions = (version for part, version in self.batch if part() is tensor or part() is whole)
        return any(version == tensor._version for version in versions) or not tensor.is_pinned()

    def device_for(self, tensor: Any, target: Any) -> int | None:
        """The GPU to upload to, or None if the upload must be left as it is, as on any stream but the default one."""
        cuda = self.torch.cuda
        if self.program_does_not_wait or not cuda.is_initialized():
            return None
        if not self.is_plain(tensor) or self.torch.jit.is_tracing():
            return None
        device: int = cuda._utils._get_device_index(target, optional=True)
        return device if cuda.current_stream(device) == cuda.default_stream(device) and self.is_ready(tensor) else None

    def upload_aside(self, tensor: Any, device: int, move: Callable[[Any], Any]) -> Any:
        torch = self.torch
        if tensor.numel() * tensor.element_size() in SIZES_WORTH_PINNING and not tensor.is_pinned():
            tensor = torch.empty_like(tensor, pin_memory=True).copy_(tensor)
        stream = self.stream_for(device)
        with torch.cuda.stream(stream):
            uploaded = move(tensor)
        stream.synchronize()
        # Or its memory could go to the next upload while the program's kernels still read it.
        uploaded.record_stream(torch.cuda.default_stream(device))
        self.on_effect()
        return uploaded

    def note_a_move_without_waiting(self, tensor: Any, moved: Any) -> None:
        if tensor.is_cpu != moved.is_cpu and (moved.is_cpu or (self.is_plain(tensor) and tensor.is_pinned())):
            self.program_does_not_wait = True

    def going_aside(self, move: Callable[..., Any], always_uploads: bool) -> Callable[..., Any]:
        is_compiling, device_class = compiling_test(self.torch), self.torch.device

        @functools.wraps(move)
        def upload(tensor: Any, /, *arguments: Any, **keywords: Any) -> Any:
            if is_compiling():
                return move(tensor, *arguments, **keywords)
            target = arguments[0] if arguments else keywords.get("device")
            names_a_gpu = isinstance(target, (str, device_class)) and str(target).startswith("cuda")
            device = self.device_for(tensor, target) if always_uploads or names_a_gpu or type(target) is int else None
            if device is not None:
                return self.upload_aside(tensor, device, lambda source: move(source, *arguments, **keywords))
            moved = move(tensor, *arguments, **keywords)
            if keywords.get("non_blocking") or any(each is True for each in arguments):
                self.note_a_move_without_waiting(tensor, moved)
            return moved

        # Dynamo cannot read a call of `move`, so it is told to take this function whole.
        after_import("torch._dynamo", lambda dynamo: dynamo.allow_in_graph(upload), "torch.compile may fail")
        return upload
