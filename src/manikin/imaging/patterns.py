"""Prints and weaves, drawn by rule as tiles."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from manikin.imaging.colours import from_hex
from manikin.imaging.noise import smooth_noise
from manikin.imaging.ops import ramp, sample

SPAN = 0.36
"""Metres that a tile covers."""
_SIDE = 384
_SIZE = (_SIDE, _SIDE)
_ROWS = ((np.arange(_SIDE, dtype=np.float32) + 0.5) / _SIDE)[:, None].repeat(_SIDE, 1)
_COLUMNS = _ROWS.T


@dataclass(frozen=True, eq=False)
class Cloth:
    colour: np.ndarray
    """(3,) CIELAB. It covers most of any pattern."""
    pattern: str = "plain"
    accent: np.ndarray | None = None
    """The pattern's colour. By default a pale or a dark one, whichever shows better."""

    @property
    def second(self) -> np.ndarray:
        return from_hex("#f1eee8" if self.colour[0] < 66 else "#252838") if self.accent is None else self.accent

    def mixed(self, share: np.ndarray, other: np.ndarray | None = None) -> np.ndarray:
        return self.colour + share[..., None] * ((self.second if other is None else other) - self.colour)

    def lightened(self, amount: np.ndarray) -> np.ndarray:
        return self.colour + amount[..., None] * np.array([1, 0, 0], np.float32)


def _bands(places: np.ndarray, count: int, share: float) -> np.ndarray:
    soft = count / _SIDE
    return ramp(np.abs((places * count) % 1 - 0.5), share / 2 + soft, share / 2 - soft)


def _striped(cloth: Cloth, rng: np.random.Generator) -> np.ndarray:
    return cloth.mixed(_bands(_ROWS, int(rng.integers(8, 14)), 0.34))


def _pinstriped(cloth: Cloth, rng: np.random.Generator) -> np.ndarray:
    return cloth.mixed(0.8 * _bands(_COLUMNS, int(rng.integers(14, 20)), 0.2))


def _checked(cloth: Cloth, rng: np.random.Generator) -> np.ndarray:
    count, dark = int(rng.integers(4, 7)), from_hex("#1c1d26" if cloth.colour[0] > 25 else "#77787e")
    tile = cloth.mixed(
        0.42 * (_bands(_ROWS, count, 0.28) + _bands(_COLUMNS, count, 0.28)),
        cloth.accent if cloth.accent is not None else dark,
    )
    lines = np.maximum(*(_bands(places + 0.5 / count, count, 0.05) for places in (_ROWS, _COLUMNS)))
    return tile + 0.55 * lines[..., None] * (cloth.second - tile)


def _dotted(cloth: Cloth, rng: np.random.Generator) -> np.ndarray:
    count = int(rng.integers(7, 11))
    x, y = (_COLUMNS + _ROWS) * count % 1 - 0.5, (_COLUMNS - _ROWS) * count % 1 - 0.5
    return cloth.mixed(ramp(np.hypot(x, y), 0.27, 0.22))


def _floral(cloth: Cloth, rng: np.random.Generator) -> np.ndarray:
    tile, count = cloth.mixed(0 * _ROWS).astype(np.float32), 5
    petals = [
        cloth.second,
        from_hex("#e8799a" if cloth.colour[1] < 25 else "#f3d27a"),
        from_hex("#d8453f" if cloth.colour[1] < 25 else "#f6e6e2"),
    ]

    def blot(centre: np.ndarray, angle: float, reach: float, axes: tuple[float, float], colour: np.ndarray) -> None:
        centre = centre + reach * np.array([np.cos(angle), np.sin(angle)])
        for shift in np.array(np.meshgrid([-_SIDE, 0, _SIDE], [-_SIDE, 0, _SIDE])).reshape(2, -1).T:
            cv2.ellipse(tile, ((centre + shift).tolist(), axes, np.degrees(angle)), colour.tolist(), -1)

    for row, column in np.ndindex(count, count):
        centre = (np.array([column + row % 2 / 2, row]) + rng.uniform(-0.22, 0.22, 2)) * _SIDE / count
        size, colour, turn = rng.uniform(13, 22), petals[rng.integers(3)], rng.uniform(0, 7)
        for angle in turn + np.array([0, 2.1, 3.9]) + rng.normal(0, 0.3, 3):
            blot(
                centre,
                angle,
                1.4 * size,
                (1.1 * size, 0.45 * size),
                from_hex("#4f8a4c") + np.array([rng.normal(0, 7), 0, 0]),
            )
        for angle in turn + np.arange(5) * 2 * np.pi / 5:
            blot(centre, angle, 0.58 * size, (0.95 * size, 0.66 * size), colour - np.array([rng.uniform(0, 9), 0, 0]))
        blot(centre, 0, 0, (0.45 * size, 0.45 * size), from_hex("#d99b26"))
    return tile


def _leopard(cloth: Cloth, rng: np.random.Generator) -> np.ndarray:
    spots, gaps = smooth_noise(_SIZE, (44, 44), rng), smooth_noise(_SIZE, (70, 70), rng)
    rings = ramp(spots, 0.1, 0.3) * ramp(spots, 1.35, 1.15) * ramp(gaps, -0.9, -0.6)
    return cloth.mixed(
        np.maximum(rings, 0.35 * (spots > 1)), from_hex("#211a16" if cloth.colour[0] > 30 else "#b89a6a")
    )


def _camouflage(cloth: Cloth, rng: np.random.Generator) -> np.ndarray:
    light, dark = (
        ramp(smooth_noise(_SIZE, (7, 11), rng) + 0.3 * smooth_noise(_SIZE, (24, 30), rng), 0.6, 0.7) for _ in "ab"
    )
    return cloth.lightened(18 * light * (1 - dark) - 16 * dark)


def _denim(cloth: Cloth, rng: np.random.Generator) -> np.ndarray:
    grains = ((2.0, (190, 30)), (3.8, (190, 190)), (0.8, (50, 12)), (1.6, (5, 9)))
    return cloth.lightened(np.sum([gain * smooth_noise(_SIZE, cells, rng) for gain, cells in grains], 0))


def _knitted(cloth: Cloth, rng: np.random.Generator) -> np.ndarray:
    return cloth.lightened(4 * np.sin(2 * np.pi * 30 * _COLUMNS) + 2.2 * smooth_noise(_SIZE, (90, 120), rng))


def _lace(cloth: Cloth, rng: np.random.Generator) -> np.ndarray:
    motif = np.abs(np.tile(smooth_noise((_SIDE // 8, _SIDE // 4), (6, 12), rng), (4, 1)))
    return cloth.mixed(0.3 * ramp(np.tile(np.hstack([motif, motif[:, ::-1]]), (1, 4)), 0.6, 0.9))


def _stitched(colours: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Denim's seams are sewn twice in pale thread, and wear light where they pucker."""
    across, down, depth = places.T
    thread = np.sum([np.exp(-np.square((depth - row) / 0.0017)) for row in (0.011, 0.019)], 0)
    puckers = np.exp(-np.square((depth - 0.012) / 0.011)) * (
        0.3 + np.sin(330 * (down + across) + 2 * np.sin(140 * down))
    )
    colours[:, 0] = (colours[:, 0] + 3.5 * puckers + 5 * ramp(depth, 0.025, 0.08) - 2).clip(1, 99)
    return colours + 0.22 * thread[:, None] * (
        from_hex("#cfb48a" if colours[:, 0].mean() < 62 else "#5c4a33") - colours
    )


PATTERNS: dict[str, Callable[[Cloth, np.random.Generator], np.ndarray]] = {
    "striped": _striped, "pinstriped": _pinstriped, "checked": _checked, "dotted": _dotted, "floral": _floral,
    "leopard": _leopard, "camouflage": _camouflage, "denim": _denim, "knitted": _knitted, "lace": _lace,
}  # fmt: skip


def printed(cloth: Cloth, places: np.ndarray, scale: float, rng: np.random.Generator) -> np.ndarray:
    """(N, 3) CIELAB for a picture of `scale` pixels to the metre, at (N, 3) metres across, down, and from a seam."""
    if cloth.pattern not in PATTERNS:
        return np.broadcast_to(cloth.colour, (len(places), 3))
    side = int(np.clip(1.3 * SPAN * scale, 16, _SIDE))
    tile = cv2.resize(
        PATTERNS[cloth.pattern](cloth, rng).astype(np.float32), (side, side), interpolation=cv2.INTER_AREA
    )
    tile[..., 0] = tile[..., 0].clip(1, 99)
    colours = sample(tile, places[:, :2] / SPAN % 1 * side, border=cv2.BORDER_WRAP)
    return _stitched(colours, places) if cloth.pattern == "denim" and len(places) else colours
