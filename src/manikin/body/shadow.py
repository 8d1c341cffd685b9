"""The soft shadow that sets a figure on the floor."""

import numpy as np
from PIL import Image, ImageChops

from manikin.body.rig import load_rig
from manikin.core.parsing import Part

_DARKNESS = 0.25


def figure_feet(projected: np.ndarray) -> list[np.ndarray]:
    return [projected[load_rig().part == part, :2] for part in (Part.L_FOOT, Part.R_FOOT)]


def cast_shadow(background: Image.Image, feet: list[np.ndarray], scale: float) -> None:
    """Darken an RGB picture under the (N, 2) points of each foot, the less the higher that foot is."""
    floor = max((foot[:, 1].max() for foot in feet), default=0)
    for foot in feet:
        sole = foot[:, 1].max()
        centre = np.array([foot[:, 0].mean(), sole - 0.008 * scale])
        radii = np.array([0.45 * np.ptp(foot[:, 0]) + 0.02 * scale, 0.013 * scale])
        left, top, right, bottom = (
            (centre + np.outer([-2.5, 2.5], radii)).clip(0, background.size).astype(int).ravel().tolist()
        )
        x, y = (np.arange(left, right) - centre[0]) / radii[0], (np.arange(top, bottom) - centre[1]) / radii[1]
        shade = _DARKNESS * np.exp(-(x**2) - y[:, None] ** 2 - ((floor - sole) / (0.1 * scale)) ** 2)
        light = Image.fromarray((255.5 - 255 * shade).astype(np.uint8)).convert("RGB")
        background.paste(ImageChops.multiply(background.crop((left, top, right, bottom)), light), (left, top))
