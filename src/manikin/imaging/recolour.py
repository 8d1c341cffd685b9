"""Change the colour of a region, and keep its folds, shading and weave."""

from typing import NamedTuple

import cv2
import numpy as np

from manikin.core.photo import size_of
from manikin.imaging.colours import to_lab
from manikin.imaging.dye import undye
from manikin.imaging.ops import dilate, ramp, sample, spread

_STRONGEST = 1.15  # the swing in lightness to which a bolder cloth's is brought down


class Matte(NamedTuple):
    own: np.ndarray
    """(H, W, 3) the region's colours, cleared of its neighbours' along the rim."""
    alpha: np.ndarray
    """(H, W) its share of each pixel."""
    behind: np.ndarray
    """(H, W, 3) the picture, cleared of the region's colours along the rim."""


def region_matte(image: np.ndarray, small: np.ndarray, mask: np.ndarray) -> Matte:
    """`mask` marks the region on `small`, a copy of the picture at any size. Along the rim, colour tells the share."""
    size, colours = size_of(image), small.astype(np.float32)
    inside, outside = dilate(mask, -2), ~dilate(mask, 2.5)
    inside = inside if inside.any() else mask
    front, back = (spread(colours, sure.astype(np.float32)) for sure in (inside, outside))
    prior = cv2.resize(cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1), size)
    rim = cv2.resize((~inside & ~outside).view(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT) > 0
    alpha, own, behind = (prior > 0.5).astype(np.float32), image.copy(), image.copy()
    places = (np.argwhere(rim)[:, ::-1] + 0.5) * np.divide(size_of(small), size)
    near, far, seen, guess = sample(front, places), sample(back, places), image[rim], prior[rim]
    contrast = np.linalg.norm(near - far, axis=1) + 1e-3
    share = ramp(((seen - far) * (near - far)).sum(1) / contrast**2, 0.12, 0.8)
    # A colour that is neither's belongs to a third thing.
    astray = np.linalg.norm(seen - far - share[:, None] * (near - far), axis=1)
    alpha[rim] = guess + ramp(contrast, 25, 70) * ramp(astray / contrast, 0.8, 0.4) * (share - guess)
    # Sharpening and JPEG carry a region's colour a pixel further than its share does.
    reach = cv2.GaussianBlur(alpha, (0, 0), 0.8 * max(size[1] / len(small), 1) ** 0.5)[rim, None]
    own[rim] = near + ramp(reach, 0.8, 1) * (seen - near) + 0.5
    behind[rim] = seen + ramp(reach, 0.02, 0.2) * (far - seen) + 0.5
    alpha[rim] = (alpha[rim] + reach[:, 0]) / 2
    return Matte(own, np.where(alpha < 0.01, 0, alpha), behind)


def _of_hue(lab: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """From 0 to 1: how surely CIELAB pixels show a vivid colour, in the sun or in the shade."""
    along = lab[..., 1:] @ colour[1:] / (np.hypot(*colour[1:]) + 1e-6)
    vivid = ramp(np.minimum(along, np.hypot(*colour[1:]) / 2), 7, 13)
    return vivid * ramp(along / (np.hypot(lab[..., 1], lab[..., 2]) + 1e-6), 0.88, 0.95)


def with_fringes(image: np.ndarray, mask: np.ndarray, reach: float) -> np.ndarray:
    """The mask and what has its hue beside it, unless that hue goes on beyond `reach`, and so is another thing's."""
    lab, near = to_lab(image), dilate(mask, reach)
    alike = (_of_hue(lab, np.median(lab[mask], 0)) > 0.5) & ~mask
    elsewhere = cv2.blur((alike & ~near).astype(np.float32), (int(2 * reach) | 1,) * 2) > 0.01
    _, pieces = cv2.connectedComponents((mask | alike & near & ~elsewhere).view(np.uint8))
    return np.isin(pieces, np.unique(pieces[mask]))


def folds_of(pixels: np.ndarray, alpha: np.ndarray, tint: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For (N, 3) pixels of one material: its colour, their neutral values, and how far each is of that material.

    `tint` is how much of their departure in hue is kept. On plain cloth, a logo or a button is not of the material.
    """
    lab, some = to_lab(pixels), slice(None, None, len(pixels) // 20_000 + 1)
    solid = alpha[some] >= min(0.9, alpha[some].max())
    neutral = undye(lab, colour := np.median(lab[some][solid], 0))
    oddness = np.maximum(np.hypot(neutral[:, 1], neutral[:, 2]) / 2.4, neutral[:, 0] / 7.5)
    oddness *= 1 - _of_hue(lab, colour)
    plain = not tint and (oddness[some][solid] > 1).mean() < 0.08
    swing = 1.25 * np.abs(neutral[some, 0][solid]).mean()
    neutral *= np.array([min(_STRONGEST / (swing + 1e-6), 1) if not tint else 1, tint, tint], np.float32)
    return colour, neutral, ramp(oddness, 1.3, 0.9) if plain else np.ones_like(oddness)
