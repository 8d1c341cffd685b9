"""Render synthetic people, with exact labels, in any pose and from any side."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from manikin.body.camera import Camera
from manikin.body.raster import Fragments, rasterise
from manikin.body.rig import Bone, load_rig, skin, unit, vertex_normals
from manikin.core.layout import pack_surface
from manikin.core.parsing import Label
from manikin.core.photo import size_of
from manikin.core.pose import Joint
from manikin.data.example import Example

_LAYER_GAP = 0.007  # metres by which each order of clothing wins the depth test


@dataclass(frozen=True, eq=False)
class Layer:
    """Skin, hair or one garment, at rest."""

    points: np.ndarray  # (V, 3)
    weights: np.ndarray  # (V, B)
    part: np.ndarray  # (V,)
    surface: np.ndarray  # (V, 3)
    faces: np.ndarray  # (F, 3)
    uv: np.ndarray  # (F, 3, 2)
    labels: np.ndarray  # (F,)
    texture: np.ndarray  # (H, W, 4) uint8
    order: float | np.ndarray
    """Higher orders are worn over lower ones, whatever the meshes say."""

    def trimmed(self) -> "Layer":
        """Without the vertices that no face uses."""
        used = np.bincount(self.faces.ravel(), minlength=len(self.points)) > 0
        values = {name: getattr(self, name)[used] for name in ("points", "weights", "part", "surface")}
        order = np.broadcast_to(self.order, len(used))[used]
        return replace(self, **values, faces=(used.cumsum() - 1)[self.faces], order=order)


@dataclass(frozen=True)
class Light:
    direction: tuple[float, float, float] = (-0.35, 0.45, 0.8)
    contrast: float = 0.5
    colour: tuple[float, float, float] = (1.1, 1.1, 1.1)

    @staticmethod
    def random(rng: np.random.Generator) -> "Light":
        direction, colour = (
            rng.normal([0, 0.5, 0.8], [0.6, 0.3, 0.3]),
            rng.uniform(0.85, 1.25) + rng.normal(0, 0.03, 3),
        )
        return Light(tuple(direction), rng.uniform(0.25, 0.75), tuple(colour))


class SyntheticPerson:
    def __init__(self, layers: list[Layer], pivots: np.ndarray, joints: np.ndarray) -> None:
        layers = [layer.trimmed() for layer in layers]
        self.layers, self.pivots, self._joints = layers, pivots, joints

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(layer, name) for layer in layers])

        first = np.cumsum([0] + [len(layer.points) for layer in layers])
        self.faces = np.concatenate([layer.faces + start for layer, start in zip(layers, first, strict=False)])
        self.points, self.weights, self.labels = joined("points"), joined("weights"), joined("labels")
        self.part, self.surface = joined("part")[self.faces[:, 0]], joined("surface")[self.faces]
        self.uv = joined("uv")
        self.order = joined("order")
        self.layer_of = np.repeat(np.arange(len(layers)), [len(layer.faces) for layer in layers])
        self.texels = np.concatenate([layer.texture.reshape(-1, 4) for layer in layers])
        sizes = np.array([size_of(layer.texture) for layer in layers])
        self.textures = np.column_stack([sizes, sizes.prod(1).cumsum() - sizes.prod(1)])  # width, height, start

    def joints(self, turns: np.ndarray) -> np.ndarray:
        """(J, 3) about the pelvis."""
        return skin(self._joints, self.pivots, load_rig().skeleton.weights, turns)

    def _colours(self, fragments: Fragments) -> np.ndarray:
        width, height, start = self.textures.take(fragments.flat(self.layer_of), axis=0).T
        u, v = fragments.interpolate(self.uv).T
        return self.texels.take(
            start + (v * height).astype(int) % height * width + (u * width).astype(int) % width, axis=0
        )

    def render(self, turns: np.ndarray, camera: Camera, background: np.ndarray, light: Light) -> Example:
        points = skin(self.points, self.pivots, self.weights, turns)
        projected = camera.project(points)
        projected[:, 2] += _LAYER_GAP * self.order
        corners = projected.take(self.faces, axis=0)
        fragments = rasterise(corners, size_of(background), alpha_test=lambda f: self._colours(f)[:, 3] > 100)

        normals = unit(fragments.interpolate(vertex_normals(points, self.faces).take(self.faces, axis=0)))
        lit = (normals * np.sign(normals[:, 2:] + 0.2)) @ unit(np.array(light.direction))
        # Whatever lies deeper than its surroundings is in their shade.
        depth = fragments.image(fragments.interpolate(corners[..., 2:])[:, 0], -0.1)
        hollow = (cv2.GaussianBlur(depth, (0, 0), 0.025 * camera.scale) - depth).ravel()[fragments.pixel.numpy()]
        shade = (1 - light.contrast + light.contrast * (0.15 + lit).clip(0)) * (1 - 7 * hollow.clip(0, 0.06))
        colours = (self._colours(fragments)[:, :3] * shade[:, None] * light.colour).clip(0, 255).astype(np.uint8)

        labels = fragments.image(fragments.flat(self.labels))
        image = np.where(labels[..., None] != Label.BACKGROUND, fragments.image(colours), background)
        joints = camera.project(self.joints(turns))
        joints[:, 2] -= joints[[Joint.L_HIP, Joint.R_HIP], 2].mean()
        surface = fragments.image(pack_surface(fragments.flat(self.part), fragments.interpolate(self.surface)))
        facing = turns[Bone.SPINE, 2, 2]
        return Example(image, labels, joints, surface, float(facing > 0) if abs(facing) > 0.35 else np.nan)
