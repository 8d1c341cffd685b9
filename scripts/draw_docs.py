"""Draw the pictures in `docs/`, from the bundled example."""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from manikin import DONORS, EXAMPLE, Manikin
from manikin.apps.run import poses
from manikin.formats.pictures import write_picture
from manikin.imaging.sheet import contact_sheet

DOCS = Path(__file__).parent.parent / "docs"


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


if __name__ == "__main__":
    shipped = Manikin.from_pretrained()
    for name, draw in (("example", reposed), ("views", views), ("mix", mixed)):
        write_picture(contact_sheet(draw(shipped), 540), DOCS / f"{name}.jpg")
    poses(out=DOCS / "poses.jpg")
