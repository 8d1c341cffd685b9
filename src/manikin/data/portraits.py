"""Human-MoE's prepared data: a file for each captioned person, with its pictures compressed."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from manikin.core.errors import InputError
from manikin.core.layout import Layout
from manikin.core.parsing import Label
from manikin.core.photo import size_of
from manikin.core.phrase import Phrase
from manikin.core.pose import Pose
from manikin.data.shards import shard_paths, write_shard


@dataclass(frozen=True, eq=False)
class Portrait:
    image: np.ndarray
    """(H, W, 3) uint8, on white."""
    layout: Layout
    phrases: list[Phrase]
    """A data set's own caption comes last, as the background's."""

    def write(self, folder: Path, name: str, kind: str) -> None:
        layout, said = self.layout, {phrase.label: (phrase.words, phrase.colour) for phrase in self.phrases}
        words = np.char.encode([said.get(label, ("", "")) for label in Label])
        columns = {
            "image": cv2.imencode(".jpg", self.image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 96])[1],
            "labels": cv2.imencode(".png", layout.labels)[1],
            "parts": cv2.imencode(".png", layout.parts)[1],
            "surface": cv2.imencode(".png", cv2.resize(layout.surface[..., 1:], None, fx=0.25, fy=0.25))[1],
            "joints": np.column_stack([layout.pose.points, layout.pose.confidence]),
            "scale": np.array(layout.scale),
            "phrases": words,
        }
        write_shard(folder, f"{name}-{kind}-portrait", {key: column[None] for key, column in columns.items()})

    @staticmethod
    def read(path: Path) -> "Portrait":
        (stored,) = np.load(path)
        image, labels, parts, surface = (
            cv2.imdecode(stored[key], cv2.IMREAD_UNCHANGED) for key in ("image", "labels", "parts", "surface")
        )
        size, joints = size_of(image), stored["joints"]
        surface, pose = np.dstack([parts, cv2.resize(surface, size)]), Pose(joints[:, :2], joints[:, 2], size)
        words = np.char.decode(stored["phrases"]).tolist()
        phrases = [
            Phrase(label, *words[label]) for label in sorted(Label, key=lambda label: not label) if words[label][0]
        ]
        return Portrait(image[..., ::-1].copy(), Layout(labels, surface, pose, float(stored["scale"])), phrases)


def kind_of(path: Path) -> str:
    return path.stem.split("-")[-2]


def portrait_paths(folder: Path) -> list[Path]:
    if not (paths := [path for path in shard_paths(folder) if path.stem.endswith("-portrait")]):
        raise InputError(f"{folder} holds no portraits. Run `manikin prepare humanmoe` first.")
    return paths
