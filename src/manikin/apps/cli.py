"""The `manikin` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import sys
from collections.abc import Sequence

from cyclopts import App

from manikin.apps import jobs, lab
from manikin.apps.options import complain
from manikin.core.errors import ManikinError

app = App(name="manikin", help="Re-pose and re-dress photos of people on a CPU, keeping the real pixels.")
for _command in (jobs.repose, jobs.mix, jobs.read, jobs.poses, lab.prepare, lab.train, lab.evaluate, lab.bench):
    app.command(_command)


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        app(arguments)
    except (ManikinError, OSError) as error:
        complain(error)
        sys.exit(1)
