"""The `manikin` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import sys
from collections.abc import Callable, Sequence

from cyclopts import App

from manikin.apps import lab
from manikin.apps.batch.command import batch
from manikin.apps.jobs import COMMANDS
from manikin.apps.options import complain
from manikin.apps.process import tune
from manikin.apps.run import poses, running
from manikin.apps.studio.command import studio
from manikin.core.errors import ManikinError

# The list of commands needs no Markdown, whose parser takes a fifth of its time.
app = App(
    name="manikin", help_format="plaintext", help="Re-pose, re-dress, generate and edit photos of people on a CPU."
)
_COMMANDS: list[Callable[..., None]] = [*map(running, COMMANDS.values()), poses, batch, studio]
_COMMANDS += [lab.prepare, lab.train, lab.evaluate, lab.bench]
for _command in _COMMANDS:
    app.command(_command, help_format="markdown")


def main(arguments: Sequence[str] | None = None) -> None:
    tune()
    try:
        app(arguments)
    except (ManikinError, OSError) as error:
        complain(error)
        sys.exit(1)
