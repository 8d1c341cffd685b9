"""The layout of a person who is to be generated: from an outfit in a pose, or from a parsing map."""

from dataclasses import replace

import numpy as np

from manikin.body.accessories import with_bag, with_ears, with_hat, with_hood
from manikin.body.attire import Attire, Cut
from manikin.body.decency import bared
from manikin.body.dummy import creased
from manikin.body.lifter import Lifter
from manikin.body.postures import Posture, euler, posture_turns
from manikin.body.retarget import stance_for
from manikin.body.rig import Bone, load_rig
from manikin.body.solver import Stance, scale_of
from manikin.core.errors import InputError, NoPersonError, OffCanvasError
from manikin.core.layout import Layout
from manikin.core.parsing import Label
from manikin.core.photo import Photo, size_of
from manikin.core.pose import FACE_JOINTS, Joint, Pose, Size
from manikin.core.window import Window, grown, mask_box, point_box, whole
from manikin.humanmoe.guide import draw_guide
from manikin.imaging.borders import rounded
from manikin.imaging.ops import look_up
from manikin.imaging.patterns import Cloth
from manikin.jobs.checks import Framing
from manikin.jobs.drawing import coloured
from manikin.jobs.staging import fitting, frame, letterbox
from manikin.perception.reader import Reader, decode

_BALD, _EAR_LEVEL = Cut(hem=1), 0.66
_FINE_ENOUGH = 500
"""A figure is drawn larger and scaled down, for smooth outlines: at no fewer pixels per metre than this."""
_FINEST = 1300
"""Beyond this there is no more detail to draw, so it is scaled up."""


def _window(box: np.ndarray, scale: float, size: Size) -> Window:
    """The whole pixels of a picture that hold `box`, at the scale to draw them at."""
    box = (box + np.array([[-0.06], [0.06]]) * scale).clip(0, size).astype(int)
    zoom = min(max(np.ceil(_FINE_ENOUGH / scale), 1.5), _FINEST / scale)
    width, height = np.ceil(zoom * (box[1] - box[0])).astype(int).tolist()
    if not width or not height:
        raise OffCanvasError
    return Window(box, (width, height))


def posed(attire: Attire, pose: Posture | Pose, lifter: Lifter, size: Size, framing: Framing | None) -> Stance:
    rig, figure, camera = load_rig(), attire.figure(), None
    if isinstance(pose, Posture):
        turns = posture_turns(rig, pose, figure.shape, figure.vertices())
        if Label.FOOTWEAR in attire.cuts and attire.cuts[Label.FOOTWEAR].flare >= 1:  # heels
            turns[[Bone.L_FOOT, Bone.R_FOOT]] = turns[[Bone.L_FOOT, Bone.R_FOOT]] @ euler("x", 28)
    else:
        stance = stance_for(figure.shape, pose, lifter)
        turns, camera = stance.turns, letterbox(stance.camera, pose.size or size, size)
        camera = camera if pose.size or pose.within(size).all() else None
    return Stance(
        turns, frame(rig.posed(figure.shape, turns), framing or "full", size) if framing or not camera else camera
    )


def from_attire(
    attire: Attire, stance: Stance, size: Size, bag: bool, rng: np.random.Generator
) -> tuple[Window, Layout]:
    figure, scale = attire.figure(), stance.camera.scale
    brim = max(cut.brim for cut in attire.cuts.values())
    box = point_box(stance.project(load_rig(), figure.shape)[figure.vertices(), :2])
    window = _window(box + np.array([[-1], [1]]) * scale * max(0.1 * bag, brim), scale, size)
    camera = stance.camera.zoomed(window.zoom[0], -window.zoom * window.box[0])
    layout = attire.layout(Stance(stance.turns, camera), window.size)
    if not layout.labels.any():
        raise OffCanvasError
    if any(cut.hood for cut in attire.cuts.values()):
        layout = replace(layout, labels=with_hood(layout))
    if brim:
        layout = replace(layout, labels=with_hat(layout, brim))
    hair = attire.cuts.get(Label.HAIR, _BALD)
    mane = 0.035 * max(hair.flare - 0.5, 0)
    layout = creased(layout, rng, mane)
    if not mane and hair.hem > _EAR_LEVEL:
        layout = replace(layout, labels=with_ears(layout))
    return window, replace(layout, labels=with_bag(layout)) if bag else layout


def _read_off(labels: np.ndarray, cloths: dict[Label, Cloth], reader: Reader, lifter: Lifter) -> Layout:
    """What perception makes of the map once it is coloured and shaded. Hair in place of a face means a back."""
    box = grown(mask_box(labels > 0), 0.05)
    window = Window.fitted(box, 448)
    small, blank = window.cut_classes(labels), np.zeros((*window.size[::-1], 4), np.uint8)
    flat = Layout(small, blank, Pose(np.zeros((18, 2)), np.zeros(18)), 250)
    plain = {label: Cloth(cloth.colour) for label, cloth in cloths.items()}
    picture = np.where(small[..., None] > 0, coloured(draw_guide(flat), flat, plain, 0), np.uint8(200))
    try:
        reading = decode(reader.look(picture, whole(window.size)), Photo(picture, "map"))
    except InputError:
        raise NoPersonError("No person found in the parsing map. Paint a whole figure, or give its pose too.") from None
    back = window.inverse(window.size, size_of(labels))
    layout = replace(Layout.of(reading, small, scale_of(reading.pose, lifter), back), labels=labels)
    points = layout.pose.points
    faceless = (look_up(labels, points[FACE_JOINTS[:3]]) == Label.HAIR).all() and not (labels == Label.FACE).any()
    return layout.turned() if faceless and points[Joint.L_SHOULDER, 0] > points[Joint.R_SHOULDER, 0] else layout


def from_parsing(
    labels: np.ndarray,
    pose: Pose | None,
    attire: Attire,
    cloths: dict[Label, Cloth],
    reader: Reader,
    lifter: Lifter,
    size: Size,
) -> tuple[Window, Layout]:
    """The map, letterboxed to `size`. The pose tells which limb lies where; without one, that is read off the map."""
    canvas = size_of(labels)
    if not labels.any():
        raise NoPersonError("No person found in the parsing map. It holds nothing but background.")
    if pose is None:
        layout = _read_off(labels, cloths, reader, lifter)
    else:
        stance = posed(attire, pose, lifter, canvas, None)
        layout = attire.layout(stance, canvas)
        if (labels[layout.labels > 0] > 0).sum() < 0.4 * (labels > 0).sum():
            raise InputError(
                "The pose does not lie on the parsing map's figure. Give the joints that go with it, or no pose."
            )
        given = pose.moved(*fitting(pose.size or canvas, canvas), canvas)
        joints = np.where(given.known[:, None], given.points, layout.pose.points)
        layout = replace(layout, labels=labels, pose=replace(layout.pose, points=joints), depth=None)
    if parts := bared(layout):
        raise InputError(f"The parsing map leaves the {' and '.join(parts)} bare. Manikin draws only dressed people.")
    zoom, shift = fitting(canvas, size)
    window = _window(mask_box(labels > 0) * zoom + shift, layout.scale * zoom, size)
    layout = layout.seen_through(Window((window.box - shift) / zoom, window.size))
    return window, replace(layout, labels=rounded(layout.labels, 0.0035 * layout.scale))  # a small map has steps
