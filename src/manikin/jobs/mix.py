"""Mix&Match: one person, and garments from other photos."""

from manikin.body.dressing import Dressed, dress
from manikin.body.person import Person
from manikin.body.warp import dressed_points, warp
from manikin.body.wearer import Kind, Wearer
from manikin.core.errors import InputError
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
    result = try_on(dressed, view, Drawn.of(person, warped, model))
    if not (result.sources > 0).any():
        raise InputError(
            f"{view.reading.photo.name} does not show where the garment would go. Give a pose, or use a fuller photo."
        )
    return result
