"""Parsing maps and masks in."""

from typing import Literal

import cv2
import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from manikin.core.errors import InputError
from manikin.core.parsing import PALETTE, Label
from manikin.core.pose import Size
from manikin.core.window import Window, whole
from manikin.formats.pictures import PhotoLike, flattened, opened
from manikin.imaging.ops import nearest

Scheme = Literal["manikin", "atr", "lip"]
_NAMES: dict[Scheme, str] = {
    "manikin": " ".join(label.name for label in Label),
    "atr": "BACKGROUND HEADWEAR HAIR EYEGLASS TOP SKIRT PANTS DRESS BELT FOOTWEAR FOOTWEAR FACE "
    "SKIN SKIN SKIN SKIN BAG NECKWEAR",
    "lip": "BACKGROUND HEADWEAR HAIR GLOVES EYEGLASS TOP DRESS OUTER SOCKS PANTS ROMPERS NECKWEAR SKIRT FACE "
    "SKIN SKIN SKIN SKIN FOOTWEAR FOOTWEAR",
}
_NEAR = 4  # how far a colour may be off and still be its class's: the closest two are 14 apart
_FAR = 24
_SOFTEST = 0.012  # of the longer side: how wide a border may be blurred


def _palette(scheme: Scheme) -> np.ndarray:
    """Other parsers colour their maps as PASCAL VOC does, by spreading each index's bits over the channels."""
    if scheme == "manikin":
        return PALETTE
    bits = np.arange(len(_NAMES[scheme].split()))[:, None, None] >> np.arange(9).reshape(3, 3) & 1
    return (bits << np.array([7, 6, 5])[:, None]).sum(1)


def _by_colour(pixels: np.ndarray, palette: np.ndarray, name: str) -> np.ndarray:
    """A soft border passes through the colours of other classes, so only what is flat counts as known."""
    packed, inverse = np.unique(pixels.astype(np.int32) @ np.array([1 << 16, 1 << 8, 1], np.int32), return_inverse=True)
    colours = packed[:, None] >> np.array([16, 8, 0]) & 255
    gap, index = (values[inverse.reshape(pixels.shape[:2])] for values in KDTree(palette).query(colours))
    index = index.astype(np.uint8)
    if not gap.any():
        return index
    known = (gap <= _NEAR) & (cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((3, 3))).max(2) <= 2 * _NEAR)
    distance, closest = nearest(known) if known.any() else (gap, index)
    flat = cv2.erode((gap > _FAR).view(np.uint8), np.ones((5, 5))) > 0
    flat &= cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((5, 5))).max(2) <= 2
    if not known.any() or (stray := flat | (gap > _NEAR) & (distance > 6 + _SOFTEST * max(gap.shape))).any():
        y, x = np.argwhere(stray if known.any() else gap > 0)[0]
        raise InputError(
            f"{name} has the colour #{bytes(pixels[y, x]).hex()} at {x}, {y}, which is no class's. "
            "Paint with the colours of the map that `manikin read` writes."
        )
    return index.take(closest)


def _hardened(indices: np.ndarray) -> np.ndarray:
    """A soft border between two indices passes through all those between. A true class is flat somewhere."""
    flat = cv2.morphologyEx(indices, cv2.MORPH_GRADIENT, np.ones((3, 3))) == 0
    if flat.mean() < 0.5 or len(np.unique(indices)) - len(np.unique(indices[flat])) < 3:
        return indices
    return indices.take(nearest(flat)[1])


def _fitted(image: np.ndarray, size: Size, name: str) -> Window:
    height, width = image.shape
    if abs(width * size[1] / (height * size[0]) - 1) > 0.02 + 1 / min(width, height):
        raise InputError(
            f"{name} is {width}x{height}, which is not the shape of the {size[0]}x{size[1]} photo. Crop it alike."
        )
    return Window(whole((width, height)), size)


def read_parsing(source: PhotoLike | np.ndarray, scheme: Scheme = "manikin", size: Size | None = None) -> np.ndarray:
    """(H, W) Label, from a palette, grey or coloured picture; scaled to `size` if that is given."""
    if scheme not in _NAMES:
        raise InputError(f"There are no labels called {scheme!r}. Choose from: {', '.join(_NAMES)}.")
    table, palette = np.array([Label[name] for name in _NAMES[scheme].split()], np.uint8), _palette(scheme)
    with opened(Image.fromarray(source.astype(np.uint8)) if isinstance(source, np.ndarray) else source) as (
        image,
        name,
    ):
        pixels = np.asarray(flattened(image, "black"))
    # An editor may reorder a palette, so its colours count first, wherever they are the scheme's.
    some = pixels[:: len(pixels) // 200 + 1, :: pixels.shape[1] // 200 + 1].reshape(-1, 3)
    lit = some[some.any(1)]
    coloured = len(lit) and lit.max() >= 64 and (KDTree(palette).query(lit)[0] <= _NEAR).mean() > 0.5
    indices = np.asarray(image) if image.mode in ("P", "I;16", "I") else pixels[..., 0]
    if coloured or not (image.mode == "P" or (pixels == pixels[..., :1]).all()) or indices.max() >= 64:
        classes = table.take(_by_colour(pixels, palette, name))
    elif (indices := _hardened(indices.astype(np.uint8))).max() < len(table):
        classes = table.take(indices)
    else:
        raise InputError(
            f"{name} has class {indices.max()}, and the {scheme} labels end at {len(table) - 1}. Check --labels."
        )
    return classes if size in (None, classes.shape[::-1]) else _fitted(classes, size, name).cut_classes(classes)


def read_mask(source: PhotoLike, size: Size) -> np.ndarray:
    """(H, W) from 0 to 1, where 1 is to be changed: white, or in a picture whose opacity varies, what is painted."""
    with opened(source) as (image, name):
        values = np.asarray(flattened(image, "black").convert("L"))
        alpha = np.asarray(image.convert("RGBA"))[..., 3]
    solid = values[alpha > 127]
    black_and_white = (solid < 32).any() and (solid > 223).any() and ((solid < 32) | (solid > 223)).mean() > 0.9
    if np.ptp(alpha) > 127 and not black_and_white:
        # A picture with a hole erased in it marks the hole. A brush layer marks its strokes.
        rim = np.concatenate([alpha[0], alpha[-1], alpha[:, 0], alpha[:, -1]])
        values = ~alpha if rim.mean() > 127 else alpha
    _fitted(values, size, name)
    if not (values > 127).any():
        raise InputError(f"The mask {name} marks nothing. Paint the area to change in white.")
    return cv2.resize(values, size, interpolation=cv2.INTER_NEAREST_EXACT) / np.float32(255)
