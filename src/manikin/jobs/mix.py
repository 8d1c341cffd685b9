"""Mix&Match: one person, and garments from other photos."""

from dataclasses import replace

from manikin.body.dressing import Dressed, dress
from manikin.body.person import Person
from manikin.body.warp import dressed_points, warp
from manikin.body.wearer import Kind, Wearer
from manikin.core.errors import InputError
from manikin.core.parsing import Label
from manikin.jobs.figure import Drawn
from manikin.jobs.result import Result
from manikin.jobs.try_on import try_on
from manikin.umfuse.model import MixMatch

_NAMES: dict[Kind, str] = {
    "top": "top", "bottom": "trousers or skirt", "dress": "dress", "outer": "jacket or coat", "shoes": "shoes",
}  # fmt: skip


def check_kinds(kinds: set[Kind]) -> None:
    if not kinds:
        raise InputError(f"Give a photo for at least one of: {', '.join(_NAMES)}.")
    if "dress" in kinds and kinds & {"top", "bottom"}:
        raise InputError("A dress takes the place of both top and bottom. Give either it or them.")


def outfit(person: Person, donors: dict[Kind, Person]) -> Dressed:
    wearers = {donor: Wearer.of(donor) for donor in set(donors.values())}
    for kind, donor in donors.items():
        if kind not in (worn := wearers[donor].kinds):
            others = f", or take what it shows: {', '.join(worn)}" if worn else ""
            raise InputError(f"No {_NAMES[kind]} found in {donor.photos[0].name}. Use another photo{others}.")
    return dress(
        Wearer.of(person, split=bool({"top", "bottom"} & set(donors))),
        {kind: wearers[donor] for kind, donor in donors.items()},
    )


def in_own_photo(dressed: Dressed, model: MixMatch | None) -> Result:
    person = dressed.person
    view = next(view for view in person.views if view.reading is person.readings[0])
    warped = warp(person, view.in_photo, dressed_points(person, view.stance.turns), view.reading.photo.size)
    return try_on(dressed, view, Drawn.of(person, warped, model))


def remarked(result: Result, dressed: Dressed, kinds: list[Kind]) -> Result:
    """The result, with notes on what the user may not expect. `kinds` are those given, in the order of their roles."""
    missing = [_NAMES[kind] for index, kind in enumerate(kinds, 1) if not (result.retrieval[index] > 127).any()]
    if len(missing) == len(kinds):
        raise InputError(
            f"The picture of {dressed.person.photos[0].name} does not show where the {missing[0]} would go. "
            "Use a photo or a pose that does."
        )
    notes = [f"The new {name} would be out of frame, or under another garment." for name in missing]
    if Label.OUTER in dressed.taken_off and "outer" not in kinds:
        notes.append("Their jacket or coat would have hidden the new garment, so it was taken off.")
    return replace(result, notes=(*result.notes, *notes))
