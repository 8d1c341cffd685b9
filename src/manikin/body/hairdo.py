"""Which of a photo's hair and hat keeps its outline when the head turns."""

import numpy as np

from manikin.body.rig import LANDMARKS, Bone
from manikin.body.view import View
from manikin.core.parsing import Label, Part, among
from manikin.core.pose import Joint
from manikin.imaging.ops import dilate


def _rise(view: View) -> np.ndarray:
    """(h, 1) each row's metres over the eyes."""
    eyes = view.drawing.points[LANDMARKS][[Joint.L_EYE, Joint.R_EYE], 1].mean()
    return (eyes - np.arange(view.drawing.size[1])[:, None]) / view.scale


def reversible(view: View) -> np.ndarray:
    """(h, w) the rim of the hair or hat, which is its own mirror image from behind; and all of a profile."""
    reading = view.reading
    hat, hair = ((reading.labels == label) & reading.person for label in (Label.HEADWEAR, Label.HAIR))
    fringe = hair & (_rise(view) > 0) & (hat.sum() > (0.1 * view.scale) ** 2)  # behind, the hat hides it
    rim = among(reading.labels, Label.HAIR, Label.HEADWEAR) & ~fringe & ~dilate(reading.person, -0.075 * view.scale)
    profile = abs(view.stance.turns[Bone.HEAD, 2, 2]) < 0.45
    return rim | ((reading.parts == Part.HEAD) & (reading.labels != Label.HEADWEAR) & profile)


def topknot(view: View) -> np.ndarray:
    """(h, w) hair piled on top of an upright head, which looks much the same from every side."""
    hair, rise = (view.reading.labels == Label.HAIR) & view.reading.person, _rise(view)
    return hair & (rise > 0.095) & (hair[rise[:, 0] > 0.16].any() and view.stance.turns[Bone.HEAD, 1, 1] > 0.9)
