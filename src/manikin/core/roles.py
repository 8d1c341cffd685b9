"""The parts of an outfit that may each come from a photo of their own."""

from enum import IntEnum

import numpy as np

from manikin.core.parsing import Label


class Role(IntEnum):
    """A dress takes the top's role, and leaves the bottom's empty."""

    PERSON = 0
    TOP = 1
    BOTTOM = 2
    OUTER = 3
    SHOES = 4


ROLE_OF = np.zeros(len(Label), np.uint8)
ROLE_OF[[Label.TOP, Label.DRESS, Label.ROMPERS, Label.TIE]] = Role.TOP
ROLE_OF[[Label.PANTS, Label.SKIRT, Label.LEGGINGS, Label.BELT]] = Role.BOTTOM
ROLE_OF[Label.OUTER] = Role.OUTER
ROLE_OF[[Label.FOOTWEAR, Label.SOCKS]] = Role.SHOES


def supplied(labels: np.ndarray, roles: list[Role]) -> np.ndarray:
    """(K, H, W, 1) which of (..., H, W, 1) `labels` each role supplies. The person has those of absent roles."""
    return np.where(np.isin(ROLE_OF, roles), ROLE_OF, Role.PERSON).take(labels) == np.reshape(roles, (-1, 1, 1, 1))
