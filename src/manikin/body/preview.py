"""A pose shown on the plain figure."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from manikin.body.camera import Camera
from manikin.body.postures import POSTURES, posture_turns
from manikin.body.raster import rasterise
from manikin.body.rig import SHAPES, load_rig, vertex_normals


def draw_figure(turns: np.ndarray) -> np.ndarray:
    """(384, 256, 3) a wooden manikin with its bones turned so."""
    rig = load_rig()
    points = rig.posed(np.zeros(len(SHAPES)), turns)
    corners = Camera(320, np.array([256, 420])).project(points)[rig.faces]
    fragments = rasterise(corners, (512, 768), ~rig.on_skirt)
    lit = fragments.interpolate(vertex_normals(points, rig.faces)[rig.faces]) @ [-0.3, 0.4, 0.85]
    colours = (0.45 + 0.55 * lit.clip(0, 1))[:, None] * [226, 190, 146]
    return cv2.resize(fragments.image(colours.astype(np.uint8), 255), (256, 384), interpolation=cv2.INTER_AREA)


def draw_posture(name: str) -> Image.Image:
    image = Image.fromarray(draw_figure(posture_turns(load_rig(), POSTURES[name])))
    ImageDraw.Draw(image).text((128, 378), name, "black", ImageFont.load_default(18), "ms")
    return image
