"""The heads that turn DINOv2 features and pixels into parsing, joints and surface coordinates."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from manikin.core.parsing import Label, Part
from manikin.core.pose import Joint, mirror_order
from manikin.core.weights import Model
from manikin.core.window import Box, Window
from manikin.perception.backbone import PATCH, WIDTH, Backbone, attention, normalise

COLUMNS, ROWS = 18, 28
CROP = (16 * COLUMNS, 16 * ROWS)
LAYERS = (5, 9, 12)
OUTSIDE = 120
"""The grey that stands for whatever lies beyond the photo's edge."""
_ASPECTS = 0.45, 0.95
_STEPS = 16  # of a stored feature, per standard deviation
_ROUGH = 12, 19  # columns and rows


def crop_window(box: Box) -> Window:
    """The network's view of `box`, widened or heightened until it is not stretched too much."""
    width, height = box[1] - box[0]
    half = np.array([max(width, height * _ASPECTS[0]), max(height, width / _ASPECTS[1])]) / 2
    return Window(box.mean(0) + np.stack([-half, half]), CROP)


@torch.inference_mode()
def extract_features(backbone: Backbone, crops: np.ndarray, device: torch.device, rough: bool = False) -> Tensor:
    """(B, H, W, 3) crops -> (B, tokens, C) int8, which is how training caches them.

    `rough` ones are enlarged from a coarser grid, in under half the time. They still tell where a person is.
    """
    columns, rows = _ROUGH if rough else (COLUMNS, ROWS)
    small = np.stack([cv2.resize(c, (PATCH * columns, PATCH * rows), interpolation=cv2.INTER_AREA) for c in crops])
    layers = [x.float() for x in backbone(torch.from_numpy(small).to(device), LAYERS)]
    if rough:
        grids = (x.mT.unflatten(2, (rows, columns)) for x in layers)
        layers = [F.interpolate(grid, (ROWS, COLUMNS), mode="bilinear").flatten(2).mT for grid in grids]
    return (torch.cat([F.layer_norm(x, [WIDTH]) for x in layers], 2) * _STEPS).round().clamp(-127, 127).to(torch.int8)


@dataclass(frozen=True, kw_only=True)
class PerceptionConfig:
    width: int = 256
    """Of the transformer blocks, which see the whole crop at once."""
    blocks: int = 2
    decoder: tuple[int, ...] = (96, 48, 32)
    """Channels at 1/8, 1/4 and 1/2 of the crop's size."""


class Maps(NamedTuple):
    """Raw outputs for a crop of H by W."""

    matte: Tensor  # (B, 1, H, W) logit of being the person
    labels: Tensor  # (B, Label, H/2, W/2) logits
    parts: Tensor  # (B, Part, H/4, W/4) logits
    surface: Tensor  # (B, 3, H/4, W/4) along, cosine, sine
    heat: Tensor  # (B, J, H/8, W/8) logits over the crop
    depth: Tensor  # (B, J, H/8, W/8) metres, were the joint there
    in_frame: Tensor  # (B, J) logits
    person: Tensor  # (B,) logit that there is anybody
    front: Tensor  # (B,) logit that they face the camera

    def mirrored(self) -> "Maps":
        """The maps that the mirror image should give."""
        joints, sine = mirror_order(Joint), self.surface.new_tensor([1, 1, -1])[:, None, None]
        swapped = self.parts[:, mirror_order(Part)], self.surface * sine, self.heat[:, joints], self.depth[:, joints]
        matte, labels, parts, surface, heat, depth = (maps.flip(3) for maps in (self.matte, self.labels, *swapped))
        return Maps(matte, labels, parts, surface, heat, depth, self.in_frame[:, joints], self.person, self.front)


def _conv(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True))


def _double(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2, mode="nearest")


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.attend = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.think = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        query, key, value = self.attend(tokens).unflatten(2, (3, -1, 64)).permute(2, 0, 3, 1, 4)
        tokens = tokens + self.merge(attention(query, key, value))
        return tokens + self.think(tokens)


class PerceptionNet(Model):
    name = "perception"
    config_class = PerceptionConfig

    def __init__(self, config: PerceptionConfig) -> None:
        super().__init__(config)
        width, (eighth, quarter, half) = config.width, config.decoder
        self.embed = nn.Linear(len(LAYERS) * WIDTH, width)
        self.place = nn.Parameter(_waves(width))
        self.blocks = nn.Sequential(*(_Block(width) for _ in range(config.blocks)), nn.LayerNorm(width))
        self.overall = nn.Sequential(nn.Linear(2 * width, width), nn.GELU(), nn.Linear(width, len(Joint) + 2))
        self.stem = nn.ModuleList([_conv(3, 16, 2), _conv(16, quarter, 2), _conv(quarter, eighth, 2)])
        self.unfold = nn.Conv2d(width, 4 * eighth, 1)
        self.decode = nn.ModuleList([_conv(eighth, eighth), _conv(quarter, quarter), _conv(16, half)])
        self.narrow = nn.ModuleList([nn.Conv2d(eighth, quarter, 1), nn.Conv2d(quarter, 16, 1)])
        self.to_joints = nn.Conv2d(eighth, 2 * len(Joint), 1)
        self.to_surface = nn.Conv2d(quarter, len(Part) + 3, 1)
        self.to_coarse = nn.Conv2d(eighth, len(Label), 1)
        self.to_fine = nn.Conv2d(half, len(Label) + 4, 1)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, features: Tensor, crops: Tensor) -> Maps:
        """`features` from `extract_features`, and the (B, H, W, 3) uint8 crops that they came from."""
        tokens = self.blocks(self.embed(features / _STEPS) + self.place)
        overall = self.overall(torch.cat([tokens.mean(1), tokens.amax(1)], 1))
        edges = [normalise(crops)]
        for layer in self.stem:
            edges.append(layer(edges[-1]))
        grid = tokens.unflatten(1, (ROWS, COLUMNS)).permute(0, 3, 1, 2)
        eighth = F.pixel_shuffle(self.unfold(grid), 2) + edges[3]
        eighth = eighth + self.decode[0](eighth)
        quarter = _double(self.narrow[0](eighth)) + edges[2]
        quarter = quarter + self.decode[1](quarter)
        fine = self.to_fine(self.decode[2](_double(self.narrow[1](quarter)) + edges[1]))
        coarse = F.interpolate(self.to_coarse(eighth), scale_factor=4, mode="bilinear")
        parts, surface = self.to_surface(quarter).split([len(Part), 3], 1)
        heat, depth = self.to_joints(eighth).chunk(2, 1)
        matte, labels = F.pixel_shuffle(fine[:, -4:], 2), fine[:, :-4] + coarse
        return Maps(matte, labels, parts, surface, heat, depth / 4, overall[:, 2:], overall[:, 0], overall[:, 1])


def _waves(width: int) -> Tensor:
    """(tokens, width) sines of random direction, from which attention can learn left and right quickly."""
    places = torch.cartesian_prod(torch.arange(ROWS), torch.arange(COLUMNS)).float()
    return 0.5 * torch.sin(places @ (0.25 * torch.randn(2, width)) + 6.3 * torch.rand(width))
