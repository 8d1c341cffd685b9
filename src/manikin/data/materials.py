"""Cloth and backgrounds for synthetic people, cut from the street training photos or made up."""

from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from manikin.core.parsing import Label, among
from manikin.core.pose import Size
from manikin.core.window import mask_box
from manikin.data.photos import Street
from manikin.imaging.noise import smooth_noise

TEXTURE = 256
_PHOTOS = 400


def random_colour(rng: np.random.Generator) -> np.ndarray:
    hsv = [
        rng.uniform(0, 360),
        rng.choice([0.05, 0.25, 0.5, 0.9]) * rng.uniform(0.5, 1),
        rng.choice([0.15, 0.5, 0.8, 0.97]),
    ]
    return 255 * cv2.cvtColor(np.array([[hsv]], np.float32), cv2.COLOR_HSV2RGB)[0, 0]


class Materials:
    def __init__(self, root: Path) -> None:
        self.street = Street(root)

    @cached_property
    def _cuttings(self) -> tuple[list[np.ndarray], list[np.ndarray]]:
        cloth, scenery = [], []
        for name in self.street.names(validation=False, masked=True)[::2][:_PHOTOS]:
            example = self.street.example(name)
            for classes in ((Label.TOP, Label.DRESS), (Label.OUTER,), (Label.SKIRT, Label.PANTS)):
                room = cv2.distanceTransform(among(example.labels, *classes).astype(np.uint8), cv2.DIST_C, 3)
                _, half, _, (x, y) = cv2.minMaxLoc(np.pad(room[50:-50, 50:-50], 50))
                if (half := min(int(half), 48)) >= 20:
                    cloth.append(example.image[y - half : y + half, x - half : x + half].copy())
            left, right = mask_box(example.labels > 0)[:, 0].astype(int)
            sides = example.image[:, : max(left - 8, 0)], example.image[:, right + 8 :]
            if sum(side.shape[1] for side in sides) > 200:
                scenery.append(np.concatenate(sides, 1))
        return cloth, scenery

    def cloth(self, rng: np.random.Generator) -> np.ndarray:
        """(T, T, 3) float, 0 to 255."""
        kind, size = (rng.choice(["photo", "plain", "stripes", "print"], p=[0.5, 0.34, 0.07, 0.09]), (TEXTURE, TEXTURE))
        if kind == "photo":
            patch = self._cuttings[0][rng.integers(len(self._cuttings[0]))]
            patch = cv2.resize(patch, None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA)
            return cv2.copyMakeBorder(
                patch, 0, TEXTURE - len(patch), 0, TEXTURE - len(patch), cv2.BORDER_REFLECT
            ).astype(np.float32)
        cells = (int(rng.integers(20, 70)),) * 2 if kind == "print" else (1, int(rng.integers(20, 90)))
        second = (3 * smooth_noise(size, cells, rng)).clip(0, 1)[..., None] * (kind != "plain")
        return random_colour(rng) * (1 - second) + random_colour(rng) * second

    def background(self, size: Size, rng: np.random.Generator) -> np.ndarray:
        """(H, W, 3) uint8: a street, a white sweep or a wall."""
        kind = rng.choice(["street", "white", "wall"], p=[0.4, 0.25, 0.35])
        if kind == "street":
            scene = self._cuttings[1][rng.integers(len(self._cuttings[1]))]
            top, bottom = (rng.uniform([0, 0.6], [0.3, 1]) * len(scene)).astype(int)
            return cv2.resize(scene[top:bottom], size)
        if kind == "white":
            return np.full((*size[::-1], 3), rng.choice([255, 255, 248, 238]), np.uint8)
        wall = (0.3 * random_colour(rng) + rng.uniform(50, 180)) * (1 + 0.05 * smooth_noise(size, (2, 2), rng))[
            ..., None
        ]
        wall[int(rng.uniform(0.75, 1.3) * size[1]) :] *= rng.uniform(0.7, 1.1)
        return wall.clip(0, 255).astype(np.uint8)
