"""Layers that the backbones and the fusion modules share."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def conv(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, size, stride, (size - stride + 1) // 2)
    nn.init.kaiming_normal_(layer.weight, 0.6)
    return layer


def silent(inputs: int, outputs: int, size: int = 1) -> nn.Conv2d:
    """A convolution that starts at zero."""
    layer = conv(inputs, outputs, size)
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def leaky(x: Tensor) -> Tensor:
    return F.leaky_relu(x, 0.2)


def resized(x: Tensor, size: Sequence[int]) -> Tensor:
    return x if x.shape[2:] == tuple(size) else F.interpolate(x, tuple(size), mode="bilinear")


def dilated(masks: Tensor, pixels: int) -> Tensor:
    return F.max_pool2d(masks, 2 * pixels + 1, 1, pixels)


def displaced(x: Tensor, flow: Tensor) -> Tensor:
    """(N, C, H, W) read at each pixel plus its (N, 2, H, W) flow, x first and in pixels."""
    height, width = x.shape[2:]
    columns, rows = (torch.arange(side, device=x.device) for side in (width, height))
    across, down = flow.float().unbind(1)
    grid = torch.stack([(across + columns) * (2 / (width - 1)) - 1, (down + rows[:, None]) * (2 / (height - 1)) - 1], 3)
    return F.grid_sample(x.float(), grid.clamp(-1, 1), align_corners=True)  # MPS has long lacked border padding


class Norm(nn.Module):
    """Over space, as the papers have it; or over channels, which treats a crop and a whole picture alike."""

    def __init__(self, local: bool) -> None:
        super().__init__()
        self.local = local

    def forward(self, x: Tensor) -> Tensor:
        if self.local:
            return F.layer_norm(x.movedim(1, 3), x.shape[1:2]).movedim(3, 1)
        return F.instance_norm(x)


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = conv(width, width), silent(width, width, 3)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(leaky(self.first(leaky(x))))


class ResNet(nn.Module):
    """Gives features at each width: the first at 1/`stride` of the input's size, and each next at half of that."""

    def __init__(self, inputs: int, widths: Sequence[int], stride: int = 1) -> None:
        super().__init__()
        halvings = (nn.Sequential(conv(a, b, 3, 2), Residual(b)) for a, b in itertools.pairwise(widths))
        self.stages = nn.ModuleList([conv(inputs, widths[0], stride if stride > 1 else 3, stride), *halvings])

    def forward(self, x: Tensor) -> list[Tensor]:
        return [x := stage(x) for stage in self.stages]


class UNet(nn.Module):
    """A `ResNet` whose coarse features flow back into the fine ones, over additive skips."""

    def __init__(self, inputs: int, widths: Sequence[int], stride: int = 1) -> None:
        super().__init__()
        self.down, self.middle = ResNet(inputs, widths, stride), Residual(widths[-1])
        self.narrow = nn.ModuleList(conv(b, a, 1) for a, b in itertools.pairwise(widths))
        self.up = nn.ModuleList(conv(width, width) for width in widths[:-1])

    def forward(self, x: Tensor) -> list[Tensor]:
        features = self.down(x)
        features[-1] = self.middle(features[-1])
        for level in reversed(range(len(self.up))):
            coarse = resized(self.narrow[level](leaky(features[level + 1])), features[level].shape[2:])
            features[level] = features[level] + self.up[level](leaky(features[level] + coarse))
        return features
