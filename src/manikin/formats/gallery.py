"""A contact sheet as a web page."""

import os
from collections.abc import Iterable
from html import escape
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from manikin.core.errors import InputError
from manikin.core.files import write_atomically

_PAGE = """<!doctype html>
<meta name="generator" content="Manikin">
<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{title}</title>
<style>
body {{ font: 14px system-ui; margin: 1em }} main {{ display: flex; flex-wrap: wrap; gap: 1em }}
figure {{ margin: 0; min-width: 220px; width: min-content; overflow-wrap: anywhere }} figure div {{ display: flex }}
img {{ height: 330px }} p {{ margin: .2em 0 }}
</style>
<h1>{title}</h1>
<main>
{cards}
</main>
"""


class Card(NamedTuple):
    title: str
    pictures: Iterable[Path]
    lines: Iterable[str]


def check_gallery(path: Path) -> None:
    """A page that Manikin did not write is never replaced."""
    if path.exists() and b'<meta name="generator" content="Manikin">' not in path.read_bytes()[:100]:
        raise InputError(f"The contact sheet would replace {path}, which is not one. Move or rename that file.")


def write_gallery(path: Path, title: str, cards: Iterable[Card]) -> None:
    """The page links to the pictures where they lie."""

    def figure(card: Card) -> str:
        links = (
            quote(os.fsencode(Path(os.path.relpath(picture, path.parent)).as_posix())) for picture in card.pictures
        )
        pictures = "".join(f'<a href="{link}"><img src="{link}" loading="lazy" alt=""></a>' for link in links)
        lines = "".join(f"<p>{escape(line)}</p>" for line in card.lines)
        return f"<figure><div>{pictures}</div><figcaption><b>{escape(card.title)}</b>{lines}</figcaption></figure>"

    check_gallery(path)
    page = _PAGE.format(title=escape(title), cards="\n".join(map(figure, cards)))
    write_atomically(path, page.encode(errors="replace"))
