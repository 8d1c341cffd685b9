"""The data sets that Manikin knows by their folders: DeepFashion In-shop, DeepFashion-MultiModal, and plain outfits."""

import csv
import json
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from manikin.core.errors import InputError
from manikin.core.pose import OPENPOSE_JOINTS, Joint
from manikin.data.catalogue import Catalogue, Item, held_out
from manikin.formats.folders import photos_in

_TRUNK = [Joint.R_SHOULDER, Joint.L_SHOULDER, Joint.R_HIP, Joint.L_HIP]
_MULTIMODAL = {  # each of our joints as the midpoint of two of its 21 points, counted from 1, in a front view
    Joint.R_EAR: (2, 2), Joint.R_EYE: (3, 3), Joint.L_EYE: (4, 4), Joint.L_EAR: (5, 5), Joint.NOSE: (6, 6),
    Joint.R_SHOULDER: (8, 8), Joint.L_SHOULDER: (9, 9), Joint.NECK: (8, 9), Joint.R_ELBOW: (12, 12),
    Joint.L_ELBOW: (13, 13), Joint.R_WRIST: (14, 15), Joint.L_WRIST: (16, 17), Joint.R_KNEE: (18, 18),
    Joint.L_KNEE: (19, 19), Joint.R_ANKLE: (20, 20), Joint.L_ANKLE: (21, 21),
}  # fmt: skip


def _found(root: Path, pattern: str) -> Path | None:
    return next((path for folder in ("", "*/") for path in sorted(root.glob(folder + pattern))), None)


def _lines(path: Path | None) -> list[str]:
    return path.read_text("utf-8-sig").splitlines() if path else []


def _patn_joints(path: Path | None) -> dict[str, np.ndarray]:
    """In pixels of the 176x256 centre crop. The file has y first."""
    joints = {}
    for row in csv.DictReader(_lines(path), delimiter=":"):
        points = np.array([json.loads(row[f"keypoints_{axis}"]) for axis in "xy"], float).T
        joints[row["name"]] = np.pad(
            np.where(points < 0, np.nan, points + 0.5),
            ((0, len(Joint) - OPENPOSE_JOINTS), (0, 0)),
            constant_values=np.nan,
        )
    return joints


def _in_shop(root: Path) -> Iterator[Item]:
    """PATN's lists name the photos, and its filter keeps those with both shoulders and both hips."""
    folder = next((root / name for name in ("img_highres", "img") if (root / name).is_dir()), root / "img")
    paths = {
        "fashion" + "".join(p.parts[-4:-2]) + p.parts[-2].replace("_", "") + re.sub(r"^(\d+_\d+)_", r"\1", p.name): p
        for p in folder.glob("*/*/*/*.jpg")
    }
    for split in ("train", "test"):
        joints = _patn_joints(_found(root, f"fasion-*annotation-{split}.csv"))
        for name in (
            filter(None, map(str.strip, _lines(_found(root, f"{split}.lst"))))
            if _found(root, f"{split}.lst")
            else joints
        ):
            points, path = joints.get(name), paths.get(name, root / split / name)
            if not joints or (points is not None and np.isfinite(points[_TRUNK]).all()):
                square = name in paths and folder.name == "img"
                relative = (
                    None if points is None else (points + np.array([40 * square, 0])) / (256 if square else 176, 256)
                )
                yield Item(Path(name).stem, name.rpartition("_")[0], split == "test", path, relative)


def _multimodal(root: Path) -> Iterator[Item]:
    captions = json.loads((root / "captions.json").read_bytes())
    points = {
        name: np.array(values, float).reshape(21, 2)
        for name, *values in filter(None, map(str.split, _lines(_found(root, "keypoints_loc.txt"))))
    }
    parsed = any((root / "segm").glob("*.png"))
    for path in photos_in(root / "images"):
        parsing, joints = root / "segm" / f"{path.stem}_segm.png", None
        if path.name in points:
            own, joints = np.where(points[path.name] < 0, np.nan, points[path.name]), np.full((len(Joint), 2), np.nan)
            joints[list(_MULTIMODAL)] = own[np.subtract(list(_MULTIMODAL.values()), 1)].mean(1) / (750, 1101)
        if parsing.exists() or not parsed:  # the full-body photos, which alone have maps
            item, _, shot = path.stem.rpartition("-")
            outfit = f"{item}-{shot.partition('_')[0]}"
            yield Item(
                path.stem,
                outfit,
                held_out(item),
                path,
                joints,
                False,
                parsing if parsed else None,
                captions.get(path.name, ""),
            )


def _plain(root: Path) -> Iterator[Item]:
    sides: dict[Path, bool | None] = {
        root / name: name != "train"
        for name in ("train", "test", "val")
        if (root / name).is_dir() and not photos_in(root / name)
    }
    for side, test in (sides or {root: None}).items():
        for outfit in sorted(path for path in side.iterdir() if path.is_dir() and not path.name.startswith(".")):
            for path in photos_in(outfit):
                name = "+".join(path.relative_to(root).parts)
                yield Item(name, outfit.name, held_out(outfit.name) if test is None else test, path)


def is_bundled(root: Path) -> bool:
    """Whether this is the data folder that the shipped weights learned from."""
    return (root / "street/tags.json").exists()


def open_catalogue(root: Path) -> Catalogue:
    if not root.is_dir():
        raise InputError(f"There is no folder {root}. Point --data at your photos.")
    try:
        if _found(root, "fasion-*annotation-*.csv") or _found(root, "train.lst"):
            return Catalogue("DeepFashion In-shop", list(_in_shop(root)), fewest_test_sources=3)
        if (root / "captions.json").exists():
            return Catalogue("DeepFashion-MultiModal", list(_multimodal(root)))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"A list or annotation file in {root} is damaged ({error}). Download it again.") from error
    if any((root / name).is_dir() for name in ("img", "img_highres")):
        raise InputError(f"{root} looks like DeepFashion In-shop, but lacks PATN's lists. Put them beside img/.")
    return Catalogue(root.name or str(root), list(_plain(root)))
