"""Fuse the photos by visibility (UMFuse's visMap-3D), over the texture that fills the rest."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch

from manikin.body.atlas import read_atlas
from manikin.body.person import Person
from manikin.body.view import View
from manikin.body.warp import Warp
from manikin.core.pose import Size
from manikin.imaging.ops import blur, dilate, ramp, sample

_DECISIVENESS = 5  # photos never align exactly, so an even blend would show two of everything
_LIGHT = np.array([-0.25, 0.35, 0.9], np.float32)


@dataclass(frozen=True, eq=False)
class Fusion:
    image: np.ndarray  # (H, W, 4) uint8, not premultiplied
    source: np.ndarray
    """(H, W) uint8: the number, from 1, of the photo that gave most of each pixel; 0 where it is filled in."""

    def finished(self, size: Size) -> "Fusion":
        """Scaled down to `size`, and without the crumbs of a photo's rim that land apart from the figure."""
        image = self.image
        if size != image.shape[1::-1]:
            small = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGBA2mRGBA), size, interpolation=cv2.INTER_AREA)
            image = cv2.cvtColor(small, cv2.COLOR_mRGBA2RGBA)
        _, pieces, stats, _ = cv2.connectedComponentsWithStats((image[..., 3] > 8).view(np.uint8))
        kept = stats[:, cv2.CC_STAT_AREA] >= 0.002 * stats[1:, cv2.CC_STAT_AREA].sum()
        source = cv2.resize(self.source, size, interpolation=cv2.INTER_NEAREST)
        return Fusion(cv2.copyTo(image, kept.take(pieces).view(np.uint8)), source)


def _fetch(view: View, source: np.ndarray, scale: float) -> np.ndarray:
    """(N, 4) the photo's pixels, from a copy that is not much finer than the result."""
    cutout = view.cutout_within(np.multiply(view.drawing.size, 1.2 * scale / view.scale))
    zoom = np.divide(cutout.shape[1::-1], view.drawing.size, dtype=np.float32)
    return sample(cutout, source * zoom, cv2.INTER_CUBIC).astype(np.float32)


def _blend_photos(person: Person, warp: Warp, row: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
    """For `count` pixels, whose `row`s are given: colour and matte, how well seen, how calm, and by which photo."""
    best, seen, calm, mass = np.zeros((4, count), np.float32)
    rows = [row.take(flow.pixel) for flow in warp.flows]
    for flow, at in zip(warp.flows, rows, strict=True):
        for running, values in ((best, flow.visible * flow.merit), (seen, flow.visible), (calm, flow.calm)):
            running[at] = np.maximum(running.take(at), values)
    total, source = np.zeros((count, 4), np.float32), np.zeros(count, np.uint8)
    for number, (view, flow, at) in enumerate(zip(person.views, warp.flows, rows, strict=True), 1):
        share = flow.visible * flow.merit / (best.take(at) + 1e-12)
        used = np.flatnonzero(share > 0.45)
        at, weight = at.take(used), share.take(used) ** _DECISIVENESS
        colours = _fetch(view, flow.source.take(used, axis=0), warp.stance.camera.scale)
        colours[:, :3] += flow.tint.take(used, axis=0)
        torch.from_numpy(total).index_add_(0, torch.from_numpy(at), torch.from_numpy(colours * weight[:, None]))
        mass[at] += weight
        source[at[weight > 0.999]] = number
    return total / (mass[:, None] + 1e-12), seen, calm, source * (seen >= 0.5)


def _shaded_fill(person: Person, warp: Warp) -> np.ndarray:
    """(N, 3) the completed texture under a soft light. The inside of a skirt faces away, and is darker."""
    fill = read_atlas(person.texture.fill, warp.uv)
    dimming = np.where(warp.normals[:, 2] > -0.15, 0.20 - 0.29 * (warp.normals @ _LIGHT).clip(0), np.float32(0.4)) / 2
    # Shade deepens a colour as it darkens it; plain scaling would turn skin grey.
    brightest = np.maximum(fill[:, 0], np.maximum(fill[:, 1], fill[:, 2]))
    return fill * (1 - dimming)[:, None] - (dimming * brightest)[:, None]


def _soften(image: np.ndarray, edges: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    """Take the stair steps off the rasteriser's edges."""
    soft = cv2.cvtColor(cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_RGBA2mRGBA), (3, 3), 0.8), cv2.COLOR_mRGBA2RGBA)
    soft[..., 3] = coverage * (soft[..., 3] > 0)
    return cv2.copyTo(soft, edges.view(np.uint8), image)


def fuse(person: Person, warp: Warp) -> Fusion:
    surface, scale = warp.surface, warp.stance.camera.scale
    (width, height), on_mesh = surface.size, surface.pixel.numpy()
    # One row for each pixel that anything touches, the mesh's first.
    touched = np.zeros(height * width, bool)
    for flow in warp.flows:
        touched[flow.pixel[len(on_mesh) :]] = True
    pixel, mesh = np.concatenate([on_mesh, np.flatnonzero(touched)]), slice(len(on_mesh))
    row = np.zeros(height * width, np.int64)
    row[pixel] = np.arange(len(pixel))
    colours, seen, calm, source = _blend_photos(person, warp, row, len(pixel))

    # What lies deeper than its surroundings is in their shade, which parts an arm from a coat of its colour.
    depth = surface.image(warp.depth, -1)
    covered = (depth > -1).astype(np.float32)
    around = blur(depth * covered, 0.02 * scale).take(on_mesh) / blur(covered, 0.02 * scale).take(on_mesh).clip(0.05)
    shade = 1 - 0.18 * ramp(around - warp.depth, 0.004, 0.05) * (1 - calm[mesh])
    colours[mesh, :3] *= (seen[mesh] * shade)[:, None]
    colours[mesh, :3] += _shaded_fill(person, warp) * ((1 - seen[mesh]) * shade)[:, None]
    # The mesh gives the outline, except where the photo's own still holds.
    own = ramp(calm, 0.4, 0.6)
    colours[:, 3] *= own
    colours[mesh, 3] += 255 * (1 - own[mesh])

    def picture(values: np.ndarray) -> np.ndarray:
        result = np.zeros(height * width, values.dtype)
        result[pixel] = values
        return result.reshape(height, width)

    packed = (colours + 0.5).clip(0, 255).astype(np.uint8).view(np.uint32)[:, 0]
    steps = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0.025 + 4 / scale
    image = _soften(picture(packed)[..., None].view(np.uint8), steps & dilate(picture(own < 0.5), 1.5), warp.coverage)
    return Fusion(image, picture(source))
