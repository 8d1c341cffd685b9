"""Manikin re-poses and re-dresses photos of people, on a CPU, keeping the real pixels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from manikin.core.errors import InputError, ManikinError, NoPersonError, WeightsError
from manikin.core.files import ASSETS

if TYPE_CHECKING:
    from manikin.body.person import Person
    from manikin.core.pose import Pose
    from manikin.core.reading import Reading
    from manikin.jobs.manikin import Manikin
    from manikin.jobs.result import Result

EXAMPLE = tuple(ASSETS / "example" / f"{view}.jpg" for view in ("front", "side", "back"))
"""Three photos of a synthetic person, to try things on."""
DONORS = {name: ASSETS / "example" / f"{name}.jpg" for name in ("dress", "sweater")}
"""Two more synthetic people, to take garments from."""

__all__ = [
    "DONORS",
    "EXAMPLE",
    "InputError",
    "Manikin",
    "ManikinError",
    "NoPersonError",
    "Person",
    "Pose",
    "Reading",
    "Result",
    "WeightsError",
]

_HOMES = {
    "Manikin": "jobs.manikin",
    "Person": "body.person",
    "Pose": "core.pose",
    "Reading": "core.reading",
    "Result": "jobs.result",
}


def __getattr__(name: str) -> Any:
    """Load torch and the like only when something that needs them is asked for."""
    if name not in _HOMES:
        raise AttributeError(f"module 'manikin' has no attribute {name!r}")
    return getattr(import_module(f"manikin.{_HOMES[name]}"), name)
