"""MakeHuman clothes, hair and skins, fitted to the hm08 mesh."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image


def read_obj(path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(V, 3) points, (F, 3) triangles and their (F, 3, 2) texture coordinates from the top left."""
    points, uv, corners = [], [], []
    for kind, *fields in filter(None, map(str.split, path.read_text("utf-8").splitlines())):
        if kind == "v":
            points.append(fields[:3])
        elif kind == "vt":
            uv.append(fields[:2])
        elif kind == "f":
            polygon = [field.split("/")[:2] for field in fields]
            corners += [(polygon[0], *polygon[i : i + 2]) for i in range(1, len(polygon) - 1)]
    index = np.array(corners, int) - 1
    return np.array(points, float), index[..., 0], (np.array(uv, float) * [1, -1] + [0, 1])[index[..., 1]]


@dataclass(frozen=True, eq=False)
class Asset:
    """A mesh whose every vertex is tied to three vertices of hm08."""

    faces: np.ndarray  # (F, 3)
    uv: np.ndarray  # (F, 3, 2)
    anchors: np.ndarray  # (V, 3)
    shares: np.ndarray  # (V, 3)
    offsets: np.ndarray  # (V, 3) metres
    hides: np.ndarray  # the body's vertices that it covers
    texture: np.ndarray  # (H, W, 4)

    def carry(self, values: np.ndarray) -> np.ndarray:
        """(hm08 vertices, C) -> (V, C)."""
        return np.einsum("va,vac->vc", self.shares, values.take(self.anchors, axis=0))


@cache
def load_texture(folder: Path) -> np.ndarray:
    path = next(path for path in sorted(folder.iterdir()) if path.suffix in (".jpg", ".webp", ".png"))
    return np.asarray(Image.open(path).convert("RGBA"))


@cache
def load_asset(folder: Path) -> Asset:
    hides: list[int] = []
    ties, section = [], ""
    for fields in filter(None, map(str.split, (folder / f"{folder.name}.mhclo").read_text("utf-8").splitlines())):
        if fields[0] in ("verts", "delete_verts"):
            section = fields[0]
        elif fields[0].isdigit() and section == "verts":
            ties.append(fields[:9] if len(fields) >= 9 else [*fields[:1] * 3, "1", *"00000"])
        elif fields[0].isdigit():
            for run in " ".join(fields).replace(" - ", "-").split():
                hides += range(int(run.split("-")[0]), int(run.split("-")[-1]) + 1)
    anchors, shares, offsets = np.split(np.array(ties, np.float32), 3, axis=1)
    _, faces, uv = read_obj(folder / f"{folder.name}.obj")
    return Asset(faces, uv, anchors.astype(int), shares, offsets / 10, np.array(hides, int), load_texture(folder))
