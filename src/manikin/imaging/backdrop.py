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


def is_studio(image: np.ndarray, person: np.ndarray) -> bool:
    """Whether the background is a wall or sweep: smooth, but for floor lines and padding that run right across."""
    small, hole = _small(image, person)
    if hole.mean() > 0.97:
        return False
    rest = np.ma.masked_array(small, np.repeat(hole[..., None], 3, 2))
    for axis in (0, 1):
        rest = rest - np.ma.median(rest, axis, keepdims=True)
    filled = spread(rest.filled(0).astype(np.float32), (~hole).astype(np.float32))
    return bool(np.percentile(np.abs(filled - blur(filled, 6)).max(2)[~hole], 93) < 4.5)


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
