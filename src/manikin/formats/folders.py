"""Photos in a folder."""

from pathlib import Path

_SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".tif", ".tiff", ".heic", ".heif", ".bmp"}


def photos_in(folder: Path) -> list[Path]:
    """By name, less the hidden files that file managers leave."""
    return sorted(
        path for path in folder.iterdir() if path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")
    )
