"""Options that take either a file or a name."""

from pathlib import Path

from manikin.body.postures import POSTURES


def is_name(text: str, folder: Path = Path()) -> bool:
    """Whether the text is a pose's name, a colour or the like, and not a file in `folder`."""
    try:
        return text in (*POSTURES, "keep", "transparent") or not (
            (folder / text).is_file() or Path(text).suffix[1:].isalpha()
        )
    except (OSError, ValueError):  # too long for a file's name, say
        return True
