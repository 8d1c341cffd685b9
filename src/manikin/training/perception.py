"""Perception's losses. Each example teaches only what its labels know."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from manikin.core.parsing import PALETTE, Label, Part
from manikin.data.example import PERSON, SKIN_OR_FACE, TOP_OR_OUTER, UNKNOWN
from manikin.data.shards import Shards
from manikin.imaging.sheet import contact_sheet
from manikin.perception.network import CROP, Maps
from manikin.training.feed import Batch

_POINTS = 3000  # pixels of each crop at which classes are scored


def _mean(values: Tensor, where: Tensor) -> Tensor:
    return values.where(where, 0).sum() / where.sum().clamp(min=1)


def _at(maps: Tensor, index: Tensor) -> Tensor:
    """(B, C, H, W) maps at (P,) flat pixels -> (B, P, C)."""
    return maps.permute(0, 2, 3, 1).flatten(1, 2).index_select(1, index).float()


def _parsing_losses(maps: Maps, batch: Batch) -> dict[str, Tensor]:
    labels, index = batch["labels"], batch["points"]
    person, known = labels != Label.BACKGROUND, labels != UNKNOWN
    matte = F.binary_cross_entropy_with_logits(maps.matte[:, 0].float(), person.float(), reduction="none")

    meanings = torch.eye(256, len(Label), dtype=torch.bool, device=labels.device).repeat(len(labels), 1, 1)
    meanings[:, SKIN_OR_FACE, [Label.SKIN, Label.FACE]] = True
    meanings[:, TOP_OR_OUTER, [Label.TOP, Label.OUTER]] = True
    meanings[:, PERSON], meanings[:, UNKNOWN] = batch["worn"], batch["worn"]
    meanings[:, UNKNOWN, Label.BACKGROUND] = True
    wanted = labels[:, ::2, ::2].flatten(1)[:, index].long()
    allowed = meanings.gather(1, wanted[..., None].expand(-1, -1, len(Label)))
    chances = _at(maps.labels, index).softmax(2)
    right = chances * allowed
    # Dice over the batch gives belts and glasses the weight that mIoU gives them.
    exact = (wanted < len(Label))[..., None]
    overlap, truth, claimed = ((x * exact).sum((0, 1)) for x in (right, allowed, chances))
    return {
        "matte": 6 * _mean(matte, known),
        "labels": -2 * (right.sum(2) + 1e-6).log().mean(),
        "dice": 1.5 * _mean(1 - 2 * overlap / (truth + claimed + 1), truth > 0),
    }


def _surface_losses(maps: Maps, batch: Batch) -> dict[str, Tensor]:
    part, stored = batch["surface"][..., 0].long(), batch["surface"][..., 1:]
    wanted = stored / 127.5 - 1
    error = (maps.surface.permute(0, 2, 3, 1).float() - wanted).abs() * wanted.new_tensor([2, 1, 1])
    parts = F.cross_entropy(maps.parts.float(), part, ignore_index=UNKNOWN, reduction="none")
    on_body = (part != Part.NONE) & (part != UNKNOWN)
    return {"parts": 2 * _mean(parts, part != UNKNOWN), "surface": _mean(error.sum(3), on_body)}


def _joint_losses(maps: Maps, batch: Batch) -> dict[str, Tensor]:
    joints = batch["joints"]
    inside, labelled = joints[..., 0].isfinite(), ~joints[..., 0].isnan()
    x, y = (joints[..., :2].where(inside[..., None], 0) / 8 - 0.5).unbind(2)
    rows, columns = (torch.arange(n, device=x.device) for n in maps.heat.shape[2:])
    wanted = (
        (-((rows - y[..., None])[..., None] ** 2 + (columns - x[..., None])[..., None, :] ** 2) / 1.3)
        .flatten(2)
        .softmax(2)
    )
    heat = (wanted.xlogy(wanted) - wanted * maps.heat.flatten(2).float().log_softmax(2)).sum(2)
    depth = (wanted * maps.depth.flatten(2)).sum(2) - joints[..., 2].nan_to_num()

    def binary(logits: Tensor, truth: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(logits.float(), truth.float().nan_to_num(), reduction="none")

    return {
        "heat": 0.6 * _mean(heat, inside),
        "depth": 5 * _mean(depth.abs(), inside & joints[..., 2].isfinite()),
        "in_frame": _mean(binary(maps.in_frame, inside), labelled),
        "person": 0.5 * binary(maps.person, batch["labels"].flatten(1).any(1)).mean(),
        "front": 0.5 * _mean(binary(maps.front, batch["front"]), batch["front"].isfinite()),
    }


class PerceptionTask:
    critic: nn.Module | None = None

    def __init__(self, prepared: Path) -> None:
        self.shards = Shards(prepared)

    def batch(self, size: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        batch = self.shards.sample(size, rng)
        # Dropping channels and tokens keeps the heads from learning the few labelled photos by heart.
        tokens, channels = batch["features"].shape[1:]
        batch["features"] *= rng.random((size, 1, channels)) > rng.uniform(0, 0.25, (size, 1, 1))
        batch["features"] *= rng.random((size, tokens, 1)) > 0.04
        return batch | {"points": rng.choice(CROP[0] * CROP[1] // 4, _POINTS, replace=False)}

    def losses(self, model: nn.Module, batch: Batch) -> dict[str, Tensor]:
        maps = model(batch["features"], batch["image"])
        return _parsing_losses(maps, batch) | _surface_losses(maps, batch) | _joint_losses(maps, batch)

    def sheet(self, model: nn.Module, batch: Batch) -> Image.Image:
        maps = model(batch["features"], batch["image"])
        labels, parts = (logits.argmax(1).cpu().numpy() for logits in (maps.labels, maps.parts))
        surface = (maps.surface.permute(0, 2, 3, 1).clamp(-1, 1) * 127 + 128).byte().cpu().numpy()
        rows = (batch["image"].cpu().numpy(), PALETTE[labels], PALETTE[2 * parts], surface * (parts > 0)[..., None])
        return contact_sheet([list(row) for row in rows], height=224)
