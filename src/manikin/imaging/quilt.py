"""Make a tileable swatch of a cloth from a photo of it."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from manikin.imaging.ops import blur, dilate, spread

SWATCH = 192
_CANDIDATES = 160
_BOLD = 30
_STRIDES = {48: 32, 32: 24, 24: 16, 16: 12, 12: 8}
"""Patch sides, best first, and how far apart they are laid."""


def _marks(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Whatever stands out from the cloth far more than its own pattern does."""
    colours = image.astype(np.float32)
    local = spread(colours, mask.astype(np.float32))
    detail = np.abs(cv2.blur(local, (3, 3)) - blur(local, 8)).max(2)
    return dilate(mask & (detail > 10 + 3.5 * np.percentile(detail[mask], 60)), 3)


def quilt(image: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
    """(SWATCH, SWATCH, 3) of the cloth that `mask` marks, or None if too little of it shows.

    Only its most typical patches are used, so a check or a floral carries on, and a logo, a zip or a
    pocket does not. Patches are never flipped.
    """
    if not mask.any():
        return None
    mask = mask & ~_marks(image, mask)
    room = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
    places = {side: (room > side // 2).sum() for side in _STRIDES}
    ample = [side for side in _STRIDES if places[side] > max(40, 0.12 * mask.sum())]
    side = ample[0] if ample else min(_STRIDES)
    if places[side] <= 40:
        return None
    y, x = rng.choice(np.argwhere(room > side // 2), _CANDIDATES).T - side // 2
    patches = sliding_window_view(image, (side, side, 3))[y, x, 0].astype(np.float32)
    means = patches.mean((1, 2))
    patches -= means[:, None, None]
    energy = np.sqrt(np.square(patches).mean((1, 2, 3)))
    usual = np.percentile(energy, 35)
    if not ample and usual < _BOLD:  # from so little, only a print is told from a seam or a fold
        return None
    oddness = np.linalg.norm(means - np.median(means, 0), axis=1) / 2 + 2 * np.abs(energy - usual)
    typical = np.argsort(oddness)[: _CANDIDATES // 3]
    patches = patches[typical]

    stride = _STRIDES[side]
    edge = np.minimum(np.minimum(np.arange(side), np.arange(side)[::-1]) + 0.5, side - stride) / (side - stride)
    feather = (np.outer(edge, edge) ** 2)[..., None].astype(np.float32)
    total, mass = np.zeros((SWATCH, SWATCH, 3), np.float32), np.zeros((SWATCH, SWATCH, 1), np.float32)
    flat, squares = patches.reshape(len(patches), -1), np.square(patches).sum(3).reshape(len(patches), -1)
    for top in range(0, SWATCH, stride):
        for left in range(0, SWATCH, stride):
            place = np.ix_((top + np.arange(side)) % SWATCH, (left + np.arange(side)) % SWATCH)
            laid = mass[place]
            misfit = squares @ (laid > 0).ravel() - 2 * flat @ (total[place] / (laid + 1e-12)).ravel()
            total[place] += feather * patches[np.argsort(misfit)[rng.integers(4)]]
            mass[place] += feather
    return total / mass + means[typical].mean(0)
