"""Draw the pictures in `docs/`, from the bundled example."""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from manikin import EXAMPLE, Manikin
from manikin.apps.jobs import poses
from manikin.formats.pictures import write_picture
from manikin.imaging.sheet import contact_sheet

DOCS = Path(__file__).parent.parent / "docs"


def captioned(image: Image.Image, text: str, width: int) -> Image.Image:
    panel = Image.new("RGB", (width, 810), "white")
    panel.paste(image, ((width - image.width) // 2, 0))
    ImageDraw.Draw(panel).text((width / 2, 800), text, "black", ImageFont.load_default(28), "ms")
    return panel


if __name__ == "__main__":
    manikin = Manikin.from_pretrained()
    person = manikin.capture(EXAMPLE)
    panels = [captioned(Image.open(path), f"photo: {path.stem}", 330) for path in EXAMPLE]
    for pose in ("walk", "hands-on-hips", "wave", "walk-side", "walk-away"):
        panels.append(captioned(manikin.repose(person, pose, background="white").image, pose, 400))
    write_picture(contact_sheet([panels], 540), DOCS / "example.jpg")
    poses(out=DOCS / "poses.jpg")
