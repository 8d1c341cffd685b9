"""UMFuse's prepared data: a file for each tuple, named by its kind and its number of photos."""

import json
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from manikin.core.errors import InputError
from manikin.core.files import write_atomically
from manikin.core.roles import Role, supplied
from manikin.data.records import Record
from manikin.data.shards import shard_paths, write_shard
from manikin.data.skin import hide_skin, relight_skin
from manikin.umfuse.config import UMFuseConfig
from manikin.umfuse.inputs import masked_to_roles, repeated, role_slots
from manikin.umfuse.model import UMFuse

SHARES = {"street": 0.55, "studio": 0.25, "synthetic": 0.2}
"""Each paired kind's share of the examples trained on."""
_SKINLESS = 0.35
_PER_PHOTO = ("photos", "evidence")


def _preset(config: UMFuseConfig) -> bytes:
    return json.dumps({"scale": config.scale and float(config.scale), "side": config.side}).encode()


def check_preset(folder: Path, config: UMFuseConfig) -> None:
    if (path := folder / "tuples.json").exists() and path.read_bytes() != _preset(config):
        raise InputError(f"The tuples in {folder} were prepared for another preset. Give each command the same one.")


def write_tuple(folder: Path, name: str, kind: str, record: Record, config: UMFuseConfig) -> None:
    write_atomically(folder / "tuples.json", _preset(config))
    write_shard(folder, f"{name}-{kind}-{len(record['photos'])}", {key: array[None] for key, array in record.items()})


def _cropped(stored: np.void, side: int, rng: np.random.Generator) -> Record:
    """A crop round one of the record's spots, mirrored half the time, in a light of its own."""
    centre = rng.choice(stored["spots"]) + rng.integers(-side // 4, side // 4, 2)
    top, left = (centre - side // 2).clip(0, np.subtract(stored["fill"].shape[:2], side))
    step, names = rng.choice([-1, 1]), set(stored.dtype.names or ()) - {"spots"}
    crop = {name: stored[name][..., top : top + side, left : left + side, :][..., ::step, :].copy() for name in names}
    if step < 0:
        for name in ("relief", "places"):
            crop[name][..., 0] = 255 - crop[name][..., 0]
    tone = np.append(np.exp(rng.normal(0, 0.1) + rng.normal(0, 0.03, 3)), 1).astype(np.float32)
    for name in ("photos", "fill", "target"):
        crop[name] = np.minimum(crop[name] * tone + 0.5, crop[name][..., 3:]).astype(np.uint8)
    return crop


def _by_role(record: Record, roles: list[Role], rng: np.random.Generator) -> Record:
    """A photo for each role, masked to what that role supplies. The person supplies all the rest."""
    chosen = rng.integers(len(record["photos"]), size=len(roles))
    photos, evidence = (record[name][chosen] for name in _PER_PHOTO)
    if "joints" in record:
        joints = record["joints"][np.append(0, chosen + 1)]
        return record | {"photos": masked_to_roles(photos, roles), "evidence": evidence, "joints": joints}
    own = supplied(record["places"][..., 3:], roles)
    evidence[1:, ..., 2] = 0
    evidence *= own
    # Each role's claim has a soft border, a little astray, which leaves the fusion module something to settle.
    for maps, claim in zip(evidence, np.roll(own, rng.integers(-2, 3, 2), (1, 2)), strict=True):
        maps[..., 1] = cv2.blur(np.uint8(255) * claim, (7, 7))
    return record | {"photos": np.where(own, photos, record["fill"]), "evidence": evidence}


class Tuples:
    """Samples batches whose examples have one number of photos, so that none is encoded twice."""

    def __init__(self, folder: Path, config: UMFuseConfig, photos: range, unpaired: float) -> None:
        """A tuple with more than the wanted number of `photos` gives some of them, over the fill that all made."""
        shares = {kind: share * (1 - unpaired) for kind, share in SHARES.items()} | {"unpaired": unpaired}
        names = {path: path.stem.split("-") for path in shard_paths(folder)}
        self.paths = [
            path for path, name in names.items() if len(name) == 4 and shares.get(name[2]) and int(name[3]) >= photos[0]
        ]
        self.config, self.kinds = config, [names[path][2] for path in self.paths]
        if not set(self.kinds) - {"unpaired"} or (unpaired >= 0.5 and "unpaired" not in self.kinds):
            raise InputError(
                f"{folder} lacks the tuples that this stage needs. Add to it with `manikin prepare umfuse`."
            )
        check_preset(folder, config)
        totals = Counter(self.kinds)
        self.counts = np.array([min(int(names[path][3]), photos[-1]) for path in self.paths])
        self.chances = np.array([shares[kind] / totals[kind] for kind in self.kinds])

    def _example(self, index: int, rng: np.random.Generator) -> Record:
        (stored,) = np.load(self.paths[index], mmap_mode="r")
        side, order = self.config.side, rng.permutation(len(stored["photos"]))[: self.counts[index]]
        record = (
            _cropped(stored, side, rng) if self.config.prior else {name: stored[name] for name in stored.dtype.names}
        )
        if "joints" in record:
            record["joints"] = record["joints"][np.append(0, order + 1)]
        elif self.kinds[index] != "unpaired":
            if rng.random() < _SKINLESS:
                hide_skin(record)
            relight_skin(record)
        record |= {name: record[name][order] for name in _PER_PHOTO}
        if len(order) == 1:
            record["evidence"][..., 1] = 255 * (record["evidence"][..., 0] > 0)  # it has no better
        background = (rng.random() + rng.normal(0, 0.1, 3)).clip(0, 1) if rng.random() < 0.8 else np.ones(3)
        return record | {
            "noise": rng.standard_normal((2, side, side), np.float32),
            "background": background.astype(np.float32),
            "paired": np.array(self.kinds[index] != "unpaired"),
            "real": np.array(self.kinds[index] in ("street", "studio")),
        }

    def sample(self, size: int, rng: np.random.Generator, by_role: bool = False) -> Record:
        count = rng.choice(self.counts, p=self.chances / self.chances.sum())
        chances = self.chances * (self.counts == count)
        records = [self._example(index, rng) for index in rng.choice(len(chances), size, p=chances / chances.sum())]
        slots = repeated(count, UMFuse.slots)
        if by_role:
            donors = rng.choice(list(Role)[1:], rng.choice([1, 2, 3, 4], p=[0.4, 0.4, 0.15, 0.05]), replace=False)
            roles = [Role.PERSON, *map(Role, sorted(donors))]
            records = [_by_role(record, roles, rng) for record in records]
            slots = role_slots(roles)
        batch = {name: np.stack([record[name] for record in records]) for name in records[0]}
        return batch | {"slots": np.array(slots), "shift": rng.integers(4, size=2)}
