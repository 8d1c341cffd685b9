"""The patch discriminator of the adversarial and realism losses.

It reads the features that the perceptual loss has computed anyway (Sauer et al., Projected GANs, 2021), and so
costs little and knows from the start what folds and faces look like.
"""

from dataclasses import dataclass

from torch import Tensor, nn

from manikin.core.weights import Model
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
