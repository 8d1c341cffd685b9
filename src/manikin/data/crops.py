"""Turn examples into the varied crops on which perception trains."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from manikin.body.camera import Camera, flatten
from manikin.core.parsing import Label
from manikin.core.photo import size_of
from manikin.core.pose import Joint
from manikin.core.window import Box, Window, grown, mask_box, point_box, whole
from manikin.data.example import UNKNOWN, Example
from manikin.data.materials import Materials
from manikin.data.poses import PoseSampler
from manikin.data.synthetic import Light, SyntheticPerson
from manikin.data.tailor import random_person
from manikin.perception.network import OUTSIDE, crop_window


def random_framing(box: Box, joints: np.ndarray, cut: float, rng: np.random.Generator) -> Box:
    """`box`, or with chance `cut` only its upper body or its legs."""
    neck, hips = joints[Joint.NECK, 1], joints[[Joint.L_HIP, Joint.R_HIP], 1].mean()
    framed = box.copy()
    if np.isfinite(hips - neck) and hips - neck > 0.15 * (box[1, 1] - box[0, 1]) and rng.random() < cut:
        if rng.random() < 0.5:
            framed[1, 1] = min(hips + (hips - neck) * rng.uniform(-0.4, 1.0), box[1, 1])
        else:
            framed[0, 1] = hips - (hips - neck) * rng.uniform(0.25, 0.7)
    return framed


class Cropper:
    def __init__(self, root: Path, rng: np.random.Generator) -> None:
        self.root, self.rng = root, rng
        self.materials, self.poses = Materials(root), PoseSampler(root)

    def synthetic(self, clothes_only: bool = False) -> Example:
        rng = self.rng
        person, turns = random_person(self.root, self.materials, rng), self.poses.sample(1, rng)[0]
        if clothes_only:
            person = SyntheticPerson(person.layers[2:3], person.pivots, person.joints(turns))
        joints = flatten(person.joints(turns))
        box = random_framing(point_box(joints) + np.array([[-0.25, -0.24], [0.25, 0.12]]), joints, 0.5, rng)
        window = Window.fitted(box, 448)
        camera = Camera(window.zoom[0], window.inward(np.zeros(2)))
        example = person.render(turns, camera, self.materials.background(window.size, rng), Light.random(rng))
        return _crop(replace(example, image=cv2.GaussianBlur(example.image, (3, 3), rng.uniform(0.4, 0.8))), rng)

    def nobody(self) -> Example:
        """An empty scene, a patch of cloth, or a garment with no one in it."""
        if (kind := self.rng.random()) < 0.35:
            image = self.synthetic(clothes_only=True).image
        else:
            scene = self.materials.cloth(self.rng) if kind < 0.5 else self.materials.background((400, 500), self.rng)
            image = crop_window(whole(size_of(scene))).cut(scene.clip(0, 255).astype(np.uint8), OUTSIDE)
        absent = np.tile([np.inf, np.inf, np.nan], (len(Joint), 1))
        return Example(image, np.zeros(image.shape[:2], np.uint8), absent, np.zeros((*image.shape[:2], 4), np.uint8))

    def real(self, example: Example) -> Example:
        return vary(example, self.materials, self.rng)


def vary(example: Example, materials: Materials | None, rng: np.random.Generator) -> Example:
    """A crop of a real photo: reframed, mirrored, and at times on a background from the `materials`."""
    box = random_framing(whole(size_of(example.image)), example.joints, 0.25, rng)
    example = example.seen_through(Window.fitted(box, min(800, int((box[1] - box[0]).max()))))
    if materials and rng.random() < 0.25 and (example.labels == UNKNOWN).mean() < 0.01:
        inside = cv2.erode((example.labels != Label.BACKGROUND).astype(np.uint8), np.ones((2, 2)), anchor=(1, 1))
        alpha = cv2.GaussianBlur(inside.astype(np.float32), (3, 3), 0.7)
        background = materials.background(size_of(alpha), rng)
        example = replace(example, image=cv2.blendLinear(example.image, background, alpha, 1 - alpha))
    return _crop(example.mirrored() if rng.random() < 0.5 else example, rng)


def _crop(example: Example, rng: np.random.Generator) -> Example:
    """As the reader would see it: mostly a close look at the person, at times a first one from afar."""
    picture = whole(size_of(example.image))
    box = grown(mask_box(example.person), 0.04) if example.person.any() else picture
    if rng.random() < 0.18:
        box = grown(picture, rng.choice([0, 0, 0.1, 0.4]))
    box = box + rng.normal(0, 0.015, (2, 2)) * (box[1] - box[0]).max()
    example = example.seen_through(crop_window(box), OUTSIDE)
    image = example.image
    if rng.random() < 0.2:  # a small photo
        small = cv2.resize(image, None, fx=(scale := rng.uniform(0.35, 0.7)), fy=scale, interpolation=cv2.INTER_AREA)
        image = cv2.resize(small, size_of(image))
    tone = 255 * np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 0.18) + rng.normal(0, 0.04, 3))
    tone[OUTSIDE] = OUTSIDE
    image = cv2.LUT(image, tone.astype(np.uint8)[:, None])
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 100))]
    return replace(example, image=cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR))
