"""Flow and visibility: where each pixel of a new pose lies in each photo, and whether the photo shows it."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from manikin.body.atlas import read_atlas
from manikin.body.mesh import smooth_normals
from manikin.body.person import Person
from manikin.body.raster import Fragments, front_facing, rasterise
from manikin.body.rig import LANDMARKS, Bone, face_share, load_rig, skin, to_local, vertex_normals
from manikin.body.solver import Stance
from manikin.core.parsing import Part, among
from manikin.core.pose import Joint, Size
from manikin.imaging.ops import ramp

_UPRIGHT = 0.7 * (np.arange(len(Bone)) <= Bone.HEAD)


@dataclass(frozen=True, eq=False)
class Flow:
    """One photo's share of a new pose, at N pixels: those of the mesh in order, then any beyond it."""

    pixel: np.ndarray  # (N,) y * width + x
    source: np.ndarray  # (N, 2) in the reading's maps
    visible: np.ndarray  # (N,) 0 to 1
    merit: np.ndarray  # (N,) how good a view this is, among those that show the pixel
    calm: np.ndarray  # (N,) 0 to 1: how far the photo's own outline holds here
    tint: np.ndarray  # (N, 3) colour to add


@dataclass(frozen=True, eq=False)
class Warp:
    stance: Stance
    surface: Fragments
    coverage: np.ndarray  # (H, W) uint8, the mesh's smooth outline
    uv: np.ndarray  # (N, 2)
    normals: np.ndarray  # (N, 3)
    depth: np.ndarray  # (N,)
    flows: list[Flow]


@cache
def _precedence() -> np.ndarray:
    """(F, 3) metres of favour in the depth test: knees must not poke through a skirt, nor hands sink into it."""
    rig = load_rig()
    along = rig.surface[:, 0]
    arm, hand = among(rig.part, Part.L_ARM, Part.R_ARM), among(rig.part, Part.L_HAND, Part.R_HAND)
    return (0.05 * (hand + arm * ramp(along, 0.4, 0.9)) + 0.05 * (rig.part == Part.SKIRT) * ramp(along, 0.1, 0.45))[
        rig.faces
    ]


@cache
def _cheeks() -> np.ndarray:
    """(V,) 1 on the front of the head, from the brows to the jaw."""
    rig = load_rig()
    rise = rig.points[:, 1] - rig.points[LANDMARKS][Joint.L_EYE, 1]
    return (rig.weights[:, Bone.HEAD] * ramp(rig.surface[:, 1], 0, 0.25) * ramp(rise, 0.04, 0.02)).astype(np.float32)


def likeness(person: Person, turns: np.ndarray) -> np.ndarray:
    """(K, B) the cosine of the angle by which each bone has turned out of each photo's plane."""
    return np.stack([(turns[:, 2] * view.stance.turns[:, 2]).sum(1) for view in person.views])


def dressed_points(person: Person, turns: np.ndarray) -> np.ndarray:
    """(V, 3) the posed figure. Each bone takes its outline from the photos that saw it most alike."""
    rig, alike = load_rig(), likeness(person, turns)
    bent = np.stack([(to_local(turns) * to_local(view.stance.turns)).sum((1, 2)) for view in person.views])
    bent[:, 0] = 3
    # An outline holds from the opposite side too, but a bent joint folds the cloth anew.
    closeness = np.maximum(alike, -np.where(np.arange(len(Bone)) == Bone.HEAD, 0.99, 0.9) * alike) + (bent - 3) / 8
    shares = np.exp(30 * (closeness - closeness.max(0)))
    shares /= shares.sum(0)
    kept = np.interp(closeness.max(0), [0.3, 0.85, 0.995], [0.3, 0.75, 1])
    rest, pivots = rig.shaped(person.figure.shape)
    for view, share in zip(person.views, shares, strict=True):
        # The height of a bun or a shoulder is the same from every side.
        rest += (
            rig.weights @ np.column_stack([share * kept, share * np.maximum(kept, _UPRIGHT), share * kept]) * view.bulge
        )
    return skin(rest, pivots, rig.weights, turns)


def _coverage(fragments: Fragments, size: Size) -> np.ndarray:
    covered = cv2.blur(fragments.image(np.full(len(fragments.pixel), 255, np.uint8)), (3, 3))
    return cv2.resize(covered, size, interpolation=cv2.INTER_AREA)


def warp(person: Person, stance: Stance, points: np.ndarray, size: Size) -> Warp:
    """The warp into a picture of `size`, where the figure has these `dressed_points`."""
    rig, texture = load_rig(), person.texture
    projected, normals = stance.camera.project(points), smooth_normals(points)
    hands = among(rig.part, Part.L_HAND, Part.R_HAND)
    normals[hands] = vertex_normals(points, rig.faces)[hands]  # only their shading tells fingers apart
    corners = projected.take(rig.faces, axis=0)
    front = front_facing(corners)
    corners[..., 2] += _precedence() * (front | ~rig.on_skirt)[:, None]

    def opaque(fragments: Fragments) -> np.ndarray:
        return read_atlas(texture.alpha, fragments.interpolate(rig.uv)) > 0.5

    drawn = person.figure.drawn(0.1) & (front | rig.on_skirt)

    def draw(zoom: int) -> Fragments:
        zoomed, canvas = corners * np.array([zoom, zoom, 1], np.float32), (zoom * size[0], zoom * size[1])
        return rasterise(zoomed, canvas, drawn, opaque if person.figure.hem else None)

    surface = draw(1)
    coverage = _coverage(draw(2) if size[0] * size[1] < 2e6 else surface, size)  # large pictures show no steps
    values = surface.interpolate(np.concatenate([rig.uv, np.column_stack([normals, projected[:, 2]])[rig.faces]], 2))
    uv, pixel = np.ascontiguousarray(values[:, :2]), surface.pixel.numpy()

    flows = []
    fussy = 0.2 * (rig.part == Part.HEAD)  # the completed head is better than a stretched one
    likenesses = likeness(person, stance.turns)
    head_unseen = likenesses[:, Bone.HEAD].max() < 0.8
    for view, overlay, shown, alike in zip(person.views, person.overlays, texture.shown, likenesses, strict=True):
        stretch = view.facing / np.abs(normals[:, 2]).clip(0.35)
        sharp = ramp(stretch, 0.28 + fussy, 0.6 + fussy)
        # Once the head turns, the completed cheeks serve better; and a profile tells nothing of the face.
        own_features = face_share() * (rig.surface[:, 1] > 0.9) * view.shows_face
        sharp *= 1 - _cheeks() * (1 - own_features) * ramp(alike[Bone.HEAD], 0.88, 0.75)
        merit = (view.facing.clip(0) + 0.1) * np.exp(1.5 * rig.weights @ alike)
        # Prints lie on the chest and the back, so a side view must not cut into them.
        merit[rig.part == Part.TORSO] *= 0.25 + abs(view.stance.turns[Bone.CHEST, 2, 2])
        mesh = surface.interpolate(np.column_stack([view.drawing.points[:, :2], sharp, merit])[rig.faces])
        tint, showing = np.split(read_atlas(shown, uv), [3], axis=1)
        flow = Flow(pixel, mesh[:, :2], mesh[:, 2] * showing[:, 0], mesh[:, 3], np.zeros(len(pixel), np.float32), tint)
        reverse = head_unseen and alike[Bone.HEAD] < -0.9
        if alike.max() > 0.97 or reverse:
            flow = _with_overlay(flow, *overlay.draw(projected, stance, size, reverse), view.scale)
        flows.append(flow)
    return Warp(stance, surface, coverage, uv, values[:, 2:5], values[:, 5], flows)


def _with_overlay(flow: Flow, fragments: Fragments, overlay: np.ndarray, scale: float) -> Flow:
    """Join the (N, 3) overlay to the mesh's flow. It counts beyond the mesh, and on it where the two agree."""
    place = fragments.image(np.arange(len(overlay), dtype=np.int32), -1).take(flow.pixel)
    laid = np.pad(overlay, ((0, 1), (0, 0))).take(place, axis=0)  # -1 picks a row that is not calm
    gap = laid[:, :2] - flow.source
    calm = laid[:, 2] * ramp(np.sqrt(gap[:, 0] ** 2 + gap[:, 1] ** 2), 0.03 * scale, 0.015 * scale)
    beyond = np.ones(len(overlay) + 1, bool)
    beyond[place] = False
    extra = overlay[beyond[:-1]]
    return Flow(
        np.concatenate([flow.pixel, fragments.pixel.numpy()[beyond[:-1]]]),
        np.concatenate([flow.source + calm[:, None] * gap, extra[:, :2]]),
        np.concatenate([np.maximum(flow.visible, calm), extra[:, 2]]),
        np.concatenate([flow.merit + 8 * calm, 8 * extra[:, 2]]),
        np.concatenate([calm, extra[:, 2]]),
        np.pad(flow.tint * (1 - calm[:, None]), ((0, len(extra)), (0, 0))),
    )
