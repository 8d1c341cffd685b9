"""The commands that work on users' photos. Each checks its options and gives its orders, for job files too."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from manikin.apps.options import Device, Labels, Out, Photos, Weights, Which, check_outputs
from manikin.apps.orders import Job, Order
from manikin.core.errors import InputError
from manikin.humanmoe.config import Component
from manikin.umfuse.config import Method

MethodOption = Annotated[Method, Parameter(help="geometric leaves the networks out: quicker, and plainer.")]
Poses = Annotated[list[str] | None, Parameter(negative=())]
Framing = Literal["full", "upper"] | None
Seed = Annotated[int | None, Parameter(help="The same seed repeats a picture. By default a new one, which is printed.")]
Steps = Annotated[int | None, Parameter(help="Of DDIM. This and the guidance scales default to the weights' own.")]
Guidance = Annotated[float | None, Parameter(help="The guidance scale of all conditions together; 1 is none.")]
TextGuidance = Annotated[float | None, Parameter(help="The guidance scale of the text alone; 0 is none.")]
Inpainter = Annotated[
    str | None, Parameter(help="A diffusers inpainting pipeline, in place of the shipped one: a folder or a hub id.")
]
MAX_COUNT = 1000


def _file_or_name(text: str | None) -> Path | str | None:
    from manikin.jobs.names import is_name

    return text if text is None or is_name(text) else Path(text)


def _orders(
    job: Job,
    options: dict[str, Any],
    variants: list[tuple[str, dict[str, Any]]],
    out: Path,
    explain: Path | None = None,
) -> list[Order]:
    """An order for each variant, which has a name and options of its own. With several, `out` is a folder."""
    from manikin.formats.pictures import names_picture, picture_format

    def path(place: Path, name: str, ending: str) -> Path:
        if not name or (len(variants) == 1 and place.suffix and not place.is_dir()):
            return place
        if names_picture(place):
            raise InputError(f"With several results, {place} must be a folder. Leave out its suffix.")
        return place / f"{name}{ending}"

    if "background" in options:
        options["background"] = _file_or_name(options["background"])
    places = {".png": out} | ({".explain.png": explain} if explain else {})
    orders = [
        Order(job, options | own, tuple(path(place, name, ending) for ending, place in places.items()))
        for name, own in variants
    ]
    check_outputs([path for order in orders for path in order.outputs], [p for order in orders for p in order.inputs])
    for order in orders:
        order.check_limits()
        for number, output in enumerate(order.outputs):
            picture_format(output, transparent=options.get("background") == "transparent" and not number)
    return orders


def _posed(poses: list[str] | None) -> list[tuple[str, dict[str, Any]]]:
    return [(Path(pose).stem, {"pose": _file_or_name(pose)}) for pose in poses] if poses else [("", {"pose": None})]


def repose(
    photos: Photos,
    /,
    *,
    pose: Annotated[list[str], Parameter(negative=())],
    out: Out,
    explain: Path | None = None,
    size: str | None = None,
    framing: Framing = None,
    background: str | None = None,
    method: MethodOption = "umfuse",
    which: Which = 1,
    device: Device = "auto",
    weights: Weights = None,
) -> list[Order]:
    """Show a person in a new pose.

    Args:
        photos: One or more photos of one person in one outfit.
        pose: A built-in name (see `manikin poses`), a keypoint JSON, a skeleton picture or a photo of anyone.
            May repeat.
        out: A .png, .jpg or .webp file; with several poses, a folder.
        explain: Also write the retrieval map: red, green and blue for the photos in order, dim where none shows
            the person. With several poses, a folder.
        size: WIDTHxHEIGHT. By default the pose's canvas, else the first photo's size.
        framing: By default the pose's own, else full.
        background: A colour, a picture, keep or transparent. By default a studio's is kept, else it is white.
    """
    if not photos or not pose:
        raise InputError("Give at least one photo and one pose.")
    options = {"size": size, "framing": framing, "background": background, "method": method, "which": which}
    return _orders("repose", options | {"person": tuple(photos)}, _posed(pose), out, explain)


def mix(
    *,
    person: Photos,
    top: Path | None = None,
    bottom: Path | None = None,
    dress: Path | None = None,
    outer: Path | None = None,
    shoes: Path | None = None,
    pose: Poses = None,
    out: Out,
    explain: Path | None = None,
    size: str | None = None,
    framing: Framing = None,
    background: str | None = None,
    method: MethodOption = "umfuse",
    which: Which = 1,
    device: Device = "auto",
    weights: Weights = None,
) -> list[Order]:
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
    from manikin.jobs.checks import check_mix

    given = {"top": top, "bottom": bottom, "dress": dress, "outer": outer, "shoes": shoes}
    donors: dict[Any, Any] = {kind: (photo,) for kind, photo in given.items() if photo}
    check_mix(donors, bool(pose), size, framing, background)
    options = {"size": size, "framing": framing, "background": background, "method": method, "which": which}
    return _orders("mix", {"person": tuple(person), **options, **donors}, _posed(pose), out, explain)


def generate(
    prompt: str = "",
    /,
    *,
    out: Out,
    pose: Poses = None,
    parsing: Path | None = None,
    labels: Labels = "manikin",
    seed: Seed = None,
    count: int = 1,
    experts: Annotated[list[str] | None, Parameter(negative=(), consume_multiple=True)] = None,
    steps: Steps = None,
    guidance: Guidance = None,
    text_guidance: TextGuidance = None,
    size: str | None = None,
    framing: Framing = None,
    background: str | None = None,
    inpainter: Inpainter = None,
    device: Device = "auto",
    weights: Weights = None,
) -> list[Order]:
    """Generate a person from a description.

    Args:
        prompt: Such as "a woman in a long red dress and black boots".
        out: A .png, .jpg or .webp file. With --count, NAME.png stands for NAME-1.png and so on. Or a folder.
        pose: As for `repose`. May repeat.
        parsing: A map of the 24 classes, which then sets every shape.
        count: How many to make, each with the next seed.
        experts: all, none, or some of face, hands, upper and lower.
        size: WIDTHxHEIGHT. By default the pose's canvas, else the map's, else 256x512.
        framing: By default the pose's own, else full.
        background: A colour, a picture or transparent. By default white.
    """
    from manikin.formats.pictures import names_picture
    from manikin.jobs.checks import checked_seed

    if not 1 <= count <= MAX_COUNT:
        raise InputError(f"Give a count from 1 to {MAX_COUNT}, not {count}.")
    options: dict[str, Any] = {
        "prompt": prompt,
        "parsing": parsing,
        "labels": labels,
        "experts": ",".join(experts or ["all"]),
    }
    options |= {"steps": steps, "guidance": guidance, "text_guidance": text_guidance, "inpainter": inpainter}
    options |= {"size": size, "framing": framing, "background": background}
    first, poses = checked_seed(seed), _posed(pose)
    seeds = [checked_seed(first + number) for number in range(count)]
    if count > 1 and len(poses) == 1 and names_picture(out):
        names = (out.with_stem(f"{out.stem}-{number + 1}") for number in range(count))
        return [
            o
            for each, path in zip(seeds, names, strict=True)
            for o in _orders("generate", options | {"seed": each}, poses, path)
        ]
    variants = [
        ("-".join(filter(None, [name, str(each) * (count > 1 or not name)])), own | {"seed": each})
        for name, own in poses
        for each in seeds
    ]
    return _orders("generate", options, variants, out)


def edit(
    photo: Path,
    /,
    *,
    out: Out,
    region: str | None = None,
    mask: Path | None = None,
    parsing: Path | None = None,
    component: Component | None = None,
    prompt: str = "",
    labels: Labels = "manikin",
    seed: Seed = None,
    steps: Steps = None,
    guidance: Guidance = None,
    text_guidance: TextGuidance = None,
    inpainter: Inpainter = None,
    which: Which = 1,
    device: Device = "auto",
    weights: Weights = None,
) -> list[Order]:
    """Change one thing in a photo, and keep every other pixel. Give one of --region, --mask, --parsing and --component.

    Args:
        photo: A real photo, or a generated one.
        out: A .png, .jpg or .webp file.
        region: A class such as top, hair or skin, whose colour, pattern or material the prompt gives.
        mask: The same for the white part of a picture. Nothing outside it changes.
        parsing: The map that `read` wrote, repainted. Only what differs is drawn.
        component: Its expert draws it anew, within the same outline.
        prompt: Such as "red" or "blue striped". With --parsing, it describes the classes that are new.
    """
    from manikin.jobs.checks import check_edit, checked_seed

    ways: dict[str, Any] = {"region": region, "mask": mask, "parsing": parsing, "component": component}
    check_edit(prompt, **ways)
    options = {"photo": photo, "prompt": prompt, "labels": labels, "seed": checked_seed(seed), "which": which}
    options |= {"steps": steps, "guidance": guidance, "text_guidance": text_guidance, "inpainter": inpainter}
    return _orders("edit", ways | options, [("", {})], out)


def read(
    photos: Photos, /, *, out: Out, which: Which = 1, device: Device = "auto", weights: Weights = None
) -> list[Order]:
    """Write each photo's joints (STEM.pose.json) and 24-class parsing (STEM.parsing.png).

    Args:
        photos: Photos of people. A bad one is reported and the rest go on.
        out: The folder to write to.
    """
    return [
        Order(
            "read",
            {"photo": photo, "which": which},
            (out / f"{photo.stem}.parsing.png", out / f"{photo.stem}.pose.json"),
        )
        for photo in dict.fromkeys(photos)
    ]


COMMANDS: dict[str, Callable[..., list[Order]]] = {
    command.__name__: command for command in (repose, mix, generate, edit, read)
}
