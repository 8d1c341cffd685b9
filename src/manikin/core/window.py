"""A rectangle of a picture, resampled to a grid of its own."""

from dataclasses import dataclass

import cv2
import numpy as np

from manikin.core.photo import size_of
from manikin.core.pose import Pose, Size

Box = np.ndarray
"""(2, 2) the top left and bottom right corners."""


@dataclass(frozen=True, eq=False)
class Window:
    box: Box
    size: Size

    @staticmethod
    def fitted(box: Box, longest: int) -> "Window":
        """A window of square pixels that covers `box`, with `longest` of them on its longer side."""
        step = (box[1] - box[0]).max() / longest
        width, height = np.ceil((box[1] - box[0]) / step - 1e-6).astype(int).clip(1).tolist()
        return Window(np.stack([box[0], box[0] + step * np.array([width, height])]), (width, height))

    @property
    def zoom(self) -> np.ndarray:
        """(2,) window pixels per picture pixel."""
        return np.array(self.size) / (self.box[1] - self.box[0])

    def inward(self, points: np.ndarray) -> np.ndarray:
        return (points - self.box[0]) * self.zoom

    def outward(self, points: np.ndarray) -> np.ndarray:
        return points / self.zoom + self.box[0]

    def resized(self, size: Size) -> "Window":
        return Window(self.box, size)

    def cut(self, image: np.ndarray, outside: float | None = 0, smooth: bool = True, sharp: bool = False) -> np.ndarray:
        """The window's view of `image`. With `outside` None, the picture's edge is carried on."""
        box = self.box
        while smooth and (np.array(self.size) / (box[1] - box[0])).max() < 0.6 and min(image.shape[:2]) > 1:
            half = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_AREA)
            box, image = box * size_of(half) / size_of(image), half
        step = (box[1] - box[0]) / self.size
        return cv2.warpAffine(
            image,
            np.column_stack([np.diag(step), box[0] + step / 2 - 0.5]),
            self.size,
            flags=(cv2.INTER_CUBIC if sharp else cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST)
            | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT,
            borderValue=(outside or 0,) * 4,
        )

    def cut_classes(self, classes: np.ndarray) -> np.ndarray:
        """`cut` for a map of classes, with smooth borders between them."""
        result, best = np.zeros((2, *self.size[::-1]), np.uint8)
        for value in np.flatnonzero(np.bincount(classes.ravel())):
            share = self.cut(np.uint8(255) * (classes == value))
            result[share > best] = value
            np.maximum(best, share, out=best)
        return result

    def pose(self, pose: Pose) -> Pose:
        return Pose(self.inward(pose.points), pose.confidence, self.size, pose.depth)

    def inverse(self, own: Size, size: Size) -> "Window":
        """The whole picture, of `size`, as a window on a map of this one that has its `own` size."""
        return Window(self.resized(own).inward(whole(size)), size)

    def paste(self, image: np.ndarray, size: Size, smooth: bool = True) -> np.ndarray:
        """The inverse of `cut`: a map that covers this window, on a picture of `size`, zero elsewhere."""
        return self.inverse(size_of(image), size).cut(image, 0, smooth)

    def paste_classes(self, classes: np.ndarray, size: Size) -> np.ndarray:
        return self.inverse(size_of(classes), size).cut_classes(classes)


def whole(size: Size) -> Box:
    return np.array([(0, 0), size], float)


def mask_box(mask: np.ndarray) -> Box:
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return np.array([(x, y), (x + width, y + height)], float)


def point_box(points: np.ndarray) -> Box:
    return np.stack([points.min(0), points.max(0)])


def grown(box: Box, share: float) -> Box:
    """`box` with a margin of `share` of its longer side all round."""
    return box + np.array([[-1], [1]]) * share * (box[1] - box[0]).max()
