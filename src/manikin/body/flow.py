"""Flow and visibility: where each pixel of a new pose lies in a photo, and whether the photo shows it."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from manikin.body.raster import Fragments
from manikin.body.rig import LANDMARKS, Bone, face_share, load_rig
from manikin.body.view import View
from manikin.core.parsing import Part
from manikin.core.pose import Joint
from manikin.imaging.ops import dilate, look_up, ramp


@dataclass(frozen=True, eq=False)
class Flow:
    """One photo's share of a new pose, at N pixels: those of the mesh in order, then any beyond it."""

    view: View
    pixel: np.ndarray  # (N,) y * width + x
    source: np.ndarray  # (N, 2) in the reading's maps
    visible: np.ndarray  # (N,) 0 to 1
    merit: np.ndarray  # (N,) how good a view this is, among those that show the pixel
    calm: np.ndarray  # (N,) 0 to 1: how far the photo's own outline holds here
    tint: np.ndarray  # (N, 3) colour to add

    @staticmethod
    def along_mesh(view: View, surface: Fragments, normals: np.ndarray, alike: np.ndarray, shown: np.ndarray) -> "Flow":
        """The flow of a figure with these (V, 3) `normals`, whose bones are (B,) `alike` to the photo's.

        `shown` is the photo's `Texture.shown` at the pixels of the `surface`.
        """
        rig = load_rig()
        fussy = 0.2 * (rig.part == Part.HEAD)  # the completed head is better than a stretched one
        sharp = ramp(view.facing / np.abs(normals[:, 2]).clip(0.35), 0.28 + fussy, 0.6 + fussy)
        # Once the head turns, the completed cheeks serve better; and a profile tells nothing of the face.
        own_features = face_share() * (rig.surface[:, 1] > 0.9) * view.shows_face * ramp(alike[Bone.HEAD], 0.4, 0.6)
        sharp *= 1 - _cheeks() * (1 - own_features) * ramp(alike[Bone.HEAD], 0.88, 0.75)
        merit = (view.facing.clip(0) + 0.1) * np.exp(1.5 * rig.weights @ alike)
        # Prints lie on the chest and the back, so a side view must not cut into them.
        merit[rig.part == Part.TORSO] *= 0.25 + abs(view.stance.turns[Bone.CHEST, 2, 2])
        mesh = surface.interpolate(np.column_stack([view.drawing.points[:, :2], sharp, merit])[rig.faces])
        calm = np.zeros(len(mesh), np.float32)
        return Flow(view, surface.pixel.numpy(), mesh[:, :2], mesh[:, 2] * shown[:, 3], mesh[:, 3], calm, shown[:, :3])

    def with_overlay(self, fragments: Fragments, overlay: np.ndarray, allowed: np.ndarray | float) -> "Flow":
        """Joined to an (N, 4) overlay, which counts beyond the mesh, and on it where `allowed` and the two agree."""
        place = fragments.image(np.arange(len(overlay), dtype=np.int32), -1).take(self.pixel)
        laid = np.pad(overlay, ((0, 1), (0, 0))).take(place, axis=0)  # -1 picks a row that is not calm
        gap, scale = laid[:, :2] - self.source, self.view.scale
        calm = allowed * laid[:, 2] * ramp(np.sqrt(gap[:, 0] ** 2 + gap[:, 1] ** 2), 0.03 * scale, 0.015 * scale)
        loose = np.flatnonzero(laid[:, 3] > 0)  # it lies over the mesh, and cuts nothing from it
        calm[loose] = (laid[loose, 2] > 0.1) & look_up(dilate(self.view.reading.person, -1), laid[loose, :2])
        beyond = np.ones(len(overlay) + 1, bool)
        beyond[place] = False
        extra = overlay[beyond[:-1]]
        return Flow(
            self.view,
            np.concatenate([self.pixel, fragments.pixel.numpy()[beyond[:-1]]]),
            np.concatenate([self.source + calm[:, None] * gap, extra[:, :2]]),
            np.concatenate([np.maximum(self.visible, calm), extra[:, 2]]),
            np.concatenate([self.merit + 8 * calm, 8 * extra[:, 2]]),
            np.concatenate([calm, extra[:, 2]]),
            np.pad(self.tint * (1 - calm[:, None]), ((0, len(extra)), (0, 0))),
        )


@cache
def _cheeks() -> np.ndarray:
    """(V,) 1 on the front of the head, from the brows to the jaw."""
    rig = load_rig()
    rise = rig.points[:, 1] - rig.points[LANDMARKS][Joint.L_EYE, 1]
    return (rig.weights[:, Bone.HEAD] * ramp(rig.surface[:, 1], 0, 0.25) * ramp(rise, 0.04, 0.02)).astype(np.float32)
