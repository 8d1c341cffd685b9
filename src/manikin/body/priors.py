"""What to expect of the figure's shape, before the outline is looked at."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from manikin.body.rig import BUILD, LANDMARKS, LOOSENESS, SHAPES, Bone, load_rig
from manikin.core.parsing import Label, among
from manikin.core.pose import Joint
from manikin.core.reading import Reading
from manikin.imaging.ops import look_up

_USUAL = {  # mean and deviation, where they differ from the rest
    "masculine": (-0.3, 0.7), "weight": (-0.2, 0.5), "thigh_length": (0.4, 0.7), "shin_length": (0.2, 0.7),
    **dict.fromkeys(("african", "asian", "age", "muscle", "bust"), (0, 0.15)),
    "hips": (0, 0.4), "long_hair": (0, 0.02), "brim": (0, 0.02),
    "crown": (0.6, 0.4), "hair_sides": (0.6, 0.5), "head": (0.15, 0.4),
    "neck_length": (-0.5, 0.5), "upper_arm_length": (0.3, 0.6), "shoe": (0, 0.1), "collar": (0.2, 0.4),
    **dict.fromkeys(("skirt_thigh", "skirt_knee", "skirt_ankle"), (0.3, 1.2)),
}  # fmt: skip
_CHAINS = [
    ("chest", "seat"),
    ("chest_width", "waist_width"),
    ("upper_sleeve", "cuff"),
    ("thigh", "ankle"),
    ("skirt_hip", "skirt_ankle"),
]
"""Runs of controls along which cloth hangs evenly."""
LOWEST = np.array([-2.5] * len(BUILD) + [-0.3] * (len(LOOSENESS) - 4) + [-0.8] * 4)


@dataclass(frozen=True, eq=False)
class ShapePrior:
    mean: np.ndarray  # (S,)
    precision: np.ndarray  # (S, S)


def _span(first: str, last: str) -> slice:
    return slice(SHAPES.index(first), SHAPES.index(last) + 1)


def _usual() -> np.ndarray:
    return np.array([_USUAL.get(name, (0.3 * (name in LOOSENESS), 0.7)) for name in SHAPES]).T


def _prior(mean: np.ndarray, deviation: np.ndarray) -> ShapePrior:
    steps = np.concatenate([np.diff(np.eye(len(SHAPES))[_span(*chain)], axis=0) for chain in _CHAINS])
    return ShapePrior(mean, np.diag(deviation**-2.0) + steps.T @ steps / 0.3**2)


def anyone() -> ShapePrior:
    return _prior(*_usual())


def like(shape: np.ndarray, leeway: float) -> ShapePrior:
    """The same clothes, on a build that may differ by `leeway`."""
    return ShapePrior(shape, np.diag(np.where(np.arange(len(SHAPES)) < len(BUILD), leeway, 0.01) ** -2.0))


@cache
def _reach() -> np.ndarray:
    """(S, V) how far each control moves each vertex."""
    return np.linalg.norm(load_rig().shapes, axis=2)


def wearing(readings: list[Reading], drawings: list[np.ndarray]) -> ShapePrior:
    """The prior given what lies over each (V, 3) drawing: skin has no looseness, a coat much, and hair hangs."""
    rig, (mean, deviation) = load_rig(), _usual()
    labels = np.stack(
        [look_up(r.labels * r.person, points[:, :2]) for r, points in zip(readings, drawings, strict=True)]
    )

    def share(controls: slice, *classes: Label) -> np.ndarray:
        return _reach()[controls] @ among(labels, *classes).sum(0) / (_reach()[controls] @ (labels > 0).sum(0) + 1e-3)

    limbs, trunk = _span("upper_sleeve", "ankle"), _span("chest", "waist_width")
    tight = share(limbs, Label.SKIN, Label.LEGGINGS, Label.SOCKS)
    mean[limbs] = np.interp(tight, [0.3, 0.7], [1, 0]) * np.array([0.5, 0.5, 0.6, 0.4, 0.7, 0.7, 1.1])
    deviation[limbs] = np.interp(tight, [0.3, 0.7], [0.6, 0.18])
    # Arms often hide the waist, and a jacket hangs straight past it.
    jacket = np.interp(share(trunk, Label.OUTER), [0.1, 0.4], [0, 1])
    mean[trunk] = np.array([0.3, 0.5, 0.2, 0.1, 0.3]) + jacket * np.array([0.4, 0.8, 0.3, 0.2, 0.8])

    long_hair, rise = SHAPES.index("long_hair"), rig.points[:, 1] - rig.points[LANDMARKS][Joint.NECK, 1]
    nape = (np.abs(rise - 0.07) < 0.03) & (_reach()[long_hair] > 0.015)
    mean[long_hair] = np.interp((labels[:, nape] == Label.HAIR).mean(1).max(), [0.1, 0.35], [0, 1])
    mean[_span("crown", "hair_back")] = np.add((0.6, 0.6, 0.7), mean[long_hair] * np.array([0.2, 0.8, 0.3]))
    mean[SHAPES.index("brim")] = max(_brim(reading, points) for reading, points in zip(readings, drawings, strict=True))
    return _prior(mean, deviation)


def _brim(reading: Reading, points: np.ndarray) -> float:
    """How far a hat stands out beyond a close-fitting cap, in the control's units."""
    skull = points[load_rig().weights[:, Bone.HEAD] > 0.9, 0]
    width = ((reading.labels == Label.HEADWEAR) & reading.person).any(0).sum()
    return float(np.interp(width / np.ptp(skull), [1.3, 2.2], [0, 2.8]))
