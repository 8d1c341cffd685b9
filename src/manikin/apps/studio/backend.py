"""What the tabs share: the models, each visitor's captured people, files for the browser, and plain errors."""

import html
import os
import re
import secrets
import shutil
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import gradio as gr
from PIL import Image

from manikin.apps.recent import recalled
from manikin.body.person import Person
from manikin.core.errors import ManikinError
from manikin.formats.pictures import write_picture
from manikin.jobs.manikin import Manikin

P = ParamSpec("P")
T = TypeVar("T")
LIFETIME = 3600
"""Seconds after which an upload, a result or a captured person is removed."""
_REMEMBERED = 8
_THREAD = ThreadPoolExecutor(1)
"""All work runs here. Each further thread that used torch would keep its own OpenMP team, and slow every job."""


def plainly(handler: Callable[P, T]) -> Callable[P, T]:
    """Run on the models' thread, and show Manikin's errors as worded. Gradio would take a message for HTML."""

    @wraps(handler)
    def handle(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return _THREAD.submit(copy_context().run, partial(handler, *arguments, **options)).result()
        except ManikinError as error:
            message = re.sub(re.escape(os.environ["GRADIO_TEMP_DIR"]) + r"[\\/]\w+[\\/]", "", str(error))
            raise gr.Error(html.escape(message), print_exception=False) from None

    return handle


class Backend:
    def __init__(self, weights: str | None, device: str) -> None:
        self._loading = _THREAD.submit(Manikin.from_pretrained, weights, device=device)

    @property
    def manikin(self) -> Manikin:
        return self._loading.result()

    def captured(self, photos: Sequence[str], people: dict[tuple[str, ...], Person]) -> Person:
        """`people` belongs to one visitor."""
        return recalled(people, tuple(photos), lambda: self.manikin.capture(photos), _REMEMBERED)


def published(image: Image.Image, name: str, parameters: dict[str, Any] | None = None) -> str:
    """A lossless PNG, under a name that nobody could guess."""
    write_picture(image, path := Path(os.environ["GRADIO_TEMP_DIR"], secrets.token_hex(32), f"{name}.png"), parameters)
    sweeper = threading.Timer(LIFETIME, shutil.rmtree, (path.parent, True))  # Gradio clears only what it stored itself
    sweeper.daemon = True
    sweeper.start()
    return str(path)
