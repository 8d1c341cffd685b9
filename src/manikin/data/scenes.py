"""Batches for Human-MoE: windows on the portraits, as each of a model's duties sees them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from manikin.core.errors import InputError
from manikin.core.parsing import Label, Part, among
from manikin.core.window import Box, Window, mask_box
from manikin.data.portraits import kind_of, portrait_paths
from manikin.data.subjects import Subject, read_subject, reshaped
from manikin.humanmoe.config import DiffuserConfig, Duty
from manikin.humanmoe.faces import LIKELY
from manikin.humanmoe.model import Scene
from manikin.humanmoe.windows import CLASSES, find, windows
from manikin.imaging.noise import smooth_noise
from manikin.imaging.ops import dilate

_KINDS = {"studio": 1.5, "synthetic": 0.15}
"""How often a portrait is drawn, against one of any other kind."""
_DUTIES: dict[Duty, float] = {"base": 4, "edit": 1.5, "face": 1, "hands": 1, "upper": 2, "lower": 1.5}
_INTEREST = np.ones(len(Label))
_INTEREST[[Label.BACKGROUND, Label.BAG, Label.HAIR, Label.FACE, Label.FOOTWEAR]] = 0, 0.1, 2.5, 2, 2.5
_HARD_FACES = 0.4  # how often one in profile, in shadow or behind glasses is used
_PATIENCE = 200
_HELD = 4096  # portraits kept in memory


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
        chances = np.array([kinds.get(kind_of(path), 1) for path in self.paths])
        self.chances = chances / chances.sum()
        self._subject = lru_cache(_HELD)(self._read)

    def _read(self, index: int) -> tuple[Subject, dict[Duty, list[Box]]]:
        subject = read_subject(self.paths[index], self.config.guided)
        whole = [mask_box(subject.layout.labels > 0)]
        return subject, {duty: find(duty, subject.layout) if duty in CLASSES else whole for duty in self.config.duties}

    def preload(self, threads: int) -> None:
        """Before workers are forked, so that they share one copy of the portraits."""
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(self._subject, range(len(self.paths))[:_HELD]))

    def _window(self, subject: Subject, boxes: list[Box], duty: Duty, rng: np.random.Generator) -> Window | None:
        """None if the subject has little to teach this duty."""
        config, layout = self.config, subject.layout
        if not boxes or (duty == "face" and subject.match < LIKELY and rng.random() > _HARD_FACES):
            return None
        box = boxes[rng.integers(len(boxes))]
        if not config.guided or duty == "face":
            (window,) = windows([box], layout.scale * np.exp(rng.normal(0, 0.03)), duty, config)
            return Window(window.box + rng.normal(0, 0.004 * layout.scale, 2), window.size)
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
            subject, boxes = self._subject(int(rng.choice(len(self.paths), p=self.chances)))
            if window := self._window(subject, boxes[duty], duty, rng):
                break
        else:
            raise InputError(f"The portraits show nothing for the {duty} model to learn. Prepare more of them.")
        picture = window.cut(subject.picture, 128 if self.config.guided else 255, sharp=True)
        layout = subject.layout.seen_through(window, smooth=False)
        if self.config.guided:
            picture, layout = reshaped(picture, layout, 0.06 if duty == "face" else 0.25, rng)
            picture = cv2.addWeighted(picture, contrast := rng.uniform(0.85, 1.15), picture, 0, 128 * (1 - contrast))
        layout = replace(layout, labels=cv2.medianBlur(layout.labels, 3))
        if rng.random() < 0.5:
            picture, layout = picture[:, ::-1].copy(), layout.mirrored()
        phrases = [p for p in subject.phrases if duty not in CLASSES or p.label in CLASSES[duty]]
        hole = _hole(layout.labels, rng) if duty == "edit" else None
        hands = among(layout.parts, Part.L_HAND, Part.R_HAND) & (layout.labels == Label.SKIN)
        trust = subject.trust.take(layout.labels) * (
            1 + 1.5 * (layout.labels == Label.FACE if duty == "face" else hands)
        )
        arrays = Scene(duty, layout, phrases, subject.colours, picture, hole).arrays(self.config)
        return arrays | {"trust": trust.astype(np.float32)}

    def sample(self, size: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        shares = np.array([_DUTIES[duty] for duty in self.config.duties])
        examples = [self._example(duty, rng) for duty in rng.choice(self.config.duties, size, p=shares / shares.sum())]
        return {name: np.stack([example[name] for example in examples]) for name in examples[0]}
