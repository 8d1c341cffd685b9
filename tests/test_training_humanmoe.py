import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from manikin import DONORS, EXAMPLE, Manikin, WeightsError
from manikin.body.solver import scale_of
from manikin.core.layout import Layout
from manikin.core.parsing import Label
from manikin.core.phrase import Phrase
from manikin.core.weights import SHIPPED
from manikin.data.portraits import Portrait
from manikin.data.subjects import read_subject, reshaped
from manikin.humanmoe.config import PRESETS
from manikin.humanmoe.model import Base, signed
from manikin.imaging.matting import on_white
from manikin.imaging.ops import look_up, sample
from manikin.training import recipes
from manikin.training.humanmoe import HumanMoETask, Lessons
from manikin.training.loop import Trainer, TrainingConfig


@pytest.fixture(scope="module")
def portraits(manikin, tmp_path_factory):
    folder = tmp_path_factory.mktemp("portraits")
    for photo in (EXAMPLE[0], DONORS["sweater"]):
        reading = manikin.read(photo)
        layout = Layout.of(reading, reading.parsing, scale_of(reading.pose, manikin.lifter), reading.window)
        image = reading.window.cut(on_white(reading.figure()), 255)
        Portrait(image, layout, [Phrase(Label.TOP, "plain top", "red")]).write(folder, photo.stem, "own")
    return folder


def test_every_stage_gives_weights_that_generate(cli, portraits):
    def train(model, out, *options):
        return cli("train", model, "--data", portraits, "-o", out, "--steps", 2, "--batch", 3, *options)

    assert "no autoencoder yet" in train("humanmoe", "a", "--preset", "tiny", "--stage", "denoiser")[2]
    assert train("humanmoe", "a", "--preset", "tiny")[0] == 0
    assert train("humanmoe", "b", "--start", "a")[0] == train("face", "b", "--start", "a", "--stage", "polish")[0] == 0
    assert "a part of the humanmoe model" in train("upper", "b", "--start", "a")[2]
    assert {"denoising", "perceptual", "critic"} <= set(json.loads(Path("b/face/log.jsonl").read_text()))
    assert next(Path("b/face/tensorboard").iterdir()).stat().st_size > 1000
    torch.testing.assert_close(*(Base.load(Path(run)).coder.state_dict() for run in "ab"))
    assert cli("generate", "a red dress", "--weights", "b", "-o", "a.png")[0] == 0


def test_a_run_resumes_after_the_shipped_weights_have_changed_shape(portraits, tmp_path):
    Base(earlier := PRESETS["tiny"]["base"]).save(tmp_path / "earlier")
    for start, steps in ((str(tmp_path / "earlier"), 1), ("shipped", 2)):
        model = recipes.train("humanmoe", portraits, tmp_path, start, recipes.Variant(), steps=steps, batch=2)
    assert model.config == earlier
    assert [json.loads(line)["step"] for line in (tmp_path / "humanmoe/log.jsonl").read_text().splitlines()] == [1, 2]


def test_a_print_that_the_caption_missed_is_named_and_trusted_less(portraits, tmp_path):
    path = next(portraits.glob(f"{EXAMPLE[0].stem}-*"))
    portrait = Portrait.read(path)
    portrait.image[portrait.layout.labels == Label.TOP] = 170, 40, 40
    portrait.write(tmp_path, "plain", "own")
    portrait.image[(portrait.layout.labels == Label.TOP) & (np.arange(portrait.layout.size[0]) % 32 < 6)] = 240
    portrait.write(tmp_path, "striped", "own")
    plain, striped = (read_subject(path, guided=True) for path in sorted(tmp_path.glob("*.npy")))
    assert [subject.phrases[0].words for subject in (plain, striped)] == ["plain top", "mottled top"]
    assert striped.trust[Label.TOP] < plain.trust[Label.TOP]


def test_reshaping_moves_the_picture_its_classes_and_its_joints_alike(portraits):
    layout = Portrait.read(next(portraits.glob(f"{EXAMPLE[0].stem}-*"))).layout
    places = np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) + 0.5 for side in layout.size)))
    moved, after = reshaped(places, layout, 0.25, np.random.default_rng(3))
    assert np.abs(after.pose.points - layout.pose.points).max() > 3
    np.testing.assert_allclose(sample(moved, after.pose.points[:10]), layout.pose.points[:10], atol=0.5)
    assert (look_up(layout.labels, moved) == after.labels).mean() > 0.99


@pytest.mark.parametrize(("stage", "term"), [("autoencoder", "reconstruction"), ("denoiser", "denoising")])
def test_a_tiny_model_overfits_one_batch(portraits, stage, term):
    torch.manual_seed(0)
    model = Base(PRESETS["tiny"]["base"])
    task = HumanMoETask(model, portraits, stage, Lessons(features="random"), None)
    batch = {
        name: torch.as_tensor(x)
        for name, x in (task.batch(4, np.random.default_rng(0)) | {"step": 0, "progress": 1}).items()
    }
    optimiser, losses = torch.optim.Adam(model.parameters(), 5e-3), []
    for _ in range(50):
        torch.manual_seed(0)
        (loss := task.losses(model, batch)[term]).backward()
        optimiser.step(), optimiser.zero_grad(), losses.append(loss.item())
    assert losses[-1] < 0.5 * losses[0]


def test_conditions_are_dropped_and_parsing_is_withheld_at_first(portraits):
    model, seen = Base(PRESETS["tiny"]["base"]), []
    task = HumanMoETask(model, portraits, "denoiser", Lessons(withheld=0.2), None)
    batch = {name: torch.from_numpy(x) for name, x in task.batch(200, np.random.default_rng(0)).items()}
    model.denoiser.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[2]))
    torch.manual_seed(0)
    for progress in (0.1, 0.3):
        task.losses(model, batch | {"progress": torch.tensor(progress)})
    early, late = (conditions.parsing.flatten(1).any(1).float().mean() for conditions in seen)
    assert early == 0 and 0.84 < late < 0.96 and 0.84 < seen[1].pose.flatten(1).any(1).float().mean() < 0.96


def test_the_papers_form_trains_and_draws(portraits, tiny_clip, tmp_path, monkeypatch):
    """Narrow, but otherwise as published: VQGANs, CLIP, noise prediction, and a model for each duty."""
    narrow = {"stem": 8, "down": (8, 8), "up": (8,), "layers": (1, 1), "codes": 16, "steps": 2, "heads": 1}
    narrow |= {"text_encoder": str(tiny_clip), "text_width": 16}
    for duty, config in PRESETS["paper"].items():
        small = {"size": tuple(side // 4 for side in config.size), "scales": (config.scales[0] / 4,)}
        monkeypatch.setitem(
            PRESETS["paper"], duty, replace(config, coder_widths=(8,) * len(config.coder_widths), **narrow | small)
        )
    monkeypatch.setattr("manikin.training.humanmoe.lpips", lambda a, b: (a - b).abs().mean())
    monkeypatch.setitem(recipes.LESSONS, "paper", replace(recipes.LESSONS["paper"], critic_from=0))

    def train(name, stage, start):
        variant = recipes.Variant(stage=stage, preset="paper")
        recipes.train(name, portraits, tmp_path / stage, start and str(tmp_path / start), variant, steps=1, batch=1)

    for name in ("humanmoe", "face"):
        train(name, "autoencoder", None)
        train(name, "denoiser", "autoencoder")
    train("editor", "denoiser", "autoencoder")
    manikin = Manikin.from_pretrained(tmp_path / "denoiser")
    assert np.asarray(manikin.generate("a red dress", experts="face", seed=0).image).std() > 10
    assert not manikin.edit(EXAMPLE[0], region="top", prompt="red", seed=0).seen.all()
    with pytest.raises(WeightsError, match="no hands model"):
        manikin.generate("a red dress")


@pytest.mark.slow
@pytest.mark.parametrize("stage", ["autoencoder", "denoiser"])
def test_the_paper_preset_takes_a_real_step(portraits, tmp_path, monkeypatch, stage):
    monkeypatch.setattr("manikin.humanmoe.model.text_encoder", lambda _: lambda phrases: torch.ones(77, 1024))
    monkeypatch.setattr("manikin.training.humanmoe.lpips", lambda a, b: (a - b).abs().mean())
    model = Base(PRESETS["paper"]["base"])
    task, part = (
        HumanMoETask(model, portraits, stage, recipes.LESSONS["paper"], None),
        model.coder if stage == "autoencoder" else model.denoiser,
    )
    before = torch.nn.utils.parameters_to_vector(p.detach().contiguous() for p in part.parameters())
    monkeypatch.setattr(Trainer, "_save", lambda *_: None)
    Trainer(
        model,
        task,
        TrainingConfig(**recipes._published_diffusion(stage, 1) | {"steps": 1, "batch": 1, "accumulate": 1}),
        tmp_path,
    ).run()
    after = torch.nn.utils.parameters_to_vector(p.detach().contiguous() for p in part.parameters())
    assert after.isfinite().all() and (after != before).any()


def test_two_processes_train_one_model(portraits, tmp_path):
    launch = [
        sys.executable,
        "-m",
        "accelerate.commands.launch",
        "--multi_gpu",
        "--num_processes",
        "2",
        "--main_process_port",
        "0",
    ]
    options = [
        "train",
        "humanmoe",
        "--data",
        portraits,
        "--preset",
        "tiny",
        "--steps",
        "3",
        "--batch",
        "2",
        "--device",
        "cpu",
    ]
    subprocess.run(
        [*launch, "-m", "manikin", *options, "-o", tmp_path / "two"],
        check=True,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
    )
    one = recipes.train("humanmoe", portraits, tmp_path / "one", None, recipes.Variant(preset="tiny"), steps=3, batch=2)
    assert [json.loads(line)["step"] for line in (tmp_path / "two/humanmoe/log.jsonl").read_text().splitlines()] == [3]
    ours, theirs = (model.coder.widen.weight.half() for model in (one, Base.load(tmp_path / "two")))
    assert 0 < (ours - theirs).abs().max() < 0.01  # the same start, and the second process's batches as well


def test_dropout_acts_only_in_training(portraits, tmp_path):
    model, task, _ = recipes.RECIPES["face"](portraits, SHIPPED, tmp_path, recipes.Variant(dropout=0.5))
    batch = {name: torch.from_numpy(x) for name, x in task.batch(2, np.random.default_rng(0)).items()}
    inputs = model.coder.encode(signed(batch["picture"])), torch.tensor([500, 500]), model.conditions(batch)
    assert not model.train().denoiser(*inputs).equal(model.denoiser(*inputs))
    assert model.eval().denoiser(*inputs).equal(model.denoiser(*inputs))
