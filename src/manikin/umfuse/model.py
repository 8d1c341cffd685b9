"""A backbone run on each photo, and fused in its latent space."""

from dataclasses import replace
from typing import Any, ClassVar, Literal, NamedTuple, Self

import torch
from torch import Tensor
from torch.nn import functional as F

from manikin.body.fusion import blend, composite, prior_logits
from manikin.core.weights import Model
from manikin.umfuse.backbone import Cells, Warping, for_convolution, to_cells
from manikin.umfuse.blocks import displaced, resized
from manikin.umfuse.config import BackboneName, FusionName, UMFuseConfig
from manikin.umfuse.gfla import GFLA
from manikin.umfuse.inputs import Inputs
from manikin.umfuse.retrieval import Retrieval, vismap
from manikin.umfuse.vgflow import VGFlow

_PAINT_GAIN = 0.2


class Warped(NamedTuple):
    cells: Cells
    warping: Warping
    photos: Tensor  # (N, C, H, W) moved by the visible flow
    fills: Tensor  # and by the invisible one


class Drawing(NamedTuple):
    image: Tensor  # (B, 4, H, W) premultiplied
    retrieval: Tensor  # (B, K, h, w), sums to 1 over K
    preference: Tensor  # (B, K, h, w) the learned part of its logits
    paint: Tensor
    warped: Warped


class UMFuse(Model):
    """With a prior, every learned change starts at zero, so that an untrained model gives the geometric result."""

    name, config_class = "umfuse", UMFuseConfig
    slots: ClassVar[int] = 3
    config: UMFuseConfig

    def __init__(self, config: UMFuseConfig) -> None:
        super().__init__(config)
        self.backbone = {"vgflow": VGFlow, "gfla": GFLA}[config.backbone](config)
        self.fusion = None if config.fusion == "vismap" else Retrieval(config, self.slots)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @classmethod
    def like(cls, other: "UMFuse", backbone: BackboneName | None = None, fusion: FusionName | None = None) -> Self:
        """A model that has `other`'s weights in each part that is of the same kind, and new ones elsewhere."""
        old = other.config
        model = cls(replace(old, backbone=backbone or old.backbone, fusion=fusion or old.fusion))
        if model.config.backbone == old.backbone:
            model.backbone = other.backbone
        if model.config.fusion == old.fusion and cls.slots == other.slots:
            model.fusion = other.fusion
        return model

    def cells(self, inputs: Inputs) -> Cells:
        patch, photos = self.config.patch, inputs.photos.shape[1]
        photo, fill = (to_cells(pictures.flatten(0, 1), patch) for pictures in (inputs.photos, inputs.fills))
        pose, target = (for_convolution(F.avg_pool2d(x, patch)) for x in (inputs.poses.flatten(0, 1), inputs.target))
        return Cells(photo, fill, pose, for_convolution(target.repeat_interleave(photos, 0)))

    def _freedom(self, inputs: Inputs) -> Tensor | float:
        """(B, 1, H, W) 0 where a photo is carried over as it is, which no network could better."""
        return 1 - inputs.poses[:, :, 2].amax(1, keepdim=True) if self.config.prior else 1.0

    def warp(self, inputs: Inputs) -> Warped:
        cells = self.cells(inputs)
        *flows, maps = self.backbone.flow(cells)
        if self.config.prior:  # a flow that jumps would tear once it is enlarged
            flows = [resized(F.avg_pool2d(flow, 4), flow.shape[2:]) for flow in flows]
        free = self._freedom(inputs)
        visible, invisible = (
            (flow.unflatten(0, inputs.photos.shape[:2]).transpose(0, 1) * free).transpose(0, 1).flatten(0, 1)
            for flow in flows
        )
        photos, fills = (
            displaced(inputs.photos.flatten(0, 1), visible),
            displaced(inputs.fills.flatten(0, 1), invisible),
        )
        return Warped(cells, Warping(visible, invisible, maps), photos, fills)

    def _retrieve(self, inputs: Inputs, cells: Cells) -> tuple[Tensor, Tensor]:
        """The appearance retrieval map, and the learned part of its logits."""
        photos, (height, width) = inputs.visible.shape[1], inputs.visible.shape[2:]
        if self.fusion is None or photos == 1:
            logits = vismap(inputs.visible).log()
            return logits.exp(), logits - (prior_logits(inputs.poses) if self.config.prior else 0)
        if not self.config.prior:
            logits = self.fusion(cells, photos, inputs.slots)
            return resized(logits, (height // 2, width // 2)).softmax(1), logits
        preference = resized(self.fusion.correct(cells, photos, inputs.slots), (height, width)) * self._freedom(inputs)
        return (prior_logits(inputs.poses) + preference).softmax(1), preference

    def forward(self, inputs: Inputs, part: Literal["all", "warp", "retrieval"] = "all") -> Any:
        """`draw`, `warp` or the fusion module's own logits. Parallel training needs all to pass through here."""
        if part == "retrieval":
            assert self.fusion is not None
            return self.fusion(self.cells(inputs), inputs.photos.shape[1], inputs.slots)
        return self.warp(inputs) if part == "warp" else self.draw(inputs)

    def draw(self, inputs: Inputs) -> Drawing:
        warped, batch = self.warp(inputs), inputs.photos.shape[:2]
        retrieval, preference = self._retrieve(inputs, warped.cells)

        def fused(features: Tensor) -> Tensor:
            if batch[1] == 1:
                return features
            return blend(features.unflatten(0, batch), resized(retrieval, features.shape[2:]).to(features.dtype))

        photo, fill = (to_cells(pictures, self.config.patch) for pictures in (warped.photos, warped.fills))
        moved = warped.cells._replace(photo=photo, fill=fill)
        output = self.backbone.draw(warped.cells, moved, warped.warping, fused, inputs.noise).float()
        if not self.config.prior:
            colour, matte = output.sigmoid().split([3, 1], 1)
            return Drawing(torch.cat([colour * matte, matte], 1), retrieval, preference, output, warped)
        # The blur takes out the chequers that unfolding cells into pixels would leave.
        paint = (
            _PAINT_GAIN
            * F.avg_pool2d(F.pad(output.contiguous(), (0, 1, 0, 1), "replicate"), 2, 1)
            * self._freedom(inputs)
        )
        photos, fills = (pictures.unflatten(0, batch) for pictures in (warped.photos, warped.fills))
        return Drawing(composite(photos, fills, inputs.poses, retrieval, paint), retrieval, preference, paint, warped)


class MixMatch(UMFuse):
    """The same networks with a slot for each `Role`, trained on photos that are masked to their roles."""

    name, slots = "mix", 5
