"""Colours in CIELAB, and their names."""

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import ImageColor

BASIC = {
    "black": "#1c1b1e", "white": "#e6e5e4", "grey": "#8a8a8d", "red": "#c01d28", "orange": "#e8731e",
    "yellow": "#efcb30", "green": "#2b8444", "blue": "#2c5bb4", "purple": "#6b3594", "pink": "#ee96b4",
    "brown": "#6b442a", "beige": "#d5c2a3", "navy": "#1e2949",
}  # fmt: skip
"""As dyed cloth shows them, which is duller than the web's colours of the same names."""
NAMED = BASIC | {
    "gray": BASIC["grey"], "charcoal": "#3d3e42", "silver": "#bcbdc1", "cream": "#eee5cf", "ivory": "#f1ecdd",
    "off-white": "#eae7df", "khaki": "#a5946b", "camel": "#b98d5b", "tan": "#b88a5e", "taupe": "#8d7e72",
    "chocolate": "#452a1c", "rust": "#a84a24", "burgundy": "#661a2b", "wine": "#661a2b", "maroon": "#6d1b20",
    "crimson": "#b2142f", "scarlet": "#d8231c", "coral": "#ee7563", "salmon": "#ee927c", "peach": "#f5bd9b",
    "rose": "#d9798d", "magenta": "#c42183", "fuchsia": "#d52587", "violet": "#7d4bb5", "lilac": "#bfa2d4",
    "lavender": "#b8abdb", "plum": "#5f2a52", "mauve": "#a77c92", "indigo": "#2d3470", "cobalt": "#1d48b0",
    "azure": "#3a8bd8", "cyan": "#35b8d3", "aqua": "#62cbcb", "turquoise": "#2cb3b0", "teal": "#17707a",
    "mint": "#a5dfc2", "emerald": "#0e8458", "lime": "#9ccb35", "olive": "#62642f", "sage": "#98a687",
    "mustard": "#c99a22", "gold": "#c9a13f", "golden": "#c9a13f", "lemon": "#f3e460", "amber": "#dc9420",
    "navy blue": BASIC["navy"], "sky blue": "#8abce5", "baby blue": "#aacbe8", "royal blue": "#2247b5",
    "hot pink": "#e8428f", "olive green": "#62642f", "forest green": "#20492f", "mint green": "#a5dfc2",
}  # fmt: skip


def to_lab(rgb: ArrayLike) -> np.ndarray:
    """(..., 3) from 0 to 255 -> lightness from 0 to 100, a and b."""
    values = np.asarray(rgb, np.float32)
    return cv2.cvtColor(values.reshape(1, -1, 3) / 255, cv2.COLOR_RGB2Lab).reshape(values.shape)


def to_rgb(lab: np.ndarray) -> np.ndarray:
    rgb = cv2.cvtColor(lab.astype(np.float32, copy=False).reshape(1, -1, 3), cv2.COLOR_Lab2RGB)
    return (255 * rgb + 0.5).astype(np.uint8).reshape(lab.shape)


def from_hex(code: str) -> np.ndarray:
    return to_lab(ImageColor.getrgb(code)[:3])


def basic_name(lab: np.ndarray) -> str:
    """One of `BASIC`, by hue and lightness."""
    light, chroma, hue = lab[0], np.hypot(*lab[1:]), np.degrees(np.arctan2(lab[2], lab[1])) % 360
    if chroma < 9:
        return "black" if light < 24 else "white" if light > 80 else "grey"
    if hue < 45 or hue > 335:
        return "pink" if light > 56 else "red" if chroma > (24 if 28 < hue < 45 else 14) else "brown"
    if hue < 105:
        vivid = "orange" if hue < 75 else "yellow"
        return vivid if chroma > 45 and light > 45 else "beige" if light > 58 else "brown"
    return "green" if hue < 205 else "purple" if hue > 303 else "navy" if light < 27 else "blue"
