"""Clothes go round the body: what a photo shows on a ring of it tells what the rest of that ring wears."""

from functools import cache

import numpy as np
from scipy import ndimage

from manikin.body.atlas import PART, load_atlas
from manikin.body.charts import BAND, HEIGHT
from manikin.body.rig import LANDMARKS, load_rig
from manikin.core.parsing import BOTTOMS, CLOTH, DRAPED, LEGWEAR, TOPS, Label, Part, among, mirror_part
from manikin.core.pose import Joint

GOES_ROUND = np.ones(len(Label), np.float32)
"""How strongly a class seen on a ring claims the rest of it."""
GOES_ROUND[[Label.OUTER, Label.BELT, Label.NECKWEAR]] = 6, 1.5, 0.3
GOES_ROUND[[Label.BACKGROUND, Label.HAIR, Label.EYEGLASS, Label.TIE]] = 0
GOES_ROUND[[Label.RING, Label.WRISTWEAR, Label.NECKLACE, Label.EARRINGS]] = 0

_HEIGHTS = np.arange(-1, 0.7, 0.006)
"""Metres over the hips of the rings that trunk, legs and feet share, so that a hem is level."""
_SHOULDER, _CHEST, _WAIST, _WAISTBAND, _CROTCH = 0.55, 0.37, 0.22, 0.1, -0.07
_SHORT_SLEEVE = 25  # rows
WRIST = 75
"""The arm's row at which every sleeve ends. Beyond it, the border with the hand is ragged."""


def commonest(labels: np.ndarray, choices: tuple[Label, ...]) -> Label:
    """The first of `choices` if none occurs."""
    return choices[np.bincount(labels.ravel(), minlength=len(Label))[list(choices)].argmax()]


@cache
def _ring_of() -> np.ndarray:
    """(HEIGHT, WIDTH) each texel's ring: a row of the atlas, which left and right share, or one of `_HEIGHTS`."""
    rows = np.concatenate([np.arange(HEIGHT)[BAND[min(part, mirror_part(part))]] for part in BAND])
    by_height = HEIGHT + np.searchsorted(_HEIGHTS, load_atlas().above(Joint.L_HIP))
    return np.where(among(PART, Part.TORSO, *range(Part.L_LEG, Part.SKIRT)), by_height, rows[:, None])


def _winners(votes: np.ndarray) -> np.ndarray:
    smooth = ndimage.gaussian_filter1d(votes, 1.5, axis=0)
    return (smooth.argmax(1) * (smooth.max(1) > 3)).astype(np.uint8)


def _carried_on(rings: np.ndarray, default: int) -> np.ndarray:
    """Rings without a class take the nearest one's."""
    if not rings.any():
        return np.full_like(rings, default)
    return rings[ndimage.distance_transform_edt(rings == 0, return_distances=False, return_indices=True)[0]]


def _complete_trunk(trunk: np.ndarray, seen: np.ndarray, top: Label, skirted: bool) -> np.ndarray:
    """A class at every height, from those at the heights that photos show."""
    bottom = commonest(seen, BOTTOMS)
    if bottom in DRAPED and not skirted:
        bottom = Label.PANTS
    legwear = Label.SKIN if bottom in DRAPED else bottom
    lowest, highest = _HEIGHTS[trunk > 0][[0, -1]] if trunk.any() else (_WAISTBAND, _WAISTBAND)
    if highest < _CHEST:
        trunk[max(highest, _WAISTBAND) < _HEIGHTS] = top
    if lowest > 0 or trunk[np.searchsorted(_HEIGHTS, lowest)] in TOPS:  # a shirt does not run on down the leg
        usual = np.select([_HEIGHTS > _WAISTBAND, _HEIGHTS > _CROTCH], [top, bottom], legwear)
        trunk = np.where(lowest > _HEIGHTS, usual, trunk).astype(np.uint8)

    if len(coat := np.flatnonzero((trunk == Label.OUTER) & (_HEIGHTS > -0.25))) > 12:  # it has no gaps behind
        waist = seen[(PART == Part.TORSO) & (np.abs(load_atlas().above(Joint.L_HIP) - _WAIST) < 0.06)]
        closed = (waist == Label.OUTER).sum() > 0.7 * among(waist, *CLOTH, Label.SKIN).sum()
        span = trunk[coat[0] : max(coat[-1], np.searchsorted(_HEIGHTS, _SHOULDER))]
        span[(span != Label.BELT) | ~closed] = Label.OUTER
    legs = _HEIGHTS < _CROTCH  # under whatever hangs over them, they go on up as they are seen below it
    trunk[legs] = _carried_on(trunk[legs] * ~among(trunk[legs], *DRAPED), legwear)
    trunk, feet = _carried_on(trunk, top), seen[among(PART, Part.L_FOOT, Part.R_FOOT)]
    if (feet == Label.FOOTWEAR).sum() >= 0.12 * (feet > 0).sum():
        hip, ankle = load_rig().points[LANDMARKS][[Joint.L_HIP, Joint.L_ANKLE], 1]
        trunk[ankle - hip - 0.015 > _HEIGHTS] = Label.FOOTWEAR
    return trunk


def ring_labels(seen: np.ndarray, skirted: bool) -> np.ndarray:
    """(HEIGHT, WIDTH) the class that goes round each ring. With no hint, it is a T-shirt, trousers and shoes."""
    claim = GOES_ROUND.take(seen)
    claim[(PART == Part.TORSO) & (seen == Label.SKIN)] = 0.25  # a neckline is lower in front
    claim[(PART == Part.HEAD) & (seen == Label.NECKWEAR)] = 2
    claim[(PART == Part.SKIRT) & among(seen, *LEGWEAR)] = 0.2
    cells = (_ring_of() * len(Label) + seen).ravel()
    votes = np.bincount(cells, claim.ravel(), (HEIGHT + len(_HEIGHTS)) * len(Label)).reshape(-1, len(Label))

    top = commonest(seen[load_atlas().above(Joint.L_HIP) > _WAIST], TOPS)
    rings = {part: _winners(votes[band]) for part, band in BAND.items()}
    rings[Part.HEAD][rings[Part.HEAD] == Label.FACE] = Label.SKIN
    rings[Part.HEAD] = ndimage.median_filter(rings[Part.HEAD], 15)
    if not rings[Part.L_ARM][:_SHORT_SLEEVE].any():
        rings[Part.L_ARM][:_SHORT_SLEEVE] = top
    rings[Part.L_ARM] = _carried_on(rings[Part.L_ARM], top)
    rings[Part.L_ARM][WRIST:] = _carried_on(rings[Part.L_HAND], Label.SKIN)[-1]
    defaults = {Part.SKIRT: commonest(seen[BAND[Part.SKIRT]], DRAPED)}
    filled = [_carried_on(ring, defaults.get(part, Label.SKIN)) for part, ring in rings.items()]
    return np.concatenate([*filled, _complete_trunk(_winners(votes[HEIGHT:]), seen, top, skirted)]).take(_ring_of())
