"""Read a photo: find the person, look again closely, and decode the network's maps."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from manikin.core.errors import InputError, NoPersonError
from manikin.core.parsing import Label
from manikin.core.photo import Photo
from manikin.core.pose import Joint, Pose, mirror_order
from manikin.core.reading import Reading
from manikin.core.window import Box, Window, grown, mask_box
from manikin.imaging.backdrop import cleared
from manikin.imaging.matting import cut_out
from manikin.imaging.ops import dilate
from manikin.perception.backbone import Backbone
from manikin.perception.look import Look
from manikin.perception.network import OUTSIDE, Maps, PerceptionNet, crop_window, extract_features
from manikin.perception.people import find_people
from manikin.perception.scraps import absorbed
from manikin.perception.shoes import look_heeled

MAP_SIDE = 512
SMALLEST_PHOTO = 16
SMALLEST_PERSON = 40
"""Pixels on the person's longer side."""


class Reader:
    def __init__(self, network: PerceptionNet, device: torch.device) -> None:
        self.network, self.backbone, self.device = network.to(device), Backbone(device), device

    def _run(self, crops: np.ndarray, rough: bool = False) -> tuple[Maps, Tensor]:
        features = extract_features(self.backbone, crops, self.device, rough)
        return self.network(features, torch.from_numpy(crops).to(self.device)), features

    @torch.inference_mode()
    def look(self, image: np.ndarray, box: Box, twice: bool = False, rough: bool = False) -> Look:
        """With `twice`, the mean of a look at the crop and one at its mirror image, which errs otherwise."""
        window = crop_window(box)
        crops = window.cut(image, OUTSIDE)[None]
        maps, features = self._run(crops, rough)
        looks = [maps, *([self._run(crops[:, :, ::-1].copy())[0].mirrored()] if twice else [])]
        mean = Maps(*(torch.cat(values).mean(0).cpu() for values in zip(*looks, strict=True)))
        return Look(window, mean, features[0].cpu())

    def read(self, photo: Photo, which: int = 1) -> Reading:
        """`which` counts the people from the largest."""
        if min(photo.size) < SMALLEST_PHOTO:
            raise InputError(
                f"{photo.name} is too small to read. Use a photo of at least {SMALLEST_PHOTO} pixels a side."
            )
        window, people = find_people(self.look, photo.pixels)
        if not people:
            raise _nobody(photo)
        if not isinstance(which, int) or not 1 <= which <= len(people):
            raise InputError(f"There is no person number {which} in {photo.name}. Choose from 1 to {len(people)}.")
        own, pixels, notes = people.pop(which - 1), photo.pixels, []
        if people:
            others, kept = (
                window.paste(np.uint8(255) * mask, photo.size) > 0 for mask in (np.any(people, 0), dilate(own, 3))
            )
            pixels = np.where(
                (kept | ~dilate(others, 0.02 * max(photo.size)))[..., None], pixels, cleared(pixels, others | kept)
            )
            chosen = "the largest" if which == 1 else f"number {which} by size"
            notes.append(
                f"{Path(photo.name).name} shows {len(people) + 1} people. Took {chosen}; --which picks another."
            )
        box = grown(window.outward(mask_box(own)).clip(0, photo.size), 0.04)
        return replace(decode(self.look(pixels, box, twice=True), photo), notes=tuple(notes))


def _person_box(look: Look, photo: Photo) -> Box:
    box = look.window.outward(mask_box(look.matte() > 0.5)).clip(0, photo.size)
    if (box[1] <= box[0]).any():
        raise _nobody(photo)
    return box


def _nobody(photo: Photo) -> NoPersonError:
    return NoPersonError(f"No person found in {photo.name}. Use a photo that shows someone clearly.")


def decode(look: Look, photo: Photo, worn: np.ndarray | None = None) -> Reading:
    """The reading that `look` gives. `worn` limits it to some classes."""
    maps, box, pose = look.maps, _person_box(look, photo), _pose(look, photo)
    if maps.person < 0 or (pose.confidence > 0.3).sum() < 4:
        raise _nobody(photo)
    if (box[1] - box[0]).max() < SMALLEST_PERSON:
        raise InputError(f"The person in {photo.name} is too small to read. Use a larger photo.")
    (left, top), (right, bottom) = box = grown(box, 0.05).round().clip(0, photo.size).astype(int)
    width, height = ((box[1] - box[0]) * MAP_SIDE / (box[1] - box[0]).max()).round().astype(int).tolist()
    window = Window(box.astype(float), (width, height))

    def regrid(values: np.ndarray) -> np.ndarray:
        source = look.window.resized((values.shape[1], values.shape[0]))
        return Window(source.inward(window.box), window.size).cut(np.ascontiguousarray(values), None)

    def classes(logits: Tensor) -> np.ndarray:
        """The likeliest class but the background. Only those that win somewhere are enlarged."""
        scores = logits[1:].permute(1, 2, 0).numpy()
        present = np.unique(scores.argmax(2)[logits.argmax(0).numpy() > 0]).tolist() or [0]
        result, best = np.zeros(window.size[::-1], np.uint8), np.float32(-np.inf)
        for index in present:
            score = regrid(scores[..., index])
            result[score > best] = index + 1
            best = np.maximum(best, score)
        return result

    labels = (
        maps.labels
        if worn is None
        else maps.labels - 30 * torch.from_numpy(~worn & (np.arange(len(Label)) > 0))[:, None, None]
    )
    cutout = cut_out(photo.pixels[top:bottom, left:right], regrid(look.matte()))
    small, parts = cv2.resize(cutout, window.size, interpolation=cv2.INTER_AREA), classes(maps.parts)
    person = small[..., 3] > 127
    surface = regrid(maps.surface.permute(1, 2, 0).numpy())
    surface[..., 0] = (surface[..., 0] / 2 + 0.5).clip(0, 1)
    front = float(maps.front.sigmoid())
    heeled = look_heeled(look.features, maps.labels)
    worn_as = absorbed(classes(labels), parts, person, small[..., :3])
    return Reading(photo, pose, front, window, cutout, worn_as, parts, surface, person, heeled=heeled)


def _pose(look: Look, photo: Photo) -> Pose:
    """Each joint is the centre of the mass round its heat map's peak, and that mass its confidence."""
    maps = look.maps
    heat = maps.heat.flatten(1).softmax(1).view_as(maps.heat)
    peak = F.avg_pool2d(heat, 3, 1, 1).flatten(1).argmax(1)
    rows, columns = torch.meshgrid(*map(torch.arange, heat.shape[1:]), indexing="ij")
    near = (rows - rows.flatten()[peak, None, None]).abs().maximum(
        (columns - columns.flatten()[peak, None, None]).abs()
    ) <= 2
    mass = (heat * near).sum((1, 2))
    x, y, depth = (
        (heat * near * values).sum((1, 2)).div(mass).double().numpy() for values in (columns, rows, maps.depth)
    )
    points = look.window.outward((np.column_stack([x, y]) + 0.5) * 8)
    inside = (maps.in_frame > 0).numpy() & ((points > 0) & (points < photo.size)).all(1)
    confidence = mass.double().numpy().clip(0.05) * inside

    pairs = [(Joint.L_SHOULDER, Joint.R_SHOULDER), (Joint.L_HIP, Joint.R_HIP)]
    handedness = sum((points[a, 0] - points[b, 0]) * confidence[a] * confidence[b] for a, b in pairs)
    # Left and right must agree with the way that they face, unless that is sideways.
    if handedness * maps.front < 0 and (abs(maps.front) > 2 or abs(handedness) > 0.08 * np.ptp(look.window.box[:, 0])):
        order = mirror_order(Joint)
        points, confidence, depth = points[order], confidence[order], depth[order]
    return Pose(points, confidence, photo.size, depth)
