"""One photo with the figure laid over it: what it shows of each point of the surface."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

from manikin.body.atlas import PART, load_atlas
from manikin.body.fit import Figure
from manikin.body.mesh import smooth_normals
from manikin.body.outline import CORE, EMPTY, GROUP, Drawing, pixel_groups, snap, vertex_groups
from manikin.body.rig import Bone, blend_turns, load_rig, rotate
from manikin.body.solver import Stance
from manikin.core.parsing import DRAPED, LEGWEAR, Label, Part, among
from manikin.core.pose import Joint
from manikin.core.reading import Reading
from manikin.imaging.ops import dilate, look_up
from manikin.imaging.strays import claimed, strays

HELD = (Label.SKIN, Label.GLOVES, Label.RING, Label.WRISTWEAR)


def _possible() -> np.ndarray:
    """(Part, Label) what each part can wear. Anything else in front of it belongs to something else."""
    table = np.ones((len(Part), len(Label)), bool)
    table[:, [Label.BACKGROUND, Label.BAG]] = False
    table[Part.TORSO :, [Label.FACE, Label.HEADWEAR, Label.EYEGLASS, Label.EARRINGS]] = False
    table[: Part.L_LEG, [Label.FOOTWEAR, Label.SOCKS]] = False
    table[Part.L_ARM :, Label.HAIR] = False
    table[np.ix_([Part.TORSO, *range(Part.L_LEG, len(Part))], HELD[1:])] = False
    table[np.ix_([Part.L_ARM, Part.R_ARM], [Label.PANTS, Label.SKIRT, Label.LEGGINGS, Label.BELT])] = False
    table[[Part.L_HAND, Part.R_HAND]] = np.isin(np.arange(len(Label)), HELD)
    table[[Part.L_FOOT, Part.R_FOOT]] = np.isin(np.arange(len(Label)), LEGWEAR)
    return table


@dataclass(frozen=True, eq=False)
class View:
    """Pixel coordinates are those of the reading's maps."""

    reading: Reading
    stance: Stance
    figure: Figure
    drawing: Drawing
    """The figure, snapped to the photo's outline."""
    facing: np.ndarray
    """(V,) the cosine between each vertex's normal and the way to the camera."""
    bulge: np.ndarray
    """(V, 3) the shift at rest that does the snapping."""

    @staticmethod
    def of(reading: Reading, figure: Figure, stance: Stance) -> "View":
        rig, scale = load_rig(), stance.camera.scale
        points = rig.posed(figure.shape, stance.turns)
        shift = snap(figure.drawing(stance, reading), pixel_groups(reading), scale)
        moved = stance.camera.unproject(stance.camera.project(points) + np.pad(shift, ((0, 0), (0, 1))))
        bulge = rotate(np.linalg.inv(blend_turns(rig.weights, stance.turns)), moved - points)
        drawing = Drawing(stance.camera.project(moved), figure.drawn(), reading.window.size)
        return View(reading, stance, figure, drawing, smooth_normals(points)[:, 2], bulge)

    @property
    def scale(self) -> float:
        return self.stance.camera.scale

    @property
    def in_photo(self) -> Stance:
        """The stance in the photo's own pixels."""
        window = self.reading.window
        return Stance(self.stance.turns, self.stance.camera.zoomed(1 / window.zoom[1], window.box[0]))

    @property
    def shows_face(self) -> bool:
        """Whether the face is turned far enough to the camera to be seen from other sides too."""
        return bool(self.stance.turns[Bone.HEAD, 2, 2] > 0.72)

    @cached_property
    def colours(self) -> np.ndarray:
        """(h, w, 3) the photo at the size of the maps."""
        return cv2.cvtColor(cv2.resize(self.cutout_within(self.drawing.size), self.drawing.size), cv2.COLOR_RGBA2RGB)

    @cached_property
    def texels(self) -> np.ndarray:
        """(HEIGHT, WIDTH, 4) each texel's x, y, depth and facing in this photo."""
        return load_atlas().of(np.column_stack([self.drawing.points, self.facing]))

    @cached_property
    def labels(self) -> np.ndarray:
        """(HEIGHT, WIDTH) the class at each texel's place, whether or not the texel is what lies there."""
        return look_up(self.reading.labels * self.reading.person, self.texels[..., :2])

    @cached_property
    def clean(self) -> np.ndarray:
        """(h, w) the groups that each pixel surely shows: not near an outline, a bag or another limb."""
        reading, drawn = self.reading, self.drawing.buffers[1]
        read, margin = GROUP.take(reading.parts), 0.012 * self.scale
        shoulder = (drawn & CORE > 0) & (drawn != CORE)
        arms = ((read != CORE) & reading.person | (drawn != CORE) & (drawn != EMPTY)) & ~shoulder
        # A hand that was read as trunk still gives itself away as skin near an arm.
        arms |= among(reading.labels, *HELD) & reading.person & (drawn == CORE) & self._near_hands(0.06)
        clean = CORE * ~dilate(arms, margin)
        for arm in np.unique(GROUP[GROUP != CORE]):
            clean |= arm * dilate((read == arm) | shoulder | ~reading.person, -margin / 3)
        free = dilate(reading.person, -max(1, 0.004 * self.scale)) & ~dilate(
            (reading.labels == Label.BAG) & reading.person, margin
        )
        hanging, skin = (among(reading.labels, *classes) & reading.person for classes in (DRAPED, [Label.SKIN]))
        lining = claimed(self.colours, hanging, skin & (reading.parts >= Part.L_LEG), 0.1 * self.scale)
        clean = (clean * free * ~dilate(lining, margin)).astype(np.uint8)
        return clean * ~dilate(strays(self.colours, reading.labels, clean, 0.022 * self.scale), 1)

    def _near_hands(self, metres: float) -> np.ndarray:
        """(h, w) near a hand, but for bare legs and necks, which a hand cannot stain."""
        reading = self.reading
        hands = among(reading.parts, Part.L_HAND, Part.R_HAND) & reading.person
        return dilate(hands, metres * self.scale) & ~among(reading.parts, Part.HEAD, Part.L_LEG, Part.R_LEG)

    @cached_property
    def seen(self) -> np.ndarray:
        """(HEIGHT, WIDTH) which texels this photo shows."""
        atlas, rig, texels = load_atlas(), load_rig(), self.texels
        bare = self.drawing.drawn & ~rig.on_skirt
        depth = (Drawing(self.drawing.points, bare, self.drawing.size) if self.figure.hem else self.drawing).buffers[0]
        unhidden = (texels[..., 2] > look_up(depth, texels[..., :2]) - 0.035) | (PART == Part.SKIRT)
        shoulder = atlas.of(vertex_groups() != GROUP[rig.part]) > 0.5
        own = look_up(self.clean, texels[..., :2]) & (GROUP.take(PART) | np.uint8(CORE) * shoulder) > 0
        possible = _possible()[PART, self.labels]
        legs = among(PART, Part.L_LEG, Part.R_LEG) & (atlas.above(Joint.L_HIP) < -0.12)
        possible &= ~(legs & among(self.labels, *DRAPED))
        # A hand often holds something that is read as cloth, and lies in front of the sleeve or trunk.
        by_hand = look_up(self._near_hands(0.035), texels[..., :2])
        possible &= ~by_hand | (PART == Part.HEAD) | (GROUP.take(PART) != CORE) & (atlas.of(rig.surface[:, 0]) > 0.7)
        return unhidden & own & possible & (texels[..., 3] > 0.05)

    def cutout_within(self, size: ArrayLike) -> np.ndarray:
        """The photo's cutout, scaled to `size` if it is any finer."""
        cutout, (width, height) = self.reading.cutout, np.ceil(size).astype(int).tolist()
        return cutout if height >= len(cutout) else cv2.resize(cutout, (width, height), interpolation=cv2.INTER_AREA)
