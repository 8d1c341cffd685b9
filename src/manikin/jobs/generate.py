"""Generate a person from a prompt, and a pose or a parsing map."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image

from manikin.body.lifter import Lifter
from manikin.body.postures import POSTURES, Posture
from manikin.body.shadow import cast_shadow
from manikin.core.errors import InputError
from manikin.core.layout import Layout
from manikin.core.parsing import LEGWEAR, Label, Part, among
from manikin.core.photo import size_of
from manikin.core.pose import Joint, Pose, Size
from manikin.core.window import Window
from manikin.humanmoe.config import Component
from manikin.humanmoe.inpainter import Inpainter
from manikin.humanmoe.pipeline import Brief, HumanMoE
from manikin.imaging.patterns import Cloth
from manikin.jobs import casting, styling
from manikin.jobs.checks import Framing
from manikin.jobs.drawing import colours_of, draw
from manikin.jobs.prompts import read_prompt
from manikin.jobs.result import Result
from manikin.perception.reader import Reader

SIZE = (256, 512)
_EASY_POSES = ("relaxed", "walk", "hand-on-hip", "stand")


@dataclass(frozen=True, eq=False)
class Plan:
    """All that is settled before a model runs."""

    prompt: str
    size: Size
    window: Window
    """The box of the picture that the brief's layout covers."""
    brief: Brief
    cloths: dict[Label, Cloth]
    notes: tuple[str, ...]


def canvas_for(pose: Posture | Pose | None, labels: np.ndarray | None) -> Size:
    return (pose.size if isinstance(pose, Pose) else None) or (SIZE if labels is None else size_of(labels))


def _at_ease(rng: np.random.Generator) -> Posture:
    """A standing pose, never quite the same."""
    posture, (turn, sway, tilt) = POSTURES[rng.choice(_EASY_POSES)], rng.uniform(-1, 1, 3) * (9, 2, 7)
    return replace(posture, turn=posture.turn + turn, look=posture.look - turn, sway=posture.sway + sway, tilt=tilt)


def plan(
    prompt: str, pose: Posture | Pose | None, labels: np.ndarray | None, size: Size, framing: Framing | None,
    seed: int, options: dict[str, float], guided: bool, reader: Reader, lifter: Lifter,
) -> Plan:  # fmt: skip
    wish, rng = read_prompt(prompt), np.random.default_rng(seed)
    man, asked, notes = styling.is_man(wish, rng), set(wish.looks), list(pose.notes if isinstance(pose, Pose) else ())
    wish.disregard(*["bearded"] * (not man), *["pose"] * (pose is not None or labels is not None))
    if labels is None:
        styling.dress_loosely(wish)
        attire, pose = styling.tailor(wish, man, rng), pose or (POSTURES[wish.pose] if wish.pose else _at_ease(rng))
        stance = casting.posed(attire, pose, lifter, size, framing)
        window, layout = casting.from_attire(attire, stance, size, Label.BAG in wish.looks, rng)
        cloths = styling.cloths_for(wish, _classes(layout.labels), seed)
    else:
        if isinstance(pose, Posture) or framing:
            raise InputError("A parsing map has its own pose and framing. Give the joints that go with it, or no pose.")
        wish.disregard("build", "lacking")
        styling.fit_to_map(wish, present := _classes(labels))
        cloths, attire = styling.cloths_for(wish, present, seed), styling.stand_in(present, man)
        window, layout = casting.from_parsing(labels, pose, attire, cloths, reader, lifter, size)
        notes += ["The parsing map sets every shape, whatever the prompt says."] * any(
            look.cut for look in wish.looks.values()
        )
    if man and wish.bearded:
        cloths[Label.FACE] = styling.bearded(cloths)
    if hidden := [look.noun.caption for label, look in wish.looks.items() if label in asked and label not in cloths]:
        notes.append(f"Not in the picture, being covered, out of frame or absent from the map: {', '.join(hidden)}.")
    phrases = styling.phrases_for(wish, cloths, "man" if man else "woman", guided) if prompt.strip() else []
    return Plan(
        prompt, size, window, Brief(layout, phrases, colours_of(cloths), seed, options), cloths, (*wish.notes(), *notes)
    )


def _classes(labels: np.ndarray) -> list[Label]:
    return [Label(label) for label in np.flatnonzero(np.bincount(labels.ravel())).tolist() if label]


def _feet(layout: Layout, window: Window) -> list[np.ndarray]:
    standing = layout.pose.known[[Joint.L_ANKLE, Joint.R_ANKLE]].any()
    masks = ((layout.parts == foot) & among(layout.labels, *LEGWEAR) for foot in (Part.L_FOOT, Part.R_FOOT))
    return [window.outward(np.argwhere(mask)[:, ::-1] + 0.5) for mask in masks if mask.any() and standing]


def staged(plan: Plan, image: np.ndarray, background: Image.Image, parameters: dict[str, object]) -> Result:
    """The coloured figure laid on an RGB picture, or put into an empty RGBA one."""
    layout, (corner, end) = plan.brief.layout, plan.window.box
    matte, box = cv2.GaussianBlur(np.uint8(255) * (layout.labels > 0), (5, 5), 0.9), tuple((end - corner).tolist())
    figure = Image.fromarray(np.dstack([image, matte])).resize(box, Image.Resampling.LANCZOS)
    if background.mode == "RGB":
        cast_shadow(background, _feet(layout, plan.window), layout.scale / plan.window.zoom[1])
    background.paste(figure, corner.tolist(), figure if background.mode == "RGB" else None)
    parsing = plan.window.paste_classes(layout.labels, plan.size)
    return Result(
        background, {0: np.uint8(255) * (parsing > 0)}, np.zeros(parsing.shape, bool), plan.notes, parameters, parsing
    )


def generate(
    moe: HumanMoE, plan: Plan, experts: Collection[Component], inpainter: Inpainter | None, background: Image.Image
) -> Result:
    parameters = {"job": "generate", "prompt": plan.prompt, "seed": plan.brief.seed}
    parameters |= {"size": "{}x{}".format(*plan.size), "experts": ",".join(experts) or "none"}
    return staged(plan, draw(moe, plan.brief, plan.cloths, experts, inpainter), background, parameters)
