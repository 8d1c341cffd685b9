"""Decide what every point of the figure wears, where the photos show it and where they do not."""

from functools import cache

import numpy as np
from scipy import ndimage

from manikin.body.atlas import ANGLE, PART, blur_band, load_atlas, texel_size
from manikin.body.charts import BAND, HEIGHT, ROWS, WIDTH
from manikin.body.head import face_zone
from manikin.body.outline import SHORTEST_HEM
from manikin.body.view import View
from manikin.core.parsing import BOTTOMS, CLOTH, DRAPED, LEGWEAR, TOPS, Label, Part, among, mirror_part
from manikin.core.pose import Joint
from manikin.imaging.ops import nearest

_TRUNK = (Part.TORSO, Part.L_LEG, Part.R_LEG)
_GOES_ROUND = np.ones(len(Label), np.float32)
"""How strongly a class seen on a ring of the body claims the rest of that ring."""
_GOES_ROUND[[Label.OUTER, Label.BELT, Label.NECKWEAR]] = 6, 1.5, 0.3
_GOES_ROUND[
    [
        Label.BACKGROUND,
        Label.HAIR,
        Label.EYEGLASS,
        Label.RING,
        Label.WRISTWEAR,
        Label.NECKLACE,
        Label.EARRINGS,
        Label.TIE,
    ]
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
        other += weight * (among(view.labels[band], *LEGWEAR, Label.BACKGROUND) & (along[:, None] > SHORTEST_HEM))
    gain = np.cumsum(cloth - other, 0)
    found = along[gain.argmax(0)].clip(SHORTEST_HEM, min(hem + 0.08, 1))
    # A column counts once it has been seen to end; one that a bag or the frame hides does not.
    ended = (other * (along[:, None] > found) * (along[:, None] < found + 0.05)).sum(0) > 1.5
    usual = np.percentile(found[ended], 75) if ended.sum() > 8 else hem
    weights = ndimage.gaussian_filter1d(1.0 * ended, 7, mode="wrap")
    between = (ndimage.gaussian_filter1d(found * ended, 7, mode="wrap") + 0.15 * usual) / (weights + 0.15)
    hems = ndimage.median_filter(np.where(ended, found, np.maximum(between, usual - 0.03)), 7, mode="wrap")
    alpha[band] = ((ndimage.gaussian_filter1d(hems, 1, mode="wrap") - along[:, None]) * len(along) / 2 + 0.5).clip(
        0, 1
    ) * (hem > 0)
    if hem:  # legs that the skirt covers all round could only poke through it
        highest = load_atlas().rest[band, :, 1].mean(1)[int(np.percentile(hems, 3) * (len(along) - 1)) - 1]
        rest = load_atlas().rest[..., 1]
        alpha[
            among(PART, Part.L_LEG, Part.R_LEG) & (rest > highest + 0.12) & (load_atlas().above(Joint.L_HIP) < -0.16)
        ] = 0
    return alpha


def in_place(views: list[View]) -> list[np.ndarray]:
    """What each view sees, less skin on a sleeve and cloth on a bare arm: those lie in front, or behind."""
    arms, rows = (BAND[Part.L_ARM], BAND[Part.R_ARM]), np.arange(int(ROWS[Part.L_ARM]))[:, None]
    labels = np.stack([view.labels * view.seen for view in views])
    sleeved = [
        among(labels[:, arm], *CLOTH).sum((0, 2)) - 1.2 * (labels[:, arm] == Label.SKIN).sum((0, 2)) for arm in arms
    ]
    seen = labels > 0
    for arm, own in zip(arms, sleeved, strict=True):
        cuff = np.cumsum(own + 0.3 * sum(sleeved)).argmax()
        bare_shoulder = (rows < 25) * (own[:15].sum() < 0)
        seen[:, arm] &= ~((labels[:, arm] == Label.SKIN) & ~bare_shoulder & (rows < cuff - 4))
        seen[:, arm] &= ~(among(labels[:, arm], *CLOTH) & (rows > max(int(cuff) + 5, 11)))
    return list(seen)


def _commonest(labels: np.ndarray, choices: tuple[Label, ...]) -> int:
    counts = np.bincount(labels.ravel(), minlength=len(Label))[list(choices)]
    return choices[counts.argmax()]


@cache
def _rings() -> tuple[np.ndarray, np.ndarray]:
    """Each texel's ring round the body, and each ring's height over the hips.

    The trunk and legs share rings by height, so that a hem is level. Left and right share theirs too.
    """
    rows = np.concatenate([np.arange(HEIGHT)[BAND[min(part, mirror_part(part))]] for part in BAND])
    heights = np.arange(-1, 0.7, 0.006)
    by_height = HEIGHT + np.searchsorted(heights, load_atlas().above(Joint.L_HIP))
    return np.where(among(PART, *_TRUNK), by_height, rows[:, None]), heights


def _carried_on(ring: np.ndarray, default: int) -> np.ndarray:
    """Rings without a class take the nearest one's."""
    if not ring.any():
        return np.full_like(ring, default)
    return ring[ndimage.distance_transform_edt(ring == 0, return_distances=False, return_indices=True)[0]]


def _ring_labels(seen: np.ndarray, skirted: bool) -> np.ndarray:
    """(HEIGHT, WIDTH) the class that goes round each ring. With no hint, it is a T-shirt, trousers and shoes."""
    ring_of, heights = _rings()
    claim = _GOES_ROUND.take(seen)
    claim[(PART == Part.TORSO) & (seen == Label.SKIN)] = 0.25  # a neckline is lower in front
    claim[(PART == Part.HEAD) & (seen == Label.NECKWEAR)] = 2
    claim[(PART == Part.SKIRT) & among(seen, *LEGWEAR)] = 0.2
    votes = np.bincount((ring_of * len(Label) + seen).ravel(), claim.ravel(), (HEIGHT + len(heights)) * len(Label))

    def winners(rings: slice) -> np.ndarray:
        smooth = ndimage.gaussian_filter1d(votes.reshape(-1, len(Label))[rings], 1.5, axis=0)
        return (smooth.argmax(1) * (smooth.max(1) > 3)).astype(np.uint8)

    top, bottom = _commonest(seen[load_atlas().above(Joint.L_HIP) > 0.25], TOPS), _commonest(seen, BOTTOMS)
    legwear = Label.SKIN if bottom in (Label.SKIRT, Label.DRESS) else bottom
    trunk = winners(slice(HEIGHT, None))
    shown = heights[trunk > 0] if trunk.any() else np.array([0.1])
    if shown.max() < 0.37:
        trunk[heights > max(shown.max(), 0.14)] = top
    if trunk[np.searchsorted(heights, shown.min())] in (*TOPS, Label.BACKGROUND) or shown.min() > 0:
        below = heights < min(shown.min(), 0.1)  # the hem of a shirt does not run on down the leg
        trunk[below] = np.where(heights[below] < -0.08, legwear, top if top in BOTTOMS else bottom)
    if len(coat := np.flatnonzero((trunk == Label.OUTER) & (heights > -0.25))) > 12:  # it has no gaps behind
        span = trunk[coat[0] : max(coat[-1], np.searchsorted(heights, 0.55))]
        waist = seen[(PART == Part.TORSO) & (np.abs(load_atlas().above(Joint.L_HIP) - 0.22) < 0.06)]
        belted = (waist == Label.OUTER).sum() > 0.7 * among(waist, *CLOTH, Label.SKIN).sum()
        span[(span != Label.BELT) | ~belted] = Label.OUTER
    if skirted:  # under a skirt, the legs go on up as they are seen below it
        legs = heights < -0.06
        trunk[legs] = _carried_on(trunk[legs] * ~among(trunk[legs], *DRAPED), legwear)

    rings = {part: winners(band) for part, band in BAND.items()}
    rings[Part.HEAD][rings[Part.HEAD] == Label.FACE] = Label.SKIN
    rings[Part.HEAD] = ndimage.median_filter(rings[Part.HEAD], 15)
    if not rings[Part.L_ARM][:25].any():
        rings[Part.L_ARM][:25] = top
    defaults = {Part.L_FOOT: Label.FOOTWEAR, Part.SKIRT: _commonest(seen[BAND[Part.SKIRT]], DRAPED)}
    filled = [_carried_on(ring, defaults.get(part, Label.SKIN)) for part, ring in rings.items()]
    return np.concatenate([*filled, _carried_on(trunk, top)]).take(ring_of)


def complete_labels(seen: np.ndarray, faced: np.ndarray, hair: np.ndarray, skirted: bool) -> np.ndarray:
    """(HEIGHT, WIDTH) a class for every texel.

    Args:
        seen: the classes that photos show, and BACKGROUND elsewhere.
        faced: texels that are turned to some camera, so that if unseen they are merely covered.
        hair: where hair should lie.
    """
    atlas = load_atlas()
    labels = _ring_labels(seen, skirted)
    hat = labels == Label.HEADWEAR
    labels[face_zone() & ~hat] = Label.FACE
    scoop = atlas.above(Joint.NECK) > -0.025 + 22 * atlas.rest[..., 0] ** 2
    labels[scoop & (PART <= Part.TORSO) & (np.abs(ANGLE) < 70) & among(labels, *TOPS) & ~faced] = Label.SKIN
    labels[hair & ~hat] = Label.HAIR
    if (labels[BAND[Part.L_ARM]][7:15] == Label.SKIN).mean() > 0.5:  # sleeveless: cut a clean armhole
        rise, sideways = atlas.above(Joint.L_SHOULDER), np.abs(atlas.rest[..., 0])
        shoulders = among(PART, Part.TORSO, Part.L_ARM, Part.R_ARM) & (rise > -0.14) & (labels != Label.HAIR)
        labels[shoulders & (sideways > np.interp(rise, [-0.14, -0.08, 0], [0.17, 0.135, 0.13]))] = Label.SKIN
    feet = among(PART, Part.L_FOOT, Part.R_FOOT)
    if (seen[feet] == Label.FOOTWEAR).sum() > 0.12 * (seen[feet] > 0).sum():
        labels[feet & (atlas.above(Joint.L_ANKLE) < -0.02)] = Label.FOOTWEAR
    guess = labels.copy()
    for part, band in BAND.items():
        known = (_GOES_ROUND.take(seen[band]) > 0) | (seen[band] == Label.HAIR) & (part == Part.HEAD)
        if known.any():
            distance, index = nearest(known)
            # What an arm or a bag covers is most likely the cloth beside it. Skin is not carried on so far.
            beside = seen[band].take(index)
            far = faced[band] & (beside != Label.SKIN) & (part not in (Part.L_ARM, Part.R_ARM))
            near = distance * texel_size(part).mean() < np.where(far, 0.08, 0.008)
            labels[band][near] = beside[near]
    labels = np.where(seen > 0, seen, _smoothed(labels))

    # Whatever else was guessed, an unseen chest or hip is clothed.
    rise = atlas.above(Joint.L_HIP)
    trunk = among(PART, *_TRUNK, Part.SKIRT) & (seen == 0) & among(labels, Label.SKIN, Label.FACE)
    chest, hips = (
        trunk & (rise > 0.18) & (rise < np.where(np.abs(atlas.rest[..., 0]) < 0.13, 0.43, 0.36)),
        trunk & (rise > -0.14) & (rise <= 0.18),
    )
    for bare, classes in ((chest, TOPS), (hips, BOTTOMS)):
        labels[bare] = np.where(among(guess[bare], *TOPS, *BOTTOMS), guess[bare], _commonest(seen, classes))
    return labels


def _smoothed(labels: np.ndarray) -> np.ndarray:
    """Round off the borders between classes."""
    result = labels.copy()
    for part, band in BAND.items():
        present = np.unique(labels[band])
        if len(present) > 1:
            shares = [blur_band((labels[band] == label).astype(np.float32), part, 0.009) for label in present]
            result[band] = present.take(np.argmax(shares, 0))
    return result
