"""Join the photos of a head, and their mirror images, into one band of the atlas without a seam."""

from typing import NamedTuple

import cv2
import numpy as np

from manikin.body.atlas import blur_band, finer
from manikin.core.parsing import Label, Part
from manikin.imaging.ops import blur, spread

_MIRRORED = 0.65
"""What a mirror image is worth beside a photo. A head is only nearly symmetric."""
_LIGHT = 7  # fine texels, about a centimetre: what is broader than this is the photo's light


class Piece(NamedTuple):
    """What one photo shows of the head's band."""

    labels: np.ndarray  # BACKGROUND where it shows nothing
    facing: np.ndarray
    fine: np.ndarray  # float colours

    def mirrored(self) -> "Piece":
        """But for a hat, which may carry lettering."""
        labels, facing, fine = (cv2.flip(array, 1) for array in self)
        return Piece(labels * (labels != Label.HEADWEAR), _MIRRORED * facing, fine)


def _mixed(pictures: list[np.ndarray], weights: list[np.ndarray]) -> np.ndarray:
    total = sum(weights) + 1e-12
    return np.einsum("khwc,khw->hwc", pictures, [finer(weight / total) for weight in weights])


def stitched(photos: list[Piece]) -> Piece:
    """Detail comes from the piece that faces it best. Light passes slowly from one piece to the next."""
    pieces = [*photos, *(piece.mirrored() for piece in photos)]
    shown = np.stack([piece.labels > 0 for piece in pieces]).astype(np.float32)
    facing = shown * [piece.facing for piece in pieces]
    worth = np.stack([blur_band(own, Part.HEAD, 0.007) for own in facing])
    best = (worth * shown).argmax(0)[None]
    shares = [blur_band(own, Part.HEAD, 0.002) for own in (worth / (worth.max(0) + 1e-6)) ** 12 * (shown + 1e-4)]
    shares = [share / (sum(shares) + 1e-12) for share in shares]
    whole = [spread(piece.fine, finer(own, cv2.INTER_NEAREST)) for piece, own in zip(pieces, shown, strict=True)]
    lights = [blur(picture, _LIGHT) for picture in whole]
    detail = _mixed([picture - light for picture, light in zip(whole, lights, strict=True)], shares)
    light = _mixed(lights, [blur_band(share * own, Part.HEAD, 0.012) for share, own in zip(shares, shown, strict=True)])
    labels = np.take_along_axis(np.stack([piece.labels for piece in pieces]), best, 0)[0]
    return Piece(labels, facing.max(0), (light + detail).clip(0, 255))
