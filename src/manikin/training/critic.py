"""The patch discriminator of the adversarial and realism losses.

It reads the features that the perceptual loss has computed anyway (Sauer et al., Projected GANs, 2021), and so
costs little and knows from the start what folds and faces look like.
"""

import itertools
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.func import functional_call

from manikin.core.weights import Model
from manikin.training.losses import least_squares
from manikin.umfuse.blocks import Norm, conv


@dataclass(frozen=True, kw_only=True)
class CriticConfig:
    inputs: tuple[int, ...]
    """The channels of each map of features."""
    kinds: int
    """It gives a score for each kind of patch, so that hair is judged as hair."""
    width: int = 48


class Critic(Model):
    name, config_class = "critic", CriticConfig

    def __init__(self, config: CriticConfig) -> None:
        super().__init__(config)
        width, leak = config.width, nn.LeakyReLU(0.2)
        self.heads = nn.ModuleList(
            nn.Sequential(
                conv(channels, width, 3, 2 if level == 0 else 1),
                Norm(local=True),
                leak,
                conv(width, width),
                leak,
                conv(width, config.kinds, 1),
            )
            for level, channels in enumerate(config.inputs)
        )

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        """(B, kinds, h, w) scores for each map."""
        return [head(x).float() for head, x in zip(self.heads, features, strict=True)]


@dataclass(frozen=True, kw_only=True)
class PatchCriticConfig:
    widths: tuple[int, ...] = (64, 128, 256)


class PatchCritic(Model):
    """The VQGAN's, which reads pixels."""

    name, config_class = "patch_critic", PatchCriticConfig

    def __init__(self, config: PatchCriticConfig) -> None:
        super().__init__(config)
        halvings = [conv(a, b, 4, 2) for a, b in itertools.pairwise((3, *config.widths))]
        layers = (layer for halving in halvings for layer in (halving, nn.LeakyReLU(0.2)))
        self.layers = nn.Sequential(*layers, conv(config.widths[-1], 1))

    def forward(self, pictures: list[Tensor]) -> list[Tensor]:
        return [self.layers(x).float() for x in pictures]


def contest(
    judge: nn.Module,
    critic: nn.Module,
    drawn: list[Tensor],
    wanted: list[Tensor],
    fake: Tensor,
    real: Tensor,
    weight: float,
) -> dict[str, Tensor]:
    """Both players' least-squares terms. Neither reaches the other's weights, so one backward pass serves both.

    `critic` is the `judge` as the loop has wrapped it. `fake` and `real` weigh the two pictures' patches.
    """
    fooled = functional_call(judge, {name: value.detach() for name, value in judge.named_parameters()}, (drawn,))
    scores = critic([torch.cat([ours.detach(), theirs]) for ours, theirs in zip(drawn, wanted, strict=True)])
    false, true = map(list, zip(*(x.chunk(2) for x in scores), strict=True))
    return {
        "adversarial": weight * least_squares(fooled, 1, fake),
        "critic": least_squares(false, 0, fake) + least_squares(true, 1, real),
    }
