"""Put colours and prints back into a neutral picture."""

from collections.abc import Mapping

import cv2
import numpy as np

from manikin.core.layout import Layout
from manikin.core.parsing import BARE, Label, Part, among
from manikin.core.pose import FACE_JOINTS, Joint
from manikin.humanmoe.faces import face_sized
from manikin.humanmoe.guide import EYES, border_depth, limb_depth, offsets_from
from manikin.imaging.noise import smooth_noise
from manikin.imaging.ops import blur, dilate, ramp
from manikin.imaging.patterns import PATTERNS, Cloth, printed

_GLEAM = np.array([95, 0, -2], np.float32)
_ARMS = {
    Part.L_ARM: [Joint.L_SHOULDER, Joint.L_ELBOW, Joint.L_WRIST],
    Part.R_ARM: [Joint.R_SHOULDER, Joint.R_ELBOW, Joint.R_WRIST],
}


def _along_arm(points: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """(N, 2) where the points would lie, were the arm to hang straight down from its shoulder."""
    bones = np.diff(joints, axis=0)
    upper, lower = bones / (np.linalg.norm(bones, axis=1, keepdims=True) + 1e-6)
    offsets = points - joints[1]
    down = np.where(offsets @ (upper + lower)[:, None] > 0, lower, upper)
    across = offsets[:, 0] * down[:, 1] - offsets[:, 1] * down[:, 0]
    return joints[0] + np.column_stack([across, (offsets * down).sum(1) + np.linalg.norm(bones[0])])


def cloth_places(layout: Layout, folds: np.ndarray) -> np.ndarray:
    """(H, W, 3) as `printed` takes them. A print bends round a limb, and dips into a fold."""
    scale, pose = layout.scale, layout.pose
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) / np.float32(scale) for side in layout.size))
    for part, joints in _ARMS.items():
        own = blur(((layout.parts == part) & (layout.surface[..., 1] > 45)).astype(np.float32), 0.008 * scale) > 0.5
        if pose.known[joints].all():
            x[own], y[own] = _along_arm(np.column_stack([x[own], y[own]]), pose.points[joints] / scale).T
    depth, folds = limb_depth(layout), blur(folds, 0.005 * scale)
    before = among(layout.labels, Label.BAG, Label.HAIR) | among(layout.parts, Part.L_HAND, Part.R_HAND) & (
        layout.labels > 0
    )
    seam = border_depth(layout) + 0.2 * blur(dilate(before, 0.025 * scale).astype(np.float32), 0.006 * scale)
    y -= 0.06 * blur(np.sqrt(depth.clip(max=0.15)), 0.004 * scale)
    return np.dstack([x + 0.003 * folds, y - 0.0035 * folds, blur(seam, 0.003 * scale)])


def _beard(layout: Layout, rng: np.random.Generator) -> np.ndarray:
    """(H, W) how much of the skin a short beard covers."""
    layout = face_sized(layout)
    points, scale = layout.pose.points, layout.scale
    eyes, ears = points[EYES].mean(0), points[Joint.L_EAR] - points[Joint.R_EAR]
    x, y = offsets_from(eyes, layout)
    roll = ears[0] * ears[1] / (ears[0] ** 2 + (0.05 * scale) ** 2)  # none in profile
    side, down = np.abs(x + roll * y - 0.6 * (points[Joint.NOSE, 0] - eyes[0]) / scale), y - roll * x
    cheek = np.interp(side, [0.012, 0.035, 0.052, 0.066, 0.075], [0.047, 0.056, 0.05, 0.03, 0.06])
    lips = np.hypot(side / 0.027, (down - 0.07) / 0.013)
    width, height = layout.size
    hairs = 0.62 + 0.1 * smooth_noise(layout.size, (int(400 * width / scale) + 1, int(200 * height / scale) + 1), rng)
    return hairs * ramp(down - cheek, -0.005, 0.012) * ramp(lips, 0.6, 1.2) * (layout.labels == Label.FACE)


def colour_map(layout: Layout, cloths: Mapping[Label, Cloth], folds: np.ndarray, seed: int) -> np.ndarray:
    """(H, W, 3) CIELAB of each class's cloth. `folds` is a neutral picture's lightness."""
    table = np.tile(np.array([50, 0, 0], np.float32), (len(Label), 1))
    table[list(cloths)] = [cloth.colour for cloth in cloths.values()]
    colours = cv2.LUT(cv2.merge([layout.labels] * 3), np.resize(table, (256, 1, 3)))
    prints = {label: cloth for label, cloth in cloths.items() if cloth.pattern in PATTERNS}
    places = cloth_places(layout, folds) if prints else folds
    for label, cloth in prints.items():
        own = layout.labels == label
        colours[own] = printed(cloth, places[own], layout.scale, np.random.default_rng([seed, label]))
    if (shiny := among(layout.labels, *(label for label, cloth in cloths.items() if cloth.pattern == "leather"))).any():
        ridges = blur(folds, 0.003 * layout.scale) - 0.75 * blur(folds, 0.03 * layout.scale)
        colours[shiny] += 0.3 * ramp(ridges[shiny, None], 0.1, 1.1) ** 2 * (_GLEAM - colours[shiny])
    face = cloths.get(Label.FACE)
    if face and face.pattern == "bearded" and layout.pose.known[FACE_JOINTS].all():
        colours += _beard(layout, np.random.default_rng(seed))[..., None] * (face.second - colours)
    return colours


def softened(colours: np.ndarray, layout: Layout) -> np.ndarray:
    """Without steps between classes. Hair thins out over the skin, so that border is wider."""
    sigma = 0.0045 * layout.scale
    hair, skin = (blur(among(layout.labels, *kinds).astype(np.float32), sigma) for kinds in ([Label.HAIR], BARE))
    share = ramp(hair * skin, 0, 0.05)
    return cv2.blendLinear(blur(colours, sigma), cv2.GaussianBlur(colours, (3, 3), 0.6), share, 1 - share)
