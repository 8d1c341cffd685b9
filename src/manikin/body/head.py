"""The head's share of the atlas: where face and hair belong, and how the unseen side is completed."""

from functools import cache

import cv2
import numpy as np
from PIL import Image

from manikin.body.atlas import ANGLE, PART, blur_band, finer, load_atlas
from manikin.body.charts import BAND, WIDTH
from manikin.body.rig import LANDMARKS, face_share, load_rig
from manikin.body.view import View
from manikin.core.files import ASSETS
from manikin.core.parsing import BARE, Label, Part, among
from manikin.core.pose import Joint
from manikin.imaging.noise import smooth_noise
from manikin.imaging.ops import blur, dilate, look_up, ramp, sample, spread

FACE_SPAN = 0.28
"""Metres that each half of the stand-in face's picture spans, about the nose: from the front, and the side."""
HEAD = BAND[Part.HEAD]


@cache
def features() -> np.ndarray:
    """(HEIGHT, WIDTH) the eyes, nose and mouth."""
    return load_atlas().of(face_share()) > 0.5


@cache
def face_zone() -> np.ndarray:
    """(HEIGHT, WIDTH) from the hairline to the jaw, in front of the ears."""
    rise, turn = load_atlas().above(Joint.L_EYE), np.abs(ANGLE)
    return (PART == Part.HEAD) & ~_scalp() & (turn < 72) & (rise > np.interp(turn, [20, 72], [-0.115, -0.085]))


@cache
def _scalp() -> np.ndarray:
    hairline = np.interp(
        np.abs(ANGLE), [0, 30, 55, 72, 100, 118, 180], [0.058, 0.052, 0.028, 0.012, 0.012, -0.05, -0.075]
    )
    return (PART == Part.HEAD) & (load_atlas().above(Joint.L_EYE) > hairline)


def telling(view: View) -> np.ndarray:
    """(HEIGHT, WIDTH) where the photo is evidence of how the head looks from other sides too.

    Seen edge-on, a cheek is covered by the hair behind it and the side of the skull is a few pixels wide.
    """
    facing, face = view.texels[..., 3], among(view.labels, Label.FACE, Label.EYEGLASS)
    light = look_up(view.colours, view.texels[..., :2]).sum(2)
    skin_light = np.median(light[features()])
    fringe = (facing > 0.7) & (load_atlas().above(Joint.L_EYE) > 0.01) | (view.labels == Label.EYEGLASS)
    cheek = dilate(face & (light > 0.72 * skin_light) | fringe | features(), -2) & (facing > 0.3)
    on_head = np.where(face_zone(), cheek, (facing > 0.5) & ~(face & (np.abs(ANGLE) > 72) & (facing < 0.7)))
    beside = (view.labels == Label.HAIR) & (load_atlas().above(Joint.L_EYE) < 0) & (np.abs(ANGLE) > 20)
    return np.where(features(), view.shows_face & (facing > 0.1) & ~dilate(beside, 2), on_head)


def hair_zone(seen: np.ndarray) -> np.ndarray:
    """(HEIGHT, WIDTH) where hair should lie: on the scalp, and as far down as it is seen to hang."""
    head, turn, rise = PART == Part.HEAD, np.abs(ANGLE), load_atlas().above(Joint.L_EYE)
    if among(seen[_scalp()], *BARE).sum() > 6 * among(seen[_scalp()], Label.HAIR, Label.HEADWEAR).sum():
        return np.zeros_like(head)  # bald
    hair = (seen == Label.HAIR) & ((turn > 35) | ~head)
    end = np.percentile(rise[hair], 1.5) if hair.sum() >= 50 else 0
    zone = hanging_hair(max(end, 0.6 * end - 0.09))  # what hangs in front has been taken from behind
    cheeks = seen[head & (np.abs(turn - 75) < 20) & (np.abs(rise + 0.04) < 0.035)]
    swept_back = among(cheeks, *BARE).sum() > 3 * (cheeks == Label.HAIR).sum() + 50
    return zone & (_scalp() | (turn > 112) | ~head) if swept_back else zone


def hanging_hair(end: float) -> np.ndarray:
    """(HEIGHT, WIDTH) the scalp, and hair that hangs behind the face to `end` metres over the eyes."""
    if end > -0.04:
        return _scalp()
    atlas, head, turn = load_atlas(), PART == Part.HEAD, np.abs(ANGLE)
    rise, sideways = atlas.above(Joint.L_EYE), np.abs(atlas.rest[..., 0])
    tips = 0.008 * smooth_noise((WIDTH, 1), (40, 1), np.random.default_rng(0))
    hangs = (rise > end - 0.02 + tips + 3.5 * sideways**2) & (head | (sideways < 0.1))
    return _scalp() | hangs & (
        head & (turn >= np.interp(rise, [-0.11, -0.07, 0.02, 0.05], [48, 54, 52, 15]))
        | (PART == Part.TORSO) & (turn > 95)
    )


def face_area(labels: np.ndarray) -> np.ndarray:
    """(HEIGHT, WIDTH) 1 on the face of an atlas of classes, and fading just beyond it."""
    area = np.zeros(labels.shape, np.float32)
    area[HEAD] = ramp(blur_band((labels[HEAD] == Label.FACE).astype(np.float32), Part.HEAD, 0.008), 0.1, 0.7)
    return area


def head_places(points: np.ndarray) -> np.ndarray:
    """The head's fine band of (V, 3) points. The inside of the lips shares texels with the cheeks, and is left out."""
    return finer(cv2.medianBlur(np.ascontiguousarray(load_atlas().of(points)[HEAD]), 5))


@cache
def _stand_in() -> tuple[np.ndarray, np.ndarray]:
    """A plain synthetic face, and its ears, as factors on the skin's colour over the head's fine band."""
    front, side = np.split(np.asarray(Image.open(ASSETS / "face.png"), np.float32) / 200, 2, 1)
    x, y, z = np.split(head_places(load_rig().points) - load_rig().points[LANDMARKS][Joint.NOSE], 3, 2)

    def laid(picture: np.ndarray, across: np.ndarray, share: np.ndarray) -> np.ndarray:
        places = (np.dstack([across, -y]) / FACE_SPAN + 0.5) * len(picture)
        return 1 + (sample(np.ascontiguousarray(picture), places) - 1) * share * ramp(y, -0.08, -0.06)

    behind_cheek = ramp(z, -0.07, -0.085) * ramp(z, -0.14, -0.13)
    return laid(front, x, ramp(z, -0.075, -0.05)), laid(side, z, behind_cheek)


@cache
def _jaw_shadow() -> np.ndarray:
    """How much darker the neck is under the jaw, over the head's fine band."""
    face = face_zone()[HEAD]
    under = blur_band(face.astype(np.float32), Part.HEAD, 0.025) * (
        ~face & (load_atlas().above(Joint.NOSE)[HEAD] < -0.03)
    )
    return finer(blur_band(under, Part.HEAD, 0.004))[..., None] * np.array([0.4, 0.55, 0.6], np.float32)


def complete_head(
    fill: np.ndarray, photo: np.ndarray, seen: np.ndarray, labels: np.ndarray, made_up: bool
) -> np.ndarray:
    """The head's fine band: the `photo` where it is `seen`, over the `fill` with ears, and a face if `made_up`."""
    face, ears = _stand_in()
    skin = finer(among(labels, *BARE).astype(np.float32))[..., None]
    fill = fill * (1 + skin * (ears * (face if made_up else 1) - 1))
    fill *= 1 - skin * _jaw_shadow()
    border = ramp(blur(np.abs(blur(skin[..., 0], 2) - skin[..., 0]), 2), 0, 0.1)  # hair thins out at its edge
    fill = cv2.blendLinear(blur(fill, 2), fill, border, 1 - border)
    real = finer(ramp(blur_band(seen.astype(np.float32), Part.HEAD, 0.006), 0.35, 0.9))
    return cv2.blendLinear(fill, spread(photo, finer(seen.astype(np.float32), cv2.INTER_NEAREST)), 1 - real, real)
