"""Where a part moves without turning, carry the photo over as it is, with its true outline.

A grid over the photo is pinned to the figure and moves with it. Cells that keep their shape need no
mesh to explain them, so fingers, strands of hair and folds that stand off the figure all survive.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from manikin.body import hairdo
from manikin.body.mesh import grid_faces
from manikin.body.postures import euler
from manikin.body.raster import Fragments, rasterise
from manikin.body.rig import LANDMARKS, Bone, blend_turns, load_rig, rotate
from manikin.body.solver import Stance
from manikin.body.view import View
from manikin.core.parsing import DRAPED, Label, Part, among
from manikin.core.pose import Joint, Size
from manikin.imaging.ops import dilate, look_up, nearest, ramp

_CELL = 0.018  # metres
_LIMB = np.array(
    [Part.TORSO] * 3 + [Part.L_ARM, Part.R_ARM] * 2 + [Part.L_LEG, Part.R_LEG] * 2 + [Part.TORSO], np.uint8
)
"""For each Part, the limb that it moves with."""
_PINS = 4
_OPPOSITE = -0.9  # the cosine of a turn that goes right round
_SMALLEST_PIECE = 40  # cells


def _roll(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """(2, 2) the turn in the picture that takes one rotation's upright to another's."""
    angle = np.arctan2(*after[:2, 1]) - np.arctan2(*before[:2, 1])
    return euler("z", np.degrees(angle))[:2, :2]


@dataclass(frozen=True, eq=False)
class Overlay:
    view: View
    nodes: np.ndarray  # (rows, columns, 2) in the reading's maps
    pins: sparse.csr_array  # (nodes, V) the vertices that each node moves with
    alive: np.ndarray  # (rows, columns) on or near the person
    usable: np.ndarray  # (rows, columns) not a bag
    reversible: np.ndarray  # (rows, columns) looks the same from the opposite side
    topknot: np.ndarray  # (rows, columns) looks the same from any side

    @staticmethod
    def of(view: View) -> "Overlay":
        reading, cell = view.reading, max(_CELL * view.scale, 2)
        axes = (np.linspace(0, side, int(side / cell) + 2, dtype=np.float32) for side in view.drawing.size)
        nodes = np.stack(np.meshgrid(*axes), -1)
        inner = nodes.clip(0.5, np.subtract(view.drawing.size, 0.5))
        distance, index = nearest(reading.person)
        limbs = _LIMB.take(reading.parts)
        if view.figure.hem:
            limbs[among(reading.labels, *DRAPED) & (reading.parts >= Part.L_LEG)] = Part.TORSO
        limbs[reading.labels == Label.HAIR] = Part.TORSO
        group = look_up(limbs.take(index), inner)
        # Each node is pinned to the limb that it was read as, even where the figure has another in front.
        vertices = np.flatnonzero(view.drawing.visible())
        apart = 0.08 * view.scale

        def spaced(points: np.ndarray, groups: np.ndarray) -> np.ndarray:
            return np.column_stack([points, apart * (groups[:, None] == np.unique(_LIMB))])

        tree = KDTree(spaced(view.drawing.points[vertices, :2], _LIMB[load_rig().part[vertices]]))
        alive = look_up(distance, inner) < 2.5 * cell
        gaps, found = tree.query(spaced(nodes[alive], group[alive]), min(_PINS, len(vertices)))
        shares = (gaps + 0.1 * cell) ** -2
        places = np.flatnonzero(alive).repeat(_PINS), vertices[found].ravel()
        pins = sparse.csr_array(
            ((shares / shares.sum(1, keepdims=True)).ravel(), places), (alive.size, len(view.facing))
        )
        bag = dilate((reading.labels == Label.BAG) & reading.person, cell)
        return Overlay(
            view,
            nodes,
            pins.astype(np.float32),
            alive,
            ~look_up(bag, inner),
            *(look_up(mask(view).take(index), inner) for mask in (hairdo.reversible, hairdo.topknot)),
        )

    def _intact(self, moved: np.ndarray) -> np.ndarray:
        """(rows, columns) 1 where a node keeps its distance to each neighbour, and 0 where the grid tears."""
        intact, laid = np.ones(self.alive.shape), moved.reshape(self.nodes.shape)
        for first, second in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
            after, before = (np.linalg.norm(grid[first] - grid[second], axis=2) for grid in (laid, self.nodes))
            kept = np.where(self.alive[first] & self.alive[second], ramp(np.abs(after / before - 1), 0.55, 0.3), 1)
            for end in (first, second):
                intact[end] = np.minimum(intact[end], kept)
        return intact

    def _moved(self, points: np.ndarray, stance: Stance, turned: bool) -> tuple[np.ndarray, ...]:
        """(nodes, 3) where each node goes; (rows, columns) how well it keeps its look, and if it leaves the mesh."""
        view, grid = self.view, self.alive.shape
        zoom = stance.camera.scale / view.scale
        turn = blend_turns(self.pins @ load_rig().weights, stance.turns @ view.stance.turns.swapaxes(1, 2))
        in_plane = turn[:, :2, :2] * np.array([[1, -1], [-1, 1]], np.float32)
        moved = self.pins @ points
        moved[:, :2] += zoom * rotate(in_plane, self.nodes.reshape(-1, 2) - self.pins @ view.drawing.points[:, :2])

        # Even a slight turn shifts a body's outline, where hair's soft one would hardly tell.
        alike = turn[:, 2, 2].reshape(grid)
        level = np.where(self.reversible, ramp(alike, 0.9, 0.97), ramp(alike, 0.988, 0.997)) * self.usable
        calm = np.where(self.alive, np.minimum(level, self._intact(moved[:, :2] / zoom)), 1).astype(np.float32)
        heads = view.stance.turns[Bone.HEAD], stance.turns[Bone.HEAD]
        reverse = heads[0][2] @ heads[1][2] < _OPPOSITE
        piece = self.alive & (self.reversible & (alike < _OPPOSITE) if reverse else self.topknot)
        if turned and piece.any():  # perspective would tear it, so it moves as one flat piece
            before, after = (
                p[LANDMARKS][[Joint.L_EAR, Joint.R_EAR], :2].mean(0) for p in (view.drawing.points, points)
            )
            flat = np.median(in_plane[piece.ravel()], 0) if reverse else _roll(*heads)
            around = dilate(piece, 1).ravel()
            moved[around, :2], calm[piece] = after + zoom * (self.nodes.reshape(-1, 2)[around] - before) @ flat.T, 1
        return moved, calm, piece * (turned and not reverse)

    def _settled(self, calm: np.ndarray) -> np.ndarray:
        calm = cv2.erode(calm, np.ones((3, 3)))
        # A calm speck amid turmoil is an accident.
        _, pieces, stats, _ = cv2.connectedComponentsWithStats(
            ((calm > 0.5) & self.alive).astype(np.uint8), connectivity=4
        )
        specks = (pieces > 0) & (stats[pieces, cv2.CC_STAT_AREA] < _SMALLEST_PIECE)
        calm[dilate(specks, 1) & self.alive] = 0
        return np.minimum(calm, ramp(cv2.blur(calm, (3, 3)), 0.4, 1))

    def draw(self, points: np.ndarray, stance: Stance, size: Size, turned: bool) -> tuple[Fragments, np.ndarray]:
        """The pixels of calm cells once the vertices lie at `points`; and their (N, 4) source, calm and looseness.

        With `turned`, the head counts as calm too, wherever its outline holds from the new side.
        """
        moved, calm, loose = self._moved(points, stance, turned)
        calm = self._settled(calm).ravel()
        faces = grid_faces(np.arange(calm.size).reshape(self.alive.shape))
        faces = faces[self.alive.take(faces).all(1) & (calm.take(faces).max(1) > 0)]
        fragments = rasterise(moved[faces], size)
        values = np.column_stack([self.nodes.reshape(-1, 2), calm, loose.ravel()])
        return fragments, fragments.interpolate(values[faces])


def hair_lender(overlays: list[Overlay], alike: np.ndarray) -> int | None:
    """Which photo outlines the hair of a head that is (K,) `alike` to theirs, if none shows it from that side."""
    if not overlays or alike.max() >= 0.8:
        return None
    if alike.min() < _OPPOSITE:
        return int(alike.argmin())
    return next((number for number, overlay in enumerate(overlays) if overlay.topknot.any()), None)
