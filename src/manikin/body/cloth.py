"""Carry each garment's cloth on into the parts of the atlas that no photo shows."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from manikin.body.atlas import FINE, PART, blur_atlas, blur_band, finer, load_atlas
from manikin.body.charts import BAND, HEIGHT, LENGTH, ROW_PART, ROWS, WIDTH
from manikin.body.rig import LANDMARKS, load_rig
from manikin.body.view import View
from manikin.core.parsing import BARE, CLOTH, Label, Part, among, mirror_part
from manikin.core.pose import Joint
from manikin.core.window import mask_box
from manikin.imaging.noise import smooth_noise
from manikin.imaging.ops import dilate, ramp
from manikin.imaging.quilt import SWATCH, quilt

SWATCH_PIXEL = 0.0026
_PLAIN = {
    Label.SKIN: (205, 160, 135),
    Label.HAIR: (58, 44, 36),
    Label.TOP: (205, 205, 208),
    Label.FOOTWEAR: (52, 48, 48),
}
_DARK = (58, 62, 74)


@dataclass(frozen=True, eq=False)
class Observed:
    """The atlas as far as photos show it."""

    labels: np.ndarray  # (HEIGHT, WIDTH), BACKGROUND where unseen
    facing: np.ndarray  # (HEIGHT, WIDTH)
    fine: np.ndarray  # (FINE * HEIGHT, FINE * WIDTH, 3) float
    colours: np.ndarray  # (HEIGHT, WIDTH, 3) float


@dataclass(frozen=True, eq=False)
class Material:
    colour: np.ndarray  # (3,)
    grain: np.ndarray  # (SWATCH, SWATCH, 3) departures from that colour


def dominant(colours: np.ndarray) -> np.ndarray:
    """The centre of the largest cluster. A mean would mix a thin belt with the dress beside it."""
    colours = colours[:: len(colours) // 300 + 1]
    near = np.square(colours[:, None] - colours).sum(2) < 40**2
    return colours[near[near.sum(1).argmax()]].mean(0)


def _skin_tone(label: int, observed: Observed) -> np.ndarray:
    colours = observed.colours[observed.labels == label]
    if len(colours) < 2500:
        colours = observed.colours[among(observed.labels, *BARE)]
    if len(colours) < 20:
        return np.array(_PLAIN[Label.SKIN], np.float32)
    order = np.argsort(colours.sum(1))  # highlights would turn dark skin pale
    return colours[order[int(0.2 * len(order)) : int(0.75 * len(order))]].mean(0)


def _swatch(views: list[View], masks: list[np.ndarray], rng: np.random.Generator) -> np.ndarray | None:
    view, mask = max(zip(views, masks, strict=True), key=lambda pair: pair[1].sum() / pair[0].scale ** 2)
    size = (np.array(view.drawing.size) / (view.scale * SWATCH_PIXEL)).clip(1, 2000).astype(int).tolist()
    mask = cv2.resize(dilate(mask, -2).view(np.uint8), size, interpolation=cv2.INTER_NEAREST) > 0
    if not mask.any():
        return None
    (left, top), (right, bottom) = mask_box(mask).astype(int)
    image = cv2.resize(view.cutout_within(size), size)
    return quilt(image[top:bottom, left:right, :3], mask[top:bottom, left:right], rng)


def material(label: int, observed: Observed, views: list[View]) -> Material:
    rng, size = np.random.default_rng(0), (SWATCH, SWATCH)
    if label in BARE:
        return Material(_skin_tone(label, observed), np.zeros((*size, 3), np.float32))
    masks = [(view.reading.labels == label) & (view.clean > 0) for view in views]
    seen = np.concatenate([view.colours[mask] for view, mask in zip(views, masks, strict=True)]).astype(np.float32)
    colour = dominant(seen) if len(seen) > 30 else np.array(_PLAIN.get(Label(label), _DARK), np.float32)
    swatch = _swatch(views, masks, rng) if label in (*CLOTH, Label.HAIR, Label.NECKWEAR, Label.HEADWEAR) else None
    if (
        label == Label.BELT and len(seen) > 20 and (observed.labels == label).any()
    ):  # its mask takes in much of the cloth beside it
        beside = observed.colours[dilate(observed.labels == label, 5) & (observed.labels > 0)]
        colour = dominant(seen[np.argsort(np.square(seen - dominant(beside)).sum(1))[len(seen) // 2 :]])
    grain = np.zeros((*size, 3), np.float32)
    if swatch is not None:
        colour, grain = swatch.mean((0, 1)), swatch - swatch.mean((0, 1))
    if label == Label.HAIR:
        locks = ((0.06, (128, 8)), (0.08, (48, 4)), (0.07, (16, 3)))
        strands = np.sum([gain * smooth_noise(size, cells, rng) for gain, cells in locks], 0)
        colour = np.median(seen, 0) if len(seen) > 30 else colour
        combed = ndimage.uniform_filter1d(grain, 17, axis=0, mode="wrap")
        return Material(colour, combed + strands[..., None] * (0.8 * colour + 10))
    return Material(colour, grain + 0.018 * smooth_noise(size, (12, 3), rng)[..., None] * colour)


class _Rings(NamedTuple):
    """What runs right round each row of a part, as departures from its cloth's colour. A logo does not."""

    blocks: np.ndarray  # (rows, 3)
    stripes: np.ndarray  # (rows, 3)
    weight: np.ndarray  # (rows, 1)

    def beside(self, twin: "_Rings") -> np.ndarray:
        """(rows, 3) A block of colour is on both sleeves. What tints only one is more likely a glare or a stain."""
        return self.stripes + self.blocks + twin.weight / (self.weight + twin.weight) * (twin.blocks - self.blocks)


def _blocks(rows: np.ndarray, weights: np.ndarray, blurred: np.ndarray, striped: np.ndarray) -> np.ndarray:
    """(rows, 3) the `blurred` colours, but with a sharp edge between broad bands. Stripes are no such bands."""
    apart = np.subtract.outer(*[np.arange(len(rows), dtype=np.float32)] * 2)
    for _ in range(4):  # each row climbs to the commonest colour near it
        alike = np.square(blurred[:, None] - rows).sum(2) / (45 + 300 * striped) ** 2
        shares = np.exp(-(apart**2) / 98 - alike) * weights.T
        blurred = (shares @ rows + 0.02 * blurred) / (shares.sum(1, keepdims=True) + 0.02)
    # Bands that differ little are light and shade, which has no edges on the far side.
    sharp = ramp(np.linalg.norm(np.ptp(blurred, axis=0), axis=0), 130, 190)
    return sharp * blurred + (1 - sharp) * ndimage.gaussian_filter1d(blurred, 16, axis=0)


def _rings(departure: np.ndarray, known: np.ndarray) -> _Rings:
    count = known.sum(1)
    zone = np.digitize((known.cumsum(1) - 0.5) / count.clip(1)[:, None], [0.15, 0.85])
    zones = np.stack([known & (zone == number) for number in range(3)], 1).astype(np.float32)
    means = zones @ departure / zones.sum(2, keepdims=True).clip(1)  # (rows, 3 zones, 3)
    # Of the two sides and the middle, the two that agree best speak for the row.
    partners = np.roll(means, 1, 1)
    gaps = np.linalg.norm(means - partners, axis=2)
    agreed = ((means + partners) / 2)[np.arange(len(gaps)), gaps.argmin(1)]
    # Lettering fills a row as a stripe does, but unevenly.
    scatter = np.sqrt((np.square(departure - means[:, 1:2]).sum(2) * known).sum(1) / count.clip(1))
    usual = np.percentile(scatter[count >= min(count.max(), 20)], 25)
    enough = (ramp(count, 10, 30) * ramp(scatter, 3 * usual + 25, 2 * usual + 12)).astype(np.float32)[:, None]

    # A block of colour spans the whole row. A side panel, or the shadow of the arms, does not.
    even = enough * (0.01 + ramp(gaps.max(1, keepdims=True), 65, 25))

    def mass(weights: np.ndarray) -> np.ndarray:
        return ndimage.gaussian_filter1d(weights, 7, axis=0, truncate=12)

    def smooth(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return mass(values * weights) / (mass(weights) + 0.03)

    left, right = ((means[:, side] - smooth(means[:, side], enough)) * enough for side in (0, 2))
    striped = ramp(2 * (left * right).sum() / (np.square([left, right]).sum() + 40 * len(left)), 0.35, 0.55)
    blocks = _blocks(agreed, even, smooth(agreed, even), striped)
    weight = (mass(enough) + 0.03) ** 2 / (np.linalg.norm(blocks, axis=1, keepdims=True) + 25)
    return _Rings(blocks, striped * enough * (agreed - blocks), weight)


def base_colours(
    observed: Observed, labels: np.ndarray, materials: dict[int, Material]
) -> tuple[np.ndarray, np.ndarray]:
    """Each class's smooth colour on each part; and the bend in it that meets what is seen without a step."""
    base, bend = np.zeros((2, *labels.shape, 3), np.float32)

    @cache
    def surely(part: Part, label: int) -> np.ndarray:
        # Where two classes meet, each takes in a little of the other, which would be carried far.
        shown = observed.labels[BAND[part]]
        return (shown == label) & ~dilate((shown != label) & (shown > 0), 2)

    @cache
    def rings(part: Part, label: int) -> _Rings:
        return _rings(observed.colours[BAND[part]] - materials[label].colour, surely(part, label))

    for part, band in BAND.items():
        for label in np.unique(labels[band]):
            known, wanted = surely(part, label), labels[band] == label
            colour = np.broadcast_to(materials[label].colour, (*known.shape, 3))
            if label in CLOTH or (label == Label.SKIN and part > Part.TORSO):
                colour = colour + rings(part, label).beside(rings(mirror_part(part), label))[:, None]
            if known.sum() > 30:
                departure = observed.colours[band] - colour
                limit = 35 + 2.5 * np.median(np.abs(departure[known]))  # a print may swing widely; a stain may not
                departure = np.dstack([departure.clip(-limit, limit), known]) * known[..., None]
                near = (blur_band(departure, part, 0.012) + 0.15 * blur_band(departure, part, 0.045))[wanted]
                bend[band][wanted] = near[:, :3] / (near[:, 3:] + 0.04)
            base[band][wanted] = colour[wanted]
    return base, bend


@cache
def _swatch_places() -> np.ndarray:
    """Each fine texel's place in a swatch, at the cloth's true scale. The ends meet in a seam down one side."""
    part, rest = ROW_PART.repeat(FINE), load_atlas().rest
    # Columns are even in angle, so on a flat back they lie closer together than on the flanks.
    steps = np.linalg.norm(rest - np.roll(rest, 1, 1), axis=2)
    usual = np.stack([np.median(steps[band], 0) for band in BAND.values()]).repeat(FINE, 1) / (FINE * SWATCH_PIXEL)
    side = FINE * WIDTH // 4
    around = np.roll(np.roll(ndimage.gaussian_filter1d(usual, 8, mode="wrap"), -side, 1).cumsum(1), side, 1)[part - 1]
    along = np.cumsum(LENGTH[part] / (ROWS[part] * FINE * SWATCH_PIXEL)) % (SWATCH - 1)
    return np.dstack([around, np.broadcast_to(along[:, None], around.shape)]).astype(np.float32)


@cache
def _strand_places() -> np.ndarray:
    """The same for hair, which must run on unbroken from the head's chart into the trunk's."""
    ears = load_rig().points[LANDMARKS][[Joint.L_EAR, Joint.R_EAR]].mean(0)
    x, y, z = cv2.split(finer(load_atlas().rest - ears))
    return np.dstack([0.11 * np.arctan2(x, 0.03 - z) / SWATCH_PIXEL, (0.17 - y) / (2 * SWATCH_PIXEL) % (SWATCH - 1)])


def grain(labels: np.ndarray, base: np.ndarray, materials: dict[int, Material]) -> np.ndarray:
    """The fine atlas of each class's weave or print."""
    swatches = np.zeros((len(Label), SWATCH, SWATCH, 3), np.float32)
    for label, made in materials.items():
        swatches[label] = made.grain
        rows = [base[row, labels[row] == label][0] for row in np.flatnonzero((labels == label).any(1))]
        if len(rows) > 20 and np.abs(np.diff(rows, axis=0)).mean() > 0.25 * np.abs(made.grain).mean() + 1.5:
            # The base has the stripes already, and in their right places.
            swatches[label] -= cv2.blur(made.grain, (15, 1))
    fine = finer(labels, cv2.INTER_NEAREST)
    places = cv2.copyTo(_strand_places(), (fine == Label.HAIR).view(np.uint8), _swatch_places().copy())
    places[..., 1] += np.float32(SWATCH) * fine
    return cv2.remap(swatches.reshape(-1, SWATCH, 3), places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def without_seams(colours: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Bend smooth colours so that a class has the same one on both sides of the border between two parts."""
    rig = load_rig()
    column, row = (rig.uv.reshape(-1, 2) * (WIDTH, HEIGHT)).astype(int).T
    texel = row * WIDTH + column % WIDTH
    own, meeting = colours.reshape(-1, 3)[texel], rig.faces.ravel() * len(Label) + labels.take(texel)
    _, meeting, count = np.unique(meeting, return_inverse=True, return_counts=True)
    on_seam = np.bincount(meeting, PART.take(texel))[meeting] != count[meeting] * PART.take(texel)
    agreed = np.column_stack([np.bincount(meeting, channel) / count for channel in own.T])[meeting]
    pull = np.zeros((HEIGHT * WIDTH, 4), np.float32)
    pull[texel[on_seam]] = np.pad((agreed - own)[on_seam].clip(-20, 20), ((0, 0), (0, 1)), constant_values=1)
    pull = blur_atlas(pull.reshape(HEIGHT, WIDTH, 4), 0.022)
    return colours + pull[..., :3] / (pull[..., 3:] + 0.002)
