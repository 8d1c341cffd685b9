"""Find pixels that a slightly wrong mask gave to the wrong thing."""

import numpy as np
from scipy import ndimage

from manikin.imaging.ops import dilate

_BINS = 16


def strays(colours: np.ndarray, labels: np.ndarray, groups: np.ndarray, margin: float) -> np.ndarray:
    """Pixels within `margin` of the edge of their group whose colour is hardly found inside their class.

    Args:
        colours: (H, W, 3) uint8.
        labels: (H, W) classes.
        groups: (H, W) bit masks of the regions, and zero between them.
    """
    bins = (colours // (256 // _BINS)).astype(np.int32) @ np.array([_BINS**2, _BINS, 1], np.int32)
    found, deep = np.zeros(labels.shape, bool), dilate(groups > 0, -margin)
    for label in np.unique(labels[deep]):
        own = labels == label
        if len(inner := bins[own & deep]) > 4 * margin**2:
            counts = np.bincount(inner, minlength=_BINS**3).reshape((_BINS,) * 3) / len(inner)
            # A fold's shadow is the same colour, darker: spread the counts along the greys too.
            counts[:-1, :-1, :-1] += 0.5 * counts[1:, 1:, 1:]
            counts[:-2, :-2, :-2] += 0.2 * counts[2:, 2:, 2:]
            found |= own & ~deep & (ndimage.uniform_filter(counts, 3).take(bins) < 0.004 / 27)
    return found
