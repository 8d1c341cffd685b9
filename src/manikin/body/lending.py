"""Turn the folds and print that photos show round the body, onto the side that they do not."""

import cv2
import numpy as np

from manikin.body.atlas import ANGLE, FINE, PART, blur_atlas, blur_band, finer
from manikin.body.charts import BAND, WIDTH
from manikin.body.cloth import Observed, dominant
from manikin.core.parsing import CLOTH, Label, Part, among
from manikin.imaging.ops import dilate, ramp


def _lendable(observed: Observed) -> np.ndarray:
    lendable = among(observed.labels, *CLOTH) & (PART != Part.HEAD) | (observed.labels == Label.HAIR)
    lendable |= (observed.labels == Label.SKIN) & among(PART, Part.L_ARM, Part.R_ARM, Part.L_LEG, Part.R_LEG)
    lendable &= observed.facing > 0.45
    # The front of a top has a neckline, pockets and buttons, and its back has none.
    lendable &= (PART != Part.TORSO) | (np.abs(ANGLE) > 90)
    return lendable & ~((PART == Part.SKIRT) & (observed.labels == Label.OUTER) & (np.abs(ANGLE) < 22))


def _smooth(observed: Observed, lendable: np.ndarray) -> np.ndarray:
    """The colours, blurred within each class."""
    smooth = observed.colours.copy()
    for part, band in BAND.items():
        for label in np.unique(observed.labels[band][lendable[band]]):
            own = lendable[band] & (observed.labels[band] == label)
            around = blur_band(np.dstack([observed.colours[band], own]) * own[..., None], part, 0.05)[own]
            smooth[band][own] = around[:, :3] / (around[:, 3:] + 1e-6)
    return smooth


def borrowed(observed: Observed, labels: np.ndarray, ground: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The folds and print of each garment, turned round the body: a fine atlas of them, and where it holds.

    The cloth is turned and never mirrored. Marks that stand out from it, and a coat's opening, stay behind.
    The atlas holds departures from the `ground`, the smooth colours that it will be laid on.
    """
    smooth = _smooth(observed, lendable := _lendable(observed))
    oddness = np.linalg.norm(observed.colours - smooth, axis=2)
    bold, plain = np.zeros((2, len(Label)), bool)
    classes = {label: lendable & (observed.labels == label) for label in np.unique(observed.labels[lendable])}
    for label, own in classes.items():
        colours = observed.colours[own]
        # A bold pattern has no ground colour to speak of. It is lent as it is, or it would blur into grey.
        bold[label] = label in CLOTH and np.percentile(np.linalg.norm(colours - dominant(colours), axis=1), 75) > 150
        plain[label] = np.median(oddness[own]) < 20
        if not bold[label]:
            lendable &= ~dilate(own & (oddness > 14 + 3.5 * np.median(oddness[own])), 3)
    detail = observed.fine - finer(smooth * ~bold.take(observed.labels)[..., None])
    total, mass, hold = np.zeros_like(observed.fine), np.zeros((1, 1), np.float32), np.zeros((1, 1), np.float32)
    for turn, favour in ((WIDTH // 2, 1), (WIDTH // 4, 0.15), (-WIDTH // 4, 0.15)):
        fits = np.roll(lendable, turn, 1) & (np.roll(observed.labels, turn, 1) == labels)
        fits &= plain.take(labels) | (turn == WIDTH // 2)  # a quarter turn stretches a print
        share = ramp(blur_atlas(fits.astype(np.float32), 0.012), 0.6, 0.98)
        weight = finer(favour * share * np.roll(observed.facing, turn, 1) ** 6) + 1e-12
        share_of_all = weight / (mass + weight)
        total = cv2.blendLinear(total, np.roll(detail, FINE * turn, 1), 1 - share_of_all, share_of_all)
        mass, hold = mass + weight, np.maximum(hold, share)
    return total - finer(ground * bold.take(labels)[..., None]), finer(hold)
