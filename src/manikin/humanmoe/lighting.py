"""The light that a neutral picture lacks: a soft lamp on rounded limbs, and the shadow of each layer on the next."""

import cv2
import numpy as np

from manikin.core.layout import Layout
from manikin.core.parsing import BARE, CLOTH, Label, Part, among
from manikin.humanmoe.guide import limb_depth
from manikin.imaging.ops import blur, dilate, feathered, ramp

_LAYERS = (
    (*BARE, Label.LEGGINGS, Label.SOCKS),
    (Label.FOOTWEAR,),
    (Label.PANTS, Label.SKIRT),
    (Label.TOP, Label.DRESS, Label.ROMPERS),
    (Label.BELT, Label.TIE),
    (Label.OUTER,),
    (Label.NECKWEAR, Label.HAIR, Label.BAG, Label.HEADWEAR),
)
_HEIGHT = np.zeros(len(Label), np.float32)
for _number, _classes in enumerate(_LAYERS):
    _HEIGHT[list(_classes)] = _number
_ROUNDNESS = 0.14  # metres from its outline at which a trunk is flat
_USUAL = dict.fromkeys(CLOTH, 0.62) | {Label.FACE: 1.2}
"""How far the lightness should swing. A small model gives less."""


def lit(folds: np.ndarray, layout: Layout) -> np.ndarray:
    """(H, W, 3) neutral values, with their folds at a usual depth and the light added."""
    labels, scale, folds = layout.labels, layout.scale, folds.copy()
    for label in set(_USUAL).intersection(np.unique(labels[::4, ::4])):
        own = folds[labels == label, 0]
        folds[labels == label, 0] = (own - np.median(own)) * np.clip(_USUAL[label] / (own.std() + 1e-3), 1, 1.7)
    features = (folds[..., 0] - blur(folds[..., 0], 0.02 * scale)).clip(max=0)  # a small model leaves eyes pale
    folds[..., 0] += 0.6 * features * feathered(dilate(labels == Label.FACE, -0.005 * scale), 0.004 * scale)
    face, skin = (blur((labels == label).astype(np.float32), 0.007 * scale) for label in (Label.FACE, Label.SKIN))
    bare = among(labels, *BARE)
    jaw = ramp(face * skin, 0.02, 0.15) * bare  # where two drawings meet, and the chin shades the neck
    shade = 1.2 * np.roll(face, int(0.012 * scale), 0) * skin * bare
    folds[..., 0] += jaw * (blur(folds[..., 0], 0.005 * scale) - folds[..., 0]) - shade
    depth = limb_depth(layout).clip(max=_ROUNDNESS)
    height = np.sqrt(depth * (2 * _ROUNDNESS - depth))
    across, down = (blur(cv2.Sobel(height, -1, *axis), 0.012 * scale) * (scale / 8) for axis in ((1, 0), (0, 1)))
    lamp = (0.8 + 0.42 * across + 0.3 * down) / np.sqrt(1 + across**2 + down**2)

    arms = among(layout.parts, Part.L_ARM, Part.R_ARM) * ramp(layout.surface[..., 1].astype(np.float32), 50, 140)
    arms += among(layout.parts, Part.L_HAND, Part.R_HAND)
    layers, inside = _HEIGHT.take(labels) + 2 * arms, (labels > 0).astype(np.float32)
    around, weight = (
        np.roll(blur(x, 0.009 * scale), (int(0.008 * scale), int(0.003 * scale)), (0, 1))
        for x in (layers * inside, inside)
    )
    light = 1.5 * (lamp - 0.68) - 1.3 * np.tanh(0.8 * (around / (weight + 1e-3) - layers).clip(0))
    folds[..., 0] += blur(light * np.where(labels == Label.FACE, np.float32(0.4), 1), 0.8)
    return folds
