"""What a batch has made so far, so that a rerun does only what is missing or changed."""

import hashlib
import itertools
import json
import os
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from manikin.apps.orders import Order, Outcome
from manikin.core.errors import InputError
from manikin.core.weights import SHIPPED

FORMAT_VERSION = 1


def _digest(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return "absent"


def _digest_models(folder: Path) -> list[str]:
    files = (folder.glob(f"*/{name}") for name in ("*.safetensors", "*config.json"))
    return [_digest(path) for path in sorted(itertools.chain(*files))]


class Ledger:
    """A file that gains a line for each finished order. A line that a kill cut short is passed over."""

    def __init__(self, path: Path, weights: Path) -> None:
        self.path, self.entries = path, {}
        self._weights = cache(_digest_models)
        self.models = [version("manikin"), self._weights(weights), self._weights(SHIPPED)]
        for line in path.read_bytes().splitlines() if path.exists() else ():
            with suppress(ValueError):
                if (entry := json.loads(line))["format_version"] != FORMAT_VERSION:
                    raise InputError(f"{path} has format {entry['format_version']}. Upgrade Manikin.")
                self.entries[entry["out"]] = entry

    def _name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.path.parent)).as_posix()

    def recipe(self, order: Order) -> str:
        """Of all that decides the result. Files count by their content, so the whole folder may be moved."""
        inpainter = [self._weights(Path(folder))] if (folder := order.options.get("inpainter")) else []
        text = json.dumps([self.models + inpainter, order.job, order.options], sort_keys=True, default=_digest)
        return hashlib.sha256(text.encode()).hexdigest()

    def finished(self, order: Order) -> Outcome | None:
        entry = self.entries.get(self._name(order.outputs[0]))
        if entry and entry["files"] == list(map(_digest, order.outputs)) and entry["recipe"] == self.recipe(order):
            return Outcome(tuple(entry["notes"]), entry["doubt"])
        return None

    def record(self, order: Order, outcome: Outcome) -> None:
        entry = {"format_version": FORMAT_VERSION, "out": self._name(order.outputs[0]), "recipe": self.recipe(order)}
        entry |= {"files": list(map(_digest, order.outputs)), "notes": outcome.notes, "doubt": outcome.doubt}
        with self.path.open("a") as file:
            file.write("\n" + json.dumps(entry))
