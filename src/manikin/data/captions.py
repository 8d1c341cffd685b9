"""Model-labelled captions, from a person's classes and tags, measured colours, and SigLIP."""

from collections.abc import Mapping

import numpy as np
from torch import Tensor

from manikin.core.layout import Layout
from manikin.core.parsing import CLOTH, Label
from manikin.core.phrase import Phrase
from manikin.core.pose import Joint
from manikin.core.window import Window
from manikin.data.siglip import FABRICS, SigLIP, region_picture
from manikin.imaging.colours import basic_name, to_lab

NOUNS = {
    Label.TOP: "top", Label.OUTER: "jacket", Label.SKIRT: "skirt", Label.DRESS: "dress", Label.PANTS: "pants",
    Label.LEGGINGS: "leggings", Label.ROMPERS: "romper", Label.HEADWEAR: "hat", Label.EYEGLASS: "glasses",
    Label.NECKWEAR: "scarf", Label.FOOTWEAR: "shoes", Label.BAG: "bag", Label.HAIR: "hair",
}  # fmt: skip
_PEOPLE = {"woman": "a woman", "man": "a man", "man with a beard": "a man with a beard"}
_HAIR = {
    "straight": "a person with straight hair",
    "wavy": "a person with wavy hair",
    "curly": "a person with curly hair",
}
_MOODS = {"": "a serious face", "smiling ": "a smiling face"}
_GLASSES = {" in glasses": "a face with glasses", "": "a face"}  # masks often miss clear ones
_HEAD, _FACE = np.array([[[-0.22, -0.19], [0.22, 0.25]], [[-0.11, -0.12], [0.11, 0.1]]])  # metres from the nose
_LEAST = 0.03  # square metres of cloth that tell its fabric
_LEAD = 0.012  # by which a fabric must beat plain cloth


def _looked_at_again(siglip: SigLIP, face: np.ndarray) -> str:
    """A quick look takes many women for men, and misses most beards."""
    (close,) = siglip.pictures([face], closely=True)
    if siglip.choose(close, _PEOPLE, lead=0.04) == "woman":
        return "woman"
    return siglip.choose(close, {who: _PEOPLE[who] for who in ("man with a beard", "man")}, lead=0.01)


def _person(siglip: SigLIP, picture: np.ndarray, face: Tensor, head: Tensor, skirted: bool, glasses: bool) -> str:
    """Under a hat or sunglasses, a head tells less than a skirt does. `glasses` is whether the map has them."""
    who = siglip.choose(head, _PEOPLE, lead=0.03 * skirted)
    who = siglip.choose(face, _MOODS, lead=0.002) + (who if who == "woman" else _looked_at_again(siglip, picture))
    return who if glasses else who + siglip.choose(face, _GLASSES, lead=0.016)


def caption(siglip: SigLIP, image: np.ndarray, layout: Layout, tags: Mapping[int, str]) -> list[Phrase]:
    """`tags` holds a noun for any class that has a better one than its own name."""
    areas, pose = np.bincount(layout.labels.ravel(), minlength=len(Label)) / layout.scale**2, layout.pose
    words = {label: tags.get(label, noun) for label, noun in NOUNS.items() if areas[label] > 0.001}
    cloth = [label for label in words if label in CLOTH and areas[label] > _LEAST]
    pictures = [region_picture(image, layout.labels == label) for label in cloth]
    if headed := areas[Label.FACE] > 0.004 and pose.known[Joint.NOSE]:
        boxes = (pose.points[Joint.NOSE] + layout.scale * box for box in (_FACE, _HEAD))
        pictures += [Window(box, (siglip.side,) * 2).cut(image, 255) for box in boxes]
    features = siglip.pictures(pictures or [image])
    for label, feature in zip(cloth, features, strict=False):
        fabric = siglip.choose(feature, FABRICS, "pants" if label == Label.PANTS else NOUNS[label], _LEAD)
        words[label] = f"{'denim' if words[label] == 'jeans' else fabric} {words[label]}"
    if headed and Label.HAIR in words:
        words[Label.HAIR] = f"{siglip.choose(features[-1], _HAIR)} hair"
    colours = {label: basic_name(to_lab(np.median(image[layout.labels == label], 0))) for label in words}
    skirted, glasses = Label.DRESS in tags or Label.SKIRT in tags, Label.EYEGLASS in words
    phrases = [Phrase(label, text, colours[label]) for label, text in words.items()]
    if headed:
        person = _person(siglip, pictures[-2], features[-2], features[-1], skirted, glasses)
        phrases.insert(0, Phrase(Label.FACE, person))
    return phrases
