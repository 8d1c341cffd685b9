"""Give each garment the marks that a small model leaves out. The experts then work them in."""

from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

from manikin.core.layout import Layout
from manikin.core.parsing import Label
from manikin.core.phrase import Phrase
from manikin.humanmoe.marks import TRUNK_JOINTS, Marks
from manikin.imaging.dye import from_bytes, to_bytes
from manikin.imaging.ops import blur

_Mark = Callable[[Marks], np.ndarray]
_M = Marks
_TAILORED, _KNIT = (_M.lapels, _M.welts, _M.wrinkles, _M.drape), (_M.neckband, _M.cuffs, _M.wrinkles, _M.hem, _M.drape)
_MARKS: dict[str, tuple[_Mark, ...]] = {
    "shirt": (_M.collar, _M.placket, _M.cuffs, _M.wrinkles, _M.drape),
    "blouse": (_M.placket, _M.cuffs, _M.wrinkles, _M.drape),
    "t-shirt": (_M.neckband, _M.cuffs, _M.wrinkles, _M.drape),
    "jacket": (_M.lapels, _M.cuffs, _M.wrinkles, _M.hem, _M.drape),
    "hoodie": (_M.hood, _M.strings, _M.pouch, _M.cuffs, _M.wrinkles, _M.hem, _M.drape),
    "skirt": (_M.waistband, _M.pleats),
    "dress": (_M.drape, _M.pleats),
    "hat": (_M.hatband,),
    "straight hair": (_M.strands,),
    "wavy hair": (_M.strands,),
    "sneakers": (_M.pale_soles,),
    **dict.fromkeys(("shoes", "boots"), (_M.dark_soles,)),
    **dict.fromkeys(("top", "romper"), (_M.drape,)),
    **dict.fromkeys(("blazer", "suit", "coat"), _TAILORED),
    **dict.fromkeys(("sweater", "sweatshirt"), _KNIT),
    **dict.fromkeys(("cardigan", "vest"), (_M.cuffs, _M.wrinkles, _M.welts, _M.drape)),
    **dict.fromkeys(("pants", "jeans", "shorts"), (_M.waistband, _M.pockets, _M.inseam, _M.wrinkles)),
}
_DENIM = {
    Label.TOP: (_M.yoke,),
    Label.OUTER: (_M.yoke,),
    Label.DRESS: (_M.yoke, _M.middle_seam),
    Label.ROMPERS: (_M.yoke, _M.pockets),
    Label.SKIRT: (_M.pockets, _M.middle_seam),
}


def _marks_of(phrase: Phrase) -> tuple[_Mark, ...]:
    named = _MARKS.get(phrase.words) or _MARKS.get(phrase.words.rpartition(" ")[2], ())
    if not phrase.words.startswith("denim"):
        return named
    return (*(mark for mark in named if mark not in (_M.pleats, _M.drape)), *_DENIM.get(phrase.label, ()))


def tailored(picture: np.ndarray, layout: Layout, phrases: Iterable[Phrase], seed: int) -> np.ndarray:
    """A neutral picture with the marks of the garments that the phrases name."""
    if not layout.pose.known[TRUNK_JOINTS].all():
        return picture
    marks, light = Marks(layout, seed), np.zeros(layout.labels.shape, np.float32)
    drawn = cache(lambda mark: mark(marks))
    for phrase in phrases:
        for mark in _marks_of(phrase):
            light += drawn(mark) * (layout.labels == phrase.label)
    folds = from_bytes(picture)
    folds[..., 0] += 1.5 * blur(light, 0.5)
    return to_bytes(folds)
