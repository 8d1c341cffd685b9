"""Prepare perception's training data: crops, their DINOv2 features and their labels."""

import itertools
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from rich.progress import track

from manikin.core.console import CONSOLE
from manikin.core.errors import InputError
from manikin.data.crops import Cropper
from manikin.data.example import UNKNOWN, Example
from manikin.data.photos import Street, Studio
from manikin.data.shards import check_seed, write_shard
from manikin.data.skirts import cut_skirts, reskirted
from manikin.data.teacher import teach
from manikin.jobs.manikin import Manikin
from manikin.perception.backbone import Backbone
from manikin.perception.network import CROP, extract_features

SHARD = 100


def _examples(root: Path, rng: np.random.Generator, teacher: Manikin | None, only: str | None) -> Iterator[Example]:
    cropper, street, studio = Cropper(root, rng), Street(root), Studio(root)

    def photos(items: list, load: Callable[..., Example], repeats: int = 2) -> Iterator[Example]:
        for index in itertools.cycle(rng.permutation(len(items))):
            example = load(items[index])
            # Labelling is slow, so each labelled photo is used several times.
            yield from [teach(teacher, example)] * repeats if teacher else [example]

    def skirts() -> Iterator[Example]:
        cuttings, legs = cut_skirts(street), [shot for shot in studio.shots(False) if shot.framing == "lower"]
        for example in photos(legs, studio.example, 6):
            yield reskirted(example, cuttings[rng.integers(len(cuttings))], rng)

    sources = {  # each with its share without a teacher, and with one
        "masked": (map(cropper.real, photos(street.names(False, masked=True), street.example)), 0.40, 0.34),
        "unmasked": (map(cropper.real, photos(street.names(False, masked=False), street.example)), 0, 0.26),
        "studio": (map(cropper.real, photos(studio.shots(False), studio.example)), 0.13, 0.10),
        "skirts": (map(cropper.real, skirts()), 0, 0.04),
        "synthetic": (iter(cropper.synthetic, None), 0.45, 0.30),
        "nobody": (iter(cropper.nobody, None), 0.02, 0.02),
    }
    if only not in (None, *sources):
        raise InputError(f"There are no crops of the kind {only!r}. Choose from: {', '.join(sources)}.")
    chances = np.array([shares[teacher is not None] * (only in (None, name)) for name, (_, *shares) in sources.items()])
    if not chances.any():
        raise InputError(f"Crops of the kind {only!r} need a --teacher.")
    streams = [stream for stream, _, _ in sources.values()]
    while True:
        yield next(streams[rng.choice(len(streams), p=chances / chances.sum())])


def _columns(example: Example) -> dict[str, np.ndarray]:
    quarter = CROP[0] // 4, CROP[1] // 4
    surface = np.full((*quarter[::-1], 4), UNKNOWN, np.uint8)
    if example.surface is not None:
        surface = cv2.resize(example.surface, quarter, interpolation=cv2.INTER_NEAREST_EXACT)
    return {
        "image": example.image,
        "labels": example.labels,
        "surface": surface,
        "joints": example.joints.astype(np.float32),
        "front": np.array(example.front, np.float32),
        "worn": example.worn,
    }


def prepare_perception(
    root: Path, folder: Path, count: int, seed: int, device: torch.device, teacher: Manikin | None, only: str | None
) -> None:
    """Add `count` crops to `folder`. Runs with different seeds add up, and may go side by side.

    A `teacher` labels the street photos that have no mask, and gives real photos their surface coordinates.
    """
    write_crops(folder, count, seed, device, lambda rng: _examples(root, rng, teacher, only))


def write_crops(
    folder: Path,
    count: int,
    seed: int,
    device: torch.device,
    examples: Callable[[np.random.Generator], Iterator[Example]],
) -> None:
    """Shards that `folder` holds already are left as they are."""
    if (
        not (
            starts := [
                start for start in range(0, count, SHARD) if not (folder / f"{seed:03d}-{start:06d}.npy").exists()
            ]
        )
        or seed < 0
    ):
        check_seed(folder, seed)
    stream, backbone = (
        examples(np.random.default_rng([seed, *starts[:1]] if any(starts[:1]) else seed)),
        Backbone(device),
    )
    for start in track(starts, "Preparing", console=CONSOLE):
        rows = [_columns(example) for example in itertools.islice(stream, min(SHARD, count - start))]
        columns = {key: np.stack([row[key] for row in rows]) for key in rows[0]}
        features = [extract_features(backbone, crop[None], device) for crop in columns["image"]]
        write_shard(folder, f"{seed:03d}-{start:06d}", columns | {"features": torch.cat(features).cpu().numpy()})
