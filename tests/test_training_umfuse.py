"""Every stage, at the tiny size, on a few real tuples."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from test_training import log
from test_umfuse import PLAIN, TINY, shaken

from manikin import DONORS, EXAMPLE
from manikin.core.parsing import Label
from manikin.data.prepare_tuples import prepare_tuples
from manikin.data.skin import hide_skin, relight_skin
from manikin.training.loop import Trainer, TrainingConfig
from manikin.training.recipes import OBJECTIVES
from manikin.training.umfuse import STAGES, UMFuseTask
from manikin.umfuse.model import MixMatch, UMFuse


def prepared(manikin, data, folder, config, kinds):
    for seed, (kind, count) in enumerate(kinds.items()):
        prepare_tuples(data, folder, count, seed, manikin, config, kind)
    # Whatever was drawn, there must be tuples of one photo and of several.
    assert {path.stem[-1] for path in folder.glob("*.npy") if "unpaired" not in path.stem} > {"1"}
    return folder


@pytest.fixture(scope="module")
def tuples(manikin, data, tmp_path_factory):
    return prepared(
        manikin,
        data,
        tmp_path_factory.mktemp("tuples"),
        TINY,
        {"synthetic": 2, "street": 2, "studio": 2, "unpaired": 1},
    )


@pytest.fixture(scope="module")
def plain_tuples(manikin, data, tmp_path_factory):
    return prepared(
        manikin, data, tmp_path_factory.mktemp("plain"), PLAIN, {"synthetic": 1, "unpaired": 1, "studio": 2}
    )


def train(model, tuples, stage, folder, **options):
    torch.manual_seed(0)
    task = UMFuseTask(model, tuples, stage, OBJECTIVES["tiny"], None)
    trainer = Trainer(model, task, TrainingConfig(**{"steps": 4, "batch": 2, "device": "cpu"} | options), folder)
    trainer.run()
    return trainer


def test_hidden_skin_is_lit_from_the_targets_side_but_lacks_its_marks():
    across = np.linspace(-0.9, 0.9, 32)[None].repeat(32, 0)
    relief = np.uint8(128 + 127 * np.dstack([across, 0 * across, np.sqrt(1 - across**2), 0 * across]))
    target = np.uint8(np.dstack([*(tone * np.exp(0.25 * across) for tone in (180, 130, 100)), 255 + 0 * across]))
    full = np.full((32, 32, 4), 255, np.uint8)
    target[15:17, 15:17, :3] = 20
    crop = {"photos": target[None].copy(), "fill": target.copy(), "target": target, "relief": relief, "trust": full}
    crop |= {"places": np.full_like(full, Label.SKIN), "evidence": full[None, ..., :3] & np.uint8([255, 255, 0])}
    hide_skin(crop)
    assert not crop["evidence"].any() and crop["photos"][0, 15, 15, 0] > 150
    assert crop["fill"][0, 4, 0] > crop["fill"][0, -5, 0]
    relight_skin(crop)
    assert crop["fill"][0, -5, 0] > 1.25 * crop["fill"][0, 4, 0]
    np.testing.assert_array_equal(crop["photos"][0], crop["fill"])


def moved_parts(model, before):
    changed = [name for name, value in model.named_parameters() if not value.equal(before.get_parameter(name))]
    return {
        "fusion" if n.startswith("fusion") else "flow" if n.startswith("backbone.flow") else "generator"
        for n in changed
    }


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("backbone", ["vgflow", "gfla"])
@pytest.mark.parametrize("base", [TINY, PLAIN], ids=["prior", "plain"])
def test_a_stage_trains_its_parts_and_no_others(stage, backbone, base, request, tmp_path):
    config = replace(base, backbone=backbone)
    trainer = train(
        shaken(config), request.getfixturevalue("tuples" if config.prior else "plain_tuples"), stage, tmp_path
    )
    assert moved_parts(trainer.model, shaken(config)) == set(STAGES[stage].trains)
    assert np.isfinite(list(log(tmp_path, "umfuse")[-1].values())).all()


def test_it_overfits_one_batch(tuples, tmp_path):
    torch.manual_seed(0)
    model = UMFuse(TINY)
    task = UMFuseTask(model, tuples, "single", OBJECTIVES["tiny"], None)
    arrays = task.batch(4, np.random.default_rng(0))
    task.batch, batch = lambda *_: arrays, {name: torch.from_numpy(array) for name, array in arrays.items()}
    before = task.losses(model, batch)["l1"]
    Trainer(model, task, TrainingConfig(steps=80, learning_rate=0.01, device="cpu"), tmp_path).run()
    assert task.losses(model, batch)["l1"] < 0.85 * before


def test_both_players_resume_exactly(tuples, tmp_path, monkeypatch):
    unbroken = train(shaken(TINY), tuples, "joint", tmp_path / "whole")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        batch = Trainer._batch
        patch.setattr(Trainer, "_batch", lambda self, number: batch(self, number) if number < 4 else 1 / 0)
        train(shaken(TINY), tuples, "joint", tmp_path / "broken", save_every=0)
    resumed = train(shaken(TINY), tuples, "joint", tmp_path / "broken")
    for ours, theirs in zip(resumed.players, unbroken.players, strict=True):
        torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=0, rtol=0)


def test_mix_and_match_trains_without_the_prior_too(plain_tuples, manikin, frontal, tmp_path):
    mixer = train(MixMatch(PLAIN), plain_tuples, "joint", tmp_path).average
    result = replace(manikin, mixer=mixer).mix(frontal, dress=DONORS["dress"], pose="walk", size="200x300")
    assert set(result.retrieval) == {0, 1}


def test_from_the_command_line(cli, tuples, data, tmp_path):
    shutil.copytree(tuples, "tuples")
    assert (
        cli("prepare", "umfuse", "--data", data, "-o", "tuples", "--count", 1, "--preset", "tiny", "--seed", 9)[0] == 0
    )
    short = "--data", "tuples", "--steps", 2, "--batch", 2
    assert cli("train", "umfuse", *short, "-o", "first", "--preset", "tiny")[0] == 0
    assert (
        cli("train", "umfuse", *short, "-o", "second", "--start", "first", "--backbone", "gfla", "--stage", "backbone")[
            0
        ]
        == 0
    )
    first, second = (UMFuse.load(tmp_path / name) for name in ("first", "second"))
    assert second.config.backbone == "gfla"
    torch.testing.assert_close(second.fusion.state_dict(), first.fusion.state_dict(), atol=0, rtol=0)

    assert cli("train", "mix", *short, "-o", "second", "--start", "first")[0] == 0
    assert cli("mix", "--person", EXAMPLE[0], "--top", DONORS["sweater"], "-o", "a.png", "--weights", "second")[0] == 0
    assert "has the tiny" in cli("train", "umfuse", *short, "-o", "no", "--start", "first", "--preset", "paper")[2]
    assert "another stage" in cli("train", "umfuse", *short, "-o", "first", "--start", "first", "--stage", "flow")[2]
    assert "another preset" in cli("train", "umfuse", *short, "-o", "no", "--start", "shipped")[2]
    assert cli("train", "mix", *short, "-o", "flow", "--start", "first", "--stage", "flow")[0] == 0
    assert "no stages" in cli("train", "lifter", *short, "-o", "no", "--stage", "flow")[2]
