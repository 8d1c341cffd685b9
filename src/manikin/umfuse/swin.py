"""A Swin transformer (Liu et al., 2021) with a UPer head (Xiao et al., 2018), for pictures of any size.

`transformers` has both, but takes longer to import than a whole job, and its head pools over the whole picture,
which a model that trains on crops has never seen.
"""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from manikin.umfuse.blocks import Norm, conv, resized
from manikin.umfuse.config import UMFuseConfig

_BINS = (1, 2, 3, 6)


class SwinBlock(nn.Module):
    """On (B, H, W, C). Windows are shifted by padding, which masks them just as rolling does."""

    def __init__(self, width: int, window: int, shift: int) -> None:
        super().__init__()
        self.window, self.shift, self.heads = window, shift, max(width // 32, 1)
        self.first, self.second = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))
        self.position = nn.Parameter(torch.zeros(self.heads, (2 * window - 1) ** 2))

    def _windows(self, x: Tensor) -> Tensor:
        """(B, H, W, C) -> (B, rows, columns, window ** 2, C)."""
        below, right = (-(side + self.shift) % self.window for side in x.shape[1:3])
        x = F.pad(x, (0, 0, self.shift, right, self.shift, below))
        return x.unflatten(2, (-1, self.window)).unflatten(1, (-1, self.window)).transpose(2, 3).flatten(3, 4)

    def _attend(self, x: Tensor) -> Tensor:
        (height, width), side = x.shape[1:3], self.window
        query, key, value = self._windows(self.qkv(x)).unflatten(4, (3, self.heads, -1)).permute(4, 0, 1, 2, 5, 3, 6)
        steps = torch.arange(side, device=x.device)
        places = (steps[:, None] * (2 * side - 1) + steps).flatten()
        padding = self._windows(x.new_ones(1, height, width, 1))[:, :, :, None, None, :, 0] - 1
        bias = self.position[:, places[:, None] - places + places[-1]] + 1e4 * padding
        mixed = (query @ key.mT * query.shape[-1] ** -0.5 + bias).softmax(-1).to(value.dtype) @ value
        mixed = mixed.transpose(3, 4).flatten(4).unflatten(3, (side, side)).transpose(2, 3).flatten(3, 4).flatten(1, 2)
        return self.out(mixed[:, self.shift : self.shift + height, self.shift : self.shift + width])

    def forward(self, x: Tensor) -> Tensor:
        x = x + self._attend(self.first(x))
        return x + self.mlp(self.second(x))


def _unit(inputs: int, outputs: int, size: int = 1) -> nn.Sequential:
    return nn.Sequential(conv(inputs, outputs, size), Norm(local=True), nn.ReLU())


class SwinUPer(nn.Module):
    """(B, inputs, h, w) cells -> (B, `head_width`, H / `fusion_stride`, W / `fusion_stride`)."""

    def __init__(self, inputs: int, config: UMFuseConfig) -> None:
        super().__init__()
        widths, head = [config.fusion_width << n for n in range(len(config.fusion_depths))], config.head_width
        strides = [config.fusion_stride // config.patch] + [2] * (len(widths) - 1)
        self.trained_side = config.side // config.patch
        self.merges = nn.ModuleList(
            nn.Sequential(conv(a, b, stride, stride), Norm(local=True))
            for (a, b), stride in zip(itertools.pairwise([inputs, *widths]), strides, strict=True)
        )
        self.stages = nn.ModuleList(
            nn.Sequential(*(SwinBlock(width, config.window, n % 2 * (config.window // 2)) for n in range(depth)))
            for width, depth in zip(widths, config.fusion_depths, strict=True)
        )
        self.pools = nn.ModuleList(_unit(widths[-1], head) for _ in _BINS)
        self.pooled = _unit(widths[-1] + len(_BINS) * head, head, 3)
        self.lateral = nn.ModuleList(_unit(width, head) for width in widths[:-1])
        self.smooth = nn.ModuleList(_unit(head, head, 3) for _ in widths[:-1])
        self.joined = _unit(len(widths) * head, head, 3)

    def forward(self, x: Tensor) -> Tensor:
        spans, features = [side / self.trained_side for side in x.shape[2:]], []
        for merge, stage in zip(self.merges, self.stages, strict=True):
            features.append(x := stage(merge(x).movedim(1, 3)).movedim(3, 1))
        # Bins keep the size that they had in training, however large the picture.
        grids = ([max(round(bins * span), 1) for span in spans] for bins in _BINS)
        whole = x.cpu() if x.is_mps else x  # which pools only by sizes that divide
        context = (
            pool(F.interpolate(whole, grid, mode="area").to(x.device))
            for pool, grid in zip(self.pools, grids, strict=True)
        )
        levels = [x := self.pooled(torch.cat([x, *(resized(bins, x.shape[2:]) for bins in context)], 1))]
        for lateral, smooth, finer in reversed(list(zip(self.lateral, self.smooth, features, strict=False))):
            x = lateral(finer) + resized(x, finer.shape[2:])
            levels.append(smooth(x))
        return self.joined(torch.cat([resized(level, x.shape[2:]) for level in levels], 1))
