"""A cache of what was used last, in a plain dict that its owner may hand out or prune."""

from collections.abc import Callable
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


def recalled(known: dict[K, V], key: K, make: Callable[[], V], most: int) -> V:
    known[key] = known.pop(key) if key in known else make()
    while len(known) > most:
        del known[next(iter(known))]
    return known[key]
