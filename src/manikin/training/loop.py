"""The one training loop: precision, schedule, EMA, checkpoints, resuming, progress and sample sheets."""

import copy
import io
import itertools
import json
import pickle
import time
from collections import defaultdict
from collections.abc import Generator
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Protocol, cast

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from PIL import Image
from rich.progress import Progress
from tensorboardX import SummaryWriter
from torch import Tensor, nn

from manikin.core.console import CONSOLE
from manikin.core.devices import fast_dtype, pick_device
from manikin.core.errors import InputError, WeightsError
from manikin.core.files import write_atomically
from manikin.core.weights import Model
from manikin.formats.pictures import write_picture
from manikin.training import feed
from manikin.training.feed import Batch
from manikin.training.optimiser import Muon

CHECKPOINT_VERSION = 1


class Task(Protocol):
    """What a model brings to the loop."""

    critic: nn.Module | None
    """An adversary, which gets an optimiser of its own. The loop may put a wrapped one in its place."""

    def batch(self, size: int, rng: np.random.Generator) -> dict[str, np.ndarray]: ...

    def losses(self, model: nn.Module, batch: Batch) -> dict[str, Tensor]:
        """Weighted terms, which the loop sums. It adds the `step` and the run's `progress` to the batch.

        Torch's generators are seeded for each step.
        """

    def sheet(self, model: nn.Module, batch: Batch) -> Image.Image:
        """A picture of what the model makes of the batch."""


@dataclass(frozen=True, kw_only=True)
class TrainingConfig:
    minutes: float | None = None
    """The run's whole length, resumed parts included."""
    steps: int | None = None
    """The same in steps. With both, the run ends at whichever comes first."""
    stage: str | None = None
    """Of a model that trains in several. A checkpoint resumes only its own."""
    batch: int = 8
    learning_rate: float = 2e-3
    optimiser: Literal["muon", "adam"] = "muon"
    betas: tuple[float, float] = (0.0, 0.999)
    """Adam's alone."""
    accumulate: int = 1
    """Batches to a step."""
    weight_decay: float = 0.05
    """Muon's alone."""
    ema: float = 0.995
    seed: int = 0
    save_every: float = 120
    """Seconds between checkpoints."""
    device: str = "auto"
    workers: int = 0
    """Processes that make batches. With none, a thread does."""
    reuse: int = 0
    """With any, steps wait for no batch, but draw examples from this many recent ones on the device."""

    def __post_init__(self) -> None:
        lengths = [length for length in (self.minutes, self.steps) if length is not None]
        if not lengths or min(*lengths, self.batch) <= 0:
            raise InputError("Give the run a length with --minutes or --steps. Both, and --batch, must be positive.")
        if min(self.workers, self.reuse) < 0:
            raise InputError("--workers and --reuse cannot be negative.")

    def optimiser_for(self, model: nn.Module) -> torch.optim.Optimizer:
        if self.optimiser == "adam":
            return torch.optim.Adam(model.parameters(), self.learning_rate, self.betas)
        return Muon(model.parameters(), self.learning_rate, self.weight_decay)

    def progress(self, step: int, seconds: float) -> float:
        return max(step / (self.steps or np.inf), seconds / 60 / (self.minutes or np.inf))


class Trainer:
    """Trains `model` in `folder`, going on from the checkpoint there if there is one.

    The folder then holds the averaged weights, as `--weights` takes them, `log.jsonl` and `samples.png`.
    """

    def __init__(self, model: Model, task: Task, config: TrainingConfig, folder: Path) -> None:
        self.task, self.config, self.weights, self.folder = task, config, folder, folder / model.name
        sparing = DistributedDataParallelKwargs(find_unused_parameters=True)
        self.accelerator = Accelerator(cpu=pick_device(config.device).type == "cpu", kwargs_handlers=[sparing])
        self.model = model.to(self.accelerator.device).train()
        self.average = copy.deepcopy(self.model).eval().requires_grad_(False)
        self.players = [self.model, *([task.critic.to(self.accelerator.device).train()] if task.critic else [])]
        self.optimisers = [config.optimiser_for(player) for player in self.players]
        self.step, self.seconds = 0, 0.0
        if (self.folder / "checkpoint.pt").exists():
            self._resume()

    def run(self) -> Model:
        config, device = self.config, self.accelerator.device
        model, *critic = map(self.accelerator.prepare, self.players)
        self.task.critic = critic[0] if critic else None
        recent: dict[str, list[float]] = defaultdict(list)
        started, saved = time.monotonic() - self.seconds, self.seconds
        with (
            closing(self._batches()) as batches,
            Progress(console=CONSOLE, disable=not self.accelerator.is_main_process) as bar,
        ):
            line = bar.add_task(self.model.name, total=1)
            while (done := config.progress(self.step, self.seconds)) < 1:
                rate = config.learning_rate * min((self.step + 1) / 40, 1, 0.02 + (1 - done) / 0.6)
                place = {"step": torch.tensor(self.step), "progress": torch.tensor(done, device=device)}
                torch.manual_seed(self._rng(self.step).integers(1 << 62))
                for batch in itertools.islice(batches, config.accumulate):
                    with torch.autocast(device.type, torch.bfloat16, fast_dtype(device) == torch.bfloat16):
                        losses = self.task.losses(model, batch | place)
                    total = torch.stack(list(losses.values())).sum()
                    self.accelerator.backward(total / config.accumulate)
                for player, optimiser in zip(self.players, self.optimisers, strict=True):
                    optimiser.param_groups[0]["lr"] = rate
                    self.accelerator.clip_grad_norm_(player.parameters(), 5.0)
                    optimiser.step()
                    optimiser.zero_grad()
                self._update_average()
                # Every process must stop at the same step, so they share one clock.
                clock = torch.tensor(time.monotonic() - started, device=device)
                self.step, self.seconds = self.step + 1, self.accelerator.reduce(clock, "mean").item()
                for name, value in losses.items():
                    recent[name].append(value.item())
                done = config.progress(self.step, self.seconds)
                bar.update(line, completed=done, description=f"step {self.step}, loss {total.item():.3f}")
                if self.seconds - saved >= config.save_every:
                    self._save(recent)
                    saved = self.seconds
        self._save(recent)
        if self.accelerator.is_main_process:
            self._board.close()
        self.accelerator.wait_for_everyone()
        return self.average

    @cached_property
    def _board(self) -> SummaryWriter:
        return SummaryWriter(str(self.folder / "tensorboard"), flush_secs=10)

    def _rng(self, number: int) -> np.random.Generator:
        return np.random.default_rng([self.config.seed, number, self.accelerator.process_index])

    def _batch(self, number: int) -> Batch:
        """Batches depend on nothing but their number, so a resumed run sees the same ones."""
        return {key: torch.from_numpy(x) for key, x in self.task.batch(self.config.batch, self._rng(number)).items()}

    def _batches(self) -> Generator[Batch]:
        config, device = self.config, self.accelerator.device
        made = feed.made(self._batch, self.step * config.accumulate + 1, config.workers, device)
        return feed.reused(made, device, config.reuse) if config.reuse else feed.once(made, device)

    @cached_property
    def _shown(self) -> Batch:
        return {key: column.to(self.accelerator.device) for key, column in self._batch(0).items()}

    @torch.no_grad()
    def _update_average(self) -> None:
        decay = min(self.config.ema, (1 + self.step) / (10 + self.step))
        means, values = (
            [x for x in model.state_dict().values() if x.is_floating_point()] for model in (self.average, self.model)
        )
        torch._foreach_lerp_(means, values, 1 - decay)

    def _form(self) -> str:
        return json.dumps([self.config.stage, asdict(self.average.config)])

    def _parts(self) -> dict[str, nn.Module | torch.optim.Optimizer]:
        players = dict(zip(("model", "critic"), self.players, strict=False))
        optimisers = dict(zip(("optimiser", "critic_optimiser"), self.optimisers, strict=False))
        return {**players, "average": self.average, **optimisers}

    def _save(self, recent: dict[str, list[float]]) -> None:
        if not self.accelerator.is_main_process:
            return
        place = {"step": self.step, "seconds": self.seconds}
        state = {name: part.state_dict() for name, part in self._parts().items()}
        torch.save(
            {"format_version": CHECKPOINT_VERSION, "form": self._form(), **place, **state}, buffer := io.BytesIO()
        )
        write_atomically(self.folder / "checkpoint.pt", buffer.getvalue())
        write_atomically(self.folder / "training.json", json.dumps(asdict(self.config), indent=2).encode())
        self.average.save(self.weights)
        for critic in self.players[1:]:
            cast(Model, critic).save(self.folder)
        with torch.inference_mode():
            sheet = self.task.sheet(self.average, self._shown)
        write_picture(sheet, self.folder / "samples.png")
        means = {name: round(float(np.mean(values)), 4) for name, values in recent.items()}
        with (self.folder / "log.jsonl").open("a") as log:
            print(json.dumps(place | means), file=log)
        for name, mean in means.items():
            self._board.add_scalar(f"loss/{name}", mean, self.step)
        self._board.add_image("samples", np.asarray(sheet), self.step, dataformats="HWC")
        recent.clear()

    def _resume(self) -> None:
        path = self.folder / "checkpoint.pt"
        try:
            state = torch.load(path, self.accelerator.device, weights_only=True)
        except (RuntimeError, EOFError, pickle.UnpicklingError) as error:
            raise WeightsError(f"{path} is damaged. Delete it to start the run afresh.") from error
        if state["format_version"] != CHECKPOINT_VERSION:
            raise WeightsError(f"{path} has format {state['format_version']}. Upgrade Manikin.")
        if state.get("form", self._form()) != self._form():
            raise InputError(f"{self.folder} holds a run of another stage or model. Give this one a folder of its own.")
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        self.step, self.seconds = state["step"], state["seconds"]
