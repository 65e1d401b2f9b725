"""Uploads tensors without waiting for them to arrive, for the switch pinned_memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .imports import after_import
from .patches import compiling_test

MOST_BYTES_PINNED = 1 << 27
# Up to this size, a copy on the host costs next to nothing.
MOST_BYTES_ALWAYS_COPIED = 1 << 22
BATCHES_TO_WATCH = 3


class Uploads:
    """The program may write to a tensor as soon as it has asked for the upload, so what goes up is a pinned copy.

    For a loader's large batch that copy would cost much of the gain. It is left out once a few batches have shown that
    the program does not write to them. A buffer that the program has pinned itself is uploaded as it always was.
    """

    def __init__(self, torch: Any, on_effect: Callable[[], None]) -> None:
        self.torch = torch
        self.on_effect = on_effect
        self.batch: dict[int, Any] = {}  # the pinned tensors of the latest one, by their ids
        self.uploaded: list[tuple[Any, int]] = []  # some of those, with their versions at that time
        self.batches = 0
        self.are_batches_written_to = False

    def install(self) -> None:
        iterator_class = self.torch.utils.data.dataloader._BaseDataLoaderIter
        take = iterator_class.__next__

        def take_batch(iterator: Any) -> Any:
            self.forget_batch()
            return self.remember_batch(take(iterator))

        iterator_class.__next__ = take_batch
        tensor_class = self.torch.Tensor
        tensor_class.to = self.without_waiting(tensor_class.to, always_uploads=False)
        tensor_class.cuda = self.without_waiting(tensor_class.cuda, always_uploads=True)

    def forget_batch(self) -> None:
        self.are_batches_written_to |= any(tensor._version != version for tensor, version in self.uploaded)
        self.batches += bool(self.uploaded)
        self.batch, self.uploaded = {}, []

    def remember_batch(self, data: Any) -> Any:
        leaves = self.torch.utils._pytree.tree_flatten(data)[0]
        self.batch = {id(leaf): leaf for leaf in leaves if isinstance(leaf, self.torch.Tensor) and leaf.is_pinned()}
        if self.batch:
            self.on_effect()
        return data

    def is_on_the_default_stream(self) -> bool:
        """On another, the wait may be all that keeps the default one from reading too early. Graphs use another."""
        cuda = self.torch.cuda
        if not cuda.is_initialized():
            return False
        device = cuda.current_device()
        return bool(cuda.current_stream(device) == cuda.default_stream(device))

    def source_for(self, tensor: Any) -> Any:
        """What can be uploaded in its place without waiting, or None."""
        torch = self.torch
        is_plain = type(tensor) is torch.Tensor and tensor.is_cpu and tensor.layout == torch.strided
        if not is_plain or tensor.requires_grad or tensor.is_nested or not self.is_on_the_default_stream():
            return None
        size = tensor.numel() * tensor.element_size()
        if id(tensor) not in self.batch:
            if tensor.is_pinned():
                return None
        elif size > MOST_BYTES_ALWAYS_COPIED and not tensor.is_inference():  # those have no version
            self.uploaded.append((tensor, tensor._version))
            if self.batches >= BATCHES_TO_WATCH and not self.are_batches_written_to:
                return tensor
        if not 0 < size <= MOST_BYTES_PINNED:
            return None
        self.on_effect()
        return torch.empty_like(tensor, pin_memory=True).copy_(tensor)

    def without_waiting(self, move: Callable[..., Any], always_uploads: bool) -> Callable[..., Any]:
        is_compiling, device_class = compiling_test(self.torch), self.torch.device

        def upload(tensor: Any, *arguments: Any, **keywords: Any) -> Any:
            target = arguments[0] if arguments else keywords.get("device")
            names_a_gpu = isinstance(target, (str, device_class)) and str(target).startswith("cuda")
            is_upload = always_uploads or names_a_gpu or type(target) is int
            # A second argument may be non_blocking itself.
            source = self.source_for(tensor) if is_upload and len(arguments) < 2 and not is_compiling() else None
            if source is None:
                return move(tensor, *arguments, **keywords)
            return move(source, *arguments, **{**keywords, "non_blocking": True})

        # Dynamo cannot read a call of `move`, so it is told to take this function whole.
        after_import("torch._dynamo", lambda dynamo: dynamo.allow_in_graph(upload), "torch.compile may fail")
        return upload
