"""Stand the figure's flat foot on a heel, where no photo shows the shoe from that side."""

import itertools
from functools import cache

import numpy as np

from manikin.body.postures import euler
from manikin.body.rig import Bone, load_rig
from manikin.body.view import View
from manikin.core.pose import Joint
from manikin.imaging.ops import ramp

FEET = [Bone.L_FOOT, Bone.R_FOOT]
_RAISED = 21  # degrees
_SLOPE, _BALL = 30, 0.105  # the sole's degrees, and the metres before the ankle at which it meets the ground


def _pitch(turns: np.ndarray) -> np.ndarray:
    """(B,) the degrees by which each bone tips forward."""
    return np.degrees(np.arctan2(-turns[:, 1, 2], turns[:, 1, 1]))


def on_heels(views: list[View]) -> bool:
    """Whether half the photos that show the feet say so.

    A flat shoe may look heeled, and a flat foot steep if seen from above, but seldom both.
    """
    shod = [view for view in views if view.reading.pose.known[[Joint.L_ANKLE, Joint.R_ANKLE]].any()]
    votes = sum(view.reading.heeled and _pitch(view.stance.turns)[FEET].min() > _RAISED for view in shod)
    return bool(2 * votes >= max(len(shod), 1))


@cache
def _heeled(foot: Bone) -> np.ndarray:
    """(V, 3) about the ankle: the foot as it stands at the slope, with its toes and its heel on the ground."""
    rig = load_rig()
    flat = rig.points - rig.pivots[foot]
    sole, turn = flat[rig.weights[:, foot] > 0.5, 1].min(), euler("x", _SLOPE)
    ball = np.array([0, sole, _BALL])
    toes = ramp(flat[:, 2:], _BALL - 0.03, _BALL + 0.01)
    points = (1 - toes) * flat @ turn.T + toes * (flat - ball + turn @ ball)
    tip = turn @ (0, sole, -0.015)
    tip[1] = (turn @ ball)[1]
    under = ramp(flat[:, 1:2], sole + 0.016, sole + 0.008) * ramp(flat[:, 2:], 0.025, 0.01)
    return points + under * (tip + 0.3 * (flat - (0, sole, -0.015)) - points)


def heel_shift(turns: np.ndarray, unseen: np.ndarray) -> np.ndarray:
    """(V, 3) the shift at rest that puts the (2,) `unseen` feet on heels. One that points down already turns less."""
    rig = load_rig()
    shift = np.zeros_like(rig.points)
    for foot in itertools.compress(FEET, unseen):
        points = _heeled(foot) @ euler("x", _pitch(turns)[foot].clip(0, _SLOPE))
        shift += rig.weights[:, foot, None] * (points + rig.pivots[foot] - rig.points)
    return shift
