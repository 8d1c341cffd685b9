"""A latent diffusion model with its autoencoder, and what it is given."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import ClassVar, get_args

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from manikin.core.layout import Layout
from manikin.core.parsing import Label, Part
from manikin.core.phrase import Phrase
from manikin.core.weights import Model
from manikin.formats.skeleton import draw_skeleton
from manikin.humanmoe.autoencoder import VQGAN, SmallAutoencoder
from manikin.humanmoe.config import Condition, DiffuserConfig, Duty, Sampling
from manikin.humanmoe.denoiser import SURFACE_PLANES, Conditions, Denoiser
from manikin.humanmoe.diffusion import ddim, guided
from manikin.humanmoe.guide import draw_guide
from manikin.humanmoe.text import text_encoder

_PART_PLANES = np.zeros((256, SURFACE_PLANES - 3), np.float32)
for _part, _plane in zip(list(Part)[1:], (0, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6), strict=True):
    _PART_PLANES[_part, [_plane, -1]] = 1, {"L_": 1, "R_": -1}.get(_part.name[:2], 0)


@dataclass(frozen=True, eq=False)
class Scene:
    """What a model is told of one window."""

    duty: Duty
    layout: Layout
    phrases: Sequence[Phrase]
    colours: np.ndarray
    """(Label, 3) CIELAB. A guided model sees the lightness."""
    picture: np.ndarray | None = None
    """(H, W, 3) uint8: what to start from, or to learn."""
    hole: np.ndarray | None = None
    """(H, W) bool: with one, the rest of the picture is known."""

    def arrays(self, config: DiffuserConfig) -> dict[str, np.ndarray]:
        layout, grid = self.layout, (self.layout.size[0] // config.factor, self.layout.size[1] // config.factor)
        guide = draw_guide(layout) if config.guided else np.full((*layout.labels.shape, 3), 128, np.uint8)
        pose = draw_skeleton(layout.pose, layout.size, 0.012 * layout.scale)
        pose = cv2.resize(pose, grid, interpolation=cv2.INTER_AREA) / np.float32(255)
        if config.guided:
            middles = np.s_[config.factor // 2 :: config.factor, config.factor // 2 :: config.factor]
            surface, inside = layout.surface[middles], layout.labels[middles][..., None] > 0
            pose = np.dstack(
                [pose, inside * _PART_PLANES[surface[..., 0]], inside * (surface[..., 1:] / np.float32(127.5) - 1)]
            )
        return {
            "duty": np.array(config.duties.index(self.duty)),
            "labels": layout.labels,
            "pose": pose,
            "light": (self.colours[1:, 0] / 25 - 2).astype(np.float32),
            "text": text_encoder(config.text_encoder)(self.phrases).numpy(),
            "guide": guide,
            "picture": guide if self.picture is None else self.picture,
            "hole": np.ones(layout.labels.shape, bool) if self.hole is None else self.hole,
        }


def signed(pictures: Tensor) -> Tensor:
    """(B, H, W, 3) uint8 -> (B, 3, H, W) from -1 to 1."""
    return pictures.movedim(3, 1) / 127.5 - 1


def unsigned(pictures: Tensor) -> np.ndarray:
    return (127.5 * pictures + 128).clamp(0, 255).byte().movedim(1, 3).contiguous().cpu().numpy()


class Diffuser(Model):
    config_class = DiffuserConfig
    duty: ClassVar[Duty]

    def __init__(self, config: DiffuserConfig) -> None:
        super().__init__(config)
        self.coder, self.denoiser = (VQGAN if config.codes else SmallAutoencoder)(config), Denoiser(config)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def empty_text(self) -> Tensor:
        return text_encoder(self.config.text_encoder)([]).to(self.denoiser.duty.device)

    @torch.no_grad()
    def conditions(self, batch: dict[str, Tensor]) -> Conditions:
        """Of a batch of `Scene.arrays`."""
        factor = self.config.factor
        planes = F.one_hot(batch["labels"][:, 1::2, 1::2].long(), len(Label))[..., 1:].movedim(3, 1).float()
        parsing, guide = F.avg_pool2d(planes, factor // 2), signed(batch["guide"])
        if self.config.guided:
            light = (parsing * batch["light"][..., None, None]).sum(1, keepdim=True)
            parsing = torch.cat([parsing, light, self.coder.encode(guide)], 1)
        known = parsing[:, :0]
        if "edit" in self.config.duties:
            hole = batch["hole"][:, None]
            cells, partial = F.max_pool2d(hole.float(), factor), ~hole.flatten(1).all(1)
            known = F.pad(cells, (0, 0, 0, 0, 0, self.config.channels))
            if partial.any():
                around = torch.where(hole, guide, signed(batch["picture"]))
                known[partial, 1:] = self.coder.encode(around[partial]) * (1 - cells[partial])
        return Conditions(batch["duty"], batch["text"], parsing, batch["pose"].movedim(3, 1), known)

    def draw(self, batch: dict[str, Tensor], sampling: Sampling, omit: Collection[Condition] = ()) -> Tensor:
        """Pictures for a batch of `Scene.arrays` with its `noise`."""
        empty, noise = self.empty_text(), batch["noise"]
        text, parsing, pose = (
            torch.full(noise.shape[:1], c not in omit, device=noise.device) for c in get_args(Condition)
        )
        output = guided(self.denoiser, self.conditions(batch).kept(text, parsing, pose, empty), sampling, empty)
        start = self.coder.encode(signed(batch["picture"])) * (self.config.guided or sampling.strength < 1)
        return self.coder.decode(ddim(output, start, noise, sampling, self.config.guided), batch["labels"])

    def forward(self, part: str, *inputs: object) -> object:
        """Runs the `coder` or the `denoiser`. Training on several devices needs one way in."""
        return getattr(self, part)(*inputs)


class Base(Diffuser):
    name, duty = "humanmoe", "base"


class Editor(Diffuser):
    name, duty = "editor", "edit"


class Face(Diffuser):
    name, duty = "face", "face"


class Hands(Diffuser):
    name, duty = "hands", "hands"


class Upper(Diffuser):
    name, duty = "upper", "upper"


class Lower(Diffuser):
    name, duty = "lower", "lower"


DIFFUSERS: dict[Duty, type[Diffuser]] = {kind.duty: kind for kind in (Base, Editor, Face, Hands, Upper, Lower)}
