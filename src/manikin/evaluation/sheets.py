"""Contact sheets of unpicked results, to judge by eye what no score shows."""

from collections import defaultdict
from pathlib import Path
from typing import get_args

import numpy as np
from PIL import Image

from manikin.evaluation.protocols import Evaluation
from manikin.formats.pictures import write_picture
from manikin.imaging.sheet import contact_sheet
from manikin.umfuse.config import Method

POSES = ("walk", "hands-on-hips", "wave", "three-quarter", "side", "back")
SIZE = (512, 768)


def subjects(evaluation: Evaluation) -> dict[str, list[Path]]:
    """The first 12 street validation photos, and 8 evenly spaced studio outfits that show the upper body."""
    street, studio, groups = evaluation.street, evaluation.studio, defaultdict(list)
    shots = sorted(studio.shots(validation=True), key=lambda shot: (shot.group, shot.view != "main"))
    for shot in shots:
        groups[shot.group].append(studio.path(shot))
    names = sorted({shot.group for shot in shots if shot.framing != "lower"})
    chosen = [names[number * len(names) // 8] for number in range(8)]
    people = {f"street-{name}": [street.path(name)] for name in street.names(validation=True)[:12]}
    return people | {f"studio-{name}": groups[name] for name in chosen}


def write_sheets(evaluation: Evaluation, folder: Path) -> None:
    """A sheet for each subject, with the geometric result of each pose under UMFuse's; and one for each try-on."""
    for name, photos in subjects(evaluation).items():
        person = evaluation.manikin.capture(photos)
        rows = [
            [*(Image.fromarray(photo.pixels) for photo in person.photos)]
            + [evaluation.manikin.repose(person, pose, size=SIZE, method=method).image for pose in POSES]
            for method in get_args(Method)
        ]
        write_picture(contact_sheet(rows, SIZE[1]), folder / f"{name}.png")
    for name, kind, donor, result in evaluation.mixes.try_ons():
        row = [*(evaluation.street.example(photo).image for photo in (name, donor)), np.asarray(result.image)]
        write_picture(contact_sheet([row], result.image.height), folder / f"mix-{name}-{kind}-{donor}.png")
