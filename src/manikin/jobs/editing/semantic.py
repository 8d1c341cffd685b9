"""Draw what a repainted parsing map changes."""

import cv2
import numpy as np

from manikin.core.errors import InputError
from manikin.core.parsing import CLOTH, Label, among
from manikin.imaging.ops import blur, dilate, feathered, nearest, ramp
from manikin.imaging.patches import uncovered
from manikin.jobs.editing import regions
from manikin.jobs.editing.editor import Editor, refuse_bare
from manikin.jobs.editing.sitting import Sitting
from manikin.jobs.result import Result

_OVERLAP = 0.023  # metres


def by_parsing(editor: Editor, labels: np.ndarray) -> Result:
    reading, old = editor.reading, editor.reading.parsing
    if not (changed := regions.repainted(old, labels, editor.scale)).any():
        raise InputError(f"The parsing map is the one that {reading.photo.name} has already. Repaint a part of it.")
    labels = np.where(changed, labels, old)
    painted = [Label(label) for label in np.unique(labels[changed]) if label]
    sitting = Sitting.of(reading, editor.scale, editor.moe.scale, labels)
    layout, scale = sitting.layout, sitting.layout.scale
    refuse_bare(layout, sitting.before)
    # A mask's border is never exact, so a rim of what was taken away goes with it. So does an old hem.
    if not (moved := layout.labels != sitting.before).any():
        raise InputError("What was repainted is too small to draw. Paint it larger.")
    continued = among(layout.labels, *set(painted) & set(CLOTH))
    cleared = dilate(moved & (layout.labels == 0), 0.012 * scale)
    hole = dilate(moved, 0.006 * scale) | dilate(moved, _OVERLAP * scale) & continued | cleared & (layout.labels == 0)
    looks = editor.looks(painted)
    new = {label: cloth for label, cloth in editor.cloths(sitting, looks).items() if label not in sitting.own_cloths()}
    editor.wish.unused += [word for label, look in looks.items() if label not in new for word in look.said]
    image, person = sitting.image, blur((layout.labels > 0).astype(np.float32), 0.7)
    pixels = reading.photo.pixels.copy()
    if (gone := hole & (person < 0.9) & cleared).any():
        masks = dilate(sitting.before > 0, 0.008 * scale) | gone, gone
        pixels = uncovered(pixels, *(sitting.window.paste(np.uint8(255) * m, reading.photo.size) > 127 for m in masks))
        image = sitting.window.cut(pixels, None, sharp=True)
    hole &= moved | (layout.labels > 0) | gone
    if (drawn := hole & (layout.labels > 0)).any():
        figure = editor.inpainted(sitting, editor.brief(sitting, looks, new), drawn, new, 1)
        image = cv2.blendLinear(figure, image, person, 1 - person)
    overlap = ramp(nearest(moved)[0], _OVERLAP * scale, 0.01 * scale)  # old and new cloth fade into one another
    if (share := feathered(hole, 1) * overlap * (person > 0.01)).any():
        sitting.fade(share, image, pixels)
    return editor.result(pixels, labels, changed)
