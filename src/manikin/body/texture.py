"""The figure's whole surface, completed once at capture so that every pose shares it."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from PIL import Image

from manikin.body.atlas import ANGLE, FINE, PART, blur_atlas, finer, load_atlas
from manikin.body.charts import BAND, HEIGHT, WIDTH
from manikin.body.cloth import BARE, Observed, base_colours, borrowed, grain, material
from manikin.body.outfit import complete_labels, skirt_alpha
from manikin.body.rig import LANDMARKS, load_rig
from manikin.body.view import View
from manikin.core.files import ASSETS
from manikin.core.parsing import Label, Part, among
from manikin.core.pose import Joint
from manikin.imaging.ops import ramp, sample

FACE_SPAN = 0.28
"""Metres that each half of the stand-in face's picture spans, about the nose: from the front, and the side."""
_HEAD = BAND[Part.HEAD]
_FINE_HEAD = slice(FINE * _HEAD.start, FINE * _HEAD.stop)


@dataclass(frozen=True, eq=False)
class Texture:
    """Maps over the atlas."""

    shown: list[np.ndarray]
    """For each photo, 0 to 1: whether it shows the texel, fading towards the edges of what it shows."""
    alpha: np.ndarray
    labels: np.ndarray
    fill: np.ndarray
    """The fine atlas, uint8: colours for wherever no photo will do."""
    face_is_made_up: bool


def _observe(views: list[View], alpha: np.ndarray) -> Observed:
    """Each texel from the photo that faces it most squarely. Grazing views do not count."""
    labels, fine = np.zeros((HEIGHT, WIDTH), np.uint8), np.zeros((FINE * HEIGHT, FINE * WIDTH, 4), np.uint8)
    facing = np.where(PART == Part.HEAD, 0.2, 0.3).astype(np.float32)
    for view in views:
        better = view.seen & (view.texels[..., 3] > facing) & (alpha > 0.5)
        cutout = view.cutout_within(np.multiply(view.drawing.size, 1.5))
        places = finer(view.texels[..., :2]) * np.float32(cutout.shape[0] / view.drawing.size[1])
        cv2.copyTo(sample(cutout, places), finer(better.view(np.uint8), cv2.INTER_NEAREST), fine)
        labels[better], facing[better] = view.labels[better], view.texels[..., 3][better]
    # A head is near enough symmetric, and carries no lettering.
    mirrored = (labels[_HEAD] == 0) & (labels[_HEAD, ::-1] > 0)
    for values, where in (
        (labels[_HEAD], mirrored),
        (fine[_FINE_HEAD], finer(mirrored.view(np.uint8), cv2.INTER_NEAREST) > 0),
    ):
        values[where] = values[:, ::-1][where]
    colours = cv2.cvtColor(fine, cv2.COLOR_RGBA2RGB).astype(np.float32)
    return Observed(
        labels, facing, colours, cv2.resize(colours, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    )


@cache
def _stand_in() -> tuple[np.ndarray, np.ndarray]:
    """A plain synthetic face, and its ears, as factors on the skin's colour over the head's fine band."""
    front, side = np.split(np.asarray(Image.open(ASSETS / "face.png"), np.float32) / 200, 2, 1)
    x, y, z = np.split(finer(load_atlas().rest[_HEAD] - load_rig().points[LANDMARKS][Joint.NOSE]), 3, 2)

    def laid(picture: np.ndarray, across: np.ndarray, share: np.ndarray) -> np.ndarray:
        places = (np.dstack([across, -y]) / FACE_SPAN + 0.5) * len(picture)
        return 1 + (sample(np.ascontiguousarray(picture), places) - 1) * share * ramp(y, -0.08, -0.06)

    return laid(front, x, ramp(z, -0.075, -0.05)), laid(
        side, z, ramp(z, -0.07, -0.085) * ramp(z, -0.14, -0.13)
    )


def make_texture(views: list[View], hem: float) -> Texture:
    atlas, alpha = load_atlas(), skirt_alpha(views, hem)
    observed = _observe(views, alpha)
    labels = complete_labels(
        observed.labels, np.max([view.texels[..., 3] for view in views], 0) > 0.3, hem > 0
    )
    materials = {label: material(label, observed, views) for label in np.unique(labels)}
    base, bend = base_colours(observed, labels, materials)
    lent, hold = borrowed(observed, labels, base)
    fill = cv2.blendLinear(finer(base + bend) + grain(labels, base, materials), lent, 1 - hold, hold)
    sole = ramp(
        atlas.above(Joint.L_HEEL),
        atlas.above(Joint.L_HEEL).min() + 0.018,
        atlas.above(Joint.L_HEEL).min() + 0.012,
    )
    fill *= finer(1 - 0.45 * sole * (labels == Label.FOOTWEAR))[..., None]

    features = (np.abs(ANGLE) < 30) & (np.abs(atlas.above(Joint.NOSE)[_HEAD]) < 0.05)
    made_up = bool((observed.labels[_HEAD][features] > 0).mean() < 0.4)
    face, ears = _stand_in()
    skin = finer(np.float32(among(labels[_HEAD], *BARE)))[..., None]
    fill[_FINE_HEAD] *= 1 + skin * (ears * (face if made_up else 1) - 1)
    real = finer(_feathered(observed.labels > 0)[_HEAD])
    fill[_FINE_HEAD] = cv2.blendLinear(fill[_FINE_HEAD], observed.fine[_FINE_HEAD], 1 - real, real)

    # Fingers never line up with the figure's, so a hand that cannot move in one piece is drawn plain.
    shown = [_feathered(view.seen) * ~among(PART, Part.L_HAND, Part.R_HAND) for view in views]
    return Texture(shown, alpha, labels, fill.clip(0, 255).astype(np.uint8), made_up)


def _feathered(mask: np.ndarray) -> np.ndarray:
    return ramp(blur_atlas(np.float32(mask), 0.008), 0.5, 0.95)
