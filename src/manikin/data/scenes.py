"""Batches for Human-MoE: windows on the portraits, as each of a model's duties sees them."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from manikin.core.errors import InputError
from manikin.core.layout import Layout
from manikin.core.parsing import CLOTH, Label, among
from manikin.core.phrase import Phrase
from manikin.core.window import Box, Window, mask_box
from manikin.data.portraits import Portrait, portrait_paths
from manikin.humanmoe.config import DiffuserConfig, Duty
from manikin.humanmoe.faces import LIKELY, aligned
from manikin.humanmoe.model import Scene
from manikin.humanmoe.neutral import neutralise
from manikin.humanmoe.windows import CLASSES, find, windows
from manikin.imaging.noise import smooth_noise
from manikin.imaging.ops import dilate, ramp

_KINDS = {"studio": 1.5, "synthetic": 0.3}
"""How often a portrait is drawn, against one of any other kind."""
_DUTIES: dict[Duty, float] = {"base": 4, "edit": 1.5, "face": 1, "hands": 1, "upper": 2, "lower": 1.5}
_PRINTS = ("striped", "checked", "floral", "dotted", "printed")
_INTEREST = np.ones(len(Label))
_INTEREST[[Label.BACKGROUND, Label.BAG, Label.HAIR, Label.FACE, Label.FOOTWEAR]] = 0, 0.1, 2.5, 2, 2.5
_HARD_FACES = 0.2  # how often one in profile, in shadow or behind glasses is used
_PATIENCE = 200


@dataclass(frozen=True, eq=False)
class _Subject:
    picture: np.ndarray
    layout: Layout
    phrases: list[Phrase]
    colours: np.ndarray
    trust: np.ndarray
    """(Label,) how much each class is worth learning. Prints are drawn by rule, and would only pass for folds."""
    boxes: dict[Duty, list[Box]]
    match: float
    """How plain to see the face is."""


def _subject(path: Path, config: DiffuserConfig) -> _Subject:
    portrait, trust = Portrait.read(path), np.ones(len(Label), np.float32)
    picture, layout, colours = portrait.image, portrait.layout, np.zeros((len(Label), 3))
    layout = replace(layout, labels=cv2.medianBlur(layout.labels, 5))
    if config.guided:
        picture, colours, boldness = neutralise(picture, layout.labels, layout.scale)
        worn = [*CLOTH, Label.NECKWEAR, Label.BAG]
        trust[worn] = 1 - 0.85 * ramp(boldness[worn], 1.3, 2)
        trust[[phrase.label for phrase in portrait.phrases if phrase.words.startswith(_PRINTS)]] = 0.12
        trust[Label.BACKGROUND] = 0.2
    layout, match = aligned(picture, layout) if config.guided else (layout, 1)
    boxes = {duty: find(duty, layout) if duty in CLASSES else [mask_box(layout.labels > 0)] for duty in config.duties}
    return _Subject(picture, layout, portrait.phrases, colours, trust, boxes, match)


def _hole(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One class, the upper or the lower ones, a seam, or blots over a fifth to a half of the picture."""
    kind, size = rng.choice(["class", "group", "seam", "blots"]), labels.shape[::-1]
    present = np.unique(labels[labels > 0]).tolist() or [0]
    hole = among(labels, *CLASSES[rng.choice(["upper", "lower"])]) if kind == "group" else labels == rng.choice(present)
    if kind == "seam":
        hole = dilate(hole, 2) & ~dilate(hole, -2)
    if kind == "blots" or not hole.any():
        blots = smooth_noise(size, tuple(rng.integers(1, 5, 2) + 1), rng)
        hole = blots > np.quantile(blots, rng.uniform(0.5, 0.8))
    return hole


class Scenes:
    def __init__(self, folder: Path, config: DiffuserConfig) -> None:
        self.paths, self.config = portrait_paths(folder), config
        kinds = _KINDS | {"studio": 0.25} if config.duties == ("face",) else _KINDS  # a catalogue has few faces
        chances = np.array([kinds.get(path.stem.split("-")[-2], 1) for path in self.paths])
        self.chances = chances / chances.sum()
        self._subject = lru_cache(4096)(lambda index: _subject(self.paths[index], config))

    def _window(self, subject: _Subject, duty: Duty, rng: np.random.Generator) -> Window | None:
        """None if the subject has little to teach this duty."""
        config, layout, boxes = self.config, subject.layout, subject.boxes[duty]
        if not boxes or (duty == "face" and subject.match < LIKELY and rng.random() > _HARD_FACES):
            return None
        box = boxes[rng.integers(len(boxes))]
        if not config.guided or duty == "face":
            (window,) = windows([box], layout.scale * np.exp(rng.normal(0, 0.02)), duty, config)
            return Window(window.box + rng.normal(0, 0.001 * layout.scale, 2), window.size)
        centre, labels = box.mean(0) + rng.normal(0, 0.04 * layout.scale, 2), layout.labels[::8, ::8]
        if duty != "hands":
            interest = subject.trust.take(labels) * (
                among(labels, *CLASSES[duty]) if duty in CLASSES else _INTEREST[labels]
            )
            if rng.random() * (labels > 0).sum() * (0.4 if duty in CLASSES else 1) >= interest.sum():
                return None
            centre = (
                8.0
                * np.array(divmod(rng.choice(labels.size, p=interest.ravel() / interest.sum()), labels.shape[1]))[::-1]
            )
        half = np.array(config.size) / 2 * layout.scale / config.scale(duty) * np.exp(rng.normal(0, 0.06))
        return Window(centre + np.stack([-half, half]), config.size)

    def _example(self, duty: Duty, rng: np.random.Generator) -> dict[str, np.ndarray]:
        for _ in range(_PATIENCE):
            subject = self._subject(rng.choice(len(self.paths), p=self.chances))
            if window := self._window(subject, duty, rng):
                break
        else:
            raise InputError(f"The portraits show nothing for the {duty} model to learn. Prepare more of them.")
        picture = window.cut(subject.picture, 128 if self.config.guided else 255, sharp=True)
        layout = subject.layout.seen_through(window, smooth=False)
        layout = replace(layout, labels=cv2.medianBlur(layout.labels, 3))
        if rng.random() < 0.5:
            picture, layout = picture[:, ::-1].copy(), layout.mirrored()
        phrases = [p for p in subject.phrases if duty not in CLASSES or p.label in CLASSES[duty]]
        hole = _hole(layout.labels, rng) if duty == "edit" else None
        trust = subject.trust.take(layout.labels) * (1 + 1.5 * (duty == "face") * (layout.labels == Label.FACE))
        arrays = Scene(duty, layout, phrases, subject.colours, picture, hole).arrays(self.config)
        return arrays | {"trust": trust.astype(np.float32)}

    def sample(self, size: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        shares = np.array([_DUTIES[duty] for duty in self.config.duties])
        examples = [self._example(duty, rng) for duty in rng.choice(self.config.duties, size, p=shares / shares.sum())]
        return {name: np.stack([example[name] for example in examples]) for name in examples[0]}
