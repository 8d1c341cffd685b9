"""Fit one dressed figure to the readings of any number of photos."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.spatial import KDTree

from manikin.body.charts import GIRTH, LENGTH
from manikin.body.lifter import Lifter
from manikin.body.outline import SHORTEST_HEM, Drawing, match_outline, pixel_groups
from manikin.body.priors import LOWEST, anyone, wearing
from manikin.body.rig import BUILD, LANDMARKS, SHAPES, load_rig
from manikin.body.solver import Pulls, Stance, joint_pulls, step
from manikin.core.parsing import CLOTH, DRAPED, Label, Part, among
from manikin.core.pose import Pose
from manikin.core.reading import Reading
from manikin.imaging.ops import dilate, look_up

_KNEE = 0.55  # of the way along the skirt


@dataclass(frozen=True, eq=False)
class Figure:
    shape: np.ndarray  # (S,) in `SHAPES` order
    hem: float
    """How far along the skirt any cloth hangs; 0 without a skirt, dress or long coat."""

    def drawn(self, margin: float = 0) -> np.ndarray:
        """(F,) the rig's faces that this figure has, with `margin` more of the skirt."""
        rig = load_rig()
        hanging = rig.surface[rig.faces, 0].min(1) < (self.hem + margin) * (self.hem > 0)
        return ~rig.on_skirt | hanging

    def vertices(self) -> np.ndarray:
        """Those that the figure may show, with repeats."""
        return load_rig().faces[self.drawn(0.1), 0]

    def drawing(self, stance: Stance, reading: Reading) -> Drawing:
        return Drawing(stance.project(load_rig(), self.shape), self.drawn(), reading.window.size)


def map_pose(reading: Reading) -> Pose:
    """The reading's joints in the pixels of its maps, where all fitting is done."""
    return reading.window.pose(reading.pose)


def _on_tube(part: np.ndarray, surface: np.ndarray) -> np.ndarray:
    radius = GIRTH[part, None] / (2 * np.pi)
    return np.column_stack([10.0 * part, surface[:, 0] * LENGTH[part], surface[:, 1:] * radius])


@cache
def _surface_index() -> KDTree:
    rig = load_rig()
    return KDTree(_on_tube(rig.part, rig.surface)[: LANDMARKS.start])


def _surface_pulls(reading: Reading, scale: float) -> Pulls:
    """Pull the vertices that a grid of pixels is read to show onto those pixels."""
    stride = max(int(0.05 * scale), 1)
    usable = dilate(reading.person, -2) & ~among(reading.labels, Label.BAG, Label.HAIR) & (reading.parts != Part.SKIRT)
    y, x = np.array(np.nonzero(usable[::stride, ::stride])) * stride
    surface = reading.surface[y, x]
    certainty = np.linalg.norm(surface[:, 1:], axis=1).clip(0.1, 1)  # a doubtful angle averages to nothing
    surface[:, 1:] /= certainty[:, None]
    index = _surface_index().query(_on_tube(reading.parts[y, x], surface))[1]
    return Pulls.to_pixels(index, np.column_stack([x, y]) + 0.5, 0.12 * scale / certainty**2)


def _outline_pulls(drawing: Drawing, groups: np.ndarray, scale: float, reach: float) -> Pulls:
    matches = match_outline(drawing, groups, scale, reach)
    value = (drawing.points[matches.index, :2] * matches.outward).sum(1) + matches.gap
    return Pulls(
        matches.index, np.pad(matches.outward, ((0, 0), (0, 1))), value, 0.022 * scale / np.sqrt(matches.weight)
    )


def _find_hem(readings: list[Reading], drawings: list[np.ndarray]) -> float:
    """Follow the skirt down for as long as draped cloth covers a fair share of it."""
    rig = load_rig()
    skirt = rig.part == Part.SKIRT
    along = rig.surface[skirt, 0]
    ring, (share, shown) = (along * 35).round().astype(int), np.zeros((2, 36))
    for reading, points in zip(readings, drawings, strict=True):
        body = reading.person & (reading.labels != Label.BAG) & ~among(reading.parts, *range(Part.L_ARM, Part.L_LEG))
        depth = points[skirt, 2]
        near = depth > (np.bincount(ring, depth) / np.bincount(ring).clip(1))[ring]  # the side that the camera sees
        here, hanging = (
            np.bincount(ring[near], look_up(mask, points[skirt, :2][near]), 36)
            for mask in (body, body & among(reading.labels, *DRAPED))
        )
        # A shirt may be tucked in at the front and hang loose behind, so any one photo can vouch for a ring.
        shown, share = shown + here, np.maximum(share, hanging / (here + 1.5))
    below = np.linspace(0, 1, 36) > SHORTEST_HEM
    if shown[below].sum() < 5:  # no photo reaches the hips
        worn = np.concatenate([reading.labels[reading.person] for reading in readings])
        return _KNEE * float(among(worn, Label.DRESS, Label.SKIRT).sum() > 0.5 * among(worn, *CLOTH).sum())
    gain = np.cumsum((share - 0.3 * shown / (shown + 1.5)) * below)
    if gain.max() < 0.8:
        return 0.0
    last = gain.argmax()
    cut_off = shown[last + 2 :].sum() < 3  # by the frame: knee length is the best guess
    return float(max((last + 0.5) / 35, _KNEE * cut_off))


def fit_figure(readings: list[Reading], lifter: Lifter) -> tuple[Figure, list[Stance]]:
    """The figure, and its stance in each reading's maps."""
    rig, poses = load_rig(), [map_pose(reading) for reading in readings]
    expected = anyone()
    shape, priors = expected.mean, [lifter.lift(pose) for pose in poses]
    stances = [Stance.over(pose, turns, shape) for pose, turns in zip(poses, priors, strict=True)]
    anchors = [
        joint_pulls(pose, stance.camera.scale) + _surface_pulls(reading, stance.camera.scale)
        for pose, reading, stance in zip(poses, readings, stances, strict=True)
    ]
    for _ in range(4):
        shape, stances = step(shape, stances, anchors, priors, expected)

    shape[SHAPES.index("long_hair")] = 1
    drawings = [stance.project(rig, shape) for stance in stances]
    hem = _find_hem(readings, drawings)
    expected = wearing(readings, drawings)
    shape[len(BUILD) :] = expected.mean[len(BUILD) :]

    groups = [pixel_groups(reading) for reading in readings]
    for reach in (0.16, 0.12, 0.08, 0.06):
        pulls = [
            anchor + _outline_pulls(Figure(shape, hem).drawing(stance, reading), group, stance.camera.scale, reach)
            for anchor, stance, reading, group in zip(anchors, stances, readings, groups, strict=True)
        ]
        shape, stances = step(shape, stances, pulls, priors, expected)
        shape = np.maximum(shape, LOWEST)
    return Figure(shape, _find_hem(readings, [stance.project(rig, shape) for stance in stances])), stances
