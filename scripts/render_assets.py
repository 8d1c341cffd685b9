"""Render the example photos and the stand-in face in `manikin/assets`, from the wardrobe alone.

Usage: python scripts/render_assets.py DATA
"""

import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from manikin.body.camera import Camera, flatten
from manikin.body.head import FACE_SPAN
from manikin.body.postures import POSTURES, euler, posture_turns
from manikin.body.rig import BUILD, LANDMARKS, Bone, load_rig
from manikin.core.files import ASSETS
from manikin.core.parsing import Label
from manikin.core.pose import Joint
from manikin.data.materials import TEXTURE
from manikin.data.synthetic import Layer, Light, SyntheticPerson
from manikin.data.tailor import Tailor, dyed

SUPERSAMPLING = 3


def _lettered(shirt: Layer, chest: float) -> Layer:
    """The shirt in yellow, with a word across its front."""
    cloth = Image.new("RGBA", (1024, 1024), (226, 172, 52, 255))
    ImageDraw.Draw(cloth).text((512, 512), "MANIKIN", "#22304a", ImageFont.load_default(56), "mm", stroke_width=2)
    x, y, z = np.moveaxis(shirt.points[shirt.faces], -1, 0)
    uv = np.stack([x + 0.5, chest - y + 0.5], -1) * (z.mean(1) > 0.04)[:, None, None]
    return replace(shirt, uv=uv, texture=np.asarray(cloth))


def _dress(tailor: Tailor, layers: list[Layer], skin: str) -> SyntheticPerson:
    face = [tailor.garment("eyes/brown", Label.FACE), tailor.garment("eyebrows/eyebrow001", Label.FACE)]
    return SyntheticPerson([*layers, *face, tailor.skin(f"skin/{skin}")], tailor.pivots, tailor.points[LANDMARKS])


def _tailor(wardrobe: Path, masculine: float) -> Tailor:
    shape = np.zeros(len(BUILD))
    shape[[BUILD.index("masculine"), BUILD.index("thigh_length")]] = masculine, 0.5
    return Tailor(wardrobe, shape)


def _photograph(person: SyntheticPerson, name: str, turn: float = 0) -> None:
    wall = np.linspace((226, 226, 230), (242, 240, 238), 768 * SUPERSAMPLING).astype(np.uint8)
    arm, camera = ((0.3, -1, -0.06), (0.28, -1, 0.2)), Camera(415, np.array([256, 360])).zoomed(SUPERSAMPLING)
    turns = posture_turns(load_rig(), replace(POSTURES["stand"], arms=(arm, arm), turn=turn))
    image = person.render(turns, camera, wall[:, None].repeat(512 * SUPERSAMPLING, 1), Light()).image
    Image.fromarray(image).reduce(SUPERSAMPLING).save(ASSETS / f"example/{name}.jpg", quality=93, subsampling=0)


def example(wardrobe: Path) -> None:
    tailor = _tailor(wardrobe, -0.9)
    jeans = tailor.garment("trousers/jeans_straight", Label.PANTS, 1)
    shirt = _lettered(
        tailor.garment("top/tshirt_blue", Label.TOP, 2, 0.004), tailor.points[LANDMARKS][Joint.NECK, 1] - 0.1
    )
    hair = dyed(tailor.garment("hair/ponytail01", Label.HAIR), np.array([84.0, 56, 40]), 1)
    layers = [jeans, shirt, hair, tailor.lining(jeans), tailor.garment("shoes/shoes02", Label.FOOTWEAR)]
    person = _dress(tailor, layers, "toigo_light_skin_female_bronze")
    for view, turn in (("front", 0), ("side", -80), ("back", 180)):
        _photograph(person, view, turn)


def donors(wardrobe: Path) -> None:
    """People to take garments from: one in a long dotted dress, and one in a red sweater and dark trousers."""
    tailor = _tailor(wardrobe, -1)
    y, x = np.mgrid[:TEXTURE, :TEXTURE] + 0.5
    cloth = np.where((np.hypot((x + 4 * (y // 8)) % 8 - 4, y % 8 - 4) < 1.7)[..., None], (235, 232, 220), (24, 110, 92))
    skirt = dyed(tailor.skirt(Label.DRESS, 0.86, 0.7, np.random.default_rng(0), 2), cloth)
    bodice = dyed(tailor.garment("top/toigo_keyhole_tank_top", Label.DRESS, 3, 0.004), cloth, 0)
    layers = [skirt, bodice, tailor.lining(skirt), tailor.garment("hair/bob01", Label.HAIR)]
    _photograph(
        _dress(tailor, [*layers, tailor.garment("shoes/shoes03", Label.FOOTWEAR)], "young_asian_female"), "dress"
    )

    tailor = _tailor(wardrobe, 0.5)
    trousers = tailor.garment("trousers/jeans_straight", Label.PANTS, 1)
    trousers = dyed(trousers, np.array([62.0, 60, 58]), 1)
    layers = [trousers, tailor.garment("top/toigo_fisherman_sweater", Label.TOP, 4, 0.004), tailor.lining(trousers)]
    layers += [tailor.garment("hair/short04", Label.HAIR), tailor.garment("shoes/shoes01", Label.FOOTWEAR)]
    _photograph(_dress(tailor, layers, "young_african_male"), "sweater")


def stand_in_face(wardrobe: Path) -> None:
    """A mild face's colours over its skin's, times 200, from the front and from the side."""
    shape = np.zeros(len(BUILD))
    shape[[BUILD.index(name) for name in ("masculine", "african", "asian")]] = -0.7, -0.4, -0.4
    tailor = Tailor(wardrobe, shape)
    corners = tailor.points[LANDMARKS][Joint.NOSE] + np.array([[x, -0.031, -0.027] for x in (-0.026, 0.026)])
    smile = np.exp(-np.square(tailor.points[:, None] - corners).sum(2) / 0.016**2).sum(1)
    tailor.points[:, 1] += 0.005 * smile
    person, factors = _dress(tailor, [], "young_caucasian_female2"), []
    brows, eyes = person.layers[1], person.layers[0]
    brows = replace(
        brows,
        points=np.add(brows.points, (0, 0.004, 0.002)),
        texture=brows.texture | np.array([112, 80, 64, 0], np.uint8),
    )
    eyes = replace(
        eyes,
        texture=eyes.texture[..., [1, 1, 1, 3]]
        // np.array([10, 10, 10, 1], np.uint8)
        * np.array([8, 7, 6, 1], np.uint8)
        + np.array([36, 26, 20, 0], np.uint8),
    )
    person = SyntheticPerson([eyes, brows, person.layers[2]], person.pivots, tailor.points[LANDMARKS])
    for turn in (0, 90):
        turns, scale = np.tile(euler("y", turn), (len(Bone), 1, 1)), 512 / FACE_SPAN
        camera = Camera(scale, 256 - scale * flatten(person.joints(turns)[Joint.NOSE]))
        shot = person.render(turns, camera, np.zeros((512, 512, 3), np.uint8), Light((0.1, 0.3, 1), 0.25, (1, 1, 1)))
        skin = np.percentile(shot.image[224:320][shot.labels[224:320] == Label.FACE], 70, 0)
        factors.append(np.where(shot.person[..., None], shot.image / skin, 1))
    small = cv2.resize(200 * np.hstack(factors).clip(0, 1.04), (384, 192), interpolation=cv2.INTER_AREA)
    Image.fromarray(small.astype(np.uint8)).save(ASSETS / "face.png")


if __name__ == "__main__":
    for make in (example, donors, stand_in_face):
        make(Path(sys.argv[1]) / "wardrobe")
