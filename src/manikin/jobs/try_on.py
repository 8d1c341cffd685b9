"""Put new garments into the person's own photo, and leave every other pixel as it is."""

import cv2
import numpy as np
from PIL import Image

from manikin.body.atlas import read_atlas
from manikin.body.dressing import OVER_CLOTHES, Dressed
from manikin.body.view import View
from manikin.core.parsing import BARE, TOPS, Label, Part, among
from manikin.core.roles import ROLE_OF, Role
from manikin.imaging.ops import blur, dilate, nearest, ramp
from manikin.imaging.patches import uncovered
from manikin.imaging.recolour import with_fringes
from manikin.jobs.figure import Drawn
from manikin.jobs.result import Result

_ARMS = (Part.L_ARM, Part.R_ARM, Part.L_HAND, Part.R_HAND)


def _in_front(dressed: Dressed, old: np.ndarray, parts: np.ndarray, drawn_parts: np.ndarray) -> np.ndarray:
    """(H, W) what stays before the new garments: hair, hands, bags, and clothes that are worn over them."""
    roles, skin = set(dressed.person.donors), among(old, Label.SKIN, Label.RING, Label.WRISTWEAR)
    front = among(old, *OVER_CLOTHES, Label.BAG) | skin & among(parts, Part.L_HAND, Part.R_HAND)
    front |= skin & among(parts, *_ARMS) & ~among(drawn_parts, *_ARMS, Part.NONE)
    kept = ~among(old, *dressed.taken_off)
    if Role.OUTER not in roles:
        front |= kept & among(ROLE_OF.take(old), Role.OUTER, *[Role.TOP] * (Role.TOP not in roles))
    return front


def _worn(dressed: Dressed, view: View) -> np.ndarray:
    """(H, W) the photo's classes. What goes takes with it the fringes of its colour that were misread."""
    reading, labels = view.reading, view.reading.labels * view.reading.person
    old, colours = reading.parsing.copy(), reading.window.cut(reading.photo.pixels)
    for label in set(dressed.taken_off).intersection(np.unique(labels)):
        fringes = with_fringes(colours, labels == label, 0.025 * view.scale) & ~among(labels, *BARE, Label.HAIR)
        old[reading.window.paste(np.uint8(255) * fringes, reading.photo.size) > 127] = label
    return old


def try_on(dressed: Dressed, view: View, drawn: Drawn) -> Result:
    """`drawn` is the dressed figure in the stance that it has in `view`."""
    reading, warp = view.reading, drawn.warp
    photo, old, scale = reading.photo, _worn(dressed, view), view.scale / reading.window.zoom[1]

    def in_photo(values: np.ndarray) -> np.ndarray:
        return warp.window.paste(warp.surface.image(values), photo.size, smooth=False)

    drawn_parts = in_photo(warp.parts)
    fresh, on_mesh = in_photo(read_atlas(dressed.fresh, warp.uv)) > 0.5, drawn_parts != Part.NONE
    parts = reading.window.paste(reading.parts, photo.size, smooth=False)
    front = _in_front(dressed, old, parts, drawn_parts)
    # What stands out beside a new garment, such as a calf wider than its trousers, goes too.
    distance, closest = nearest(on_mesh)
    beside = fresh.take(closest) & ~on_mesh & (distance < 0.06 * scale)
    covered = among(old, Label.SKIN, *TOPS * (Role.OUTER in dressed.person.donors)) & among(parts, *_ARMS)
    covered |= among(old, Label.SKIN, Label.LEGGINGS) & (parts >= Part.L_LEG)
    off = among(old, *dressed.taken_off) | beside & covered & ~front
    bared = off & (in_photo(read_atlas(dressed.person.texture.labels, warp.uv, cv2.INTER_NEAREST)) == Label.SKIN)
    if bared.any():  # a real limb tapers into the drawn one, or the old hem would leave a step
        off |= covered & ~front & (nearest(bared)[0] < 4 * distance.clip(0, 0.04 * scale))
    kept = (old != Label.BACKGROUND) & ~off
    gone = (dilate(off, 0.012 * scale) & ~kept | dilate(off, 0.004 * scale)) & ~front
    hemmed = dilate(bared, 0.02 * scale) & (old == Label.SKIN) & on_mesh  # the old garment's edge, and its shadow
    changed = (fresh | gone | hemmed | beside & ~kept) & ~front

    behind = uncovered(
        photo.pixels, dilate(old != Label.BACKGROUND, 0.012 * scale), gone & ~dilate(on_mesh, -0.02 * scale)
    )
    result = drawn.on(Image.fromarray(behind))
    weight = ramp(blur(changed.astype(np.float32), max(0.002 * scale, 0.6)), 0.25, 0.9)
    weight[among(old, Label.FACE)] = 0
    pixels = cv2.blendLinear(np.asarray(result.image), photo.pixels, weight, 1 - weight)

    new, own = weight > 0.5, np.uint8(255) * (old != Label.BACKGROUND)
    retrieval = {index: np.where(new, maps, own * (index == 0)) for index, maps in result.retrieval.items()}
    return Result(Image.fromarray(pixels), retrieval, result.seen | ~new, reading.notes)
