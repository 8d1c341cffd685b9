"""The street and studio photos, with their labels."""

import csv
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from manikin.core.errors import InputError
from manikin.core.parsing import Label
from manikin.core.pose import FACE_JOINTS, Joint
from manikin.data.example import PERSON, SKIN_OR_FACE, UNKNOWN, Example

# Each of our joints as the midpoint of two of MediaPipe's landmarks.
_LANDMARKS = [
    (0, 0), (11, 12), (12, 12), (14, 14), (16, 16), (11, 11), (13, 13), (15, 15), (24, 24), (26, 26), (28, 28),
    (23, 23), (25, 25), (27, 27), (5, 5), (2, 2), (8, 8), (7, 7), (32, 32), (30, 30), (31, 31), (29, 29),
    (18, 20), (17, 19),
]  # fmt: skip
_BARE = [Label.HAIR, Label.FACE, Label.SKIN]
_SPORTSWEAR = [Label.TOP, Label.PANTS, Label.LEGGINGS, Label.FOOTWEAR, Label.SOCKS]


def _read_json(path: Path) -> dict:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Point --data at the data folder.") from error


def _read_image(path: Path) -> np.ndarray:
    return np.asarray(Image.open(path).convert("RGB"))


def _joints(record: dict | None) -> np.ndarray:
    """(J, 3) as `Example.joints`, from a MediaPipe record. Its depth is too rough to learn from."""
    if record is None:
        return np.full((len(Joint), 3), np.nan)
    x, y, visibility = np.array(record["xyv"])[_LANDMARKS].mean(1).T
    return np.where(visibility[:, None] > 0.3, np.column_stack([x, y, np.full_like(x, np.nan)]), np.nan)


def _with_face(labels: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """Call the skin round the eyes and nose FACE, and leave the jaw line open."""
    skin, features = labels == Label.SKIN, joints[FACE_JOINTS, :2]
    if np.isnan(features).any():
        return np.where(skin, SKIN_OR_FACE, labels).astype(np.uint8)
    y, x = np.nonzero(skin)
    radius = max(0.5 * np.linalg.norm(features[3] - features[4]), 0.032 * len(labels))
    centre = 0.7 * features[0] + 0.3 * features[3:].mean(0)
    reach = np.hypot((x - centre[0]) * 0.85, y - centre[1]) / radius
    labels = labels.copy()
    labels[y, x] = np.select(
        [reach < 1, (reach < 1.45) | (y < centre[1]) & (reach < 2)], [Label.FACE, SKIN_OR_FACE], Label.SKIN
    )
    return labels


@dataclass(frozen=True)
class Street:
    """Clothing Co-Parsing. Photos whose number ends in 7 are for validation."""

    root: Path

    @cached_property
    def poses(self) -> dict:
        return _read_json(self.root / "street/poses.json")

    @cached_property
    def tags(self) -> dict[str, list[str]]:
        return _read_json(self.root / "street/tags.json")

    @cached_property
    def _classes(self) -> dict[str, int]:
        classes = _read_json(self.root / "street/classes.json")
        return {name: classes[name] for name in (self.root / "street/labels.txt").read_text().split()}

    def names(self, validation: bool, masked: bool | None = None) -> list[str]:
        names = [name for name in sorted(self.tags) if name.endswith("7") == validation]
        return [name for name in names if masked in (None, self._mask(name).exists())]

    def path(self, name: str) -> Path:
        return self.root / f"street/photos/{name}.jpg"

    def _mask(self, name: str) -> Path:
        return self.root / f"street/masks/{name}.png"

    def worn(self, name: str) -> np.ndarray:
        """(Label,) the classes that the photo's tags allow."""
        return np.isin(np.arange(len(Label)), _BARE + [self._classes[tag] or UNKNOWN for tag in self.tags[name]])

    def nouns(self, name: str) -> dict[int, str]:
        """A tag for each class that has one."""
        return {self._classes[tag]: tag for tag in self.tags[name]}

    def example(self, name: str) -> Example:
        image, joints = _read_image(self.path(name)), _joints(self.poses.get(name))
        labels = np.full(image.shape[:2], UNKNOWN, np.uint8)
        if self._mask(name).exists():
            table = np.array(list(self._classes.values()), np.uint8)
            labels = _with_face(table[np.asarray(Image.open(self._mask(name)))], joints)
        breadth = joints[Joint.L_SHOULDER, 0] - joints[Joint.R_SHOULDER, 0]
        return Example(image, labels, joints, front=1 if breadth > 0.08 * len(image) else np.nan, worn=self.worn(name))


@dataclass(frozen=True)
class Shot:
    split: str
    group: str
    view: str
    framing: str

    @property
    def name(self) -> str:
        return f"{self.split}/{self.group}/{self.view}.jpg"


@dataclass(frozen=True)
class Studio:
    """Catalogue photos on white, one outfit to a group."""

    root: Path

    @cached_property
    def _poses(self) -> dict:
        return _read_json(self.root / "studio/poses.json")

    def shots(self, validation: bool) -> list[Shot]:
        with (self.root / "studio/index.tsv").open() as index:
            shots = [Shot(**row) for row in csv.DictReader(index, delimiter="\t")]
        return [shot for shot in shots if (shot.split == "val") == validation]

    def path(self, shot: Shot) -> Path:
        return self.root / "studio" / shot.name

    def joints(self, shot: Shot) -> np.ndarray:
        return _joints(self._poses.get(shot.name))

    def example(self, shot: Shot) -> Example:
        """A training photo. White is background, colour is the person, and what lies between is unknown."""
        image, joints = _read_image(self.path(shot)), self.joints(shot)
        darkest = cv2.medianBlur(image.min(2), 3)
        labels = np.select([darkest < 232, darkest > 251], [PERSON, Label.BACKGROUND], UNKNOWN).astype(np.uint8)
        rim = cv2.morphologyEx((labels == UNKNOWN).astype(np.uint8), cv2.MORPH_OPEN, np.ones((4, 4))) == 0
        labels[rim & (labels == UNKNOWN)] = Label.BACKGROUND
        if shot.framing != "upper":  # the shadow on the floor
            floor = labels[int(0.93 * len(labels)) :]
            floor[(floor == PERSON) & (darkest[-len(floor) :] > 170)] = UNKNOWN
        front = {"main": 1, "back": 0}.get(shot.view, np.nan)
        if (joints[Joint.L_SHOULDER, 0] - joints[Joint.R_SHOULDER, 0]) * (front - 0.5) < 0:
            joints = np.full_like(joints, np.nan)  # the labels take front for back
        if shot.framing == "lower":
            joints[[*FACE_JOINTS, Joint.NECK, Joint.L_SHOULDER, Joint.R_SHOULDER], :2] = np.inf
        if shot.framing == "upper":
            joints[[Joint.L_ANKLE, Joint.R_ANKLE, *range(Joint.R_TOE, Joint.R_KNUCKLE)], :2] = np.inf
        jacket = [Label.OUTER] * (shot.group[1] == "j")
        worn = np.isin(np.arange(len(Label)), _BARE + _SPORTSWEAR + jacket)
        return Example(image, labels, joints, front=front, worn=worn)
