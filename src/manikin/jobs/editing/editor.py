"""What the three ways to edit share."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image

from manikin.body.decency import bared
from manikin.core.errors import InputError
from manikin.core.layout import Layout
from manikin.core.parsing import BARE, CLOTH, Label, among
from manikin.core.reading import Reading
from manikin.humanmoe.guide import draw_guide
from manikin.humanmoe.inpainter import Inpainter
from manikin.humanmoe.neutral import MATERIAL
from manikin.humanmoe.pipeline import Brief, HumanMoE
from manikin.imaging.ops import dilate
from manikin.imaging.patterns import Cloth
from manikin.jobs import styling
from manikin.jobs.drawing import colours_of
from manikin.jobs.editing.sitting import Sitting
from manikin.jobs.looks import Look, shaded
from manikin.jobs.prompts import Wish
from manikin.jobs.result import Result
from manikin.jobs.vocabulary import CUTS

REWORKING = 0.55
"""The strength at which a region is drawn anew, and still keeps its lapels, fingers and larger folds."""
_REACH = 0.025  # metres


def refuse_bare(layout: Layout, before: np.ndarray) -> None:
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

    def looks(self, labels: list[Label]) -> dict[Label, Look]:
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
        wish.disregard("build", "pose", "lacking", *["person", "bearded", "smiling"] * (Label.HAIR not in labels))
        return looks

    def cloths(self, sitting: Sitting, looks: dict[Label, Look]) -> dict[Label, Cloth]:
        """For each class that is new, or of which the prompt says something. A pattern alone keeps the colour."""
        own, cloths = sitting.own_cloths(), {}
        for label, look in looks.items():
            fabric = look.fabric or look.noun.fabric
            if label not in own or look.colours or look.shade or fabric != "plain" or look.fabric:
                dyed = label not in own or look.colours or fabric in styling.FABRIC_COLOURS
                look = look if dyed else replace(look, colours=[shaded(own[label].colour, look.shade, MATERIAL[label])])
                cloths[label] = styling.cloth_of(look, np.random.default_rng([self.seed, MATERIAL[label]]))
        return cloths

    def brief(self, sitting: Sitting, looks: dict[Label, Look], new: dict[Label, Cloth]) -> Brief:
        cloths, wish = sitting.own_cloths() | new, replace(self.wish, looks=looks)
        who = "man" if wish.bearded else wish.person or "person" * wish.smiling
        phrases = styling.phrases_for(wish, cloths, who, self.moe.guided)[not who :]
        return Brief(sitting.layout, phrases, colours_of(cloths), self.seed, self.options)

    def inpainted(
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

    def check_dressed(self, after: Reading) -> None:
        """For a result that another's model has drawn."""
        window = self.reading.window
        refuse_bare(
            Layout.of(self.reading, after.parsing, self.scale, window), window.cut_classes(self.reading.parsing)
        )

    def result(self, pixels: np.ndarray, labels: np.ndarray, region: np.ndarray) -> Result:
        """Borders are moved onto the photo's edges, but nothing changes far from the `region` as it was read."""
        cv2.copyTo(self.reading.photo.pixels, (~dilate(region, _REACH * self.scale)).view(np.uint8), pixels)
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
