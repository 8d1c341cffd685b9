"""OpenPose's picture of a pose."""

import colorsys

import cv2
import numpy as np

from manikin.core.photo import size_of
from manikin.core.pose import OPENPOSE_JOINTS, Pose, Size, several_in
from manikin.imaging.ops import dilate

LIMBS = [
    (1, 2), (1, 5), (2, 3), (3, 4), (5, 6), (6, 7), (1, 8), (8, 9), (9, 10), (1, 11), (11, 12), (12, 13),
    (1, 0), (0, 14), (14, 16), (0, 15), (15, 17),
]  # fmt: skip
COLOURS = np.array([colorsys.hsv_to_rgb(joint / OPENPOSE_JOINTS, 1, 255) for joint in range(OPENPOSE_JOINTS)]).round()
_BITS = 4  # of a coordinate's fraction


def draw_skeleton(pose: Pose, size: Size, radius: float = 4) -> np.ndarray:
    """(H, W, 3) on black, as ControlNet's tools draw it."""
    picture, known = np.zeros((size[1], size[0], 3), np.uint8), pose.known
    points = ((pose.points - 0.5).clip(-30000, 30000) * 2**_BITS).round().astype(int).tolist()
    for (start, end), colour in zip(LIMBS, 0.6 * COLOURS, strict=False):
        if known[start] and known[end]:
            cv2.line(picture, points[start], points[end], colour.tolist(), max(round(2 * radius), 1), shift=_BITS)
    for joint in np.flatnonzero(known[:OPENPOSE_JOINTS]):
        cv2.circle(picture, points[joint], round(radius * 2**_BITS), COLOURS[joint].tolist(), -1, shift=_BITS)
    return picture


def is_skeleton(pixels: np.ndarray) -> bool:
    """Whether a picture is black but for thin strokes of pure colour, and perhaps a face's white dots."""
    brightest, darkest = pixels.max(2), pixels.min(2)
    lit = brightest > 90
    coloured = lit & (darkest < 0.25 * brightest)
    return bool((brightest < 24).mean() > 0.6 and lit.any() and coloured.sum() > 0.6 * lit.sum())


def _discs(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of the 18 colours, the centre of the disc that has it at full brightness, and whether there is one."""
    y, x = np.nonzero(pixels.max(2) > 190)
    gaps = np.abs(pixels[y, x, None] - COLOURS).max(2)
    colour = np.full(pixels.shape[:2], -1, np.int8)
    colour[y, x] = np.where(gaps.min(1) < 42, gaps.argmin(1), -1)
    centres, found = np.zeros((OPENPOSE_JOINTS, 2)), np.zeros(OPENPOSE_JOINTS)
    limbs = cv2.distanceTransform(((pixels.max(2) > 90) & (colour < 0)).view(np.uint8), cv2.DIST_L2, 3)
    for index in np.unique(colour[colour >= 0]):
        # A hand's fingers are drawn in the same colours, but thinner; and its dots are not at the end of a limb.
        depth = cv2.distanceTransform((colour == index).view(np.uint8), cv2.DIST_L2, 3)
        count, _, stats, middles = cv2.connectedComponentsWithStats((depth > 0.6 * depth.max()).view(np.uint8))
        attached = cv2.dilate(limbs, np.ones((4 * int(depth.max()) + 5,) * 2))
        scores = [
            attached[tuple(middles[piece, ::-1].round().astype(int))] * stats[piece, cv2.CC_STAT_AREA] ** 0.5
            for piece in range(1, count)
        ]
        centres[index], found[index] = middles[1 + np.argmax(scores)] + 0.5, depth.max() * (max(scores) > 0)
    return centres, found > 0.5 * np.median(found[found > 0]) if found.any() else found > 0


def _fit(pixels: np.ndarray, points: np.ndarray, known: np.ndarray) -> int:
    """How many limbs have something drawn along them."""
    lit = cv2.dilate((pixels.max(2) > 60).view(np.uint8), np.ones((3, 3)))
    along = (np.linspace(points[a], points[b], 12).astype(int) for a, b in LIMBS if known[a] and known[b])
    return sum(1 if lit[line[:, 1], line[:, 0]].all() else -1 for line in along)


def read_skeleton(pixels: np.ndarray, name: str) -> Pose:
    """The pose of the largest skeleton, in ControlNet's colours or OpenPose's own, which are one joint on."""
    lit = dilate(pixels.max(2) > 60, 0.01 * max(pixels.shape))
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(lit.view(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    pixels = pixels * (pieces == 1 + areas.argmax())[..., None]
    centres, found = _discs(pixels)
    readings = [(np.roll(centres, shift, 0), np.roll(found, shift)) for shift in (0, 1)]
    points, known = max(readings, key=lambda reading: _fit(pixels, *reading))
    return Pose(
        points, 1.0 * known, size_of(pixels), notes=(several_in(name),) * int((areas > 0.3 * areas.max()).sum() > 1)
    )
