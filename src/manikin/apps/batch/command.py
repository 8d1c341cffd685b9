"""The `batch` command."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from manikin.apps.jobs import Framing, MethodOption, Poses
from manikin.apps.options import Device, OptionalOut, Weights
from manikin.core.errors import InputError


def batch(
    jobs: Path,
    /,
    *,
    pose: Poses = None,
    out: OptionalOut = None,
    size: str | None = None,
    framing: Framing = None,
    background: str | None = None,
    method: MethodOption = "umfuse",
    ray: Annotated[list[str] | None, Parameter(negative=(), consume_multiple=True)] = None,
    device: Device = "auto",
    weights: Weights = None,
) -> None:
    """Run many jobs. A bad one is reported and the rest go on; a rerun does only what is missing or changed.

    Args:
        jobs: A file with a JSON job on each line; or a folder with a subfolder of photos for each outfit.
        pose: For a folder, as for `repose`. May repeat.
        out: For a folder: where the results go.
        size: For a folder, as for `repose`.
        framing: For a folder, as for `repose`.
        background: For a folder, as for `repose`.
        ray: Run on Ray: at this address, or on a new local cluster. Every worker must see the same files.
    """
    from manikin.apps.batch import lines

    if not jobs.exists():
        raise InputError(f"There is no file or folder {jobs}. Check its path.")
    if jobs.is_dir():
        if not pose or not out or out.resolve() == jobs.resolve():
            raise InputError("For a folder of outfits, give at least one --pose, and another folder with -o.")
        sheet = out / "index.html"
        todo = list(
            lines.from_folder(jobs, out, pose=pose, size=size, framing=framing, background=background, method=method)
        )
    elif pose or out or size or framing or background or method != "umfuse":
        raise InputError(f"Each line of {jobs} has its own pose, output and options. Leave them out of the command.")
    else:
        todo, sheet = list(lines.from_file(jobs)), jobs.with_name(f"{jobs.name.removesuffix('.jsonl')}.html")
    if not todo:
        raise InputError(f"{jobs} holds no {'subfolders. Give each outfit one' if jobs.is_dir() else 'jobs'}.")

    from manikin.apps.batch import workers
    from manikin.apps.batch.ledger import Ledger
    from manikin.apps.batch.run import run_batch
    from manikin.core.devices import pick_device
    from manikin.core.weights import find_weights

    folder = find_weights(weights).absolute()
    if ray is None:
        pick_device(device)
    hands = (
        workers.in_process(str(folder), device)
        if ray is None
        else workers.on_ray(ray[0] if ray else None, str(folder), device)
    )
    with hands as runner:
        report = run_batch(todo, runner, Ledger(sheet.with_name(f".{sheet.stem}.done.jsonl"), folder), sheet, jobs)
    print(f"{report}. See {sheet}.", file=sys.stderr)
    if report.failures:
        sys.exit(1)
