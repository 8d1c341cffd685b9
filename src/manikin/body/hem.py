"""Where a skirt, dress or coat ends, all the way round. An open coat is a skirt whose hem rises in front."""

import numpy as np
from scipy import ndimage

from manikin.body.atlas import ANGLE, PART, load_atlas
from manikin.body.charts import BAND, HEIGHT, ROWS, WIDTH
from manikin.body.outline import SHORTEST_HEM
from manikin.body.view import View
from manikin.core.parsing import DRAPED, LEGWEAR, Label, Part, among
from manikin.core.pose import Joint
from manikin.imaging.ops import ramp

_SKIRT = BAND[Part.SKIRT]
ALONG = np.linspace(0, 1, int(ROWS[Part.SKIRT]))[:, None]


def _round_about(values: np.ndarray, columns: float) -> np.ndarray:
    return ndimage.gaussian_filter1d(values, columns, mode="wrap")


def _hem_line(views: list[View], hem: float) -> np.ndarray:
    """(WIDTH,) how far along the skirt each column's cloth reaches."""
    cloth, other = np.zeros((2, len(ALONG), WIDTH))
    for view in views:
        place, facing, labels = view.texels[_SKIRT, :, :2], view.texels[_SKIRT, :, 3], view.labels[_SKIRT]
        in_frame = ((place > 2) & (place < np.subtract(view.drawing.size, 2))).all(2)
        weight = facing * ((facing > 0.4) & in_frame)
        cloth += weight * among(labels, *DRAPED)
        beyond = among(labels, *LEGWEAR) & view.seen[_SKIRT] | (labels == Label.BACKGROUND)  # a hand is neither
        other += weight * (beyond & (ALONG > SHORTEST_HEM))
    gain = np.cumsum(cloth - other + 1e-6, 0)  # cloth goes on until it is seen to end
    found = ALONG[gain.argmax(0), 0].clip(SHORTEST_HEM, min(hem + 0.1, 1))
    # A column counts once it has been seen to end; one that a bag or the frame hides does not.
    ended = (other * (found < ALONG) * (found + 0.05 > ALONG)).sum(0) > 1.5
    ended &= (cloth * (found - 0.2 > ALONG)).any(0) | (found < 0.35)  # not a fold of the far side
    usual = np.full(WIDTH, hem)
    if ended.sum() > max(0.35 * (cloth.sum(0) > 3).sum(), 5):  # where a hem is not level, it dips at the back
        usual = np.interp(np.abs(ANGLE), [30, 120], np.percentile(found[ended], [35, 85]))
    between = (_round_about(found * ended, 7) + 0.15 * usual) / (_round_about(1.0 * ended, 7) + 0.15)
    line = np.where(ended, found, np.maximum(between, usual - 0.03))
    line = ndimage.grey_opening(ndimage.median_filter(line, 13, mode="wrap"), 21, mode="wrap")  # a narrow dip is lining
    return _round_about(line, 2.5)


def hem_alpha(line: np.ndarray) -> np.ndarray:
    """(HEIGHT, WIDTH) 1 where the figure has a surface, given how far along the skirt each column hangs."""
    alpha, height = np.ones((HEIGHT, WIDTH), np.float32), load_atlas().above(Joint.L_HIP)
    alpha[_SKIRT] = ramp(ALONG, line + 0.006, line - 0.006) * line.any()
    # Legs that the skirt covers all round could only poke through it.
    highest = np.interp(np.percentile(line, 3), ALONG[:, 0], height[_SKIRT].mean(1))
    alpha[among(PART, Part.L_LEG, Part.R_LEG) & (height > highest + 0.06) & (height < -0.16)] = 0
    return alpha


def surface_alpha(views: list[View], hem: float) -> np.ndarray:
    return hem_alpha(_hem_line(views, hem) if hem else np.zeros(WIDTH))
