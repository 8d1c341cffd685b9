"""What today's peers and the papers' own sizes cost on this machine. Their weights are random, which times the same."""

from collections.abc import Callable
from typing import TypeVar

import torch
from torch import nn

from manikin.core.parsing import Label
from manikin.evaluation.timing import timed
from manikin.humanmoe.config import DiffuserConfig, Duty
from manikin.humanmoe.denoiser import Conditions
from manikin.humanmoe.model import Base

M = TypeVar("M", bound=nn.Module)
SD_CALLS = 40
"""Twenty steps, each with and without the prompt."""
SD_15 = {"cross_attention_dim": 768, "sample_size": 64}
"""The rest of its shape is diffusers' default."""


def _quickly(build: Callable[[], M], device: torch.device) -> M:
    """The usual initialisers would take longer than the timing."""
    with torch.device("meta"):
        model = build()
    noise = 0.02 * torch.randn(1 << 16, device=device)
    for tensor in model.to_empty(device=device).eval().state_dict().values():
        tensor.copy_(noise.repeat(tensor.numel() // len(noise) + 1)[: tensor.numel()].view_as(tensor))
    return model


@torch.no_grad()
def stable_diffusion(device: torch.device) -> float:
    """Seconds for 20 guided steps of its U-Net at 512x768: one call, times 40."""
    from diffusers import UNet2DConditionModel

    unet = _quickly(lambda: UNet2DConditionModel(**SD_15), device)
    text = torch.randn(1, 77, unet.config.cross_attention_dim, device=device)
    unet(torch.randn(1, 4, 16, 16, device=device), 500, text)
    return SD_CALLS * timed(lambda: unet(torch.randn(1, 4, 96, 64, device=device), 500, text).sample.cpu())[0]


@torch.no_grad()
def _diffuser(config: DiffuserConfig, device: torch.device) -> tuple[float, float]:
    """Seconds for one pass of the U-Net, and for one decoding."""
    model, grid = _quickly(lambda: Base(config), device), [side // config.factor for side in config.size[::-1]]
    latents, parsing, pose, known = (
        torch.rand(1, channels, *grid, device=device)
        for channels in (config.channels, len(Label) - 1, 3, (1 + config.channels) * ("edit" in config.duties))
    )
    zero = torch.zeros(1, dtype=torch.long, device=device)
    conditions = Conditions(zero, torch.randn(1, 77, config.text_width, device=device), parsing, pose, known)
    return timed(lambda: model.denoiser(latents, zero, conditions).cpu())[0], timed(
        lambda: model.coder.decode(latents, zero).cpu()
    )[0]


def paper_duties(configs: dict[Duty, DiffuserConfig], device: torch.device) -> dict[Duty, float]:
    """Seconds for the first stage, each expert and the repair: one pass of each shape, times the passes."""
    costs: dict[tuple, tuple[float, float]] = {}
    seconds = {}
    for duty, config in configs.items():
        if (shape := (config.size, config.factor)) not in costs:
            costs[shape] = _diffuser(config, device)
        passes = config.steps * (2 + (config.guidance[1] > 0)) * (0.6 if duty == "edit" else 1)
        seconds[duty] = (passes * costs[shape][0] + costs[shape][1]) * (2 if duty == "hands" else 1)
    return seconds
