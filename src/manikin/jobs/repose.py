"""Draw a captured person in a new pose."""

import numpy as np
from PIL import Image

from manikin.body.fusion import fuse
from manikin.body.lifter import Lifter
from manikin.body.person import Person
from manikin.body.postures import Posture
from manikin.body.retarget import follow, strike
from manikin.body.shadow import cast_shadow
from manikin.body.solver import Stance
from manikin.body.warp import dressed_points, warp
from manikin.core.errors import InputError
from manikin.core.pose import Pose, Size
from manikin.core.window import point_box
from manikin.formats.pictures import PhotoLike
from manikin.jobs.advice import advise
from manikin.jobs.background import make_background
from manikin.jobs.result import Result
from manikin.jobs.staging import Framing, frame, letterbox, parse_size

_FINE_ENOUGH = 240
"""Pixels per metre below which fingers and prints need drawing at twice the size."""


def repose(
    person: Person,
    pose: Posture | Pose,
    lifter: Lifter,
    size: Size | None,
    framing: Framing | None,
    background: PhotoLike | None,
) -> Result:
    first = person.views[0].reading
    canvas = (pose.size if isinstance(pose, Pose) else None) or first.photo.size
    size = parse_size(size or canvas)
    if isinstance(pose, Posture):
        turns, camera = strike(person, pose), None
    else:
        stance = follow(person, pose, lifter)
        turns, camera = stance.turns, letterbox(stance.camera, canvas, size)
        if pose.size is None and not pose.within(canvas).all():
            camera = None  # the joints belong to some larger canvas, of which the file says nothing
    points = dressed_points(person, turns)
    if framing or camera is None:
        camera = frame(points, framing or "full", size)

    projected = camera.project(points)
    # All the work is done in the box that the figure fills.
    box = point_box(projected[person.figure.vertices(), :2]) + np.array([[-0.08], [0.08]]) * camera.scale
    (left, top), (right, bottom) = box.clip(0, size).astype(int).tolist()
    width, height = right - left, bottom - top
    if not width or not height:
        raise _off_canvas()
    zoom = 2 if camera.scale < _FINE_ENOUGH else 1
    stance = Stance(turns, camera.zoomed(zoom, -zoom * np.array([left, top])))
    warped = warp(person, stance, points, (zoom * width, zoom * height))
    if not len(warped.uv):
        raise _off_canvas()
    fusion = fuse(person, warped)
    notes = advise(person, warped, fusion.source.take(warped.surface.pixel.numpy()) == 0)
    fusion = fusion.finished((width, height))

    image, figure = make_background(background, first, size), Image.fromarray(fusion.image)
    if image.mode == "RGB":
        cast_shadow(image, projected, camera.scale)
    image.paste(figure, (left, top), figure if image.mode == "RGB" else None)
    sources = np.full(size[::-1], -2, np.int8)
    sources[top:bottom, left:right] = np.where(fusion.image[..., 3] > 127, fusion.source.astype(np.int8) - 1, -2)
    return Result(image, sources, notes)


def _off_canvas() -> InputError:
    return InputError("The pose lies outside its canvas. Check the file's canvas size, or choose a framing.")
