"""Tell high heels from flat shoes, which from the front have much the same outline."""

from functools import cache

import numpy as np
from safetensors.numpy import load_file
from torch import Tensor
from torch.nn import functional as F

from manikin.core.files import ASSETS
from manikin.core.parsing import Label
from manikin.perception.backbone import WIDTH
from manikin.perception.network import COLUMNS, ROWS

PROBE = ASSETS / "heels.safetensors"
SURE = 1.5
"""Log odds. A heel under a flat shoe is a worse fault than a heel that is missed."""


def shoe_features(features: Tensor, labels: Tensor) -> Tensor:
    """The last layer's mean over the shoes, at unit length, from a crop's features and its logits of `Label`."""
    shares = F.adaptive_avg_pool2d((labels.argmax(0) == Label.FOOTWEAR)[None].float(), (ROWS, COLUMNS))
    return F.normalize(shares.flatten() @ features[:, -WIDTH:].float(), dim=0)


@cache
def _probe() -> dict[str, np.ndarray]:
    return load_file(PROBE)


def look_heeled(features: Tensor, labels: Tensor) -> bool:
    shoes = shoe_features(features, labels).numpy()
    return bool(shoes.any() and shoes @ _probe()["weight"] + _probe()["bias"] > SURE)
