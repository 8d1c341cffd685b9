"""Label real photos with an earlier model: the classes and joints that they lack, and surface coordinates."""

from dataclasses import replace

import cv2
import numpy as np

from manikin.body.fit import fit_figure
from manikin.body.outline import GROUP
from manikin.body.raster import front_facing, rasterise
from manikin.body.rig import load_rig
from manikin.body.view import View
from manikin.core.errors import InputError
from manikin.core.layout import pack_surface
from manikin.core.parsing import DRAPED, Label, Part, among
from manikin.core.photo import Photo, size_of
from manikin.core.pose import Pose
from manikin.core.reading import Reading
from manikin.core.window import grown, mask_box, point_box, whole
from manikin.data.example import PERSON, UNKNOWN, Example
from manikin.imaging.ops import dilate, nearest
from manikin.jobs.manikin import Manikin
from manikin.perception.reader import decode


def glance(manikin: Manikin, example: Example) -> Reading:
    """A reading from one look, which the example's labels aim and limit to the classes worn."""
    box, marked = whole(size_of(example.image)), np.isfinite(example.joints[:, 0])
    if example.person.any():
        box = grown(mask_box(example.person), 0.04)
    elif marked.sum() > 12:
        box = grown(point_box(example.joints[marked, :2]), 0.13)
    return decode(manikin.reader.look(example.image, box), Photo(example.image, "example"), example.worn)


def teach(manikin: Manikin, example: Example) -> Example:
    """The example with what it lacks filled in; or as it is, if the model cannot make it out."""
    size, marked = size_of(example.image), np.isfinite(example.joints[:, 0])
    try:
        reading = glance(manikin, example)
    except InputError:
        return example
    labels = _labels(example, reading)
    pose = reading.pose
    if example.front == (reading.front > 0.5) or np.isnan(example.front):
        points = np.where(marked[:, None], example.joints[:, :2], pose.points)
        inside = marked & ((points > 0) & (points < size)).all(1)
        known = reading.window.cut(labels, smooth=False)
        reading = replace(
            reading,
            pose=Pose(points, np.maximum(pose.confidence, inside), size, pose.depth),
            labels=np.where((known > 0) & (known < len(Label)), known, reading.labels),
            person=np.where(known == UNKNOWN, reading.person, known > 0),
        )
        surface = reading.window.paste(_surface(manikin, reading), size, smooth=False)
        joints = example.joints.copy()
        if not marked.any():
            joints[pose.known, :2] = pose.points[pose.known]
        return replace(example, labels=labels, surface=surface, joints=joints)
    return replace(example, labels=labels)


def _labels(example: Example, reading: Reading) -> np.ndarray:
    """The model's classes, which the photo's tags limit, where the example has none. Borders stay open."""
    guess = reading.parsing
    border = cv2.morphologyEx(guess, cv2.MORPH_GRADIENT, np.ones((5, 5))) > 0
    if (example.labels == UNKNOWN).all():
        return np.where(border, UNKNOWN, guess).astype(np.uint8)
    return np.where((example.labels == PERSON) & (guess > 0) & ~border, guess, example.labels)


def _surface(manikin: Manikin, reading: Reading) -> np.ndarray:
    """The surface coordinates of a figure fitted to the reading, as `Example.surface`."""
    rig, (figure, (stance,)) = load_rig(), fit_figure([reading], manikin.lifter)
    drawing = View.of(reading, figure, stance).drawing
    corners, skirt = drawing.points[rig.faces], rig.on_skirt
    corners[skirt, :, 2] += 0.04

    def drawn(faces: np.ndarray) -> np.ndarray:
        fragments = rasterise(corners, drawing.size, faces & front_facing(corners))
        packed = fragments.image(
            pack_surface(fragments.flat(rig.part[rig.faces[:, 0]]), fragments.interpolate(rig.surface[rig.faces]))
        )
        return packed.reshape(-1, 4)[nearest(packed[..., 0] > 0)[1]]

    surface = drawn(~skirt)
    if figure.hem:
        surface = np.where(among(reading.labels, *DRAPED)[..., None], drawn(drawing.drawn), surface)
    part = surface[..., 0]
    # The figure is a few centimetres off at best, so near an arm's edge it needs the model's assent.
    groups = GROUP.take(part)
    doubtful = dilate(cv2.morphologyEx(groups, cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0, 0.015 * stance.camera.scale)
    doubtful |= among(part, Part.L_HAND, Part.R_HAND) | among(reading.parts, Part.L_HAND, Part.R_HAND)
    doubtful |= among(reading.labels, Label.SKIN) & (groups != GROUP.take(reading.parts))
    part[
        doubtful & (part != reading.parts)
        | (reading.labels == Label.BAG)
        | (reading.labels == Label.HAIR) & (part != Part.HEAD)
    ] = UNKNOWN
    part[~reading.person] = Part.NONE
    return surface
