"""The neutral picture that geometry alone gives: rounded limbs, shade along borders, and a stand-in face."""

from functools import cache

import cv2
import numpy as np
from PIL import Image

from manikin.body.head import FACE_SPAN
from manikin.body.rig import LANDMARKS, load_rig
from manikin.core.files import ASSETS
from manikin.core.layout import Layout
from manikin.core.parsing import DRAPED, Label, Part, among
from manikin.core.pose import Joint
from manikin.humanmoe.neutral import MATERIAL
from manikin.imaging.colours import to_lab
from manikin.imaging.dye import to_bytes, undye

EYES = [Joint.R_EYE, Joint.L_EYE]
_NARROWEST = 0.042  # metres between the stand-in's eyes. In profile, the far one then lies off the face.


def _edges(classes: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(classes, cv2.MORPH_GRADIENT, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) > 0


def metres_from(mask: np.ndarray, scale: float) -> np.ndarray:
    return np.minimum(cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3), 1e4) / np.float32(scale)


def offsets_from(point: np.ndarray, layout: Layout) -> np.ndarray:
    """(2, H, W) metres across and down."""
    return (np.indices(layout.labels.shape)[::-1] - point[:, None, None]).astype(np.float32) / layout.scale


def border_depth(layout: Layout) -> np.ndarray:
    """(H, W) metres to the border of the pixel's material."""
    return metres_from(_edges(MATERIAL.take(layout.labels)), layout.scale)


def limb_depth(layout: Layout) -> np.ndarray:
    """(H, W) metres to the outline of the pixel's limb or trunk."""
    labels, parts = layout.labels, layout.parts
    limbs = np.select([among(parts, Part.L_ARM, Part.L_HAND), among(parts, Part.R_ARM, Part.R_HAND)], [2, 3], 1)
    arms = (limbs * (labels > 0)).astype(np.uint8)
    shoulder = cv2.dilate(((limbs > 1) & (layout.surface[..., 1] < 60)).view(np.uint8), np.ones((3, 3))) > 0
    apart = ~among(labels, Label.BACKGROUND, *DRAPED)
    left, right = (
        cv2.dilate((among(parts, *leg) & apart).view(np.uint8), np.ones((3, 3))) > 0
        for leg in ((Part.L_LEG, Part.L_FOOT), (Part.R_LEG, Part.R_FOOT))
    )
    between = _edges(arms) & ~shoulder & (labels != Label.HAIR) | left & right
    return metres_from(between | (labels == Label.BACKGROUND), layout.scale)


@cache
def stand_in_face() -> tuple[np.ndarray, np.ndarray]:
    """Its neutral values, and where the joints lie on it."""
    skin, rest = np.array([205, 160, 135], np.float32), load_rig().points[LANDMARKS]
    factors = np.split(np.asarray(Image.open(ASSETS / "face.png"), np.float32) / 200, 2, 1)[0]
    joints = ((rest - rest[Joint.NOSE])[:, :2] * (1, -1) / FACE_SPAN + 0.5) * len(factors)
    return undye(to_lab((factors * skin).clip(0, 255)), to_lab(skin)), joints


def _laid_face(layout: Layout) -> np.ndarray:
    """The stand-in with its eyes on the pose's. A turn of the head shifts the nose against them."""
    points, (face, drawn), rest = layout.pose.points, stand_in_face(), load_rig().points[LANDMARKS]
    middle, across = points[EYES].mean(0), points[Joint.L_EYE] - points[Joint.R_EYE]
    lacking = np.array([max(_NARROWEST * layout.scale - np.linalg.norm(across), 0), 0])
    middle, across = middle + lacking / 4 * np.sign(points[Joint.NOSE] - middle), across + lacking
    eyes = middle + np.outer([-0.5, 0.5], across)
    down = np.array([-across[1], across[0]]) / (np.linalg.norm(across) + 0.01 * layout.scale) * 0.8 + (0, 0.3)
    nose = middle + down / np.linalg.norm(down) * layout.scale * (rest[Joint.L_EYE, 1] - rest[Joint.NOSE, 1])
    nose += 0.25 * (points[Joint.NOSE] - nose)
    pairs = (np.vstack(three).astype(np.float32) - 0.5 for three in ((drawn[EYES], drawn[Joint.NOSE]), (eyes, nose)))
    return cv2.warpAffine(face, cv2.getAffineTransform(*pairs), layout.size)


def draw_guide(layout: Layout) -> np.ndarray:
    """(H, W, 3) uint8, as `Neutral.picture`."""
    labels, pose = layout.labels, layout.pose
    shade = 0.3 - 0.7 * np.exp(-limb_depth(layout) / 0.025) - 0.3 * np.exp(-border_depth(layout) / 0.006)
    neutral = np.zeros((*labels.shape, 3), np.float32)
    neutral[..., 0] = shade * (labels > 0)
    face = labels == Label.FACE
    if (
        face.any()
        and pose.known[[Joint.NOSE, *EYES]].all()
        and pose.points[Joint.L_EYE, 0] > pose.points[Joint.R_EYE, 0] - 0.012 * layout.scale
    ):
        neutral += _laid_face(layout) * face[..., None]
    return to_bytes(cv2.GaussianBlur(neutral, (3, 3), 0.6))
