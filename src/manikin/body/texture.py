"""The figure's whole surface, completed once at capture so that every pose shares it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from manikin.body.atlas import FINE, PART, blur_atlas, finer, load_atlas
from manikin.body.charts import BAND, HEIGHT, WIDTH
from manikin.body.cloth import Observed, base_colours, grain, material, without_seams
from manikin.body.head import HEAD, complete_head, face_zone, features, hair_zone, telling
from manikin.body.hem import surface_alpha
from manikin.body.lending import borrowed
from manikin.body.outfit import complete_labels, faced_by, in_place
from manikin.body.stitch import Piece, stitched
from manikin.body.view import View
from manikin.core.parsing import Label, Part, among
from manikin.imaging.ops import dilate, ramp, sample

_FINE_HEAD = slice(FINE * HEAD.start, FINE * HEAD.stop)


@dataclass(frozen=True, eq=False)
class Texture:
    """Maps over the atlas."""

    shown: list[np.ndarray]
    """For each photo, 4 channels: the colour to add so that its light matches the others', and whether it
    shows the texel, fading from 1 to 0 towards the edges of what it shows."""
    alpha: np.ndarray
    labels: np.ndarray
    fill: np.ndarray
    """The fine atlas, uint8: colours for wherever no photo will do."""
    face_is_made_up: bool
    owned: np.ndarray | None = None
    """In a mixed outfit, from 0 to 1: what these photos' wearer supplies, whether or not they show it."""

    @cached_property
    def skin(self) -> np.ndarray:
        """From 0 to 1: the bare body. It fades out up the neck, since a face has its shading in its colours."""
        return blur_atlas(((self.labels == Label.SKIN) & (PART != Part.HEAD)).astype(np.float32), 0.008)


def _lacks_face(labels: np.ndarray) -> bool:
    return bool((labels[features()] > 0).mean() < 0.3)


def observe(views: list[View], seen: np.ndarray, alpha: np.ndarray) -> Observed:
    """Each texel from the photo that faces it most squarely. Grazing views do not count."""
    labels, fine = np.zeros((HEIGHT, WIDTH), np.uint8), np.zeros((FINE * HEIGHT, FINE * WIDTH, 4), np.uint8)
    facing, heads = np.full((HEIGHT, WIDTH), 0.3, np.float32), []
    for view, shown in zip(views, seen, strict=True):
        better = shown & (view.texels[..., 3] > facing) & (alpha > 0.5)
        cutout = view.cutout_within(np.multiply(view.drawing.size, 1.5))
        places = finer(view.texels[..., :2]) * np.float32(cutout.shape[0] / view.drawing.size[1])
        pixels = sample(cutout, places)
        cv2.copyTo(pixels, finer(better.view(np.uint8), cv2.INTER_NEAREST), fine)
        labels[better], facing[better] = view.labels[better], view.texels[..., 3][better]
        told = (view.labels * (shown & telling(view)))[HEAD]
        heads.append(Piece(told, view.texels[HEAD, :, 3], pixels[_FINE_HEAD, :, :3].astype(np.float32)))
    colours = cv2.cvtColor(fine, cv2.COLOR_RGBA2RGB).astype(np.float32)
    labels[HEAD], facing[HEAD], colours[_FINE_HEAD] = stitched(heads)
    if _lacks_face(labels):  # what a profile shows of the cheeks would not match the stand-in
        labels[(PART == Part.HEAD) & (dilate(face_zone(), 2) | (labels == Label.FACE))] = Label.BACKGROUND
    return Observed(labels, facing, colours, cv2.resize(colours, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA))


def _levelling(views: list[View], seen: np.ndarray) -> list[np.ndarray]:
    """For each photo, the smooth shift of colour that brings it to the mean of those it overlaps."""
    if len(views) == 1:
        return [np.zeros((HEIGHT, WIDTH, 3), np.float32)]
    colours = np.stack([sample(view.colours, view.texels[..., :2]) for view in views])
    weights = seen[..., None] * ramp(np.stack([view.texels[..., 3:] for view in views]), 0.2, 1) ** 2
    shifts = ((weights * colours).sum(0) / (weights.sum(0) + 1e-6) - colours).clip(-40, 40)
    sums = [blur_atlas(np.dstack([shift * at, at]), 0.02) for shift, at in zip(shifts, weights > 0, strict=True)]
    return [total[..., :3] / (total[..., 3:] + 0.02) for total in sums]


def showing(seen: np.ndarray) -> np.ndarray:
    # Fingers never line up with the figure's, so a hand that cannot move in one piece is drawn plain.
    return ramp(blur_atlas(seen.astype(np.float32), 0.008), 0.5, 0.95) * ~among(PART, Part.L_HAND, Part.R_HAND)


def paint(views: list[View], observed: Observed, labels: np.ndarray, face_is_made_up: bool) -> np.ndarray:
    """The fine atlas of a figure that wears `labels`."""
    materials = {label: material(label, observed, views) for label in {*np.unique(labels), Label.SKIN}}
    base, bend = base_colours(observed, labels, materials)
    smooth = base + bend
    for hand in (BAND[Part.L_HAND], BAND[Part.R_HAND]):  # what photos show of a bare hand is half shadow
        if (labels[hand] == Label.GLOVES).mean() < 0.5:
            labels[hand], smooth[hand] = Label.SKIN, materials[Label.SKIN].colour
    smooth = without_seams(smooth, labels)
    lent, hold = borrowed(observed, labels, smooth)
    fill = finer(smooth) + cv2.blendLinear(grain(labels, base, materials), lent, 1 - hold, hold)
    height = load_atlas().rest[..., 1]
    sole = ramp(height - height[PART == Part.L_FOOT].min(), 0.018, 0.012) * (labels == Label.FOOTWEAR)
    fill *= finer(1 - 0.45 * sole)[..., None]
    head = fill[_FINE_HEAD], observed.fine[_FINE_HEAD], observed.labels[HEAD] == labels[HEAD], labels[HEAD]
    fill[_FINE_HEAD] = complete_head(*head, face_is_made_up)
    return fill.clip(0, 255).astype(np.uint8)


def make_texture(views: list[View], hem: float) -> Texture:
    alpha, seen = surface_alpha(views, hem), in_place(views)
    observed = observe(views, seen, alpha)
    made_up = _lacks_face(observed.labels)
    hair = hair_zone((np.stack([view.labels for view in views]) * seen).max(0) * (PART <= Part.TORSO))
    labels = complete_labels(observed.labels, faced_by(views), hair, hem > 0)
    shown = [np.dstack(pair) for pair in zip(_levelling(views, seen), map(showing, seen), strict=True)]
    return Texture(shown, alpha, labels, paint(views, observed, labels, made_up), made_up)
