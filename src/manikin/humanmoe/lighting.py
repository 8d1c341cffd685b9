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
_STEEPEST = 4
_MODELLED = (*CLOTH, Label.BACKGROUND, Label.SKIN, Label.FOOTWEAR, Label.SOCKS, Label.GLOVES, Label.BELT, Label.TIE)
"""The classes that have the figure's own shape."""
_USUAL = dict.fromkeys(CLOTH, 0.62) | {Label.FACE: 1.2}
"""How far the lightness should swing. A small model gives less."""


def _deepened(light: np.ndarray, layout: Layout) -> np.ndarray:
    """A small model leaves folds shallow, and eyes pale."""
    labels, scale, light = layout.labels, layout.scale, light.copy()
    for label in set(_USUAL).intersection(np.unique(labels[::4, ::4])):
        own = light[labels == label]
        light[labels == label] = (own - np.median(own)) * np.clip(_USUAL[label] / (own.std() + 1e-3), 1, 1.7)
    if not (labels == Label.FACE).any():
        return light
    features = (light - blur(light, 0.02 * scale)).clip(max=0)
    light += 0.6 * features * feathered(dilate(labels == Label.FACE, -0.005 * scale), 0.004 * scale)
    face, skin = (blur((labels == label).astype(np.float32), 0.007 * scale) for label in (Label.FACE, Label.SKIN))
    bare = among(labels, *BARE)
    jaw = ramp(face * skin, 0.02, 0.15) * bare  # where two drawings meet, and the chin shades the neck
    shade = 1.2 * np.roll(face, int(0.012 * scale), 0) * skin * bare
    return light + jaw * (blur(light, 0.005 * scale) - light) - shade


def _lamp(height: np.ndarray, scale: float, softness: float) -> np.ndarray:
    """The light on a relief, from above and from the left. `height` and `softness` are in metres."""
    slopes = (cv2.Sobel(height, -1, *axis, scale=scale / 8).clip(-_STEEPEST, _STEEPEST) for axis in ((1, 0), (0, 1)))
    across, down = (blur(slope, softness * scale) for slope in slopes)
    return 1.5 * ((0.8 + 0.42 * across + 0.3 * down) / np.sqrt(1 + across**2 + down**2) - 0.68)


def _hollows(depth: np.ndarray, scale: float) -> np.ndarray:
    """The shade in what lies behind its surroundings: between fingers, under an arm, on the leg behind."""
    gaps = (((blur(depth, reach * scale) - depth) / reach).clip(0) for reach in (0.004, 0.016))
    return np.sum([0.6 * np.tanh(gap) for gap in gaps], 0)


def _overhang(layout: Layout) -> np.ndarray:
    """The shadow of each layer on those under it."""
    scale, inside = layout.scale, (layout.labels > 0).astype(np.float32)
    arms = among(layout.parts, Part.L_ARM, Part.R_ARM) * ramp(layout.surface[..., 1].astype(np.float32), 50, 140)
    layers = _HEIGHT.take(layout.labels) + 2 * (arms + among(layout.parts, Part.L_HAND, Part.R_HAND))
    around, weight = (
        np.roll(blur(x, 0.009 * scale), (int(0.008 * scale), int(0.003 * scale)), (0, 1))
        for x in (layers * inside, inside)
    )
    return 1.3 * np.tanh(0.8 * (around / (weight + 1e-3) - layers).clip(0))


def lit(folds: np.ndarray, layout: Layout) -> np.ndarray:
    """(H, W, 3) neutral values, with their folds at a usual depth and the light added.

    The light falls on the layout's depth. Where there is none, limbs are rounded from their outlines.
    """
    labels, scale, inward = layout.labels, layout.scale, limb_depth(layout).clip(max=_ROUNDNESS)
    light = _lamp(np.sqrt(inward * (2 * _ROUNDNESS - inward)), scale, 0.012)
    if layout.depth is not None:
        modelled = 1.4 * _lamp(layout.depth, scale, 0.005) - _hollows(layout.depth, scale)
        light += feathered(among(labels, *_MODELLED), 0.004 * scale) * 0.8 * (modelled - light)
    light = blur((light - _overhang(layout)) * np.where(labels == Label.FACE, np.float32(0.4), 1), 0.8)
    return np.dstack([_deepened(folds[..., 0], layout) + light, folds[..., 1:]])
