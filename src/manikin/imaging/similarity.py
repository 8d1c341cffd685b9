"""Structural similarity (Wang et al., 2004)."""

import cv2
import numpy as np


def ssim_map(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each pixel and channel, with Gaussian weights of 1.5 px, population covariances and a range of 255."""
    a, b = first.astype(float), second.astype(float)
    mean_a, mean_b, squares, product = (cv2.GaussianBlur(x, (11, 11), 1.5) for x in (a, b, a * a + b * b, a * b))
    both, either = mean_a * mean_b, mean_a**2 + mean_b**2
    light, contrast = (0.01 * 255) ** 2, (0.03 * 255) ** 2
    return (2 * both + light) * (2 * (product - both) + contrast) / (either + light) / (squares - either + contrast)
