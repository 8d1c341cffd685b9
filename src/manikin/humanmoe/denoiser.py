"""The U-Net. It takes the parsing and the pose by concatenation, and the text by cross-attention."""

import math
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from manikin.core.parsing import Label
from manikin.humanmoe.config import DiffuserConfig

SURFACE_PLANES = 11
_RANK = 8
_OWN_PHRASE = 6  # the head start in attention that a region's phrase has there
_SLOT_WIDTH = 64


@dataclass(frozen=True, eq=False)
class Conditions:
    """Maps are (B, C, h, w), on the latent's grid."""

    duty: Tensor
    """(B,) which of the model's."""
    text: Tensor
    """(B, tokens, C). A guided model has a token for each class."""
    parsing: Tensor
    """The share of each class but the background. If guided, then their lightness and the guide's latent."""
    pose: Tensor
    """The skeleton's picture. If guided, then the surface coordinates."""
    known: Tensor
    """For a model that edits: 1 where to draw, and the picture's latent elsewhere. Else it has no channels."""

    def kept(self, text: Tensor, parsing: Tensor, pose: Tensor, empty: Tensor) -> "Conditions":
        """With each condition only where its (B,) flag is set. Else a map is zero, and the text is `empty`."""
        return replace(
            self,
            text=torch.where(text[:, None, None], self.text, empty),
            parsing=self.parsing * parsing[:, None, None, None],
            pose=self.pose * pose[:, None, None, None],
        )

    def repeated(self, times: int) -> "Conditions":
        return Conditions(*(torch.cat([getattr(self, field.name)] * times) for field in fields(self)))


class _Context(NamedTuple):
    time: Tensor
    text: Tensor
    duty: Tensor
    shares: Tensor | None


class _ChannelNorm(nn.Module):
    """Unlike a group norm, it treats a crop and a whole picture alike."""

    def forward(self, x: Tensor) -> Tensor:
        return F.layer_norm(x.movedim(1, 3), x.shape[1:2]).movedim(3, 1)


def _norm(width: int, config: DiffuserConfig) -> nn.Module:
    return _ChannelNorm() if config.guided else nn.GroupNorm(min(32, width), width)


def _silent(layer: nn.Conv2d | nn.Linear) -> nn.Module:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def _on_grid(tokens: Tensor, like: Tensor) -> Tensor:
    return tokens.unflatten(1, like.shape[2:]).movedim(3, 1)


class _Attention(nn.Module):
    def __init__(self, width: int, source: int | None, config: DiffuserConfig) -> None:
        """Over the picture itself, unless the text's width is given as the `source`."""
        super().__init__()
        self.norm, self.heads, self.crossed = _norm(width, config), config.heads, source is not None
        self.query, self.pair = nn.Linear(width, width), nn.Linear(source or width, 2 * width)
        self.merge = _silent(nn.Linear(width, width))

    def forward(self, x: Tensor, context: _Context) -> Tensor:
        tokens, bias = self.norm(x).flatten(2).mT, None
        parts = self.query(tokens), *self.pair(context.text if self.crossed else tokens).chunk(2, 2)
        query, key, value = (part.unflatten(2, (self.heads, -1)).transpose(1, 2) for part in parts)
        if self.crossed and context.shares is not None:
            shares = F.avg_pool2d(context.shares, context.shares.shape[2] // x.shape[2])
            bias = _OWN_PHRASE * shares.flatten(2).mT[:, None].to(query.dtype)
        mixed = F.scaled_dot_product_attention(query, key, value, bias)
        return x + _on_grid(self.merge(mixed.transpose(1, 2).flatten(2)), x)


class _Adapters(nn.Module):
    """A low-rank branch for each duty, so that one batch can hold several experts."""

    def __init__(self, width: int, count: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(count, width, _RANK) / math.sqrt(width))
        self.up = nn.Parameter(torch.zeros(count, _RANK, width))

    def forward(self, x: Tensor, context: _Context) -> Tensor:
        return x + _on_grid(F.silu(x.flatten(2).mT @ self.down[context.duty]) @ self.up[context.duty], x)


class _Layer(nn.Module):
    def __init__(self, inputs: int, width: int, level: int, config: DiffuserConfig) -> None:
        super().__init__()
        self.fit = nn.Conv2d(inputs, width, 1) if inputs != width else nn.Identity()
        self.norm, self.time = _norm(width, config), _silent(nn.Linear(config.time_width, 2 * width))
        self.first, self.second = nn.Conv2d(width, width, 3, 1, 1), _silent(nn.Conv2d(width, width, 3, 1, 1))
        self.dropout, self.then = nn.Dropout(0), nn.ModuleList()
        if config.self_attention[level]:
            self.then.append(_Attention(width, None, config))
        if config.cross_attention[level]:
            self.then.append(_Attention(width, _SLOT_WIDTH if config.guided else config.text_width, config))
        if len(config.duties) > 1 and level:
            self.then.append(_Adapters(width, len(config.duties)))

    def forward(self, x: Tensor, context: _Context) -> Tensor:
        x, (gain, shift) = self.fit(x), self.time(context.time)[..., None, None].chunk(2, 1)
        x = x + self.second(self.dropout(F.silu(shift.addcmul(self.first(self.norm(x)), 1 + gain))))
        for step in self.then:
            x = step(x, context)
        return x


def _level(inputs: int, width: int, level: int, config: DiffuserConfig) -> nn.ModuleList:
    return nn.ModuleList(_Layer(width if n else inputs, width, level, config) for n in range(config.layers[level]))


class Denoiser(nn.Module):
    def __init__(self, config: DiffuserConfig) -> None:
        super().__init__()
        self.guided, time, down = config.guided, config.time_width, config.down
        self.time = nn.Sequential(nn.Linear(time, time), nn.SiLU(), nn.Linear(time, time))
        self.duty = nn.Parameter(torch.zeros(len(config.duties), time))
        self.parsing = nn.Conv2d(len(Label) - 1, config.condition_widths[0], 1, bias=False)
        self.pose = nn.Conv2d(3 + SURFACE_PLANES * self.guided, config.condition_widths[1], 1, bias=False)
        if self.guided:
            self.phrase, self.slots = nn.Linear(config.text_width, _SLOT_WIDTH), nn.Embedding(len(Label), _SLOT_WIDTH)
        planes = config.channels + sum(config.condition_widths)
        planes += (1 + config.channels) * (self.guided + ("edit" in config.duties))
        self.stem = nn.Conv2d(planes, config.stem, 3, 1, 1)
        self.down = nn.ModuleList(_level((config.stem, *down)[n], width, n, config) for n, width in enumerate(down))
        self.halve = nn.ModuleList(
            nn.Conv2d(width, width, *(2, 2) if self.guided else (4, 2, 1)) for width in down[:-1]
        )
        below, levels = (down[-1], *config.up), reversed(range(len(config.up)))
        self.up = nn.ModuleList(_level(below[n] + down[k], below[n + 1], k, config) for n, k in enumerate(levels))
        self.norm, self.out = _norm(below[-1], config), _silent(nn.Conv2d(below[-1], config.channels, 3, 1, 1))
        self.bypass = _silent(nn.Linear(time, config.channels))

    def _context(self, times: Tensor, conditions: Conditions, shares: Tensor) -> _Context:
        half = self.duty.shape[1] // 2
        angles = times[:, None] * 1e4 ** (-torch.arange(half, device=times.device) / half) / 8
        time = F.silu(self.time(torch.cat([angles.sin(), angles.cos()], 1)) + self.duty[conditions.duty])
        if not self.guided:
            return _Context(time, conditions.text, conditions.duty, None)
        text = self.phrase(conditions.text * math.sqrt(conditions.text.shape[2])) + self.slots.weight
        return _Context(time, text, conditions.duty, F.pad(shares, (0, 0, 0, 0, 1, 0)))

    def forward(self, latents: Tensor, times: Tensor, conditions: Conditions) -> Tensor:
        """The noise in `latents` (Eq. 1); or for a guided model, the velocity."""
        shares, guide = conditions.parsing.tensor_split([len(Label) - 1], 1)
        context = self._context(times, conditions, shares)
        planes = [latents, 4 * self.parsing(shares), guide, 2 * self.pose(conditions.pose), conditions.known]
        x, skips = self.stem(torch.cat(planes, 1).contiguous(memory_format=torch.channels_last)), []
        for level, layers in enumerate(self.down):
            if level:
                skips.append(x)
                x = self.halve[level - 1](x)
            for layer in layers.children():
                x = layer(x, context)
        for layers in self.up:
            x = torch.cat([F.interpolate(x, scale_factor=2.0), skips.pop()], 1)
            for layer in layers.children():
                x = layer(x, context)
        # The norm forgets how large the noise is, so a share of the input goes round it.
        return self.out(F.silu(self.norm(x))).float() + self.bypass(context.time)[..., None, None] * latents
