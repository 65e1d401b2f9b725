"""Multiply two half-precision matrices with a Triton kernel whose tiling is given, check the product, and time it."""

import argparse
import sys

try:
    import torch
    import triton
    import triton.language as tl
except ImportError:
    print("PyTorch or Triton is not installed, so no GPU can be used", file=sys.stderr)
    sys.exit(2)

SIZE = 4096
LAUNCHES = 50


@triton.jit
def multiply(
    left: tl.tensor,
    right: tl.tensor,
    out: tl.tensor,
    size: tl.constexpr,
    m: tl.constexpr,
    n: tl.constexpr,
    k: tl.constexpr,
    group: tl.constexpr,
) -> None:
    # Tiles are taken a few rows at a time, so that neighbours find each other's inputs in the L2 cache.
    tile, in_group = tl.program_id(0), group * (size // n)
    rows = (tile // in_group * group + tile % group) * m + tl.arange(0, m)
    columns = tile % in_group // group * n + tl.arange(0, n)
    total = tl.zeros((m, n), dtype=tl.float32)
    for start in range(0, size, k):
        inner = start + tl.arange(0, k)
        a = tl.load(left + rows[:, None] * size + inner[None, :])
        b = tl.load(right + inner[:, None] * size + columns[None, :])
        total = tl.dot(a, b, total)
    tl.store(out + rows[:, None] * size + columns[None, :], total.to(tl.float16))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("m", "n", "k", "group", "num_warps", "num_stages"):
        parser.add_argument(name, type=int)
    tiling = vars(parser.parse_args())
    if not torch.cuda.is_available():
        print("no GPU is available, and this payload does not run on the CPU", file=sys.stderr)
        return 2
    left, right, out = (torch.randn(SIZE, SIZE, device="cuda", dtype=torch.float16) for _ in range(3))
    launch = multiply[(SIZE // tiling["m"] * (SIZE // tiling["n"]),)]
    launch(left, right, out, SIZE, **tiling)
    is_right = torch.allclose(out, left @ right, atol=0.25, rtol=0.01)
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    for _ in range(LAUNCHES):
        launch(left, right, out, SIZE, **tiling)
    end.record()
    end.synchronize()
    print(f"tflops={2e-9 * SIZE**3 * LAUNCHES / start.elapsed_time(end):.2f}")
    print("PASS" if is_right else "FAIL")
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
