"""How a posed figure lands in a picture."""

from dataclasses import dataclass

import numpy as np

DISTANCE = 5.0
"""Metres from the lens to the pelvis: a portrait lens, as fashion photos use."""


def flatten(points: np.ndarray, distance: float = DISTANCE) -> np.ndarray:
    """(..., 3) points about the pelvis -> (..., 2) metres in the picture plane, y down."""
    return points[..., :2] * np.array([1, -1], np.float32) / (1 - points[..., 2:] / distance)


@dataclass(frozen=True, eq=False)
class Camera:
    scale: float
    """Pixels per metre at the pelvis."""
    origin: np.ndarray
    """(2,) the pelvis in pixels."""

    def project(self, points: np.ndarray) -> np.ndarray:
        """(..., 3) -> x and y in pixels, and depth in metres towards the camera."""
        pixels = flatten(points) * self.scale + self.origin
        return np.concatenate([pixels, points[..., 2:]], -1, dtype=np.float32)

    def unproject(self, projected: np.ndarray) -> np.ndarray:
        flat, depth = (projected[..., :2] - self.origin) / self.scale, projected[..., 2:]
        return np.concatenate([flat * (1, -1) * (1 - depth / DISTANCE), depth], -1, dtype=np.float32)

    def zoomed(self, factor: float, shift: np.ndarray | float = 0) -> "Camera":
        return Camera(float(self.scale * factor), self.origin * factor + shift)

    @staticmethod
    def matching(flat: np.ndarray, pixels: np.ndarray, weights: np.ndarray) -> "Camera":
        """The camera that gives (N, 2) `flat` points the centre and the spread of `pixels`."""
        weights = weights / weights.sum()
        centres = weights @ flat, weights @ pixels
        spreads = [weights @ np.square(p - c).sum(1) for p, c in zip((flat, pixels), centres, strict=True)]
        scale = float(np.sqrt(spreads[1] / spreads[0]))
        return Camera(scale, centres[1] - scale * centres[0])
