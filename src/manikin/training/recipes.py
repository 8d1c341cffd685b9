"""The models that can be trained, each with its task."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from manikin.body.lifter import Lifter
from manikin.core.weights import Model, find_weights
from manikin.perception.network import PerceptionNet
from manikin.training.lifter import LifterTask
from manikin.training.loop import Task, Trainer, TrainingConfig
from manikin.training.perception import PerceptionTask


@dataclass(frozen=True)
class Recipe:
    model: type[Model]
    task: Callable[[Path], Task]
    batch: int

    def train(self, data: Path, out: Path, start: str | None, batch: int | None, **options: Any) -> Model:
        """Train from random weights, or from `start`: `shipped`, a folder or a hub repository."""
        config = TrainingConfig(batch=self.batch if batch is None else batch, **options)
        torch.manual_seed(config.seed)
        if start is None:
            model = self.model(self.model.config_class())
        else:
            model = self.model.load(find_weights(None if start == "shipped" else start))
        return Trainer(model, self.task(data), config, out).run()


RECIPES = {
    "perception": Recipe(PerceptionNet, PerceptionTask, batch=8),
    "lifter": Recipe(Lifter, LifterTask, batch=512),
}
