"""Draw a person in a stance, with a model or by geometry alone."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from manikin.body.fusion import Fusion, by_role, fuse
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


@dataclass(frozen=True, eq=False)
class Drawn:
    """The figure alone, at the canvas's scale."""

    warp: Warp
    fusion: Fusion
    photos: list[int]
    """The index, as the user gave them, of the photo behind each of the fusion's maps."""
    notes: tuple[str, ...]

    @staticmethod
    def of(person: Person, warp: Warp, model: UMFuse | None) -> "Drawn":
        warp = warp.best_covered(UMFuse.slots)
        layers, roles = lay_out(person, warp), list(warp.flows)
        if person.donors:
            layers, photos = by_role(layers, person, warp), list(range(len(roles)))
            slots = role_slots(roles)
        else:
            photos = [person.readings.index(flow.view.reading) for flow in warp.every_flow]
            slots = repeated(len(photos), UMFuse.slots)
        if model and person.texture.face_is_made_up:  # or UMFuse would paint a second face over the expert's
            face = blur(np.uint8(255) * (layers.places[..., 3] == Label.FACE), 0.004 * warp.stance.camera.scale)
            np.maximum(layers.evidence[..., 2], face, out=layers.evidence[..., 2])
        fusion = render(model, warp, layers, slots) if model else fuse(layers)
        own = fusion.retrieval[0] > 127 if person.donors else True  # a donor's garment has notes of its own
        notes = advise(person, warp, ((fusion.seen < 128) & own).take(warp.surface.pixel.numpy()), model is not None)
        return Drawn(warp, fusion.finished(tuple(np.ptp(warp.window.box, axis=0).tolist())), photos, notes)

    def on(self, background: Image.Image) -> Result:
        """The figure laid on an RGB picture, or put into an empty RGBA one."""
        (left, top), (right, bottom) = self.warp.window.box.tolist()
        figure, solid = Image.fromarray(self.fusion.cutout), self.fusion.image[..., 3] > 127
        background.paste(figure, (left, top), figure if background.mode == "RGB" else None)
        margins = (top, background.height - bottom), (left, background.width - right)
        weights = {n: np.pad(own * solid, margins) for n, own in zip(self.photos, self.fusion.retrieval, strict=True)}
        return Result(background, weights, np.pad(self.fusion.seen > 127, margins), self.notes)
