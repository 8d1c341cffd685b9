"""Lift a person off a photo, given a rough matte."""

import cv2
import numpy as np

from manikin.core.photo import size_of
from manikin.core.window import Window, whole
from manikin.imaging.ops import blur, dilate, ramp, sample, spread

_WORKING_SIDE = 448


def cut_out(image: np.ndarray, rough: np.ndarray) -> np.ndarray:
    """(H, W, 4) uint8: the person's colours, cleared of the background's along the rim, and their matte.

    `rough` covers the same area at any size. Where the background is calm and unlike the person, each
    rim pixel's own colour tells its opacity; elsewhere `rough` stands.
    """
    height, width = image.shape[:2]
    size = Window.fitted(whole((width, height)), min(_WORKING_SIDE, max(width, height))).size
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    guess = cv2.resize(rough, size)
    inside, outside = dilate(guess > 0.7, -1.5), dilate(guess < 0.2, -2.5)
    if not inside.any() or not outside.any():
        return np.dstack([image, cv2.resize((255 * rough).astype(np.uint8), (width, height))])
    front, back = spread(small, inside.astype(np.float32)), spread(small, outside.astype(np.float32))
    restless = np.square(small - blur(back, 4)).sum(2) * outside
    noise = np.sqrt(blur(restless, 4) / (blur(outside.astype(np.float32), 4) + 1e-3))

    cutout = cv2.cvtColor(image, cv2.COLOR_RGB2RGBA)
    beyond = cv2.resize(outside.view(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    cv2.copyTo(cv2.resize(np.dstack([front, 0 * guess]).astype(np.uint8), (width, height)), beyond, cutout)
    rim = cv2.resize((~inside & ~outside).astype(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    y, x = np.nonzero(rim)
    places = (np.column_stack([x, y]) + 0.5) / (width, height)
    colour, (front, back, noise) = (
        image[y, x].astype(np.float32),
        (sample(a, places * size) for a in (front, back, noise)),
    )
    prior = ramp(sample(rough, places * size_of(rough)), 0.3, 0.8)
    contrast = np.linalg.norm(front - back, axis=1) + 1e-3
    by_colour = ramp(
        np.linalg.norm(colour - back, axis=1), 4 + 1.5 * noise, np.maximum(0.85 * contrast, 5 + 1.5 * noise)
    )
    belief = ramp(contrast / (noise + 3), 2.5, 8) * ramp(noise, 22, 8)
    alpha = (prior + belief * (by_colour - prior))[:, None]
    unexplained = colour - alpha * front - (1 - alpha) * back
    clean = front + unexplained * alpha / (alpha**2 + (1 - alpha) ** 2) * np.maximum(belief[:, None], alpha**2)
    cutout[y, x] = (np.column_stack([clean, 255 * alpha]) + 0.5).clip(0, 255)
    return cutout


def on_white(premultiplied: np.ndarray) -> np.ndarray:
    """(H, W, 4) uint8 -> (H, W, 3)."""
    clear = cv2.cvtColor(~premultiplied[..., 3], cv2.COLOR_GRAY2RGB)
    return cv2.add(cv2.cvtColor(premultiplied, cv2.COLOR_RGBA2RGB), clear)
