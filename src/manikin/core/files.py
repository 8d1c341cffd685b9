"""Writing that never leaves half a file behind."""

import os
from pathlib import Path

from manikin.core.errors import InputError

PACKAGE = Path(__file__).parent.parent
ASSETS = PACKAGE / "assets"


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` whole or not at all, making its folder if need be."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error
