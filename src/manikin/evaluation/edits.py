"""Edits of the street validation photos that have masks."""

import contextlib
import itertools
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from rich.progress import track

from manikin.body.solver import scale_of
from manikin.core.console import CONSOLE
from manikin.core.errors import InputError
from manikin.core.parsing import CLOTH, TOPS, Label, Part, among
from manikin.core.pose import Joint
from manikin.core.reading import Reading
from manikin.core.window import mask_box
from manikin.data.photos import Street
from manikin.data.siglip import SigLIP
from manikin.evaluation.generation import judged, requests
from manikin.evaluation.metrics import Scores, means
from manikin.formats.pictures import parsing_image, write_picture
from manikin.humanmoe.windows import CLASSES
from manikin.imaging.colours import to_lab
from manikin.imaging.detail import detail
from manikin.imaging.ops import dilate, nearest
from manikin.imaging.sheet import contact_sheet
from manikin.jobs.manikin import Manikin
from manikin.jobs.result import Result

_SHOWN = 12
_SOFTER = 0.7


def _main(labels: np.ndarray, classes: tuple[Label, ...]) -> Label:
    return max(classes, key=lambda label: int((labels == label).sum()))


def longer_sleeves(reading: Reading, labels: np.ndarray, scale: float) -> None:
    arms = among(reading.window.paste(reading.parts, reading.photo.size, smooth=False), Part.L_ARM, Part.R_ARM)
    labels[dilate(arms & (labels == Label.SKIN), 0.006 * scale) & among(labels, Label.SKIN, Label.BACKGROUND)] = _main(
        labels, TOPS
    )


def longer_skirt(reading: Reading, labels: np.ndarray, scale: float) -> None:
    if (cloth := labels == (label := _main(labels, (Label.SKIRT, Label.DRESS)))).sum() > 0.08 * scale**2:
        hem = int(mask_box(cloth)[1, 1])
        left, right = mask_box(cloth[hem - int(0.1 * scale) : hem])[:, 0].astype(int)
        below = labels[
            hem - int(0.08 * scale) : min(hem + int(0.25 * scale), int(mask_box(labels > 0)[1, 1] - 0.14 * scale)),
            left:right,
        ]
        below[among(below, Label.BACKGROUND, Label.SKIN, Label.LEGGINGS, Label.FOOTWEAR, Label.SOCKS)] = label


def no_bag(reading: Reading, labels: np.ndarray, scale: float) -> None:
    """What lay within the clothes' outline becomes the nearest garment, and the rest background."""
    bag, cloth = labels == Label.BAG, among(labels, *CLOTH)
    if cloth.any():
        trunk = cloth & ~among(
            reading.window.paste(reading.parts, reading.photo.size, smooth=False), *range(Part.L_ARM, Part.L_LEG)
        )
        inside = cv2.morphologyEx(trunk.view(np.uint8), cv2.MORPH_CLOSE, np.ones((int(0.6 * scale) | 1, 1))) > 0
        inside |= dilate(dilate((labels > 0) & ~bag, 0.035 * scale), -0.035 * scale)  # under a strap, or an arm
        labels[bag] = (labels.take(nearest(cloth)[1]) * inside)[bag]


def hat(reading: Reading, labels: np.ndarray, scale: float) -> None:
    if Label.HEADWEAR not in labels:
        x, y = reading.pose.points[[Joint.L_EYE, Joint.R_EYE]].mean(0) - (0, 0.05 * scale)
        for axes, end in (((0.1, 0.115), 360), ((0.165, 0.022), 540)):
            cv2.ellipse(
                labels, (int(x), int(y)), [int(axis * scale) for axis in axes], 0, 180, end, int(Label.HEADWEAR), -1
            )


REPAINTS: list[Callable[[Reading, np.ndarray, float], None]] = [longer_sleeves, longer_skirt, no_bag, hat]


def _ten_in_a_row(manikin: Manikin, photo: Path) -> bool:
    """Whether ten edits under one mask, each of the last one's result, leave all else as it was."""
    reading, wanted = manikin.read(photo), requests(np.random.default_rng(1))
    image, region = Image.fromarray(reading.photo.pixels), _main(reading.parsing, CLOTH)
    mask = dilate(reading.parsing == region, 6)
    for seed in range(10):
        image = manikin.edit(image, mask=Image.fromarray(mask), prompt=" ".join(next(wanted)), seed=seed).image
    return bool((np.asarray(image) == reading.photo.pixels)[~mask].all())


def _crispness(mode: str, result: Result, reading: Reading) -> Scores:
    """The finest detail of the class that changed most, as a share of what the photo has in that class."""
    assert result.parsing is not None
    label = np.bincount(result.parsing[~result.seen], minlength=1).argmax()
    drawn = detail(to_lab(np.asarray(result.image))[..., 0], ~result.seen & (result.parsing == label))
    real = detail(to_lab(reading.photo.pixels)[..., 0], (reading.parsing == label) & dilate(~result.seen, 50))
    if drawn is None or real is None:
        return {}
    return {f"{mode}_detail": drawn[0] / real[0], f"{mode}_softer": drawn[0] < _SOFTER * real[0]}


def score_edits(manikin: Manikin, street: Street, count: int | None, sheets: Path | None) -> Scores:
    """Each photo gets a text edit of its main garment, the next repainting that suits it, and the next component."""
    wanted, siglip = requests(np.random.default_rng(0)), SigLIP()
    rows: list[Scores] = []
    shown: dict[str, list[list[np.ndarray]]] = {"text": [], "semantic": [], "component": []}
    for number, name in enumerate(
        track(street.names(validation=True, masked=True)[:count], "Editing", console=CONSOLE)
    ):
        photo, reading = street.path(name), manikin.read(street.path(name))
        old, scale, truth = reading.parsing, scale_of(reading.pose, manikin.lifter), street.example(name).labels

        def note(
            mode: str, result: Result, region: np.ndarray, reading: Reading = reading, scale: float = scale
        ) -> np.ndarray:
            picture = np.asarray(result.image)
            rows.append(
                {"outside_identical": bool((picture == reading.photo.pixels)[~dilate(region, 0.026 * scale)].all())}
            )
            rows.append(_crispness(mode, result, reading) if mode != "text" else {})
            shown[mode].append([reading.photo.pixels, picture])
            return picture

        label, (colour, pattern) = _main(old, CLOTH), next(wanted)
        picture = note(
            "text", manikin.edit(photo, region=label.name, prompt=f"{colour} {pattern}", seed=number), old == label
        )
        rows.append(judged(siglip, picture, (old == label) & among(truth, *CLOTH), colour, pattern))
        for repaint in itertools.islice(itertools.cycle(REPAINTS), number % 4, number % 4 + 4):
            repaint(reading, new := old.copy(), scale)
            if (changed := new != old).sum() > 0.012 * scale**2:
                with contextlib.suppress(InputError):
                    result = manikin.edit(photo, parsing=parsing_image(new), seed=number)
                    note("semantic", result, changed)
                    found, label = manikin.read(result.image).parsing, Label(int(np.bincount(new[changed]).argmax()))
                    # What is now read as the class, and was not before, against what was painted.
                    gained, painted = (
                        (found == label) & (old != label) & dilate(changed, 0.05 * scale),
                        changed & (new == label),
                    )
                    iou = (gained & painted).sum() / (gained | painted).sum()
                    rows.append({"repainted_iou": iou, f"{repaint.__name__}_iou": iou})
                break
        with contextlib.suppress(InputError):
            component = list(CLASSES)[number % 4]
            note("component", manikin.edit(photo, component=component, seed=number), among(old, *CLASSES[component]))
    rows.append({"outside_identical_after_ten": _ten_in_a_row(manikin, photo)})
    for mode, pairs in shown.items() if sheets else ():
        write_picture(contact_sheet(list(zip(*pairs[:_SHOWN], strict=True)), 830), sheets / f"edit-{mode}.png")  # type: ignore[operator]
    return {f"{mode}_edits": len(pairs) for mode, pairs in shown.items()} | means(rows)
