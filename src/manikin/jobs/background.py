"""What lies behind the re-posed person."""

from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from PIL import Image, ImageColor

from manikin.core.errors import InputError
from manikin.core.pose import Size
from manikin.core.reading import Reading
from manikin.formats.pictures import PhotoLike, read_photo
from manikin.imaging.backdrop import cleared, covering, is_studio

_KEPT: WeakKeyDictionary[Reading, dict[bool, np.ndarray | None]] = WeakKeyDictionary()


def _own_background(reading: Reading, always: bool) -> np.ndarray | None:
    """The photo without its person; or None if that is busy and not asked for. It is worked out once."""
    known = _KEPT.setdefault(reading, {})
    if always not in known:
        pixels, person = (
            reading.photo.pixels,
            reading.window.paste(np.uint8(255) * reading.person, reading.photo.size) > 0,
        )
        known[always] = cleared(pixels, person) if always or is_studio(pixels, person) else None
    return known[always]


def make_background(choice: PhotoLike | None, reading: Reading | None, size: Size) -> Image.Image:
    """An RGB picture of `size`, or an empty RGBA one for `transparent`."""
    if choice == "transparent":
        return Image.new("RGBA", size)
    if choice is None or choice == "keep":
        if choice and reading is None:
            raise InputError(
                "There is no photo whose background could be kept. Give a picture, a colour or transparent."
            )
        pixels = _own_background(reading, choice == "keep") if reading else None
        return Image.new("RGB", size, "white") if pixels is None else Image.fromarray(covering(pixels, size))
    if isinstance(choice, str) and not Path(choice).is_file():
        try:
            return Image.new("RGB", size, ImageColor.getrgb(choice)[:3])
        except ValueError:
            raise InputError(
                f"The background {choice!r} is neither a file nor a colour. "
                "Give a picture, a colour such as white or #e8e4dc, keep or transparent."
            ) from None
    return Image.fromarray(covering(read_photo(choice).pixels, size))
