"""What a pixel shows: its clothing class and its part of the body."""

from enum import IntEnum

import numpy as np

from manikin.core.pose import mirror_order


class Label(IntEnum):
    """The 24 classes of DeepFashion-MultiModal."""

    BACKGROUND = 0
    TOP = 1
    OUTER = 2
    SKIRT = 3
    DRESS = 4
    PANTS = 5
    LEGGINGS = 6
    HEADWEAR = 7
    EYEGLASS = 8
    NECKWEAR = 9
    BELT = 10
    FOOTWEAR = 11
    BAG = 12
    HAIR = 13
    FACE = 14
    SKIN = 15
    RING = 16
    WRISTWEAR = 17
    SOCKS = 18
    GLOVES = 19
    NECKLACE = 20
    ROMPERS = 21
    EARRINGS = 22
    TIE = 23


PALETTE = np.array(
    [
        (0, 0, 0), (255, 250, 250), (220, 220, 220), (250, 235, 215), (255, 250, 205), (211, 211, 211),
        (70, 130, 180), (127, 255, 212), (0, 100, 0), (50, 205, 50), (255, 255, 0), (245, 222, 179),
        (255, 140, 0), (255, 0, 0), (16, 78, 139), (144, 238, 144), (50, 205, 174), (50, 155, 250),
        (160, 140, 88), (213, 140, 88), (90, 140, 90), (185, 210, 205), (130, 165, 180), (225, 141, 151),
    ],
    np.uint8,
)  # fmt: skip


TOPS = (Label.TOP, Label.OUTER, Label.DRESS, Label.ROMPERS)
BOTTOMS = (Label.PANTS, Label.SKIRT, Label.LEGGINGS, Label.DRESS, Label.ROMPERS)
CLOTH = tuple(dict.fromkeys(TOPS + BOTTOMS))
BARE = (Label.SKIN, Label.FACE)
DRAPED = (Label.SKIRT, Label.DRESS, Label.OUTER, Label.TOP)
"""Classes that may hang round both legs."""
LEGWEAR = (Label.PANTS, Label.LEGGINGS, Label.SKIN, Label.SOCKS, Label.FOOTWEAR)


class Part(IntEnum):
    """The tubes that make up the figure's surface. SKIRT is any cloth that hangs round both legs."""

    NONE = 0
    HEAD = 1
    TORSO = 2
    L_ARM = 3
    R_ARM = 4
    L_HAND = 5
    R_HAND = 6
    L_LEG = 7
    R_LEG = 8
    L_FOOT = 9
    R_FOOT = 10
    SKIRT = 11


def mirror_part(part: Part) -> Part:
    return Part(mirror_order(Part)[part])


def among(values: np.ndarray, *members: int) -> np.ndarray:
    """`np.isin` for maps of labels or parts, by table look-up."""
    table = np.zeros(256, bool)
    table[list(members)] = True
    return table.take(values)
