"""Fuse the photos by visibility (UMFuse's visMap-3D), over the texture that fills the rest."""

from dataclasses import dataclass

import cv2
import numpy as np

from manikin.body.atlas import read_atlas
from manikin.body.person import Person
from manikin.body.view import View
from manikin.body.warp import Warp
from manikin.core.pose import Size
from manikin.imaging.ops import blur, ramp, sample

_DECISIVENESS = 5  # photos never align exactly, so an even blend would show two of everything
_LIGHT = np.array([-0.25, 0.35, 0.9], np.float32)


@dataclass(frozen=True, eq=False)
class Fusion:
    image: np.ndarray  # (H, W, 4) uint8, not premultiplied
    source: np.ndarray
    """(H, W) uint8: the number, from 1, of the photo that gave most of each pixel; 0 where it is filled in."""

    def resized(self, size: Size) -> "Fusion":
        small = cv2.resize(cv2.cvtColor(self.image, cv2.COLOR_RGBA2mRGBA), size, interpolation=cv2.INTER_AREA)
        source = cv2.resize(self.source, size, interpolation=cv2.INTER_NEAREST)
        # Crumbs of a photo's rim can land apart from the figure.
        _, pieces, stats, _ = cv2.connectedComponentsWithStats((small[..., 3] > 8).astype(np.uint8))
        small[(stats[:, cv2.CC_STAT_AREA] < 0.002 * stats[1:, cv2.CC_STAT_AREA].sum()).take(pieces)] = 0
        return Fusion(cv2.cvtColor(small, cv2.COLOR_mRGBA2RGBA), source)


def _fetch(view: View, source: np.ndarray, scale: float) -> np.ndarray:
    """(N, 4) the photo's pixels, from a copy that is no finer than the result."""
    cutout = view.cutout_within(np.multiply(view.drawing.size, 1.4 * scale / view.scale))
    return sample(
        cutout, source * np.divide(cutout.shape[1::-1], view.drawing.size).astype(np.float32), cv2.INTER_CUBIC
    )


def fuse(person: Person, warp: Warp) -> Fusion:
    surface, scale = warp.surface, warp.stance.camera.scale
    (width, height), on_mesh = surface.size, surface.pixel.numpy()
    # One row for each pixel that anything touches, the mesh's first.
    touched = np.zeros(height * width, bool)
    for flow in warp.flows:
        touched[flow.pixel] = True
    touched[on_mesh] = False
    pixel, count = np.concatenate([on_mesh, np.flatnonzero(touched)]), len(on_mesh)
    row = np.zeros(height * width, np.int32)
    row[pixel] = np.arange(len(pixel))

    total = np.zeros((len(pixel), 4), np.float32)
    mass, best, seen, calm = np.zeros((4, len(pixel)), np.float32)
    source = np.zeros(len(pixel), np.uint8)
    for number, (view, flow) in enumerate(zip(person.views, warp.flows, strict=True), 1):
        used = np.flatnonzero(flow.visible > 0.01)
        rows, visible = row.take(flow.pixel.take(used)), flow.visible.take(used)
        weight = (visible * flow.merit.take(used)) ** _DECISIVENESS + 1e-30
        colours = _fetch(view, flow.source.take(used, axis=0), scale).astype(np.float32)
        colours[:, :3] += flow.tint.take(used, axis=0)
        total[rows] = total.take(rows, axis=0) + weight[:, None] * colours
        mass[rows] += weight
        source[rows[weight > best.take(rows)]] = number
        for running, values in ((best, weight), (seen, visible), (calm, flow.calm.take(used))):
            running[rows] = np.maximum(running.take(rows), values)
    total /= mass[:, None] + 1e-35

    depth = surface.image(warp.depth, -1)
    covered = (depth > -1).astype(np.float32)
    around = blur(depth * covered, 0.02 * scale).take(on_mesh) / blur(covered, 0.02 * scale).take(on_mesh).clip(0.05)
    shadow = 1 - 0.18 * ramp(around - warp.depth, 0.004, 0.05) * (1 - calm[:count])
    # The inside of a skirt faces away, and is darker still.
    lit = np.where(warp.normals[:, 2] > -0.15, 0.80 + 0.29 * (warp.normals @ _LIGHT).clip(0), np.float32(0.6))
    fill = read_atlas(person.texture.fill, warp.uv)
    # Shade deepens a colour as it darkens it; plain scaling would turn skin grey.
    fill = (
        fill * (0.5 + 0.5 * lit)[:, None]
        + (0.5 * (lit - 1) * np.maximum(fill[:, 0], np.maximum(fill[:, 1], fill[:, 2])))[:, None]
    )
    total[:count, :3] = (fill + seen[:count, None] * (total[:count, :3] - fill)) * shadow[:, None]
    # The mesh gives the outline, except where the photo's own still holds.
    own = ramp(calm, 0.25, 0.75)
    total[:, 3] *= own
    total[:count, 3] += 255 * (1 - own[:count])
    source[seen < 0.5] = 0

    image, sources, rough = (
        np.zeros((height * width, 4), np.uint8),
        np.zeros(height * width, np.uint8),
        np.ones(height * width, np.float32),
    )
    image.view(np.uint32)[pixel] = (total + 0.5).clip(0, 255).astype(np.uint8).view(np.uint32)
    sources[pixel], rough[pixel] = source, 1 - own
    steps = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    edges = (steps > 0.02 + 3 / scale) * rough.reshape(height, width)
    return Fusion(_soften(image.reshape(height, width, 4), edges), sources.reshape(height, width))


def _soften(image: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Take the stair steps off the rasteriser's edges."""
    soft = cv2.cvtColor(cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_RGBA2mRGBA), (3, 3), 0.8), cv2.COLOR_mRGBA2RGBA)
    return cv2.copyTo(soft, (edges > 0.5).astype(np.uint8), image)
