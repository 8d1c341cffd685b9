"""The commands that work on users' photos."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from manikin.apps.options import Device, OptionalOut, Out, Photos, Weights, check_outputs, complain
from manikin.core.errors import InputError


def repose(
    photos: Photos,
    /,
    *,
    pose: Annotated[list[str], Parameter(negative=())],
    out: Out,
    explain: Path | None = None,
    size: str | None = None,
    framing: Literal["full", "upper"] | None = None,
    background: str | None = None,
    device: Device = "auto",
    weights: Weights = None,
) -> None:
    """Show a person in a new pose.

    Args:
        photos: One or more photos of one person in one outfit.
        pose: A built-in name (see `manikin poses`), a keypoint JSON or a photo of anyone. May repeat.
        out: A .png, .jpg or .webp file; with several poses, a folder.
        explain: Also write which photo each pixel came from: red, green, blue and so on, or grey for none.
            With several poses, a folder.
        size: WIDTHxHEIGHT. By default the pose's canvas, else the first photo's size.
        framing: By default the pose's own, else full.
        background: A colour, a picture, keep or transparent. By default a studio's is kept, else it is white.
    """
    from manikin.formats.pictures import names_picture, picture_format, write_picture
    from manikin.jobs.manikin import Manikin

    def paths(place: Path, ending: str) -> list[Path]:
        if len(pose) == 1 and place.suffix and not place.is_dir():
            return [place]
        if names_picture(place):
            raise InputError(f"With several poses, {place} must be a folder. Leave out its suffix.")
        return [place / f"{Path(name).stem}{ending}" for name in pose]

    pictures, maps = paths(out, ".png"), paths(explain, ".explain.png") if explain else []
    check_outputs(pictures + maps, [*photos, *pose, background])
    for path in pictures + maps:
        picture_format(path, transparent=background == "transparent" and path in pictures)

    manikin = Manikin.from_pretrained(weights, device=device)
    person = manikin.capture(photos)
    targets = [manikin.load_pose(name, person) for name in pose]
    for number, (target, path) in enumerate(zip(targets, pictures, strict=True)):
        result = manikin.repose(person, target, size=size, framing=framing, background=background)
        result.save(path)
        if maps:
            write_picture(result.explanation, maps[number])
        print(path)
        for note in result.notes:
            print(f"note: {path.name}: {note}", file=sys.stderr)


def read(photos: Photos, /, *, out: Out, device: Device = "auto", weights: Weights = None) -> None:
    """Write each photo's joints (STEM.pose.json) and 24-class parsing (STEM.parsing.png).

    Args:
        photos: Photos of people. A bad one is reported and the rest go on.
        out: The folder to write to.
    """
    from manikin.core.files import write_atomically
    from manikin.formats.keypoints import encode_pose
    from manikin.formats.pictures import parsing_image, write_picture
    from manikin.jobs.manikin import Manikin

    manikin, failed = Manikin.from_pretrained(weights, device=device), False
    done: dict[str, Path] = {}
    for photo in photos:
        joints, parsing = out / f"{photo.stem}.pose.json", out / f"{photo.stem}.parsing.png"
        try:
            if (twin := done.setdefault(photo.stem.casefold(), photo)) != photo:
                raise InputError(f"{photo} would overwrite the results of {twin}. Read it into another folder.")
            check_outputs([joints, parsing], photos)
            reading = manikin.read(photo)
            write_atomically(joints, encode_pose(reading.pose))
            write_picture(parsing_image(reading.parsing), parsing)
            print(joints, parsing, sep="\n")
        except InputError as error:
            complain(error)
            failed = True
    if failed:
        sys.exit(1)


def poses(*, out: OptionalOut = None) -> None:
    """List the built-in poses, and draw them.

    Args:
        out: A picture to draw them all in; or a folder, for a picture of each.
    """
    from manikin.body.postures import POSTURES

    for name, posture in POSTURES.items():
        print(f"{name:15}{posture.about}")
    if out is None:
        print("Add -o poses.png to see them drawn.", file=sys.stderr)
        return

    from manikin.body.preview import draw_posture
    from manikin.formats.pictures import write_picture
    from manikin.imaging.sheet import contact_sheet

    drawings = [draw_posture(name) for name in POSTURES]
    if out.suffix and not out.is_dir():
        write_picture(contact_sheet([drawings[:8], drawings[8:]], drawings[0].height), out)
    else:
        for name, drawing in zip(POSTURES, drawings, strict=True):
            write_picture(drawing, out / f"{name}.png")
