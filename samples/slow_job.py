"""A small vision transformer with five ordinary mistakes. FIX="loader size" and so on mends those that it names."""

import os

import torch
from torch import Tensor, nn
from torch.nn import functional

FIX = os.environ.get("FIX", "").split()
WIDTH, HEADS, HIDDEN, CLASSES = 768, 12, 3072 if "size" in FIX else 3001, 100


class Pictures(torch.utils.data.Dataset):
    def __len__(self) -> int:
        return 1 << 20

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        noise = torch.randint(256, (3, 192, 192), dtype=torch.uint8, generator=torch.Generator().manual_seed(index))
        return noise, index % CLASSES


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.qkv = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH)
        self.mlp = nn.Sequential(nn.Linear(WIDTH, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, WIDTH))

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(self.norm(x)).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        if "attention" in FIX:
            mixed = functional.scaled_dot_product_attention(q, k, v)
        else:
            mixed = (q @ k.transpose(2, 3) / 8).softmax(-1) @ v
        return x + self.mlp(mixed.transpose(1, 2).flatten(2))


class Classifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed, self.head = nn.Linear(192, WIDTH), nn.Linear(WIDTH, CLASSES)
        self.blocks = nn.Sequential(*(Block() for _ in range(4)))

    def forward(self, pictures: Tensor) -> Tensor:
        return self.head(self.blocks(self.embed(pictures.view(len(pictures), -1, 192) / 255)).mean(1))


torch.manual_seed(0)
model = Classifier().cuda()
optimizer = torch.optim.AdamW(model.parameters(), 1e-4, **({"fused": True} if "adam" in FIX else {"foreach": False}))
loader = torch.utils.data.DataLoader(Pictures(), batch_size=64, num_workers=8 if "loader" in FIX else 0)
for pictures, labels in loader:
    with torch.autocast("cuda", torch.bfloat16):
        loss = functional.cross_entropy(model(pictures.cuda()), labels.cuda())
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    if "cache" not in FIX:
        torch.cuda.empty_cache()
