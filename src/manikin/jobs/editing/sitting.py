"""A photo under edit, at the two sizes that an edit works at."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from manikin.core.layout import Layout
from manikin.core.parsing import BARE, CLOTH, DRAPED, Label, Part, among
from manikin.core.photo import size_of
from manikin.core.reading import Reading
from manikin.core.window import Window, mask_box
from manikin.humanmoe.colouring import colour_map, softened
from manikin.humanmoe.faces import aligned
from manikin.humanmoe.lighting import lit
from manikin.humanmoe.neutral import MATERIAL, Neutral, neutralise
from manikin.imaging.borders import blur_within, rounded, snapped
from manikin.imaging.colours import to_lab, to_rgb
from manikin.imaging.detail import as_crisp, run_on
from manikin.imaging.dye import dye, from_bytes, undye
from manikin.imaging.ops import blur, dilate, nearest, ramp, spread
from manikin.imaging.patterns import Cloth
from manikin.imaging.quilt import SWATCH, quilt
from manikin.imaging.recolour import Matte, region_matte

_PRINTED = 0.75  # the fine detail, in folds, from which a garment is taken to have a print


def _tidied(image: np.ndarray, layout: Layout) -> np.ndarray:
    """The classes, with their borders on the picture's edges."""
    read, scale = layout.labels, layout.scale
    labels = snapped(image, read, np.ones(read.shape, bool), 0.014 * scale)
    features = dilate(read == Label.FACE, -0.008 * scale)  # eyes and brows have the colour of the hair
    return np.where(features | among(read, *BARE) & among(labels, *BARE), read, labels)


def _levelled(drawn: np.ndarray, real: np.ndarray) -> np.ndarray:
    """(N, 3) folds about as light as the real ones, and no deeper."""
    gain = (real.std(0) / (drawn.std(0) + 1e-3)).clip(0.6, 1)
    return np.median(real, 0).clip(-3, 3) + gain * (drawn - np.median(drawn, 0))


@dataclass(frozen=True, eq=False)
class Sitting:
    """Pictures and masks are on the `window`, which holds the person at the models' scale."""

    reading: Reading
    window: Window
    image: np.ndarray
    before: np.ndarray
    """The photo's classes, with their borders on its edges."""
    layout: Layout
    """With the classes that the result is to have."""

    @staticmethod
    def of(reading: Reading, scale: float, working_scale: float, repainted: np.ndarray | None = None) -> "Sitting":
        old = reading.parsing
        box = mask_box((old if repainted is None else old | repainted) > 0) + np.array([[-0.06], [0.06]]) * scale
        box = box.round().clip(0, reading.photo.size)
        width, height = (np.ptp(box, axis=0) * working_scale / scale).round().clip(16).astype(int).tolist()
        window = Window(box, (width, height))
        image, layout = window.cut(reading.photo.pixels, None, sharp=True), Layout.of(reading, old, scale, window)
        before = _tidied(image, layout)
        labels, surface = before, layout.surface.copy()
        if repainted is not None and (changed := (painted := window.cut_classes(repainted)) != layout.labels).any():
            distance, closest = nearest(changed)
            near, brush = distance < 0.014 * layout.scale, painted.take(closest)
            # What the map missed of a thing goes with it, and no gap opens where the map's garment ended too late.
            missed = (before == layout.labels.take(closest)) & (before != layout.labels) | (painted == brush) & (
                brush > 0
            )
            labels = np.where(changed | near & missed, brush, before)
            labels = np.where(near & ~(changed & (painted > 0)), rounded(labels, 0.006 * layout.scale), labels)
            surface[among(labels, *DRAPED) & changed & (layout.parts >= Part.L_LEG), 0] = Part.SKIRT
        return Sitting(reading, window, image, before, replace(layout, labels=labels, surface=surface))

    @cached_property
    def neutral(self) -> Neutral:
        return neutralise(self.image, self.before, self.layout.scale)

    @cached_property
    def printed(self) -> list[Label]:
        light = undye(to_lab(self.image), self.neutral.colours.take(self.before, axis=0))[..., 0]
        detail = np.abs(blur(light, 0.8) - blur(light, 0.014 * self.layout.scale))
        inner = {label: dilate(self.before == label, -4) for label in np.unique(self.before) if label in CLOTH}
        return [Label(label) for label, own in inner.items() if own.any() and np.median(detail[own]) > _PRINTED]

    def own_cloths(self) -> dict[Label, Cloth]:
        present = set(MATERIAL[np.unique(self.before)])
        return {label: Cloth(self.neutral.colours[label]) for label in list(Label)[1:] if MATERIAL[label] in present}

    def start(self, guided: bool) -> np.ndarray:
        """The picture as the models take it. A print is smoothed away, or they would carry it on as folds."""
        if not guided:
            return np.where(self.before[..., None] > 0, self.image, np.uint8(255))
        return np.where(
            among(self.before, *self.printed)[..., None],
            blur(self.neutral.picture, 0.02 * self.layout.scale),
            self.neutral.picture,
        )

    def _weave(self, label: Label, rng: np.random.Generator) -> np.ndarray | None:
        """(H, W, 3) the garment's print, or the grain of its cloth, as departures in CIELAB."""
        if (swatch := quilt(self.image, dilate(self.before == label, -2), rng)) is None:
            return None
        swatch = to_lab(swatch.clip(0, 255))
        swatch -= self.neutral.colours[label] if label in self.printed else cv2.GaussianBlur(swatch, (0, 0), 2.5)
        height, width = self.before.shape
        return np.tile(swatch, (height // SWATCH + 1, width // SWATCH + 1, 1))[:height, :width]

    def coloured(self, drawn: np.ndarray, hole: np.ndarray, new: Mapping[Label, Cloth], seed: int) -> np.ndarray:
        """(H, W, 3) a neutral picture in the photo's own cloths, or the `new` ones: right in and near the hole."""
        layout, folds, rng = self.layout, lit(from_bytes(drawn), self.layout), np.random.default_rng(seed)
        colours = colour_map(layout, self.own_cloths() | dict(new), folds[..., 0], seed)
        kept = [Label(label) for label in np.unique(layout.labels[hole]) if label and label not in new]
        for label in kept:
            if label in (*CLOTH, Label.NECKWEAR) and (weave := self._weave(label, rng)) is not None:
                colours[layout.labels == label] += weave[layout.labels == label]
        colours[..., 0] = colours[..., 0].clip(0, 100)
        photo, closest = to_lab(self.image), nearest(layout.labels > 0)[1]
        real = undye(photo, colours)
        for material in set(MATERIAL[kept]):
            self._join(folds, real, hole, material)
        colours, folds = (values.reshape(-1, 3).take(closest, axis=0) for values in (colours, folds))
        lab, around = dye(folds, softened(colours, layout)), dilate(hole, 0.12 * layout.scale)
        for label in kept:
            like = (self.before == label) & around
            lab[..., 0] = as_crisp(lab[..., 0], hole & (layout.labels == label), photo[..., 0], like)
        return to_rgb(lab)

    def refolded(self, drawn: np.ndarray, hole: np.ndarray) -> np.ndarray:
        """(H, W, 3) the photo with the folds of a neutral picture in place of its own. Its colours and prints stay."""
        photo, colours = to_lab(self.image), self.neutral.colours.take(self.before, axis=0)
        folds = undye(photo, colours)
        folds[..., 0] += (from_bytes(drawn) - from_bytes(self.start(guided=True)))[..., 0]
        lab = dye(folds, colours)
        lab[..., 0] = as_crisp(lab[..., 0], hole, photo[..., 0], hole)
        return to_rgb(lab)

    def _join(self, folds: np.ndarray, real: np.ndarray, hole: np.ndarray, material: Label) -> None:
        """Give a material's drawn `folds` the light and the folds that it has beside the hole."""
        own, scale = MATERIAL.take(self.layout.labels) == material, self.layout.scale
        kept = dilate(own & (MATERIAL.take(self.before) == material) & ~hole, -1)
        if (known := kept & dilate(hole, 0.03 * scale)).sum() > 20:
            if material in CLOTH and (fresh := own & hole).any():
                folds[fresh] = _levelled(folds[fresh], real[kept & dilate(hole, 0.15 * scale)])
            weight, fading = known.astype(np.float32), 0.4 + 0.6 * ramp(nearest(known)[0], 0.2 * scale, 0)
            gap = blur_within((real - folds).clip(-3, 3), weight, 0.012 * scale)
            folds[own] += (spread(gap, weight) * fading[..., None])[own]
            if material in CLOTH and material not in self.printed:
                folds[own] = run_on(folds, real.clip(-4, 4), known, 0.1 * scale)[own]

    def for_an_expert(self) -> "Sitting":
        """With smooth borders and exact eyes, as the experts learned them."""
        layout = replace(self.layout, labels=rounded(self.layout.labels, 0.005 * self.layout.scale))
        return replace(self, layout=aligned(self.neutral.picture, layout)[0])

    def matte(self, mask: np.ndarray, pixels: np.ndarray) -> tuple["Crop", Matte]:
        """A region of the photo's `pixels`, with the outline that they give it."""
        crop = self.crop(mask)
        part, marked = pixels[crop.place], crop.coarse.cut(np.uint8(255) * mask) > 127
        return crop, region_matte(part, cv2.resize(part, size_of(marked), interpolation=cv2.INTER_AREA), marked)

    def swap(self, mask: np.ndarray, image: np.ndarray, pixels: np.ndarray) -> None:
        """Put `image` into the photo's `pixels` in place of a region, within the outline that they give it."""
        crop, (_, alpha, behind) = self.matte(mask, pixels)
        pixels[crop.place] = cv2.blendLinear(crop.cut(image), behind, alpha, 1 - alpha)

    def fade(self, share: np.ndarray, image: np.ndarray, pixels: np.ndarray, grain: bool = False) -> None:
        """Lay `image` into the photo's `pixels`, by a `share` from 0 to 1. With `grain`, their finer detail stays."""
        crop = self.crop(share > 0)
        old, weight = pixels[crop.place], crop.cut(share.astype(np.float32))
        new = cv2.add(old, crop.cut(image.astype(np.int16) - self.image), dtype=cv2.CV_8U) if grain else crop.cut(image)
        pixels[crop.place] = cv2.blendLinear(new, old, weight, 1 - weight)

    def crop(self, mask: np.ndarray) -> "Crop":
        """The photo's own pixels round a mask."""
        box = self.window.outward(mask_box(mask) + np.array([[-12], [12]])).round().clip(*self.window.box).astype(int)
        width, height = (box[1] - box[0]).clip(1).tolist()
        return Crop(
            np.s_[box[0, 1] : box[0, 1] + height, box[0, 0] : box[0, 0] + width],
            Window(self.window.inward(box), (width, height)),
        )


@dataclass(frozen=True, eq=False)
class Crop:
    place: tuple[slice, slice]
    """In the photo."""
    window: Window
    """On the sitting's pictures, at the photo's scale."""

    def cut(self, image: np.ndarray) -> np.ndarray:
        return self.window.cut(image, None, sharp=image.ndim == 3)

    @property
    def coarse(self) -> Window:
        """The same box at the sitting's scale."""
        return Window.fitted(self.window.box, round(np.ptp(self.window.box, axis=0).max()))
