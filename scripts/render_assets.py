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
from manikin.data.synthetic import Layer, Light, SyntheticPerson
from manikin.data.tailor import Tailor, dyed

SUPERSAMPLING = 3


def _lettered(shirt: Layer, chest: float) -> Layer:
    """The shirt in yellow, with a word across its front."""
    cloth = Image.new("RGBA", (1024, 1024), (226, 172, 52, 255))
    ImageDraw.Draw(cloth).text(
        (512, 512), "MANIKIN", "#22304a", ImageFont.load_default(56), "mm", stroke_width=2
    )
    x, y, z = np.moveaxis(shirt.points[shirt.faces], -1, 0)
    uv = np.stack([x + 0.5, chest - y + 0.5], -1) * (z.mean(1) > 0.04)[:, None, None]
    return replace(shirt, uv=uv, texture=np.asarray(cloth))


def _dress(tailor: Tailor, layers: list[Layer], skin: str) -> SyntheticPerson:
    face = [tailor.garment("eyes/brown", Label.FACE), tailor.garment("eyebrows/eyebrow001", Label.FACE)]
    return SyntheticPerson(
        [*layers, *face, tailor.skin(f"skin/{skin}")], tailor.pivots, tailor.points[LANDMARKS]
    )


def example(wardrobe: Path) -> None:
    shape = np.zeros(len(BUILD))
    shape[[BUILD.index("masculine"), BUILD.index("thigh_length")]] = -0.9, 0.5
    tailor = Tailor(wardrobe, shape)
    jeans = tailor.garment("trousers/jeans_straight", Label.PANTS, 1)
    shirt = _lettered(
        tailor.garment("top/tshirt_blue", Label.TOP, 2, 0.004), tailor.points[LANDMARKS][Joint.NECK, 1] - 0.1
    )
    hair = dyed(tailor.garment("hair/ponytail01", Label.HAIR), np.array([84.0, 56, 40]), 1)
    layers = [jeans, shirt, hair, tailor.lining(jeans), tailor.garment("shoes/shoes02", Label.FOOTWEAR)]
    person = _dress(tailor, layers, "toigo_light_skin_female_bronze")
    wall = (
        np.linspace((226, 226, 230), (242, 240, 238), 768 * SUPERSAMPLING)
        .astype(np.uint8)[:, None]
        .repeat(512 * SUPERSAMPLING, 1)
    )
    for view, turn in (("front", 0), ("side", -80), ("back", 180)):
        arm = (0.3, -1, -0.06), (0.28, -1, 0.2)
        turns = posture_turns(load_rig(), replace(POSTURES["stand"], arms=(arm, arm), turn=turn))
        image = person.render(
            turns, Camera(415, np.array([256, 360])).zoomed(SUPERSAMPLING), wall, Light()
        ).image
        (ASSETS / "example").mkdir(exist_ok=True)
        Image.fromarray(image).reduce(SUPERSAMPLING).save(
            ASSETS / f"example/{view}.jpg", quality=93, subsampling=0
        )


def stand_in_face(wardrobe: Path) -> None:
    """A face's colours over its skin's, times 200."""
    person, turns = (
        _dress(Tailor(wardrobe, np.zeros(len(BUILD))), [], "young_asian_female"),
        np.tile(np.eye(3), (len(Bone), 1, 1)),
    )
    scale, factors = 512 / FACE_SPAN, []
    for turned in (turns, euler("y", 90) @ turns):
        camera = Camera(scale, 256 - scale * flatten(person.joints(turned)[Joint.NOSE]))
        shot = person.render(
            turned, camera, np.zeros((512, 512, 3), np.uint8), Light((0.2, 0.5, 1), 0.4, (1, 1, 1))
        )
        skin = np.median(shot.image[256:320][shot.labels[256:320] == Label.FACE], 0)
        factors.append(np.where(shot.person[..., None], shot.image / skin, 1))
    factor = np.hstack(factors)
    factor = 0.6 * factor + 0.4 * factor.mean(2, keepdims=True)  # less of this one skin's own tints
    small = cv2.resize(200 * factor, (384, 192), interpolation=cv2.INTER_AREA)
    Image.fromarray(small.clip(0, 255).astype(np.uint8)).save(ASSETS / "face.png")


if __name__ == "__main__":
    for make in (example, stand_in_face):
        make(Path(sys.argv[1]) / "wardrobe")
