"""Draw a layout with Human-MoE, from the first stage to the coloured figure."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import cv2
import numpy as np

from manikin.core.layout import Layout
from manikin.core.parsing import Label
from manikin.core.window import Window, whole
from manikin.humanmoe.colouring import colour_map, softened
from manikin.humanmoe.config import Component
from manikin.humanmoe.inpainter import Inpainter
from manikin.humanmoe.lighting import lit
from manikin.humanmoe.pipeline import Brief, HumanMoE, composed
from manikin.imaging.colours import to_rgb
from manikin.imaging.dye import dye, from_bytes
from manikin.imaging.ops import nearest
from manikin.imaging.patterns import Cloth


def colours_of(cloths: Mapping[Label, Cloth]) -> np.ndarray:
    return np.array([cloths[label].colour if label in cloths else (50, 0, 0) for label in Label], np.float32)


def working_window(layout: Layout, scale: float) -> Window:
    """The whole layout, at `scale` pixels to the metre."""
    width, height = (np.array(layout.size) * scale / layout.scale).round().clip(16).astype(int).tolist()
    return Window(whole(layout.size), (width, height))


def coloured(neutral: np.ndarray, layout: Layout, cloths: Mapping[Label, Cloth], seed: int) -> np.ndarray:
    """(H, W, 3) uint8 at the layout's size. The colours run on past the outline."""
    folds = lit(from_bytes(cv2.resize(neutral, layout.size, interpolation=cv2.INTER_CUBIC)), layout)
    colours = colour_map(layout, cloths, folds[..., 0], seed).reshape(-1, 3).take(nearest(layout.labels > 0)[1], axis=0)
    return to_rgb(dye(folds, softened(colours, layout)))


def draw(
    moe: HumanMoE,
    brief: Brief,
    cloths: Mapping[Label, Cloth],
    experts: Collection[Component],
    inpainter: Inpainter | None,
) -> np.ndarray:
    """(H, W, 3) uint8 at the size of the brief's layout, which may have any scale."""
    layout = brief.layout
    brief = replace(brief, layout=layout.seen_through(working_window(layout, moe.scale)))
    picture = moe.synthesise(brief)
    parts = moe.consult(experts, brief, picture)
    if moe.guided:  # the face expert's weak noise would smooth the hair
        parts = [(drawn, mask & (brief.layout.labels != Label.HAIR)) for drawn, mask in parts]
    picture, seams = composed(picture, parts)
    if inpainter is None:
        picture = moe.repair(brief, picture, seams)
    image = coloured(picture, layout, cloths, brief.seed) if moe.guided else cv2.resize(picture, layout.size)
    if inpainter and seams.any():
        seams, shown = (
            cv2.resize(seams.view(np.uint8), layout.size) > 0,
            np.where(layout.labels[..., None] > 0, image, np.uint8(255)),
        )
        image = np.where(seams[..., None], inpainter.repair(shown, seams, brief.seed), image)
    return image
