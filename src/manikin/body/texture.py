"""Colours for whatever no photo shows, each garment from its own cloth."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from PIL import Image

from manikin.body.atlas import ANGLE, PART, blur_atlas, blur_band, load_atlas, read_atlas
from manikin.body.charts import BAND, GIRTH, HEIGHT, LENGTH, ROW_PART, ROWS, WIDTH
from manikin.body.outfit import BOTTOMS, TOPS, complete_labels, skirt_alpha
from manikin.body.rig import LANDMARKS, load_rig
from manikin.body.view import View
from manikin.core.files import ASSETS
from manikin.core.parsing import Label, Part, among
from manikin.core.pose import Joint
from manikin.imaging.noise import smooth_noise
from manikin.imaging.ops import dilate, ramp, sample
from manikin.imaging.quilt import SWATCH, quilt

SWATCH_PIXEL = 0.0024
FACE_SPAN = 0.24
"""Metres that the stand-in face's picture spans, about the nose."""
_PLAIN = {
    Label.SKIN: (205, 160, 135),
    Label.HAIR: (58, 44, 36),
    Label.TOP: (205, 205, 208),
    Label.FOOTWEAR: (52, 48, 48),
}
_DARK = (58, 62, 74)
_PATTERNED = {*TOPS, *BOTTOMS, Label.NECKWEAR, Label.HEADWEAR}
_AROUND = np.float32((GIRTH / (SWATCH * SWATCH_PIXEL)).round().clip(1) * SWATCH)[ROW_PART]
_ALONG = np.float32(np.cumsum(LENGTH[ROW_PART] / ROWS[ROW_PART] / SWATCH_PIXEL))


@dataclass(frozen=True, eq=False)
class Texture:
    """Maps over the atlas."""

    shown: list[np.ndarray]
    """For each photo, 0 to 1: whether it shows the texel, fading towards the edges of what it shows."""
    alpha: np.ndarray
    labels: np.ndarray
    base: np.ndarray
    """(HEIGHT, WIDTH, 4) float: smooth colour, and how much of the class's swatch to add."""
    swatches: np.ndarray  # (Label * SWATCH, SWATCH, 3)
    face_is_made_up: bool

    def fill(self, uv: np.ndarray) -> np.ndarray:
        """(N, 3) colours at (N, 2) atlas coordinates."""
        base, label = read_atlas(self.base, uv), read_atlas(self.labels, uv, cv2.INTER_NEAREST)
        row = uv[:, 1] * HEIGHT
        whole = row.astype(np.int32).clip(1, HEIGHT - 1)
        along = _ALONG.take(whole - 1) + (row - whole) * (_ALONG.take(whole) - _ALONG.take(whole - 1))
        places = np.column_stack(
            [uv[:, 0] * _AROUND.take(whole), along % (SWATCH - 1) + 0.5 + np.float32(SWATCH) * label]
        )
        return base[:, :3] + base[:, 3:] * sample(self.swatches, places, border=cv2.BORDER_WRAP)


def _observe(views: list[View], alpha: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each texel's class and colour in the photo that faces it most squarely. Grazing views do not count."""
    labels, colours = np.zeros((HEIGHT, WIDTH), np.uint8), np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    best = np.where(PART == Part.HEAD, 0.15, 0.3).astype(np.float32)
    for view in views:
        better = view.seen & (view.texels[..., 3] > best) & (alpha > 0.5)
        small = cv2.resize(view.reading.cutout, view.drawing.size, interpolation=cv2.INTER_AREA)
        colours[better] = sample(small, view.texels[better][:, :2])[:, :3]
        labels[better], best[better] = view.labels[better], view.texels[better][:, 3]
    # A head is near enough symmetric, and carries no lettering.
    head = BAND[Part.HEAD]
    borrowed = (labels[head] == 0) & (labels[head, ::-1] > 0)
    for values in (labels, colours):
        values[head][borrowed] = values[head, ::-1][borrowed]
    return labels, colours.astype(np.float32)


def _typical_colours(seen: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """(Label, 3) each class's colour: the mean of its middle tones, or a plain one if it is never seen."""
    typical = np.array([_PLAIN.get(label, _DARK) for label in Label], np.float32)
    skin = among(seen, Label.SKIN, Label.FACE)
    for label in {*np.unique(seen[seen > 0]), Label.SKIN, Label.FACE}:
        bare = label in (Label.SKIN, Label.FACE)
        if (where := skin if bare else seen == label).any():
            typical[label] = _middle(colours[where], 0.45 if bare else 0.25)
    return typical


def _middle(colours: np.ndarray, darkest: float = 0.25) -> np.ndarray:
    colours = colours[:: len(colours) // 2000 + 1]
    order = np.argsort(colours.sum(1))
    return colours[order[int(darkest * len(order)) : int(0.85 * len(order)) + 1]].mean(0)


def _base_colours(
    seen: np.ndarray, colours: np.ndarray, labels: np.ndarray, typical: np.ndarray
) -> np.ndarray:
    """Each class's colour on each part, bent near what is seen so that it meets the photo without a step."""
    base = typical.take(labels, axis=0)
    for part, band in BAND.items():
        for label in np.unique(labels[band]):
            known, wanted = seen[band] == label, labels[band] == label
            if known.sum() < 30:
                continue
            own = (
                0.0 if label in (Label.SKIN, Label.FACE) else min(known.mean() * 8, 1)
            )  # a sleeve may differ from its shirt
            colour = typical[label] + np.float32(own) * (_middle(colours[band][known]) - typical[label])
            departure = (
                cv2.merge([(colours[band] - colour).clip(-50, 50), np.ones(known.shape, np.float32)])
                * known[..., None]
            )
            near = blur_band(departure, part, 0.012) + 0.12 * blur_band(departure, part, 0.05)
            base[band][wanted] = colour + near[wanted][:, :3] / (near[wanted][:, 3:] + 0.05)
    return base


@cache
def _stand_in_face() -> np.ndarray:
    """The head's band of a plain synthetic face, as a factor on the skin's colour."""
    picture = np.asarray(Image.open(ASSETS / "face.png"), np.float32) / 200
    offset = load_atlas().rest[BAND[Part.HEAD]] - load_rig().points[LANDMARKS][Joint.NOSE]
    factor = sample(picture, (offset[..., :2] * (1, -1) / FACE_SPAN + 0.5) * len(picture))
    return 1 + (factor - 1) * (ramp(offset[..., 2:], -0.075, -0.05) * ramp(offset[..., 1:2], -0.08, -0.06))


def _swatch(label: int, views: list[View], colour: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    size = SWATCH, SWATCH
    if label == Label.HAIR:
        strands = 0.07 * smooth_noise(size, (96, 5), rng) + 0.08 * smooth_noise(size, (26, 3), rng)
        return strands[..., None] * (0.8 * colour + 12)
    if label not in _PATTERNED:
        return np.zeros((*size, 3), np.float32)
    masks = [(view.reading.labels == label) & (view.clean > 0) for view in views]
    view, mask = max(zip(views, masks, strict=True), key=lambda pair: pair[1].sum() / pair[0].scale ** 2)
    width, height = (
        (np.array(view.drawing.size) / (view.scale * SWATCH_PIXEL)).clip(1, 2000).astype(int).tolist()
    )
    image = cv2.resize(view.reading.cutout, (width, height), interpolation=cv2.INTER_AREA)[..., :3]
    mask = cv2.resize(dilate(mask, -2).view(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST) > 0
    cloth = quilt(image, mask, rng)
    folds = 0.025 * smooth_noise(size, (12, 3), rng)[..., None] * colour
    return folds if cloth is None else folds + cloth


def make_texture(views: list[View], hem: float) -> Texture:
    alpha = skirt_alpha(views, hem)
    seen, colours = _observe(views, alpha)
    labels = complete_labels(seen, np.max([view.texels[..., 3] for view in views], 0) > 0.3)
    typical = _typical_colours(seen, colours)
    base = _base_colours(seen, colours, labels, typical)

    head = BAND[Part.HEAD]
    features = (np.abs(ANGLE) < 30) & (np.abs(load_atlas().above(Joint.NOSE)[head]) < 0.05)
    if made_up := bool((seen[head][features] > 0).mean() < 0.4):
        base[head] *= np.where(labels[head, :, None] == Label.FACE, _stand_in_face(), 1)
    real = blur_band(np.float32(seen[head] > 0), Part.HEAD, 0.004)[..., None] ** 2 * (seen[head, :, None] > 0)
    base[head] += real * (colours[head] - base[head])
    grain = np.ones((HEIGHT, WIDTH, 1), np.float32)
    grain[head] -= real

    rng, swatches = np.random.default_rng(0), np.zeros((len(Label), SWATCH, SWATCH, 3), np.float32)
    for label in np.unique(labels):
        swatches[label] = _swatch(label, views, typical[label], rng)
    shown = [ramp(blur_atlas(np.float32(view.seen), 0.007), 0.45, 0.95) for view in views]
    return Texture(shown, alpha, labels, np.dstack([base, grain]), swatches.reshape(-1, SWATCH, 3), made_up)
