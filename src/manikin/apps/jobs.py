"""The commands that work on users' photos."""

import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from manikin.apps.options import Device, OptionalOut, Out, Photos, Weights, check_outputs, complain
from manikin.core.errors import InputError
from manikin.umfuse.config import Method

if TYPE_CHECKING:
    from manikin.jobs.result import Result

MethodOption = Annotated[Method, Parameter(help="geometric leaves the networks out: quicker, and plainer.")]


class _Outputs:
    """Where each pose's picture and map go. They are checked before any work is done."""

    def __init__(
        self, poses: list[str], out: Path, explain: Path | None, inputs: list[Path], background: str | None
    ) -> None:
        from manikin.formats.pictures import names_picture, picture_format

        def paths(place: Path, ending: str) -> list[Path]:
            if not poses or (len(poses) == 1 and place.suffix and not place.is_dir()):
                return [place]
            if names_picture(place):
                raise InputError(f"With several poses, {place} must be a folder. Leave out its suffix.")
            return [place / f"{Path(name).stem}{ending}" for name in poses]

        self.pictures, self.maps = paths(out, ".png"), paths(explain, ".explain.png") if explain else []
        check_outputs(self.pictures + self.maps, [*inputs, *poses, background])
        for path in self.pictures + self.maps:
            picture_format(path, transparent=background == "transparent" and path in self.pictures)

    def write(self, results: Iterable["Result"]) -> None:
        from manikin.formats.pictures import write_picture

        for number, (result, path) in enumerate(zip(results, self.pictures, strict=True)):
            result.save(path)
            if self.maps:
                write_picture(result.explanation, self.maps[number])
            print(path)
            for note in result.notes:
                print(f"note: {path.name}: {note}", file=sys.stderr)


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
    method: MethodOption = "umfuse",
    device: Device = "auto",
    weights: Weights = None,
) -> None:
    """Show a person in a new pose.

    Args:
        photos: One or more photos of one person in one outfit.
        pose: A built-in name (see `manikin poses`), a keypoint JSON or a photo of anyone. May repeat.
        out: A .png, .jpg or .webp file; with several poses, a folder.
        explain: Also write the retrieval map: red, green and blue for the photos in order, dim where none shows
            the person. With several poses, a folder.
        size: WIDTHxHEIGHT. By default the pose's canvas, else the first photo's size.
        framing: By default the pose's own, else full.
        background: A colour, a picture, keep or transparent. By default a studio's is kept, else it is white.
    """
    from manikin.jobs.manikin import Manikin

    outputs = _Outputs(pose, out, explain, photos, background)
    manikin = Manikin.from_pretrained(weights, device=device)
    person = manikin.capture(photos)
    targets = [manikin.load_pose(name, person) for name in pose]
    outputs.write(
        manikin.repose(person, target, size=size, framing=framing, background=background, method=method)
        for target in targets
    )


def mix(
    *,
    person: Photos,
    top: Path | None = None,
    bottom: Path | None = None,
    dress: Path | None = None,
    outer: Path | None = None,
    shoes: Path | None = None,
    pose: Annotated[list[str] | None, Parameter(negative=())] = None,
    out: Out,
    explain: Path | None = None,
    size: str | None = None,
    framing: Literal["full", "upper"] | None = None,
    background: str | None = None,
    method: MethodOption = "umfuse",
    device: Device = "auto",
    weights: Weights = None,
) -> None:
    """Dress a person in garments from other photos. Without --pose, all else in their photo stays as it is.

    Args:
        person: A photo of the person to dress. May repeat, for more views of them.
        top: A photo of anyone who wears the top.
        bottom: The same for trousers, shorts or a skirt.
        dress: The same for a dress, which takes the place of top and bottom.
        outer: The same for a jacket or coat.
        shoes: The same for shoes.
        pose: As for `repose`. May repeat.
        out: A .png, .jpg or .webp file; with several poses, a folder.
        explain: Also write the retrieval map: red for the person, then green, blue, yellow and magenta for the
            garments given, in the order above.
        size: With --pose, as for `repose`.
        framing: With --pose, as for `repose`.
        background: With --pose, as for `repose`.
    """
    from manikin.core.roles import CLASSES
    from manikin.jobs.manikin import Manikin
    from manikin.jobs.mix import check_mix

    photos = {kind: photo for kind, photo in zip(CLASSES, (top, bottom, dress, outer, shoes), strict=True) if photo}
    check_mix(photos, bool(pose), size, framing, background)
    outputs = _Outputs(pose or [], out, explain, [*person, *photos.values()], background)
    manikin = Manikin.from_pretrained(weights, device=device)
    wearer, capture = manikin.capture(person), cache(manikin.capture)
    donors = {kind: capture(photo) for kind, photo in photos.items()}
    targets = [manikin.load_pose(name, wearer) for name in pose] if pose else [None]
    outputs.write(
        manikin.mix(wearer, **donors, pose=target, size=size, framing=framing, background=background, method=method)
        for target in targets
    )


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
