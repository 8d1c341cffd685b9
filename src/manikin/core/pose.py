"""Joints on a canvas."""

from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np

from manikin.core.errors import InputError


class Joint(IntEnum):
    """OpenPose's 18 joints, then feet and knuckles. Left and right are the person's own."""

    NOSE = 0
    NECK = 1
    R_SHOULDER = 2
    R_ELBOW = 3
    R_WRIST = 4
    L_SHOULDER = 5
    L_ELBOW = 6
    L_WRIST = 7
    R_HIP = 8
    R_KNEE = 9
    R_ANKLE = 10
    L_HIP = 11
    L_KNEE = 12
    L_ANKLE = 13
    R_EYE = 14
    L_EYE = 15
    R_EAR = 16
    L_EAR = 17
    R_TOE = 18
    R_HEEL = 19
    L_TOE = 20
    L_HEEL = 21
    R_KNUCKLE = 22
    L_KNUCKLE = 23


OPENPOSE_JOINTS = 18
FEWEST_JOINTS = 4
FACE_JOINTS = [Joint.NOSE, Joint.R_EYE, Joint.L_EYE, Joint.R_EAR, Joint.L_EAR]

Size = tuple[int, int]
"""Width and height in pixels."""


def mirror_order(members: type[IntEnum]) -> list[int]:
    """The permutation that swaps each `L_` member with its `R_` twin."""
    swap = {"L_": "R_", "R_": "L_"}
    return [members[swap.get(m.name[:2], m.name[:2]) + m.name[2:]].value for m in members]


def several_in(name: str) -> str:
    return f"{Path(name).name} shows several people. Took the pose of the largest."


@dataclass(frozen=True, eq=False)
class Pose:
    """One person's joints. Pixel (0, 0) spans coordinates 0 to 1, with x right and y down."""

    points: np.ndarray
    """(J, 2) x and y in pixels."""
    confidence: np.ndarray
    """(J,) from 0 to 1, where 0 is unknown."""
    size: Size | None = None
    """The canvas, if the source states one."""
    depth: np.ndarray | None = None
    """(J,) metres towards the camera from the hips, if known."""
    notes: tuple[str, ...] = ()
    """What the user should know about where it came from."""

    def __post_init__(self) -> None:
        """Take OpenPose's 18 joints too; the rest are then unknown."""
        points, confidence = np.asarray(self.points, float), np.asarray(self.confidence, float)
        count = confidence.size
        if count not in (OPENPOSE_JOINTS, len(Joint)) or points.shape != (count, 2):
            raise InputError(f"A pose needs x, y and a confidence for {OPENPOSE_JOINTS} or {len(Joint)} joints.")
        known, more = np.isfinite(points).all(1) & (confidence > 0), (0, len(Joint) - count)
        object.__setattr__(self, "points", np.pad(np.nan_to_num(points), (more, (0, 0))))
        object.__setattr__(self, "confidence", np.pad(np.where(known, confidence, 0), more))

    @property
    def known(self) -> np.ndarray:
        return self.confidence > 0

    @property
    def extent(self) -> float:
        """The diagonal of the known joints' box; 0 if they are too few to pose anyone by."""
        return (
            float(np.linalg.norm(np.ptp(self.points[self.known], axis=0))) if self.known.sum() >= FEWEST_JOINTS else 0
        )

    def within(self, size: Size) -> np.ndarray:
        """For each known joint, whether it lies on a canvas of `size`."""
        return np.asarray(((self.points >= 0) & (self.points <= size)).all(1))[self.known]

    def moved(self, scale: float, shift: np.ndarray, size: Size | None) -> "Pose":
        """The same pose, scaled about the origin and then shifted, on a canvas of `size`."""
        return Pose(self.points * scale + shift, self.confidence, size, self.depth)
