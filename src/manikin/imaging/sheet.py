"""Contact sheets."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageOps


def contact_sheet(rows: Sequence[Sequence[np.ndarray | Image.Image]], height: int) -> Image.Image:
    """Rows of pictures, each scaled to `height`."""
    images = [[Image.fromarray(p) if isinstance(p, np.ndarray) else p for p in row] for row in rows]
    images = [[ImageOps.contain(image, (100 * height, height)) for image in row] for row in images]
    sheet = Image.new("RGB", (max(sum(image.width for image in row) for row in images), height * len(rows)), "white")
    for number, row in enumerate(images):
        left = 0
        for image in row:
            sheet.paste(image, (left, number * height))
            left += image.width
    return sheet
