"""One garment by itself, and whole, even where hair or another garment lay over it."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from manikin.body.atlas import PART, load_atlas
from manikin.body.charts import BAND, WIDTH
from manikin.body.hem import ALONG
from manikin.body.outfit import smoothed
from manikin.body.outline import SHORTEST_HEM
from manikin.body.wearer import LEAST, WAIST, Wearer
from manikin.core.parsing import DRAPED, Label, Part, among
from manikin.core.pose import Joint
from manikin.core.roles import CLASSES, Kind

_LOOSE = (Label.HAIR, Label.NECKWEAR, Label.NECKLACE, Label.WRISTWEAR)
_SKIRT = BAND[Part.SKIRT]


def _hem(wearer: Wearer, own: np.ndarray) -> np.ndarray:
    hanging = wearer.captured.texture.alpha[_SKIRT] > 0.5
    ends = (ALONG * (own & hanging)).max(0)
    if (ends > SHORTEST_HEM + 0.03).mean() < 0.4:
        return np.zeros(WIDTH)
    # The outfit's hem was found more exactly than a border between classes, so it stands if it is near.
    outfit = (ALONG * hanging).max(0)
    ends = ndimage.median_filter(np.where(ends > outfit - 0.1, outfit, ends), 13, mode="wrap")
    return ndimage.gaussian_filter1d(ends.clip(SHORTEST_HEM), 1.5, mode="wrap")


def _reach(kind: Kind, labels: np.ndarray) -> np.ndarray:
    """(HEIGHT, WIDTH) how far a garment of this kind surely goes on under others."""
    rise, covered = load_atlas().above(Joint.L_HIP), labels != Label.SKIN
    trunk = among(PART, Part.TORSO, Part.L_LEG, Part.R_LEG, Part.SKIRT)
    if kind == "top":
        return trunk & covered & (rise > 0) & (rise < 0.27)
    if kind in ("bottom", "dress"):
        return trunk & (rise > -0.14) & (rise < (WAIST if kind == "bottom" else 0.3)) & (covered | (rise < 0.04))
    return among(PART, Part.L_FOOT, Part.R_FOOT) & covered & (kind == "shoes")


@dataclass(frozen=True, eq=False)
class Garment:
    """Maps over the atlas."""

    labels: np.ndarray
    """Its classes where it is outermost but for a coat or hair, and BACKGROUND elsewhere."""
    tucked: np.ndarray
    """The same where it goes on under other garments."""
    hem: np.ndarray
    """(WIDTH,) how far along the skirt it hangs; 0 if it does not."""

    @staticmethod
    def of(wearer: Wearer, kind: Kind) -> "Garment":
        labels = wearer.without(*_LOOSE, *[Label.OUTER] * (kind != "outer"))
        rise = load_atlas().above(Joint.L_HIP)
        # Hems are read raggedly. Straps and collars, further up, are too fine to round off.
        labels = np.where(rise < 0.3, smoothed(labels, 0.014), labels)
        own = among(labels, *CLASSES[kind])
        if kind == "dress":  # what hides a part of it, or is guessed where the photo ends, is more of the dress
            labels = np.where(among(labels, Label.TOP, Label.SKIRT), np.uint8(Label.DRESS), labels)
            own = among(labels, *CLASSES[kind], Label.BELT)
        if kind == "shoes" and (shown := among(wearer.observed.labels, *CLASSES[kind])).any():
            own &= rise < np.percentile(rise[shown], 99) + 0.02  # a boot ends soon under whatever hides its top
        cloth = np.bincount(labels[own & (PART != Part.SKIRT) & (labels != Label.BELT)], minlength=len(Label))
        tucked = np.uint8(cloth.argmax() if cloth.any() else CLASSES[kind][0]) * _reach(kind, labels)

        drapes = [label for label in CLASSES[kind] if label in DRAPED and wearer.areas[label] > LEAST["bottom"]]
        hem = _hem(wearer, among(labels[_SKIRT], *drapes))
        own[_SKIRT] &= np.maximum(hem + 0.03, 2 * SHORTEST_HEM) > ALONG
        if hem.any() and kind != "outer":
            tucked[_SKIRT][hem + 0.03 > ALONG] = drapes[0]
        return Garment(labels * own, tucked, hem)
