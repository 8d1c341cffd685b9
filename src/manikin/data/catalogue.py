"""A user's own photos, grouped by outfit, and split so that an outfit is never on both sides."""

import itertools
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from manikin.core.console import CONSOLE
from manikin.core.errors import InputError
from manikin.core.photo import Photo
from manikin.core.pose import Joint, Pose, mirror_order
from manikin.core.reading import Reading
from manikin.data.example import UNKNOWN, Example
from manikin.formats.parsing_maps import read_parsing
from manikin.formats.pictures import read_photo
from manikin.formats.tables import write_table
from manikin.perception.reader import Reader

HELD_OUT = 0.1


def held_out(name: str) -> bool:
    """Decided by the name alone, so that adding outfits moves none across the split."""
    return zlib.crc32(name.encode(errors="replace")) % 1000 < 1000 * HELD_OUT


@dataclass(frozen=True, eq=False)
class Item:
    name: str
    """Unique, and fit for a file's name."""
    outfit: str
    test: bool
    path: Path
    joints: np.ndarray | None = None
    """(J, 2) across the picture from 0 to 1, and NaN where unknown."""
    sided: bool = True
    """Whether its left and right are the person's own. Else they are a front view's."""
    parsing: Path | None = None
    caption: str = ""

    def example(self) -> Example:
        photo = read_photo(self.path)
        labels = (
            read_parsing(self.parsing, size=photo.size)
            if self.parsing
            else np.full(photo.size[::-1], UNKNOWN, np.uint8)
        )
        example = Example(photo.pixels, labels)
        if self.joints is None or not self.sided:
            return example
        return replace(example, joints=np.column_stack([self.joints * photo.size, example.joints[:, 2]]))

    def read(self, reader: Reader) -> Reading:
        """With the data set's own joints, where it has them."""
        reading = reader.read(Photo(self.example().image, str(self.path)))
        if self.joints is None:
            return reading
        pose, joints = (
            reading.pose,
            self.joints if self.sided or reading.front > 0.5 else self.joints[mirror_order(Joint)],
        )
        given = np.isfinite(joints).all(1)
        points = np.where(given[:, None], joints * reading.photo.size, pose.points)
        return replace(reading, pose=Pose(points, np.maximum(pose.confidence, given), pose.size, pose.depth))


class Tuple(NamedTuple):
    id: str
    target: Item
    sources: tuple[Item, ...]


@dataclass
class Catalogue:
    name: str
    items: list[Item]
    fewest_test_sources: int = 1
    skipped: set[Path] = field(default_factory=set)

    def __post_init__(self) -> None:
        tested = {item.outfit for item in self.items if item.test}
        self.items = [
            replace(item, test=item.outfit in tested) for item in sorted(self.items, key=lambda item: item.name)
        ]
        if not self.items:
            raise InputError(
                f"Found no photos in {self.name}. See docs/own-data.md for the layouts that Manikin takes."
            )

    def side(self, test: bool) -> list[Item]:
        if not (items := [item for item in self.items if item.test == test]):
            raise InputError(
                f"{self.name} has no {'test' if test else 'training'} outfit. Sort its folders into train/ and test/."
            )
        return items

    def skip(self, item: Item, error: InputError) -> None:
        if item.path not in self.skipped:
            self.skipped.add(item.path)
            CONSOLE.print(f"skipped {item.name}: {error}", markup=False, highlight=False, soft_wrap=True)

    def tuples(self, test: bool, seed: int = 0) -> Iterator[Tuple]:
        """Each photo is the target in turn. Training takes each order of 1 to 3 others; testing, each 3 once."""
        outfits: dict[str, list[Item]] = defaultdict(list)
        rng, numbers = np.random.default_rng(seed), itertools.count()
        for item in self.items:
            outfits[item.outfit] += [item] * (item.test == test)
        for items in outfits.values():
            for target in items:
                others = [item for item in items if item is not target]
                if test:
                    sets = itertools.combinations(others, max(min(len(others), 3), self.fewest_test_sources))
                    choices = (tuple(chosen[n] for n in rng.permutation(len(chosen))) for chosen in sets)
                else:
                    choices = (chosen for count in (1, 2, 3) for chosen in itertools.permutations(others, count))
                yield from (Tuple(f"{next(numbers):07d}", target, sources) for sources in choices)

    def export(self, path: Path, test: bool, seed: int = 0) -> None:
        """Fewer than three sources are padded by repetition."""
        padded = ((each, itertools.islice(itertools.cycle(each.sources), 3)) for each in self.tuples(test, seed))
        rows = ([each.id, each.target.name, *(item.name for item in sources)] for each, sources in padded)
        write_table(path, ["id", "target", "source1", "source2", "source3"], rows)
