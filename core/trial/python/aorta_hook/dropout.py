"""Makes dropout drop the same values under a switch as without it. Otherwise the losses could not be compared.

On a GPU, which values are dropped depends on their type, and on the kernel that does attention.
"""

from __future__ import annotations

import functools
from typing import Any


class Precision:
    was_lowered = False  # by a switch. A program that uses 16 bits of its own accord keeps its own kernels.


@functools.lru_cache
def keep_draws(torch: Any) -> None:
    functional = torch.nn.functional
    drop, attend = functional.dropout, functional.scaled_dot_product_attention

    def is_lowered() -> bool:
        return Precision.was_lowered and bool(torch.is_autocast_enabled())

    @functools.wraps(drop)
    def drop_from_32_bits(input: Any, p: float = 0.5, training: bool = True, inplace: bool = False) -> Any:
        if is_lowered() and input.dtype == torch.bfloat16 and training and p > 0 and not inplace:
            input = input.float()
        return drop(input, p, training, inplace)

    def attend_as_with_32_bits(
        query: Any, key: Any, value: Any, attn_mask: Any = None, dropout_p: float = 0, *arguments: Any, **keywords: Any
    ) -> Any:
        # torch.fx passes stand-ins that are no tensors.
        had_32_bits = isinstance(query, torch.Tensor) and (is_lowered() or query.dtype == torch.float32)
        if not had_32_bits or dropout_p == 0:
            return attend(query, key, value, attn_mask, dropout_p, *arguments, **keywords)
        # Once they are compiled, Hugging Face's models pass a mask whose strides the efficient kernel refuses.
        mask = attn_mask.contiguous() if attn_mask is not None and attn_mask.stride(-1) != 1 else attn_mask
        kernels = torch.nn.attention.SDPBackend
        with torch.nn.attention.sdpa_kernel([kernels.EFFICIENT_ATTENTION, kernels.MATH]):
            return attend(query, key, value, mask, dropout_p, *arguments, **keywords)

    # TorchScript gets the originals.
    vars(drop_from_32_bits)["__prepare_scriptable__"] = lambda: drop
    torch.jit._builtins._register_builtin(attend_as_with_32_bits, "aten::scaled_dot_product_attention")
    functional.dropout = drop_from_32_bits
    if hasattr(torch.nn, "attention"):  # from PyTorch 2.3
        functional.scaled_dot_product_attention = attend_as_with_32_bits
