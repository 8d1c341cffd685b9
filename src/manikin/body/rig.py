"""A skinned body with shape controls.

Rig space is in metres: x to the person's left, y up, z forward. Unturned, the person faces the camera.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property

import numpy as np
from safetensors.numpy import load_file

from manikin.core.files import ASSETS
from manikin.core.parsing import Part
from manikin.core.pose import Joint


class Bone(IntEnum):
    PELVIS = 0
    SPINE = 1
    CHEST = 2
    NECK = 3
    HEAD = 4
    L_CLAVICLE = 5
    L_UPPER_ARM = 6
    L_FOREARM = 7
    L_HAND = 8
    R_CLAVICLE = 9
    R_UPPER_ARM = 10
    R_FOREARM = 11
    R_HAND = 12
    L_THIGH = 13
    L_SHIN = 14
    L_FOOT = 15
    R_THIGH = 16
    R_SHIN = 17
    R_FOOT = 18


PARENTS = [-1, 0, 1, 2, 3, 2, 5, 6, 7, 2, 9, 10, 11, 0, 13, 14, 0, 16, 17]
DESCENDS = np.eye(len(Bone), dtype=np.float32)
"""(B, B) 1 where the row's bone is the column's or hangs from it."""
for _bone in range(1, len(Bone)):
    DESCENDS[_bone] += DESCENDS[PARENTS[_bone]]

BUILD = (
    "masculine", "weight", "muscle", "age", "african", "asian", "bust", "hips", "shoulders", "head",
    "neck_length", "torso_length", "upper_arm_length", "forearm_length", "thigh_length", "shin_length",
)  # fmt: skip
"""The body's own shape controls. Adults lie within about one unit of zero."""
LOOSENESS = (
    "crown", "hair_sides", "hair_back", "brim", "long_hair",
    "collar", "chest", "waist", "seat", "chest_width", "waist_width",
    "upper_sleeve", "elbow_sleeve", "cuff", "thigh", "knee", "calf", "ankle", "shoe",
    "skirt_hip", "skirt_thigh", "skirt_knee", "skirt_ankle",
)  # fmt: skip
"""The figure's further controls: how far hair and clothes stand off the body. A unit is about 2 cm."""
SHAPES = BUILD + LOOSENESS
LANDMARKS = slice(-len(Joint), None)
"""A rig's last points are its joints, in `Joint` order."""


@dataclass(frozen=True, eq=False)
class Rig:
    """V points on B bones, with S shape controls."""

    points: np.ndarray  # (V, 3) at rest
    shapes: np.ndarray  # (S, V, 3)
    weights: np.ndarray  # (V, B)
    pivots: np.ndarray  # (B, 3) where each bone starts
    pivot_shapes: np.ndarray  # (S, B, 3)
    faces: np.ndarray  # (F, 3)
    uv: np.ndarray  # (F, 3, 2) texture coordinates, 0 to 1 from the top left
    part: np.ndarray  # (V,) Part
    surface: np.ndarray  # (V, 3) how far along the part (0 to 1), and the cosine and sine of the way round

    def subset(self, index: np.ndarray | slice) -> "Rig":
        """The same bones with only some points, and no faces."""
        points, shapes, weights = self.points[index], self.shapes[:, index], self.weights[index]
        nothing = self.faces[:0], self.uv[:0]
        labels = self.part[index], self.surface[index]
        return Rig(points, np.ascontiguousarray(shapes), weights, self.pivots, self.pivot_shapes, *nothing, *labels)

    @cached_property
    def skeleton(self) -> "Rig":
        """The joints alone."""
        return self.subset(LANDMARKS)

    @cached_property
    def on_skirt(self) -> np.ndarray:
        """(F,) which faces belong to the skirt's tube."""
        return self.part[self.faces[:, 0]] == Part.SKIRT

    def shaped(self, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Points and pivots at rest for (..., S) shape controls."""
        shape = shape.astype(np.float32)
        points = self.points + np.tensordot(shape, self.shapes[: shape.shape[-1]], 1)
        return points, self.pivots + np.tensordot(shape, self.pivot_shapes[: shape.shape[-1]], 1)

    def posed(self, shape: np.ndarray, turns: np.ndarray) -> np.ndarray:
        """(..., V, 3) points for shape controls and (..., B, 3, 3) rotations of the bones in camera space."""
        return skin(*self.shaped(shape), self.weights, turns)


@cache
def load_rig(name: str = "figure") -> Rig:
    """`figure` is the compact dressed body; `hm08` is the full mesh that the wardrobe fits."""
    arrays = load_file(ASSETS / f"{name}.safetensors")
    return Rig(**{key: a.astype(np.float32) if a.dtype.kind == "f" else a for key, a in arrays.items()})


@cache
def face_share() -> np.ndarray:
    """(V,) 1 on the figure's eyes, nose and mouth, fading to 0 on the cheeks."""
    rig = load_rig()
    reach = np.linalg.norm((rig.points - rig.points[LANDMARKS][Joint.NOSE]) * (1.1, 0.85, 0.6), axis=1)
    return np.interp(reach, [0.056, 0.072], [1, 0]).astype(np.float32)


def rotate(turns: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("...ij,...j->...i", turns, vectors)


def posed_pivots(pivots: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """(..., B, 3) where the bones start once turned, with the pelvis at the origin."""
    steps = rotate(turns[..., PARENTS[1:], :, :], pivots[..., 1:, :] - pivots[..., PARENTS[1:], :])
    return DESCENDS[:, 1:] @ steps


def blend_turns(weights: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """(..., V, 3, 3) each point's mix of its bones' rotations."""
    mixed = weights @ turns.reshape(*turns.shape[:-2], 9).astype(np.float32)
    return mixed.reshape(*mixed.shape[:-1], 3, 3)


def skin(points: np.ndarray, pivots: np.ndarray, weights: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """Linear blend skinning. It is linear in `points` and `pivots`, so it also poses shape controls."""
    shifts = (posed_pivots(pivots, turns) - rotate(turns, pivots)).astype(np.float32)
    return rotate(blend_turns(weights, turns), points) + weights @ shifts


def to_local(turns: np.ndarray) -> np.ndarray:
    """Each bone's rotation relative to its parent's."""
    local = turns[..., PARENTS, :, :].swapaxes(-1, -2) @ turns
    local[..., 0, :, :] = turns[..., 0, :, :]
    return local


def to_global(local: np.ndarray) -> np.ndarray:
    turns = local.copy()
    for bone in range(1, len(Bone)):
        turns[..., bone, :, :] = turns[..., PARENTS[bone], :, :] @ local[..., bone, :, :]
    return turns


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.einsum("...i,...i->...", vectors, vectors) + 1e-20)[..., None]


def vertex_normals(points: np.ndarray, faces: np.ndarray) -> np.ndarray:
    a, b, c = points.take(faces.T, axis=0)
    normals = np.cross(b - a, c - a)
    sums = [np.bincount(faces.ravel(), normals[:, axis].repeat(3), len(points)) for axis in range(3)]
    return unit(np.stack(sums, 1)).astype(np.float32)
