"""A person without their looks: which class and which place on the body each pixel shows, and where the joints lie."""

from dataclasses import dataclass

import numpy as np

from manikin.core.parsing import Part
from manikin.core.photo import size_of
from manikin.core.pose import Joint, Pose, Size, mirror_order
from manikin.core.reading import Reading
from manikin.core.window import Window


def pack_surface(part: np.ndarray, surface: np.ndarray) -> np.ndarray:
    """(...) parts and (..., 3) coordinates -> (..., 4) uint8, where 0 to 255 spans -1 to 1."""
    stored = ((surface * [2, 1, 1] - [1, 0, 0]) * 127.5 + 128).clip(0, 255)
    return np.concatenate([part[..., None], stored], -1).astype(np.uint8)


def mirror_surface(packed: np.ndarray) -> np.ndarray:
    mirrored = packed[:, ::-1].copy()
    mirrored[..., 0] = np.array([*mirror_order(Part), *range(len(Part), 256)], np.uint8)[mirrored[..., 0]]
    mirrored[..., 3] = 255 - mirrored[..., 3]
    return mirrored


@dataclass(frozen=True, eq=False)
class Layout:
    labels: np.ndarray
    """(H, W) Label."""
    surface: np.ndarray
    """(H, W, 4) as `pack_surface` stores it. It runs on past the outline."""
    pose: Pose
    scale: float
    """Pixels per metre."""
    depth: np.ndarray | None = None
    """(H, W) metres towards the camera, if the classes are a drawn figure's own. It too runs on past the outline."""

    @staticmethod
    def of(reading: Reading, labels: np.ndarray, scale: float, window: Window) -> "Layout":
        """A window on a photo that has these `labels`, and this `scale`."""
        maps = Window(reading.window.inward(window.box), window.size)
        surface = pack_surface(maps.cut(reading.parts, None, smooth=False), maps.cut(reading.surface, None))
        return Layout(window.cut_classes(labels), surface, window.pose(reading.pose), scale * window.zoom[1])

    @property
    def size(self) -> Size:
        return size_of(self.labels)

    @property
    def parts(self) -> np.ndarray:
        return self.surface[..., 0]

    def seen_through(self, window: Window, smooth: bool = True) -> "Layout":
        labels = window.cut_classes(self.labels) if smooth else window.cut(self.labels, smooth=False)
        surface = window.cut(self.surface, None, smooth=False)
        depth = None if self.depth is None else window.cut(self.depth, None)
        return Layout(labels, surface, window.pose(self.pose), self.scale * window.zoom[1], depth)

    def turned(self) -> "Layout":
        """The same outline, taken for the person's other side: a front for a back."""
        order, surface = mirror_order(Joint), mirror_surface(self.surface)[:, ::-1].copy()
        surface[..., 2] = 255 - surface[..., 2]
        pose = Pose(self.pose.points[order], self.pose.confidence[order], self.size)
        return Layout(self.labels, surface, pose, self.scale)

    def mirrored(self) -> "Layout":
        order = mirror_order(Joint)
        pose = Pose(self.pose.points[order] * [-1, 1] + [self.size[0], 0], self.pose.confidence[order], self.size)
        depth = None if self.depth is None else self.depth[:, ::-1].copy()
        return Layout(self.labels[:, ::-1].copy(), mirror_surface(self.surface), pose, self.scale, depth)
