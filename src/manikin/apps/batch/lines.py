"""Turn a job file's lines, or a folder's outfits, into orders."""

import inspect
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from manikin.apps.jobs import COMMANDS, repose
from manikin.apps.orders import Order
from manikin.core.errors import InputError
from manikin.formats.folders import photos_in
from manikin.formats.keypoints import check_json
from manikin.jobs.names import is_name

_LISTS = ("photos", "person", "pose", "experts")
_FILES_OR_NAMES = ("pose", "background")


@dataclass(frozen=True)
class Line:
    place: str
    """As messages name it, such as `line 7`."""
    orders: list[Order] = field(default_factory=list)
    error: str | None = None


@cache
def _schema(job: str) -> type[BaseModel]:
    """A job's keys are its command's options. Those that choose the models belong to the whole run."""
    hints, parameters = get_type_hints(COMMANDS[job]), inspect.signature(COMMANDS[job]).parameters
    fields: dict[str, Any] = {
        name: (hints[name], ... if parameter.default is parameter.empty else parameter.default)
        for name, parameter in parameters.items()
        if name not in ("device", "weights")
    }
    return create_model(job, __config__=ConfigDict(extra="forbid", allow_inf_nan=False), **fields)


def _rebased(key: str, value: Any, folder: Path) -> Any:
    if isinstance(value, list):
        return [_rebased(key, each, folder) for each in value]
    if isinstance(value, Path):
        return folder / value
    named = value is None or (
        is_name(value, folder) if key in _FILES_OR_NAMES else key != "inpainter" or not (folder / value).is_dir()
    )
    return value if named else str(folder / value)


def _orders(text: bytes, folder: Path) -> list[Order]:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"This is not JSON ({error}). Write one job to a line.") from error
    if not isinstance(content, dict) or not isinstance(job := content.pop("job", None), str) or job not in COMMANDS:
        raise InputError(f'A line needs a "job", which is one of: {", ".join(COMMANDS)}.')
    given = {
        key.replace("-", "_"): [value] if key in _LISTS and isinstance(value, str) else value
        for key, value in content.items()
    }
    try:
        options = dict(_schema(job).model_validate(given))
    except ValidationError as error:
        raise InputError(
            "; ".join(f"{problem['loc'][0] if problem['loc'] else job}: {problem['msg']}" for problem in error.errors())
            + "."
        ) from error
    if options.get("seed", 0) is None:  # so that a rerun, or another machine, makes the same picture
        options["seed"] = zlib.crc32(json.dumps(options["out"].as_posix()).encode()) % 10**6
    options = {key: _rebased(key, value, folder) for key, value in options.items()}
    parameters = inspect.signature(COMMANDS[job]).parameters.values()
    return COMMANDS[job](*[options.pop(p.name) for p in parameters if p.kind == p.POSITIONAL_ONLY], **options)


def from_file(path: Path) -> Iterator[Line]:
    check_json(path)
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8, with one JSON job to a line.") from error
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield Line(f"line {number}", _orders(line.encode(), path.parent))
            except (InputError, OSError, ValueError) as error:
                yield Line(f"line {number}", error=str(error))


def from_folder(folder: Path, out: Path, **options: Any) -> Iterator[Line]:
    """Each subfolder is one outfit, and gets a folder of its name in `out`."""
    for outfit in sorted(path for path in folder.iterdir() if path.is_dir() and not path.name.startswith(".")):
        if not out.resolve().is_relative_to(outfit.resolve()):
            try:
                if not (photos := photos_in(outfit)):
                    raise InputError(f"{outfit} holds no photos. Put each outfit's photos straight into its folder.")
                (results := out / outfit.name).mkdir(parents=True, exist_ok=True)
                yield Line(outfit.name, repose(photos, out=results, **options))
            except InputError as error:
                yield Line(outfit.name, error=str(error))
