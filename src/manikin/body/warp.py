"""The figure drawn in a new pose, with the flow from each photo."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from manikin.body.atlas import read_atlas
from manikin.body.charts import HEIGHT, ROW_PART
from manikin.body.fit import Figure
from manikin.body.flow import Flow
from manikin.body.head import face_area
from manikin.body.heels import FEET, heel_shift, on_heels
from manikin.body.mesh import smooth_normals
from manikin.body.overlay import hair_lender
from manikin.body.person import Person
from manikin.body.raster import Fragments, front_facing, rasterise
from manikin.body.rig import LANDMARKS, Bone, load_rig, skin, to_local, vertex_normals
from manikin.body.solver import Stance
from manikin.core.errors import OffCanvasError
from manikin.core.parsing import Part, among
from manikin.core.pose import Pose, Size
from manikin.core.roles import Role
from manikin.core.window import Window, point_box
from manikin.imaging.ops import ramp

_UPRIGHT = 0.7 * (np.arange(len(Bone)) <= Bone.HEAD)
_FINE_ENOUGH = 240
"""Pixels per metre below which fingers and prints need drawing larger, and scaling down."""


@dataclass(frozen=True, eq=False)
class Warp:
    window: Window
    """The box of the canvas that the figure fills. All else is in this window's pixels."""
    stance: Stance
    projected: np.ndarray  # (V, 3)
    surface: Fragments
    coverage: np.ndarray  # (H, W) uint8, the mesh's smooth outline
    uv: np.ndarray  # (N, 2)
    normals: np.ndarray  # (N, 3)
    depth: np.ndarray  # (N,)
    flows: dict[Role, list[Flow]]

    @property
    def every_flow(self) -> list[Flow]:
        return [flow for flows in self.flows.values() for flow in flows]

    @property
    def pose(self) -> Pose:
        joints = self.projected[LANDMARKS, :2]
        return Pose(joints, np.all((joints > 0) & (joints < self.window.size), 1), self.window.size)

    @property
    def parts(self) -> np.ndarray:
        """(N,) Part."""
        return ROW_PART[(self.uv[:, 1] * HEIGHT).astype(int).clip(0, HEIGHT - 1)]

    def best_covered(self, count: int, loss: float = 0) -> "Warp":
        """With only the `count` photos of each role that together show the most of this pose, and show it best.

        With fewer still, if they fall short of those by less than the share `loss`.
        """
        some = slice(None, len(self.uv), len(self.uv) // 1000 + 1)

        def best(flows: list[Flow]) -> list[Flow]:
            worth = {flow: flow.visible[some] * flow.merit[some] ** 0.25 for flow in flows}

            def cover(few: tuple[Flow, ...]) -> float:
                return np.max([worth[flow] for flow in few], 0).sum()

            *fewer, most = (max(itertools.combinations(flows, n + 1), key=cover) for n in range(len(flows[:count])))
            return list(next((few for few in fewer if cover(few) > (1 - loss) * cover(most)), most))

        return replace(self, flows={role: best(flows) for role, flows in self.flows.items()})


@cache
def _precedence() -> np.ndarray:
    """(F, 3) metres of favour in the depth test: knees must not poke through a skirt, nor hands sink into it."""
    rig = load_rig()
    along = rig.surface[:, 0]
    arm, hand = among(rig.part, Part.L_ARM, Part.R_ARM), among(rig.part, Part.L_HAND, Part.R_HAND)
    return (0.05 * (hand + arm * ramp(along, 0.4, 0.9)) + 0.05 * (rig.part == Part.SKIRT) * ramp(along, 0.1, 0.45))[
        rig.faces
    ]


def likeness(person: Person, turns: np.ndarray) -> np.ndarray:
    """(K, B) the cosine of the angle by which each bone has turned out of each photo's plane."""
    return np.stack([(turns[:, 2] * view.stance.turns[:, 2]).sum(1) for view in person.views])


def _bulge(person: Person, turns: np.ndarray) -> np.ndarray:
    """(V, 3) the shift at rest. Each bone takes its outline from the photos that saw it most alike."""
    rig, alike = load_rig(), likeness(person, turns)
    bent = np.stack([(to_local(turns) * to_local(view.stance.turns)).sum((1, 2)) for view in person.views])
    bent[:, 0] = 3
    # An outline holds from the opposite side too, but a bent joint folds the cloth anew.
    closeness = np.maximum(alike, -np.where(np.arange(len(Bone)) == Bone.HEAD, 0.99, 0.9) * alike) + (bent - 3) / 8
    shares = 1 / (1.00005 - closeness)  # an exact match takes all
    shares /= shares.sum(0)
    kept = np.interp(closeness.max(0), [0.3, 0.85, 0.995], [0.3, 0.75, 1])
    # The height of a bun or a shoulder is the same from every side.
    by_axis = np.column_stack([kept, np.maximum(kept, _UPRIGHT), kept])
    views = zip(person.views, shares, strict=True)
    return np.sum([rig.weights @ (share[:, None] * by_axis) * view.bulge for view, share in views], 0)


def dressed_points(person: Person, turns: np.ndarray) -> np.ndarray:
    """(V, 3) the posed figure."""
    rest, pivots = load_rig().shaped(person.figure.shape)
    for source in (person, *person.donors.values()):
        rest += _bulge(source, turns)
    shod = person.donors.get(Role.SHOES, person)
    if on_heels(shod.views):
        rest += heel_shift(turns, likeness(shod, turns)[:, FEET].max(0) < 0.9)
    return skin(rest, pivots, load_rig().weights, turns)


def figure_fragments(figure: Figure, alpha: np.ndarray, projected: np.ndarray, size: Size) -> Fragments:
    """The figure's pixels, where the atlas `alpha` gives it a surface."""
    rig = load_rig()
    corners = projected.take(rig.faces, axis=0)
    front = front_facing(corners)
    corners[..., 2] += _precedence() * np.where(front | ~rig.on_skirt, 1, -3)[:, None]  # a lining lies behind the legs

    def opaque(fragments: Fragments) -> np.ndarray:
        return read_atlas(alpha, fragments.interpolate(rig.uv)) > 0.5

    return rasterise(corners, size, figure.drawn(0.1) & (front | rig.on_skirt), opaque if figure.hem else None)


def _rasterised(person: Person, projected: np.ndarray, size: Size) -> tuple[Fragments, np.ndarray]:
    """The figure's pixels, and its smooth outline."""

    def draw(zoom: int) -> Fragments:
        zoomed, canvas = projected * np.array([zoom, zoom, 1], np.float32), (zoom * size[0], zoom * size[1])
        return figure_fragments(person.figure, person.texture.alpha, zoomed, canvas)

    surface = draw(1)
    fine = draw(2) if size[0] * size[1] < 2e6 else surface  # large pictures show no steps
    covered = cv2.blur(fine.image(np.full(len(fine.pixel), 255, np.uint8)), (3, 3))
    return surface, cv2.resize(covered, size, interpolation=cv2.INTER_AREA)


def warp(person: Person, stance: Stance, points: np.ndarray, canvas: Size) -> Warp:
    """The warp into a picture of the size `canvas`, where the figure has these `dressed_points`."""
    rig, camera = load_rig(), stance.camera
    box = point_box(camera.project(points)[person.figure.vertices(), :2]) + np.array([[-0.08], [0.08]]) * camera.scale
    box, zoom = box.clip(0, canvas).astype(int), int(np.ceil(_FINE_ENOUGH / camera.scale))
    width, height = (zoom * (box[1] - box[0])).tolist()
    if not width or not height:
        raise OffCanvasError
    window, stance = Window(box, (width, height)), Stance(stance.turns, camera.zoomed(zoom, -zoom * box[0]))
    projected, normals = stance.camera.project(points), smooth_normals(points)
    surface, coverage = _rasterised(person, projected, window.size)
    if not len(surface.pixel):
        raise OffCanvasError
    hands = among(rig.part, Part.L_HAND, Part.R_HAND)
    normals[hands] = vertex_normals(points, rig.faces)[hands]  # only their shading tells fingers apart
    values = surface.interpolate(np.concatenate([rig.uv, np.column_stack([normals, projected[:, 2]])[rig.faces]], 2))
    uv = np.ascontiguousarray(values[:, :2])

    def flows(source: Person) -> Iterator[Flow]:
        likenesses = likeness(source, stance.turns)
        lender = hair_lender(source.overlays, likenesses[:, Bone.HEAD])
        for number, (view, alike) in enumerate(zip(source.views, likenesses, strict=True)):
            flow = Flow.along_mesh(view, surface, normals, alike, read_atlas(source.texture.shown[number], uv))
            if (turned := number == lender) or (source.overlays and alike.max() > 0.97):
                # Hair from the back of a head serves for its rim, and must not show on the face.
                allowed = 1 - read_atlas(face_area(source.texture.labels), uv) if turned else 1
                if source.texture.owned is not None:  # the air round their legs must not cut into a new coat
                    allowed *= read_atlas(source.texture.owned, uv)
                flow = flow.with_overlay(*source.overlays[number].draw(projected, stance, window.size, turned), allowed)
            yield flow

    by_role = {role: list(flows(source)) for role, source in ({Role.PERSON: person} | person.donors).items()}
    return Warp(window, stance, projected, surface, coverage, uv, values[:, 2:5], values[:, 5], by_role)
