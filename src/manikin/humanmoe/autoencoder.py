"""The two autoencoders. Pictures are (B, 3, H, W) from -1 to 1, and `labels` is (B, H, W)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from manikin.core.parsing import Label
from manikin.humanmoe.config import DiffuserConfig

COMMITMENT = 0.2
_GAIN = 3  # neutral pictures use little of their range
_NOISE = 0.12


class VQGAN(nn.Module):
    """The paper's. Diffusion learns the quantised latents, and samples are decoded as they are."""

    def __init__(self, config: DiffuserConfig) -> None:
        from diffusers import VQModel

        super().__init__()
        widths = config.coder_widths
        self.net = VQModel(
            down_block_types=("DownEncoderBlock2D",) * len(widths),
            up_block_types=("UpDecoderBlock2D",) * len(widths),
            block_out_channels=widths,
            layers_per_block=3,
            latent_channels=config.channels,
            num_vq_embeddings=config.codes,
            norm_num_groups=min(32, widths[0]),
        )
        self.net.quantize.beta, self.net.quantize.legacy = COMMITMENT, False

    def encode(self, pictures: Tensor) -> Tensor:
        return self.net.quantize(self.net.encode(pictures).latents.float())[0]

    def decode(self, latents: Tensor, labels: Tensor) -> Tensor:
        return self.net.decode(latents, force_not_quantize=True).sample

    def forward(self, pictures: Tensor, labels: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """The reconstruction, and the codebook and commitment terms of Eq. 2."""
        latents, loss, _ = self.net.quantize(self.net.encode(pictures).latents.float())
        return self.decode(latents, labels), loss


class _Residual(nn.Sequential):
    def __init__(self, width: int) -> None:
        super().__init__(nn.SiLU(), nn.Conv2d(width, width, 3, 1, 1), nn.SiLU(), nn.Conv2d(width, width, 3, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class SmallAutoencoder(nn.Module):
    """Continuous, of factor 4, and quick enough to encode while training. Its decoder sees the full-size parsing."""

    def __init__(self, config: DiffuserConfig) -> None:
        super().__init__()
        narrow, wide, last = config.coder_widths
        self.encoder = nn.Sequential(
            nn.Conv2d(3, narrow, 8, 4, 2), _Residual(narrow), nn.Conv2d(narrow, config.channels, 1)
        )
        self.classes = nn.Conv2d(len(Label), wide, 1)
        self.borders = nn.Conv2d(2, wide, 8, 4, 2)
        self.widen = nn.Conv2d(config.channels, wide, 3, 1, 1)
        self.body = nn.Sequential(_Residual(wide), _Residual(wide))
        self.direct = nn.Conv2d(wide, 3 * 16, 1)
        self.fine = nn.Sequential(
            nn.Conv2d(wide, 4 * last, 1),
            nn.PixelShuffle(2),
            nn.SiLU(),
            nn.Conv2d(last, 12, 3, 1, 1),
            nn.PixelShuffle(2),
        )

    def encode(self, pictures: Tensor) -> Tensor:
        return self.encoder(_GAIN * pictures).float()

    def decode(self, latents: Tensor, labels: Tensor) -> Tensor:
        borders = torch.stack([labels != labels.roll(1, axis) for axis in (1, 2)], 3).movedim(3, 1).float()
        classes = F.one_hot(labels[:, 2::4, 2::4].long(), len(Label)).movedim(3, 1).float()
        x = self.body(self.widen(latents) + self.classes(classes) + self.borders(borders))
        return (F.pixel_shuffle(self.direct(x), 4) + self.fine(x)).float() / _GAIN

    def forward(self, pictures: Tensor, labels: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """The reconstruction, and a term that holds the latents at unit size.

        With noise of one level on them all, the most telling channels grow largest, and are drawn first.
        """
        latents = self.encode(pictures)
        return self.decode(latents + _NOISE * noise, labels), (latents.square().mean() - 1).square()
