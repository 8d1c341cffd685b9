"""The atlas: each part of the figure unrolled into a band, the bands stacked in one picture.

Columns go once round a part and wrap, with its front in the middle. Rows run from its top (for a limb,
its root) to its end. A surface coordinate, (part, along, angle), is thus a place in the atlas.
"""

import numpy as np

from manikin.core.parsing import Part

WIDTH = 160
_BANDS = {  # rows; then the length and girth that they stand for, in metres
    Part.HEAD: (128, 0.37, 0.56),
    Part.TORSO: (160, 0.86, 0.95),
    Part.L_ARM: (80, 0.62, 0.30),
    Part.R_ARM: (80, 0.62, 0.30),
    Part.L_HAND: (24, 0.22, 0.20),
    Part.R_HAND: (24, 0.22, 0.20),
    Part.L_LEG: (144, 0.90, 0.45),
    Part.R_LEG: (144, 0.90, 0.45),
    Part.L_FOOT: (48, 0.34, 0.26),
    Part.R_FOOT: (48, 0.34, 0.26),
    Part.SKIRT: (160, 1.00, 1.15),
}
ROWS, LENGTH, GIRTH = np.array([(0, 1, 1), *_BANDS.values()]).T
"""Indexed by Part."""
FIRST_ROW = ROWS.cumsum() - ROWS
HEIGHT = int(ROWS.sum())
BAND = {part: slice(int(FIRST_ROW[part]), int(FIRST_ROW[part] + ROWS[part])) for part in _BANDS}
ROW_PART = np.repeat(np.arange(len(Part)), ROWS.astype(int)).astype(np.uint8)
"""(HEIGHT,) the part that each row belongs to."""


def to_uv(part: np.ndarray, along: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """(..., 2) atlas coordinates, 0 to 1. `angle` is in radians from the part's front."""
    row = FIRST_ROW[part] + 1 + np.clip(along, 0, 1) * (ROWS[part] - 2)
    return np.stack([angle / (2 * np.pi) + 0.5, row / HEIGHT], -1)
