"""The models that can be trained, each with its task and its usual settings."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, cast, get_args

import torch

from manikin.body.lifter import Lifter
from manikin.core.errors import InputError
from manikin.core.presets import PresetName
from manikin.core.weights import Model, find_weights
from manikin.humanmoe import config as humanmoe
from manikin.humanmoe.config import Stage
from manikin.humanmoe.model import DIFFUSERS, Base, Diffuser
from manikin.perception.network import PerceptionNet
from manikin.training.humanmoe import HumanMoETask, Lessons
from manikin.training.lifter import LifterTask
from manikin.training.loop import Task, Trainer, TrainingConfig
from manikin.training.objective import Objective
from manikin.training.perception import PerceptionTask
from manikin.training.umfuse import STAGES, UMFuseTask
from manikin.umfuse.config import PRESETS, BackboneName, FusionName, StageName
from manikin.umfuse.model import MixMatch, UMFuse


@dataclass(frozen=True, kw_only=True)
class Variant:
    """Which of a model's forms to train. What is left out is the starting weights', or else the default."""

    stage: StageName | Stage | None = None
    preset: PresetName | None = None
    backbone: BackboneName | None = None
    fusion: FusionName | None = None
    dropout: float = 0


class Setup(NamedTuple):
    model: Model
    task: Task
    settings: dict[str, Any]
    """Of `TrainingConfig`, unless the user gives others."""


Recipe = Callable[[Path, Path | None, Path, Variant], Setup]


def _single(kind: type[Model], task: Callable[[Path], Task], batch: int) -> Recipe:
    def recipe(data: Path, start: Path | None, out: Path, variant: Variant) -> Setup:
        if variant not in (Variant(), Variant(preset="default")):
            raise InputError(f"The {kind.name} model has one preset, and no stages, backbones, fusion or dropout.")
        return Setup(kind.load(start) if start else kind(kind.config_class()), task(data), {"batch": batch})

    return recipe


def _published(stage: StageName, tuples: int) -> dict[str, Any]:
    """The paper's schedules. It gives none for the stages of the backbone, which take the end-to-end one."""
    batch, rate, epochs = (32, 1e-4, 3) if stage == "visibility" else (24, 3e-4, 10)
    return {"optimiser": "adam", "batch": batch, "learning_rate": rate, "steps": max(epochs * tuples // batch, 1)}


def _fused(kind: type[UMFuse]) -> Recipe:
    def recipe(data: Path, start: Path | None, out: Path, variant: Variant) -> Setup:
        preset, stage = variant.preset or "default", variant.stage or "joint"
        if stage not in STAGES:
            raise InputError(f"The {kind.name} model has no stage {stage}. Choose from: {', '.join(STAGES)}.")
        if variant.dropout:
            raise InputError(f"The {kind.name} model has no dropout. Leave it out.")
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


def _published_diffusion(stage: Stage, portraits: int) -> dict[str, Any]:
    batch, accumulate, rate, epochs = (4, 4, 1e-5, 500) if stage == "autoencoder" else (8, 1, 5e-6, 100)
    adam = {"optimiser": "adam", "learning_rate": rate, "betas": (0.5 if stage == "autoencoder" else 0.9, 0.999)}
    return adam | {
        "batch": batch,
        "accumulate": accumulate,
        "steps": max(epochs * portraits // (batch * accumulate), 1),
    }


def _diffuser(kind: type[Diffuser]) -> Recipe:
    def recipe(data: Path, start: Path | None, out: Path, variant: Variant) -> Setup:
        stage = cast(Stage, variant.stage or ("denoiser" if start else "autoencoder"))
        if (out / kind.name / "config.json").exists() and (out / kind.name / "checkpoint.pt").exists():
            start = out  # a resumed run keeps its shape, whatever the presets and the shipped weights have become
        own = start and (start / kind.name).exists()
        if stage not in get_args(Stage) or variant.backbone or variant.fusion:
            raise InputError(f"The {kind.name} model takes only a preset, and a stage: {', '.join(get_args(Stage))}.")
        before = (kind if own else Base).load(start) if start else None
        presets = humanmoe.PRESETS
        found = (name for name in presets if before and before.config == presets[name][before.duty])
        preset = next(found, variant.preset or "default")
        if variant.preset not in (None, preset):
            raise InputError(f"The starting model has the {preset} preset. Leave out --preset or --start.")
        model = before if isinstance(before, kind) else kind(presets[preset][kind.duty])
        if model.config.duties[0] != kind.duty:
            raise InputError(f"In the {preset} preset, {kind.name} is a part of the humanmoe model. Train that.")
        if before and before.config.coder_widths == model.config.coder_widths:
            model.coder.load_state_dict(before.coder.state_dict())
        elif stage != "autoencoder":
            raise InputError(
                f"The {kind.name} model has no autoencoder yet. Train that stage first, and --start from it."
            )
        lessons = replace(LESSONS[preset], dropout=variant.dropout)
        task = HumanMoETask(model, data, stage, lessons, start / kind.name if start else None)
        settings = (
            _published_diffusion(stage, len(task.scenes.paths)) if preset == "paper" else {"batch": 24, "ema": 0.999}
        )
        return Setup(model, task, settings | {"stage": stage})

    return recipe


LESSONS = {
    "paper": Lessons(features=None, adversarial=0.5, critic_from=15_000, withheld=0.2),
    "default": Lessons(),
    "tiny": Lessons(features="random", critic_from=0),
}
OBJECTIVES = {"paper": Objective(features="vgg19"), "default": Objective(), "tiny": Objective(features="random")}
RECIPES: dict[str, Recipe] = {
    "perception": _single(PerceptionNet, PerceptionTask, batch=8),
    "lifter": _single(Lifter, LifterTask, batch=512),
    "umfuse": _fused(UMFuse),
    "mix": _fused(MixMatch),
} | {kind.name: _diffuser(kind) for kind in DIFFUSERS.values()}


def train(name: str, data: Path, out: Path, start: str | None, variant: Variant, **options: Any) -> Model:
    """Train from random weights, or from `start`: `shipped`, a folder or a hub repository.

    `options` are those of `TrainingConfig`, and None leaves one at the recipe's own.
    """
    given = {key: value for key, value in options.items() if value is not None}
    torch.manual_seed(given.get("seed", 0))
    model, task, settings = RECIPES[name](
        data, find_weights(None if start == "shipped" else start) if start else None, out, variant
    )
    config = TrainingConfig(**settings | given)
    if config.reuse and isinstance(task, UMFuseTask):
        raise InputError(f"The {name} model's batches differ in their number of photos. Leave out --reuse.")
    if config.workers and isinstance(task, HumanMoETask):
        task.scenes.preload(config.workers)
    return Trainer(model, task, config, out).run()
