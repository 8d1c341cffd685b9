"""Find everybody in a photo. The network marks one person at a time, so each is painted out before the next look."""

import itertools
from collections.abc import Callable, Iterator

import cv2
import numpy as np

from manikin.core.photo import size_of
from manikin.core.pose import Size
from manikin.core.window import Box, Window, grown, mask_box, whole
from manikin.imaging.backdrop import busyness, cleared
from manikin.imaging.ops import dilate
from manikin.perception.look import Look
from manikin.perception.network import crop_window

Looker = Callable[..., Look]
"""`Reader.look`."""
MOST = 8
_SIDE = 1400  # of the copy that is searched
_LESSER = 0.2  # of the largest person's area, below which somebody is part of the scene


def _tiles(size: Size) -> list[Box]:
    """Upright boxes, a third as tall as the picture is long, that overlap and cover it."""
    tile = np.array([0.3, 0.36]) * max(size)
    starts = [
        np.linspace(0, spare, 1 + int(np.ceil(spare / (0.75 * side))))
        for spare, side in zip((size - tile).clip(0), tile, strict=True)
    ]
    return [np.array([corner, corner + tile]) for corner in itertools.product(*starts)]


def _mask(look: Look, size: Size) -> np.ndarray:
    return look.window.paste(look.matte(), size) > 0.5


def _first(look: Looker, image: np.ndarray) -> np.ndarray:
    size = size_of(image)
    found = look(image, whole(size), rough=size[0] < 0.8 * size[1])  # a person in an upright photo is large
    if not found.found:  # they may be too small to make out in the whole scene
        found = max((look(image, tile) for tile in _tiles(size)), key=lambda each: each.found)
    if (mask := _mask(found, size)).any():
        box = grown(mask_box(mask), 0.04)
        if np.ptp(crop_window(box).box[:, 1]) < 0.4 * np.ptp(found.window.box[:, 1]):  # far off: step closer
            return _mask(look(image, grown(box, 0.25)), size)
    return mask


def _others(look: Looker, image: np.ndarray, first: np.ndarray) -> Iterator[np.ndarray]:
    """Nobody is looked for on an empty wall, or where the first person leaves no room."""
    taken, (left, right) = first, mask_box(first)[:, 0]
    if max(left, first.shape[1] - right) < 0.8 * (right - left):
        return
    for _ in range(MOST - 1):
        if busyness(image, taken) < 0.01:
            return
        found = look(cleared(image, taken), whole(size_of(image)))
        mask = _mask(found, size_of(image)) & ~dilate(taken, 0.01 * len(taken))
        if not found.found or found.maps.person < 2 or mask.sum() < _LESSER * first.sum():
            return
        yield mask
        taken = taken | mask


def find_people(look: Looker, pixels: np.ndarray) -> tuple[Window, list[np.ndarray]]:
    """A mask for each, largest first, on a window of the whole photo."""
    window = Window.fitted(whole(size_of(pixels)), min(_SIDE, max(pixels.shape)))
    image = pixels if window.size == size_of(pixels) else window.cut(pixels, None)
    if not (first := _first(look, image)).any():
        return window, []
    return window, sorted(
        [first, *_others(look, image, first)], key=lambda mask: -cv2.countNonZero(mask.view(np.uint8))
    )
