"""Which of a photo's pixels an edit is about."""

import cv2
import numpy as np

from manikin.core.errors import InputError
from manikin.core.parsing import BARE, Label, among
from manikin.core.roles import CLASSES as KINDS
from manikin.humanmoe.windows import CLASSES as COMPONENTS
from manikin.imaging.ops import dilate
from manikin.jobs.prompts import Wish
from manikin.jobs.vocabulary import NOUNS

_NAMES: dict[str, tuple[Label, ...]] = {word: (noun.label,) for word, noun in NOUNS.items()}
_NAMES |= {label.name.lower(): (label,) for label in list(Label)[1:]}
_NAMES |= {
    "upper": COMPONENTS["upper"][:-1],
    "lower": KINDS["bottom"][:-1],
    "bottom": KINDS["bottom"][:-1],
    "skin": BARE,
}
_SPECK = 0.002  # of the person, below which a garment is taken for a misreading
_SMALL = (Label.RING, Label.WRISTWEAR, Label.NECKLACE, Label.EARRINGS, Label.EYEGLASS)
_MAIN = 0.25  # of a mask


def present(labels: np.ndarray) -> list[Label]:
    counts = np.bincount(labels.ravel(), minlength=len(Label))
    return [
        label for label in list(Label)[1:] if counts[label] > _SPECK * counts[1:].sum() / (10 if label in _SMALL else 1)
    ]


def lacking(what: str, labels: np.ndarray, name: str) -> InputError:
    return InputError(
        f"No {what} found in {name}. It has: {', '.join(label.name.lower() for label in present(labels))}."
    )


def named(region: str, labels: np.ndarray, name: str) -> list[Label]:
    """The photo's classes that a name such as `top`, `jeans` or `upper` means."""
    meant = _NAMES.get(str(region).strip().casefold().replace("-", " "), ())
    if not (found := [label for label in present(labels) if label in meant]):
        raise lacking(f"region {region!r}", labels, name)
    return found


def masked(mask: np.ndarray, wish: Wish, labels: np.ndarray, name: str) -> list[Label]:
    """The classes under a mask that the prompt names, or else those that fill most of it."""
    counts = np.bincount(labels[mask > 0.5], minlength=len(Label))
    counts[Label.BACKGROUND] = 0
    if not counts.any():
        raise InputError(f"The mask covers none of the person in {name}. Paint it over what is to change.")
    asked = [label for label in Label if counts[label] and (Label.SKIN if label in BARE else label) in wish.looks]
    main = [label for label in Label if counts[label] >= min(_MAIN * counts.sum(), counts.max())]
    return asked or [label for label in main if label not in (*BARE, Label.HAIR)] or main


def repainted(old: np.ndarray, new: np.ndarray, scale: float) -> np.ndarray:
    """Where two maps differ, less the slivers along old borders that resizing a map leaves."""
    differs = old != new
    borders = dilate(cv2.morphologyEx(old, cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0, 0.004 * scale)
    count, pieces = cv2.connectedComponents(differs.view(np.uint8))
    solid = differs & (~borders | dilate(differs, -0.003 * scale - 1))
    meant = np.bincount(pieces[solid], minlength=count) > 0
    removed = set(np.unique(old[solid])) - set(np.flatnonzero(np.bincount(new.ravel())))  # straps and all
    return meant.take(pieces) & dilate(solid, 0.012 * scale) & differs | among(old, *removed)
