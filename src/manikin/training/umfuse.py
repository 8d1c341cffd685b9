"""UMFuse's stages of training, and their losses."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from manikin.body.fusion import composite, planes, prior_logits
from manikin.data.tuples import Tuples
from manikin.imaging.sheet import contact_sheet
from manikin.training.critic import Critic, CriticConfig, contest
from manikin.training.feed import Batch
from manikin.training.flows import FLOW_LOSSES, Truth
from manikin.training.objective import Comparer, Objective, Terms, over
from manikin.umfuse.blocks import dilated, displaced, resized
from manikin.umfuse.config import StageName
from manikin.umfuse.inputs import STUFFS, Inputs
from manikin.umfuse.model import Drawing, MixMatch, UMFuse
from manikin.umfuse.retrieval import vismap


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


class UMFuseTask:
    def __init__(
        self, model: UMFuse, prepared: Path, stage: StageName, objective: Objective, start: Path | None
    ) -> None:
        """`start` is the folder of the model that this one starts from, which may hold a critic."""
        self.model, self.stage, self.compare = model, STAGES[stage], Comparer(objective)
        self.tuples = Tuples(prepared, model.config, self.stage.photos, self.stage.unpaired)
        judged = CriticConfig(inputs=self.compare.features.widths[1:], kinds=STUFFS if model.config.prior else 1)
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
        inputs, target = Inputs.of(batch, batch["slots"].tolist()), planes(batch["target"])
        trust = planes(batch["trust"])
        self.compare.features.to(target.device)
        if self.stage.trains == ("fusion",):
            logits = model(inputs, "retrieval")
            chances = resized(logits, target.shape[2:]).softmax(1)
            return {"visibility": ((chances - vismap(inputs.visible)).abs() * target[:, 3:]).sum(1).mean()}
        config, alone = self.model.config, self.stage.trains == ("flow",)
        drawing = None if alone else model(inputs)
        terms = self._picture_losses(inputs, drawing, target, trust, batch) if drawing else {}
        if "flow" in self.stage.trains:
            warped = drawing.warped if drawing else model(inputs, "warp")
            truth = Truth.of(inputs, target, trust, config.prior)
            terms |= FLOW_LOSSES[config.backbone](warped, truth, config, self.compare, alone)
        return terms

    def _picture_losses(self, inputs: Inputs, drawing: Drawing, target: Tensor, trust: Tensor, batch: Batch) -> Terms:
        background, paired = batch["background"][..., None, None], batch["paired"]
        image, guided = drawing.image, trust * paired[:, None, None, None]
        if self.model.config.prior:
            inside = _paintable(inputs, drawing, target)
            photos, fills = (x.unflatten(0, inputs.photos.shape[:2]) for x in drawing.warped[2:])
            bare = composite(photos, fills, inputs.poses, drawing.retrieval)
            image = bare.lerp(image, inside)
        drawn, wanted = over(image, background), over(target, background)
        # A shift keeps the strides of the feature network from printing a grid on the picture.
        shift = tuple(batch["shift"].tolist())
        compared, ours, theirs = self.compare(*(x.roll(shift, (2, 3)) for x in (drawn, wanted, trust)))
        terms, kinds = {name: (values * paired).mean() for name, values in compared.items()}, trust
        if self.model.config.prior:
            # Where no target guides it, the picture should at least keep its colours.
            drift = F.avg_pool2d((drawn - over(_geometric(inputs), background)) * (1 - guided), 8)
            terms["anchor"] = drift.abs().mean() + 6 * ((drawing.image - bare) * (1 - inside)).abs().mean()
            # The critic looks mostly at what is invented: a photo's own pixels would only teach it to guess.
            kinds = trust * inputs.stuffs * (1 - 0.9 * inputs.visible.amax(1, keepdim=True))
        kinds = kinds.roll(shift, (2, 3))
        assert self.critic is not None
        real, weight = kinds * batch["real"][:, None, None, None], self.compare.objective.adversarial
        return terms | contest(self._judge, self.critic, ours[1:], theirs[1:], kinds, real, weight)

    def sheet(self, model: nn.Module, batch: Batch) -> Image.Image:
        inputs = Inputs.of(batch, batch["slots"].tolist())
        before = _geometric(inputs) if self.model.config.prior else inputs.photos[:, 0]
        rows = (over(x) for x in (before, model(inputs).image, planes(batch["target"])))
        return contact_sheet([list((255 * row.clamp(0, 1)).byte().movedim(1, 3).cpu().numpy()) for row in rows], 256)


def _paintable(inputs: Inputs, drawing: Drawing, target: Tensor) -> Tensor:
    """(B, 1, H, W) 0 on the rims of the target and the hands, which paint would learn to fade into what is behind."""
    flow = drawing.warped.warping.invisible_flow[:: inputs.photos.shape[1]].detach()
    fingers = displaced(dilated(inputs.hands, 2) * dilated(1 - inputs.skin, 1), flow)
    return (1 - dilated(1 - target[:, 3:], 1)) * (1 - fingers)


def _geometric(inputs: Inputs) -> Tensor:
    return composite(inputs.photos, inputs.fills, inputs.poses, prior_logits(inputs.poses).softmax(1))
