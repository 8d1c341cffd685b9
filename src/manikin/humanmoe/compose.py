"""Lay an expert's picture into the whole one (supplement, B.C)."""

from typing import NamedTuple

import cv2
import numpy as np

from manikin.core.window import mask_box
from manikin.imaging.ops import dilate
from manikin.imaging.similarity import ssim_map

GROWTHS = (0, 1, -1, 2, -2)
"""The mask's sizes in pixels, nearest the original first."""
STEEPEST = 3
"""The mean absolute Laplacian along a mask's outline, in hundredths of the range from black to white."""
LEAST_SSIM = 0.85
SEAM_KERNEL = 5
_ROOM = 12
_EATEN = 3  # pixels that OpenCV takes off a mask before it blends


class Composed(NamedTuple):
    picture: np.ndarray
    seam: np.ndarray
    blended: bool


def _outline(mask: np.ndarray) -> np.ndarray:
    return mask & ~dilate(mask, -1)


def _screened(target: np.ndarray, mask: np.ndarray) -> np.ndarray | None:
    """The size of mask nearest the original whose outline crosses no strong edges of the target."""
    steepness = np.abs(cv2.Laplacian(cv2.cvtColor(target, cv2.COLOR_RGB2GRAY), cv2.CV_32F)) / 2.55
    sizes = (dilate(mask, growth) for growth in GROWTHS)
    return next((size for size in sizes if size.any() and steepness[_outline(size)].mean() <= STEEPEST), None)


def _poisson(target: np.ndarray, source: np.ndarray, mask: np.ndarray) -> np.ndarray:
    margins = (_ROOM, _ROOM), (_ROOM, _ROOM)
    wide, padded = (
        dilate(np.pad(mask, margins), _EATEN),
        (np.pad(x, (*margins, (0, 0)), "edge") for x in (source, target)),
    )
    centre = (mask_box(wide).sum(0) // 2).astype(int).tolist()
    return cv2.seamlessClone(*padded, np.uint8(255) * wide, centre, cv2.NORMAL_CLONE)[_ROOM:-_ROOM, _ROOM:-_ROOM]


def compose(target: np.ndarray, source: np.ndarray, mask: np.ndarray) -> Composed:
    """The `source` under a non-empty mask: by Poisson blending, or pasted if that would change it too much."""
    (left, top), (right, bottom) = (mask_box(mask).astype(int) + np.array([[-_ROOM], [_ROOM]])).clip(0)
    near, picture, seam, blended = np.s_[top:bottom, left:right], target.copy(), np.zeros_like(mask), False
    target, source, mask = target[near], source[near], mask[near]
    if (size := _screened(target, mask)) is not None:
        candidate = _poisson(target, source, size)
        if blended := bool(ssim_map(source, candidate)[mask].mean() >= LEAST_SSIM):
            source, mask = candidate, size
    picture[near][mask] = source[mask]
    seam[near] = cv2.dilate(_outline(mask).view(np.uint8), np.ones((SEAM_KERNEL,) * 2))
    return Composed(picture, seam, blended)
