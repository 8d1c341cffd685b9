"""Move the borders between classes onto the edges that a picture has."""

import numpy as np

from manikin.imaging.ops import blur, dilate, spread


def snapped(colours: np.ndarray, labels: np.ndarray, inside: np.ndarray, reach: float) -> np.ndarray:
    """The labels, with each pixel within `reach` of a border given to the class nearby whose colour it has."""
    colours, result = colours.astype(np.float32), labels.copy()
    best = np.full(labels.shape, np.inf, np.float32)
    for label in np.unique(labels[inside]):
        own = (labels == label) & inside
        core = dilate(labels == label, -reach / 2) & own
        core = (core if core.sum() > 0.1 * own.sum() else own).astype(np.float32)
        gap = np.linalg.norm(colours - spread(blur_within(colours, core, reach), core), axis=2)
        # A print strays far from its mean colour, and must not lose its pixels for that.
        usual = 8 + np.median(gap[core > 0])
        cost = blur(np.minimum(gap / usual, 8), 1) + np.log(usual) - 1.5 * blur(own.astype(np.float32), reach / 2)
        wins = (cost < best) & dilate(own, reach) & inside
        result[wins], best[wins] = label, cost[wins]
    return result


def rounded(labels: np.ndarray, sigma: float) -> np.ndarray:
    """The labels with smooth borders."""
    present = np.flatnonzero(np.bincount(labels.ravel())).astype(np.uint8)
    return present.take(np.argmax([blur(np.uint8(255) * (labels == label), sigma) for label in present], 0))


def blur_within(colours: np.ndarray, mask: np.ndarray, sigma: float) -> np.ndarray:
    return blur(colours * mask[..., None], sigma) / (blur(mask, sigma)[..., None] + 1e-6)
