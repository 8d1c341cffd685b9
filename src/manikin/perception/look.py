"""One pass of perception over a crop."""

from dataclasses import dataclass

import cv2
import numpy as np
from torch import Tensor

from manikin.core.window import Window
from manikin.imaging.ops import dilate
from manikin.perception.network import Maps


@dataclass(frozen=True, eq=False)
class Look:
    """The network's maps for one crop, and the features that it read, without their batch axis."""

    window: Window
    maps: Maps
    features: Tensor

    @property
    def found(self) -> int:
        """How many of the crop's pixels show somebody."""
        return int((self.maps.matte > 0).sum()) * bool(self.maps.person > 0)

    def matte(self) -> np.ndarray:
        """The chance of being the largest person, or a piece that lies close by them."""
        chance = self.maps.matte[0].sigmoid().numpy()
        count, pieces, stats, _ = cv2.connectedComponentsWithStats(dilate(chance > 0.5, 4).astype(np.uint8))
        return chance * (pieces == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()) if count > 1 else 0 * chance
