"""The noise schedule, hybrid multi-condition guidance, and DDIM.

diffusers' `DDIMScheduler` takes the same steps, but importing it takes as long as drawing a person.
"""

import itertools
from collections.abc import Callable

import torch
from torch import Tensor

from manikin.humanmoe.config import TIMESTEPS, Sampling
from manikin.humanmoe.denoiser import Conditions

Predictor = Callable[[Tensor, Tensor, Conditions], Tensor]
_KEPT = (1 - torch.linspace(0.00085**0.5, 0.012**0.5, TIMESTEPS) ** 2).cumprod(0)
_LEVELS = torch.cat([torch.stack([_KEPT, 1 - _KEPT]).sqrt(), torch.tensor([[1.0], [0.0]])], 1)


def levels(times: Tensor) -> Tensor:
    """(2, B, 1, 1, 1) how much of the signal and of the noise there is. Time -1 is the clean end."""
    return _LEVELS.to(times.device)[:, times, None, None, None]


def noised(clean: Tensor, noise: Tensor, times: Tensor) -> Tensor:
    signal, spread = levels(times)
    return signal * clean + spread * noise


def parted(noisy: Tensor, output: Tensor, times: Tensor, velocity: bool) -> tuple[Tensor, Tensor]:
    """The clean latents and the noise that a denoiser's output stands for."""
    signal, spread = levels(times)
    if velocity:
        return signal * noisy - spread * output, spread * noisy + signal * output
    return (noisy - spread * output) / signal, output


def guided(predict: Predictor, conditions: Conditions, sampling: Sampling, empty: Tensor) -> Callable[..., Tensor]:
    """none + joint * (all - none) + text * (text alone - none), in one batch. A pass of no weight is left out.

    `empty` is the embedding of no text.
    """
    passes = [
        (sampling.joint, True, True),
        (sampling.text, True, False),
        (1 - sampling.joint - sampling.text, False, False),
    ]
    weights, text, maps = (
        torch.tensor(column, device=empty.device).repeat_interleave(len(conditions.duty))
        for column in zip(*(row for row in passes if abs(row[0]) > 1e-6), strict=True)
    )
    count = len(weights) // len(conditions.duty)
    batch = conditions.repeated(count).kept(text, maps, maps, empty)

    def output(latents: Tensor, times: Tensor) -> Tensor:
        outputs = predict(torch.cat([latents] * count), times.repeat(count), batch)
        return (weights[:, None, None, None] * outputs).unflatten(0, (count, -1)).sum(0)

    return output


def schedule(sampling: Sampling) -> list[int]:
    """Evenly spaced times, down to -1."""
    count = max(round(sampling.steps * sampling.strength), 1)
    return (torch.linspace(TIMESTEPS * sampling.strength, 0, count + 1).round().long() - 1).tolist()


def ddim(output: Callable[..., Tensor], start: Tensor, noise: Tensor, sampling: Sampling, velocity: bool) -> Tensor:
    """Deterministic steps from the `start` latents, part-noised."""
    times = torch.tensor(schedule(sampling), device=start.device)[:, None].expand(-1, len(start))
    latents = noised(start, sampling.temperature * noise, times[0])
    for now, then in itertools.pairwise(times):
        latents = noised(*parted(latents, output(latents, now), now, velocity), then)
    return latents
