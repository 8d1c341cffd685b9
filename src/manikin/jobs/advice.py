"""Tell the user what no photo showed, and which further photo would show it."""

import cv2
import numpy as np

from manikin.body.atlas import read_atlas
from manikin.body.person import Person
from manikin.body.rig import Bone, rotate
from manikin.body.warp import Warp
from manikin.core.parsing import Label, Part
from manikin.core.pose import Joint

MUCH = 0.3
"""The unseen share of a picture from which it is worth saying so."""
_SIDES = ["the front", "their left side", "the back", "their right side"]


def advise(person: Person, warp: Warp, filled: np.ndarray, expert: bool) -> tuple[str, ...]:
    """Notes on a picture whose mesh pixels are `filled` in, or not."""
    notes = [note for reading in person.readings for note in reading.notes]
    labels = read_atlas(person.texture.labels, warp.uv, cv2.INTER_NEAREST)
    if filled.any() and filled.mean() >= MUCH:
        notes.append(
            f"{filled.mean():.0%} of the person is in no photo and was filled in. {_remedy(person, warp, filled)}"
        )
    if person.texture.face_is_made_up and (labels[filled] == Label.FACE).sum() > (0.07 * warp.stance.camera.scale) ** 2:
        how = "invented by the face expert" if expert else "invented"
        notes.append(f"No photo shows the face, so it is {how}. A photo from the front would give their own.")
    return tuple(notes)


def _remedy(person: Person, warp: Warp, filled: np.ndarray) -> str:
    facing = rotate(warp.stance.turns[Bone.SPINE].T, warp.normals[filled]).mean(0)
    side = _SIDES[round(np.arctan2(facing[0], facing[2]) / (np.pi / 2)) % 4]
    known = np.any([view.reading.pose.known for view in person.views], 0)
    legs = warp.parts[filled] >= Part.L_LEG
    if legs.mean() > 0.4 and not known[[Joint.L_ANKLE, Joint.R_ANKLE]].any():
        return f"A full-length photo from {side} would help, or use the upper framing."
    if legs.mean() < 0.6 and not known[Joint.NECK]:
        return f"A photo of the upper body from {side} would help."
    return f"A photo from {side} would help."
