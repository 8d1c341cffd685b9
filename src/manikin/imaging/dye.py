"""Part a picture into the colour of its material and a neutral picture of all the rest, and join the two again.

The neutral picture has three channels about zero: lightness, in units of a usual fold, and what is left of a and b.
Lightness is compared on a logistic scale, since a fold shows less on black or white cloth than on grey.
"""

import numpy as np

_FOLD, _TINT = 0.33, 9.0
_STEPS = 40  # of a byte, per unit
_TO_RGB = np.array([(1, 1, 1), (0.6, -0.25, 0), (0.2, 0.05, -0.6)], np.float32)


def _logit(light: np.ndarray) -> np.ndarray:
    return np.log((light + 12) / (110 - light))


def _vividness(light: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Colour fades in the shade, and in a highlight."""
    return np.minimum((light + 16) / (own + 16), np.sqrt((104 - light) / (104 - own)))


def undye(lab: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """(..., 3) each, in CIELAB."""
    light, own = lab[..., :1], colour[..., :1]
    tint = lab[..., 1:] - _vividness(light, own) * colour[..., 1:]
    return np.concatenate([(_logit(light) - _logit(own)) / _FOLD, tint / _TINT], -1)


def dye(neutral: np.ndarray, colour: np.ndarray) -> np.ndarray:
    own = colour[..., :1]
    light = (122 / (1 + np.exp(-_logit(own) - _FOLD * neutral[..., :1])) - 12).clip(0, 100)
    return np.concatenate([light, _vividness(light, own) * colour[..., 1:] + _TINT * neutral[..., 1:]], -1)


def to_bytes(neutral: np.ndarray) -> np.ndarray:
    """As a grey RGB picture. Lightness may swing further than a byte holds, so large values are squeezed."""
    return (128.5 + 127 * np.tanh(neutral @ (_TO_RGB * (_STEPS / 127)))).astype(np.uint8)


def from_bytes(picture: np.ndarray) -> np.ndarray:
    table = np.arctanh(((np.arange(256, dtype=np.float32) - 128) / 127).clip(-0.98, 0.98)) * (127 / _STEPS)
    return table.take(picture) @ np.linalg.inv(_TO_RGB)
