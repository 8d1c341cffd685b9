"""Draw the pictures in `docs/`, from the bundled example."""

import textwrap
from dataclasses import replace
from functools import partial
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from manikin import DONORS, EXAMPLE, Manikin
from manikin.apps.run import poses
from manikin.body.postures import POSTURES
from manikin.body.solver import scale_of
from manikin.evaluation.edits import hat, longer_sleeves
from manikin.formats.pictures import parsing_image, write_picture
from manikin.humanmoe.config import Condition
from manikin.humanmoe.windows import CLASSES
from manikin.imaging.sheet import contact_sheet
from manikin.jobs.drawing import draw
from manikin.jobs.generate import plan, staged

DOCS = Path(__file__).parent.parent / "docs"
PROMPTS = (Path(__file__).parent / "prompts.txt").read_text().splitlines()


def captioned(image: Image.Image, text: str, width: int) -> Image.Image:
    panel = Image.new("RGB", (width, 810), "white")
    panel.paste(image, ((width - image.width) // 2, 0))
    ImageDraw.Draw(panel).text((width / 2, 800), text, "black", ImageFont.load_default(28), "ms")
    return panel


def photo(path: Path, text: str) -> Image.Image:
    return captioned(Image.open(path), text, 330)


def reposed(manikin: Manikin) -> list[list[Image.Image]]:
    person, panels = manikin.capture(EXAMPLE), [photo(path, f"photo: {path.stem}") for path in EXAMPLE]
    for pose in ("walk", "hands-on-hips", "wave", "walk-side", "walk-away"):
        panels.append(captioned(manikin.repose(person, pose, background="white").image, pose, 400))
    return [panels]


def views(manikin: Manikin) -> list[list[Image.Image]]:
    """UMFuse's Fig. 5. The back comes first, so that each further photo has something to add."""
    paths = EXAMPLE[2], EXAMPLE[1], EXAMPLE[0]
    panels = [photo(path, f"view {number}") for number, path in enumerate(paths, 1)]
    for count in (1, 2, 3):
        result = manikin.repose(paths[:count], "three-quarter", background="white")
        panels.append(captioned(result.image, f"from {count}", 330))
        panels += [captioned(result.explanation, "its map", 330)] * (count > 1)
    return [panels]


def mixed(manikin: Manikin) -> list[list[Image.Image]]:
    her, dress, sweater = (manikin.capture(path) for path in (EXAMPLE[0], *DONORS.values()))
    posed = manikin.mix(dress, top=sweater, bottom=her, pose="walk", background="white")
    results = {
        "1 in 2's dress": manikin.mix(her, dress=dress).image,
        "3 in 1's top": manikin.mix(sweater, top=her).image,
        "2, 3's top, 1's jeans": posed.image,
        "its map": posed.explanation,
    }
    photos = [photo(path, f"photo {number}") for number, path in enumerate((EXAMPLE[0], *DONORS.values()), 1)]
    return [photos + [captioned(image, text, 340) for text, image in results.items()]]


def generated(manikin: Manikin) -> list[list[Image.Image]]:
    def panel(seed: int) -> Image.Image:
        image = Image.new("RGB", (256, 560), "white")
        image.paste(manikin.generate(PROMPTS[seed], seed=seed).image)
        text = textwrap.fill(PROMPTS[seed], 36)
        ImageDraw.Draw(image).multiline_text((128, 506), text, "black", ImageFont.load_default(14), "ma", 1, "center")
        return image

    return [[panel(seed) for seed in range(row, row + 8)] for row in range(0, len(PROMPTS), 8)]


def edited(manikin: Manikin) -> list[list[Image.Image]]:
    reading, edit = manikin.read(EXAMPLE[0]), partial(manikin.edit, EXAMPLE[0], seed=0)
    maps = {repaint: reading.parsing.copy() for repaint in (longer_sleeves, hat)}
    for repaint, labels in maps.items():
        repaint(reading, labels, scale_of(reading.pose, manikin.lifter))
    results = {
        "top: blue striped": edit(region="top", prompt="blue striped"),
        "pants: white": edit(region="pants", prompt="white"),
        "skin: dark": edit(region="skin", prompt="dark"),
        "map: sleeves": edit(parsing=parsing_image(maps[longer_sleeves])),
        "map: a red hat": edit(parsing=parsing_image(maps[hat]), prompt="a red hat"),
        "component: face": edit(component="face"),
    }
    return [[photo(EXAMPLE[0], "photo"), *(captioned(result.image, text, 330) for text, result in results.items())]]


def crossed(manikin: Manikin) -> list[list[Image.Image]]:
    """Human-MoE's Fig. A: one map of crossed legs, with its pose and with that condition left out."""
    moe, panels = manikin.humanmoe, []
    for seed, prompt in enumerate(("a man in grey trousers", "a woman in a mini skirt")):
        planned = plan(
            prompt, POSTURES["legs-crossed"], None, (384, 768), None, seed, {}, True, manikin.reader, manikin.lifter
        )
        omissions: dict[str, tuple[Condition, ...]] = {"with the pose": (), "without": ("pose",)}
        for text, omit in omissions.items():
            image = draw(moe, replace(planned.brief, omit=omit), planned.cloths, CLASSES, None)
            result = staged(planned, image, Image.new("RGB", planned.size, "white"), {})
            panels += [captioned(parsing_image(result.parsing).convert("RGB"), "map", 330)] * (not omit)  # type: ignore[arg-type]
            panels.append(captioned(result.image, text, 330))
    return [panels]


if __name__ == "__main__":
    shipped = Manikin.from_pretrained()
    for name, rows in {
        "example": reposed,
        "views": views,
        "mix": mixed,
        "generate": generated,
        "edit": edited,
        "crossed": crossed,
    }.items():
        write_picture(contact_sheet(rows(shipped), 560 if rows is generated else 540), DOCS / f"{name}.jpg")
    poses(out=DOCS / "poses.jpg")
