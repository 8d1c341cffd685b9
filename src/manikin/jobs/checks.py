"""Checks of a job's options. They load nothing heavy, so the command line can refuse at once."""

import secrets
from collections.abc import Collection, Iterable
from typing import Literal, get_args

import numpy as np

from manikin.core.errors import InputError
from manikin.core.pose import Size
from manikin.core.roles import CLASSES, Kind
from manikin.formats.pictures import MAX_PIXELS
from manikin.humanmoe.config import Component, Sampling
from manikin.umfuse.config import Method

Framing = Literal["full", "upper"]
MAX_PHOTOS = 32
SEEDS = 2**32
_SIDES = 16, 16000


def check_photos(count: int) -> None:
    if not 1 <= count <= MAX_PHOTOS:
        raise InputError(f"Give from 1 to {MAX_PHOTOS} photos of the person, not {count}.")


def parse_size(size: str | Size) -> Size:
    try:
        width, height = map(int, size.lower().split("x") if isinstance(size, str) else size)
    except (TypeError, ValueError):
        raise InputError(f"Cannot read the size {size!r}. Give width and height, as in 512x768.") from None
    if min(width, height) < _SIDES[0] or max(width, height) > _SIDES[1] or width * height > MAX_PIXELS:
        raise InputError(
            f"Cannot make a picture of {width}x{height}. "
            f"Keep each side from {_SIDES[0]} to {_SIDES[1]} pixels, and all within {MAX_PIXELS // 10**6} megapixels."
        )
    return width, height


def checked_staging(size: str | Size | None, framing: Framing | None, method: Method = "umfuse") -> Size | None:
    if framing not in (None, *get_args(Framing)):
        raise InputError(f"There is no framing {framing!r}. Choose full or upper.")
    if method not in get_args(Method):
        raise InputError(f"There is no method {method!r}. Choose umfuse or geometric.")
    return None if size is None else parse_size(size)


def check_mix(kinds: Collection[Kind], posed: bool, *staging: object) -> None:
    """`staging` is the size, framing and background asked for."""
    if not kinds:
        raise InputError(f"Give a photo for at least one of: {', '.join(CLASSES)}.")
    if "dress" in kinds and ("top" in kinds or "bottom" in kinds):
        raise InputError("A dress takes the place of both top and bottom. Give either it or them.")
    if not posed and any(option is not None for option in staging):
        raise InputError("A try-on keeps the photo's size, framing and background. Give a pose to change them.")


def check_edit(prompt: str, **ways: object) -> None:
    if len(given := [name for name, value in ways.items() if value is not None]) != 1:
        raise InputError(f"Say what to edit with just one of: {', '.join(ways)}.")
    if given[0] in ("region", "mask") and not prompt:
        raise InputError(f"Give a prompt for the {given[0]}, such as 'red' or 'blue striped'.")
    if ways["component"] not in (None, *get_args(Component)):
        raise InputError(f"There is no component {ways['component']!r}. Choose from: {', '.join(get_args(Component))}.")


def checked_seed(seed: int | None) -> int:
    """A new one, if none is given."""
    if seed is None:
        return secrets.randbelow(10**6)
    if isinstance(seed, bool) or not isinstance(seed, int | np.integer) or not 0 <= seed < SEEDS:
        raise InputError(f"A seed must be a whole number from 0 to {SEEDS - 1}, not {seed!r}.")
    return int(seed)


def checked_experts(experts: str | Iterable[str]) -> list[Component]:
    names = [
        name.strip() for part in ([experts] if isinstance(experts, str) else experts or ()) for name in part.split(",")
    ]
    if unknown := set(names) - {*get_args(Component), "all", "none"}:
        raise InputError(
            f"There is no expert {min(unknown)!r}. Choose from: {', '.join(get_args(Component))}, all, none."
        )
    return [component for component in get_args(Component) if component in names or "all" in names]


def checked_sampling(steps: int | None, guidance: float | None, text_guidance: float | None) -> dict[str, float]:
    options = {name: v for name, v in (("steps", steps), ("joint", guidance), ("text", text_guidance)) if v is not None}
    Sampling(**options)  # type: ignore[arg-type]
    return options
