"""How much work a call of a model is given, judged by the shape of its first input."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

# Hugging Face's models take their inputs by name, in any order.
MAIN_INPUTS = ("input_ids", "pixel_values", "input_features", "input_values", "inputs_embeds")
MOST_PARTS = 8


def first_tensor(torch: Any, inputs: Any, depth: int = 3) -> Any:
    if isinstance(inputs, torch.Tensor):
        return inputs if inputs.dim() > 0 and not inputs.is_nested else None
    if depth == 0:
        return None
    if isinstance(inputs, (tuple, list)):
        parts = inputs[:MOST_PARTS]
    elif isinstance(inputs, Mapping):
        parts = [inputs[name] for name in MAIN_INPUTS if name in inputs] + list(inputs.values())[:MOST_PARTS]
    else:
        return None
    for each in parts:
        tensor = first_tensor(torch, each, depth - 1)
        if tensor is not None:
            return tensor
    return None


def replicas_of(torch: Any, model: Any) -> int:
    """Under data parallelism each rank has a batch of its own."""
    group = vars(model).get("process_group") if isinstance(model, torch.nn.Module) else None
    return int(group.size()) if group is not None else 1


class Work:
    """Items are the rows of the batches. Values are all the numbers in them, such as tokens or pixels."""

    def __init__(self) -> None:
        self.items = 0
        self.values = 0

    def add(self, tensor: Any, replicas: int = 1) -> None:
        if tensor is not None:
            self.items += tensor.shape[0] * replicas
            self.values += tensor.numel() * replicas
