"""Decide what every point of the figure wears, where the photos show it and where they do not."""

import numpy as np
from scipy import ndimage

from manikin.body.atlas import ANGLE, PART, blur_band, load_atlas, texel_size
from manikin.body.charts import BAND, ROWS
from manikin.body.head import face_zone
from manikin.body.rings import GOES_ROUND, WRIST, commonest, ring_labels
from manikin.body.view import View
from manikin.core.parsing import BARE, BOTTOMS, CLOTH, DRAPED, TOPS, Label, Part, among
from manikin.core.pose import Joint
from manikin.imaging.ops import dilate, nearest


def faced_by(views: list[View]) -> np.ndarray:
    """(HEIGHT, WIDTH) the texels below the head that are turned to some camera."""
    return (np.max([view.texels[..., 3] for view in views], 0) > 0.3) & (PART != Part.HEAD)


def in_place(views: list[View]) -> np.ndarray:
    """(K, HEIGHT, WIDTH) what each view sees, less skin on a sleeve and cloth on a bare limb: those are misfits."""
    arms, rows = (BAND[Part.L_ARM], BAND[Part.R_ARM]), np.arange(int(ROWS[Part.L_ARM]))[:, None]
    labels = np.stack([view.labels * view.seen for view in views])
    sleeved = [
        among(labels[:, arm], *CLOTH).sum((0, 2)) - 1.2 * (labels[:, arm] == Label.SKIN).sum((0, 2)) for arm in arms
    ]
    seen = labels > 0
    for arm, own in zip(arms, sleeved, strict=True):
        cuff = int(np.cumsum(own + 0.3 * sum(sleeved)).argmax())
        bare_shoulder = (rows < 25) * (own[:15].sum() < 0)
        seen[:, arm] &= ~((labels[:, arm] == Label.SKIN) & ~bare_shoulder & (rows < cuff - 4))
        seen[:, arm] &= ~(among(labels[:, arm], *CLOTH) & (rows > min(cuff + 5, WRIST - 2)))
    # Between bare legs shows the inside of a skirt, which is easily read as trousers.
    legs = among(PART, Part.L_LEG, Part.R_LEG) & (load_atlas().above(Joint.L_HIP) < -0.2) & seen
    if views[0].figure.hem and (labels[legs] == Label.SKIN).sum() > 4 * among(labels[legs], *CLOTH).sum():
        seen &= ~(legs & among(labels, *CLOTH))
    # A slit that is open in one photo and closed in another would leave half a leg printed on the skirt.
    for number, shown in enumerate(labels):
        closed = dilate(among(np.delete(labels, number, 0), *DRAPED).sum(0) > 0, 6)
        seen[number] &= ~(closed & (PART == Part.SKIRT) & (shown == Label.SKIN))
    # A photo of the legs alone may be taken without the top, and would leave a patch of midriff on it.
    tops = among(labels, *TOPS) & (PART == Part.TORSO)
    topless = ~tops.any((1, 2)) & [not view.reading.pose.known[Joint.NECK] for view in views]
    seen[topless] &= ~(tops.any() & (PART == Part.TORSO) & (load_atlas().above(Joint.L_HIP) > 0.1))
    return seen


def smoothed(labels: np.ndarray, metres: float) -> np.ndarray:
    """Round off the borders between classes."""
    result = labels.copy()
    for part, band in BAND.items():
        present = np.unique(labels[band])
        if len(present) > 1:
            shares = [blur_band((labels[band] == label).astype(np.float32), part, metres) for label in present]
            result[band] = present.take(np.argmax(shares, 0))
    return result


def _expected(seen: np.ndarray, faced: np.ndarray, hair: np.ndarray, skirted: bool) -> np.ndarray:
    """The rings, with a face, hair, a neckline and armholes cut into them."""
    atlas, labels = load_atlas(), ring_labels(seen, skirted)
    sideways, hat = np.abs(atlas.rest[..., 0]), labels == Label.HEADWEAR
    if hat[0].any():  # it has no gaps, and its brim may dip behind the ears but not over them
        hat = np.maximum.accumulate(hat[::-1])[::-1] & (PART == Part.HEAD)
        hat &= atlas.above(Joint.L_EYE) > np.interp(np.abs(ANGLE), [80, 140], [0.025, -0.04])
        labels = np.where(hat, Label.HEADWEAR, np.where(labels == Label.HEADWEAR, Label.SKIN, labels)).astype(np.uint8)
    labels[face_zone() & ~hat] = Label.FACE
    neckline = (PART <= Part.TORSO) & (np.abs(ANGLE) < 70) & (atlas.above(Joint.NECK) > 22 * sideways**2 - 0.025)
    labels[neckline & among(labels, *TOPS) & ~faced] = Label.SKIN
    if (labels[BAND[Part.L_ARM]][7:15] == Label.SKIN).mean() > 0.5:  # sleeveless
        rise = atlas.above(Joint.L_SHOULDER)
        shoulders = among(PART, Part.TORSO, Part.L_ARM, Part.R_ARM) & (rise > -0.14)
        labels[shoulders & (sideways > np.interp(rise, [-0.14, -0.08, 0], [0.17, 0.135, 0.13]))] = Label.SKIN
    else:  # sleeves hang from the shoulders, however wide the neck is in front
        shoulders = (PART == Part.TORSO) & (sideways > 0.07) & (atlas.above(Joint.L_SHOULDER) > -0.1)
        labels[shoulders & (labels == Label.SKIN)] = commonest(labels[BAND[Part.L_ARM]], TOPS)
    labels[hair & ~hat] = Label.HAIR
    return labels


def _with_opening(labels: np.ndarray, seen: np.ndarray, faced: np.ndarray) -> np.ndarray:
    """The trunk's labels. A jacket's open edges run on up and down, behind whatever hides them."""
    inner = commonest(seen, (Label.TOP, Label.DRESS))
    coat, top = (ndimage.gaussian_filter(1.0 * (seen == label), (22, 1.5)) for label in (Label.OUTER, inner))
    hidden = faced & among(labels, Label.OUTER, inner) & (coat + top > 0.15) & coat.any() & top.any()
    return np.where(hidden, np.where(coat > top, np.uint8(Label.OUTER), np.uint8(inner)), labels)


def complete_labels(seen: np.ndarray, faced: np.ndarray, hair: np.ndarray, skirted: bool) -> np.ndarray:
    """(HEIGHT, WIDTH) a class for every texel.

    Args:
        seen: the classes that photos show, and BACKGROUND elsewhere.
        faced: texels that are turned to some camera, so that if unseen they are merely covered.
        hair: where hair should lie.
    """
    atlas, expected = load_atlas(), _expected(seen, faced, hair, skirted)
    labels = expected.copy()
    for part, band in BAND.items():
        known = (GOES_ROUND.take(seen[band]) > 0) | (seen[band] == Label.HAIR) & (part == Part.HEAD)
        if known.any():
            distance, index = nearest(known)
            # What an arm or a bag covers is most likely the cloth beside it. Skin is not carried on so far.
            beside = seen[band].take(index)
            far = faced[band] & ~among(beside, Label.SKIN, Label.BELT) & (labels[band] != Label.BELT)
            reach = 0.008 if part in (Part.L_ARM, Part.R_ARM) else np.where(far, 0.08, 0.008)
            labels[band] = np.where(distance * texel_size(part).mean() < reach, beside, labels[band])
    trunk = BAND[Part.TORSO]
    labels[trunk] = _with_opening(labels[trunk], seen[trunk], faced[trunk])
    labels = np.where(seen > 0, seen, smoothed(labels, 0.009))

    # Whatever else was guessed, an unseen chest or hip is clothed.
    rise, armpit = atlas.above(Joint.L_HIP), np.where(np.abs(atlas.rest[..., 0]) < 0.13, 0.43, 0.36)
    bare = among(PART, Part.TORSO, Part.L_LEG, Part.R_LEG, Part.SKIRT) & (seen == 0) & among(labels, *BARE)
    for low, high, classes in ((0.18, armpit, TOPS), (-0.14, 0.18, BOTTOMS)):
        where = bare & (rise > low) & (rise <= high)
        labels[where] = np.where(among(expected[where], *CLOTH), expected[where], commonest(seen, classes))
    return labels
