"""Where a chest and hips lie, so that no job bares them."""

import cv2
import numpy as np

from manikin.core.layout import Layout
from manikin.core.parsing import BARE, Label, Part, among
from manikin.core.pose import Joint

_ZONES = (("chest", 0.2, 0.38, 0.075), ("hips", 0.88, 1.15, 0.1), ("hips", 1.1, 1.25, 0.05))
"""From how far to how far along the line from the neck to the hips, and how many metres to either side of it."""
_CLEAVAGE = 0.035
_MOST = 0.3
_SPECK = 0.0002  # square metres


def _spine(layout: Layout) -> tuple[np.ndarray, np.ndarray] | None:
    """The neck, and the way from there to the hips. An end that is out of frame lies straight above or below."""
    pose, upright = layout.pose, np.array([0, 0.5 * layout.scale])
    neck, hips = (
        pose.points[joints][pose.known[joints]].mean(0) if pose.known[joints].any() else None
        for joints in ([Joint.NECK], [Joint.L_HIP, Joint.R_HIP])
    )
    if neck is None:
        return None if hips is None else (hips - upright, upright)
    return neck, upright if hips is None else hips - neck


def bared(layout: Layout, clothed: np.ndarray | None = None) -> list[str]:
    """Which of `chest` and `hips` the layout leaves bare. With a mask, only those that have skin where that is set."""
    if (spine := _spine(layout)) is None:
        return []
    (neck, down), found = spine, []
    across = np.array([down[1], -down[0]]) / (np.linalg.norm(down) + 1e-6) * layout.scale
    # A hand or an arm may lie in front, and hair and bags hide what is under them.
    shown = ~among(layout.parts, *range(Part.L_ARM, Part.L_LEG)) & ~among(
        layout.labels, Label.BACKGROUND, Label.HAIR, Label.BAG
    )
    skin = among(layout.labels, *BARE)
    new, speck = skin if clothed is None else skin & clothed, _SPECK * layout.scale**2
    for name, start, end, reach in _ZONES:
        inner, reach = (_CLEAVAGE, _CLEAVAGE + reach) if name == "chest" else (0, reach)
        for side in (-across, across):
            corners = [
                neck + along * down + aside * side
                for along, aside in ((start, inner), (start, reach), (end, reach), (end, inner))
            ]
            zone = shown & (cv2.fillPoly(np.zeros_like(layout.labels), [np.array(corners, np.int32)], 1) > 0)
            if (skin & zone).sum() > _MOST * zone.sum() + 2 * speck and (new & zone).sum() > speck:
                found.append(name)
    return list(dict.fromkeys(found))
