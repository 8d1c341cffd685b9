from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from manikin.core.parsing import Label
from manikin.humanmoe.compose import compose
from manikin.humanmoe.config import PRESETS, Sampling
from manikin.humanmoe.denoiser import Conditions
from manikin.humanmoe.diffusion import ddim, guided, noised, schedule
from manikin.humanmoe.model import Base
from manikin.humanmoe.neutral import calmed
from manikin.imaging.colours import to_lab
from manikin.imaging.dye import dye, from_bytes, to_bytes, undye
from manikin.training.recipes import LESSONS, _published_diffusion


def test_the_paper_preset_has_the_published_sizes():
    from transformers import CLIPTextConfig, CLIPTextModel

    config = PRESETS["paper"]["base"]
    vit_h = CLIPTextConfig(hidden_size=1024, intermediate_size=4096, num_hidden_layers=24, num_attention_heads=16)
    with torch.device("meta"):
        model, text = Base(config), CLIPTextModel(vit_h)
    assert sum(p.numel() for part in (model, text) for p in part.parameters()) == pytest.approx(594e6, rel=0.01)
    assert model.coder.net.quantize.embedding.weight.shape == (8192, 3) and model.coder.net.quantize.beta == 0.2
    assert (config.size, config.factor, config.sampling) == ((256, 512), 8, Sampling(steps=20, joint=3, text=3))
    assert model.denoiser.stem.in_channels == 7
    assert all(config.duties == (duty,) for duty, config in PRESETS["paper"].items())


def test_the_paper_preset_has_the_published_schedules():
    coder, denoiser = (_published_diffusion(stage, 8000) for stage in ("autoencoder", "denoiser"))
    assert (coder["batch"], coder["accumulate"], coder["learning_rate"], coder["steps"]) == (4, 4, 1e-5, 250_000)
    assert (denoiser["batch"], denoiser["learning_rate"], denoiser["steps"]) == (8, 5e-6, 100_000)
    assert (LESSONS["paper"].withheld, LESSONS["paper"].critic_from) == (0.2, 15_000)


@pytest.mark.parametrize("velocity", [False, True])
def test_ddim_is_diffusers(velocity):
    from diffusers import DDIMScheduler

    scheduler = DDIMScheduler(
        beta_start=0.00085, beta_end=0.012, beta_schedule="scaled_linear", clip_sample=False,
        timestep_spacing="trailing", prediction_type="v_prediction" if velocity else "epsilon",
    )  # fmt: skip
    scheduler.set_timesteps(20)
    assert schedule(Sampling(steps=20)) == [*range(999, -2, -50)] == [*scheduler.timesteps.tolist(), -1]

    def output(latents, times):
        return torch.sin(latents) * (1 + times.flatten()[0] / 3000)

    start, noise = torch.randn(2, 2, 3, 4, 4, generator=torch.Generator().manual_seed(0))
    latents = scheduler.add_noise(start, noise, scheduler.timesteps[:1])
    torch.testing.assert_close(noised(start, noise, torch.tensor([999, 999])), latents)
    for time in scheduler.timesteps:
        latents = scheduler.step(output(latents, time), time, latents).prev_sample
    torch.testing.assert_close(ddim(output, start, noise, Sampling(steps=20), velocity), latents, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(("joint", "text", "passes"), [(3, 3, 3), (2, 0, 2), (1, 0, 1)])
def test_hybrid_guidance_is_one_batch(joint, text, passes):
    ones, batches = torch.ones(2, 1, 1, 1), []
    conditions = Conditions(torch.zeros(2).long(), 10 * ones[..., 0], 100 * ones, 1000 * ones, ones[:, :0])

    def predict(latents, times, given):
        batches.append(len(latents))
        return latents + given.text[..., None] + given.parsing + given.pose

    result = guided(predict, conditions, Sampling(joint=joint, text=text), torch.zeros(1, 1))(ones, torch.zeros(2))
    assert batches == [2 * passes] and result.flatten().tolist() == [1 + joint * 1110 + text * 10] * 2


def test_a_vqgan_gives_only_its_codes():
    model = Base(replace(PRESETS["paper"]["base"], coder_widths=(8,) * 4, codes=16, stem=8, down=(8, 8), up=(8,)))
    latents = model.coder.encode(torch.rand(1, 3, 64, 32)).movedim(1, 3)
    assert latents.shape == (1, 8, 4, 3)
    assert torch.cdist(latents.reshape(-1, 3), model.coder.net.quantize.embedding.weight).amin(1).max() < 1e-3


def test_colour_comes_out_and_goes_back():
    lab, colour = to_lab(np.random.default_rng(0).integers(90, 150, (50, 3))), to_lab([120, 110, 130])
    np.testing.assert_allclose(dye(from_bytes(to_bytes(undye(lab, colour) / 2)) * 2, colour), lab, atol=1.5)


@pytest.fixture
def scene():
    mask = np.zeros((80, 80), bool)
    mask[20:60, 20:60] = True
    grain = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 25, (80, 80, 3)), (0, 0), 1.5)
    return np.full((80, 80, 3), 120, np.uint8), (150 + grain).astype(np.uint8), mask


def test_a_calm_border_is_blended(scene):
    target, source, mask = scene
    picture, seam, blended = compose(target, source, mask)
    assert blended and (picture[~mask] == 120).all()
    assert abs(picture[mask].mean() - 120) < 4 and np.corrcoef(picture[mask][:, 0], source[mask][:, 0])[0, 1] > 0.85
    assert seam[40, 18:23].all() and not seam[40, 23:57].any() and not seam[40, :18].any()


def test_a_blend_that_changes_too_much_is_pasted(scene):
    _, source, mask = scene
    picture, _, blended = compose(np.full_like(source, 10), source, mask)
    assert not blended and (picture[mask] == source[mask]).all()


def test_a_mask_steps_off_an_edge_and_is_pasted_if_it_cannot(scene):
    target, source, mask = scene
    target[mask], source = 150, source - np.uint8(15)
    source[~mask] = 105
    moved = compose(target, source, mask)
    assert moved.blended and not (moved.seam == compose(np.full_like(target, 120), source, mask).seam).all()
    assert not compose(np.random.default_rng(0).integers(256, size=target.shape, dtype=np.uint8), source, mask).blended


def test_speckle_leaves_smooth_cloth_and_its_folds_stay():
    labels = np.repeat(np.uint8([Label.TOP, Label.TOP, Label.TOP, Label.HAIR]), 40)[None].repeat(60, 0)
    neutral = np.zeros((60, 160, 3), np.float32)
    neutral[..., 0] = 0.4 * np.sin(np.arange(160) / 5)
    neutral[:, 80:, 0] += np.random.default_rng(0).normal(0, 1.5, (60, 80))
    picture = to_bytes(neutral)
    result = calmed(picture, labels, [Label.TOP], 400)
    assert from_bytes(result)[:, 90:120, 0].std() < 0.6
    assert np.abs(result.astype(int) - picture)[:, :50].max() <= 1 and (result == picture)[:, 120:].all()
