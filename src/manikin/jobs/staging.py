"""Where the figure stands in the result, and how large that is."""

import numpy as np

from manikin.body.camera import Camera, flatten
from manikin.body.rig import LANDMARKS, load_rig
from manikin.core.parsing import Part
from manikin.core.pose import Joint, Size
from manikin.jobs.checks import Framing


def frame(points: np.ndarray, framing: Framing, size: Size) -> Camera:
    """The camera that shows the whole figure, or all of it down to the thighs, with a margin."""
    flat = flatten(points)
    body = flat[load_rig().part != Part.SKIRT]
    top, bottom = body[:, 1].min(), body[:, 1].max()
    if framing == "upper":
        bottom = flat[LANDMARKS][[Joint.L_HIP, Joint.R_HIP], 1].mean() + 0.2
    left, right = np.sort(body[body[:, 1] <= bottom, 0])[[0, -1]]
    below = 0.04 if framing == "full" else 0
    scale = min((0.95 - below) * size[1] / (bottom - top), 0.92 * size[0] / (right - left))
    spare = (0.95 - below) * size[1] - scale * (bottom - top)
    floor = (1 - below) * size[1] - spare / 2 * (framing == "full")
    return Camera(float(scale), np.array([size[0] / 2 - scale * (left + right) / 2, floor - scale * bottom]))


def fitting(canvas: Size, size: Size) -> tuple[float, np.ndarray]:
    """The zoom and the shift that put all of `canvas` in the middle of a picture of `size`."""
    zoom = float(np.divide(size, canvas).min())
    return zoom, (np.array(size) - zoom * np.array(canvas)) / 2


def letterbox(camera: Camera, canvas: Size, size: Size) -> Camera:
    return camera.zoomed(*fitting(canvas, size))
