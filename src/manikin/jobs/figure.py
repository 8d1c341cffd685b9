"""Draw a person in a stance, with a model or by geometry alone."""

from dataclasses import dataclass
from itertools import zip_longest

import cv2
import numpy as np
from PIL import Image

from manikin.body.atlas import read_atlas
from manikin.body.fusion import Fusion, by_role, fuse
from manikin.body.head import features
from manikin.body.layers import lay_out
from manikin.body.person import Person
from manikin.body.warp import Warp
from manikin.core.parsing import Label
from manikin.imaging.ops import blur
from manikin.jobs.advice import advise
from manikin.jobs.result import Result
from manikin.umfuse.inputs import repeated, role_slots
from manikin.umfuse.model import UMFuse
from manikin.umfuse.render import render

_NEGLIGIBLE = 0.01
"""Of the figure. The networks run once for each photo, which such a sliver does not repay."""


def _face(person: Person, warp: Warp) -> np.ndarray:
    """(H, W) uint8: what the networks must leave alone. They would bend a profile, and paint over its features."""
    own = person.texture.labels == Label.FACE if person.texture.face_is_made_up else features()
    shown, scale = read_atlas(own.view(np.uint8), warp.uv, cv2.INTER_NEAREST), warp.stance.camera.scale
    return cv2.convertScaleAbs(blur(warp.surface.image(255 * shown), 0.008 * scale), alpha=3)


@dataclass(frozen=True, eq=False)
class Drawn:
    """The figure alone, at the canvas's scale."""

    warp: Warp
    fusion: Fusion
    photos: list[int]
    """The index, as the user gave them, of the photo behind each of the fusion's maps; then of any that were spared."""
    notes: tuple[str, ...]

    @staticmethod
    def of(person: Person, warp: Warp, model: UMFuse | None) -> "Drawn":
        chosen = warp.best_covered(UMFuse.slots)
        warp = chosen.best_covered(UMFuse.slots, _NEGLIGIBLE)
        layers, roles = lay_out(person, warp), list(warp.flows)
        if person.donors:
            layers, photos = by_role(layers, person, warp), list(range(len(roles)))
            slots = role_slots(roles)
        else:
            flows = dict.fromkeys(warp.every_flow + chosen.every_flow)
            photos = [person.readings.index(flow.view.reading) for flow in flows]
            slots = repeated(len(layers.photos), UMFuse.slots)
        if model:
            np.maximum(layers.evidence[..., 2], _face(person, warp), out=layers.evidence[..., 2])
        fusion = render(model, warp, layers, slots) if model else fuse(layers)
        own = fusion.retrieval[0] > 127 if person.donors else True  # a donor's garment has notes of its own
        notes = advise(person, warp, ((fusion.seen < 128) & own).take(warp.surface.pixel.numpy()), model is not None)
        return Drawn(
            warp, fusion.finished(tuple(np.ptp(warp.window.box, axis=0).tolist()), warp.coverage), photos, notes
        )

    def on(self, background: Image.Image) -> Result:
        """The figure laid on an RGB picture, or put into an empty RGBA one."""
        (left, top), (right, bottom) = self.warp.window.box.tolist()
        figure, solid = Image.fromarray(self.fusion.cutout), self.fusion.image[..., 3] > 127
        background.paste(figure, (left, top), figure if background.mode == "RGB" else None)
        margins = (top, background.height - bottom), (left, background.width - right)
        maps = zip_longest(self.photos, self.fusion.retrieval, fillvalue=np.uint8(0))
        weights = {int(number): np.pad(own * solid, margins) for number, own in maps}
        return Result(background, weights, np.pad(self.fusion.seen > 127, margins), self.notes)
