"""Tables out."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from manikin.core.files import write_atomically


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    csv.writer(text := io.StringIO()).writerows([header, *rows])
    write_atomically(path, text.getvalue().encode(errors="replace"))
