"""What one wearer's photos give to a mixed outfit."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from manikin.body.atlas import blur_atlas, read_atlas
from manikin.body.mesh import figure_mean
from manikin.body.overlay import Overlay
from manikin.body.person import Person
from manikin.body.rig import load_rig
from manikin.body.texture import paint, showing
from manikin.body.view import View
from manikin.body.wearer import Wearer
from manikin.core.parsing import CLOTH, Label, among
from manikin.imaging.ops import dilate, look_up, nearest, ramp


def soft(mask: np.ndarray, inset: float = 0) -> np.ndarray:
    """An atlas mask with a smooth border, which `inset`, up to 0.3, draws in by a few millimetres."""
    return ramp(blur_atlas(mask.astype(np.float32), 0.005), 0.3 + inset, 0.7 + inset)


@dataclass(frozen=True, eq=False)
class Share:
    wearer: Wearer
    labels: np.ndarray
    """(HEIGHT, WIDTH) the whole outfit's classes."""
    owned: np.ndarray
    """(HEIGHT, WIDTH) the texels that this wearer supplies."""

    def fill(self) -> np.ndarray:
        """The fine atlas. The classes run on past what is owned, so that no other colour seeps over a soft border."""
        wearer, labels = self.wearer, self.wearer.labels.copy()
        if self.owned.any():
            distance, closest = nearest(self.owned)
            labels = np.where(distance < 4, self.labels.take(closest), labels)
        doubtful = (blur_atlas(self._uncovered.astype(np.float32), 0.016) > 0.05) & among(labels, *CLOTH)
        observed = replace(wearer.observed, labels=wearer.observed.labels * ~doubtful)
        return paint(wearer.views, observed, labels, wearer.captured.texture.face_is_made_up)

    @cached_property
    def _uncovered(self) -> np.ndarray:
        """Cloth that hair or another garment lay over. Beside it, the photo has their misread rim and their shadow."""
        seen = self.wearer.observed.labels
        hidden = self.owned & among(self.labels, *CLOTH) & (seen != self.labels)
        return dilate(dilate(hidden & ~among(seen, Label.BACKGROUND, Label.SKIN), -2), 2)

    @cached_property
    def _classes(self) -> np.ndarray:
        return np.isin(np.arange(len(Label)), self.labels[self.owned])

    @cached_property
    def _vertices(self) -> np.ndarray:
        """(V,) from 0 to 1: where the figure wears just what the wearer did."""
        rig, observed = load_rig(), self.wearer.observed.labels
        same = soft(self.owned & ((observed == self.labels) | (observed == Label.BACKGROUND)), 0.2)
        corners, count = rig.faces.ravel(), len(rig.points)
        total = np.bincount(corners, read_atlas(same, rig.uv.reshape(-1, 2)), count)
        return total / np.bincount(corners, minlength=count).clip(1)

    def _view(self, view: View) -> View:
        places = view.drawing.points[:, :2].clip(0.5, np.subtract(view.drawing.size, 0.5))
        shares = self._vertices * self._classes.take(look_up(view.reading.labels, places))
        for _ in range(4):
            shares = figure_mean() @ shares
        return replace(view, bulge=view.bulge * shares[:, None].astype(np.float32))

    def _overlay(self, view: View) -> Overlay:
        overlay, reading = Overlay.of(view), view.reading
        foreign = dilate(reading.person & ~self._classes.take(reading.labels), 0.015 * view.scale)
        usable = (overlay.pins @ self._vertices > 0.8).reshape(overlay.alive.shape) & ~look_up(foreign, overlay.nodes)
        return replace(overlay, usable=overlay.usable & usable)

    def person(self, outlines: bool) -> Person:
        """The wearer, with photos that show only this share. A donor's `outlines` are another body's, and no use."""
        wearer, person = self.wearer, self.wearer.captured
        # Where skin is bared, the skin beside it fades in slowly, or the old hem and its shadow would show.
        bared = (self.labels == Label.SKIN) & among(wearer.labels, *CLOTH, Label.NECKWEAR)
        clear = ramp(blur_atlas((bared | self._uncovered).astype(np.float32), 0.016), 0.22, 0.03)
        shown = [
            np.dstack([maps[..., :3], clear * showing(seen) * soft(self.owned & (view.labels == self.labels), 0.2)])
            for view, maps, seen in zip(wearer.views, person.texture.shown, wearer.seen, strict=True)
        ]
        views, texture = (
            list(map(self._view, wearer.views)),
            replace(person.texture, shown=shown, owned=soft(self.owned)),
        )
        tidied = {before.reading: after.reading for before, after in zip(person.views, views, strict=True)}
        overlays = list(map(self._overlay, views)) if outlines else []
        return Person(person.figure, views, overlays, texture, [tidied[reading] for reading in person.readings])
