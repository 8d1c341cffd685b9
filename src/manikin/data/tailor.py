"""Dress a random adult from the wardrobe, and sew the dresses and coats that it lacks."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from manikin.body.rig import BUILD, LANDMARKS, SHAPES, load_rig, vertex_normals
from manikin.core.parsing import Label, Part, among
from manikin.core.pose import Joint
from manikin.data.example import TOP_OR_OUTER
from manikin.data.materials import TEXTURE, Materials, random_colour
from manikin.data.synthetic import Layer, SyntheticPerson
from manikin.data.wardrobe import load_asset, load_texture
from manikin.imaging.noise import smooth_noise

_HAIR_COLOURS = np.array(
    [(28, 24, 24), (60, 42, 32), (105, 70, 45), (150, 112, 72), (205, 170, 120), (140, 62, 36), (165, 160, 155)]
)
_SLOW = {"toigo_fisherman_sweater", "toigo_wool_pants"}  # ten times the triangles of the others


@dataclass
class Tailor:
    """Makes the layers of one body, whose `shape` is given in `BUILD` order."""

    wardrobe: Path
    shape: np.ndarray

    def __post_init__(self) -> None:
        self.rig = load_rig("hm08")
        self.points, self.pivots = self.rig.shaped(self.shape)
        self.covered = np.zeros(len(self.points), bool)

    def garment(self, name: str, label: int, order: int = 0, ease: float = 0) -> Layer:
        """A wardrobe item, standing `ease` metres further off the body and drawn over lower `order`s."""
        asset = load_asset(self.wardrobe / name)
        self.covered[asset.hides] = True
        points = asset.carry(self.points) + asset.offsets
        points += ease * vertex_normals(points, asset.faces)
        nearest = np.take_along_axis(asset.anchors, asset.shares.argmax(1)[:, None], 1)[:, 0]
        weights = asset.carry(self.rig.weights).clip(0)
        part, surface = self.rig.part[nearest], asset.carry(self.rig.surface)
        if label not in (Label.SKIRT, Label.HAIR):
            part = np.where(part == Part.SKIRT, Part.TORSO, part).astype(np.uint8)
        labels = np.full(len(asset.faces), label, np.uint8)
        if label == Label.FOOTWEAR:
            labels[points[asset.faces[:, 0], 1] > self.points[LANDMARKS][Joint.L_ANKLE, 1] + 0.02] = Label.SOCKS
        weights /= weights.sum(1, keepdims=True)
        return Layer(points, weights, part, surface, asset.faces, asset.uv, labels, asset.texture, order)

    def skirt(self, label: int, length: float, flare: float, rng: np.random.Generator, order: int) -> Layer:
        """A pleated tube that reaches `length` of the way from the waist to the floor. Its texture is white."""
        rig, shape = load_rig(), np.zeros(len(SHAPES))
        shape[: len(BUILD)], shape[-4:] = self.shape, flare * np.array([0.5, 0.9, 1, 1]) + 0.25 * order
        points = rig.shaped(shape)[0]
        along, angle = rig.surface[:, 0], np.arctan2(rig.surface[:, 2], rig.surface[:, 1])
        pleats = sum(np.sin(rng.integers(4, 15) * angle + rng.uniform(0, 7) + 2 * along) for _ in range(3))
        points += (0.014 * pleats * np.sqrt(along))[:, None] * vertex_normals(points, rig.faces)
        chosen = rig.on_skirt & (along[rig.faces].max(1) < length)
        faces = rig.faces[chosen]
        uv = np.stack([rig.uv[chosen, :, 0], 0.8 * along[faces]], -1)
        labels, white = np.full(len(faces), label, np.uint8), np.full((2, 2, 4), 255, np.uint8)
        if label != Label.OUTER:
            legs = among(self.rig.part, Part.L_LEG, Part.R_LEG)
            self.covered |= legs & (self.points[:, 1] > points[faces, 1].min() + 0.12)
        return Layer(points, rig.weights, rig.part, rig.surface, faces, uv, labels, white, order)

    def lining(self, garment: Layer) -> Layer:
        """The body from the thighs to the ribs in the garment's cloth, so that no gap bares it."""
        rig, height = self.rig, self.points[:, 1] - self.pivots[0, 1]
        trunk = among(rig.part, Part.TORSO, Part.L_LEG, Part.R_LEG) & (height > -0.13) & (height < 0.2)
        self.covered |= trunk
        inside = trunk[rig.faces].all(1)
        labels, texture = np.full(inside.sum(), garment.labels[0]), garment.texture.copy()
        texture[..., 3] = 255
        return Layer(
            self.points, rig.weights, rig.part, rig.surface, rig.faces[inside], 2 * rig.uv[inside], labels, texture, -1
        )

    def skin(self, name: str) -> Layer:
        """The body, less what the garments made so far cover."""
        rig, joints = self.rig, self.points[LANDMARKS]
        shown = ~self.covered[rig.faces].all(1)
        y, z = (self.points[rig.faces[shown, 0]] - joints[[Joint.L_EAR, Joint.R_EAR]].mean(0)).T[1:]
        face = (rig.part[rig.faces[shown, 0]] == Part.HEAD) & (y > np.interp(z, [0, 0.02, 0.09], [-0.03, -0.07, -0.12]))
        labels = np.where(face, Label.FACE, Label.SKIN).astype(np.uint8)
        texture = load_texture(self.wardrobe / name)
        return Layer(
            self.points, rig.weights, rig.part, rig.surface, rig.faces[shown], rig.uv[shown], labels, texture, 0
        )


def dyed(layer: Layer, cloth: np.ndarray, seams: float = 0.5) -> Layer:
    """The layer in other cloth, keeping a share of its own seams and creases."""
    own = cv2.resize(layer.texture, (TEXTURE, TEXTURE), interpolation=cv2.INTER_NEAREST)
    grey = own[..., 1].astype(np.float32) + 20
    relief = 1 + seams * (grey / cv2.blur(grey, (31, 31)) - 1).clip(-0.6, 0.6)
    return replace(layer, texture=np.dstack([(cloth * relief[..., None]).clip(0, 255).astype(np.uint8), own[..., 3]]))


def _opened(layer: Layer, gap: float) -> Layer:
    """The layer with its front cut away, `gap` metres to either side of the middle."""
    x, _, z = layer.points[layer.faces].mean(1).T
    kept = (np.abs(x) > gap) | (z < 0.02)
    return replace(layer, faces=layer.faces[kept], uv=layer.uv[kept], labels=layer.labels[kept])


def random_person(root: Path, materials: Materials, rng: np.random.Generator) -> SyntheticPerson:
    """A fully dressed adult."""
    wardrobe, man = root / "wardrobe", rng.random() < 0.35
    shape = rng.normal(0, 0.45, len(BUILD))
    shape[0] = rng.uniform(0.5, 1.1) * (1 if man else -1)
    tailor = Tailor(wardrobe, shape)

    def pick(kind: str, *words: str) -> str:
        names = [path.name for path in sorted((wardrobe / kind).iterdir()) if path.name not in _SLOW]
        return f"{kind}/{rng.choice([name for name in names if not words or any(w in name for w in words)])}"

    def sewn(layer: Layer, cloth: np.ndarray | None = None) -> Layer:
        if cloth is None and len(layer.texture) > 2 and rng.random() < 0.2:
            return layer
        folds = 1 + 0.06 * smooth_noise((TEXTURE, TEXTURE), tuple(rng.integers(8, 50, 2)), rng)[..., None]
        return dyed(layer, (materials.cloth(rng) if cloth is None else cloth) * folds, rng.uniform(0, 0.7))

    layers = [tailor.garment(pick("eyes"), Label.FACE), tailor.garment(pick("eyebrows"), Label.FACE)]
    style = "trousers" if man else rng.choice(["trousers", "skirt", "dress"], p=[0.4, 0.25, 0.35])
    cloth = materials.cloth(rng) if style == "dress" else None
    top = (
        pick("top", "tank", "fitted", "sleeves", "tucked")
        if style == "dress"
        else pick("top", "shirt", "tank", "blouse")
    )
    layers.append(
        sewn(tailor.garment(top, Label.DRESS if style == "dress" else Label.TOP, 2, rng.uniform(0, 0.012)), cloth)
    )
    if style == "trousers":
        name = pick("shorts") if rng.random() < 0.2 else pick("trousers")
        label, ease = (Label.LEGGINGS, 0.0) if "leggings" in name else (Label.PANTS, rng.choice([0, 0.004, 0.01]))
        trousers = tailor.garment(name, label, 1, ease)
        flare = rng.choice([0, 0, 0, 0.02, 0.05]) * (label == Label.PANTS) * trousers.surface[:, :1]
        flare *= among(trousers.part, Part.L_LEG, Part.R_LEG)[:, None]
        layers.append(
            sewn(replace(trousers, points=trousers.points + flare * vertex_normals(trousers.points, trousers.faces)))
        )
    else:
        label = Label.DRESS if style == "dress" else Label.SKIRT
        layers.append(sewn(tailor.skirt(label, rng.uniform(0.36, 1), rng.uniform(-0.3, 1.6), rng, 2), cloth))
    layers.append(tailor.lining(layers[-1]))
    if (outer := rng.random()) < 0.08:
        layers.append(sewn(tailor.garment(pick("jacket"), TOP_OR_OUTER, 4, 0.008)))
    elif outer < 0.3:
        cloth, gap = materials.cloth(rng), rng.choice([0, 0.04, 0.07, 0.1])
        coat = [tailor.garment(pick("top", "long_sleeves", "shirt_striped"), Label.OUTER, 4, rng.uniform(0.012, 0.025))]
        if outer < 0.2:
            coat.append(tailor.skirt(Label.OUTER, rng.uniform(0.33, 0.75), rng.uniform(0.3, 1.2), rng, 5))
        layers += [sewn(_opened(layer, gap), cloth) for layer in coat]
    if rng.random() < 0.8:
        shoes = tailor.garment(pick("shoes"), Label.FOOTWEAR)
        layers.append(dyed(shoes, random_colour(rng), 1) if rng.random() < 0.5 else shoes)
    if not man or rng.random() < 0.9:
        hair = tailor.garment(
            pick("hair", "short", "afro") if man else pick("hair", "long", "bob", "braid", "pony", "g0", "afro"),
            Label.HAIR,
            0,
        )
        hair = replace(
            hair, order=np.interp(hair.points[:, 1] - tailor.points[LANDMARKS][Joint.NECK, 1], [0, 0.08], [4, 0])
        )
        layers.append(dyed(hair, rng.choice(_HAIR_COLOURS) * rng.uniform(0.6, 1.1), 1))
    if rng.random() < 0.05:
        layers.append(tailor.garment(pick("hat"), Label.HEADWEAR, 3))
    layers.append(tailor.skin(pick("skin", "_male" if man else "female")))
    return SyntheticPerson(layers, tailor.pivots, tailor.points[LANDMARKS])
