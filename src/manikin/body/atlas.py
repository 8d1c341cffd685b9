"""The figure's surface as a picture: which point of the mesh each texel of the charts stands for."""

from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np
from scipy import sparse

from manikin.body.charts import BAND, GIRTH, HEIGHT, LENGTH, ROW_PART, ROWS, WIDTH
from manikin.body.raster import rasterise
from manikin.body.rig import LANDMARKS, load_rig
from manikin.core.parsing import Part
from manikin.core.photo import size_of
from manikin.imaging.ops import blur, nearest, sample

FINE = 2
"""Colours are kept this many times as fine as the atlas's other maps."""
PART = np.broadcast_to(ROW_PART[:, None], (HEIGHT, WIDTH))
ANGLE = (np.arange(WIDTH) + 0.5) * 360 / WIDTH - 180
"""Degrees from the front, for each column."""


@dataclass(frozen=True, eq=False)
class Atlas:
    matrix: sparse.csr_array  # (texels, V)

    def of(self, values: np.ndarray) -> np.ndarray:
        """(V, ...) values at the vertices -> (HEIGHT, WIDTH, ...)."""
        return (self.matrix @ values.astype(np.float32)).reshape(HEIGHT, WIDTH, *values.shape[1:])

    @cached_property
    def rest(self) -> np.ndarray:
        """(HEIGHT, WIDTH, 3) each texel's place on the average body at rest."""
        return self.of(load_rig().points)

    def above(self, joint: int) -> np.ndarray:
        """(HEIGHT, WIDTH) each texel's height over a joint, at rest."""
        return self.rest[..., 1] - load_rig().points[LANDMARKS][joint, 1]


@cache
def load_atlas() -> Atlas:
    rig = load_rig()
    corners = np.pad(rig.uv * (WIDTH, HEIGHT), ((0, 0), (0, 0), (0, 1)))
    fragments = rasterise(np.concatenate([corners, corners - (WIDTH, 0, 0)]), (WIDTH, HEIGHT))
    number = fragments.image(np.arange(len(fragments.face)), -1)
    for band in BAND.values():  # texels beyond a part's end repeat the last ones on it
        number[band] = number[band].take(nearest(number[band] >= 0)[1])
    weights = fragments.weights.numpy()[number.ravel()]
    vertices = rig.faces[fragments.face.numpy()[number.ravel()] % len(rig.faces)]
    shares = np.column_stack([1 - weights.sum(1), weights]).ravel()
    starts = np.arange(0, len(shares) + 1, 3)
    return Atlas(sparse.csr_array((shares, vertices.ravel(), starts), (number.size, len(rig.points))))


def texel_size(part: Part) -> np.ndarray:
    """Metres round and along."""
    return np.array([GIRTH[part] / WIDTH, LENGTH[part] / ROWS[part]])


def blur_band(band: np.ndarray, part: Part, metres: float) -> np.ndarray:
    """Blur one part's band by a distance on the body, round its seam too."""
    across, along = metres / texel_size(part)
    size = max(int(WIDTH * min(along / across, 1)), 8), len(band)
    even = cv2.resize(band, size, interpolation=cv2.INTER_AREA)
    margin = size[0] // 2
    blurred = blur(cv2.copyMakeBorder(even, 0, 0, margin, margin, cv2.BORDER_WRAP), along)
    zoom = WIDTH / size[0]
    return cv2.warpAffine(
        blurred,
        np.array([[zoom, 0, (0.5 - margin) * zoom - 0.5], [0, 1, 0]]),
        (WIDTH, len(band)),
        borderMode=cv2.BORDER_REPLICATE,
    )


def blur_atlas(image: np.ndarray, metres: float) -> np.ndarray:
    return np.concatenate([blur_band(image[band], part, metres) for part, band in BAND.items()])


def finer(image: np.ndarray, mode: int = cv2.INTER_LINEAR) -> np.ndarray:
    return cv2.resize(image, None, fx=FINE, fy=FINE, interpolation=mode)


def read_atlas(image: np.ndarray, uv: np.ndarray, mode: int = cv2.INTER_LINEAR) -> np.ndarray:
    return sample(image, uv * np.array(size_of(image), np.float32), mode, cv2.BORDER_WRAP)
