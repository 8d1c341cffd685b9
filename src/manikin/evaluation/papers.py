"""Each paper's tables, on the test side of a catalogue: for Manikin, or for another method's outputs."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from PIL import Image
from rich.progress import track
from torch import Tensor

from manikin.body.person import Person
from manikin.body.wearer import Wearer
from manikin.core.console import CONSOLE
from manikin.core.errors import InputError
from manikin.core.files import write_atomically
from manikin.core.pose import Size
from manikin.data.catalogue import Catalogue, Item
from manikin.data.prepare_portraits import Labeller
from manikin.evaluation.judges import Judges
from manikin.evaluation.layouts import ABLATIONS, SIZE, Given, drawn
from manikin.evaluation.metrics import Scores, means, padded
from manikin.formats.folders import photos_in
from manikin.formats.gallery import Card, write_gallery
from manikin.formats.keypoints import encode_pose
from manikin.formats.pictures import parsing_image, read_photo, write_picture
from manikin.formats.tables import write_table
from manikin.jobs.manikin import Manikin
from manikin.jobs.result import Result
from manikin.umfuse.closest import closest

T = TypeVar("T")
SQUARE = (256, 256)
_SHOWN = 200


@dataclass
class _Row:
    scores: list[Scores] = field(default_factory=list)
    features: list[dict[str, Tensor]] = field(default_factory=list)


class Study:
    def __init__(
        self,
        manikin: Manikin,
        catalogue: Catalogue,
        judges: Judges,
        count: int | None,
        outputs: Path | None,
        sheets: Path | None,
    ) -> None:
        """`outputs` holds another method's pictures, named by tuple id, which are then scored in place of Manikin's."""
        self.manikin, self.catalogue, self.judges, self.count, self.sheets = manikin, catalogue, judges, count, sheets
        self.outputs = None if outputs is None else {path.stem: path for path in photos_in(outputs)}
        self.methods: dict[str, dict[str, object]] = {}
        self.read = lru_cache(32)(lambda item: item.read(manikin.reader))
        self.person = lru_cache(32)(lambda *items: Person.capture(list(map(self.read, items)), manikin.lifter))

    def _some(self, everything: list[T], count: int | None) -> list[T]:
        return [everything[n] for n in np.sort(np.random.default_rng(0).permutation(len(everything))[:count])]

    def _theirs(self, id_: str) -> dict[str, Image.Image]:
        assert self.outputs is not None
        if id_ not in self.outputs:
            raise FileNotFoundError(f"The outputs lack tuple {id_}. Give a picture for every id, such as {id_}.png.")
        return {"outputs": Image.fromarray(read_photo(self.outputs[id_]).pixels)}

    def _real(self, items: list[Item], picture: Callable[[Item], np.ndarray]) -> Iterator[dict[str, Tensor]]:
        for item in track(items, "Reference set", console=CONSOLE):
            try:
                yield self.judges.features(picture(item))
            except InputError as error:
                self.catalogue.skip(item, error)

    def _table(
        self,
        name: str,
        size: Size,
        cases: list[tuple[str, Item, Callable[[], dict[str, tuple[np.ndarray, Scores]]]]],
        real: Callable[[Item], np.ndarray],
    ) -> dict[str, Scores]:
        """A case gives a picture and its scores for each row. One that cannot be made is left out of every row."""
        rows: dict[str, _Row] = defaultdict(_Row)
        cards: list[Card] = []
        for id_, item, case in track(cases, "Scoring", console=CONSOLE):
            try:
                results = case()
            except InputError as error:
                self.catalogue.skip(item, error)
                continue
            for row, (picture, scores) in results.items():
                rows[row].scores.append(scores)
                rows[row].features.append(self.judges.features(picture))
            if self.sheets and len(cards) < _SHOWN:
                pictures = {"truth": real(item)} | {row: picture for row, (picture, _) in results.items()}
                for row, picture in pictures.items():
                    write_picture(Image.fromarray(picture), self.sheets / name / row / f"{id_}.png")
                cards.append(
                    Card(id_, [self.sheets / name / row / f"{id_}.png" for row in pictures], [", ".join(pictures)])
                )
        if not rows:
            raise InputError(
                f"{self.catalogue.name} gave no test tuple for {name}. It needs test outfits with more photos."
            )
        if self.sheets:
            write_gallery(self.sheets / f"{name}.html", f"{name} on {self.catalogue.name}", cards)
        split = "training" if size == SQUARE and any(not item.test for item in self.catalogue.items) else "test"
        references = list(
            self._real(self._some(self.catalogue.side(split == "test"), self.count and 10 * self.count), real)
        )
        self.methods[name] = {
            "data": self.catalogue.name,
            "size": "{}x{}".format(*size),
            "padding": "white",
            "resize": "bilinear",
            "reference_set": f"{len(references)} photos of the {split} split",
            "left_out": len(cases) - len(next(iter(rows.values())).scores),
        }
        return {
            f"{name} {row}": {"tuples": len(own.scores)}
            | means(own.scores)
            | self.judges.distances(own.features, references)
            for row, own in rows.items()
        }

    @staticmethod
    def _square(item: Item) -> np.ndarray:
        return padded(Image.fromarray(read_photo(item.path).pixels), SQUARE)

    def _views(self, target: Item, sources: tuple[Item, ...]) -> dict[str, Image.Image]:
        pose = self.read(target).pose
        nearest = sources[closest([self.read(item).pose for item in sources], pose)]
        given = {"1_view": sources[:1], "closest_view": (nearest,), "2_views": sources[:2], "3_views": sources}
        draw = lru_cache(lambda items: self.manikin.repose(self.person(*items), pose).image)
        return {row: draw(items) for row, items in given.items()}

    def umfuse(self) -> dict[str, Scores]:
        """Table 1."""
        if self.sheets:
            self.catalogue.export(self.sheets / "umfuse.csv", test=True)

        def case(id_: str, target: Item, sources: tuple[Item, ...]) -> dict[str, tuple[np.ndarray, Scores]]:
            images, truth = (
                self._views(target, sources) if self.outputs is None else self._theirs(id_),
                self._square(target),
            )
            return {
                row: (picture := padded(image, SQUARE), self.judges.likeness(picture, truth))
                for row, image in images.items()
            }

        tuples = self._some(list(self.catalogue.tuples(test=True)), self.count)
        return self._table(
            "umfuse", SQUARE, [(each.id, each.target, partial(case, *each)) for each in tuples], self._square
        )

    def mixmatch(self) -> dict[str, Scores]:
        """FID of people, tops, bottoms and poses drawn from four test photos each."""
        items, rng = self.catalogue.side(test=True), np.random.default_rng(0)
        tuples = {
            f"{n:07d}": [items[k] for k in rng.choice(len(items), 4, replace=len(items) < 4)]
            for n in range(self.count or 10_000)
        }
        if self.sheets:
            write_table(
                self.sheets / "mixmatch.csv",
                ["id", "person", "top", "bottom", "pose"],
                ([id_, *(item.name for item in own)] for id_, own in tuples.items()),
            )

        def mixed(person: Item, top: Item, bottom: Item, pose: Item) -> dict[str, Image.Image]:
            kinds = Wearer.of(self.person(top)).kinds
            donors = (
                {"dress": top} if "dress" in kinds else {"top" if "top" in kinds else "outer": top, "bottom": bottom}
            )
            worn: dict[str, Any] = {
                kind: self.person(item) for kind, item in donors.items() if kind in Wearer.of(self.person(item)).kinds
            }
            job: Callable[..., Result] = self.manikin.mix if worn else self.manikin.repose
            return {"joint": job(self.person(person), pose=self.read(pose).pose, **worn).image}

        def case(id_: str) -> dict[str, tuple[np.ndarray, Scores]]:
            images = mixed(*tuples[id_]) if self.outputs is None else self._theirs(id_)
            return {row: (padded(image, SQUARE), {}) for row, image in images.items()}

        return self._table(
            "mixmatch", SQUARE, [(id_, own[0], partial(case, id_)) for id_, own in tuples.items()], self._square
        )

    def humanmoe(self) -> dict[str, Scores]:
        """Each test photo drawn from its parsing map, pose and caption, with and without the experts."""
        return self._generated("humanmoe", {"without_experts": {}, "with_experts": {"experts": True}})

    def guidance(self) -> dict[str, Scores]:
        """The supplement's Tables A and B."""
        return self._generated("guidance", ABLATIONS)

    def _generated(self, name: str, rows: dict[str, dict[str, Any]]) -> dict[str, Scores]:
        labeller = Labeller(self.manikin)

        @lru_cache(2)
        def given(item: Item) -> Given:
            return Given.of(labeller.labelled(self.read(item), item.example(), {}), item.caption)

        def case(number: int, item: Item) -> dict[str, tuple[np.ndarray, Scores]]:
            own, id_ = given(item), f"{number:07d}"
            if self.sheets:
                write_picture(parsing_image(own.labels), self.sheets / f"{name}/inputs/{id_}.parsing.png")
                write_atomically(self.sheets / f"{name}/inputs/{id_}.pose.json", encode_pose(own.pose))
                write_atomically(self.sheets / f"{name}/inputs/{id_}.txt", own.prompt.encode())
            if self.outputs is None:
                draw = partial(drawn, self.manikin, own.planned(self.manikin, number), experts=False)
                images = {row: Image.fromarray(draw(**changes)) for row, changes in rows.items()}
            else:
                images = self._theirs(id_)
            return {
                row: (picture := padded(image, SIZE), own.scores(picture, self.manikin, self.judges))
                for row, image in images.items()
            }

        items = self._some(list(enumerate(self.catalogue.side(test=True))), self.count)
        return self._table(
            name,
            SIZE,
            [(f"{n:07d}", item, partial(case, n, item)) for n, item in items],
            lambda item: given(item).image,
        )
