"""Decide what every point of the figure wears, where the photos show it and where they do not."""

import cv2
import numpy as np
from scipy import ndimage

from manikin.body.atlas import ANGLE, PART, load_atlas, texel_size
from manikin.body.charts import BAND, HEIGHT, WIDTH
from manikin.body.fit import CROTCH, DRAPED
from manikin.body.view import LEGWEAR, View
from manikin.core.parsing import Label, Part, among, mirror_part
from manikin.core.pose import Joint
from manikin.imaging.ops import nearest

TOPS = (Label.TOP, Label.OUTER, Label.DRESS, Label.ROMPERS)
BOTTOMS = (Label.PANTS, Label.SKIRT, Label.LEGGINGS, Label.DRESS, Label.ROMPERS)
_GOES_ROUND = np.ones(len(Label), np.float32)
"""How strongly a class seen on a ring of the body claims the rest of that ring."""
_GOES_ROUND[[Label.OUTER, Label.BELT, Label.NECKWEAR]] = 6, 1.5, 0.3
_GOES_ROUND[
    [Label.BACKGROUND, Label.HAIR, Label.EYEGLASS, Label.RING, Label.NECKLACE, Label.EARRINGS, Label.TIE]
] = 0


def skirt_alpha(views: list[View], hem: float) -> np.ndarray:
    """(HEIGHT, WIDTH) 1 where the figure has a surface. An open coat is a skirt whose hem rises in front."""
    alpha, band = np.ones((HEIGHT, WIDTH), np.float32), BAND[Part.SKIRT]
    along = np.linspace(0, 1, band.stop - band.start)
    cloth, other = np.zeros((2, len(along), WIDTH))
    for view in views:
        _, y, _, facing = np.moveaxis(view.texels[band], -1, 0)
        weight = facing * ((facing > 0.4) & (y < view.drawing.size[1] - 2))
        cloth += weight * among(view.labels[band], *DRAPED)
        other += weight * (among(view.labels[band], *LEGWEAR, Label.BACKGROUND) & (along[:, None] > CROTCH))
    gain = np.cumsum(cloth - other, 0)
    found = along[gain.argmax(0)].clip(CROTCH - 0.06, hem + 0.08)
    # A column counts once it has been seen to end; one that a bag or the frame hides does not.
    ended = (other * (along[:, None] > found) * (along[:, None] < found + 0.05)).sum(0) > 1.5
    usual = np.percentile(found[ended], 75) if ended.sum() > 8 else hem
    weights = ndimage.gaussian_filter1d(1.0 * ended, 7, mode="wrap")
    between = (ndimage.gaussian_filter1d(found * ended, 7, mode="wrap") + 0.15 * usual) / (weights + 0.15)
    hems = ndimage.median_filter(np.where(ended, found, np.maximum(between, usual - 0.03)), 7, mode="wrap")
    alpha[band] = (
        (ndimage.gaussian_filter1d(hems, 1, mode="wrap") - along[:, None]) * len(along) / 2 + 0.5
    ).clip(0, 1) * (hem > 0)
    return alpha


def _commonest(labels: np.ndarray, choices: tuple[Label, ...]) -> int:
    counts = np.bincount(labels.ravel(), minlength=len(Label))[list(choices)]
    return choices[counts.argmax()]


def _ring_labels(seen: np.ndarray) -> dict[Part, np.ndarray]:
    """For each part, the class that goes round each of its rows; BACKGROUND where nothing tells."""
    counts = np.bincount(
        (np.arange(HEIGHT)[:, None] * len(Label) + seen).ravel(), minlength=HEIGHT * len(Label)
    )
    votes = counts.reshape(HEIGHT, -1) * _GOES_ROUND
    votes[BAND[Part.TORSO], Label.SKIN] *= 0.25  # a neckline is lower in front
    votes[BAND[Part.HEAD], Label.NECKWEAR] *= 6
    votes[BAND[Part.SKIRT]][:, [Label.SKIN, Label.LEGGINGS, Label.PANTS]] *= 0.2
    rings = {}
    for part, band in BAND.items():
        own = ndimage.gaussian_filter1d(votes[band] + 0.3 * votes[BAND[mirror_part(part)]], 1.5, axis=0)
        rings[part] = np.uint8(own.argmax(1) * (own.max(1) > 3))
    return rings


def _carried_on(ring: np.ndarray, default: int) -> np.ndarray:
    """Rows without a class take the nearest row's."""
    if not ring.any():
        return np.full_like(ring, default)
    return ring[ndimage.distance_transform_edt(ring == 0, return_distances=False, return_indices=True)[0]]


def _complete_rings(seen: np.ndarray) -> np.ndarray:
    """(HEIGHT,) a class for every row. What no photo hints at is a T-shirt, trousers and shoes."""
    rings, atlas = _ring_labels(seen), load_atlas()
    rise = atlas.above(Joint.L_HIP).mean(1)
    top, bottom = _commonest(seen[BAND[Part.TORSO]], TOPS), _commonest(seen, BOTTOMS)
    legwear = Label.SKIN if bottom in (Label.SKIRT, Label.DRESS) else bottom

    torso, height = rings[Part.TORSO], rise[BAND[Part.TORSO]]
    shown = height[torso > 0] if torso.any() else np.array([0.1])
    if shown.max() < 0.35:
        torso[(height > shown.max()) & (height > 0.12)] = top
    if shown.min() > 0.05:
        torso[height < min(shown.min(), 0.08)] = top if top in BOTTOMS else bottom
    for arm in (Part.L_ARM, Part.R_ARM):
        if not rings[arm][:25].any():
            rings[arm][:25] = top
    defaults = {Part.HEAD: Label.SKIN, Part.TORSO: top, Part.L_ARM: top, Part.L_HAND: Label.SKIN, Part.L_LEG: legwear,
                Part.L_FOOT: Label.FOOTWEAR, Part.SKIRT: _commonest(seen[BAND[Part.SKIRT]], DRAPED)}  # fmt: skip
    for leg in (Part.L_LEG, Part.R_LEG):  # the hem of a shirt does not run on down the leg
        ring = rings[leg]
        if ring.any() and ring[last := np.flatnonzero(ring)[-1]] in TOPS:
            ring[last + 1 :] = legwear
    rings[Part.HEAD][among(rings[Part.HEAD], Label.FACE)] = Label.SKIN
    return np.concatenate(
        [_carried_on(ring, defaults[min(part, mirror_part(part))]) for part, ring in rings.items()]
    )


def _hair(seen: np.ndarray) -> np.ndarray:
    """(HEIGHT, WIDTH) where hair should lie: on the scalp, and behind as far down as it is seen to reach."""
    atlas, head = load_atlas(), PART == Part.HEAD
    rise, turn = atlas.above(Joint.L_EYE), np.abs(ANGLE)
    scalp = head & (
        rise > np.interp(turn, [0, 35, 60, 95, 115, 180], [0.065, 0.06, 0.02, 0.015, -0.05, -0.075])
    )
    hair = (seen == Label.HAIR) & (turn > 35) | (seen == Label.HAIR) & ~head
    if (
        among(seen[scalp], Label.FACE, Label.SKIN).sum()
        > 6 * among(seen[scalp], Label.HAIR, Label.HEADWEAR).sum()
    ):
        return np.zeros_like(scalp)  # bald
    end = np.percentile(rise[hair], 2) if hair.sum() > 50 else 0
    if end > -0.075:
        return scalp
    sideways = np.abs(atlas.rest[..., 0])
    hangs = (rise > end + 4 * sideways**2) & (sideways < 0.115)
    return scalp | hangs & (head & (turn > 75) | (PART == Part.TORSO) & (turn > 95))


def complete_labels(seen: np.ndarray, faced: np.ndarray) -> np.ndarray:
    """(HEIGHT, WIDTH) a class for every texel.

    Args:
        seen: the classes that photos show, and BACKGROUND elsewhere.
        faced: texels that are turned to some camera, so that if unseen they are merely covered.
    """
    atlas = load_atlas()
    labels = np.repeat(_complete_rings(seen)[:, None], WIDTH, 1)
    hat = labels == Label.HEADWEAR
    face = (PART == Part.HEAD) & (np.abs(ANGLE) < 55) & (atlas.above(Joint.NOSE) > -0.075)
    labels[face & ~hat] = Label.FACE
    hair = _hair(seen)
    labels[hair & ~hat] = Label.HAIR
    guess = labels.copy()
    for part, band in BAND.items():
        known = (seen[band] > 0) & (_GOES_ROUND.take(seen[band]) > 0) | (seen[band] == Label.HAIR) & (
            part == Part.HEAD
        )
        if known.any():
            distance, index = nearest(known)
            near = distance * texel_size(part).mean() < np.where(faced[band], 0.08, 0.012)
            labels[band][near] = seen[band].take(index[near])
    labels = np.where(seen > 0, seen, _smoothed(labels))

    # Whatever else was guessed, an unseen chest or hip is clothed.
    rise = atlas.above(Joint.L_HIP)
    trunk = (
        among(PART, Part.TORSO, Part.L_LEG, Part.R_LEG, Part.SKIRT)
        & (seen == 0)
        & among(labels, Label.SKIN, Label.FACE)
    )
    chest, hips = trunk & (rise > 0.16) & (rise < 0.41), trunk & (rise > -0.15) & (rise <= 0.16)
    for bare, classes in ((chest, TOPS), (hips, BOTTOMS)):
        labels[bare] = np.where(among(guess[bare], *TOPS, *BOTTOMS), guess[bare], _commonest(seen, classes))
    return labels


def _smoothed(labels: np.ndarray) -> np.ndarray:
    return np.concatenate([cv2.medianBlur(labels[band], 3) for band in BAND.values()])
