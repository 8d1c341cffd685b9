"""The figure drawn without its looks, as a layout."""

import cv2
import numpy as np

from manikin.body.atlas import read_atlas
from manikin.body.fit import Figure
from manikin.body.rig import LANDMARKS, load_rig
from manikin.body.solver import Stance
from manikin.body.warp import figure_fragments
from manikin.core.layout import Layout, pack_surface
from manikin.core.parsing import CLOTH, Label, Part, among
from manikin.core.pose import Joint, Pose, Size
from manikin.imaging.borders import rounded
from manikin.imaging.noise import smooth_noise
from manikin.imaging.ops import blur, dilate, displace, nearest, ramp

_STANDS_OFF = np.zeros(len(Label), np.float32)
"""Metres by which each class widens the figure's outline, which gives a cuff or a hem its step."""
_STANDS_OFF[[*CLOTH, Label.NECKWEAR, Label.HEADWEAR, Label.FOOTWEAR]] = 0.005
_STANDS_OFF[[Label.OUTER, Label.HAIR, Label.LEGGINGS]] = 0.008, 0.005, 0


def draw_dummy(figure: Figure, alpha: np.ndarray, classes: np.ndarray, stance: Stance, size: Size) -> Layout:
    """`alpha` and `classes` are maps over the atlas."""
    rig = load_rig()
    projected = stance.project(rig, figure.shape)
    fragments = figure_fragments(figure, alpha, projected, size)
    labels = fragments.image(read_atlas(classes, fragments.interpolate(rig.uv), cv2.INTER_NEAREST))
    packed = pack_surface(fragments.flat(rig.part[rig.faces[:, 0]]), fragments.interpolate(rig.surface[rig.faces]))
    surface, depth = fragments.image(packed), fragments.image(fragments.interpolate(projected[rig.faces, 2:])[:, 0])
    if len(packed):
        closest = nearest(labels > 0)[1]
        surface, depth = surface.reshape(-1, 4)[closest], depth.take(closest)
    pose = Pose(projected[LANDMARKS, :2], np.ones(len(Joint)), size)
    return Layout(labels, surface, pose, stance.camera.scale, depth)


def _crotch(layout: Layout) -> np.ndarray:
    """(H, W) metres by which trousers hang into the gap between the thighs."""
    legs = among(layout.parts, Part.L_LEG, Part.R_LEG)
    trousers = among(layout.labels, Label.PANTS, Label.ROMPERS) & legs
    between = dilate(dilate(trousers, 0.04 * layout.scale), -0.04 * layout.scale)
    return 0.018 * between * np.where(legs, ramp(layout.surface[..., 1] / np.float32(255), 0.45, 0.15), 1)


def creased(layout: Layout, rng: np.random.Generator, mane: float) -> Layout:
    """The layout, with the uneven outlines and hems of real cloth and hair. Hair stands `mane` metres further off."""
    size, scale = layout.size, layout.scale

    def noise(across: float, down: float) -> np.ndarray:
        return smooth_noise(size, (int(size[0] / scale / across) + 1, int(size[1] / scale / down) + 1), rng)

    smooth, worn = rounded(layout.labels, 0.009 * scale), (*CLOTH, Label.TIE, Label.NECKWEAR, Label.SKIN)
    fingers = dilate(among(layout.parts, Part.L_HAND, Part.R_HAND), 0.015 * scale)
    cut = among(layout.labels, *worn) & among(smooth, *worn) & ~fingers
    labels = np.where(cut, smooth, layout.labels)  # the atlas leaves steps in a cut edge
    hair = labels == Label.HAIR
    hanging = dilate(dilate(hair, 0.04 * scale), -0.04 * scale)  # it falls to the shoulders in one piece
    hanging &= (labels == 0) | (layout.surface[..., 2] < 235)  # but its locks do not meet on the chest
    labels[hanging & among(labels, Label.BACKGROUND, *CLOTH) | dilate(hair, mane * scale) & (labels == 0)] = Label.HAIR
    distance, closest = nearest(labels > 0)
    labels = labels.take(closest)
    reach = _STANDS_OFF.take(labels) * (1 + 0.1 * noise(0.1, 0.05) + 0.3 * noise(0.15, 0.14)).clip(0)
    labels *= distance <= scale * (reach + _crotch(layout))
    cloth, locks = (blur(among(labels, *kinds).astype(np.float32), 0.01 * scale) for kinds in (CLOTH, [Label.HAIR]))
    locks *= 1 - (2.5 * blur((labels == Label.FACE).astype(np.float32), 0.012 * scale)).clip(max=1)
    drop = cloth * (0.003 * noise(0.16, 0.2)) + locks * 0.004 * noise(0.01, 0.08)
    flow = scale * np.dstack([0.002 * cloth * noise(0.1, 0.1), drop])
    labels, surface = (displace(classes, flow, cv2.INTER_NEAREST) for classes in (labels, layout.surface))
    depth = None if layout.depth is None else displace(layout.depth, flow, cv2.INTER_LINEAR)
    return Layout(rounded(labels, 0.0028 * scale), surface, layout.pose, scale, depth)
