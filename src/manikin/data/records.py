"""A lesson as the arrays that are stored, and that training crops."""

import cv2
import numpy as np

from manikin.body.fusion import fuse
from manikin.body.layers import Layers, lay_out
from manikin.body.person import Person
from manikin.body.solver import Stance
from manikin.body.warp import Warp, dressed_points, warp
from manikin.core.parsing import Label, Part, among
from manikin.core.photo import size_of
from manikin.core.window import Window, whole
from manikin.data.example import TOP_OR_OUTER
from manikin.data.lessons import Lesson
from manikin.imaging.ops import blur, dilate, displace, ramp
from manikin.umfuse.config import UMFuseConfig
from manikin.umfuse.inputs import plain_record, square

Record = dict[str, np.ndarray]
_SPOTS = 64
_KIN = np.arange(256, dtype=np.uint8)
_KIN[[Label.FACE, Label.EYEGLASS, Label.RING, Label.WRISTWEAR, Label.NECKLACE, Label.EARRINGS]] = Label.SKIN
_KIN[[Label.LEGGINGS, Label.SOCKS, TOP_OR_OUTER]] = Label.PANTS, Label.FOOTWEAR, Label.OUTER


def _lined_up(target: np.ndarray, layers: Layers, scale: float) -> np.ndarray:
    """The target, nudged so that prints lie where the photos put them. Else blurring them would score best."""
    fusion = fuse(layers)
    drawn, wanted = (cv2.cvtColor(image, cv2.COLOR_RGBA2GRAY) for image in (fusion.image, target))
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(drawn, wanted, None)
    inner = dilate((fusion.image[..., 3] > 127) & (target[..., 3] > 127), -0.015 * scale) & (fusion.seen > 127)
    flow = blur(flow.clip(-0.03 * scale, 0.03 * scale) * inner[..., None], 0.006 * scale)
    return displace(target, flow)


def _trust(person: Person, warped: Warp, layers: Layers, labels: np.ndarray) -> np.ndarray:
    """(H, W) 0 where the target shows what no photo could foretell: a bag, another garment, a limb far astray."""
    scale, unknowable = warped.stance.camera.scale, (labels == Label.EYEGLASS) & person.texture.face_is_made_up
    for part in (Part.L_HAND, Part.R_HAND):  # one that is in a pocket would teach the network to fade hands out
        hand = warped.surface.image(warped.parts == part)
        unknowable |= dilate(hand, 0.02 * scale) & ((labels[hand] == Label.SKIN).sum() < 0.7 * hand.sum())
    by_mesh = layers.evidence[..., 2].max(0) < 128
    differs = (_KIN.take(layers.places[..., 3]) != _KIN.take(labels)) & by_mesh
    astray = dilate(dilate(differs, -0.016 * scale), 0.022 * scale)
    astray |= dilate((labels == Label.BAG) | unknowable & by_mesh, 0.012 * scale)
    return ramp(blur(astray.astype(np.float32), 0.004 * scale), 0.6, 0.1)


def _spots(warped: Warp, layers: Layers, trust: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(N, 2) rows and columns to centre crops on: those with the most to learn."""
    hands = warped.surface.image(among(warped.parts, Part.L_HAND, Part.R_HAND))
    interest = trust * (layers.fill[..., 3] > 127) * (1.02 - layers.evidence[..., 2].max(0) / 255) + 1e-9
    interest *= 1 + 2 * (hands | among(layers.places[..., 3], Label.HAIR, Label.FACE, Label.FOOTWEAR))
    return np.column_stack(
        np.divmod(rng.choice(interest.size, _SPOTS, p=interest.ravel() / interest.sum()), layers.size[0])
    )


def make_record(lesson: Lesson, config: UMFuseConfig, rng: np.random.Generator) -> Record:
    """With a prior, the layers of the lesson's warp at the config's scale; without, its photos and joints.

    Beside them go the `target`, and the `trust` that each of its pixels deserves. An unpaired lesson's target is
    the geometric result.
    """
    person, stance, target = lesson.person, lesson.stance, lesson.target
    shrink = min(1.4 * (config.scale or 200) / stance.camera.scale, 1)
    canvas = size_of(target.cutout) if target else person.photos[0].size
    width, height = (shrink * np.array(canvas)).astype(int).tolist()
    stance = Stance(stance.turns, stance.camera.zoomed(shrink))
    warped = warp(person, stance, dressed_points(person, stance.turns), (width, height))
    window, drawn = Window(warped.window.box / shrink, warped.window.size), warped.stance.camera.scale
    layers = lay_out(person, warped)
    cutout = window.cut(target.cutout, None) if target else fuse(layers).image
    if config.scale is None:
        cutout = square(whole(layers.size), config.side).cut(cutout)
        trust = np.full_like(cutout[..., :1], 255)
        return plain_record(warped, layers.evidence, config.side) | {"target": cutout, "trust": trust}

    trust = np.ones(cutout.shape[:2], np.float32)
    if target:
        cutout = _lined_up(cutout, layers, drawn)
        trust = _trust(person, warped, layers, window.cut(target.labels, smooth=False))
    zoom = config.scale / drawn
    spots = (_spots(warped, layers, trust, rng) * zoom).astype(np.int16)
    width, height = (np.array(layers.size) * zoom).round().astype(int).tolist()
    cutout, trust = (cv2.resize(a, (width, height), interpolation=cv2.INTER_AREA) for a in (cutout, trust))
    record = layers.resized((width, height))._asdict() | {
        "target": cutout,
        "trust": (255 * trust[..., None]).astype(np.uint8),
    }
    margins = [(0, 0), (0, max(config.side - height, 0)), (0, max(config.side - width, 0)), (0, 0)]
    return {name: np.pad(array, margins[-array.ndim :], "edge") for name, array in record.items()} | {"spots": spots}
