"""An outfit given by its measurements, and the figure and the atlas of classes that it makes."""

from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from manikin.body.atlas import ANGLE, PART, load_atlas
from manikin.body.charts import BAND, WIDTH
from manikin.body.dummy import draw_dummy
from manikin.body.fit import Figure
from manikin.body.head import face_zone, hanging_hair
from manikin.body.hem import ALONG, hem_alpha
from manikin.body.outline import SHORTEST_HEM
from manikin.body.priors import anyone
from manikin.body.rig import SHAPES, load_rig
from manikin.body.solver import Stance
from manikin.core.layout import Layout
from manikin.core.parsing import DRAPED, Label, Part, among
from manikin.core.pose import Joint, Size

_ARMS, _HANDS = among(PART, Part.L_ARM, Part.R_ARM), among(PART, Part.L_HAND, Part.R_HAND)
_ALONG_PART = np.concatenate([np.linspace(0, 1, band.stop - band.start) for band in BAND.values()])[:, None]
_TRUNK = ~_ARMS & ~_HANDS
_FRONT = np.abs(ANGLE) < 80
_ORDER = (
    Label.SOCKS, Label.LEGGINGS, Label.FOOTWEAR, Label.PANTS, Label.SKIRT, Label.TOP, Label.ROMPERS, Label.DRESS,
    Label.BELT, Label.TIE, Label.NECKLACE, Label.OUTER, Label.NECKWEAR, Label.GLOVES, Label.HAIR, Label.HEADWEAR,
    Label.EYEGLASS,
)  # fmt: skip
_LEG_RINGS = ("thigh", -0.15, 0.1, 0.1), ("knee", -0.36, 0.8, 0.3), ("calf", -0.5, 0.4, 0.5), ("ankle", -0.65, 1.4, 1.3)
_HANGING = (-0.6, 0.2, 0.5), (1.6, 0.8, 1.25)
_BUTTONED = (-0.1, 0.04, 0.14, 0.2, 0.42, 0.5), (1.5, 0, -0.1, -0.1, 1.5, 1.7)
"""Heights, and how wide an open front is at each."""
_JAW = (15, 45, 75, 100, 110, 111), (-0.112, -0.097, -0.072, -0.04, -0.02, 1)
"""Angles round the head, and where the face begins at each: as in a photo's map, it narrows to the chin."""
_TIE = (-0.36, 0, 0.04), (0.033, 0.011, 0.019)
"""Heights over the neck, and half its width at each."""
_UPPER = (Label.TOP, Label.OUTER, Label.DRESS, Label.ROMPERS)


@dataclass(frozen=True, kw_only=True)
class Cut:
    """Heights are in metres over the hips: the knee is near -0.37, and the ankle near -0.78."""

    hem: float = 0
    """Where it ends: the lower edge of a garment or of hair, and the upper edge of a shoe or sock."""
    waist: float = 0.11
    sleeve: float = 0.92
    """The share of the arm that it covers."""
    neck: float = 0.02
    """How far the neckline dips. A collar's is negative."""
    pointed: bool = False
    """Whether the neckline is a V, an open front meets at a button, or a shoe leaves the instep bare."""
    ease: float = 0.5
    """From 0, which clings, to about 2."""
    flare: float = 0.3
    """Of a skirt, trouser legs or hair."""
    brim: float = 0
    """How far a hat's stands off its crown."""
    gap: float = 0
    """Half the width of an open front."""
    straps: bool = False
    """Whether a shoe is no more than a sole and straps."""
    hood: bool = False
    """Whether one lies round the neck."""


@dataclass(frozen=True)
class Attire:
    cuts: dict[Label, Cut]
    build: dict[str, float] = field(default_factory=dict)
    """Controls of `BUILD`, as departures from an average adult."""

    @cached_property
    def hem_line(self) -> np.ndarray:
        """(WIDTH,) how far along the skirt each column hangs."""
        atlas, skirt, line = load_atlas(), BAND[Part.SKIRT], np.zeros(WIDTH)
        for label in set(DRAPED) & set(self.cuts):
            reach = (ALONG * (_covered(label, self.cuts[label])[skirt] & (atlas.above(Joint.L_HIP)[skirt] < 0))).max(0)
            line = np.maximum(line, reach * (self.cuts[label].hem < -0.06))
        return line.clip(SHORTEST_HEM) * line.any()

    def figure(self) -> Figure:
        shape, cuts, bare = dict(zip(SHAPES, anyone().mean, strict=True)), self.cuts, Cut(ease=-0.3, flare=0, sleeve=0)
        upper = next((cuts[label] for label in (Label.OUTER, *_UPPER) if label in cuts), bare)
        legs = next((cuts[label] for label in (Label.PANTS, Label.ROMPERS) if label in cuts), bare)
        hair, hat = cuts.get(Label.HAIR), cuts.get(Label.HEADWEAR)
        shape |= dict(
            zip(
                ("chest", "waist", "seat", "chest_width", "waist_width"),
                upper.ease * np.array([0.5, 0.8, 0.3, 0.3, 1.1]),
                strict=True,
            )
        )
        for name, along, room in (("upper_sleeve", 0.2, 0.25), ("elbow_sleeve", 0.5, 0.7), ("cuff", 0.85, 0.8)):
            shape[name] = room * upper.ease - 0.2 if upper.sleeve > along else -0.15
        # Cloth hangs straight, so it stands furthest off where the leg is thinnest.
        for name, height, room, share in _LEG_RINGS:
            shape[name] = room * legs.ease + share * legs.flare if legs.hem < height else -0.2
        if drapes := [cuts[label] for label in DRAPED if label in cuts]:
            flare = min(drapes, key=lambda cut: cut.hem).flare
            shape |= dict(
                zip(
                    SHAPES[-4:], flare * np.array([0.2, 0.9, 1.5, 1.7]) + np.array([-0.15, -0.1, 0.1, 0.1]), strict=True
                )
            )
        long = bool(hair and hair.hem < 0.64)
        volume = -0.2 if hair is None else min(hair.flare, 0.5) + 0.25 * long
        shape |= {"long_hair": 1.0 * long, "crown": volume + 0.5 * bool(hat), "hair_sides": volume + 0.6 * long - 0.3}
        shape |= {"hair_back": volume + 0.2, "brim": 0, "collar": 0.2 + 0.6 * (upper.neck < 0)}
        shape |= {name: shape[name] + value for name, value in self.build.items()}
        return Figure(np.array([shape[name] for name in SHAPES]), float(self.hem_line.max()))

    def layout(self, stance: Stance, size: Size) -> Layout:
        return draw_dummy(self.figure(), hem_alpha(self.hem_line), self.labels(), stance, size)

    def labels(self) -> np.ndarray:
        """(HEIGHT, WIDTH) the outermost class."""
        face = (PART == Part.HEAD) & (load_atlas().above(Joint.L_EYE) > np.interp(np.abs(ANGLE), *_JAW))
        labels = np.where(face, Label.FACE, Label.SKIN).astype(np.uint8)
        tall_boots = self.cuts.get(Label.FOOTWEAR, Cut(hem=-1)).hem > -0.55
        for label in (*_ORDER[:5], *[Label.FOOTWEAR] * tall_boots, *_ORDER[5:]):
            if label in self.cuts:
                labels[_covered(label, self.cuts[label])] = label
        return labels


@cache
def _rise() -> np.ndarray:
    """(HEIGHT, WIDTH) metres over the hips. The sides of a skirt ride low once it is posed, so they are cut shorter."""
    rise = load_atlas().above(Joint.L_HIP)
    return rise - (PART == Part.SKIRT) * 0.035 * np.sin(np.radians(ANGLE)) ** 2 * (-rise / 0.25).clip(0, 1)


def _upper(cut: Cut, legs: bool) -> np.ndarray:
    atlas = load_atlas()
    rise, neck, aside = _rise(), atlas.above(Joint.NECK), np.abs(atlas.rest[..., 0])
    wide = 0.062 + 0.2 * max(cut.neck, 0)
    dip = np.where(_FRONT, cut.neck + 0.04, min(cut.neck, 0.02) - 0.01) * (
        1 - (aside / wide) ** (1 if cut.pointed else 2.5)
    ).clip(0)
    collar = (neck < 0.065 + 0.8 * (aside - 0.055).clip(0) - dip - min(cut.neck, 0) / 2) & (neck < 0.11) & ~face_zone()
    trunk = _TRUNK & (rise > cut.hem + 0.012 * (1 - np.cos(np.radians(ANGLE))) / 2) & collar
    trunk &= legs | ~among(PART, *range(Part.L_LEG, Part.SKIRT)) | (rise > -0.16)
    if cut.sleeve <= 0:
        shoulder = atlas.above(Joint.L_SHOULDER)
        trunk &= (shoulder < -0.13) | (aside < np.interp(shoulder, [-0.13, -0.07, 0], [0.17, 0.135, 0.125]))
    opening = cut.gap * np.interp(rise, *_BUTTONED if cut.pointed else _HANGING)
    return trunk & ~(_FRONT & (aside < opening)) | _ARMS & (cut.sleeve > _ALONG_PART)


def _hair(cut: Cut) -> np.ndarray:
    atlas = load_atlas()
    eyes, rise, x = atlas.above(Joint.L_EYE), atlas.above(Joint.L_HIP), atlas.rest[..., 0]
    if (end := cut.hem - (rise - eyes)[0, 0]) > -0.04:
        return hanging_hair(0) & ~((np.abs(ANGLE) < 48) & (eyes < 0.064 - 0.08 * x))
    parting = (PART == Part.HEAD) & (eyes > 0.068 - 0.2 * np.abs(x - 0.015) - 9 * (x - 0.005) ** 2)
    locks = (
        (PART <= Part.TORSO)
        & ~face_zone()
        & (np.abs(np.abs(x) - 0.085) < 0.04 * np.sqrt(((eyes - end) / 0.12).clip(0, 1)))
    )
    return hanging_hair(end) | parting & (eyes > 0) | locks


def _covered(label: Label, cut: Cut) -> np.ndarray:
    """(HEIGHT, WIDTH)"""
    atlas = load_atlas()
    rise, eyes, neck = _rise(), atlas.above(Joint.L_EYE), atlas.above(Joint.NECK)
    aside, head, legs = np.abs(atlas.rest[..., 0]), PART == Part.HEAD, _TRUNK & (PART != Part.SKIRT)
    match label:
        case Label.TOP | Label.OUTER | Label.DRESS | Label.ROMPERS:
            return _upper(cut, legs=label == Label.ROMPERS)
        case Label.SKIRT:
            return _TRUNK & (rise < cut.waist) & (rise > np.where(PART == Part.SKIRT, cut.hem, -0.16))
        case Label.PANTS | Label.LEGGINGS:
            return _TRUNK & (rise < cut.waist) & (rise > cut.hem)
        case Label.FOOTWEAR | Label.SOCKS:
            ankle = atlas.rest[..., 2] - load_rig().points[Joint.L_ANKLE - len(Joint), 2]
            height = atlas.above(Joint.L_ANKLE)
            bare = cut.pointed & (height > np.interp(ankle, [-0.05, -0.02], [0, -0.03]))
            bare |= cut.straps & (height > -0.058) & (np.abs(ankle - 0.09) > 0.018) & (np.abs(height - 0.005) > 0.008)
            return legs & (rise < cut.hem) & ~bare
        case Label.BELT:
            return _TRUNK & (np.abs(rise - cut.waist + 0.015) < 0.017)
        case Label.TIE:
            return _TRUNK & _FRONT & (neck < 0.04) & (rise > 0.13 + aside) & (aside < np.interp(neck, *_TIE))
        case Label.NECKLACE:
            return _TRUNK & _FRONT & (neck < 0.03) & (np.abs(neck + 0.07 - 18 * aside**2) < 0.004 + 0.07 * aside)
        case Label.NECKWEAR:
            across = atlas.rest[..., 0]
            tails = _FRONT & (np.abs(across - 0.01 + 0.06 * neck) < 0.055) & (rise > 0.16 + 0.3 * across) & (neck < 0)
            loop = (neck < 0.13) & (neck > -0.05 + 7 * aside**2)
            return _TRUNK & ~face_zone() & (loop | tails)
        case Label.GLOVES:
            return _HANDS
        case Label.HAIR:
            return _hair(cut)
        case Label.HEADWEAR:
            return head & (eyes > np.interp(np.abs(ANGLE), [30, 150], [0.033, -0.012]))
        case _:
            lenses = np.hypot((aside - 0.033) / 0.031, (eyes + 0.003) / 0.021) < 1
            return head & (_FRONT & lenses | (np.abs(ANGLE) < 100) & (np.abs(eyes - 0.007) < 0.004))
