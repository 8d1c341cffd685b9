"""Carry a background on into a hole, patch by patch from beside it."""

import cv2
import numpy as np

from manikin.core.photo import size_of
from manikin.core.window import Window, whole
from manikin.imaging.backdrop import cleared
from manikin.imaging.ops import blur, look_up, nearest, sample

_SIDE = 420  # of the copy that is searched
_HALF, _STRIDE = 9, 6
_ACROSS, _DOWN = 130, 14  # how far a patch is looked for. A scene changes more with height.
_VOTES = ((0, 0), (1.5, 0.5), (-1.5, -0.5), (-0.5, 1.5), (0.5, -1.5))


def _offsets(image: np.ndarray, taken: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """(H, W, 2) the way from each pixel to the one that takes its place. Patches are laid from the rim inwards."""
    margins, side = ((_HALF, _HALF),) * 2, 2 * _HALF + 1
    canvas, known = np.pad(image, (*margins, (0, 0)), "edge").astype(np.float32), np.pad(~taken, margins)
    whole_patch = cv2.erode((~taken).view(np.uint8), np.ones((side, side)), borderValue=0) > 0
    offsets, laid = np.zeros((*hole.shape, 2), np.float32), np.zeros_like(hole)
    near = cv2.dilate(hole.view(np.uint8), np.ones((_STRIDE + 1,) * 2))[::_STRIDE, ::_STRIDE]
    cells, depth = _STRIDE * np.argwhere(near), nearest(~taken)[0]
    for y, x in cells[np.argsort(depth[tuple(cells.T)], kind="stable")]:
        top, left, patch = max(y - _DOWN, 0), max(x - _ACROSS, 0), np.s_[y : y + side, x : x + side]
        allowed = whole_patch[top : y + _DOWN + 1, left : x + _ACROSS + 1]
        if not allowed.any():
            continue
        rows, columns = np.ogrid[top - y : top - y + len(allowed), left - x : left - x + allowed.shape[1]]
        around = canvas[top : top + len(allowed) + side - 1, left : left + allowed.shape[1] + side - 1]
        misfit = cv2.matchTemplate(around, canvas[patch], cv2.TM_SQDIFF, mask=known[patch].view(np.uint8))
        cost = np.where(allowed, misfit / (known[patch].sum() + 1) + 3 * np.abs(rows) + 0.4 * np.abs(columns), np.inf)
        row, column = np.unravel_index(cost.argmin(), cost.shape)
        inner = np.s_[_HALF - _STRIDE // 2 : _HALF + _STRIDE // 2 + 1, _HALF - _STRIDE // 2 : _HALF + _STRIDE // 2 + 1]
        fresh = ~known[patch][inner]
        canvas[patch][inner][fresh] = around[row : row + side, column : column + side][inner][fresh]
        known[patch][inner], laid[y, x], offsets[y, x] = True, True, (columns[0, column], rows[row, 0])
    return offsets.reshape(-1, 2).take(nearest(laid)[1], axis=0) if laid.any() else offsets


def uncovered(image: np.ndarray, person: np.ndarray, where: np.ndarray) -> np.ndarray:
    """The picture with the background carried on into `where`, a part of the person."""
    if person.all() or not where.any():
        return image.copy()
    window = Window.fitted(whole(size_of(image)), min(_SIDE, max(image.shape)))
    taken, hole = (window.cut(np.uint8(255) * mask, None) > 0 for mask in (person, where))
    small, points = window.cut(image, None), np.argwhere(where)[:, ::-1] + 0.5
    offsets = np.zeros((*hole.shape, 2), np.float32) if taken.all() else _offsets(small, taken, hole)
    # A patch brings its detail, and takes on the light of its new place, so a wall's gradient runs on.
    light, colours = blur(cleared(small, taken).astype(np.float32), 12), []
    for vote in _VOTES:
        here = window.inward(points)
        there = (
            points + (look_up(offsets, (here + vote).clip(0.5, np.subtract(window.size, 0.5))) / window.zoom).round()
        )
        there = there.clip(0.5, np.subtract(size_of(image), 0.5))
        detail = (look_up(image, there) - sample(light, window.inward(there))) * ~look_up(person, there)[:, None]
        colours.append(sample(light, here) + detail)
    result = image.copy()
    result[where] = (np.mean(colours, 0) + 0.5).clip(0, 255)
    return result
