"""What a job returns."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from manikin.formats.pictures import write_picture

_SOURCE_COLOURS = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0), (255, 0, 255), (0, 255, 255)]
SOURCE_COLOURS = np.array([np.multiply(c, 1 - 0.13 * round_) for round_ in range(6) for c in _SOURCE_COLOURS], np.uint8)


@dataclass(frozen=True, eq=False)
class Result:
    image: Image.Image
    retrieval: dict[int, np.ndarray]
    """For each photo that was used, by its index: (H, W) uint8, its weight at each pixel; 0 off the person."""
    seen: np.ndarray
    """(H, W) bool: where some photo shows the person. The rest of them is filled in."""
    notes: tuple[str, ...]
    """What the user should know about this picture, in plain words."""
    parameters: dict[str, object] = field(default_factory=dict)
    """Of `generate` and `edit`: the prompt, the seed and the other settings. A PNG keeps them."""
    parsing: np.ndarray | None = None
    """Of `generate` and `edit`: (H, W) each pixel's class."""

    @cached_property
    def sources(self) -> np.ndarray:
        """(H, W) the index of the photo that gave most of each pixel; -1 where it is filled in, -2 off the person."""
        weights = np.stack(list(self.retrieval.values()))
        leader = np.array(list(self.retrieval), np.int8).take(weights.argmax(0))
        return np.where(weights.any(0), np.where(self.seen, leader, -1), -2).astype(np.int8)

    @property
    def unseen(self) -> float:
        """The share of the person that no photo shows."""
        return float((self.sources == -1).sum() / max((self.sources >= -1).sum(), 1))

    @property
    def explanation(self) -> Image.Image:
        """`retrieval` in colour: red, green, blue and so on for the photos in order, and dim where filled in."""
        colours = np.dstack(list(self.retrieval.values())) @ (SOURCE_COLOURS[list(self.retrieval)] / np.float32(255))
        return Image.fromarray(
            (colours * np.where(self.seen, 1, np.float32(0.6))[..., None]).clip(0, 255).astype(np.uint8)
        )

    def save(self, path: str | Path) -> None:
        """Write a PNG, JPEG or WebP, as the suffix says."""
        write_picture(self.image, Path(path), self.parameters)
