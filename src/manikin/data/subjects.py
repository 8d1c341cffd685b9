"""A portrait as a Human-MoE model learns from it: what is worth learning in it, and its variations."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from manikin.core.layout import Layout
from manikin.core.parsing import CLOTH, Label
from manikin.core.phrase import Phrase
from manikin.data.portraits import Portrait, kind_of
from manikin.humanmoe.faces import aligned
from manikin.humanmoe.neutral import neutralise
from manikin.imaging.colours import to_lab
from manikin.imaging.dye import undye
from manikin.imaging.ops import dilate, displace, ramp

_PRINTS = ("striped", "checked", "floral", "dotted", "printed")
_STRAY = np.array([4.5, 2.8, 2.8], np.float32)  # neutral values that no fold has
_MOTTLED = 0.035  # the share of such pixels in a mottled region


@dataclass(frozen=True, eq=False)
class Subject:
    picture: np.ndarray
    layout: Layout
    phrases: list[Phrase]
    colours: np.ndarray
    trust: np.ndarray
    """(Label,) how much each class is worth learning. Prints are drawn by rule, and would only pass for folds."""
    match: float
    """How plain to see the face is."""


def _mottled(image: np.ndarray, labels: np.ndarray, colours: np.ndarray, label: Label) -> bool:
    """Whether a region has a print that its caption missed, patches of sun, or bits of something else."""
    own = image[dilate(labels == label, -3)][::5]
    return len(own) > 0 and (abs(undye(to_lab(own), colours[label])) > _STRAY).any(1).mean() > _MOTTLED


def read_subject(path: Path, guided: bool) -> Subject:
    """For a guided model, flawed regions get a word of their own, which no prompt uses."""
    portrait, trust = Portrait.read(path), np.ones(len(Label), np.float32)
    layout = replace(portrait.layout, labels=cv2.medianBlur(portrait.layout.labels, 5))
    if not guided:
        return Subject(portrait.image, layout, portrait.phrases, np.zeros((len(Label), 3)), trust, 1)
    picture, colours, boldness = neutralise(portrait.image, layout.labels, layout.scale)
    worn, phrases = [*CLOTH, Label.NECKWEAR, Label.BAG], {phrase.label: phrase for phrase in portrait.phrases}
    trust[worn], trust[Label.BACKGROUND] = 1 - 0.75 * ramp(boldness[worn], 1.4, 2.2), 0.2
    for label in {*CLOTH, Label.NECKWEAR, Label.HAIR, Label.SKIN}:
        words = phrases[label].words if label in phrases else label.name.lower()
        if words.startswith(_PRINTS):
            trust[label] = 0.12
        elif boldness[label] > 2 or _mottled(portrait.image, layout.labels, colours, label):
            phrases[label], trust[label] = Phrase(label, f"mottled {words.removeprefix('plain ')}"), trust[label] * 0.6
    if kind_of(path) == "synthetic":  # their layouts are as smooth as a prompt's, which must not call up their look
        phrases = {Label.SKIN: Phrase(Label.SKIN, "skin")} | phrases
        phrases = {label: replace(phrase, words=f"rendered {phrase.words}") for label, phrase in phrases.items()}
    layout, match = aligned(picture, layout)
    return Subject(picture, layout, list(phrases.values()), colours, trust, match)


def reshaped(picture: np.ndarray, layout: Layout, bend: float, rng: np.random.Generator) -> tuple[np.ndarray, Layout]:
    """Another build, or another face: bands `bend` metres high each grow wider or narrower, taller or shorter."""
    (width, height), pose = layout.size, layout.pose
    rows = np.arange(height, dtype=np.float32)
    phases = rows / (bend * layout.scale) * rng.uniform(1.5, 3, (2, 1)) + rng.uniform(0, 2 * np.pi, (2, 1))
    wider, taller = rng.normal(0, 0.035, (2, 1)) + rng.normal(0, 0.05, (2, 1)) * np.sin(phases)
    down = taller.cumsum() - taller[: height // 2].sum()
    flow = np.dstack(np.broadcast_arrays(np.outer(wider, np.arange(width) - width / 2), down[:, None]))
    x, y = pose.points.T
    y = y - np.interp(y, rows + down, down)
    points = np.column_stack([width / 2 + (x - width / 2) / (1 + np.interp(y, rows, wider)), y])
    labels, surface = (displace(classes, flow, cv2.INTER_NEAREST) for classes in (layout.labels, layout.surface))
    return displace(picture, flow), Layout(labels, surface, replace(pose, points=points), layout.scale)
