"""Find a face's size, and its eyes more exactly than a pose gives them, by matching the stand-in face to it."""

import itertools
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from manikin.core.layout import Layout
from manikin.core.parsing import Label
from manikin.core.pose import Joint
from manikin.humanmoe.guide import EYES, stand_in_face

_EYES_APART = 16  # pixels, at which faces are matched
_SIDE = 44
_INNER = np.s_[11:41, 8:36]  # from the brows to below the mouth
_EYES = np.array([(_SIDE - _EYES_APART) / 2, 18, (_SIDE + _EYES_APART) / 2, 18]).reshape(2, 2)
_TO_CHIN = 0.115  # metres from the eyes, in the training faces
LIKELY = 0.42
"""The match below which a face is hidden, blurred or turned too far for its eyes to be found."""


def _features(light: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(light, (0, 0), 0.9) - cv2.GaussianBlur(light, (0, 0), 4)


def _upright(light: np.ndarray, eyes: np.ndarray, height: float) -> tuple[np.ndarray, np.ndarray]:
    """The face with its eyes at `_EYES`, and the map back. `height` is pixels of the photo to a pixel down the face."""
    across = (eyes[1] - eyes[0]) / _EYES_APART
    axes = np.column_stack([across, np.array([-across[1], across[0]]) / np.linalg.norm(across) * height])
    back = np.column_stack([axes, eyes[0] - axes @ _EYES[0]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return _features(cv2.warpAffine(light, back, (_SIDE, _SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE)), back


@cache
def _template() -> np.ndarray:
    face, points = stand_in_face()
    light = cv2.GaussianBlur(face[..., 0].clip(-2.5, 2.5), (0, 0), np.ptp(points[EYES, 0]) / 24)
    return _upright(light, points[EYES] - 0.5, np.ptp(points[EYES, 0]) / _EYES_APART)[0][_INNER].copy()


def face_sized(layout: Layout) -> Layout:
    """The layout at a scale that gives its face the usual length. On a longer one, the expert draws two mouths."""
    rows = np.flatnonzero((layout.labels == Label.FACE).any(1))
    if not layout.pose.known[EYES].all() or not len(rows):
        return layout
    length = (rows[-1] - layout.pose.points[EYES, 1].mean()) / layout.scale
    return replace(layout, scale=layout.scale * float(np.clip(length / _TO_CHIN, 1, 1.15)))


def aligned(picture: np.ndarray, layout: Layout) -> tuple[Layout, float]:
    """The layout with the eyes where a neutral picture shows them, and how well the face matches, up to 1."""
    pose = layout.pose
    eyes, usual = pose.points[EYES] - 0.5, 0.062 * layout.scale
    across = eyes[1] - eyes[0]
    if not pose.known[EYES].all() or across[0] < 0.55 * usual or (layout.labels == Label.EYEGLASS).sum() > usual**2 / 2:
        return layout, 0
    light, best = cv2.GaussianBlur(picture[..., 1].astype(np.float32), (3, 3), 0.6), (0.0, eyes, usual)
    steps = (np.array([0.88, 1, 1.13]), np.array([-0.12, 0, 0.12]), np.array([0.92, 1, 1.09]))
    middle, width, roll, height = (
        eyes.mean(0),
        (np.linalg.norm(across) + usual) / 2,
        np.arctan2(across[1], across[0]),
        usual,
    )
    for share in (1, 0.4):
        for wider, turn, taller in itertools.product(steps[0] ** share, steps[1] * share, steps[2] ** share):
            half = width * wider / 2 * np.array([np.cos(roll + turn), np.sin(roll + turn)])
            face, back = _upright(light, np.stack([middle - half, middle + half]), height * taller / _EYES_APART)
            _, match, _, place = cv2.minMaxLoc(cv2.matchTemplate(face[6:, 3:41], _template(), cv2.TM_CCOEFF_NORMED))
            if match > best[0]:
                best = match, (_EYES + place - 5) @ back[:, :2].T + back[:, 2], height * taller
        across, height = best[1][1] - best[1][0], best[2]
        middle, width, roll = best[1].mean(0), np.linalg.norm(across), np.arctan2(across[1], across[0])
    if best[0] < LIKELY:
        return layout, best[0]
    points = pose.points.copy()
    points[EYES], points[Joint.NOSE] = best[1] + 0.5, points[Joint.NOSE] + middle - eyes.mean(0)
    return replace(
        layout, pose=replace(pose, points=points), scale=float(np.sqrt(layout.scale * height / 0.062))
    ), best[0]
