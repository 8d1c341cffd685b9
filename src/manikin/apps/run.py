"""Carry out a command's orders, and tell the user."""

import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from manikin.apps.options import OptionalOut, check_outputs, complain
from manikin.apps.orders import Order, Outcome, Worker
from manikin.core.errors import InputError


def tell(order: Order, outcome: Outcome) -> None:
    print(*reversed(order.outputs) if order.job == "read" else order.outputs[:1], sep="\n")
    for note in outcome.notes:
        print(f"note: {order.outputs[0].name}: {note}", file=sys.stderr)


def _read_all(worker: Worker, orders: list[Order]) -> None:
    failed, photos = False, [order.options["photo"] for order in orders]
    done: dict[str, Path] = {}
    for order, photo in zip(orders, photos, strict=True):
        try:
            if (twin := done.setdefault(photo.stem.casefold(), photo)) != photo:
                raise InputError(f"{photo} would overwrite the results of {twin}. Read it into another folder.")
            check_outputs(list(order.outputs), photos)
            tell(order, worker.run(order))
        except InputError as error:
            complain(error)
            failed = True
    if failed:
        sys.exit(1)


def running(command: Callable[..., list[Order]]) -> Callable[..., None]:
    @wraps(command)
    def run(*arguments: Any, **options: Any) -> None:
        orders = command(*arguments, **options)

        from manikin.jobs.manikin import Manikin

        worker = Worker(Manikin.from_pretrained(options.get("weights"), device=options.get("device", "auto")))
        if orders[0].job == "read":
            return _read_all(worker, orders)
        for order in orders:  # a bad pose is found before any result is written
            worker.check(order)
        for order in orders:
            tell(order, worker.run(order))
            if "seed" in order.options and options.get("seed") is None:
                print(f"note: {order.outputs[0].name}: The seed was {order.options['seed']}.", file=sys.stderr)

    return run


def poses(*, out: OptionalOut = None) -> None:
    """List the built-in poses, and draw them.

    Args:
        out: A picture to draw them all in; or a folder, for a picture of each.
    """
    from manikin.body.postures import POSTURES

    for name, posture in POSTURES.items():
        print(f"{name:15}{posture.about}")
    if out is None:
        print("Add -o poses.png to see them drawn.", file=sys.stderr)
        return

    from manikin.body.preview import draw_posture
    from manikin.formats.pictures import write_picture
    from manikin.imaging.sheet import contact_sheet

    drawings = [draw_posture(name) for name in POSTURES]
    if out.suffix and not out.is_dir():
        write_picture(contact_sheet([drawings[:8], drawings[8:]], drawings[0].height), out)
    else:
        for name, drawing in zip(POSTURES, drawings, strict=True):
            write_picture(drawing, out / f"{name}.png")
