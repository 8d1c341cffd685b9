"""The marks of a garment's make: seams, flaps, buttons and long folds, shaded by rule."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from manikin.core.layout import Layout
from manikin.core.parsing import BARE, Label, Part, among
from manikin.core.pose import Joint, Size
from manikin.humanmoe.guide import EYES, metres_from, offsets_from
from manikin.imaging.noise import smooth_noise
from manikin.imaging.ops import blur, dilate, ramp, sample

TRUNK_JOINTS = [Joint.R_SHOULDER, Joint.L_SHOULDER, Joint.R_HIP, Joint.L_HIP]
_SHOULDERS, _TRUNK = 0.35, 0.5  # metres between the shoulder joints, and from them to the hips
_SQUARE = 0.6  # how squarely a trunk must face the camera to show its marks
_EYE_LEVEL = 0.22  # metres above the shoulders
_INNER = (Label.TOP, Label.DRESS, Label.TIE, *BARE)
_BELOW = (Label.PANTS, Label.SKIRT, Label.LEGGINGS, Label.BELT)


def _seam(offset: np.ndarray) -> np.ndarray:
    """A dark line where `offset` is zero, with a ridge of light beside it."""
    return 0.35 * np.exp(-np.square((offset + 0.005) / 0.004)) - 1.1 * np.exp(-np.square(offset / 0.0027))


def _felled(offset: np.ndarray) -> np.ndarray:
    """Denim's seam, between two ridges that have worn pale."""
    return _seam(offset) + 0.9 * np.exp(-np.square((np.abs(offset) - 0.007) / 0.003))


def _flap(offset: np.ndarray) -> np.ndarray:
    """A layer that lies on the cloth where `offset` is negative, and shades it beyond."""
    return np.where(offset < 0, 0.3, -1.2 * np.exp(-np.abs(offset) / 0.009)) + 0.6 * _seam(offset)


class Marks:
    """Each mark is an (H, W) change of lightness. `x` runs across from the spine, and `y` down from the shoulders."""

    def __init__(self, layout: Layout, seed: int) -> None:
        right, left, *hips = layout.pose.points[TRUNK_JOINTS]
        across, down = (left - right) / _SHOULDERS, (np.mean(hips, 0) - (left + right) / 2) / _TRUNK
        self.facing = (across[0] * down[1] - across[1] * down[0]) / layout.scale**2
        if abs(self.facing) < _SQUARE:  # in profile the shoulders coincide, and give no way across
            across = np.copysign(_SQUARE, self.facing) * np.array([down[1], -down[0]])
        pixels = np.dstack(np.meshgrid(*map(np.arange, layout.size))) - (left + right) / 2
        self.x, self.y = np.moveaxis(pixels @ np.linalg.pinv([across, down]), 2, 0).astype(np.float32)
        parts, _, ahead, aside = np.moveaxis(layout.surface, 2, 0)
        if (middle := (parts == Part.TORSO) & (layout.labels > 0) & (ahead > 128) & (abs(aside - 127.5) < 12)).any():
            # A turn takes the chest's middle off the spine, and the throat less so.
            self.x -= np.median(self.x[middle]).clip(-0.08, 0.08) * ramp(self.y, -0.08, 0.16)
        self.layout, self.seed, self.side = layout, seed, np.abs(self.x)
        self.arms = among(layout.parts, *range(Part.L_ARM, Part.L_LEG)) & (layout.surface[..., 1] > 40)
        self.front = ~self.arms * (self.facing > _SQUARE)

    def _noise(self, size: Size, cells: tuple[int, int]) -> np.ndarray:
        """Each mark has a stream of its own, so one garment's marks leave another's as they are."""
        return smooth_noise(size, cells, np.random.default_rng([self.seed, *cells]))

    def _from(self, classes: Iterable[Label], where: np.ndarray) -> np.ndarray:
        return metres_from(among(self.layout.labels, *classes) & where, self.layout.scale)

    @cached_property
    def _from_eyes(self) -> np.ndarray:
        """(2, H, W) metres across and down. Unknown eyes are taken to lie straight above the shoulders."""
        pose = self.layout.pose
        usual = pose.points[TRUNK_JOINTS[:2]].mean(0) - (0, _EYE_LEVEL * self.layout.scale)
        return offsets_from(pose.points[EYES].mean(0) if pose.known[EYES].all() else usual, self.layout)

    def _neck(self) -> np.ndarray:
        return self._from(BARE, ~self.arms & (self.side < 0.11) & (self.y < 0.2))

    def neckband(self) -> np.ndarray:
        return _seam(self._neck() - 0.016)

    def collar(self) -> np.ndarray:
        return _flap(self._neck() - np.interp(self.side, [0.003, 0.05, 0.075], [0, 0.05, 0.03])) * self.front

    def lapels(self) -> np.ndarray:
        width = np.interp(self.y, [-0.06, -0.005, 0, 0.025, 0.3], [0.03, 0.055, 0.03, 0.07, -0.012])
        return _flap(self._from(_INNER, ~self.arms & (self.side < 0.11)) - width) * self.front * (self.y < 0.3)

    def hood(self) -> np.ndarray:
        """It lies on the shoulders, and hangs down the back."""
        if self.facing < 0:
            return _flap(self.y - 0.17 + 14 * self.x**2) * ~self.arms * (self.facing < -_SQUARE)
        lining = ramp(self.side, 0.095, 0.07) * ramp(self.y + 0.6 * self.side, 0, -0.015)
        return (_flap(self.y - 0.035 + 0.25 * self.side + 4 * self.x**2) - 1.3 * lining) * self.front

    def strings(self) -> np.ndarray:
        return -1.4 * _seam(0.028 + 0.06 * self.y - self.side) * ramp(self.y, 0.19, 0.18) * (self.y > 0.02) * self.front

    def pouch(self) -> np.ndarray:
        edge = np.maximum(np.abs(self.y - 0.385) - 0.07, self.side - np.interp(self.y, [0.31, 0.41], [0.075, 0.125]))
        return 0.8 * _seam(edge) * self.front

    def hatband(self) -> np.ndarray:
        return -0.9 * ramp(np.abs(self._from_eyes[1] + 0.072), 0.014, 0.011)

    def strands(self) -> np.ndarray:
        """They fan out from a parting, and fall."""
        across, down = self._from_eyes
        fan = 1 + 3 * np.sqrt((down + 0.13).clip(0, 0.25))
        places = np.dstack([128 + 900 * (across - 0.01) / fan, 30 + 250 * down])
        fine, locks = (self._noise((256, 256), cells) for cells in ((150, 10), (40, 8)))
        return sample(0.2 * fine + 0.2 * locks, places.astype(np.float32)) * (0.5 + 0.8 * ramp(down, 0, 0.15))

    def _sole(self, thickness: float, light: float) -> np.ndarray:
        shoes, reach = self.layout.labels == Label.FOOTWEAR, max(round(thickness * self.layout.scale), 1)
        above = blur((shoes & np.roll(self.layout.labels > 0, -reach, 0)).astype(np.float32), 0.002 * self.layout.scale)
        return light * (1 - above) - 3 * light * above * (1 - above)

    def pale_soles(self) -> np.ndarray:
        return self._sole(0.022, 2.2)

    def dark_soles(self) -> np.ndarray:
        return self._sole(0.013, -1.5)

    def cuffs(self) -> np.ndarray:
        return _seam(self._from(BARE, self.arms) - 0.032) * self.arms

    def hem(self) -> np.ndarray:
        return _seam(self._from(_BELOW, ~self.arms) - 0.045) * ~self.arms

    def _buttons(self, x: float, first: float, last: float, radius: float) -> np.ndarray:
        distance = np.hypot(self.x - x, (self.y - first + 0.045) % 0.09 - 0.045)
        return (
            -1.8
            * ramp(distance, radius + 0.002, radius - 0.001)
            * self.front
            * (self.y > first - 0.04)
            * (self.y < last)
        )

    def placket(self) -> np.ndarray:
        return 0.7 * _seam(self.side - 0.015) * self.front + 0.7 * self._buttons(0, 0.04, 0.6, 0.004)

    def welts(self) -> np.ndarray:
        flap = _flap(np.abs(self.y - 0.44 - 0.1 * (self.side - 0.1)) - 0.016) * (self.y > 0.42)
        return 0.8 * flap * ramp(self.side, 0.095, 0.1) * self.front + self._buttons(-0.068, 0.3, 0.44, 0.008)

    def yoke(self) -> np.ndarray:
        """A denim top's, over two flapped pockets and the seams that run down from them."""
        across, down = np.abs(self.side - 0.105), self.y - 0.075
        pocket = np.maximum(across - 0.048, np.maximum(-down, down - 0.125 + 0.4 * across))
        flap = _flap(down - 0.05 + 0.35 * across) * (pocket < 0)
        button = 2.2 * ramp(np.hypot(across, down - 0.03), 0.009, 0.006)
        panels = _felled(across - 0.03 + 0.04 * down) * (pocket > 0) * (down > 0) * ramp(self.y, 0.5, 0.48)
        return _felled(down) * ~self.arms + (_felled(pocket) + flap + button + panels) * self.front

    def middle_seam(self) -> np.ndarray:
        return _felled(self.x) * ramp(self.y, 0.56, 0.58) * ~self.arms

    def waistband(self) -> np.ndarray:
        below = self._from([Label.TOP], ~dilate(self.arms, 3) & (self.y < 0.47))
        return _seam(below - 0.035) * ramp(self.y, 0.48, 0.46)

    def pockets(self) -> np.ndarray:
        mouths = _seam(0.095 - np.hypot(self.side - 0.185, self.y - 0.43))
        fly = _seam(self.x) + 0.6 * _seam(np.hypot(self.x.clip(0), (self.y - 0.54).clip(0)) - 0.033) * (self.x > 0)
        return (mouths + fly * ramp(self.y, 0.6, 0.58)) * self.front

    def inseam(self) -> np.ndarray:
        """The shade between legs that touch."""
        left, right = (metres_from(self.layout.parts == leg, self.layout.scale) for leg in (Part.L_LEG, Part.R_LEG))
        return -np.exp(-np.maximum(left, right) / 0.012) * ramp(self.y, 0.57, 0.62)

    def pleats(self) -> np.ndarray:
        """Folds that fan out from the waist, and deepen as they fall."""
        places = np.dstack([128 + 110 * self.x / (0.5 + 0.55 * self.y.clip(0)), 30 * self.y + 10])
        folds = sample(self._noise((256, 64), (70, 3)), places)
        return 0.75 * (np.abs(folds) - 0.8 + 0.4 * folds) * ramp(self.y, 0.48, 1.05) * ~self.arms

    def wrinkles(self) -> np.ndarray:
        """Sleeves and trouser legs buckle, in folds that cross: most at the joint, and near the end."""
        parts, (along, _, aside) = self.layout.parts, np.moveaxis(self.layout.surface[..., 1:] / np.float32(255), 2, 0)
        noise, legs = self._noise((256, 256), (7, 60)), among(parts, Part.L_LEG, Part.R_LEG)
        crossing = (
            sample(noise, np.dstack([25 * (parts + turn) % 190 + 60 * aside, 20 + 190 * along + turn * 14 * aside]))
            for turn in (-1.0, 1.0)
        )
        depth = np.interp(along, [0.05, 0.17, 0.33, 0.52, 0.68, 0.9], [0, 0.6, 0.2, 1, 0.25, 1])
        folds = blur(np.maximum(*crossing) - 0.55, 0.002 * self.layout.scale)
        return 0.4 * folds * depth * (legs | self.arms)

    def drape(self) -> np.ndarray:
        """Soft folds that hang from each armpit, and gather at the waist."""
        slant = self.y + np.interp(self.y, [0.1, 0.45], [1.1, 0.3]) * np.sqrt(self.side**2 + 0.03**2)
        folds = sample(self._noise((128, 256), (4, 64)), np.dstack([64 + 200 * self.x, 20 + 250 * slant]))
        depth = ramp(self.y, 0.05, 0.2) * ramp(self.y, 0.56, 0.45) * (0.45 + 0.55 * ramp(self.side, 0.02, 0.13))
        return 0.45 * (folds - 0.6 * np.abs(folds) + 0.4) * depth * ~self.arms
