"""Make a drawn region pass for a part of the photo round it: as crisp, and with the same folds at its edge."""

import itertools

import numpy as np

from manikin.imaging.ops import blur, dilate, nearest, ramp

_SIGMAS = (0.8, 1.6, 3.2)
_SPARE = np.array([1.2, 1.05, 1])  # for what resampling takes away again
_GAINS = 0.6, 2.2  # beyond these, a model's own flaws show


def _bands(light: np.ndarray, region: np.ndarray) -> list[np.ndarray]:
    """Octaves of detail, finest first. They see only the region, so that its outline gets no halo."""
    weight = region.astype(np.float32)
    levels = [light, *(blur(light * weight, sigma) / (blur(weight, sigma) + 1e-6) for sigma in _SIGMAS)]
    return [(fine - coarse) * weight for fine, coarse in itertools.pairwise(levels)]


def detail(light: np.ndarray, region: np.ndarray) -> np.ndarray | None:
    """The mean size of each octave, away from the region's outline; None if little of it is that far in."""
    if (inner := dilate(region, -3)).sum() < 50:
        return None
    return np.array([np.abs(band[inner]).mean() for band in _bands(light, inner)])


def run_on(drawn: np.ndarray, real: np.ndarray, known: np.ndarray, reach: float) -> np.ndarray:
    """(H, W, C) the `real` values where `known`, drawn straight out from there, and fading into the `drawn` ones."""
    distance, closest = nearest(known)
    carried = real.reshape(-1, real.shape[2]).take(closest, axis=0)
    near, share = (ramp(distance, far, 0)[..., None].astype(np.float32) for far in (reach / 4, reach))
    soft = blur(carried, reach / 14)
    return drawn + share**2 * (soft + near * (blur(carried, 0.8) - soft) - drawn)


def as_crisp(light: np.ndarray, region: np.ndarray, photo: np.ndarray, like: np.ndarray) -> np.ndarray:
    """(H, W) lightness whose `region` has about the detail that the `photo` has in the region `like`."""
    own, wanted = detail(light, region), detail(photo, like)
    if own is None or wanted is None:
        return light
    gains = (_SPARE * wanted / (own + 1e-3)).clip(*_GAINS) - 1
    added = sum(gain * band for gain, band in zip(gains, _bands(light, dilate(region, -1)), strict=True))
    return (light + added).clip(0, 100)
