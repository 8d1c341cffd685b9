"""Human-MoE's stages of training, and their losses."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from manikin.data.scenes import Scenes
from manikin.humanmoe.config import TIMESTEPS, Stage
from manikin.humanmoe.diffusion import levels, noised, parted
from manikin.humanmoe.model import Diffuser, signed, unsigned
from manikin.imaging.sheet import contact_sheet
from manikin.training import losses
from manikin.training.critic import Critic, CriticConfig, PatchCritic, PatchCriticConfig, contest
from manikin.training.features import FeatureName, Features, lpips
from manikin.training.feed import Batch
from manikin.training.objective import Terms

DROPOUT = 0.1
_PATCH = 64
_SHOWN = 12
_POLISHED = 3  # one example in this many is decoded


@dataclass(frozen=True, kw_only=True)
class Lessons:
    features: FeatureName | None = "resnet18"
    """For the perceptual loss and the critic. With None, those are the paper's LPIPS and PatchGAN."""
    adversarial: float = 0.1
    critic_from: int = 50
    """The step at which the critic joins."""
    withheld: float = 0.01
    """The share of a new denoiser's run for which it gets no parsing, so that it heeds the pose."""
    dropout: float = 0
    """Of the U-Net's features."""


class HumanMoETask:
    def __init__(self, model: Diffuser, prepared: Path, stage: Stage, lessons: Lessons, start: Path | None) -> None:
        """`start` is the folder of the model that this one starts from, which may hold a critic."""
        config = model.config
        if config.guided and stage == "autoencoder":  # it sees little at a time, so patches will do
            config = replace(config, size=(min(config.size[0], _PATCH),) * 2)
        self.model, self.stage, self.lessons, self.scenes = model, stage, lessons, Scenes(prepared, config)
        self.withheld = lessons.withheld * (not any(p.any() for p in model.denoiser.out.parameters()))
        model.coder.requires_grad_(stage == "autoencoder")
        model.denoiser.requires_grad_(stage != "autoencoder")
        for layer in model.denoiser.modules():
            if isinstance(layer, nn.Dropout):
                layer.p = lessons.dropout
        self.critic: nn.Module | None = None
        if stage != "denoiser":
            self.features = Features(lessons.features) if lessons.features else None
            fresh = (
                Critic(CriticConfig(inputs=self.features.widths[1:], kinds=1))
                if self.features
                else PatchCritic(PatchCriticConfig())
            )
            self.critic = self._judge = fresh.load(start) if start and (start / fresh.name).exists() else fresh

    def batch(self, size: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        return self.scenes.sample(size, rng)

    def _noise(self, batch: Batch) -> Tensor:
        size, *grid, _ = batch["pose"].shape
        return torch.randn(size, self.model.config.channels, *grid, device=batch["pose"].device)

    def losses(self, model: nn.Module, batch: Batch) -> Terms:
        wanted, trust = signed(batch["picture"]), batch["trust"][:, None]
        if self.stage != "autoencoder":
            return self._diffusion_losses(model, wanted, trust, batch)
        drawn, latent = model("coder", wanted, batch["labels"], self._noise(batch))
        error = 8 * (drawn - wanted).abs() if self.model.config.guided else (drawn - wanted).square()  # Eq. 2
        return {"reconstruction": error.mean(), "latent": latent} | self._likeness(drawn, wanted, trust, batch)

    def _diffusion_losses(self, model: nn.Module, wanted: Tensor, trust: Tensor, batch: Batch) -> Terms:
        own, noise, size = self.model, self._noise(batch), len(wanted)
        times = ((torch.randperm(size) + torch.rand(size)) * TIMESTEPS / size).long().clamp(max=TIMESTEPS - 1)
        times, (text, parsing, pose) = times.to(wanted.device), torch.rand(3, size, device=wanted.device) >= DROPOUT
        conditions = own.conditions(batch).kept(
            text, parsing & (batch["progress"] >= self.withheld), pose, own.empty_text()
        )
        clean, (signal, spread) = own.coder.encode(wanted), levels(times)
        output = model("denoiser", noisy := noised(clean, noise, times), times, conditions)
        goal = signal * noise - spread * clean if own.config.guided else noise
        weight = F.avg_pool2d(trust, own.config.factor)
        terms = {"denoising": ((output - goal).square() * weight).mean() / weight.mean()}  # Eq. 1
        if self.stage == "polish":
            some = slice(None, None, _POLISHED)
            drawn = own.coder.decode(parted(noisy, output, times, own.config.guided)[0][some], batch["labels"][some])
            terms |= self._likeness(drawn, wanted[some], trust[some], batch)
        return terms

    def _likeness(self, drawn: Tensor, wanted: Tensor, trust: Tensor, batch: Batch) -> Terms:
        """The perceptual and adversarial terms (Eq. 3 and 4)."""
        assert self.critic is not None
        if self.features:
            self.features.to(drawn.device)
            ours, theirs = (self.features(x / 2 + 0.5) for x in (wanted.lerp(drawn, trust.clamp(max=1)), wanted))
            terms, ours, theirs = {"perceptual": losses.perceptual(ours, theirs).mean()}, ours[1:], theirs[1:]
        else:
            terms, ours, theirs = {"perceptual": lpips(drawn, wanted)}, [drawn], [wanted]
        if batch["step"] >= self.lessons.critic_from:
            terms |= contest(self._judge, self.critic, ours, theirs, trust, trust, self.lessons.adversarial)
        return terms

    def sheet(self, model: nn.Module, batch: Batch) -> Image.Image:
        assert isinstance(model, Diffuser)
        batch = {name: column[:_SHOWN] for name, column in batch.items()}
        wanted = signed(batch["picture"])
        if self.stage == "autoencoder":
            drawn = model.coder.decode(model.coder.encode(wanted), batch["labels"])
        else:
            start = torch.where(batch["hole"][..., None], batch["guide"], batch["picture"])
            drawn = model.draw(batch | {"picture": start, "noise": self._noise(batch)}, model.config.sampling)
        return contact_sheet(
            [list(unsigned(row)) for row in (signed(batch["guide"]), drawn, wanted)], model.config.size[1]
        )
