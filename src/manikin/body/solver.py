"""Gauss-Newton steps on one shape and a stance per picture."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from manikin.body.camera import DISTANCE, Camera, flatten
from manikin.body.lifter import Lifter
from manikin.body.postures import hinge
from manikin.body.priors import ShapePrior, anyone
from manikin.body.rig import DESCENDS, SHAPES, Bone, Rig, load_rig, posed_pivots, skin, to_global, to_local
from manikin.core.pose import FACE_JOINTS, Joint, Pose

_TURNS = 3 * len(Bone)
_GIVE = {  # radians by which a bone may leave its prior, about x, y and z
    "PELVIS": (0.08, 0.25, 0.2), "SPINE": (0.04, 0.08, 0.08), "CHEST": (0.04, 0.08, 0.08), "NECK": (0.08, 0.15, 0.15),
    "HEAD": (0.12, 0.3, 0.2), "CLAVICLE": (0.02, 0.06, 0.12), "UPPER_ARM": (0.3, 0.3, 0.3), "FOREARM": (0.1, 0.1, 0.1),
    "HAND": (0.3, 0.3, 0.3), "THIGH": (0.1, 0.12, 0.3), "SHIN": (0.14, 0.04, 0.06), "FOOT": (0.25, 0.3, 0.12),
}  # fmt: skip
_ELBOW_GIVE = 0.45
JOINT_ERROR = np.full(len(Joint), 0.016)
"""Metres by which a marked joint may miss the rig's."""
JOINT_ERROR[FACE_JOINTS] = 0.005, 0.005, 0.005, 0.012, 0.012
JOINT_ERROR[[Joint.L_HIP, Joint.R_HIP, Joint.NECK]] = 0.03


@dataclass(frozen=True, eq=False)
class Stance:
    """How the figure stands in one picture."""

    turns: np.ndarray  # (B, 3, 3) in camera space
    camera: Camera

    @staticmethod
    def over(pose: Pose, turns: np.ndarray, shape: np.ndarray) -> "Stance":
        """A figure with these turns, placed and sized to lie over `pose`."""
        flat = flatten(load_rig().skeleton.posed(shape, turns))
        return Stance(turns, Camera.matching(flat, pose.points, pose.confidence))

    def project(self, rig: Rig, shape: np.ndarray) -> np.ndarray:
        return self.camera.project(rig.posed(shape, self.turns))


def scale_of(pose: Pose, lifter: Lifter) -> float:
    """Pixels per metre, were the pose an average adult's."""
    return Stance.over(pose, lifter.lift(pose), anyone().mean).camera.scale


@dataclass(frozen=True, eq=False)
class Pulls:
    """N wishes, each that one point of the rig reach a value along one direction of camera space."""

    index: np.ndarray  # (N,)
    direction: np.ndarray  # (N, 3) over x and y in pixels and depth in metres
    value: np.ndarray  # (N,)
    error: np.ndarray  # (N,) the miss to be expected, in the same units

    @staticmethod
    def to_pixels(index: np.ndarray, pixels: np.ndarray, error: np.ndarray) -> "Pulls":
        return Pulls(index.repeat(2), np.tile(np.eye(2, 3), (len(index), 1)), pixels.ravel(), error.repeat(2))

    def __add__(self, other: "Pulls") -> "Pulls":
        return Pulls(*(np.concatenate(pair) for pair in zip(vars(self).values(), vars(other).values(), strict=True)))


def joint_pulls(pose: Pose, scale: float) -> Pulls:
    known = np.flatnonzero(pose.known)
    index, doubt = known - len(Joint), 1 / pose.confidence[known]
    pulls = Pulls.to_pixels(index, pose.points[known], JOINT_ERROR[known] * scale * doubt)
    if pose.depth is None:
        return pulls
    return pulls + Pulls(index, np.tile([0, 0, 1], (len(known), 1)), pose.depth[known], 0.12 * doubt)


def _stiffness() -> np.ndarray:
    """(3 B, 3 B) the precision of the prior on each bone's turn, in its own frame."""
    matrix = np.diag(np.ravel([_GIVE[bone.name.removeprefix("L_").removeprefix("R_")] for bone in Bone]) ** -2.0)
    for bone in (Bone.L_FOREARM, Bone.R_FOREARM):
        axis, block = hinge(load_rig(), bone - 1), slice(3 * bone, 3 * bone + 3)
        matrix[block, block] += np.outer(axis, axis) * (_ELBOW_GIVE**-2 - matrix[block.start, block.start])
    return matrix


def _linearise(shape: np.ndarray, stance: Stance, pulls: Pulls) -> tuple[np.ndarray, np.ndarray]:
    """The weighted misses, and their slopes over turns, log scale, origin and shape."""
    rig, turns, camera = load_rig().subset(pulls.index), stance.turns, stance.camera
    rest, pivots = rig.shaped(shape)
    points = skin(rest, pivots, rig.weights, turns)
    projected = camera.project(points)
    across, offset = pulls.direction[:, :2], projected[:, :2] - camera.origin
    outward = (across * offset).sum(1)
    # The pull's direction, taken back through the projection into metres.
    near = 1 / (1 - points[:, 2:] / DISTANCE)
    force = np.column_stack(
        [across * [1, -1] * camera.scale * near, pulls.direction[:, 2] + outward * near[:, 0] / DISTANCE]
    )
    torque = (
        np.cross(points[:, None] - posed_pivots(pivots, turns), force[:, None]) * (rig.weights @ DESCENDS)[..., None]
    )
    by_turn = (torque.swapaxes(0, 1) @ turns).swapaxes(0, 1).reshape(len(points), -1)
    by_shape = np.einsum("snc,nc->ns", skin(rig.shapes, rig.pivot_shapes, rig.weights, turns), force)
    miss = (pulls.value - (pulls.direction * projected).sum(1)) / pulls.error
    belief = (1 + (miss / 2.5) ** 2) ** -0.35  # a wild miss is more likely a misreading
    return miss * belief, np.column_stack([by_turn, outward, across, by_shape]) * (belief / pulls.error)[:, None]


def step(
    shape: np.ndarray, stances: list[Stance], pulls: list[Pulls], priors: list[np.ndarray], shape_prior: ShapePrior
) -> tuple[np.ndarray, list[Stance]]:
    """One step towards `pulls`, held near each picture's prior turns and the prior shape.

    Pictures share only the shape, so each is eliminated in turn and the time grows in proportion.
    """
    matrix, vector = shape_prior.precision.copy(), shape_prior.precision @ (shape_prior.mean - shape)
    stiffness, own, solved = _stiffness(), slice(0, -len(SHAPES)), []
    shared = slice(own.stop, None)
    for stance, pull, prior in zip(stances, pulls, priors, strict=True):
        miss, slopes = _linearise(shape, stance, pull)
        normal, gradient = slopes.T @ slopes, slopes.T @ miss
        back = Rotation.from_matrix(to_local(stance.turns).swapaxes(1, 2) @ to_local(prior)).as_rotvec()
        normal[:_TURNS, :_TURNS] += stiffness
        gradient[:_TURNS] += stiffness @ back.ravel()
        damped = normal[own, own] + np.diag(0.002 * normal.diagonal()[own] + 1e-9)
        solved.append(np.linalg.solve(damped, np.column_stack([gradient[own], normal[own, shared]])))
        matrix += normal[shared, shared] - normal[shared, own] @ solved[-1][:, 1:]
        vector += gradient[shared] - normal[shared, own] @ solved[-1][:, 0]
    change, moved = np.linalg.solve(matrix, vector), []
    for stance, solution in zip(stances, solved, strict=True):
        delta = solution[:, 0] - solution[:, 1:] @ change
        turn = Rotation.from_rotvec(delta[:_TURNS].reshape(-1, 3).clip(-0.5, 0.5)).as_matrix()
        camera = Camera(
            stance.camera.scale * math.exp(delta[_TURNS].clip(-0.3, 0.3)), stance.camera.origin + delta[-2:]
        )
        moved.append(Stance(to_global(to_local(stance.turns) @ turn), camera))
    return shape + change, moved
