"""What perception made of a photo."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from manikin.core.photo import Photo
from manikin.core.pose import Pose
from manikin.core.window import Window


@dataclass(frozen=True, eq=False)
class Reading:
    photo: Photo
    pose: Pose
    front: float
    """The chance that the person faces the camera."""
    window: Window
    """The part of the photo, in whole pixels, that `cutout` and the maps below cover."""
    cutout: np.ndarray
    """(H, W, 4) uint8: the person at the photo's own resolution, with their matte."""
    labels: np.ndarray
    """(h, w) Label, at the window's size. It runs on past the outline, so it is never BACKGROUND."""
    parts: np.ndarray
    """(h, w) Part, likewise."""
    surface: np.ndarray
    """(h, w, 3) how far along that part (0 to 1), and the cosine and sine of the way round from its front."""
    person: np.ndarray
    """(h, w) bool."""
    notes: tuple[str, ...] = ()
    """What the user should know, such as which of several people this is."""
    heeled: bool = False
    """Whether their shoes look like high heels."""

    def figure(self) -> np.ndarray:
        """The cutout premultiplied, on a canvas of the photo's size."""
        return self.window.paste(cv2.cvtColor(self.cutout, cv2.COLOR_RGBA2mRGBA), self.photo.size)

    @cached_property
    def parsing(self) -> np.ndarray:
        """Label for each pixel of the photo."""
        labels = self.window.paste_classes(self.labels, self.photo.size)
        return labels * (self.window.paste(np.ascontiguousarray(self.cutout[..., 3]), self.photo.size) > 127)
