"""Run one expert again, within the outline that the photo has."""

import numpy as np

from manikin.core.parsing import BARE, Label, among
from manikin.humanmoe.config import Component
from manikin.humanmoe.pipeline import composed
from manikin.imaging.ops import dilate, feathered
from manikin.jobs.editing import regions
from manikin.jobs.editing.editor import REWORKING, Editor
from manikin.jobs.editing.sitting import Sitting
from manikin.jobs.result import Result


def by_component(editor: Editor, component: Component) -> Result:
    sitting = Sitting.of(editor.reading, editor.scale, editor.moe.scale).for_an_expert()
    dyeable = set(regions.COMPONENTS[component]) - set(BARE)
    looks = editor.looks([label for label in regions.present(sitting.before) if label in dyeable])
    new = editor.cloths(sitting, looks)
    brief = editor.brief(sitting, looks, new)
    start = sitting.start(editor.moe.guided)
    if not (parts := [part for part in editor.moe.consult([component], brief, start, REWORKING) if part[1].any()]):
        what = component if component in ("face", "hands") else f"{component} garment"
        raise regions.lacking(what, editor.reading.parsing, editor.reading.photo.name)
    mask, scale = np.any([mask for _, mask in parts], 0), sitting.layout.scale
    # The photo's own hair and jaw are better than any that the expert draws.
    if features := component == "face" and Label.HAIR not in new:
        inner = dilate(mask & (sitting.layout.labels != Label.HAIR), -0.007 * scale)
        mask = inner if inner.any() else mask
    picture, seams = composed(start, parts)
    if not editor.inpainter:
        picture = editor.moe.repair(brief, picture, seams & mask)
    if refolded := editor.moe.guided and not new and component != "face":
        image = sitting.refolded(picture, mask)
    else:
        image = sitting.coloured(picture, mask, new, editor.seed) if editor.moe.guided else picture
    if editor.inpainter:
        image = editor.inpainter.repair(np.where(mask[..., None], image, sitting.image), seams, editor.seed)
    pixels = editor.reading.photo.pixels.copy()
    if new and not features:
        sitting.swap(mask, image, pixels)
    else:  # no colour changes at the outline, so the photo's own stays
        sitting.fade(feathered(mask, 0.005 * scale), image, pixels, grain=refolded)
    return editor.result(pixels, editor.reading.parsing, among(editor.reading.parsing, *regions.COMPONENTS[component]))
