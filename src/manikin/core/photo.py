"""A picture, and the name by which messages call it."""

from dataclasses import dataclass

import numpy as np

from manikin.core.pose import Size


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: np.ndarray
    """(H, W, 3) upright sRGB, uint8."""
    name: str

    @property
    def size(self) -> Size:
        return size_of(self.pixels)


def size_of(image: np.ndarray) -> Size:
    return image.shape[1], image.shape[0]
