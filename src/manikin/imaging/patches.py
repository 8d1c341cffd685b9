"""Carry a background on into a hole, with patches from beside it (Wexler et al., 2007, searched as in PatchMatch)."""

import itertools

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from manikin.core.photo import size_of
from manikin.core.window import Window, whole
from manikin.imaging.backdrop import cleared
from manikin.imaging.ops import blur, dilate, look_up, nearest, ramp, sample, spread

_SIDE = 400  # of the finest copy that is searched
_HALF = 3
_BLOCK = 5  # pixels whose fine detail is taken in one piece
_PATCH = np.array(list(itertools.product(range(-_HALF, _HALF + 1), repeat=2)))
_NEIGHBOURS = np.array([[0, 1], [1, 0], [0, -1], [-1, 0]])
_DRIFT = np.array([6, 0.05])  # the cost of a pixel's way down, and across: a scene changes more with height
_ROUGHNESS = 6  # counted beside the colours, or smooth patches would always fit best


def _at(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """At (..., 2) rows and columns, with the edge carried on."""
    rows, columns = (places[..., axis].clip(0, values.shape[axis] - 1) for axis in (0, 1))
    return values.reshape(-1, *values.shape[2:]).take(rows * values.shape[1] + columns, axis=0)


def _voted(picture: np.ndarray, field: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """(N, C) for each pixel of the mask, the mean of what the patches over it would put there."""
    places = np.argwhere(mask)[:, None]
    return _at(picture, places + _at(field, places + _PATCH[::2])).mean(1)


def _search(picture: np.ndarray, clear: np.ndarray, trust: np.ndarray, near: np.ndarray, field: np.ndarray) -> None:
    """Better the (H, W, 2) `field` of ways to a like patch, for the patches `near` the hole.

    Only those centred on a `clear` pixel are taken, and pixels are compared as far as they have `trust`.
    """
    rng, cells, home = np.random.default_rng(0), np.argwhere(near), nearest(clear)[1]
    weights = _at(trust, cells[:, None] + _PATCH).repeat(picture.shape[2], 1)
    weights /= weights.sum(1, keepdims=True) + 1e-3
    own = _at(picture, cells[:, None] + _PATCH).reshape(weights.shape)
    patches = sliding_window_view(picture, (2 * _HALF + 1, 2 * _HALF + 1, picture.shape[2]))[:, :, 0]
    least, side = np.full(len(cells), np.inf), max(near.shape)

    def consider(ways: np.ndarray) -> None:
        ways = np.column_stack(np.divmod(_at(home, cells + ways), near.shape[1])) - cells
        gap = patches[tuple((cells + ways - _HALF).T)].reshape(own.shape) - own
        cost = np.einsum("np,np,np->n", gap, gap, weights) + np.abs(ways) @ _DRIFT * _SIDE / side
        field[tuple(cells[cost < least].T)] = ways[cost < least]
        np.minimum(least, cost, out=least)

    consider(field[near])
    for reach, step in ((0.5, 8), (0.15, 4), (0.04, 2), (0.01, 1)):
        consider(field[near] + rng.normal(0, reach * side * np.array([0.25, 1]), cells.shape).round().astype(int))
        for way in rng.permutation(_NEIGHBOURS)[:3]:
            consider(_at(field, cells + step * way))
    field[:] = field.reshape(-1, 2).take(nearest(near)[1], axis=0)


def _completed(image: np.ndarray, taken: np.ndarray, hole: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The picture with its hole softly filled, and the way from each pixel to its like. Both go from coarse to fine."""
    slope = np.hypot(*cv2.spatialGradient(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)), dtype=np.float32) / 8
    roughness = spread(cv2.merge([slope, slope]), (~dilate(taken, 1)).astype(np.float32))[..., 0]
    full = np.dstack([np.where(taken[..., None], cleared(image, taken), image), _ROUGHNESS * blur(roughness, 1.5)])
    field, picture = np.zeros((1, 1, 2), np.int32), full
    for level in range(int(np.clip(np.log2(nearest(~hole)[0].max() / _HALF), 0, 3)), -1, -1):
        size = np.maximum(np.array(size_of(image)) >> level, 1).tolist()
        gone, wanted = (cv2.resize(np.uint8(255) * m, size, interpolation=cv2.INTER_AREA) > 0 for m in (taken, hole))
        before, picture = (cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in (picture, full))
        picture[wanted], field = before[wanted], 2 * cv2.resize(field, size, interpolation=cv2.INTER_NEAREST)
        clear = cv2.erode((~gone).view(np.uint8), np.ones((2 * _HALF + 1,) * 2), borderValue=0) > 0
        for _ in range((1 + level) * clear.any()):
            picture[wanted] = _voted(picture, field, wanted)
            _search(picture, clear, np.where(wanted, np.float32(0.5), ~gone), dilate(wanted, _HALF), field)
    picture[hole] = _voted(picture, field, hole)
    # The patches take on the light of their new place, so that the hole has no outline and a wall's gradient runs on.
    rim, gap = dilate(hole, 2) & ~taken, np.zeros_like(picture)
    gap[rim] = picture[rim] - _voted(picture, field, rim)
    picture[hole] += spread(gap, rim.astype(np.float32))[hole]
    return picture[..., :3], field[..., ::-1].astype(np.float32)


def uncovered(image: np.ndarray, person: np.ndarray, where: np.ndarray) -> np.ndarray:
    """The picture with the background carried on into `where`, a part of the person."""
    window = Window.fitted(whole(size_of(image)), min(_SIDE, max(image.shape)))
    taken, hole = (window.cut(np.uint8(255) * mask, None) > 0 for mask in (person, where))
    result = image.copy()
    if (taken | hole).all() or not hole.any():
        return result
    soft, field = _completed(window.cut(image, None), taken | hole, hole)
    soft, points = blur(soft, 0.8), np.argwhere(where)[:, ::-1] + 0.5
    here, last = window.inward(points), np.subtract(window.size, 0.5)
    colours, (block, within) = sample(soft, here), np.divmod(here, _BLOCK)
    for corner in itertools.product((0, 1), repeat=2):  # blocks fade into one another
        ways = look_up(field, (_BLOCK * (block + corner)).clip(0.5, last)) / window.zoom
        there = (points + ways.round()).clip(0.5, np.subtract(size_of(image), 0.5))
        share = ramp(np.abs(within / _BLOCK - corner), 0.7, 0.3).prod(1) * ~look_up(person, there)
        colours += share[:, None] * (look_up(image, there) - sample(soft, window.inward(there)))
    result[where] = (colours + 0.5).clip(0, 255)
    return result
