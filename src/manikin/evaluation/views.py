"""UMFuse's Tables 1 and 2, on synthetic people that no training has seen."""

import copy
import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from rich.progress import track

from manikin.body.person import Person
from manikin.core.console import CONSOLE
from manikin.core.errors import InputError
from manikin.core.photo import size_of
from manikin.core.pose import OPENPOSE_JOINTS, Pose
from manikin.data.example import Example
from manikin.data.lessons import Lessons
from manikin.evaluation.metrics import Scores, interval, likeness_to, padded
from manikin.jobs.manikin import Manikin
from manikin.perception.backbone import Backbone
from manikin.umfuse.closest import closest
from manikin.umfuse.model import UMFuse

_SEED = (1, 1)  # preparing takes a single number as its seed, and so never makes these people
_BEST = "3_views"


def _pictures(
    manikin: Manikin, rivals: dict[str, UMFuse], sources: list[Example], target: Example
) -> Iterator[tuple[str, Image.Image]]:
    readings = [manikin.read(Image.fromarray(example.image)) for example in sources]
    pose = Pose(target.joints[:OPENPOSE_JOINTS, :2], np.ones(OPENPOSE_JOINTS), size_of(target.image))
    nearest = readings[closest([reading.pose for reading in readings], pose)]
    for name, given in (
        ("1_view", readings[:1]),
        ("closest_view", [nearest]),
        ("2_views", readings[:2]),
        (_BEST, readings),
    ):
        person = Person.capture(given, manikin.lifter)
        yield name, manikin.repose(person, pose, background="white").image
    yield "geometric", manikin.repose(person, pose, background="white", method="geometric").image
    for name, model in rivals.items():
        yield name, replace(manikin, umfuse=model).repose(person, pose, background="white").image


def _unlearned(model: UMFuse) -> UMFuse:
    """The model with the prior's own retrieval map, which shows what learning the map adds."""
    model = copy.deepcopy(model)
    if model.fusion and model.fusion.corrections:
        for parameter in model.fusion.corrections.parameters():
            parameter.data.zero_()
    return model


def _scored(lessons: Lessons, backbone: Backbone, rivals: dict[str, UMFuse], number: int) -> dict[str, Scores]:
    """Each row's scores on one tuple, which depends on nothing but its number. None, if a render cannot be read."""
    lessons.rng = np.random.default_rng((*_SEED, number))
    *sources, target = (example for example, _ in lessons.photo_shoot(4))
    likeness = likeness_to(backbone, padded(Image.fromarray(target.image)))
    try:
        return {name: likeness(padded(image)) for name, image in _pictures(lessons.manikin, rivals, sources, target)}
    except InputError:
        return {}


def _table(tuples: list[dict[str, Scores]]) -> Scores:
    scores: Scores = {"tuples": len(tuples)}
    for name, first in tuples[0].items():
        for metric in first:
            scores |= interval(f"{name}_{metric}", [one[name][metric] for one in tuples])
        if name != _BEST:
            scores |= interval(f"{name}_psnr_gap", [one[name]["psnr"] - one[_BEST]["psnr"] for one in tuples])
    return scores


def score_views(manikin: Manikin, root: Path, count: int, rivals: dict[str, UMFuse]) -> Scores:
    """Each row's means with their 95% intervals, and its gap in PSNR to three views, paired by tuple.

    `rivals` are other models, which get all three views.
    """
    lessons, backbone = Lessons(manikin, root, np.random.default_rng()), Backbone(torch.device("cpu"))
    others = {"prior_map": _unlearned(manikin.umfuse)} | {f"rival_{name}": model for name, model in rivals.items()}
    readable = filter(None, (_scored(lessons, backbone, others, number) for number in range(2 * count)))
    return _table(list(track(itertools.islice(readable, count), "Scoring", count, console=CONSOLE)))
