"""Change a region's colour, pattern or material."""

import cv2
import numpy as np

from manikin.core.errors import InputError
from manikin.core.parsing import BARE, CLOTH, Label, among
from manikin.humanmoe.colouring import cloth_places
from manikin.humanmoe.neutral import MATERIAL
from manikin.imaging.colours import to_rgb
from manikin.imaging.dye import dye, from_bytes
from manikin.imaging.patterns import PATTERNS, Cloth, printed
from manikin.imaging.recolour import folds_of, with_fringes
from manikin.jobs.editing.editor import REWORKING, Editor
from manikin.jobs.editing.sitting import Sitting
from manikin.jobs.looks import Look
from manikin.jobs.result import Result

_REDRAWN = ("leather", "fur", "straight", "wavy", "curly")
"""Materials that have folds of their own, which only the model can give."""
_ALIKE = 14  # the CIELAB distance within which two classes are of one cloth
_TINTS = {Label.SKIN: 0.8, Label.HAIR: 0.3}


def _recoloured(
    editor: Editor, sitting: Sitting, material: Label, mask: np.ndarray, cloth: Cloth, pixels: np.ndarray
) -> None:
    """Another colour or print, on the photo's own folds and at its own size."""
    crop, (own, alpha, behind) = sitting.matte(mask, pixels)
    if not (at := alpha > 0).any():
        return
    _, folds, belongs = folds_of(own[at], alpha[at], _TINTS.get(material, 0))
    colours = cloth.colour
    if cloth.pattern in PATTERNS:
        places = cloth_places(sitting.layout, from_bytes(sitting.neutral.picture)[..., 0])
        colours = printed(cloth, crop.window.cut(places, None)[at], editor.scale, np.random.default_rng(editor.seed))
    share, old = alpha[at, None], pixels[crop.place]
    new = share * to_rgb(dye(folds, colours)) + (1 - share) * behind[at]
    old[at] = old[at] + belongs[:, None] * (new - old[at]) + 0.5


def _pieces(labels: list[Label], looks: dict[Label, Look], sitting: Sitting) -> list[list[Label]]:
    """The classes that change as one. A coat may have been read in part as a top, and must show no join."""
    colours, pieces = sitting.neutral.colours, dict[Label, list[Label]]()
    words = {label: (look.said, look.noun.fabric, label in CLOTH) for label, look in looks.items()}
    for label in sorted(labels, key=lambda label: -int((sitting.before == label).sum())):
        alike = (
            first
            for first in pieces
            if np.linalg.norm(colours[first] - colours[label]) < _ALIKE and words[first] == words[label]
        )
        pieces.setdefault(next(alike, label), []).append(label)
    return list(pieces.values())


def by_text(editor: Editor, labels: list[Label], limit: np.ndarray | None) -> Result:
    """`limit` is (H, W) from 0 to 1: how far each of the photo's pixels may change."""
    sitting, looks = Sitting.of(editor.reading, editor.scale, editor.moe.scale), editor.looks(labels)
    if not (new := editor.cloths(sitting, looks)) and not editor.inpainter:
        raise InputError(
            f"The prompt {editor.prompt!r} names no colour, pattern or material for it. Try 'blue striped'."
        )
    pixels = editor.reading.photo.pixels.copy()
    for own in _pieces(labels, looks, sitting):
        material = Label(MATERIAL[own[0]])
        if not (mask := among(sitting.before, *own)).any() or not (editor.inpainter or own[0] in new):
            continue
        if material in CLOTH:
            mask = with_fringes(sitting.image, mask, 0.02 * sitting.layout.scale) & (
                mask | ~among(sitting.before, *BARE)
            )
        fabric = looks[own[0]].fabric or looks[own[0]].noun.fabric.replace("plain", "")
        overprinted = bool(fabric) and material in sitting.printed
        if editor.inpainter or not editor.moe.guided or overprinted or fabric in _REDRAWN:
            new |= {label: new[own[0]] for label in own if own[0] in new}
            brief = editor.brief(sitting, looks, new)
            sitting.swap(mask, editor.inpainted(sitting, brief, mask, new, REWORKING), pixels)
        else:
            _recoloured(editor, sitting, material, mask, new[own[0]], pixels)
    if limit is not None:
        pixels = cv2.blendLinear(pixels, editor.reading.photo.pixels, limit, 1 - limit)
    return editor.result(pixels, editor.reading.parsing, among(editor.reading.parsing, *labels))
