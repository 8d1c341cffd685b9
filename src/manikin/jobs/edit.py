"""Human-MoE's three ways to edit: by text, by parsing map, and by component."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image

from manikin.body.decency import bared
from manikin.core.errors import InputError
from manikin.core.layout import Layout
from manikin.core.parsing import BARE, CLOTH, Label, among
from manikin.core.reading import Reading
from manikin.humanmoe.colouring import cloth_places
from manikin.humanmoe.config import Component
from manikin.humanmoe.guide import draw_guide
from manikin.humanmoe.inpainter import Inpainter
from manikin.humanmoe.neutral import MATERIAL
from manikin.humanmoe.pipeline import Brief, HumanMoE, composed
from manikin.imaging.colours import to_rgb
from manikin.imaging.dye import dye, from_bytes
from manikin.imaging.ops import blur, dilate
from manikin.imaging.patches import uncovered
from manikin.imaging.patterns import PATTERNS, Cloth, printed
from manikin.imaging.recolour import folds_of
from manikin.jobs import regions, styling
from manikin.jobs.drawing import colours_of
from manikin.jobs.looks import Look, shaded
from manikin.jobs.prompts import Wish
from manikin.jobs.result import Result
from manikin.jobs.sitting import Sitting
from manikin.jobs.vocabulary import CUTS

_REDRAWN = ("leather", "fur", "straight", "wavy", "curly")
"""Materials that have folds of their own, which only the model can give."""
_REWORKING = 0.55  # the strength that changes a material, and keeps its larger folds
_TINTS = {Label.SKIN: 0.8, Label.HAIR: 0.3}


def check_edit(prompt: str, **ways: object) -> None:
    if len(given := [name for name, value in ways.items() if value is not None]) != 1:
        raise InputError(f"Say what to edit with just one of: {', '.join(ways)}.")
    if given[0] in ("region", "mask") and not prompt:
        raise InputError(f"Give a prompt for the {given[0]}, such as 'red' or 'blue striped'.")
    if ways["component"] not in (None, *regions.COMPONENTS):
        raise InputError(f"There is no component {ways['component']!r}. Choose from: {', '.join(regions.COMPONENTS)}.")


def _refuse_bare(layout: Layout, before: np.ndarray) -> None:
    if parts := bared(layout, ~among(before, *BARE)):
        raise InputError(f"This edit would bare the {' and '.join(parts)}. Manikin undresses nobody.")


@dataclass(frozen=True, eq=False)
class Editor:
    moe: HumanMoE
    inpainter: Inpainter | None
    reading: Reading
    scale: float
    """Of the photo."""
    prompt: str
    wish: Wish
    seed: int
    options: dict[str, float]

    def _looks(self, labels: list[Label]) -> dict[Label, Look]:
        """What the prompt says of each class. Words about anything else have no effect, and are reported."""
        wish, looks = self.wish, {}
        others = [look for label, look in wish.looks.items() if label not in MATERIAL[labels]]
        # The user's shirt may have been read as a jacket, so words for one garment serve for another.
        misnamed = len(others) == len(wish.looks) == 1 and others[0].noun.label in CLOTH and not wish.loose
        spare = others.pop().said if misnamed and set(labels) & set(CLOTH) else wish.loose
        wish.unused += [word for look in others for word in (*look.said, look.noun.caption)]
        wish.loose = spare
        for label in labels:
            looks[label] = wish.looks.get(material := Label(MATERIAL[label])) or styling.look_of(Wish(), material)
            left = spare if material in wish.looks else looks[label].describe(spare)
            wish.loose = [word for word in wish.loose if word in left]
        wish.unused += [word for look in looks.values() for word in look.said if word in CUTS]
        wish.disregard("build", "pose", "lacking", *["person", "bearded"] * (Label.HAIR not in labels))
        return looks

    def _cloths(self, sitting: Sitting, looks: dict[Label, Look]) -> dict[Label, Cloth]:
        """For each class that is new, or of which the prompt says something. A pattern alone keeps the colour."""
        own, cloths = sitting.own_cloths(), {}
        for label, look in looks.items():
            fabric = look.fabric or look.noun.fabric
            if label not in own or look.colours or look.shade or fabric != "plain" or look.fabric:
                dyed = label not in own or look.colours or fabric in styling.FABRIC_COLOURS
                look = look if dyed else replace(look, colours=[shaded(own[label].colour, look.shade, MATERIAL[label])])
                cloths[label] = styling.cloth_of(look, np.random.default_rng([self.seed, MATERIAL[label]]))
        return cloths

    def _brief(self, sitting: Sitting, looks: dict[Label, Look], new: dict[Label, Cloth]) -> Brief:
        cloths, wish = sitting.own_cloths() | new, replace(self.wish, looks=looks)
        phrases = styling.phrases_for(wish, cloths, wish.person == "man" or wish.bearded, self.moe.guided)
        return Brief(
            sitting.layout, phrases[not (wish.person or wish.bearded) :], colours_of(cloths), self.seed, self.options
        )

    def _inpainted(
        self, sitting: Sitting, brief: Brief, hole: np.ndarray, new: dict[Label, Cloth], strength: float
    ) -> np.ndarray:
        """(H, W, 3) the sitting's picture in colour, right in and near the hole."""
        picture = sitting.start(guided := self.moe.guided or bool(self.inpainter))
        if guided and strength == 1:
            picture = np.where(hole[..., None], draw_guide(sitting.layout), picture)
        if not self.inpainter:
            picture = self.moe.inpaint(brief, picture, hole, strength if guided else 1)
        image = sitting.coloured(picture, hole, new, self.seed) if guided else picture
        if self.inpainter:  # it takes no parsing map, so it starts from the guide
            draft = np.where(hole[..., None], image, sitting.image)
            image = self.inpainter.paint(
                draft, hole, self.prompt or ", ".join(map(str, brief.phrases)), self.seed, strength=0.8
            )
        return image

    def _replaced(self, sitting: Sitting, mask: np.ndarray, image: np.ndarray, pixels: np.ndarray) -> None:
        """Put `image` in place of the region that `mask` marks, within the outline that the photo gives it."""
        crop, (_, alpha, behind) = sitting.matte(mask, pixels)
        pixels[crop.place] = cv2.blendLinear(crop.cut(image), behind, alpha, 1 - alpha)

    def _recoloured(
        self, sitting: Sitting, material: Label, mask: np.ndarray, cloth: Cloth, pixels: np.ndarray
    ) -> None:
        """The same for another colour or print, on the photo's own folds and at its own size."""
        crop, (own, alpha, behind) = sitting.matte(mask, pixels)
        if not (at := alpha > 0).any():
            return
        _, folds, belongs = folds_of(own[at], alpha[at], _TINTS.get(material, 0))
        colours = cloth.colour
        if cloth.pattern in PATTERNS:
            places = cloth_places(sitting.layout, from_bytes(sitting.neutral.picture)[..., 0])
            colours = printed(cloth, crop.window.cut(places, None)[at], self.scale, np.random.default_rng(self.seed))
        share, old = alpha[at, None], pixels[crop.place]
        new = share * to_rgb(dye(folds, colours)) + (1 - share) * behind[at]
        old[at] = old[at] + belongs[:, None] * (new - old[at]) + 0.5

    def by_text(self, labels: list[Label], limit: np.ndarray | None) -> Result:
        """`limit` is (H, W) from 0 to 1: how far each of the photo's pixels may change."""
        sitting, looks = Sitting.of(self.reading, self.scale, self.moe.scale), self._looks(labels)
        if not (new := self._cloths(sitting, looks)) and not self.inpainter:
            raise InputError(
                f"The prompt {self.prompt!r} names no colour, pattern or material for it. Try 'blue striped'."
            )
        pixels = self.reading.photo.pixels.copy()
        for material in map(Label, dict.fromkeys(MATERIAL[labels])):
            own = [label for label in labels if MATERIAL[label] == material]
            if not (mask := among(sitting.before, *own)).any() or not (self.inpainter or own[0] in new):
                continue
            fabric = looks[own[0]].fabric or looks[own[0]].noun.fabric.replace("plain", "")
            overprinted = bool(fabric) and material in sitting.printed
            if self.inpainter or not self.moe.guided or overprinted or fabric in _REDRAWN:
                brief = self._brief(sitting, looks, new)
                self._replaced(sitting, mask, self._inpainted(sitting, brief, mask, new, _REWORKING), pixels)
            else:
                self._recoloured(sitting, material, mask, new[own[0]], pixels)
        if limit is not None:
            pixels = cv2.blendLinear(pixels, self.reading.photo.pixels, limit, 1 - limit)
        return self._result(pixels, self.reading.parsing)

    def by_parsing(self, labels: np.ndarray) -> Result:
        reading, old = self.reading, self.reading.parsing
        if not (changed := regions.repainted(old, labels, self.scale)).any():
            raise InputError(f"The parsing map is the one that {reading.photo.name} has already. Repaint a part of it.")
        labels = np.where(changed, labels, old)
        painted = [Label(label) for label in np.unique(labels[changed]) if label]
        sitting = Sitting.of(reading, self.scale, self.moe.scale, labels)
        layout, scale = sitting.layout, sitting.layout.scale
        _refuse_bare(layout, sitting.before)
        # A mask's border is never exact, so a rim of what was taken away goes with it. So does an old hem.
        moved = layout.labels != sitting.before
        hole = dilate(moved, 0.006 * scale) | dilate(moved, 0.014 * scale) & among(
            layout.labels, *set(painted) & set(CLOTH)
        )
        looks = self._looks(painted)
        new = {
            label: cloth for label, cloth in self._cloths(sitting, looks).items() if label not in sitting.own_cloths()
        }
        self.wish.unused += [word for label, look in looks.items() if label not in new for word in look.said]
        image, person = sitting.image, blur((layout.labels > 0).astype(np.float32), 0.7)
        if (gone := hole & (person < 0.9) & dilate(moved & (layout.labels == 0), 0.006 * scale)).any():
            image = uncovered(image, dilate(sitting.before > 0, 0.008 * scale), gone)
        hole &= moved | (layout.labels > 0) | gone
        if (drawn := hole & (layout.labels > 0)).any():
            figure = self._inpainted(sitting, self._brief(sitting, looks, new), drawn, new, 1)
            image = cv2.blendLinear(figure, image, person, 1 - person)
        pixels = reading.photo.pixels.copy()
        if hole.any():
            sitting.feather(image, hole, 1, pixels)
        return self._result(pixels, labels)

    def by_component(self, component: Component) -> Result:
        sitting = Sitting.of(self.reading, self.scale, self.moe.scale).for_an_expert()
        looks = self._looks(
            [
                label
                for label in regions.present(sitting.before)
                if label in regions.COMPONENTS[component] and label not in BARE
            ]
        )
        new = self._cloths(sitting, looks)
        brief = self._brief(sitting, looks, new)
        if not (parts := [part for part in self.moe.consult([component], brief, None) if part[1].any()]):
            raise regions.lacking(
                component if component in ("face", "hands") else f"{component} garment",
                self.reading.parsing,
                self.reading.photo.name,
            )
        mask, scale = np.any([mask for _, mask in parts], 0), sitting.layout.scale
        # The photo's own hair and jaw are better than any that the expert draws.
        if features := component == "face" and Label.HAIR not in new:
            inner = dilate(mask & (sitting.layout.labels != Label.HAIR), -0.007 * scale)
            mask = inner if inner.any() else mask
        picture, seams = composed(sitting.start(self.moe.guided), parts)
        if not self.inpainter:
            picture = self.moe.repair(brief, picture, seams & mask)
        image = sitting.coloured(picture, mask, new, self.seed) if self.moe.guided else picture
        if self.inpainter:
            image = self.inpainter.repair(np.where(mask[..., None], image, sitting.image), seams, self.seed)
        pixels = self.reading.photo.pixels.copy()
        if features:
            sitting.feather(image, mask, 0.005 * scale, pixels)
        else:
            self._replaced(sitting, mask, image, pixels)
        return self._result(pixels, self.reading.parsing)

    def check_dressed(self, after: Reading) -> None:
        """For a result that another's model has drawn."""
        window = self.reading.window
        _refuse_bare(
            Layout.of(self.reading, after.parsing, self.scale, window), window.cut_classes(self.reading.parsing)
        )

    def _result(self, pixels: np.ndarray, labels: np.ndarray) -> Result:
        kept = cv2.cvtColor(cv2.compare(pixels, self.reading.photo.pixels, cv2.CMP_NE), cv2.COLOR_RGB2GRAY) == 0
        parameters = {"job": "edit", "prompt": self.prompt, "seed": self.seed}
        return Result(
            Image.fromarray(pixels),
            {0: np.uint8(255) * (labels > 0)},
            kept,
            (*self.reading.notes, *self.wish.notes()),
            parameters,
            labels,
        )
