"""Prepare Human-MoE's training data."""

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from rich.progress import track

from manikin.body.solver import scale_of
from manikin.core.console import CONSOLE
from manikin.core.errors import InputError
from manikin.core.layout import Layout
from manikin.core.parsing import Label
from manikin.core.photo import size_of
from manikin.core.pose import FACE_JOINTS, Joint, Pose
from manikin.core.reading import Reading
from manikin.core.window import Window, grown, mask_box
from manikin.data.captions import caption
from manikin.data.example import TOP_OR_OUTER, Example
from manikin.data.lessons import Lessons
from manikin.data.photos import Street, Studio
from manikin.data.portraits import Portrait
from manikin.data.siglip import SigLIP
from manikin.data.teacher import glance
from manikin.imaging.borders import snapped
from manikin.imaging.matting import on_white
from manikin.imaging.ops import nearest
from manikin.jobs.manikin import Manikin

_FINEST = 480  # pixels per metre
_SYNTHETIC = 160  # they teach the sides and the back, which the photos lack


def _window(person: np.ndarray, scale: float) -> Window:
    box = grown(mask_box(person), 0.02).round().clip(0, size_of(person))
    return Window.fitted(box, round(np.ptp(box, axis=0).max() * min(_FINEST / scale, 1)))


class Labeller:
    def __init__(self, manikin: Manikin) -> None:
        self.manikin, self.siglip = manikin, SigLIP(side=128)

    def real(self, example: Example, tags: Mapping[int, str], own_joints: bool = False) -> Portrait:
        reading = glance(self.manikin, example)
        if own_joints and (marked := np.isfinite(example.joints[:, 0])).any():
            reading = replace(reading, pose=Pose(example.joints[:, :2], 1.0 * marked, reading.pose.size))
        return self.labelled(reading, example, tags)

    def labelled(self, reading: Reading, example: Example, tags: Mapping[int, str]) -> Portrait:
        """The example's own classes count, and the reading gives what it lacks."""
        scale, drawn = scale_of(reading.pose, self.manikin.lifter), (example.labels > 0) & (example.labels < len(Label))
        labels = np.where(
            drawn & (reading.parsing > 0) & (reading.parsing != Label.FACE), example.labels, reading.parsing
        )
        labels[drawn & (example.labels == Label.EYEGLASS)] = Label.EYEGLASS
        points = reading.pose.points.copy()
        if np.abs(example.joints[FACE_JOINTS[:3], :2] - points[FACE_JOINTS[:3]]).max() < 0.03 * scale:
            points[FACE_JOINTS[:3]] = (points + example.joints[:, :2])[FACE_JOINTS[:3]] / 2
        reading, window = replace(reading, pose=replace(reading.pose, points=points)), _window(labels > 0, scale)
        image, layout = window.cut(on_white(reading.figure()), 255), Layout.of(reading, labels, scale, window)
        if not drawn.any():
            layout = replace(layout, labels=snapped(image, layout.labels, layout.labels > 0, 0.015 * layout.scale))
        return Portrait(image, layout, caption(self.siglip, image, layout, tags))

    def synthetic(self, lessons: Lessons) -> Portrait:
        ((example, _),) = lessons.photo_shoot(1)
        assert example.surface is not None
        pose = Pose(example.joints[:, :2], np.ones(len(Joint)), size_of(example.image))
        labels = np.where(example.labels == TOP_OR_OUTER, np.uint8(Label.OUTER), example.labels)
        surface = example.surface.reshape(-1, 4)[nearest(example.person)[1]]
        layout = Layout(labels, surface, pose, scale_of(pose, self.manikin.lifter))
        window = _window(example.person, layout.scale)
        image, layout = window.cut(example.image, 255), layout.seen_through(window)
        return Portrait(image, layout, caption(self.siglip, cv2.blur(image, (2, 2)), layout, {}))


def prepare_portraits(root: Path, folder: Path, count: int, seed: int, manikin: Manikin, only: str | None) -> None:
    """Label up to `count` training photos and synthetic people that `folder` does not hold yet."""
    labeller, street, studio = Labeller(manikin), Street(root), Studio(root)
    lessons = Lessons(manikin, root, rng := np.random.default_rng(seed))

    def passer_by(name: str) -> Portrait:
        return labeller.real(street.example(name), street.nouns(name))

    todo: dict[tuple[str, str], Callable[[], Portrait]] = {
        (name, "street"): partial(passer_by, name) for name in street.names(validation=False)
    }
    for shot in studio.shots(validation=False):
        todo[f"{shot.group}_{shot.view}", "studio"] = lambda shot=shot: labeller.real(studio.example(shot), {})  # type: ignore[misc]
    todo |= {(f"{seed}_{n}", "synthetic"): partial(labeller.synthetic, lessons) for n in range(_SYNTHETIC)}
    if only not in (None, *(kinds := sorted({kind for _, kind in todo}))):
        raise InputError(f"There are no portraits of the kind {only!r}. Choose from: {', '.join(kinds)}.")
    names = [(name, kind) for name, kind in todo if only in (None, kind)]
    for index in track(rng.permutation(len(names))[:count], "Preparing", console=CONSOLE):
        name, kind = names[index]
        if not (folder / f"{name}-{kind}-portrait.npy").exists():
            with contextlib.suppress(InputError):  # nobody could be made out
                todo[name, kind]().write(folder, name, kind)
