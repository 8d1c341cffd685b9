"""A labelled picture, real or synthetic."""

from dataclasses import dataclass, field, replace

import numpy as np

from manikin.core.layout import mirror_surface
from manikin.core.parsing import Label
from manikin.core.photo import size_of
from manikin.core.pose import Joint, mirror_order
from manikin.core.window import Window

SKIN_OR_FACE, TOP_OR_OUTER, PERSON = range(len(Label), len(Label) + 3)
"""Labels that leave the class open. PERSON is any of the example's `worn` classes."""
UNKNOWN = 255


def _unknown_joints() -> np.ndarray:
    return np.full((len(Joint), 3), np.nan, np.float32)


@dataclass(frozen=True, eq=False)
class Example:
    image: np.ndarray  # (H, W, 3) uint8
    labels: np.ndarray  # (H, W) Label, an open label, or UNKNOWN
    joints: np.ndarray = field(default_factory=_unknown_joints)
    """(J, 3) x and y in pixels and depth in metres; NaN where unknown, infinite where out of frame."""
    surface: np.ndarray | None = None
    """(H, W, 4) uint8: Part or UNKNOWN, then `Rig.surface` as `pack_surface` stores it."""
    front: float = np.nan
    """1 if the person faces the camera, 0 if they face away, NaN if sideways or unknown."""
    worn: np.ndarray = field(default_factory=lambda: np.arange(len(Label)) > 0)

    @property
    def person(self) -> np.ndarray:
        return (self.labels != Label.BACKGROUND) & (self.labels != UNKNOWN)

    def seen_through(self, window: Window, outside: float = 0) -> "Example":
        joints = np.column_stack([window.inward(self.joints[:, :2]), self.joints[:, 2]])
        joints[((joints[:, :2] < 0) | (joints[:, :2] > window.size)).any(1), :2] = np.inf
        joints[((self.joints[:, :2] < 0) | (self.joints[:, :2] > size_of(self.image))).any(1), :2] = np.inf
        return replace(
            self,
            image=window.cut(self.image, outside),
            labels=window.cut(self.labels, smooth=False),
            joints=joints,
            surface=None if self.surface is None else window.cut(self.surface, smooth=False),
        )

    def mirrored(self) -> "Example":
        joints = self.joints[mirror_order(Joint)] * [-1, 1, 1] + [self.image.shape[1], 0, 0]
        surface = None if self.surface is None else mirror_surface(self.surface)
        image, labels = self.image[:, ::-1].copy(), self.labels[:, ::-1].copy()
        return replace(self, image=image, labels=labels, joints=joints, surface=surface)
