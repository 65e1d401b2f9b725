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
        self.batch: list[tuple[Any, int]] = []  # the tensors that a loader gave last, with their versions then

    def install(self) -> None:
        iterator_class = self.torch.utils.data.dataloader._BaseDataLoaderIter
        take = iterator_class.__next__

        def take_batch(iterator: Any) -> Any:
            self.batch = []
            data = take(iterator)
            parts = self.torch.utils._pytree.tree_flatten(data)[0]
            self.batch = [(part, part._version) for part in parts if self.is_plain(part) and not part.is_inference()]
            return data

        iterator_class.__next__ = take_batch
        tensor_class = self.torch.Tensor
        tensor_class.to = self.going_aside(tensor_class.to, always_uploads=False)
        tensor_class.cuda = self.going_aside(tensor_class.cuda, always_uploads=True)

    def is_plain(self, tensor: Any) -> bool:
        torch = self.torch
        if type(tensor) is not torch.Tensor or not tensor.is_cpu or tensor.layout != torch.strided:
            return False
        is_special = tensor.requires_grad or tensor.is_nested or tensor.is_quantized
        return not is_special and not torch._C._functorch.is_functorch_wrapped_tensor(tensor)

    def is_ready(self, tensor: Any) -> bool:
        """A download may still be on its way into pinned memory. Not so into a batch that is as its loader gave it."""
        whole = tensor if tensor._base is None else tensor._base
        is_fresh = any((part is tensor or part is whole) and part._version == version for part, version in self.batch)
        return is_fresh or not tensor.is_pinned()

    def device_for(self, tensor: Any, target: Any) -> int | None:
        """Of an upload that can go aside. One on a stream of the program's own, or of a graph, is left as it is."""
        cuda = self.torch.cuda
        if not self.is_plain(tensor) or not cuda.is_initialized() or self.torch.jit.is_tracing():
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

    def going_aside(self, move: Callable[..., Any], always_uploads: bool) -> Callable[..., Any]:
        is_compiling, device_class = compiling_test(self.torch), self.torch.device

        def upload(tensor: Any, *arguments: Any, **keywords: Any) -> Any:
            target = arguments[0] if arguments else keywords.get("device")
            names_a_gpu = isinstance(target, (str, device_class)) and str(target).startswith("cuda")
            is_upload = always_uploads or names_a_gpu or type(target) is int
            device = self.device_for(tensor, target) if is_upload and not is_compiling() else None
            if device is None:
                return move(tensor, *arguments, **keywords)
            return self.upload_aside(tensor, device, lambda source: move(source, *arguments, **keywords))

        # Dynamo cannot read a call of `move`, so it is told to take this function whole.
        after_import("torch._dynamo", lambda dynamo: dynamo.allow_in_graph(upload), "torch.compile may fail")
        return upload
