"""The figure's whole surface, completed once at capture so that every pose shares it."""

from dataclasses import dataclass

import cv2
import numpy as np

from manikin.body.atlas import FINE, PART, blur_atlas, finer, load_atlas
from manikin.body.charts import HEIGHT, WIDTH
from manikin.body.cloth import Observed, base_colours, borrowed, grain, material
from manikin.body.head import HEAD, complete_head, face_zone, features, hair_zone, telling
from manikin.body.outfit import complete_labels, in_place, skirt_alpha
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


def _observe(views: list[View], seen: list[np.ndarray], alpha: np.ndarray) -> Observed:
    """Each texel from the photo that faces it most squarely. Grazing views do not count."""
    labels, fine = np.zeros((HEIGHT, WIDTH), np.uint8), np.zeros((FINE * HEIGHT, FINE * WIDTH, 4), np.uint8)
    facing = np.float32(0.3) * (PART != Part.HEAD)
    for view, shown in zip(views, seen, strict=True):
        better = shown & (view.texels[..., 3] > facing) & (alpha > 0.5) & (telling(view) | (PART != Part.HEAD))
        cutout = view.cutout_within(np.multiply(view.drawing.size, 1.5))
        places = finer(view.texels[..., :2]) * np.float32(cutout.shape[0] / view.drawing.size[1])
        cv2.copyTo(sample(cutout, places), finer(better.view(np.uint8), cv2.INTER_NEAREST), fine)
        labels[better], facing[better] = view.labels[better], view.texels[..., 3][better]
    # A head is near enough symmetric, and carries no lettering.
    mirrored = (labels[HEAD] == 0) & (labels[HEAD, ::-1] > 0)
    for values, where in (
        (labels[HEAD], mirrored),
        (fine[_FINE_HEAD], finer(mirrored.view(np.uint8), cv2.INTER_NEAREST) > 0),
    ):
        values[where] = values[:, ::-1][where]
    colours = cv2.cvtColor(fine, cv2.COLOR_RGBA2RGB).astype(np.float32)
    return Observed(labels, facing, colours, cv2.resize(colours, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA))


def _levelling(views: list[View], seen: list[np.ndarray]) -> list[np.ndarray]:
    """For each photo, the smooth shift of colour that brings it to the mean of those it overlaps."""
    if len(views) == 1:
        return [np.zeros((HEIGHT, WIDTH, 3), np.float32)]
    colours = [sample(view.colours, view.texels[..., :2]).astype(np.float32) for view in views]
    weights = [
        (mask * ramp(view.texels[..., 3], 0.2, 1) ** 2)[..., None] for view, mask in zip(views, seen, strict=True)
    ]
    mean = sum(w * c for w, c in zip(weights, colours, strict=True)) / (sum(weights) + 1e-6)
    sums = [
        blur_atlas(np.dstack([(mean - c).clip(-40, 40) * (w > 0), w > 0]), 0.02)
        for w, c in zip(weights, colours, strict=True)
    ]
    return [total[..., :3] / (total[..., 3:] + 0.02) for total in sums]


def make_texture(views: list[View], hem: float) -> Texture:
    atlas, alpha = load_atlas(), skirt_alpha(views, hem)
    seen = in_place(views)
    observed = _observe(views, seen, alpha)
    if made_up := bool((observed.labels[features()] > 0).mean() < 0.3):
        observed.labels[(dilate(face_zone(), 2) | (observed.labels == Label.FACE)) & (PART == Part.HEAD)] = (
            Label.BACKGROUND
        )  # half a profile would not match
    faced = np.max([view.texels[..., 3] for view in views], 0) > 0.3
    hair = hair_zone(
        np.max([view.labels * mask * (PART <= Part.TORSO) for view, mask in zip(views, seen, strict=True)], 0)
    )
    labels = complete_labels(observed.labels, faced & (PART != Part.HEAD), hair, hem > 0)
    materials = {label: material(label, observed, views) for label in np.unique(labels)}
    base, bend = base_colours(observed, labels, materials)
    lent, hold = borrowed(observed, labels)
    fill = finer(base + bend) + cv2.blendLinear(grain(labels, base, materials), lent, 1 - hold, hold)
    height = atlas.rest[..., 1] - atlas.rest[..., 1][among(PART, Part.L_FOOT)].min()
    sole = ramp(height, 0.018, 0.012)
    fill *= finer(1 - 0.45 * sole * (labels == Label.FOOTWEAR))[..., None]

    head = fill[_FINE_HEAD], observed.fine[_FINE_HEAD], observed.labels[HEAD] > 0, labels[HEAD]
    fill[_FINE_HEAD] = complete_head(*head, made_up)

    # Fingers never line up with the figure's, so a hand that cannot move in one piece is drawn plain.
    hands = among(PART, Part.L_HAND, Part.R_HAND)
    shown = [
        np.dstack([shift, _feathered(mask) * ~hands]) for shift, mask in zip(_levelling(views, seen), seen, strict=True)
    ]
    return Texture(shown, alpha, labels, fill.clip(0, 255).astype(np.uint8), made_up)


def _feathered(mask: np.ndarray) -> np.ndarray:
    return ramp(blur_atlas(mask.astype(np.float32), 0.008), 0.5, 0.95)
