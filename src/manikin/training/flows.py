"""Each backbone's losses on its own flows."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from manikin.training import losses
from manikin.training.objective import Comparer, Terms, over
from manikin.umfuse.blocks import dilated
from manikin.umfuse.config import BackboneName, UMFuseConfig
from manikin.umfuse.gfla import KERNELS
from manikin.umfuse.inputs import Inputs
from manikin.umfuse.model import Warped


class Truth(NamedTuple):
    """Each is (N, C, H, W), for every photo of every example."""

    photo: Tensor
    visible: Tensor
    target: Tensor
    trust: Tensor
    stiffness: Tensor
    """Cloth may ripple, but a rippling arm or finger looks broken."""

    @staticmethod
    def of(inputs: Inputs, target: Tensor, trust: Tensor, prior: bool) -> "Truth":
        stiffness = 1 + 4 * dilated(inputs.skin + 2 * inputs.hands, 3) if prior else torch.ones_like(trust)
        repeated = (x.repeat_interleave(inputs.photos.shape[1], 0) for x in (target, trust, stiffness))
        return Truth(inputs.photos.flatten(0, 1), inputs.visible.flatten(0, 1)[:, None], *repeated)


def _vgflow(warped: Warped, truth: Truth, config: UMFuseConfig, compare: Comparer, alone: bool) -> Terms:
    visible_flow, invisible_flow, (logits,) = warped.warping
    matte, seen = truth.target[:, 3:], truth.visible
    classes = F.avg_pool2d(torch.cat([1 - matte, matte * seen, matte * (1 - seen)], 1), 4)
    bends = losses.total_variation(visible_flow, truth.stiffness) + losses.total_variation(
        invisible_flow, truth.stiffness
    )
    terms = {"visibility": 0.1 * F.cross_entropy(logits.float(), classes), "variation": 2.5 / config.reach * bends}
    if config.prior:  # blurred, an outline draws the flow from further off than a pixel
        gaps = torch.cat([warped.photos[:, 3:] - matte, warped.fills[:, 3:] - matte], 1) * truth.trust
        terms["outline"] = 2 * F.avg_pool2d(gaps, 8, 4).abs().mean()
    if alone:  # the visible warp must match the target, and the invisible one resemble it
        visible = compare(over(warped.photos), over(truth.target), truth.trust * seen).terms
        invisible = compare(over(warped.fills), over(truth.target), truth.trust * (1 - seen)).terms
        terms["visible"] = (visible["l1"] + visible["perceptual"]).mean()
        terms["invisible"] = (invisible["perceptual"] + invisible["style"]).mean()
    return terms


def _gfla(warped: Warped, truth: Truth, config: UMFuseConfig, compare: Comparer, alone: bool) -> Terms:
    sources, targets = (
        {x.shape[2:]: x for x in compare.features(over(picture))} for picture in (truth.photo, truth.target)
    )
    flows = [maps[:, :2] for maps in warped.warping.maps]
    correctness = [losses.sampling_correctness(sources[f.shape[2:]], targets[f.shape[2:]], f) for f in flows]
    bends = [losses.affine_regularisation(*pair) for pair in zip(flows, KERNELS, strict=True)]
    return {"correctness": torch.stack(correctness).sum(), "affine": 0.01 * torch.stack(bends).sum()}


FLOW_LOSSES: dict[BackboneName, Callable[[Warped, Truth, UMFuseConfig, Comparer, bool], Terms]] = {
    "vgflow": _vgflow,
    "gfla": _gfla,
}
"""The last argument says whether the flow trains alone, with no picture drawn to judge it by."""
