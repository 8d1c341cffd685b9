"""Training tuples for UMFuse: photos of a person, and the picture that re-posing them should give."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from manikin.body.camera import Camera, flatten
from manikin.body.fusion import fuse
from manikin.body.layers import lay_out
from manikin.body.person import Person
from manikin.body.postures import euler
from manikin.body.retarget import follow, in_one_piece
from manikin.body.rig import Bone, load_rig
from manikin.body.solver import Stance
from manikin.body.view import View
from manikin.body.warp import dressed_points, warp
from manikin.core.parsing import Label, Part
from manikin.core.photo import Photo
from manikin.core.pose import Joint, Pose
from manikin.core.reading import Reading
from manikin.core.window import Window, grown, mask_box, whole
from manikin.data.example import Example
from manikin.data.materials import Materials
from manikin.data.photos import Shot, Street, Studio
from manikin.data.poses import PoseSampler
from manikin.data.synthetic import Light
from manikin.data.tailor import random_person
from manikin.data.teacher import glance
from manikin.imaging.matting import on_white
from manikin.imaging.noise import smooth_noise
from manikin.imaging.ops import displace, nearest
from manikin.jobs.manikin import Manikin
from manikin.jobs.staging import frame
from manikin.perception.reader import MAP_SIDE, decode

_FINEST = 480  # pixels per metre
_CANVAS = (512, 768)


@dataclass(frozen=True, eq=False)
class Target:
    cutout: np.ndarray  # (H, W, 4) uint8, premultiplied
    labels: np.ndarray  # (H, W)
    pose: Pose

    @staticmethod
    def of(reading: Reading) -> "Target":
        return Target(reading.figure(), reading.parsing, reading.pose)


@dataclass(frozen=True, eq=False)
class Lesson:
    person: Person
    stance: Stance
    """In the target's pixels."""
    target: Target | None
    """None for a pose that no photo shows."""


def _photographed(person: Person, stance: Stance, rng: np.random.Generator) -> tuple[Reading, Stance]:
    """The person drawn in a stance, read with a reader's small errors and a region hidden; and their fit there."""
    shrink = min(_FINEST / stance.camera.scale, 1)
    width, height = (shrink * np.array(person.photos[0].size)).astype(int).tolist()
    points = dressed_points(person, stance.turns)
    warped = warp(person, Stance(stance.turns, stance.camera.zoomed(shrink)), points, (width, height))
    layers, camera = lay_out(person, warped), warped.stance.camera
    fusion, window = fuse(layers).finished(layers.size, warped.coverage), Window.fitted(whole(layers.size), MAP_SIDE)
    parts = warped.surface.image(warped.parts)
    maps = window.cut(np.dstack([layers.places[..., 3], parts]), smooth=False)
    maps = maps.reshape(-1, 2)[nearest(maps[..., 1] != Part.NONE)[1]]
    stray = 0.005 * camera.scale * window.zoom[0] * np.dstack([smooth_noise(window.size, (8, 20), rng) for _ in "xy"])
    labels, parts = cv2.split(displace(maps, stray, cv2.INTER_NEAREST))
    labels[(smooth_noise(window.size, (4, 10), rng) > rng.uniform(1, 4)) & (parts != Part.HEAD)] = Label.BAG

    photo, inside = Photo(on_white(fusion.image), "drawing"), window.cut(fusion.image)[..., 3] > 127
    front, surface = float(stance.turns[Bone.SPINE, 2, 2] > 0), np.zeros((*labels.shape, 3), np.float32)
    misfit = Rotation.from_rotvec(rng.normal(0, 0.8, (len(Bone), 3)), degrees=True).as_matrix()
    fit = Stance(stance.turns @ misfit, camera.zoomed(window.zoom[0]))
    return Reading(photo, warped.pose, front, window, fusion.cutout, labels, parts, surface, inside), fit


def round_trip(
    person: Person, poses: Callable[[int, np.random.Generator], np.ndarray], rng: np.random.Generator
) -> Lesson:
    """Draw a real photo's person in one to three other poses, and ask for the photo back."""
    (view,) = person.views
    home, views = view.in_photo, []
    for turns in poses(rng.choice([1, 2, 3], p=[0.6, 0.25, 0.15]), rng):
        reading, fit = _photographed(person, Stance(in_one_piece(person, turns), home.camera), rng)
        views.append(View.of(reading, person.figure, fit))
    return Lesson(Person.of(person.figure, views), home, Target.of(view.reading))


class Lessons:
    """The kinds of tuples. Each method gives a few that share the work of reading and fitting."""

    def __init__(self, manikin: Manikin, root: Path, rng: np.random.Generator) -> None:
        self.manikin, self.root, self.rng = manikin, root, rng
        self.street, self.studio = Street(root), Studio(root)
        self.poses, self.materials = PoseSampler(root), Materials(root)

    def _captured(self, readings: list[Reading]) -> Person:
        return Person.capture(readings, self.manikin.lifter)

    def _round_trip(self, person: Person) -> Lesson:
        return round_trip(person, self.poses.sample, self.rng)

    @cached_property
    def _street_names(self) -> Iterator[str]:
        return itertools.cycle(self.rng.permutation(self.street.names(validation=False)))

    def _passer_by(self) -> Person:
        return self._captured([glance(self.manikin, self.street.example(next(self._street_names)))])

    def street_trips(self) -> Iterator[Lesson]:
        person = self._passer_by()
        return (self._round_trip(person) for _ in range(2))

    def unpaired(self) -> Iterator[Lesson]:
        """A street photo's person in unrelated poses, for VGFlow's realism loss."""
        person = self._passer_by()
        camera = person.views[0].in_photo.camera
        return (
            Lesson(person, Stance(in_one_piece(person, turns), camera), None)
            for turns in self.poses.sample(3, self.rng)
        )

    @cached_property
    def _outfits(self) -> Iterator[list[Shot]]:
        groups = [list(shots) for _, shots in itertools.groupby(self.studio.shots(False), lambda shot: shot.group)]
        return itertools.cycle([groups[number] for number in self.rng.permutation(len(groups))])

    def studio_pairs(self) -> Iterator[Lesson]:
        """Each photo of an outfit from the others, and by a round trip, since only these show real backs."""
        readings = [glance(self.manikin, self.studio.example(shot)) for shot in next(self._outfits)]
        alone = [self._captured([reading]) for reading in readings]
        for target, own in zip(readings, alone, strict=True):
            yield self._round_trip(own)
            for person in (person for person in alone if person is not own):
                yield Lesson(person, follow(person, target.pose, self.manikin.lifter), Target.of(target))

    def photo_shoot(self, count: int) -> Iterator[tuple[Example, np.ndarray]]:
        """A new synthetic person on white, from any side with equal chance; and the turns of their bones."""
        model, light = random_person(self.root, self.materials, self.rng), Light.random(self.rng)
        for turns in self.poses.sample(count, self.rng):
            turns = euler("y", self.rng.uniform(0, 360)) @ turns
            camera = frame(load_rig().posed(np.zeros(1), turns) * 1.1, "full", _CANVAS)
            example = model.render(turns, camera, np.full((*_CANVAS[::-1], 3), 255, np.uint8), light)
            yield replace(example, image=cv2.GaussianBlur(example.image, (3, 3), 0.55)), turns

    def synthetic_views(self) -> Iterator[Lesson]:
        views, readings = self.rng.choice([1, 2, 3], p=[0.25, 0.3, 0.45]), []
        shoot = self.photo_shoot(views + 4)
        for example, _ in itertools.islice(shoot, views):
            look = self.manikin.reader.look(example.image, grown(mask_box(example.person), 0.04))
            readings.append(decode(look, Photo(example.image, "drawing")))
        person = self._captured(readings)
        for example, turns in shoot:
            matte = cv2.GaussianBlur(np.uint8(255) * example.person, (3, 3), 0.55)
            cutout = np.dstack([cv2.subtract(example.image, cv2.cvtColor(~matte, cv2.COLOR_GRAY2RGB)), matte])
            pose = Pose(example.joints[:, :2], np.ones(len(Joint)), _CANVAS)
            flat = flatten(load_rig().skeleton.posed(person.figure.shape, turns))
            stance = Stance(turns, Camera.matching(flat, pose.points, pose.confidence))
            yield Lesson(person, stance, Target(cutout, example.labels, pose))
