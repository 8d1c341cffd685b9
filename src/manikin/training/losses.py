"""Losses on pictures and flows. Feature losses are relative to the target's size, so any network suits them."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from manikin.umfuse.blocks import displaced


def perceptual(drawn: list[Tensor], wanted: list[Tensor]) -> Tensor:
    """(B,)"""
    pairs = zip(drawn, wanted, strict=True)
    return torch.stack([(a - b).abs().mean((1, 2, 3)).float() / (b.mean().float() + 1e-6) for a, b in pairs]).mean(0)


def _gram(features: Tensor) -> Tensor:
    rows = features.movedim(1, 3).flatten(1, 2)
    return (rows.mT @ rows).float() / rows.shape[1]


def style(drawn: list[Tensor], wanted: list[Tensor]) -> Tensor:
    """(B,) the squared difference of the Gram matrices (Gatys et al.)."""
    pairs = ((_gram(a), _gram(b)) for a, b in zip(drawn, wanted, strict=True))
    return torch.stack([(a - b).square().mean((1, 2)) / (b.square().mean() + 1e-9) for a, b in pairs]).mean(0)


def least_squares(scores: list[Tensor], goal: float, weights: Tensor) -> Tensor:
    """LSGAN's loss, over the patches that have weight in the picture's (B, kinds, H, W) `weights`."""
    pairs = ((x, F.interpolate(weights, x.shape[2:], mode="area")) for x in scores)
    return torch.stack([((x - goal).square() * weight).sum() / (weight.sum() + 1) for x, weight in pairs]).mean()


def total_variation(flow: Tensor, weights: Tensor) -> Tensor:
    return (flow.diff(dim=2).abs() * weights[:, :, 1:]).mean() + (flow.diff(dim=3).abs() * weights[..., 1:]).mean()


def sampling_correctness(source: Tensor, target: Tensor, flow: Tensor) -> Tensor:
    """GFLA's loss: how like the target each fetched feature is, against the best that any place could offer."""
    fetched, source, target = (F.normalize(x.float(), dim=1) for x in (displaced(source, flow), source, target))
    best = (target.flatten(2).mT @ source.flatten(2)).amax(2).float()
    return (-(fetched * target).sum(1).flatten(1) / (best + 1e-6)).exp().mean() - math.exp(-1)


def affine_regularisation(flow: Tensor, kernel: int) -> Tensor:
    """GFLA's loss: how far each patch of the flow is from an affine map."""
    steps = torch.arange(kernel, dtype=torch.float32)
    places = F.pad(torch.cartesian_prod(steps, steps), (0, 1), value=1)
    with torch.autocast("cpu", enabled=False), torch.autocast(flow.device.type, enabled=False):
        residual = (places @ places.pinverse() - torch.eye(kernel**2)).to(flow.device)
        errors = F.conv2d(flow.flatten(0, 1)[:, None], residual.view(-1, 1, kernel, kernel))
    return 2 * errors.square().sum(1).mean()
