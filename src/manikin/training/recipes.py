"""The models that can be trained, each with its task and its usual settings."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import torch

from manikin.body.lifter import Lifter
from manikin.core.errors import InputError
from manikin.core.weights import Model, find_weights
from manikin.perception.network import PerceptionNet
from manikin.training.lifter import LifterTask
from manikin.training.loop import Task, Trainer, TrainingConfig
from manikin.training.objective import Objective
from manikin.training.perception import PerceptionTask
from manikin.training.umfuse import UMFuseTask
from manikin.umfuse.config import PRESETS, BackboneName, FusionName, PresetName, StageName
from manikin.umfuse.model import MixMatch, UMFuse


@dataclass(frozen=True, kw_only=True)
class Variant:
    """Which of UMFuse's forms to train. What is left out is the starting weights', or else the default."""

    stage: StageName | None = None
    preset: PresetName | None = None
    backbone: BackboneName | None = None
    fusion: FusionName | None = None


class Setup(NamedTuple):
    model: Model
    task: Task
    settings: dict[str, Any]
    """Of `TrainingConfig`, unless the user gives others."""


Recipe = Callable[[Path, Path | None, Variant], Setup]


def _single(kind: type[Model], task: Callable[[Path], Task], batch: int) -> Recipe:
    def recipe(data: Path, start: Path | None, variant: Variant) -> Setup:
        if variant != Variant():
            raise InputError(f"The {kind.name} model has no stages, presets, backbones or fusion modules to choose.")
        return Setup(kind.load(start) if start else kind(kind.config_class()), task(data), {"batch": batch})

    return recipe


def _published(stage: StageName, tuples: int) -> dict[str, Any]:
    """The paper's schedules. It gives none for the stages of the backbone, which take the end-to-end one."""
    batch, rate, epochs = (32, 1e-4, 3) if stage == "visibility" else (24, 3e-4, 10)
    return {"optimiser": "adam", "batch": batch, "learning_rate": rate, "steps": max(epochs * tuples // batch, 1)}


def _fused(kind: type[UMFuse]) -> Recipe:
    def recipe(data: Path, start: Path | None, variant: Variant) -> Setup:
        preset, stage = variant.preset or "default", variant.stage or "joint"
        if start is None:
            before = kind(PRESETS[preset])
        else:  # a first Mix&Match model starts from a re-posing one
            before = (kind if (start / kind.name).exists() else UMFuse).load(start)
        model = kind.like(before, variant.backbone, variant.fusion)
        shape = replace(model.config, backbone="vgflow", fusion="swin")
        found = next((name for name, config in PRESETS.items() if config == shape), preset)
        if variant.preset not in (None, found):
            raise InputError(f"The starting model has the {found} preset, not {preset}. Leave out --preset or --start.")
        if stage == "visibility" and model.fusion is None:
            raise InputError("The vismap fusion has no weights to pre-train. Choose another stage.")
        task = UMFuseTask(model, data, stage, OBJECTIVES[found], start / before.name if start else None)
        settings = _published(stage, len(task.tuples.paths)) if found == "paper" else {"batch": 12}
        return Setup(model, task, settings | {"stage": stage})

    return recipe


OBJECTIVES = {"paper": Objective(features="vgg19"), "default": Objective(), "tiny": Objective(features="random")}
RECIPES: dict[str, Recipe] = {
    "perception": _single(PerceptionNet, PerceptionTask, batch=8),
    "lifter": _single(Lifter, LifterTask, batch=512),
    "umfuse": _fused(UMFuse),
    "mix": _fused(MixMatch),
}


def train(name: str, data: Path, out: Path, start: str | None, variant: Variant, **options: Any) -> Model:
    """Train from random weights, or from `start`: `shipped`, a folder or a hub repository.

    `options` are those of `TrainingConfig`, and None leaves one at the recipe's own.
    """
    given = {key: value for key, value in options.items() if value is not None}
    torch.manual_seed(given.get("seed", 0))
    model, task, settings = RECIPES[name](
        data, find_weights(None if start == "shipped" else start) if start else None, variant
    )
    return Trainer(model, task, TrainingConfig(**settings | given), out).run()
