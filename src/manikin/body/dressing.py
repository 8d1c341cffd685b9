"""Dress one person in garments that others wear."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from manikin.body.atlas import PART, finer, load_atlas
from manikin.body.fit import Figure
from manikin.body.garments import Garment
from manikin.body.hem import hem_alpha
from manikin.body.person import Person
from manikin.body.rig import SHAPES
from manikin.body.share import Share, soft
from manikin.body.wearer import WAIST, Wearer
from manikin.core.parsing import BARE, Label, Part, among
from manikin.core.pose import Joint
from manikin.core.roles import CLASSES, ROLES, Kind, Role

OVER_CLOTHES = (Label.HAIR, Label.FACE, Label.EYEGLASS, Label.HEADWEAR, Label.EARRINGS, Label.NECKWEAR, Label.GLOVES)
_MID_THIGH = 0.33  # of the way along the skirt
_UPPER = slice(SHAPES.index("collar"), SHAPES.index("thigh"))
_LEGS = slice(SHAPES.index("thigh"), SHAPES.index("shoe"))
_TUBE = slice(SHAPES.index("skirt_hip"), None)


@dataclass(frozen=True, eq=False)
class Dressed:
    person: Person
    """With the donors' garments."""
    given: list[Kind]
    """In the order of the person's donors."""
    taken_off: list[Label]
    fresh: np.ndarray
    """(HEIGHT, WIDTH) from 0 to 1: where the figure now has another garment, or is newly bare."""


def _displaced(wearer: Wearer, given: set[Kind]) -> set[Kind]:
    """What the person takes off. A coat that shows no top under it would hide the new one, so it goes."""
    off: set[Kind] = {"top", "bottom"} if "dress" in given else set()
    if given & {"top", "dress"} and wearer.area("top") + wearer.area("dress") < 0.15 * wearer.area("outer"):
        off.add("outer")
    return off | given


def _meeting(sources: dict[Kind, Wearer], given: set[Kind]) -> dict[Kind, Wearer]:
    """A new top or bottom, stretched to close the gap that a tucked shirt or a hidden waistband leaves."""
    if not given & {"top", "bottom"}:
        return {}
    top, bottom = sources["top"], sources["bottom"]
    low, high = top.span(*CLASSES["top"])[0], bottom.span(*CLASSES["bottom"])[1]
    if not low > high or top.span(Label.SKIN)[0] < low:  # a crop top leaves its gap on purpose
        return {}
    gap = min(low - high + 0.015, 0.16)
    down = 0 if "top" not in given else gap if "bottom" not in given else np.clip(low - WAIST, 0, gap)
    moved: dict[Kind, Wearer] = {
        "top": top.stretched([low - down, 0.45], [low, 0.45]),
        "bottom": bottom.stretched([high - 0.35, high + gap - down], [high - 0.35, high]),
    }
    return {kind: wearer for kind, wearer in moved.items() if kind in given}


def _stacked(
    wearer: Wearer, worn: dict[Kind, Garment], given: set[Kind], off: list[Label]
) -> tuple[np.ndarray, np.ndarray]:
    """(HEIGHT, WIDTH) the outermost class, and the role of the photo that it comes from."""
    before, rise = wearer.labels, load_atlas().above(Joint.L_HIP)
    labels, owner = np.full_like(before, Label.SKIN), np.zeros_like(before)

    def put(kind: Kind, layer: np.ndarray) -> None:
        labels[layer > 0], owner[layer > 0] = layer[layer > 0], ROLES[kind] * (kind in given)

    # A new shoe goes over the trousers, as it did in its photo. An old one goes under new trousers.
    order: list[Kind] = ["bottom", "shoes"] if "shoes" in given else ["shoes", "bottom"]
    order = [kind for kind in (*order, "dress", "top", "outer") if kind in worn]
    for kind in sorted(order, key=lambda kind: kind != "top"):
        put(kind, worn[kind].tucked)
    if "bottom" in given and "top" not in given:  # it rises to meet the top, which would have to be made up
        put("bottom", worn["bottom"].tucked.max() * (among(before, *CLASSES["bottom"]) & (rise > 0)))
    for kind in order:
        feet = among(PART, Part.L_FOOT, Part.R_FOOT) & (kind == "bottom") & (labels == Label.FOOTWEAR)
        under_skirt = (
            (PART == Part.SKIRT) & among(worn[kind].labels, Label.PANTS, Label.LEGGINGS) & (labels != Label.SKIN)
        )
        put(kind, worn[kind].labels * ~feet * ~under_skirt)
    # Whatever the donors bare, a chest or hip that was clothed stays so.
    bared = among(labels, *BARE) & ~among(wearer.observed.labels, *BARE) & among(PART, Part.TORSO, Part.SKIRT)
    upper: Kind = "dress" if "dress" in worn else "top"
    lower: Kind = "dress" if "dress" in worn else "bottom"
    for kind, where in ((upper, (rise > 0.27) & (rise < 0.37)), (lower, (rise > -0.14) & (rise < WAIST / 2))):
        put(kind, worn[kind].tucked.max() * (bared & where))
    stays = among(before, *OVER_CLOTHES) | (owner == Role.PERSON) & ~among(before, *off, *CLASSES["shoes"])
    return np.where(stays, before, labels), owner * ~stays


def _figure(wearer: Wearer, sources: dict[Kind, Wearer], worn: dict[Kind, Garment]) -> Figure:
    """The person's build, with each garment as loose as its own wearer has it."""
    shape = wearer.captured.figure.shape.copy()

    def source(*kinds: Kind) -> Wearer:
        return sources[next(kind for kind in kinds if kind in sources)]

    upper = source("outer", "dress", "top")
    uncoated = "outer" not in sources and "outer" in upper.kinds
    shape[_UPPER] = upper.captured.figure.shape[_UPPER].clip(max=0.3 if uncoated else np.inf)
    shape[_LEGS] = source("bottom", "dress").captured.figure.shape[_LEGS]
    longest = max(worn, key=lambda kind: worn[kind].hem.mean())
    if worn[longest].hem.any():
        shape[_TUBE] = sources[longest].captured.figure.shape[_TUBE]
    return Figure(shape, float(worn[longest].hem.max()))


def dress(wearer: Wearer, donors: dict[Kind, Wearer]) -> Dressed:
    """Each donor must wear the kind that is taken from them."""
    given, displaced = set(donors), _displaced(wearer, set(donors))
    own: list[Kind] = ["dress" if "dress" in wearer.kinds else "top", "bottom", "shoes", *wearer.kinds]
    sources = {kind: wearer for kind in own if kind not in displaced} | donors
    sources |= _meeting(sources, given)
    worn = {kind: Garment.of(source, kind) for kind, source in sources.items()}
    tights = [Label.LEGGINGS] * (wearer.captured.figure.hem > _MID_THIGH)  # under a skirt or coat, they are no trousers
    taken_off = [label for kind in displaced for label in CLASSES[kind] if label not in tights]
    labels, owner = _stacked(wearer, worn, given, taken_off)

    kept = Share(wearer, labels, owner == Role.PERSON)
    in_order = sorted(donors, key=ROLES.__getitem__)
    shares = {ROLES[kind]: Share(sources[kind], labels, owner == ROLES[kind]) for kind in in_order}
    person, fill = kept.person(outlines=True), kept.fill()
    for share in shares.values():
        weight = finer(soft(share.owned))
        fill = cv2.blendLinear(fill, share.fill(), 1 - weight, weight)
    hem = np.max([garment.hem for garment in worn.values()], 0)
    dressed = replace(
        person,
        figure=_figure(wearer, sources, worn),
        texture=replace(person.texture, alpha=hem_alpha(hem), labels=labels, fill=fill),
        donors={role: share.person(outlines=False) for role, share in shares.items()},
    )
    bared = (labels == Label.SKIN) & among(wearer.labels, *taken_off)
    return Dressed(dressed, in_order, taken_off, soft((owner != Role.PERSON) | bared))
