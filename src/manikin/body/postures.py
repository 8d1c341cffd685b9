"""Built-in poses, written as limb directions."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from manikin.body.rig import LANDMARKS, SHAPES, Bone, Rig, unit
from manikin.core.parsing import Part
from manikin.core.pose import Joint

Vector = tuple[float, float, float]
Limb = tuple[Vector, Vector]
"""Directions of a limb's upper and lower half: outwards, up, forwards."""

_HANGING: Limb = ((0.13, -1, -0.06), (0.08, -1, 0.20))
_ON_HIP: Limb = ((0.70, -0.80, -0.30), (-0.55, -0.72, 0.42))
_SWUNG_FORWARD: Limb = ((0.13, -1, 0.14), (0.08, -1, 0.55))
_SWUNG_BACK: Limb = ((0.17, -1, -0.30), (0.14, -1, -0.02))
_RAISED: Limb = ((0.80, 0.65, 0.12), (0.30, 1, 0.12))
_SPREAD: Limb = ((1, -0.62, 0), (1, -0.42, 0.22))
_UPRIGHT: Limb = ((-0.05, -1, 0.04), (-0.02, -1, -0.08))
_BEARING: Limb = ((-0.12, -1, 0.02), (-0.08, -1, -0.06))
_EASED: Limb = ((-0.03, -1, 0.18), (0.11, -1, -0.12))
_APART: Limb = ((0.02, -1, 0.04), (0.03, -1, -0.07))
_LEADING: Limb = ((-0.08, -1, 0.28), (-0.05, -1, 0.14))
_TRAILING: Limb = ((-0.05, -1, -0.06), (-0.01, -1, -0.52))


@dataclass(frozen=True)
class Posture:
    """Limbs are given left first. Angles are in degrees; a positive turn is towards the person's left."""

    about: str
    arms: tuple[Limb, Limb] = (_HANGING, _HANGING)
    legs: tuple[Limb, Limb] = (_UPRIGHT, _UPRIGHT)
    turn: float = 0
    look: float = 0
    """The head's turn from the body's."""
    sway: float = 0
    """The tilt of the hips, which the shoulders answer."""
    tilt: float = 0
    """That of the head."""


_WALK = (_SWUNG_BACK, _SWUNG_FORWARD), (_LEADING, _TRAILING)
POSTURES = {
    "stand": Posture("facing the camera, arms at the sides"),
    "relaxed": Posture("weight on one leg", legs=(_EASED, _BEARING), sway=-5, turn=8, look=-8),
    "walk": Posture("mid-stride, towards the camera", *_WALK, turn=-9, look=7, sway=3),
    "hand-on-hip": Posture("one hand on the hip", (_ON_HIP, _HANGING), (_BEARING, _EASED), -10, 10, 5),
    "hands-on-hips": Posture("both hands on the hips, feet apart", (_ON_HIP, _ON_HIP), (_APART, _APART)),
    "arms-crossed": Posture(
        "arms folded",
        (((0.10, -1, 0.42), (-1, 0.22, 0.36)), ((0.10, -1, 0.32), (-1, 0.02, 0.36))),
        (_EASED, _BEARING),
        sway=-3,
    ),
    "wave": Posture("one hand raised", (_HANGING, ((0.85, -0.5, 0.25), (0.22, 1, 0.2))), (_EASED, _BEARING), sway=-3),
    "arms-out": Posture("arms spread, to show the sleeves", (_SPREAD, _SPREAD), (_APART, _APART)),
    "arms-up": Posture("both arms raised", (_RAISED, _RAISED), (_APART, _APART)),
    "legs-crossed": Posture(
        "one foot across the other", legs=(_BEARING, ((-0.20, -1, 0.22), (-0.30, -1, 0.02))), sway=4
    ),
    "three-quarter": Posture("half turned, looking at the camera", legs=(_EASED, _BEARING), turn=-38, look=26),
    "side": Posture("in profile, showing the right side", turn=90),
    "side-left": Posture("in profile, showing the left side", turn=-90),
    "walk-side": Posture("mid-stride, in profile", *_WALK, turn=80),
    "back": Posture("from behind", turn=180),
    "walk-away": Posture("mid-stride, from behind", *_WALK, turn=165),
}  # fmt: skip

ARMS = ((Bone.L_UPPER_ARM, 1), (Bone.R_UPPER_ARM, -1))
LEGS = ((Bone.L_THIGH, 1), (Bone.R_THIGH, -1))


def euler(axes: str, degrees: float | np.ndarray | list[float]) -> np.ndarray:
    return Rotation.from_euler(axes, degrees, degrees=True).as_matrix()


def frame(along: np.ndarray, across: np.ndarray) -> np.ndarray:
    """(..., 3, 3) the orthonormal frame whose first column is `along` and whose second is nearest `across`."""
    along = unit(along)
    third = unit(np.cross(along, across))
    return np.stack([along, np.cross(third, along), third], -1)


def hinge(rig: Rig, upper: int) -> np.ndarray:
    """The axis at rest about which the elbow or knee below bone `upper` bends."""
    if upper in (Bone.L_THIGH, Bone.R_THIGH):
        return np.array([1.0, 0, 0])
    return unit(np.cross(*np.diff(rig.pivots[upper : upper + 3], axis=0)))


def aim_limb(rig: Rig, upper: int, directions: np.ndarray, straight_axis: np.ndarray) -> np.ndarray:
    """(..., 2, 3, 3) rotations that point a limb's two bones along (..., 2, 3) directions.

    The bend fixes the limb's twist; `straight_axis` is the hinge's direction when there is hardly any.
    """
    directions = unit(directions)
    axis = np.cross(directions[..., 0, :], directions[..., 1, :]) + 0.35 * straight_axis
    at_rest = frame(np.diff(rig.pivots[upper : upper + 3], axis=0), hinge(rig, upper))
    return frame(directions, axis[..., None, :]) @ at_rest.swapaxes(-1, -2)


def aim_arm(rig: Rig, upper: int, side: int, directions: np.ndarray) -> np.ndarray:
    """(..., 4, 3, 3) rotations of clavicle, upper arm, forearm and hand, relative to the chest."""
    forwards = np.cross(unit(directions[..., 0, :]), [-0.3 * side, 0, 1])
    halves = aim_limb(rig, upper, directions, forwards)
    # The shoulder rises with the arm.
    shrug = side * np.interp(unit(directions)[..., 0, 1], [-1, -0.3, 1], [-7, 0, 22])
    clavicle = Rotation.from_rotvec(np.multiply.outer(shrug, [0, 0, 1]), degrees=True).as_matrix()
    return np.concatenate([clavicle[..., None, :, :], halves, halves[..., 1:, :, :]], -3)


def _clear_of_body(rig: Rig, shape: np.ndarray, turns: np.ndarray, worn: np.ndarray, posture: Posture) -> np.ndarray:
    """Make room for this body and its clothes: part wide trouser legs, and set each lowered hand beside the hip."""
    turns, bulk = turns.copy(), shape[[SHAPES.index(name) for name in ("knee", "calf", "weight")]].sum()
    for upper, side in LEGS:
        turns[upper : upper + 2] = euler("z", side * np.interp(bulk, [1, 5], [0, 4])) @ turns[upper : upper + 2]
    points = rig.posed(shape, turns)
    body = points[worn[np.isin(rig.part[worn], [Part.TORSO, Part.L_LEG, Part.R_LEG, Part.SKIRT])]]
    for (upper, side), limb, joint in zip(ARMS, posture.arms, (Joint.L_WRIST, Joint.R_WRIST), strict=True):
        if limb[1][1] < -0.5:
            wrist = points[LANDMARKS][joint]
            gap = side * wrist[0] - (side * body[np.abs(body[:, 1] - wrist[1] + 0.02) < 0.03, 0]).max()
            swing = np.clip(0.02 - gap, -0.08 * (limb is _ON_HIP), 0.07) / (0.38 if limb is _ON_HIP else 0.5)
            turns[upper : upper + 3] = euler("z", side * np.degrees(swing)) @ turns[upper : upper + 3]
        if limb is _ON_HIP:  # and bring it forward, or the fingers would sink into a full skirt
            hand = rig.subset(np.flatnonzero(rig.weights[:, upper + 2] > 0.9)[::8]).posed(shape, turns)
            over = np.abs(body[:, None, :2] - hand[:, :2]).max(2) < 0.015
            sunk = (body[:, 2:] - hand[:, 2]).max(initial=0, where=over)
            turns[upper : upper + 3] = euler("x", -np.degrees(min(sunk, 0.12) / 0.5)) @ turns[upper : upper + 3]
    return turns


def posture_turns(
    rig: Rig, posture: Posture, shape: np.ndarray | None = None, worn: np.ndarray | None = None
) -> np.ndarray:
    """(B, 3, 3) rotations of the bones in camera space, suited to a `shape` and its `worn` vertices if given."""
    turns = np.tile(np.eye(3), (len(Bone), 1, 1))
    turns[Bone.PELVIS] = euler("z", posture.sway)
    turns[Bone.CHEST] = euler("z", -0.6 * posture.sway)
    turns[[Bone.NECK, Bone.HEAD]] = euler("yz", np.outer([0.5, 1], [posture.look, posture.tilt]))
    for (upper, side), limb in zip(ARMS, posture.arms, strict=True):
        turns[upper - 1 : upper + 3] = aim_arm(rig, upper, side, np.multiply(limb, [side, 1, 1]))
        if limb is _ON_HIP:  # the fingers lie along the front of the hip
            turns[upper + 2] = euler("y", -12 * side) @ euler("x", -12) @ turns[upper + 2]
    for (upper, side), limb in zip(LEGS, posture.legs, strict=True):
        directions = np.multiply(limb, [side, 1, 1])
        turns[upper : upper + 2] = aim_limb(rig, upper, directions, np.array([3.0, 0, -0.4 * side]))
        heel_lift = np.interp(limb[1][2], [-0.5, -0.15, 0, 0.2], [28, 4, 3, -4])
        turns[upper + 2] = euler("zxy", [-5 * side, heel_lift, 10 * side])
    if shape is not None and worn is not None:
        turns = _clear_of_body(rig, shape, turns, worn, posture)
    return euler("y", posture.turn) @ turns
