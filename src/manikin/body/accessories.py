"""What stands too far off the figure for its mesh, and is painted into a layout's classes instead."""

import cv2
import numpy as np

from manikin.core.layout import Layout
from manikin.core.parsing import Label, Part, among
from manikin.core.pose import Joint

_EARS = [Joint.L_EAR, Joint.R_EAR]


def with_ears(layout: Layout) -> np.ndarray:
    """The classes, with ears that stand off a head seen from the front or from behind."""
    points, scale, ears = layout.pose.points, layout.scale, np.zeros_like(layout.labels)
    across = (points[Joint.L_EAR] - points[Joint.R_EAR]) / scale
    if abs(across[0]) < 0.1:
        return layout.labels
    roll = np.degrees(np.arctan(across[1] / across[0]))
    for ear, side in zip(points[_EARS], (1, -1), strict=True):
        centre, splay = ear + np.array([0, 0.005 * scale]), 12 * side * np.sign(across[0])
        cv2.ellipse(ears, (centre.tolist(), (0.022 * scale, 0.052 * scale), roll + splay), 1, -1)
    shown = (ears > 0) & among(layout.labels, Label.BACKGROUND, Label.HAIR, Label.SKIN)
    return np.where(shown, np.uint8(Label.FACE if across[0] > 0 else Label.SKIN), layout.labels)


def with_hat(layout: Layout, brim: float) -> np.ndarray:
    """The classes, with a crown, and a brim that stands `brim` metres off it and dips behind the head."""
    points, labels = layout.pose.points, layout.labels
    eyes, ears = points[[Joint.L_EYE, Joint.R_EYE]].mean(0), points[_EARS]
    across, tilt = (ears[0] - ears[1]) / layout.scale
    slope = tilt * across / (across**2 + 0.003)  # none in profile
    x, y = (np.indices(labels.shape)[::-1].T - (0.8 * ears[:, 0].mean() + 0.2 * eyes[0], eyes[1])).T / layout.scale
    side, rise = np.abs(x + slope * y), slope * x - y - 0.04
    crown = (rise >= 0) & (side < np.interp(rise, [0, 0.085, 0.1, 0.103], [0.097, 0.085, 0.05, 0]))
    rim = (np.hypot(side / (0.095 + brim), rise / 0.03) < 1) & ((rise >= 0) | (labels == Label.BACKGROUND))
    arms = among(layout.parts, *range(Part.L_ARM, Part.L_LEG)) & (labels > 0)
    return np.where((crown | rim) & ~arms, np.uint8(Label.HEADWEAR), labels)


def with_hood(layout: Layout) -> np.ndarray:
    """The classes, with the top's hood behind the neck."""
    points, scale = layout.pose.points, layout.scale
    ears, hood = points[_EARS].mean(0), np.zeros_like(layout.labels)
    centre = 0.62 * points[Joint.NECK] + 0.38 * ears + (0.6, 0) * (ears - points[Joint.NOSE])
    shoulders = points[Joint.L_SHOULDER, 0] - points[Joint.R_SHOULDER, 0]
    cv2.ellipse(hood, (centre.tolist(), (0.15 * scale + 0.28 * abs(shoulders), 0.13 * scale), 0), 1, -1)
    under = [Label.BACKGROUND, *[Label.SKIN] * bool(shoulders < -0.1 * scale)]  # from behind, it hides the neck
    return np.where((hood > 0) & among(layout.labels, *under), np.uint8(Label.TOP), layout.labels)


def with_bag(layout: Layout) -> np.ndarray:
    """The classes, with a bag that hangs from the lower hand."""
    labels, hands = layout.labels.copy(), layout.pose.points[[Joint.L_KNUCKLE, Joint.R_KNUCKLE]]
    hand, bag = hands[hands[:, 1].argmax()], np.zeros_like(labels)
    body, handle = [(-0.11, 0.12), (0.11, 0.12), (0.135, 0.33), (-0.135, 0.33)], [(-0.05, 0.12), (0, 0), (0.05, 0.12)]
    cv2.fillPoly(bag, [(hand + layout.scale * np.array(body)).astype(np.int32)], 1)
    cv2.polylines(
        bag, [(hand + layout.scale * np.array(handle)).astype(np.int32)], False, 1, int(0.01 * layout.scale) + 1
    )
    labels[bag > 0] = Label.BAG
    return labels
