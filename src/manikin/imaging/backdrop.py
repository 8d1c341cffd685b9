"""Backgrounds: telling a studio from a street, clearing the person away, and laying a new one over."""

import cv2
import numpy as np

from manikin.core.photo import size_of
from manikin.core.pose import Size
from manikin.core.window import Window, mask_box, whole
from manikin.imaging.ops import blur, dilate, spread

_WORKING_SIDE = 256


def _small(image: np.ndarray, person: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A small float copy, and the person's place in it with room for stray hair and the shadow at their feet."""
    size = Window.fitted(whole(size_of(image)), _WORKING_SIDE).size
    hole = cv2.resize(np.uint8(255) * person, size, interpolation=cv2.INTER_AREA) > 0
    (_, top), (_, bottom) = mask_box(hole).astype(int)
    feet = np.zeros_like(hole)
    if bottom < size[1] - 1:
        feet[bottom - (bottom - top) // 12 : bottom] = hole[bottom - (bottom - top) // 12 : bottom]
    shadow = cv2.dilate(feet.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (41, 13))) > 0
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA).astype(np.float32), dilate(hole, 4) | shadow


def _unpadded(small: np.ndarray) -> tuple[slice, slice]:
    """The picture within any bars of its corner's colour."""
    (left, top), (right, bottom) = mask_box(np.abs(small - small[0, 0]).max(2) > 6).astype(int)
    return slice(top + 2, bottom - 2), slice(left + 2, right - 2)


def busyness(image: np.ndarray, person: np.ndarray) -> float:
    """The share of the background that lies near an edge. Gradients, grain and padding have none."""
    small, hole = _small(image, person)
    inner = _unpadded(small)
    if (clear := ~hole[inner]).sum() < 0.03 * hole.size:
        return 0.0
    filled = spread(np.ascontiguousarray(small[inner]), clear.astype(np.float32))
    return float((np.abs(blur(filled, 1.2) - blur(filled, 2.9)).max(2)[clear] > 2).mean())


def is_studio(image: np.ndarray, person: np.ndarray) -> bool:
    """Whether the background is a wall or sweep: smooth, but for a floor line or a corner."""
    return busyness(image, person) < 0.25  # the calmest streets score 0.34


def cleared(image: np.ndarray, person: np.ndarray) -> np.ndarray:
    """The picture without the person. Each row is bridged, so that a floor line or a gradient runs on."""
    small, hole = _small(image, person)
    smooth, columns = spread(small, (~hole).astype(np.float32)), np.arange(hole.shape[1])
    departure = np.zeros_like(small)
    for y in np.flatnonzero(~hole.all(1)):
        for channel in range(3):
            bridge = np.interp(columns, columns[~hole[y]], small[y, ~hole[y], channel])
            departure[y, :, channel] = bridge - smooth[y, :, channel]
    fill = (smooth + cv2.GaussianBlur(departure, (1, 3), 0) + 0.5).clip(0, 255).astype(np.uint8)
    weight = cv2.resize(cv2.blur(hole.astype(np.float32), (3, 3)), size_of(image))
    return cv2.blendLinear(cv2.resize(fill, size_of(image)), image, weight, 1 - weight)


def covering(image: np.ndarray, size: Size) -> np.ndarray:
    """The picture scaled and cropped to fill `size`, unstretched."""
    half = np.divide(size_of(image), size).min() * np.array(size) / 2
    return Window(np.divide(size_of(image), 2) + np.stack([-half, half]), size).cut(image, None)
