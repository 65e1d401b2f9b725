"""Uploads tensors without waiting for the GPU's other work, for the switch pinned_memory."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from .imports import after_import
from .patches import compiling_test

# The driver buffers a smaller upload itself, and a larger one would keep too much memory pinned.
SIZES_WORTH_PINNING = range(1 << 20, 1 << 27)


class Uploads:
    """non_blocking=True cannot be forced on a program. It may write to the tensor as soon as it has asked for the
    upload, or read the result on any stream.

    So the upload goes on a stream of its own, and the program waits for that stream alone. The data has arrived when
    the call returns, as it always had, while the GPU goes on with the work that it was given.
    """

    def __init__(self, torch: Any, on_effect: Callable[[], None]) -> None:
        self.torch = torch
        self.on_effect = on_effect
        self.stream_for = functools.lru_cache(None)(torch.cuda.Stream)  # of a device
        self.batch: list[Any] = []  # the tensors of the latest one that a loader gave

    def install(self) -> None:
        iterator_class = self.torch.utils.data.dataloader._BaseDataLoaderIter
        take = iterator_class.__next__

        def take_batch(iterator: Any) -> Any:
            self.batch = []
            data = take(iterator)
            parts = self.torch.utils._pytree.tree_flatten(data)[0]
            self.batch = [part for part in parts if isinstance(part, self.torch.Tensor)]
            return data

        iterator_class.__next__ = take_batch
        tensor_class = self.torch.Tensor
        tensor_class.to = self.changed(tensor_class.to, always_uploads=False)
        tensor_class.cuda = self.changed(tensor_class.cuda, always_uploads=True)

    def can_go_aside(self, tensor: Any) -> bool:
        torch = self.torch
        is_plain = type(tensor) is torch.Tensor and tensor.is_cpu and tensor.layout == torch.strided
        if not is_plain or tensor.requires_grad or tensor.is_nested or torch.jit.is_tracing():
            return False
        if not torch.cuda.is_initialized() or torch.cuda.is_current_stream_capturing():
            return False
        # A buffer that the program has pinned itself may still be waiting for a download on the program's stream.
        return not tensor.is_pinned() or any(part is tensor or part is tensor._base for part in self.batch)

    def upload_aside(self, tensor: Any, target: Any, move: Callable[[Any], Any]) -> Any:
        torch = self.torch
        if tensor.numel() * tensor.element_size() in SIZES_WORTH_PINNING:
            tensor = tensor.pin_memory()
        stream = self.stream_for(torch.cuda._utils._get_device_index(target, optional=True))
        with torch.cuda.stream(stream):
            uploaded = move(tensor)
        stream.synchronize()
        # Or its memory could go to the next upload while the program's kernels still read it.
        uploaded.record_stream(torch.cuda.current_stream(stream.device))
        self.on_effect()
        return uploaded

    def changed(self, move: Callable[..., Any], always_uploads: bool) -> Callable[..., Any]:
        is_compiling, device_class = compiling_test(self.torch), self.torch.device

        def upload(tensor: Any, *arguments: Any, **keywords: Any) -> Any:
            target = arguments[0] if arguments else keywords.get("device")
            names_a_gpu = isinstance(target, (str, device_class)) and str(target).startswith("cuda")
            is_upload = always_uploads or names_a_gpu or type(target) is int
            if not is_upload or is_compiling() or not self.can_go_aside(tensor):
                return move(tensor, *arguments, **keywords)
            return self.upload_aside(tensor, target, lambda source: move(source, *arguments, **keywords))

        # Dynamo cannot read a call of `move`, so it is told to take this function whole.
        after_import("torch._dynamo", lambda dynamo: dynamo.allow_in_graph(upload), "torch.compile may fail")
        return upload
