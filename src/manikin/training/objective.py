"""How a drawn picture is compared with its target."""

from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor

from manikin.training import losses
from manikin.training.features import FeatureName, Features

Terms = dict[str, Tensor]


@dataclass(frozen=True, kw_only=True)
class Objective:
    """The weights of UMFuse's total loss, which the paper does not publish, and the network for its features."""

    features: FeatureName = "resnet18"
    reconstruction: float = 6
    perceptual: float = 1
    style: float = 2
    adversarial: float = 0.2


class Comparison(NamedTuple):
    terms: Terms
    """(B,) each: l1, perceptual and style."""
    drawn: list[Tensor]
    wanted: list[Tensor]


class Comparer:
    def __init__(self, objective: Objective) -> None:
        self.objective, self.features = objective, Features(objective.features)

    def __call__(self, drawn: Tensor, wanted: Tensor, where: Tensor) -> Comparison:
        """Of (B, 3, H, W) pictures. Outside `where` the target stands in for the drawing."""
        drawn, weights = wanted.lerp(drawn, where), self.objective
        ours, theirs = self.features(drawn), self.features(wanted)
        terms = {
            "l1": weights.reconstruction * (drawn - wanted).abs().mean((1, 2, 3)),
            "perceptual": weights.perceptual * losses.perceptual(ours, theirs),
            "style": weights.style * losses.style(ours[:-1], theirs[:-1]),
        }
        return Comparison(terms, ours, theirs)


def over(picture: Tensor, background: Tensor | float = 1) -> Tensor:
    """A (B, 4, H, W) picture on a background. One of three channels lies on white already."""
    return picture[:, :3] + (1 - picture[:, 3:]) * background if picture.shape[1] == 4 else picture
