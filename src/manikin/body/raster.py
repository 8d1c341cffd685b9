"""A scanline rasteriser in torch, for the figure, its atlas and the synthetic people."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from manikin.core.pose import Size

AlphaTest = Callable[["Fragments"], np.ndarray]
_DEPTH_STEPS = 1 << 16  # per metre
_EMPTY = -(1 << 62)


@dataclass(frozen=True, eq=False)
class Fragments:
    """The N pixels that triangles cover."""

    size: Size
    pixel: Tensor  # (N,) y * width + x
    face: Tensor  # (N,)
    weights: Tensor  # (N, 2) barycentric weights of the face's second and third corners

    def interpolate(self, corners: np.ndarray) -> np.ndarray:
        """(F, 3, C) values at the faces' corners -> (N, C)."""
        values = torch.as_tensor(corners, dtype=torch.float32, device=self.face.device)
        first, second, third = values.unbind(1)
        result = first.contiguous().index_select(0, self.face)
        result.addcmul_((second - first).index_select(0, self.face), self.weights[:, :1])
        result.addcmul_((third - first).index_select(0, self.face), self.weights[:, 1:])
        return result.cpu().numpy()

    def flat(self, values: np.ndarray) -> np.ndarray:
        """(F, ...) values of the faces -> (N, ...)."""
        return values.take(self.face.cpu().numpy(), axis=0)

    def image(self, values: np.ndarray, empty: float = 0) -> np.ndarray:
        """(N, ...) -> (H, W, ...), with `empty` where no triangle lies."""
        width, height = self.size
        picture = np.full((height * width, *values.shape[1:]), empty, values.dtype)
        torch.from_numpy(picture).index_copy_(0, self.pixel.cpu(), torch.from_numpy(values))
        return picture.reshape(height, width, *values.shape[1:])


def front_facing(corners: np.ndarray) -> np.ndarray:
    """(F,) which of (F, 3, 2+) projected triangles show their outside."""
    a, b = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    return a[:, 0] * b[:, 1] < a[:, 1] * b[:, 0]


def rasterise(
    corners: np.ndarray,
    size: Size,
    drawn: np.ndarray | None = None,
    alpha_test: AlphaTest | None = None,
    device: torch.device | str = "cpu",
) -> Fragments:
    """The nearest triangle at each pixel centre.

    Args:
        corners: (F, 3, 3) x and y in pixels, and depth in metres towards the camera.
        drawn: (F,) which faces to draw; all by default.
        alpha_test: says which fragments are opaque, before the depth test.
    """
    width, height = size
    ids = np.arange(len(corners)) if drawn is None else np.flatnonzero(drawn)
    triangles = torch.as_tensor(corners.take(ids, axis=0), dtype=torch.float32, device=device)
    x, y, z = triangles.permute(2, 1, 0).contiguous()  # each (3, F)
    dx, dy = x[1:] - x[0], y[1:] - y[0]
    area = dx[0] * dy[1] - dx[1] * dy[0]
    # Each barycentric weight is linear in the pixel's offset from the first corner.
    slopes = torch.stack([dy[1], -dy[0], -dx[1], dx[0]]) / area
    top = (y.amin(0) - 0.5).ceil().clamp(0, height)
    rows = ((y.amax(0) - 0.5).ceil().clamp(0, height) - top) * (area.abs() > 1e-7)

    owner, row = _runs(top, rows)
    per_x, per_y = slopes.index_select(1, owner).split(2)  # each (2, R)
    origin = x[0].index_select(0, owner) - 0.5
    offset = per_y * (row + 0.5 - y[0].index_select(0, owner))
    # On a row, the three weights are positive between two crossings.
    slope = torch.cat([per_x, -per_x.sum(0, keepdim=True)])
    crossing = origin - (torch.cat([offset, 1 - offset.sum(0, keepdim=True)]) + 1e-4) / slope
    left = crossing.where(slope > 0, 0).amax(0).ceil().clamp(0, width)
    right = crossing.where(slope < 0, width).amin(0).floor().clamp(-1, width - 1)

    span, column = _runs(left, (right - left + 1).clamp(min=0))
    spans = torch.cat([per_x, offset, origin[None]]).index_select(1, span)
    weights = spans[2:4].addcmul(spans[:2], column - spans[4])  # (2, N)
    local = owner.index_select(0, span)
    pixel = (row.long() * width).index_select(0, span) + column.long()
    face = torch.as_tensor(ids, device=device).index_select(0, local)
    plane = torch.cat([z[:1], z[1:] - z[0]]).index_select(1, local)
    depth = plane[0] + plane[1] * weights[0] + plane[2] * weights[1]

    # One integer holds a fragment's depth and its number, so a single maximum finds the winner.
    key = ((depth * _DEPTH_STEPS).long() << 32) + torch.arange(len(face), device=device)
    if alpha_test is not None:
        opaque = alpha_test(Fragments(size, pixel, face, weights.T))
        key = key.where(torch.as_tensor(opaque, device=device), _EMPTY)
    nearest = key.new_full((height * width,), _EMPTY).scatter_reduce_(0, pixel, key, "amax")
    covered = (nearest > _EMPTY).nonzero()[:, 0]
    winner = nearest.index_select(0, covered) & 0xFFFFFFFF
    return Fragments(size, covered, face.index_select(0, winner), weights.index_select(1, winner).T)


def _runs(start: Tensor, length: Tensor) -> tuple[Tensor, Tensor]:
    """Spell out runs of whole numbers: each element's run, and its value."""
    length = length.long()
    run = torch.repeat_interleave(length)
    first = start.long() - length.cumsum(0) + length
    return run, (torch.arange(len(run), device=run.device) + first.index_select(0, run)).float()
