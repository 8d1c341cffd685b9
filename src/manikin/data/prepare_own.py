"""Prepare each model's training data from a catalogue. A bad file is named and skipped, and a rerun goes on."""

import hashlib
import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from rich.progress import track

from manikin.body.person import Person
from manikin.body.retarget import follow
from manikin.core.console import CONSOLE
from manikin.core.errors import InputError, OffCanvasError
from manikin.core.parsing import Label
from manikin.core.phrase import Phrase
from manikin.core.reading import Reading
from manikin.data.catalogue import Catalogue, Item
from manikin.data.crops import vary
from manikin.data.example import Example
from manikin.data.lessons import Lesson, Target, round_trip
from manikin.data.poses import built_in_turns
from manikin.data.prepare import write_crops
from manikin.data.prepare_portraits import Labeller
from manikin.data.records import make_record
from manikin.data.teacher import teach
from manikin.data.tuples import check_preset, write_tuple
from manikin.jobs.manikin import Manikin
from manikin.umfuse.config import UMFuseConfig


def _key(*names: str) -> str:
    return hashlib.sha256("\n".join(names).encode(errors="replace")).hexdigest()[:16]


def _check_some(made: int, catalogue: Catalogue) -> None:
    if not made:
        raise InputError(f"No photo of {catalogue.name} could be used. See the files named above.")


def own_tuples(
    catalogue: Catalogue, folder: Path, count: int, seed: int, manikin: Manikin, config: UMFuseConfig
) -> None:
    """Up to `count` tuples, drawn by the seed. Training shuffles the sources, so each set of them is stored once.

    Each photo also gives a round trip, so an outfit with one photo teaches too.
    """
    check_preset(folder, config)
    items = catalogue.side(test=False)
    for test in (False, True):
        catalogue.export(folder / f"tuples-{'test' if test else 'train'}.csv", test, seed)
    choices = [
        (t.target, t.sources)
        for t in catalogue.tuples(False)
        if [s.name for s in t.sources] == sorted(s.name for s in t.sources)
    ]
    choices += [(item, ()) for item in items if config.prior]
    drawn = np.sort(np.random.default_rng(seed).permutation(len(choices))[:count])

    @lru_cache(16)
    def read(item: Item) -> Reading | None:
        try:
            return item.read(manikin.reader)
        except InputError as error:
            return catalogue.skip(item, error)  # type: ignore[func-returns-value]

    made = 0
    for target, sources in track(
        sorted((choices[n] for n in drawn), key=lambda c: c[0].outfit), "Preparing", console=CONSOLE
    ):
        key = _key(target.name, *(item.name for item in sources))
        rng, name = np.random.default_rng([seed, int(key, 16)]), f"{seed:03d}-{key}"
        if any((folder / f"{name}-studio-{n}.npy").exists() for n in (1, 2, 3)):
            made += 1
        elif (truth := read(target)) and len(readings := list(filter(None, map(read, sources)))) == len(sources):
            try:
                person = Person.capture(readings or [truth], manikin.lifter)
                lesson = (
                    Lesson(person, follow(person, truth.pose, manikin.lifter), Target.of(truth))
                    if sources
                    else round_trip(person, built_in_turns, rng)
                )
                write_tuple(folder, name, "studio", make_record(lesson, config, rng), config)
                made += 1
            except OffCanvasError:
                continue
    _check_some(made, catalogue)


def own_portraits(catalogue: Catalogue, folder: Path, count: int, seed: int, manikin: Manikin) -> None:
    items, labeller, made = catalogue.side(test=False), None, 0
    for index in track(np.random.default_rng(seed).permutation(len(items))[:count], "Preparing", console=CONSOLE):
        item = items[index]
        if not (folder / f"{_key(item.name)}-own-portrait.npy").exists():
            labeller = labeller or Labeller(manikin)
            try:
                portrait = labeller.labelled(item.read(manikin.reader), item.example(), {})
            except InputError as error:
                catalogue.skip(item, error)
                continue
            caption = [Phrase(Label.BACKGROUND, item.caption)] * bool(item.caption)
            replace(portrait, phrases=portrait.phrases + caption).write(folder, _key(item.name), "own")
        made += 1
    _check_some(made, catalogue)


def own_crops(catalogue: Catalogue, folder: Path, count: int, seed: int, manikin: Manikin) -> None:
    """The photos' own labels count where they have any, and `manikin` gives the rest."""
    items = catalogue.side(test=False)

    def examples(rng: np.random.Generator) -> Iterator[Example]:
        while usable := [item for item in items if item.path not in catalogue.skipped]:
            item = usable[rng.integers(len(usable))]
            try:
                item.read(manikin.reader)
                example = teach(manikin, item.example())
                yield from (vary(example, None, rng) for _ in itertools.repeat(None, 3))
            except InputError as error:
                catalogue.skip(item, error)
        _check_some(0, catalogue)

    write_crops(folder, count, seed, manikin.reader.device, examples)
