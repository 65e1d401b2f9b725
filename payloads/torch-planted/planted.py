"""A training loop with one slowdown planted in it, so that aorta's causes can be checked against a known answer.

clean    nothing                                   wait     sync: .item() after every layer
pageable copy: the batch is not pinned             tiny     launch: thousands of tiny kernels
bytes    copy: one more large upload               gather   kernel: one kernel reads scattered memory
loader   host: the DataLoader takes 25 ms a batch
"""

import argparse
import time

import torch

PLANTS = ("clean", "pageable", "bytes", "loader", "wait", "tiny", "gather")
ROWS, WIDTH, LAYERS = 8192, 2048, 24


class Batches:
    def __init__(self, plant: str, steps: int) -> None:
        batch = torch.randn(ROWS, WIDTH, dtype=torch.bfloat16)
        self.batch = batch if plant == "pageable" else batch.pin_memory()
        self.delay = 0.025 if plant == "loader" else 0
        self.steps = steps

    def __len__(self) -> int:
        return self.steps

    def __getitem__(self, _index: int) -> torch.Tensor:
        if self.delay:
            time.sleep(self.delay)
        return self.batch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("plant", choices=PLANTS)
    parser.add_argument("--steps", type=int, default=30)
    options = parser.parse_args()
    plant = options.plant

    layers = torch.nn.ModuleList(
        torch.nn.Linear(WIDTH, WIDTH, device="cuda", dtype=torch.bfloat16) for _ in range(LAYERS)
    )
    optimizer = torch.optim.SGD(layers.parameters(), lr=1e-4)
    table = torch.randn(1 << 27, device="cuda")
    rows = torch.randperm(1 << 27, device="cuda") if plant == "gather" else torch.arange(1 << 27, device="cuda")
    upload = torch.empty(1 << 28, dtype=torch.uint8, pin_memory=True) if plant == "bytes" else None
    counter = torch.zeros(1, device="cuda")

    marks = []
    for batch in torch.utils.data.DataLoader(Batches(plant, options.steps), batch_size=None):
        values = batch.to("cuda", non_blocking=True)
        if upload is not None:
            upload.to("cuda", non_blocking=True)
        table.gather(0, rows)
        for layer in layers:
            values = torch.nn.functional.gelu(layer(values))
            if plant == "wait":
                values[0, 0].item()
        for _ in range(4000 if plant == "tiny" else 0):
            counter.add_(1)
        optimizer.zero_grad()
        values.square().mean().backward()
        optimizer.step()
        marks.append(torch.cuda.Event(enable_timing=True))
        marks[-1].record()
    torch.cuda.synchronize()
    for earlier, later in zip(marks, marks[1:], strict=False):
        print(f"step_ms={earlier.elapsed_time(later):.3f}")


if __name__ == "__main__":
    main()
