"""Dress one person in garments that others wear."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from manikin.body.atlas import PART, blur_atlas, finer, load_atlas, read_atlas
from manikin.body.fit import Figure
from manikin.body.garments import Garment
from manikin.body.hem import hem_alpha
from manikin.body.mesh import figure_mean
from manikin.body.overlay import Overlay
from manikin.body.person import Person
from manikin.body.rig import SHAPES, load_rig
from manikin.body.texture import paint, showing
from manikin.body.view import View
from manikin.body.wearer import CLASSES, WAIST, Kind, Wearer
from manikin.core.parsing import BARE, Label, Part, among
from manikin.core.pose import Joint
from manikin.core.roles import Role
from manikin.imaging.ops import dilate, look_up, nearest, ramp

ROLES: dict[Kind, Role] = {
    "top": Role.TOP, "dress": Role.TOP, "bottom": Role.BOTTOM, "outer": Role.OUTER, "shoes": Role.SHOES,
}  # fmt: skip
OVER_CLOTHES = (Label.HAIR, Label.FACE, Label.EYEGLASS, Label.HEADWEAR, Label.EARRINGS, Label.NECKWEAR, Label.GLOVES)
_UPPER = slice(SHAPES.index("collar"), SHAPES.index("thigh"))
_LEGS = slice(SHAPES.index("thigh"), SHAPES.index("shoe"))
_TUBE = slice(SHAPES.index("skirt_hip"), None)


@dataclass(frozen=True, eq=False)
class Dressed:
    person: Person
    """With the donors' garments."""
    taken_off: list[Label]
    fresh: np.ndarray
    """(HEIGHT, WIDTH) from 0 to 1: where the figure now has another garment, or is newly bare."""


def _kept(wearer: Wearer, given: set[Kind]) -> list[Kind]:
    """What the person keeps on. A coat that shows no top under it would hide the new one, so it goes."""
    kept: list[Kind] = ["shoes"]
    if "dress" not in given:
        kept += (
            [kind for kind in wearer.kinds if kind in ("dress", "bottom")]
            if "dress" in wearer.kinds
            else ["top", "bottom"]
        )
    shows_top = wearer.area("top") + wearer.area("dress") > 0.15 * wearer.area("outer")
    if "outer" in wearer.kinds and (shows_top or not given & {"top", "dress"}):
        kept.append("outer")
    return [kind for kind in kept if kind not in given]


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


def _stacked(wearer: Wearer, worn: dict[Kind, Garment], given: set[Kind]) -> tuple[np.ndarray, np.ndarray]:
    """(HEIGHT, WIDTH) the outermost class, and the role of the photo that it comes from."""
    before, rise = wearer.labels, load_atlas().above(Joint.L_HIP)
    labels = np.where(among(before, *BARE, Label.RING, Label.WRISTWEAR, Label.NECKLACE), before, np.uint8(Label.SKIN))
    owner = np.zeros_like(labels)

    def put(kind: Kind, layer: np.ndarray) -> None:
        labels[layer > 0], owner[layer > 0] = layer[layer > 0], ROLES[kind] * (kind in given)

    # A new shoe goes over the trousers, as it did in its photo. An old one goes under new trousers.
    order: list[Kind] = ["bottom", "shoes"] if "shoes" in given else ["shoes", "bottom"]
    order = [kind for kind in (*order, "dress", "top", "outer") if kind in worn]
    for kind in sorted(order, key=lambda kind: kind != "top"):
        put(kind, worn[kind].tucked)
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
    over = among(before, *OVER_CLOTHES)
    return np.where(over, before, labels), owner * ~over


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


def _soft(mask: np.ndarray, start: float = 0.3, end: float = 0.7) -> np.ndarray:
    return ramp(blur_atlas(mask.astype(np.float32), 0.005), start, end)


def _at_vertices(texels: np.ndarray) -> np.ndarray:
    rig = load_rig()
    corners, count = rig.faces.ravel(), len(rig.points)
    return np.bincount(corners, read_atlas(texels, rig.uv.reshape(-1, 2)), count) / np.bincount(
        corners, None, count
    ).clip(1)


def _limited_view(view: View, holds: np.ndarray, classes: np.ndarray) -> Overlay:
    """The view with its outline counting only for the (V,) vertices that it `holds` for, and for these classes."""
    reading, size = view.reading, view.drawing.size
    shares = holds * classes.take(look_up(reading.labels, view.drawing.points[:, :2].clip(0.5, np.subtract(size, 0.5))))
    for _ in range(4):
        shares = figure_mean() @ shares
    overlay = Overlay.of(replace(view, bulge=view.bulge * shares[:, None].astype(np.float32)))
    foreign = dilate(reading.person & ~classes.take(reading.labels), 0.015 * view.scale)
    usable = (overlay.pins @ holds > 0.8).reshape(overlay.alive.shape) & ~look_up(foreign, overlay.nodes)
    return replace(overlay, usable=overlay.usable & usable)


def _limited(source: Wearer, owned: np.ndarray, labels: np.ndarray) -> Person:
    """The wearer as a source of only the `owned` texels of a figure that wears `labels`."""
    person, observed = source.captured, source.observed.labels
    valid = owned & ((observed == labels) | (observed == Label.BACKGROUND))
    holds, classes = _soft(valid, 0.5, 0.85), np.isin(np.arange(len(Label)), labels[owned])
    overlays = [_limited_view(view, _at_vertices(holds), classes) for view in source.views]
    shown = [
        np.dstack([maps[..., :3], showing(seen) * _soft(owned & (view.labels == labels), 0.5, 0.85)])
        for view, maps, seen in zip(source.views, person.texture.shown, source.seen, strict=True)
    ]
    texture, tidied = replace(person.texture, shown=shown, owned=_soft(owned)), [view.reading for view in source.views]
    readings = [tidied[[view.reading for view in person.views].index(reading)] for reading in person.readings]
    return Person(person.figure, [overlay.view for overlay in overlays], overlays, texture, readings)


def dress(wearer: Wearer, donors: dict[Kind, Wearer]) -> Dressed:
    """Each donor must wear the kind that is taken from them."""
    given = set(donors)
    sources = dict.fromkeys(_kept(wearer, given), wearer) | donors
    sources |= _meeting(sources, given)
    worn = {kind: Garment.of(source, kind) for kind, source in sources.items()}
    labels, owner = _stacked(wearer, worn, given)

    people, fill = {}, np.zeros_like(wearer.captured.texture.fill)
    for role, source in ({Role.PERSON: wearer} | {ROLES[kind]: sources[kind] for kind in donors}).items():
        owned = owner == role
        # The classes run on past what is owned, so that no other garment's colour seeps over a soft border.
        distance, closest = nearest(owned)
        wanted = np.where(distance < 4, labels.take(closest), source.labels)
        own = paint(source.views, source.observed, wanted, source.captured.texture.face_is_made_up)
        share = finer(_soft(owned | (role == Role.PERSON)))
        fill, people[role] = cv2.blendLinear(fill, own, 1 - share, share), _limited(source, owned, labels)

    person, hem = people.pop(Role.PERSON), np.max([garment.hem for garment in worn.values()], 0)
    texture = replace(person.texture, alpha=hem_alpha(hem), labels=labels, fill=fill)
    dressed = replace(
        person, figure=_figure(wearer, sources, worn), texture=texture, donors=dict(sorted(people.items()))
    )
    taken_off = [label for kind in CLASSES if kind in given or kind not in worn for label in CLASSES[kind]]
    if not given & {"top", "bottom", "dress"}:  # nothing goes but what is replaced
        taken_off = [label for kind in given for label in CLASSES[kind]]
    bared = (labels == Label.SKIN) & ~among(wearer.labels, *BARE)
    return Dressed(dressed, taken_off, _soft((owner != Role.PERSON) | bared))
