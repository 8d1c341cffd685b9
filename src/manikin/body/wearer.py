"""A captured person as a source of garments: which they wear, and which pixels belong to each."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from manikin.body.atlas import ANGLE, PART, load_atlas
from manikin.body.charts import BAND
from manikin.body.cloth import Observed
from manikin.body.outfit import complete_labels, faced_by, in_place
from manikin.body.outline import CORE, GROUP
from manikin.body.person import Person
from manikin.body.rig import LANDMARKS, load_rig
from manikin.body.texture import observe
from manikin.body.view import View
from manikin.core.parsing import CLOTH, TOPS, Label, Part, among
from manikin.core.pose import Joint
from manikin.core.roles import CLASSES, Kind
from manikin.imaging.borders import snapped
from manikin.imaging.ops import dilate
from manikin.imaging.strays import claimed

WAIST = 0.12
"""Metres over the hips at which a top meets a bottom, if nothing tells otherwise."""
LEAST: dict[Kind, float] = {"top": 0.02, "bottom": 0.02, "dress": 0.08, "outer": 0.06, "shoes": 0.002}
"""Square metres below which a garment is taken for a misreading."""


def _areas(views: list[View]) -> np.ndarray:
    """(Label,) square metres of each class, in the photo that shows the most of it."""
    return np.max([np.bincount(v.reading.labels[v.reading.person], None, len(Label)) / v.scale**2 for v in views], 0)


def _alike(view: View, label: Label, *others: Label) -> bool:
    """Whether the photo shows the class in the colour of one of the others."""
    own, *rest = (view.colours[(view.reading.labels == each) & view.reading.person] for each in (label, *others))
    return any(np.abs(np.median(own, 0) - np.median(other, 0)).max() < 22 for other in rest if len(own) and len(other))


def _disentangled(view: View, labels: np.ndarray) -> np.ndarray:
    """The labels, with the cloth between locks of hair given to its garment, and loose locks to the hair."""
    shown, reach, labels = labels * view.reading.person, 0.05 * view.scale, labels.copy()
    for garment in set(TOPS).intersection(np.unique(shown)):
        for owner, other in ((garment, Label.HAIR), (Label.HAIR, garment), (garment, Label.BAG)):
            labels[claimed(view.colours, shown == owner, shown == other, reach)] = owner
    return labels


def _tidied(view: View, dress: bool, strays: list[Label]) -> View:
    """The view with one class to a garment. A dress is easily read in patches of top and skirt, and they as dress."""
    reading, hips = view.reading, view.drawing.points[LANDMARKS][[Joint.L_HIP, Joint.R_HIP], 1].mean()
    labels = snapped(view.colours, reading.labels, reading.person, 0.025 * view.scale)
    labels[reading.labels == Label.FACE] = Label.FACE
    labels = _disentangled(view, labels)
    upper = (np.arange(len(labels))[:, None] < hips - (WAIST - 0.02) * view.scale) | (GROUP.take(reading.parts) != CORE)
    patches = among(labels, *CLASSES["dress"], *strays)
    if dress:
        legged = (labels == Label.ROMPERS).sum() > (labels == Label.DRESS).sum() or not view.figure.hem
        labels[patches | among(labels, Label.TOP, Label.SKIRT)] = Label.ROMPERS if legged else Label.DRESS
        if _alike(view, Label.PANTS, *CLASSES["dress"]):  # a jumpsuit
            labels[labels == Label.PANTS] = Label.ROMPERS
    else:
        lower = np.where(among(labels, *strays), Label.TOP, Label.SKIRT if view.figure.hem else Label.PANTS)
        labels = np.where(patches, np.where(upper, Label.TOP, lower), labels).astype(np.uint8)
    belt = (labels == Label.BELT) & reading.person
    beside = labels[dilate(belt, 0.02 * view.scale) & ~belt & reading.person]
    if (beside == Label.OUTER).sum() > 0.6 * len(beside):  # a coat's own belt stays with it
        labels[belt] = Label.OUTER
    return replace(view, reading=replace(reading, labels=labels))


def _with_neckline(seen: np.ndarray) -> np.ndarray:
    """A neckline is symmetric, so one side tells what hair hides of the other. And it is open up to the chin."""
    rise, middle = load_atlas().above(Joint.NECK), np.abs(load_atlas().rest[..., 0]) < 0.03
    throat = (PART <= Part.TORSO) & (np.abs(rise + 0.03) < 0.11) & (np.abs(ANGLE) < 70)
    seen = np.where(throat & (seen == 0) & among(seen[:, ::-1], Label.SKIN, *TOPS), seen[:, ::-1], seen)
    if len(bare := rise[throat & middle & (seen == Label.SKIN)]) > 20:
        seen[throat & middle & (rise > np.percentile(bare, 10)) & among(seen, Label.BACKGROUND, *TOPS)] = Label.SKIN
    return seen


@dataclass(frozen=True, eq=False)
class Wearer:
    captured: Person
    views: list[View]
    """The person's, with their classes tidied."""

    @staticmethod
    def of(person: Person, split: bool = False) -> "Wearer":
        """With `split`, a dress counts as a top and a skirt."""
        areas = _areas(person.views)
        dress = areas[list(CLASSES["dress"])].sum() > areas[[Label.TOP, Label.SKIRT]].sum() + areas[Label.PANTS] / 2
        strays = [Label.OUTER] * bool(areas[Label.OUTER] < LEAST["outer"])  # so little of a coat is a part of the top
        strays += [label for label in (Label.NECKWEAR, Label.NECKLACE) if _alike(person.views[0], label, *TOPS)]
        return Wearer(person, [_tidied(view, dress and not split, strays) for view in person.views])

    @cached_property
    def areas(self) -> np.ndarray:
        return _areas(self.views)

    def area(self, kind: Kind) -> float:
        """Square metres. A belt alone is no bottom, nor are the tights under a dress."""
        trimmings = [Label.BELT] + [Label.LEGGINGS] * bool(self.areas[Label.DRESS])
        return float(self.areas[[label for label in CLASSES[kind] if label not in trimmings]].sum())

    @property
    def kinds(self) -> list[Kind]:
        return [kind for kind in CLASSES if self.area(kind) >= LEAST[kind]]

    @cached_property
    def seen(self) -> np.ndarray:
        return in_place(self.views)

    @cached_property
    def observed(self) -> Observed:
        """With the skirt's tube even where nothing hangs, since another outfit may have it drawn."""
        return observe(self.views, self.seen, np.ones(PART.shape, np.float32))

    @cached_property
    def labels(self) -> np.ndarray:
        """(HEIGHT, WIDTH) the captured texture's classes, tidied."""
        captured = self.captured.texture.labels
        anew = (self.observed.labels > 0) | among(captured, *CLOTH, Label.BELT, Label.NECKWEAR, Label.NECKLACE)
        return np.where(anew, self.without(), captured)

    def without(self, *classes: Label) -> np.ndarray:
        """(HEIGHT, WIDTH) a class for every texel, once these are taken away."""
        seen = _with_neckline(self.observed.labels * ~among(self.observed.labels, *classes))
        faced = faced_by(self.views)
        return complete_labels(seen, faced, np.zeros_like(faced), self.captured.figure.hem > 0)

    def span(self, *classes: Label) -> np.ndarray:
        """The lowest and highest rise over the hips at which these are seen on the trunk; NaN if they are not."""
        own = among(self.observed.labels, *classes) & among(PART, Part.TORSO, Part.L_LEG, Part.R_LEG)
        if not (columns := own[BAND[Part.TORSO]].sum(0) > 3).any():
            return np.full(2, np.nan)
        rise = np.where(own, load_atlas().above(Joint.L_HIP), np.nan)[:, columns]
        return np.array([np.percentile(np.nanmin(rise, 0), 60), np.percentile(np.nanmax(rise, 0), 40)])

    def stretched(self, wanted: list[float], shown: list[float]) -> "Wearer":
        """The wearer with their trunk's cloth slid, so that what is `shown` at some rises lies at the `wanted` ones."""
        rig = load_rig()
        rise = rig.points[:, 1] - rig.points[LANDMARKS][Joint.L_HIP, 1]
        lift = np.interp(rise, wanted, np.subtract(shown, wanted)) * (GROUP[rig.part] == CORE)
        shift = np.outer(lift, [0, -1, 0]).astype(np.float32)
        drawings = (replace(view.drawing, points=view.drawing.points + view.scale * shift) for view in self.views)
        return Wearer(self.captured, [replace(v, drawing=d) for v, d in zip(self.views, drawings, strict=True)])
