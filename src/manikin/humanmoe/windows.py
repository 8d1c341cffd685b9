"""Which classes each expert draws, and through which window it sees the person."""

import cv2
import numpy as np

from manikin.core.layout import Layout
from manikin.core.parsing import Label, Part, among
from manikin.core.window import Box, Window, mask_box
from manikin.humanmoe.config import Component, DiffuserConfig, Duty
from manikin.humanmoe.guide import EYES
from manikin.imaging.ops import dilate

CLASSES: dict[Component, tuple[Label, ...]] = {
    "face": (Label.FACE, Label.HAIR, Label.EYEGLASS),
    "hands": (Label.SKIN, Label.RING, Label.WRISTWEAR),
    "upper": (Label.TOP, Label.OUTER, Label.DRESS, Label.ROMPERS, Label.TIE),
    "lower": (Label.SKIRT, Label.PANTS, Label.LEGGINGS, Label.BELT),
}
_SMALLEST = 0.0015  # square metres
_MARGIN = 0.03  # metres


def _largest(mask: np.ndarray, scale: float) -> list[Box]:
    """The box of the largest blob, if that is of any size. Pieces within 3 cm of one another are one."""
    if mask.sum() < _SMALLEST * scale**2:
        return []
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(dilate(mask, 0.027 * scale).view(np.uint8))
    return [mask_box(mask & (pieces == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()))]


def find(component: Component, layout: Layout) -> list[Box]:
    """A box for each run of the expert: none if the part is not there, and two for two hands."""
    labels, pose = layout.labels, layout.pose
    if component == "hands":
        masks = [among(labels, *CLASSES["hands"]) & (layout.parts == hand) for hand in (Part.R_HAND, Part.L_HAND)]
    else:
        masks = [among(labels, *((Label.FACE, Label.EYEGLASS) if component == "face" else CLASSES[component]))]
    boxes = [box for mask in masks for box in _largest(mask, layout.scale)]
    if component == "face" and boxes:  # eyes always lie at one place in the window
        centre = (
            pose.points[EYES].mean(0) + np.array([0, 0.01 * layout.scale])
            if pose.known[EYES].all()
            else boxes[0].mean(0)
        )
        return [np.stack([centre, centre])]
    return boxes


def windows(boxes: list[Box], scale: float, duty: Duty, config: DiffuserConfig) -> list[Window]:
    """Windows of one size, centred on boxes of a picture that has this `scale`.

    The paper's have the size trained on, and shrink what is too large. A guided model's grow, but for the face's.
    """
    zoom, size = config.scale(duty) / scale, np.array(config.size)
    spans = [np.ptp(box, axis=0) + 2 * _MARGIN * scale for box in boxes]
    if config.guided and duty != "face":
        size = config.stride * np.ceil(np.max(spans, 0) * zoom / config.stride).astype(int).clip(2)
    halves = (size / min(zoom, *size / span) / 2 for span in spans)
    return [
        Window(box.mean(0) + np.stack([-half, half]), (int(size[0]), int(size[1])))
        for box, half in zip(boxes, halves, strict=True)
    ]
