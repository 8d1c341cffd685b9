"""Prepared training data: a folder of `.npy` files of records, read through memory maps."""

import io
import json
from pathlib import Path

import numpy as np

from manikin.core.errors import InputError
from manikin.core.files import write_atomically

FORMAT_VERSION = 1


def write_shard(folder: Path, name: str, columns: dict[str, np.ndarray]) -> None:
    count = len(next(iter(columns.values())))
    records = np.empty(count, [(key, column.dtype, column.shape[1:]) for key, column in columns.items()])
    for key, column in columns.items():
        records[key] = column
    np.save(buffer := io.BytesIO(), records)
    write_atomically(folder / "format.json", json.dumps({"format_version": FORMAT_VERSION}).encode())
    write_atomically(folder / f"{name}.npy", buffer.getvalue())


def check_seed(folder: Path, seed: int) -> None:
    """A shard's name starts with the seed of the run that made it."""
    if seed < 0 or any(folder.glob(f"{seed:03d}-*.npy")):
        raise InputError(f"Choose a --seed of 0 or more that {folder} does not hold yet, not {seed}.")


def shard_paths(folder: Path) -> list[Path]:
    if not (paths := sorted(folder.glob("*.npy"))):
        raise InputError(f"{folder} holds no prepared data. Run `manikin prepare` first.")
    if (version := json.loads((folder / "format.json").read_bytes())["format_version"]) != FORMAT_VERSION:
        raise InputError(f"The data in {folder} has format {version}. Upgrade Manikin.")
    return paths


class Shards:
    def __init__(self, folder: Path) -> None:
        self.records = [record for path in shard_paths(folder) for record in np.load(path, mmap_mode="r")]

    def sample(self, count: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        chosen = [self.records[index] for index in rng.integers(len(self.records), size=count)]
        return {key: np.stack([record[key] for record in chosen]) for key in chosen[0].dtype.names}
