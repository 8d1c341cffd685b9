"""What a job returns."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from manikin.formats.pictures import write_picture

FILLED_COLOUR = (128, 128, 128)
_SOURCE_COLOURS = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0), (255, 0, 255), (0, 255, 255)]
SOURCE_COLOURS = np.array([np.multiply(c, 1 - 0.13 * round_) for round_ in range(6) for c in _SOURCE_COLOURS], np.uint8)


@dataclass(frozen=True, eq=False)
class Result:
    image: Image.Image
    sources: np.ndarray
    """(H, W) the index of the photo that each pixel came from; -1 where it is filled in, -2 off the person."""
    notes: tuple[str, ...]
    """What the user should know about this picture, in plain words."""

    @property
    def unseen(self) -> float:
        """The share of the person that no photo shows."""
        return float((self.sources == -1).sum() / max((self.sources >= -1).sum(), 1))

    @property
    def explanation(self) -> Image.Image:
        """`sources` in colour: red, green, blue and so on for the photos in order, and grey for filled in."""
        return Image.fromarray(
            np.concatenate([[(0, 0, 0), FILLED_COLOUR], SOURCE_COLOURS]).astype(np.uint8)[self.sources + 2]
        )

    def save(self, path: str | Path) -> None:
        """Write a PNG, JPEG or WebP, as the suffix says."""
        write_picture(self.image, Path(path))
