"""Writing that never leaves half a file behind."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from manikin.core.errors import InputError

PACKAGE = Path(__file__).parent.parent
ASSETS = PACKAGE / "assets"


def write_together(files: Mapping[Path, bytes]) -> None:
    """Replace each file whole, making its folder if need be. None is touched until all are on the disk."""
    drafts = {path: path.with_name(f".{path.name[:60]}.{secrets.token_hex(4)}.part") for path in files}
    try:
        for path, draft in drafts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(files[path])
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def write_atomically(path: Path, content: bytes) -> None:
    write_together({path: content})
