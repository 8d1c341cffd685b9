"""What a single-view re-posing network must offer to be fused. N counts every photo of every example."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from manikin.body.fusion import PAINT
from manikin.umfuse.config import UMFuseConfig

Blend = Callable[[Tensor], Tensor]
"""(N, C, h, w) features of each photo -> (B, C, h, w), by the retrieval map."""


class Cells(NamedTuple):
    """`Inputs` on the grid of the finest features, each (N, C, h, w)."""

    photo: Tensor
    fill: Tensor
    pose: Tensor
    target: Tensor


class Warping(NamedTuple):
    visible_flow: Tensor
    """(N, 2, H, W) from each target pixel to its source, in pixels."""
    invisible_flow: Tensor
    maps: list[Tensor]
    """Whatever else the backbone's own `draw` and losses need."""


def to_cells(pictures: Tensor, patch: int) -> Tensor:
    """(N, 3 or 4, H, W) pictures, centred on zero and folded into cells."""
    colour, matte = pictures[:, :3], pictures[:, 3:]
    centred = torch.cat([2 * colour - matte, matte], 1) if matte.numel() else 2 * colour - 1
    return for_convolution(F.pixel_unshuffle(centred, patch))


def for_convolution(x: Tensor) -> Tensor:
    """In the layout and precision that convolutions will want, so that joining maps is cheap."""
    kind = x.device.type
    dtype = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else x.dtype
    return x.to(dtype, memory_format=torch.channels_last)


class Backbone(nn.Module, ABC):
    flow: nn.Module
    """`Cells` -> `Warping`. It trains first, and all the rest is the generator."""

    def __init__(self, config: UMFuseConfig) -> None:
        super().__init__()
        self.outputs = PAINT if config.prior else 4

    @abstractmethod
    def draw(self, cells: Cells, warped: Cells, warping: Warping, blend: Blend, noise: Tensor) -> Tensor:
        """(B, outputs, H, W) paint for the prior's layers; or without a prior, the picture and its matte."""
