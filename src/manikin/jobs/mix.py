"""Mix&Match: one person, and garments from other photos."""

from collections.abc import Iterator
from dataclasses import replace
from weakref import WeakKeyDictionary, ref

from manikin.body.dressing import Dressed, dress
from manikin.body.person import Person
from manikin.body.warp import dressed_points, warp
from manikin.body.wearer import Wearer
from manikin.core.errors import InputError
from manikin.core.parsing import Label
from manikin.core.roles import Kind
from manikin.jobs.figure import Drawn
from manikin.jobs.result import Result
from manikin.jobs.try_on import try_on
from manikin.umfuse.model import MixMatch

_NAMES: dict[Kind, str] = {
    "top": "top", "bottom": "trousers or skirt", "dress": "dress", "outer": "jacket or coat", "shoes": "shoes",
}  # fmt: skip
_MOSTLY = 0.5
_LAST_WORN: WeakKeyDictionary[Person, tuple[dict[Kind, ref[Person]], Dressed]] = WeakKeyDictionary()


def outfit(person: Person, donors: dict[Kind, Person]) -> Dressed:
    """The person in the donors' garments. Their last outfit is kept, so that each further pose is quick."""
    wanted = {kind: ref(donor) for kind, donor in donors.items()}
    if person not in _LAST_WORN or _LAST_WORN[person][0] != wanted:
        wearers = {donor: Wearer.of(donor) for donor in set(donors.values())}
        for kind, donor in donors.items():
            if kind not in (worn := wearers[donor].kinds):
                others = f", or take what it shows: {', '.join(worn)}" if worn else ""
                raise InputError(f"No {_NAMES[kind]} found in {donor.photos[0].name}. Use another photo{others}.")
        wearer = Wearer.of(person, split="top" in donors or "bottom" in donors)
        _LAST_WORN[person] = wanted, dress(wearer, {kind: wearers[donor] for kind, donor in donors.items()})
    return _LAST_WORN[person][1]


def in_own_photo(dressed: Dressed, model: MixMatch | None) -> Result:
    person = dressed.person
    view = next(view for view in person.views if view.reading is person.readings[0])
    warped = warp(person, view.in_photo, dressed_points(person, view.stance.turns), view.reading.photo.size)
    result = try_on(dressed, view, Drawn.of(person, warped, model))
    if not any((weights > 127).any() for index, weights in result.retrieval.items() if index):
        raise InputError(
            f"{view.reading.photo.name} does not show where the {_NAMES[dressed.given[0]]} would go. "
            "Use a photo that does, or give a pose."
        )
    return result


def _notes(result: Result, dressed: Dressed) -> Iterator[str]:
    for index, (kind, donor) in enumerate(zip(dressed.given, dressed.person.donors.values(), strict=True), 1):
        yield from donor.readings[0].notes
        if not (own := result.retrieval[index] > 127).any():
            yield f"The new {_NAMES[kind]} would be out of frame, or under another garment."
        elif (unseen := 1 - result.seen[own].mean()) >= _MOSTLY:
            yield f"{unseen:.0%} of the {_NAMES[kind]} is not shown by {donor.photos[0].name}, and was filled in."
    if Label.OUTER in dressed.taken_off and "outer" not in dressed.given:
        yield "Their jacket or coat would have hidden the new garment, so it was taken off."


def remarked(result: Result, dressed: Dressed) -> Result:
    """The result, with notes on what the user may not expect."""
    return replace(result, notes=(*result.notes, *_notes(result, dressed)))
