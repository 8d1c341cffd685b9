"""Find pixels that a slightly wrong mask gave to the wrong thing."""

import numpy as np
from scipy import ndimage

from manikin.imaging.ops import blur, dilate

_BINS = 16
_RARE = 0.004 / 27


def _binned(colours: np.ndarray) -> np.ndarray:
    return (colours // (256 // _BINS)).astype(np.int32) @ np.array([_BINS**2, _BINS, 1], np.int32)


def _frequencies(bins: np.ndarray) -> np.ndarray:
    counts = np.bincount(bins, minlength=_BINS**3).reshape((_BINS,) * 3) / len(bins)
    # A fold's shadow is the same colour, darker: spread the counts along the greys too.
    counts[:-1, :-1, :-1] += 0.5 * counts[1:, 1:, 1:]
    counts[:-2, :-2, :-2] += 0.2 * counts[2:, 2:, 2:]
    return ndimage.uniform_filter(counts, 3).clip(0)


def strays(colours: np.ndarray, labels: np.ndarray, groups: np.ndarray, margin: float) -> np.ndarray:
    """Pixels within `margin` of the edge of their group whose colour is hardly found inside their class.

    Args:
        colours: (H, W, 3) uint8.
        labels: (H, W) classes.
        groups: (H, W) bit masks of the regions, and zero between them.
    """
    bins, found, deep = _binned(colours), np.zeros(labels.shape, bool), dilate(groups > 0, -margin)
    for label in np.unique(labels[deep]):
        own = labels == label
        if len(inner := bins[own & deep]) > 4 * margin**2:
            found |= own & ~deep & (_frequencies(inner).take(bins) < _RARE)
    return found


def claimed(colours: np.ndarray, mask: np.ndarray, other: np.ndarray, reach: float) -> np.ndarray:
    """Pixels of `other` within `reach` of `mask` whose colours are far more usual in that.

    Each one's colours are learned away from the other, so this holds for a print as for plain cloth.
    """
    if not other.any():
        return other
    near = dilate(mask, reach)
    samples = mask & ~dilate(other, reach), dilate(other, -1) & ~near
    if not (near & other).any() or min(sample.sum() for sample in samples) < reach**2:
        return np.zeros_like(mask)
    bins = _binned(colours)
    own, rival = (_frequencies(bins[sample]) + _RARE for sample in samples)
    return near & other & (blur(np.log(own / rival).astype(np.float32).take(bins), reach / 20) > 1.2)
