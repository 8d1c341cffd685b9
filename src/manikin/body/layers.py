"""A warp as pictures: each photo in the new pose, the fill for what none shows, and maps of the figure."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from manikin.body.atlas import load_atlas, read_atlas
from manikin.body.flow import Flow
from manikin.body.person import Person
from manikin.body.view import View
from manikin.body.warp import Warp
from manikin.core.photo import size_of
from manikin.core.pose import Size
from manikin.imaging.ops import blur, dilate, nearest, ramp, sample

_LIGHT = np.array([-0.25, 0.35, 0.9], np.float32)


class Layers(NamedTuple):
    """All are uint8. Pictures are premultiplied, and share one matte."""

    photos: np.ndarray
    """(K, H, W, 4) each photo where it is visible, and the fill elsewhere."""
    evidence: np.ndarray
    """(K, H, W, 3) visibility; merit as a share of the best photo's; and calm. They run on past the outline."""
    fill: np.ndarray
    """(H, W, 4)"""
    relief: np.ndarray
    """(H, W, 4) the normal, where 0 to 255 spans -1 to 1; and how much deeper the pixel lies than those round it."""
    places: np.ndarray
    """(H, W, 4) x, y and z on the body at rest, likewise; and the Label."""

    @property
    def size(self) -> Size:
        return size_of(self.fill)

    @property
    def seen(self) -> np.ndarray:
        """(H, W) how well the best photo shows each pixel."""
        return self.evidence[..., 0].max(0)

    def resized(self, size: Size) -> "Layers":
        def smooth(picture: np.ndarray) -> np.ndarray:
            return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)

        photos, evidence = (np.stack([smooth(picture) for picture in stack]) for stack in self[:2])
        places = cv2.resize(self.places, size, interpolation=cv2.INTER_NEAREST_EXACT)
        return Layers(photos, evidence, smooth(self.fill), smooth(self.relief), places)


class _Canvas:
    """One row for each pixel that anything touches, the mesh's first."""

    def __init__(self, warp: Warp) -> None:
        (self.width, self.height), on_mesh = warp.surface.size, warp.surface.pixel.numpy()
        beyond = np.zeros(self.height * self.width, bool)
        for flow in warp.every_flow:
            beyond[flow.pixel[len(on_mesh) :]] = True
        self.pixel, self.mesh = np.concatenate([on_mesh, np.flatnonzero(beyond)]), slice(len(on_mesh))
        self._row = np.zeros(len(beyond), np.int64)
        self._row[self.pixel] = np.arange(len(self.pixel))

    def rows(self, flow: Flow) -> np.ndarray:
        return self._row.take(flow.pixel)

    def picture(self, values: np.ndarray) -> np.ndarray:
        """Values for the first rows, or for all -> (H, W)."""
        result = np.zeros(self.height * self.width, values.dtype)
        result[self.pixel[: len(values)]] = values
        return result.reshape(self.height, self.width)

    def packed(self, values: np.ndarray) -> np.ndarray:
        """(N, 4) from 0 to 255 -> (H, W, 4) uint8."""
        return self.picture(_words(values))[..., None].view(np.uint8)


def _words(values: np.ndarray) -> np.ndarray:
    """(N, 4) from 0 to 255 -> (N,) uint32. A row moves several times as quickly in one word."""
    if values.dtype != np.uint8:
        values = cv2.add(values.reshape(1, -1, 4), (0,) * 4, dtype=cv2.CV_8U)
    return values.view(np.uint32).ravel()


def _evidence(warp: Warp, canvas: _Canvas) -> np.ndarray:
    """(K, 3, N) from 0 to 1."""
    evidence = np.zeros((len(warp.every_flow), 3, len(canvas.pixel)), np.float32)
    for own, flow in zip(evidence, warp.every_flow, strict=True):
        for row, values in zip(own, (flow.visible, flow.visible * flow.merit, flow.calm), strict=True):
            row[canvas.rows(flow)] = values
    evidence[:, 1] /= evidence[:, 1].max(0) + 1e-12
    return evidence


def _fetch(view: View, source: np.ndarray, scale: float) -> np.ndarray:
    """(N, 4) the photo's pixels, from a copy that is not much finer than the result."""
    cutout = view.cutout_within(np.multiply(view.drawing.size, 1.2 * scale / view.scale))
    zoom = np.divide(cutout.shape[1::-1], view.drawing.size, dtype=np.float32)
    return sample(cutout, source * zoom, cv2.INTER_CUBIC)


def shaded(colours: np.ndarray, normals: np.ndarray, skin: np.ndarray | float) -> np.ndarray:
    """(N, 3) colours under a soft light. The inside of a skirt faces away, and is darker."""
    lit = (normals @ _LIGHT).clip(0)
    dimming = np.where(normals[:, 2] > -0.15, 0.20 - 0.29 * lit, np.float32(0.4)) / 2
    # Skin has no folds to give it form, so it takes a deeper shade, and a sheen.
    dimming += 0.06 * skin * (0.75 - lit)
    # Shade deepens a colour as it darkens it; plain scaling would turn skin grey.
    brightest = np.maximum(colours[:, 0], np.maximum(colours[:, 1], colours[:, 2]))
    return colours * (1 - dimming)[:, None] + (8 * skin * ramp(lit, 0.9, 1) ** 2 - dimming * brightest)[:, None]


def _hollowness(warp: Warp, depth: np.ndarray) -> np.ndarray:
    """(N,) metres by which each pixel of the mesh lies deeper than its surroundings."""
    covered, on_mesh, reach = (
        (depth > -1).astype(np.float32),
        warp.surface.pixel.numpy(),
        0.02 * warp.stance.camera.scale,
    )
    return blur(depth * covered, reach).take(on_mesh) / blur(covered, reach).take(on_mesh).clip(0.05) - warp.depth


def _softened(image: np.ndarray, edges: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    """The picture premultiplied, and without the stair steps of the rasteriser's edges."""
    image = cv2.cvtColor(image, cv2.COLOR_RGBA2mRGBA)
    soft = cv2.cvtColor(cv2.GaussianBlur(image, (3, 3), 0.8), cv2.COLOR_mRGBA2RGBA)
    soft[..., 3] = coverage * (soft[..., 3] > 0)
    return cv2.copyTo(cv2.cvtColor(soft, cv2.COLOR_RGBA2mRGBA), edges.view(np.uint8), image)


@cache
def _rest_places() -> np.ndarray:
    return (load_atlas().rest * (200, 120, 400) + 128).clip(0, 255).astype(np.uint8)


def _colours(person: Person, warp: Warp, canvas: _Canvas, evidence: np.ndarray) -> np.ndarray:
    """(K + 1, N, 4) uint8: each photo over the fill; and then the fill, with the matte of the best photo."""
    words, fetched = np.zeros((len(warp.every_flow) + 1, len(canvas.pixel)), np.uint32), []
    colours = words[..., None].view(np.uint8)
    for flow, share in zip(warp.every_flow, evidence[:, 1], strict=True):
        used = np.flatnonzero(flow.visible > 0)
        rows = canvas.rows(flow).take(used)
        pixels = _fetch(flow.view, flow.source.take(used, axis=0), warp.stance.camera.scale)
        pixels[:, :3] = (pixels[:, :3] + flow.tint.take(used, axis=0) + 0.5).clip(0, 255)
        leads = share.take(rows) > 0.999
        words[-1, rows[leads]] = _words(pixels)[leads]
        fetched.append((rows, _words(pixels)))
    fill, skin = (read_atlas(maps, warp.uv) for maps in (person.texture.fill, person.texture.skin))
    colours[-1, canvas.mesh, :3] = (shaded(fill, warp.normals, skin) + 0.5).clip(0, 255)
    words[:-1] = words[-1]
    for layer, (rows, pixels) in zip(words, fetched, strict=False):
        layer[rows] = pixels
    return colours


def lay_out(person: Person, warp: Warp) -> Layers:
    canvas, scale = _Canvas(warp), warp.stance.camera.scale
    evidence, mesh, depth = _evidence(warp, canvas), canvas.mesh, warp.surface.image(warp.depth, -1)
    colours, calm, hollow = _colours(person, warp, canvas, evidence), evidence[:, 2].max(0), _hollowness(warp, depth)
    # What lies deeper than its surroundings is in their shade, which parts an arm from a coat of its colour.
    shade = 1 - 0.18 * ramp(hollow, 0.004, 0.05) * (1 - calm[mesh])
    shade = cv2.merge([shade[None]] * 4)
    # The mesh gives the outline, except where the photo's own still holds.
    own = ramp(calm, 0.4, 0.6)
    matte = colours[-1, :, 3] * own
    matte[mesh] += 255 * (1 - own[mesh])
    for layer in colours[:, None, mesh]:
        layer[:] = cv2.multiply(layer, shade, dtype=cv2.CV_8U)
    colours[..., 3] = (matte + 0.5).astype(np.uint8)
    steps = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0.025 + 4 / scale
    edges = steps & dilate(canvas.picture(own < 0.5), 1.5)
    *photos, fill = (_softened(canvas.packed(layer), edges, warp.coverage) for layer in colours)

    closest = nearest(canvas.picture(np.ones(len(calm), bool)))[1]
    maps = [
        canvas.packed(cv2.merge([*(255 * own), own[0]])).view(np.uint32).take(closest)[..., None].view(np.uint8)
        for own in evidence
    ]
    relief = canvas.packed(128 + np.column_stack([127 * warp.normals, 1500 * hollow]))
    places = read_atlas(np.dstack([_rest_places(), person.texture.labels]), warp.uv, cv2.INTER_NEAREST)
    return Layers(np.stack(photos), np.stack(maps)[..., :3], fill, relief, canvas.packed(places))
