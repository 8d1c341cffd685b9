"""One result to make, and the worker that makes it. The command line and batches both come down to these."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from manikin.apps.recent import recalled
from manikin.core.files import write_together

if TYPE_CHECKING:
    from manikin.body.person import Person
    from manikin.jobs.manikin import Manikin

Job = Literal["read", "repose", "mix", "generate", "edit"]
_PEOPLE = ("person", "top", "bottom", "dress", "outer", "shoes")
_REMEMBERED = 32  # captured people
Who = tuple[tuple[Path, ...], int]
"""A person's photos, and their number in them."""


@dataclass(frozen=True)
class Order:
    job: Job
    options: dict[str, Any]
    """The keywords of `Manikin`'s method. Files are paths, and a person is a tuple of them."""
    outputs: tuple[Path, ...]
    """The picture, and then any retrieval map. For `read`, the parsing map and the joints."""
    done_with: frozenset[Who] = frozenset()
    """People whom no later order needs."""

    @property
    def inputs(self) -> list[Path]:
        values = (each for value in self.options.values() for each in (value if isinstance(value, tuple) else [value]))
        return [value for value in values if isinstance(value, Path)]

    @property
    def subject(self) -> tuple[Path, ...]:
        """The photos of the person, if the job captures one."""
        return self.options.get("person", ())

    @property
    def people(self) -> dict[str, Who]:
        which = {"person": self.options.get("which", 1)}
        return {name: (self.options[name], which.get(name, 1)) for name in _PEOPLE if self.options.get(name)}

    def check_limits(self) -> None:
        """Refuse what is too large, without decoding it or loading a model."""
        from manikin.formats.keypoints import check_json
        from manikin.formats.pictures import check_pixels
        from manikin.jobs.checks import check_photos, checked_staging

        checked_staging(self.options.get("size"), None)
        if "person" in self.options:
            check_photos(len(self.subject))
        for path in filter(Path.is_file, self.inputs):
            (check_json if path.suffix.lower() == ".json" else check_pixels)(path)


@dataclass(frozen=True)
class Outcome:
    notes: tuple[str, ...] = ()
    doubt: float = 0
    """From 0 to 1: the share of the person that had to be guessed, and more if there is something to note."""
    error: str | None = None


class Worker:
    """Keeps the people and poses that it has read lately."""

    def __init__(self, manikin: "Manikin") -> None:
        self.manikin = manikin
        self._pose = lru_cache(256)(manikin.load_pose)
        self._people: dict[Who, Person] = {}

    def _captured(self, who: Who) -> "Person":
        photos, which = who
        return recalled(self._people, who, lambda: self.manikin.capture(photos, which=which), _REMEMBERED)

    def forget(self, people: Iterable[Who]) -> None:
        for who in people:
            self._people.pop(who, None)

    def loaded(self, order: Order) -> dict[str, Any]:
        options = order.options | {name: self._captured(who) for name, who in order.people.items()}
        if order.subject:
            options.pop("which", None)
            if options["pose"] is not None:
                options["pose"] = self._pose(options["pose"], options["person"].photos[0].size)
        return options

    def check(self, order: Order) -> None:
        """Read the order's people and pose, so that a bad one is found early."""
        if (pose := self.loaded(order).get("pose")) is not None:
            self._pose(pose, (512, 512))

    def run(self, order: Order) -> Outcome:
        from manikin.formats.keypoints import encode_pose
        from manikin.formats.pictures import encode_picture, parsing_image

        result, (first, *more) = getattr(self.manikin, order.job)(**self.loaded(order)), order.outputs
        if order.job == "read":
            write_together(
                {first: encode_picture(parsing_image(result.parsing), first), more[0]: encode_pose(result.pose)}
            )
            return Outcome(result.notes, 1 - float(result.pose.confidence[result.pose.known].mean()))
        maps = {path: encode_picture(result.explanation, path) for path in more}
        write_together({first: encode_picture(result.image, first, result.parameters)} | maps)
        return Outcome(result.notes, min(result.unseen * bool(order.subject) + 0.25 * len(result.notes), 1))
