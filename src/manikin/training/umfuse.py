"""UMFuse's stages of training, and their losses."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional as F

from manikin.body.fusion import composite, prior_logits
from manikin.data.tuples import Tuples
from manikin.imaging.sheet import contact_sheet
from manikin.training import losses
from manikin.training.critic import Critic, CriticConfig
from manikin.training.features import FeatureName, Features
from manikin.training.loop import Batch
from manikin.umfuse.blocks import resized
from manikin.umfuse.config import StageName
from manikin.umfuse.gfla import KERNELS
from manikin.umfuse.inputs import STUFFS, Inputs
from manikin.umfuse.model import Drawing, MixMatch, UMFuse, Warped
from manikin.umfuse.retrieval import vismap

Terms = dict[str, Tensor]


@dataclass(frozen=True)
class Stage:
    trains: tuple[str, ...]
    """Of the flow, the generator and the fusion module."""
    photos: range = range(1, 4)
    unpaired: float = 0
    """The share of examples that have no target, and that the critic judges in its place."""


_ONE = range(1, 2)
STAGES: dict[StageName, Stage] = {
    "flow": Stage(("flow",), _ONE),
    "single": Stage(("flow", "generator"), _ONE),
    "realism": Stage(("generator",), _ONE, 0.5),
    "visibility": Stage(("fusion",), range(2, 4)),
    "joint": Stage(("flow", "generator", "fusion")),
    "generator": Stage(("generator",), unpaired=0.2),
    "backbone": Stage(("flow", "generator")),
}


@dataclass(frozen=True, kw_only=True)
class Objective:
    """The weights of the paper's total loss, which it does not publish, and the network for its features."""

    features: FeatureName = "resnet18"
    reconstruction: float = 3
    perceptual: float = 1
    style: float = 2
    adversarial: float = 0.3


def _over(picture: Tensor, background: Tensor | float) -> Tensor:
    """A (B, 4, H, W) picture on a background. One of three channels lies on white already."""
    return picture[:, :3] + (1 - picture[:, 3:]) * background if picture.shape[1] == 4 else picture


class UMFuseTask:
    def __init__(
        self, model: UMFuse, prepared: Path, stage: StageName, objective: Objective, start: Path | None
    ) -> None:
        """`start` is the folder of the model that this one starts from, which may hold a critic."""
        self.model, self.stage, self.objective = model, STAGES[stage], objective
        self.tuples = Tuples(prepared, model.config, self.stage.photos, self.stage.unpaired)
        self.features = Features(objective.features)
        judged = CriticConfig(inputs=self.features.widths[1:], kinds=STUFFS if model.config.prior else 1)
        self._judge = Critic.load(start) if start and (start / Critic.name).exists() else Critic(judged)
        self.critic: nn.Module | None = self._judge
        for name, parameter in model.named_parameters():
            part = (
                "fusion" if name.startswith("fusion") else "flow" if name.startswith("backbone.flow") else "generator"
            )
            parameter.requires_grad_(part in self.stage.trains)

    def batch(self, size: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        return self.tuples.sample(size, rng, by_role=isinstance(self.model, MixMatch))

    def losses(self, model: nn.Module, batch: Batch) -> Terms:
        inputs, target = Inputs.of(batch, batch["slots"].tolist()), batch["target"].movedim(3, 1) / 255
        trust = batch["trust"].movedim(3, 1) / 255
        self.features.to(target.device)
        if self.stage.trains == ("fusion",):
            logits = model(inputs, "retrieval")
            chances = resized(logits, target.shape[2:]).softmax(1)
            return {"visibility": ((chances - vismap(inputs.visible)).abs() * target[:, 3:]).sum(1).mean()}
        if self.stage.trains == ("flow",):
            warped = model(inputs, "warp")
            return self._warp_losses(inputs, warped, target, trust) | self._flow_losses(inputs, warped, target, trust)
        drawing = model(inputs)
        terms = self._picture_losses(inputs, drawing, target, trust, batch)
        return terms | (self._flow_losses(inputs, drawing.warped, target, trust) if "flow" in self.stage.trains else {})

    def _compared(self, drawn: Tensor, wanted: Tensor, where: Tensor) -> tuple[Terms, list[Tensor], list[Tensor]]:
        """(B,) pixel, perceptual and style losses, and both pictures' features. Only `where` counts."""
        drawn, weights = wanted.lerp(drawn, where), self.objective
        ours, theirs = self.features(drawn), self.features(wanted)
        terms = {
            "l1": weights.reconstruction * (drawn - wanted).abs().mean((1, 2, 3)),
            "perceptual": weights.perceptual * losses.perceptual(ours, theirs),
            "style": weights.style * losses.style(ours[:-1], theirs[:-1]),
        }
        return terms, ours, theirs

    def _warp_losses(self, inputs: Inputs, warped: Warped, target: Tensor, trust: Tensor) -> Terms:
        """VGFlow's: the visible warp must match the target, and the invisible one resemble it."""
        if self.model.config.backbone != "vgflow":
            return {}
        wanted, trust = (x.repeat_interleave(inputs.photos.shape[1], 0) for x in (_over(target, 1), trust))
        seen = inputs.visible.flatten(0, 1)[:, None]
        visible = self._compared(_over(warped.photos, 1), wanted, trust * seen)[0]
        invisible = self._compared(_over(warped.fills, 1), wanted, trust * (1 - seen))[0]
        return {
            "visible": (visible["l1"] + visible["perceptual"]).mean(),
            "invisible": (invisible["perceptual"] + invisible["style"]).mean(),
        }

    def _flow_losses(self, inputs: Inputs, warped: Warped, target: Tensor, trust: Tensor) -> Terms:
        warping, config, photos = warped.warping, self.model.config, inputs.photos.shape[1]
        if config.backbone == "gfla":
            with torch.no_grad():
                sources, targets = (self.features(_over(x, 1)) for x in (inputs.photos.flatten(0, 1), target))
            flows = [maps[:, :2] for maps in warping.maps]
            pairs = {a.shape[2:]: (a, b.repeat_interleave(photos, 0)) for a, b in zip(sources, targets, strict=True)}
            correctness = [losses.sampling_correctness(*pairs[flow.shape[2:]], flow) for flow in flows]
            warps = [losses.affine_regularisation(*pair) for pair in zip(flows, KERNELS, strict=True)]
            return {"correctness": torch.stack(correctness).sum(), "affine": 0.01 * torch.stack(warps).sum()}
        (logits,) = warping.maps
        matte, seen = target[:, 3:].repeat_interleave(photos, 0), inputs.visible.flatten(0, 1)[:, None]
        classes = F.avg_pool2d(torch.cat([1 - matte, matte * seen, matte * (1 - seen)], 1), 4)
        bends = losses.total_variation(warping.visible_flow) + losses.total_variation(warping.invisible_flow)
        terms = {"visibility": 0.1 * F.cross_entropy(logits.float(), classes), "variation": 0.5 / config.reach * bends}
        if config.prior:  # blurred, an outline draws the flow from further off than a pixel
            trusted = trust.repeat_interleave(photos, 0)
            gaps = torch.cat([warped.photos[:, 3:] - matte, warped.fills[:, 3:] - matte], 1) * trusted
            terms["outline"] = 2 * F.avg_pool2d(gaps, 8, 4).abs().mean()
        return terms

    def _picture_losses(self, inputs: Inputs, drawing: Drawing, target: Tensor, trust: Tensor, batch: Batch) -> Terms:
        background, paired = batch["background"][..., None, None], batch["paired"]
        image, guided = drawing.image, trust * paired[:, None, None, None]
        if self.model.config.prior:
            # Paint counts only well inside the target, or it would learn to give the rim the background's colour.
            inside = -F.max_pool2d(-target[:, 3:], 3, 1, 1)
            photos, fills = (x.unflatten(0, inputs.photos.shape[:2]) for x in drawing.warped[2:])
            bare = composite(photos, fills, inputs.poses, drawing.retrieval)
            image = bare.lerp(image, inside)
        drawn, wanted = _over(image, background), _over(target, background)
        # A shift keeps the strides of the feature network from printing a grid on the picture.
        shift = tuple(batch["shift"].tolist())
        compared, ours, theirs = self._compared(*(x.roll(shift, (2, 3)) for x in (drawn, wanted, trust)))
        terms, kinds = {name: (values * paired).mean() for name, values in compared.items()}, trust
        if self.model.config.prior:
            # Where no target guides it, the picture should at least keep its colours.
            drift = F.avg_pool2d((drawn - _over(_geometric(inputs), background)) * (1 - guided), 8)
            terms["anchor"] = drift.abs().mean() + 3 * ((drawing.image - bare) * (1 - inside)).abs().mean()
            kinds = trust * inputs.target[:, -STUFFS:]
        kinds = kinds.roll(shift, (2, 3))
        return terms | self._adversarial_losses(ours[1:], theirs[1:], kinds, batch["real"][:, None, None, None])

    def _adversarial_losses(self, drawn: list[Tensor], wanted: list[Tensor], kinds: Tensor, real: Tensor) -> Terms:
        """Both players' terms. Neither reaches the other's weights, so one backward pass serves both."""
        assert self.critic is not None
        frozen = {name: value.detach() for name, value in self._judge.named_parameters()}
        fooled = functional_call(self._judge, frozen, (drawn,))
        scores = self.critic([torch.cat([ours.detach(), theirs]) for ours, theirs in zip(drawn, wanted, strict=True)])
        fake, true = map(list, zip(*(x.chunk(2) for x in scores), strict=True))
        return {
            "adversarial": self.objective.adversarial * losses.least_squares(fooled, 1, kinds),
            "critic": losses.least_squares(fake, 0, kinds) + losses.least_squares(true, 1, kinds * real),
        }

    def sheet(self, model: nn.Module, batch: Batch) -> Image.Image:
        inputs = Inputs.of(batch, batch["slots"].tolist())
        before = _geometric(inputs) if self.model.config.prior else inputs.photos[:, 0]
        rows = (_over(x, 1) for x in (before, model(inputs).image, batch["target"].movedim(3, 1) / 255))
        return contact_sheet([list((255 * row.clamp(0, 1)).byte().movedim(1, 3).cpu().numpy()) for row in rows], 256)


def _geometric(inputs: Inputs) -> Tensor:
    return composite(inputs.photos, inputs.fills, inputs.poses, prior_logits(inputs.poses).softmax(1))
