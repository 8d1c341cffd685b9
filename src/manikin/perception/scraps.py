"""Give a patch that was read as something else to the garment round it, if it has that garment's colour."""

import cv2
import numpy as np

from manikin.core.parsing import CLOTH, Label, Part, among
from manikin.imaging.colours import to_lab
from manikin.imaging.ops import dilate

_SCRAP = 0.022  # of the person
_ALIKE = 9
_MOST = 60  # patches of one class that are looked at


def _alike(first: np.ndarray, second: np.ndarray) -> bool:
    gap = np.subtract(*to_lab([np.median(colours, 0) for colours in (first, second)]))
    return bool(np.linalg.norm(gap * (0.6, 1, 1)) < _ALIKE)


def _skirt_or_dress(labels: np.ndarray, person: np.ndarray, colours: np.ndarray) -> None:
    """Nobody wears both, so where they meet in one colour, the larger takes the other."""
    skirt, dress = ((labels == label) & person for label in (Label.SKIRT, Label.DRESS))
    rims = skirt & dilate(dress, 6), dress & dilate(skirt, 6)
    if rims[0].any() and _alike(*(colours[rim] for rim in rims)):
        if dress.sum() > skirt.sum():
            labels[labels == Label.SKIRT] = Label.DRESS
        else:
            below = labels[skirt.any(1).argmax() :]
            below[below == Label.DRESS] = Label.SKIRT


def _glare(labels: np.ndarray, person: np.ndarray, colours: np.ndarray) -> None:
    """A sliver of pale hair is the shine on a bald head, and would turn all of its back white."""
    hair, face = ((labels == label) & person for label in (Label.HAIR, Label.FACE))
    if 0 < hair.sum() < 0.2 * face.sum() and to_lab(np.median(colours[hair], 0))[0] > 60:
        labels[labels == Label.HAIR] = Label.FACE


def absorbed(labels: np.ndarray, parts: np.ndarray, person: np.ndarray, colours: np.ndarray) -> np.ndarray:
    labels = labels.copy()
    for label in set(np.unique(labels[person])) & {*CLOTH, Label.SKIN, Label.BAG, Label.NECKWEAR}:
        _, pieces, stats, _ = cv2.connectedComponentsWithStats(
            ((labels == label) & person).view(np.uint8), connectivity=4
        )
        for piece in np.flatnonzero(stats[:_MOST, cv2.CC_STAT_AREA] < _SCRAP * person.sum()):
            x, y, width, height = stats[piece, :4]
            near = np.s_[max(y - 5, 0) : y + height + 5, max(x - 5, 0) : x + width + 5]
            own, around = pieces[near] == piece, labels[near] * person[near]
            ring = dilate(own, 4) & ~own & among(around, *CLOTH) & (around != label)
            # Skin of the cloth's colour may yet be a hand, or a neckline.
            bare = label == Label.SKIN and not among(parts[near][own], Part.TORSO, Part.SKIRT).all()
            if ring.any() and not bare and not (label == Label.SKIN and among(around, Label.FACE, Label.HAIR).any()):
                other = np.bincount(around[ring]).argmax()
                if _alike(colours[near][own], colours[near][ring & (around == other)]):
                    labels[near][own] = other
    _skirt_or_dress(labels, person, colours)
    _glare(labels, person, colours)
    return labels
