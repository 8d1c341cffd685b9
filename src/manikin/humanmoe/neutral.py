"""A photo with each region's colour taken out, which is what a guided model learns to draw."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from manikin.core.parsing import BARE, CLOTH, Label, among
from manikin.imaging.borders import blur_within
from manikin.imaging.colours import to_lab
from manikin.imaging.dye import from_bytes, to_bytes, undye
from manikin.imaging.ops import blur, dilate, ramp, spread
from manikin.imaging.strays import strays

MATERIAL = np.arange(len(Label), dtype=np.uint8)
"""The class whose colour each class has."""
MATERIAL[Label.FACE] = Label.SKIN
_BOLDEST = 1.25  # the deviation beyond which cloth shows a print rather than folds
_EVENING = 0.7  # the share of sun and shade that is taken out
_BUSIEST = 0.42  # the local deviation of fine detail in smooth cloth


class Neutral(NamedTuple):
    picture: np.ndarray
    """(H, W, 3) uint8. It runs on a little past the outline, and then fades to grey."""
    colours: np.ndarray
    """(Label, 3) CIELAB."""
    boldness: np.ndarray
    """(Label,) how far each class's lightness swings."""


def neutralise(image: np.ndarray, labels: np.ndarray, scale: float) -> Neutral:
    lab, materials = to_lab(image), MATERIAL.take(labels)
    inner = (cv2.morphologyEx(materials, cv2.MORPH_GRADIENT, np.ones((3, 3))) == 0) & (labels > 0)
    # Near a border lie pixels of the next class, which would come out as a bright or dark rim.
    good = inner & ~(dilate(strays(image, materials, inner.view(np.uint8), 0.012 * scale), 1) & (labels != Label.FACE))
    colours, boldness = np.tile(np.array([50, 0, 0], np.float32), (len(Label), 1)), np.zeros(len(Label), np.float32)
    some = np.s_[::2, ::2]
    regions = {material: materials[some] == material for material in np.unique(materials[some]) if material}
    for material, own in regions.items():
        colours[material] = np.median(lab[some][own], 0)
    neutral, weight = undye(lab, colours.take(materials, axis=0)), good.astype(np.float32)
    neutral -= _EVENING * blur_within(neutral.clip(-2, 2), weight, 0.07 * scale)
    neutral[..., 1:] -= blur_within(neutral[..., 1:].clip(-2, 2), weight * among(labels, *BARE), 0.025 * scale)
    for material, own in regions.items():
        boldness[material] = 1.25 * np.abs(neutral[some][own, 0]).mean()
    dyed = (*CLOTH, Label.NECKWEAR, Label.SOCKS, Label.TIE, Label.BAG, Label.HEADWEAR, Label.BELT)
    neutral[..., 1:] *= np.select([among(labels, *BARE), among(labels, *dyed)], [0.8, 0], 0.3).astype(np.float32)[
        ..., None
    ]
    neutral *= (_BOLDEST / boldness.clip(_BOLDEST)).take(materials)[..., None]
    near = ramp(blur((labels > 0).astype(np.float32), 0.008 * scale), 0, 0.3)
    picture = to_bytes(spread(neutral, weight) * near[..., None])
    return Neutral(picture, colours[MATERIAL], boldness[MATERIAL])


def calmed(picture: np.ndarray, labels: np.ndarray, smooth: Iterable[Label], scale: float) -> np.ndarray:
    """A drawn neutral picture without the patches of speckle that a small model leaves on `smooth` classes."""
    neutral, own = from_bytes(picture), among(labels, *smooth)
    weight = own.astype(np.float32)
    detail = neutral - blur_within(neutral.clip(-1.2, 1.2), weight, 0.02 * scale)
    swing = np.sqrt(blur_within(detail**2, weight, 0.012 * scale).sum(2, keepdims=True).clip(1e-6))
    return np.where(own[..., None], to_bytes(neutral - detail * (1 - _BUSIEST / swing).clip(0)), picture)
