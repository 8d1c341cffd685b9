"""Prepare UMFuse's training data."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from rich.progress import track

from manikin.core.console import CONSOLE
from manikin.core.errors import InputError
from manikin.data.lessons import Lesson, Lessons
from manikin.data.records import Record, make_record
from manikin.data.shards import check_seed
from manikin.data.tuples import check_preset, write_tuple
from manikin.jobs.manikin import Manikin
from manikin.umfuse.config import UMFuseConfig

_PATIENCE = 50  # failures in a row


def _records(make: Callable[[], Iterator[Lesson]], config: UMFuseConfig, rng: np.random.Generator) -> Iterator[Record]:
    failures = 0
    while (failures := failures + 1) <= _PATIENCE:
        with contextlib.suppress(InputError):  # a photo that cannot be read, or a pose that leaves its frame
            for lesson in make():
                yield make_record(lesson, config, rng)
                failures = 0
    raise InputError(f"{_PATIENCE} photos in a row could not be read. Check the data folder.")


def prepare_tuples(
    root: Path, folder: Path, count: int, seed: int, manikin: Manikin, config: UMFuseConfig, only: str | None
) -> None:
    """Add `count` tuples to `folder`. Runs with different seeds add up, and may go side by side."""
    check_seed(folder, seed)
    check_preset(folder, config)
    rng = np.random.default_rng(seed)
    lessons = Lessons(manikin, root, rng)
    kinds = {
        "street": (lessons.street_trips, 0.48),
        "studio": (lessons.studio_pairs, 0.22),
        "synthetic": (lessons.synthetic_views, 0.17),
        "unpaired": (lessons.unpaired, 0.13),
    }
    if only not in (None, *kinds):
        raise InputError(f"There are no tuples of the kind {only!r}. Choose from: {', '.join(kinds)}.")
    streams = {kind: _records(make, config, rng) for kind, (make, _) in kinds.items()}
    for number in track(range(count), "Preparing", console=CONSOLE):
        kind = only or rng.choice(list(kinds), p=[share for _, share in kinds.values()])
        write_tuple(folder, f"{seed:03d}-{number:06d}", kind, next(streams[kind]), config)
