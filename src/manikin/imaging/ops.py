"""Small array operations that the rest builds on."""

import cv2
import numpy as np

from manikin.core.photo import size_of

_ROW = 2048  # OpenCV remaps pictures, not lists, and only of a limited side


def ramp(values: np.ndarray, start: float | np.ndarray, end: float | np.ndarray) -> np.ndarray:
    """0 at `start`, 1 at `end`, and level beyond them."""
    return ((values - start) / (end - start)).clip(0, 1)


def sample(
    image: np.ndarray, points: np.ndarray, mode: int = cv2.INTER_LINEAR, border: int = cv2.BORDER_REPLICATE
) -> np.ndarray:
    """The picture at (..., 2) points, where pixel (0, 0) spans 0 to 1."""
    count = points.size // 2
    grid = np.zeros(((count // _ROW + 1) * _ROW, 2), np.float32)
    np.subtract(points.reshape(-1, 2), 0.5, out=grid[:count], casting="unsafe")
    values = cv2.remap(image, grid.reshape(-1, _ROW, 2), None, mode, borderMode=border)
    return values.reshape(len(grid), -1)[:count].reshape(points.shape[:-1] + image.shape[2:])


def look_up(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The pixels under (..., 2) points, and zero outside the picture."""
    values = sample(
        image.view(np.uint8) if image.dtype == bool else image, points, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT
    )
    return values.view(image.dtype)


def displace(image: np.ndarray, flow: np.ndarray, mode: int = cv2.INTER_CUBIC) -> np.ndarray:
    """The picture read at each pixel plus its (H, W, 2) flow, with its edge carried on."""
    x, y = cv2.split(flow.astype(np.float32, copy=False))
    x += np.arange(x.shape[1], dtype=np.float32)
    y += np.arange(len(y), dtype=np.float32)[:, None]
    return cv2.remap(image, x, y, mode, borderMode=cv2.BORDER_REPLICATE)


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur whose cost does not grow with `sigma`."""
    if (step := int(sigma / 1.5)) < 2:
        return cv2.GaussianBlur(image, (0, 0), max(sigma, 0.1))
    width, height = size_of(image)
    small = cv2.resize(image, (max(width // step, 1), max(height // step, 1)), interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma / step), (width, height))


def dilate(mask: np.ndarray, radius: float) -> np.ndarray:
    """Grow a boolean mask by `radius` pixels, or shrink it if that is negative."""
    if radius < 0:
        return ~dilate(~mask, -radius)
    if radius > 8:
        return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3) <= radius
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(radius) + 1,) * 2)
    return cv2.dilate(np.ascontiguousarray(mask).view(np.uint8), disc).view(bool)


def feathered(mask: np.ndarray, sigma: float) -> np.ndarray:
    """1 within a boolean mask, fading out just inside its edge."""
    return ramp(blur(mask.astype(np.float32), sigma), 0.3, 0.9)


def nearest(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pixel, the distance to the nearest one of a non-empty mask, and that one's flat index."""
    distance, number = cv2.distanceTransformWithLabels(
        (~mask).astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return distance, np.flatnonzero(mask).take(number - 1)


def spread(image: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A float picture kept where `weights` is 1, and carried smoothly into where it is 0 (push-pull)."""
    if min(weights.shape) < 2:
        mean = (image * weights[..., None]).sum((0, 1)) / (weights.sum() + 1e-9)
        return np.broadcast_to(mean, image.shape).astype(np.float32)
    half = (weights.shape[1] + 1) // 2, (weights.shape[0] + 1) // 2
    mass = cv2.resize(weights, half, interpolation=cv2.INTER_AREA)
    total = cv2.resize(cv2.multiply(image, cv2.merge([weights] * image.shape[2])), half, interpolation=cv2.INTER_AREA)
    coarse = spread(cv2.divide(total, cv2.merge([mass + 1e-9] * image.shape[2])), np.minimum(3 * mass, 1))
    return cv2.blendLinear(image, cv2.resize(coarse, size_of(image)), weights, 1 - weights)
