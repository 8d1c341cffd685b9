"""Match the figure's outline to a photo's."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from manikin.body.mesh import adjacency
from manikin.body.raster import front_facing, rasterise
from manikin.body.rig import LANDMARKS, face_share, load_rig, unit, vertex_normals
from manikin.core.parsing import DRAPED, Label, Part, among
from manikin.core.pose import Joint
from manikin.core.reading import Reading
from manikin.imaging.ops import look_up

CROTCH = 0.24
"""How far along the skirt the legs part."""
SHORTEST_HEM = 0.13
"""Any cloth that hangs further than this is a skirt, or it would be split between the legs."""
# Limbs that can pass in front of one another, as bits. Zero is outside the photo, or hidden by a bag.
CORE, L_ARM, R_ARM, EMPTY = 1, 2, 4, 8
_HANGING, _NOT_HANGING, _HAIR, _LEFT_LEG = 16, 32, 64, 128
_LEFT = (Part.L_LEG, Part.L_FOOT)
GROUP = np.full(len(Part), CORE, np.uint8)
GROUP[[Part.L_ARM, Part.L_HAND]], GROUP[[Part.R_ARM, Part.R_HAND]] = L_ARM, R_ARM


@cache
def vertex_groups() -> np.ndarray:
    """(V,) the groups that each vertex may be read as. Round the shoulder, arm and trunk are one."""
    rig = load_rig()
    groups = GROUP[rig.part]
    for joint, arm in ((Joint.L_SHOULDER, L_ARM), (Joint.R_SHOULDER, R_ARM)):
        offset = rig.points - rig.points[LANDMARKS][joint]
        groups[(np.linalg.norm(offset, axis=1) < 0.11) & (offset[:, 1] > -0.07)] = CORE | arm
    return groups


@cache
def _outline_groups() -> np.ndarray:
    """(V,) below the crotch, a skirt follows hanging cloth alone, and a leg all but that."""
    rig, groups = load_rig(), vertex_groups().copy()
    groups[(rig.part == Part.SKIRT) & (rig.surface[:, 0] > CROTCH + 0.08)] = _HANGING
    groups[among(rig.part, Part.L_LEG, Part.R_LEG) & (rig.surface[:, 0] > 0.25)] = _NOT_HANGING
    return groups


def pixel_groups(reading: Reading) -> np.ndarray:
    groups = np.where(among(reading.labels, Label.HAIR), CORE | L_ARM | R_ARM | _HAIR, GROUP.take(reading.parts))
    groups |= (groups == CORE) * np.where(among(reading.labels, *DRAPED), _HANGING, _NOT_HANGING).astype(np.uint8)
    groups[among(reading.parts, *_LEFT)] |= _LEFT_LEG
    return np.where(reading.person, groups * (reading.labels != Label.BAG), EMPTY).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Drawing:
    """The figure over a reading's maps."""

    points: np.ndarray  # (V, 3) in the maps' pixels
    drawn: np.ndarray  # (F,)
    size: tuple[int, int]

    @cached_property
    def _corners(self) -> np.ndarray:
        return self.points.take(load_rig().faces, axis=0)

    @cached_property
    def _front(self) -> np.ndarray:
        return front_facing(self._corners)

    @cached_property
    def buffers(self) -> tuple[np.ndarray, np.ndarray]:
        """(H, W) depth, and the groups of the nearest surface."""
        fragments = rasterise(self._corners, self.size, self.drawn & self._front)
        depth = fragments.image(fragments.interpolate(self._corners[..., 2:])[:, 0], -9)
        return depth, fragments.image(fragments.flat(vertex_groups()[load_rig().faces[:, 0]]), EMPTY)

    def touching(self, faces: np.ndarray) -> np.ndarray:
        return np.bincount(load_rig().faces[faces & self.drawn].ravel(), minlength=len(self.points)) > 0

    def visible(self) -> np.ndarray:
        """(V,) which vertices the camera sees."""
        return self.touching(self._front) & (self.points[:, 2] > look_up(self.buffers[0], self.points[:, :2]) - 0.04)

    def rim(self, scale: float) -> tuple[np.ndarray, np.ndarray]:
        """The vertices on the outline of their group, and the (N, 2) directions out of it."""
        index = np.flatnonzero(self.visible() & self.touching(~self._front))
        normals = vertex_normals(self.points * np.array([1, 1, scale], np.float32), load_rig().faces)[index]
        outward = -unit(normals[:, :2])  # y runs down, which turns the faces inside out
        beyond = look_up(self.buffers[1], self.points[index, :2] + outward * (1.5 + 0.003 * scale))
        clear = (beyond & vertex_groups()[index] == 0) & (np.abs(normals[:, 2]) < 0.7)
        return index[clear], outward[clear]


@dataclass(frozen=True, eq=False)
class Matches:
    index: np.ndarray  # (N,) vertices
    outward: np.ndarray  # (N, 2)
    gap: np.ndarray  # (N,) pixels from each vertex out to the photo's outline
    weight: np.ndarray  # (N,)
    crossed: np.ndarray  # (N,) on one foot, where the outline is the other's


def match_outline(drawing: Drawing, groups: np.ndarray, scale: float, reach: float) -> Matches:
    """Search `reach` metres in and out from each rim vertex for the place where its group ends."""
    index, outward = drawing.rim(scale)
    steps = np.linspace(-reach, reach, 64) * scale
    along = look_up(groups, drawing.points[index, None, :2] + steps[:, None] * outward[:, None])
    own = along & _outline_groups()[index, None] > 0
    gaps = (steps[1:] + steps[:-1]) / 2
    cost = np.where(own[:, :-1] & ~own[:, 1:], np.abs(gaps), np.inf)
    best = cost.argmin(1)
    (within, beyond), rig = along[np.arange(len(index)), [best, best + 1]], load_rig()
    # The line between an arm and the trunk is read less surely than the one against the background.
    weight = np.select([np.isinf(cost.min(1)) | (beyond == 0), beyond == EMPTY], [0, 1], 0.25)
    weight[among(rig.part[index], Part.L_HAND, Part.R_HAND)] *= 0.15
    weight[(_outline_groups()[index] == _HANGING) & (beyond & _NOT_HANGING > 0)] = 0  # a slit, or the hem
    weight[(within & _HAIR > 0) & (rig.part[index] != Part.HEAD)] = 0  # it lies on top
    ankles = (_outline_groups()[index] != _HANGING) & (rig.points[index, 1] < rig.points[:, 1].min() + 0.25)
    crossed = ankles & ((within & _LEFT_LEG > 0) != among(rig.part[index], *_LEFT))
    return Matches(*(values[weight > 0] for values in (index, outward, gaps[best], weight, crossed)))


@cache
def _laplacian() -> sparse.csr_array:
    rig = load_rig()
    links = adjacency(rig.faces, len(rig.points))
    return sparse.diags_array(links.sum(1)) - links


def snap(drawing: Drawing, groups: np.ndarray, scale: float) -> np.ndarray:
    """(V, 2) a smooth shift of the vertices, in pixels, that lays the figure's outline on the photo's."""
    rig = load_rig()
    # The hair's outline must not drag the face along.
    face = face_share() > 0.99
    shift = np.zeros((len(rig.points), 2), np.float32)
    for reach, stiffness in ((0.09, 1.5), (0.05, 0.4), (0.025, 0.12)):
        moved = Drawing(drawing.points + np.pad(shift, ((0, 0), (0, 1))), drawing.drawn, drawing.size)
        matches = match_outline(moved, groups, scale, reach)
        weights, wanted = 0.004 + 0.3 * face, np.zeros(shift.shape)
        weights[matches.index] += (weight := matches.weight * ~matches.crossed)
        wanted[matches.index] = matches.outward * (matches.gap * weight)[:, None]
        system = (stiffness * _laplacian() + sparse.diags_array(weights)).tocsc()
        shift += splu(system, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True}).solve(wanted)
    return shift
