"""Human-MoE's stages: the whole person, the experts, their composition, and the repair of its seams."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import get_args

import cv2
import numpy as np
import torch

from manikin.core.devices import fast_dtype
from manikin.core.errors import WeightsError
from manikin.core.layout import Layout
from manikin.core.parsing import Label, among
from manikin.core.phrase import Phrase
from manikin.core.weights import SHIPPED
from manikin.core.window import Box, Window, mask_box
from manikin.humanmoe.compose import compose
from manikin.humanmoe.config import Component, Condition, Duty, Sampling
from manikin.humanmoe.faces import face_sized
from manikin.humanmoe.model import DIFFUSERS, Diffuser, Scene, unsigned
from manikin.humanmoe.neutral import calmed
from manikin.humanmoe.tailoring import tailored
from manikin.humanmoe.windows import CLASSES, find, windows
from manikin.imaging.ops import blur, dilate

_REPAIR = 0.6  # the strength of the released method's seam repair
_REFINING = 0.45  # that at which a guided expert takes over the first picture
_GRAINY = 1.1  # more noise than a garment expert expects comes out as the grain of cloth
_CRISPER = 0.6  # the fine detail added to a face, which weak noise leaves soft
_RIM = 3  # pixels of a window's edge that are not used


@dataclass(frozen=True, eq=False)
class Brief:
    """What to draw. Pictures are on the layout's canvas: neutral ones if the models are guided, else on white."""

    layout: Layout
    phrases: Sequence[Phrase]
    colours: np.ndarray
    """(Label, 3) CIELAB."""
    seed: int
    options: dict[str, float] = field(default_factory=dict)
    """Fields of `Sampling`, in place of each model's own."""
    omit: Collection[Condition] = ()


class HumanMoE:
    """Each model is loaded when it is first needed."""

    def __init__(self, weights: Path, device: torch.device) -> None:
        self.weights, self.device = weights, device
        self._models: dict[Duty, Diffuser] = {}

    def model(self, duty: Duty) -> Diffuser:
        if duty != "base" and duty in self.model("base").config.duties:
            return self.model("base")
        if duty not in self._models:
            kind = DIFFUSERS[duty]
            found = any((folder / kind.name).exists() for folder in (self.weights, SHIPPED))
            model = kind.load(self.weights) if found else None
            if model is None or (duty != "base" and model.config.guided != self.guided):
                raise WeightsError(f"{self.weights} has no {kind.name} model to go with its humanmoe one. Train one.")
            self._models[duty] = model.to(self.device)
        return self._models[duty]

    def models(self) -> list[Diffuser]:
        """All that there are weights for."""
        duties = [duty for duty, kind in DIFFUSERS.items() if self.guided or (self.weights / kind.name).exists()]
        return list(dict.fromkeys(map(self.model, duties)))

    @property
    def guided(self) -> bool:
        return self.model("base").config.guided

    @property
    def scale(self) -> float:
        """Pixels per metre of the canvas that suits the models."""
        return max(self.model("base").config.scales)

    def sampling(self, duty: Duty, brief: Brief) -> Sampling:
        return replace(self.model(duty).config.sampling, **brief.options)

    @torch.inference_mode()
    def _run(self, scenes: list[Scene], brief: Brief, sampling: Sampling) -> np.ndarray:
        """Scenes of one model and one size, as one batch. Each has noise of its own, whatever the others are."""
        model, rows = self.model(scenes[0].duty), []
        for duty, alike in itertools.groupby(scenes, lambda scene: scene.duty):
            for number, scene in enumerate(alike):
                rng, row = (
                    np.random.default_rng([brief.seed, get_args(Duty).index(duty), number]),
                    scene.arrays(model.config),
                )
                rows.append(
                    row | {"noise": rng.standard_normal((model.config.channels, *row["pose"].shape[:2]), np.float32)}
                )
        batch = {name: torch.from_numpy(np.stack([row[name] for row in rows])).to(self.device) for name in rows[0]}
        with torch.autocast(self.device.type, torch.bfloat16, fast_dtype(self.device) == torch.bfloat16):
            return unsigned(model.draw(batch, sampling, brief.omit))

    def _windows(self, duty: Duty, boxes: list[Box], brief: Brief) -> list[Window]:
        return windows(boxes, brief.layout.scale, duty, self.model(duty).config)

    def _scene(self, duty: Duty, window: Window, brief: Brief, picture: np.ndarray | None) -> Scene:
        phrases = [phrase for phrase in brief.phrases if duty not in CLASSES or phrase.label in CLASSES[duty]]
        start = None if picture is None else window.cut(picture, None, sharp=True)
        return Scene(duty, brief.layout.seen_through(window), phrases, brief.colours, start)

    def synthesise(self, brief: Brief) -> np.ndarray:
        """The first stage: the whole person."""
        (window,) = self._windows("base", [mask_box(brief.layout.labels > 0)], brief)
        (drawn,) = self._run([self._scene("base", window, brief, None)], brief, self.sampling("base", brief))
        picture = _laid(drawn, window, brief.layout)
        if not self.guided:
            return picture
        smooth = [Label.SKIN, *(phrase.label for phrase in brief.phrases if phrase.words.startswith("plain"))]
        picture = calmed(picture, brief.layout.labels, smooth, brief.layout.scale)
        return tailored(picture, brief.layout, () if "text" in brief.omit else brief.phrases, brief.seed)

    def consult(
        self, components: Collection[Component], brief: Brief, picture: np.ndarray | None, strength: float = _REFINING
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each expert's picture and mask, in the order of composition. No expert sees another's work.

        Guided experts start from the `picture`, if there is one, and so need few steps.
        """
        layout, results = brief.layout, []
        runs = [(duty, box) for duty in CLASSES if duty in components for box in find(duty, layout)]
        for _, group in itertools.groupby(runs, lambda run: (self.model(run[0]), run[0] == "hands")):
            duties, boxes = zip(*group, strict=True)
            face = self.guided and duties[0] == "face"
            seen = replace(brief, layout=face_sized(layout)) if face else brief
            frames, sampling = self._windows(duties[0], list(boxes), seen), self.sampling(duties[0], brief)
            start = picture if self.guided and not face else None
            scenes = [self._scene(duty, frame, seen, start) for duty, frame in zip(duties, frames, strict=True)]
            if start is not None:
                noise = sampling.temperature * (1 if duties[0] == "hands" else _GRAINY)
                sampling = replace(sampling, strength=strength, temperature=noise)
            drawn = self._run(scenes, brief, sampling)
            if face:
                drawn[0] = cv2.addWeighted(drawn[0], 1 + _CRISPER, blur(drawn[0], 1), -_CRISPER, 0)
            for duty, frame, own in zip(duties, frames, drawn, strict=True):
                inside = frame.paste(
                    np.pad(np.ones(np.subtract(own.shape[:2], 2 * _RIM), np.uint8), _RIM), layout.size, False
                )
                results.append((_laid(own, frame, layout), among(layout.labels, *CLASSES[duty]) & (inside > 0)))
        return results

    def inpaint(self, brief: Brief, picture: np.ndarray, hole: np.ndarray, strength: float = 1) -> np.ndarray:
        """The picture with a non-empty hole drawn anew. Every other pixel stays as it is."""
        (window,) = self._windows("edit", [mask_box(dilate(hole, 0.04 * brief.layout.scale))], brief)
        scene = replace(self._scene("edit", window, brief, picture), hole=window.cut(np.uint8(255) * hole) > 30)
        (drawn,) = self._run([scene], brief, replace(self.sampling("edit", brief), strength=strength))
        return np.where(hole[..., None], _laid(drawn, window, brief.layout), picture)

    def repair(self, brief: Brief, picture: np.ndarray, seams: np.ndarray) -> np.ndarray:
        if self.guided:  # a seam is too narrow for guidance or many steps to tell
            brief = replace(brief, options={"steps": 3, "joint": 1, "text": 0})
        return self.inpaint(brief, picture, seams, _REPAIR) if seams.any() else picture


def _laid(drawn: np.ndarray, window: Window, layout: Layout) -> np.ndarray:
    return window.inverse(window.size, layout.size).cut(drawn, None, sharp=True)


def composed(picture: np.ndarray, parts: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """The picture with each of the experts' in turn, and all the seams."""
    seams = np.zeros(picture.shape[:2], bool)
    for source, mask in parts:
        if mask.any():
            picture, seam, _ = compose(picture, source, mask)
            seams |= seam
    return picture, seams
