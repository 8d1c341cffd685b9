import itertools
import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from manikin import InputError, Manikin
from manikin.body.lifter import Lifter, LifterConfig
from manikin.training import feed
from manikin.training.loop import Trainer, TrainingConfig


class Killed(Exception):
    pass


class Upright:
    """Teach a tiny lifter that every bone stands unturned."""

    critic = None

    def __init__(self, dies_after=np.inf):
        self.steps_left = dies_after

    def batch(self, size, rng):
        return {"joints": rng.normal(size=(size, 144)).astype(np.float32)}

    def losses(self, model, batch):
        if self.steps_left == 0:
            raise Killed
        self.steps_left -= 1
        return {"turns": (model(batch["joints"]) - torch.eye(3)).square().mean()}

    def sheet(self, model, batch):
        return Image.new("RGB", (8, 8))


def train(folder, task, **options):
    torch.manual_seed(0)
    config = TrainingConfig(device="cpu", **options)
    return Trainer(Lifter(LifterConfig(width=32, blocks=1)), task, config, folder).run()


def log(folder, model="lifter"):
    return [json.loads(line) for line in (folder / model / "log.jsonl").read_text().splitlines()]


def test_the_average_learns_and_is_what_is_saved(tmp_path):
    average = train(tmp_path, Upright(), steps=200, learning_rate=0.03)
    batch = {"joints": torch.randn(64, 144)}
    assert Upright().losses(average, batch)["turns"] < 0.02
    torch.testing.assert_close(Lifter.load(tmp_path)(batch["joints"]), average(batch["joints"]), atol=0.01, rtol=0)
    assert (tmp_path / "lifter/samples.png").exists()


def test_a_killed_run_resumes_to_the_same_weights(tmp_path):
    unbroken = train(tmp_path / "whole", Upright(), steps=12)
    with pytest.raises(Killed):
        train(tmp_path / "broken", Upright(dies_after=5), steps=12, save_every=0)
    resumed = train(tmp_path / "broken", Upright(dies_after=7), steps=12)
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), atol=0, rtol=0)


def test_workers_make_the_same_batches(tmp_path):
    alone, helped = (train(tmp_path / str(workers), Upright(), steps=6, workers=workers) for workers in (0, 2))
    torch.testing.assert_close(helped.state_dict(), alone.state_dict(), atol=0, rtol=0)


def test_steps_reuse_whole_recent_examples_while_the_next_batch_is_made():
    allowed = threading.Semaphore(1)

    def make(number):
        allowed.acquire()
        return {"own": (own := 4 * number + torch.arange(4)), "twice": 2 * own}

    def drawn(count):
        rows = list(itertools.islice(batches, count))
        assert all((row["twice"] == 2 * row["own"]).all() for row in rows)
        return {value for row in rows for value in row["own"].tolist()}

    batches = feed.reused(map(make, itertools.count()), torch.device("cpu"), kept=2)
    try:
        assert drawn(100) == {0, 1, 2, 3}
        allowed.release(2)
        while max(drawn(1)) < 8:
            pass
        assert drawn(100) == set(range(4, 12))
    finally:
        allowed.release(9)


def train_until_killed(folder, name, count):
    """The process dies as the `count`-th file of this name is about to take its place."""
    replace, left = Path.replace, [count]

    def dying(draft, path):
        left[0] -= path.name == name
        if not left[0]:
            os.kill(os.getpid(), signal.SIGKILL)
        return replace(draft, path)

    Path.replace = dying
    train(Path(folder), Upright(), steps=12, save_every=0)


def test_a_run_killed_in_the_middle_of_saving_resumes_to_the_same_weights(tmp_path):
    train(tmp_path / "whole", Upright(), steps=12)
    for name, count in (("checkpoint.pt", 5), ("model.safetensors", 8)):  # the second is after the last step
        code = f"import test_training as t; t.train_until_killed({str(tmp_path / 'broken')!r}, {name!r}, {count})"
        assert subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parent).returncode == -signal.SIGKILL
    assert log(tmp_path / "broken")[-1]["step"] == 11
    train(tmp_path / "broken", Upright(dies_after=0), steps=12)
    resumed, unbroken = (Lifter.load(tmp_path / run).state_dict() for run in ("broken", "whole"))
    torch.testing.assert_close(resumed, unbroken, atol=0, rtol=0)


def test_minutes_end_a_run(tmp_path):
    train(tmp_path, Upright(), minutes=0.005, steps=10**6)
    assert log(tmp_path)[-1]["step"] < 10**6 and log(tmp_path)[-1]["seconds"] >= 0.3


def test_a_run_needs_a_length():
    with pytest.raises(InputError, match="--minutes"):
        TrainingConfig()


def test_prepare_and_train_from_the_command_line(cli, data, tmp_path):
    assert cli("prepare", "--data", data, "-o", "crops", "--count", 8, "--teacher", "shipped")[0] == 0
    assert "--seed" in cli("prepare", "--data", data, "-o", "crops", "--count", 1)[2]
    for model, source in (("perception", "crops"), ("lifter", data)):
        options = "--steps", 2, "--batch", 4, "--start", "shipped"
        assert cli("train", model, "--data", source, "-o", "run", *options)[0] == 0
        assert np.isfinite(list(log(tmp_path / "run", model)[-1].values())).all()
    tuned, shipped = (Manikin.from_pretrained(weights).lifter.embed.weight for weights in ("run", None))
    assert 0 < (tuned - shipped).abs().max() < 0.01
