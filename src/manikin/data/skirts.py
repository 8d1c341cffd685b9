"""Paste real skirts over catalogue photos of trousers.

Every real skirt in the training photos faces the camera, so a network learns that any real skirt does.
Pasted on fronts and backs alike, a skirt tells nothing, and the waist, hands and feet must decide.
"""

from dataclasses import replace

import cv2
import numpy as np

from manikin.core.layout import pack_surface
from manikin.core.parsing import Label, Part, among
from manikin.core.window import mask_box
from manikin.data.example import UNKNOWN, Example
from manikin.data.photos import Street


def cut_skirts(street: Street) -> list[np.ndarray]:
    """(H, W, 4) the training photos' long skirts and dresses below the hips, where little hides them."""
    skirts = []
    for name in street.names(validation=False, masked=True):
        if street.worn(name)[[Label.SKIRT, Label.DRESS]].any():
            example = street.example(name)
            mask = among(example.labels, Label.SKIRT, Label.DRESS)
            mask[: int(0.47 * len(mask))] = False
            (left, top), (right, bottom) = mask_box(mask).astype(int)
            if bottom - top > 160 and mask[top:bottom, left:right].mean() > 0.72:
                alpha = cv2.erode(np.uint8(255) * mask, np.ones((3, 3)))
                skirts.append(np.dstack([example.image, alpha])[top:bottom, left:right].copy())
    return skirts


def reskirted(example: Example, skirt: np.ndarray, rng: np.random.Generator) -> Example:
    """A labelled legs-only photo on white, in `skirt`; or as it is, if it shows no trousers."""
    trousers = among(example.labels, Label.PANTS, Label.LEGGINGS)
    if example.surface is None or not trousers.any() or np.isnan(example.front):
        return example
    top, floor = int(np.percentile(np.nonzero(trousers)[0], 0.5)), int(mask_box(example.person)[1, 1])
    bottom = top + int((floor - top) * rng.choice([rng.uniform(0.5, 0.9), rng.uniform(0.9, 0.97)], p=[0.3, 0.7]))
    left, right = mask_box(trousers[: top + (floor - top) // 4])[:, 0]
    margin = rng.uniform(0.03, 0.25) * (right - left)
    place = np.s_[top:bottom, max(int(left - margin), 0) : int(right + margin)]
    image, labels, surface = example.image.copy(), example.labels.copy(), example.surface.copy()
    height, width = labels[place].shape
    cloth = cv2.resize(skirt, (width, height), interpolation=cv2.INTER_CUBIC)
    colour = cloth[..., :3] + rng.choice([0, rng.uniform(0.2, 0.7)]) * (rng.uniform(190, 250, 3) - cloth[..., :3])

    # The legs go, and hands that were in front of them stay so.
    arms = among(surface[..., 0], *range(Part.L_ARM, Part.L_LEG))
    arms |= (surface[..., 0] == UNKNOWN) & (labels == Label.SKIN)
    legs = np.s_[top + height // 12 : bottom]
    for layer, empty in ((image, 255), (labels, Label.BACKGROUND), (surface, 0)):
        layer[legs][~arms[legs]] = empty
    alpha = cloth[..., 3:] / 255 * ~arms[place][..., None]
    image[place] = image[place] + alpha * (colour - image[place])
    across, along = np.meshgrid(np.linspace(-1, 1, width), np.linspace(0.02, (bottom - top) / (floor - top), height))
    facing = 2 * example.front - 1
    tube = np.dstack([along, facing * np.sqrt(1 - across**2), facing * across])
    covered = alpha[..., 0] > 0.5
    labels[place][covered] = Label.SKIRT
    surface[place][covered] = pack_surface(np.full(covered.shape, Part.SKIRT), tube)[covered]
    return replace(example, image=image, labels=labels, surface=surface, worn=np.arange(len(Label)) > 0)
