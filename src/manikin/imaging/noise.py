"""Smooth random fields."""

import cv2
import numpy as np

from manikin.core.pose import Size


def smooth_noise(size: Size, cells: Size, rng: np.random.Generator) -> np.ndarray:
    """(H, W) noise of about unit deviation, with `cells` bumps across and down. It tiles."""
    coarse = np.pad(rng.normal(size=cells[::-1]).astype(np.float32), 2, "wrap")
    step = np.divide(cells, size)
    matrix = np.column_stack([np.diag(step), (2, 2)])
    return cv2.warpAffine(
        coarse, matrix, size, flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE
    )
