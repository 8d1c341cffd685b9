"""The parts of an outfit that may each come from a photo of their own."""

from enum import IntEnum
from typing import Literal

import numpy as np

from manikin.core.parsing import Label

Kind = Literal["top", "bottom", "dress", "outer", "shoes"]
CLASSES: dict[Kind, tuple[Label, ...]] = {
    "top": (Label.TOP, Label.TIE),
    "bottom": (Label.PANTS, Label.SKIRT, Label.LEGGINGS, Label.BELT),
    "dress": (Label.DRESS, Label.ROMPERS),
    "outer": (Label.OUTER,),
    "shoes": (Label.FOOTWEAR, Label.SOCKS),
}


class Role(IntEnum):
    """A dress takes the top's role, and leaves the bottom's empty."""

    PERSON = 0
    TOP = 1
    BOTTOM = 2
    OUTER = 3
    SHOES = 4


ROLES: dict[Kind, Role] = {kind: Role.TOP if kind == "dress" else Role[kind.upper()] for kind in CLASSES}
ROLE_OF = np.zeros(len(Label), np.uint8)
for _kind, _classes in CLASSES.items():
    ROLE_OF[list(_classes)] = ROLES[_kind]


def supplied(labels: np.ndarray, roles: list[Role]) -> np.ndarray:
    """(K, H, W, 1) which of (..., H, W, 1) `labels` each role supplies. The person has those of absent roles."""
    return np.where(np.isin(ROLE_OF, roles), ROLE_OF, Role.PERSON).take(labels) == np.reshape(roles, (-1, 1, 1, 1))
