"""A face from the face expert, for a person whose photos show none."""

import zlib
from dataclasses import replace
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from manikin.body.atlas import FINE, blur_band, finer
from manikin.body.camera import Camera
from manikin.body.dummy import draw_dummy
from manikin.body.head import HEAD, head_places
from manikin.body.person import Person
from manikin.body.rig import LANDMARKS, Bone, load_rig
from manikin.body.solver import Stance
from manikin.core.parsing import BARE, Label, Part
from manikin.core.pose import Joint
from manikin.humanmoe.pipeline import Brief, HumanMoE
from manikin.imaging.colours import to_lab, to_rgb
from manikin.imaging.dye import dye, from_bytes
from manikin.imaging.ops import ramp, sample
from manikin.imaging.patterns import Cloth
from manikin.jobs.drawing import colours_of

_SIDE, _SCALE = 160, 380
_GIVEN: WeakKeyDictionary[Person, np.ndarray] = WeakKeyDictionary()


def _fill(person: Person, moe: HumanMoE) -> np.ndarray:
    """The fine atlas, with a face drawn from the front. The same person always gets the same one."""
    texture, turns = person.texture, np.tile(np.eye(3), (len(Bone), 1, 1))
    points, fill = load_rig().posed(person.figure.shape, turns), texture.fill.copy()
    camera = Camera(_SCALE, _SIDE / 2 - Camera(_SCALE, np.zeros(2)).project(points[LANDMARKS])[Joint.NOSE, :2])
    layout = draw_dummy(person.figure, texture.alpha, texture.labels, Stance(turns, camera), (_SIDE, _SIDE))
    head, labels = fill[FINE * HEAD.start : FINE * HEAD.stop], finer(texture.labels[HEAD], cv2.INTER_NEAREST)
    colours = colours_of({label: Cloth(to_lab(np.median(head[labels == label], 0))) for label in np.unique(labels)})
    colours[list(BARE)] = colours[Label.FACE]
    for picture, _ in moe.consult(["face"], Brief(layout, [], colours, zlib.crc32(texture.labels.tobytes())), None):
        drawn = sample(picture, head_places(camera.project(points))[..., :2], cv2.INTER_CUBIC)
        drawn = to_rgb(dye(from_bytes(drawn), colours[Label.FACE])) if moe.guided else drawn
        share = finer(
            ramp(blur_band(np.float32(1) * (texture.labels[HEAD] == Label.FACE), Part.HEAD, 0.008), 0.6, 0.95)
        )
        head[:] = cv2.blendLinear(drawn, head, share, 1 - share)
    return fill


def with_face(person: Person, moe: HumanMoE) -> Person:
    """It is laid into their texture, so every pose shares it."""
    if person not in _GIVEN:
        _GIVEN[person] = _fill(person, moe)
    return replace(person, texture=replace(person.texture, fill=_GIVEN[person]))
