"""Complete what a prompt leaves open: the rest of the outfit, each class's cloth, and the phrases for the models."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from manikin.body.attire import Attire, Cut
from manikin.core.errors import InputError
from manikin.core.parsing import BOTTOMS, CLOTH, TOPS, Label
from manikin.core.phrase import Phrase
from manikin.imaging.colours import NAMED, basic_name, from_hex
from manikin.imaging.patterns import Cloth
from manikin.jobs.looks import Look, shaded
from manikin.jobs.prompts import Wish
from manikin.jobs.vocabulary import HAIR_COLOURS, NOUNS, PRINTS, SKIN_TONES, Changes

_USUAL = {  # the colours to choose from, when none is asked for
    Label.TOP: ("white", "cream", "grey", "black", "sky blue", "navy"),
    Label.OUTER: ("navy", "camel", "charcoal", "olive"),
    Label.DRESS: ("navy", "burgundy", "teal", "black"),
    Label.PANTS: ("charcoal", "navy", "khaki", "black"),
    Label.FOOTWEAR: ("black", "chocolate", "black", "brown"),
    Label.BAG: ("brown", "black"),
    Label.NECKWEAR: ("grey", "wine"),
    Label.NECKLACE: ("gold",),
    Label.RING: ("gold",),
    Label.EARRINGS: ("gold",),
    Label.TIE: ("wine", "navy"),
}
_MAN = {"masculine": 1.1, "weight": -0.1, "hips": -0.25, "shoulders": -0.25, "muscle": -0.25}
_MAN |= {"head": 0.35, "neck_length": -0.5, "shoe": -0.4}
_WOMAN = _MAN | {"masculine": -0.5, "weight": -0.2, "shoulders": -0.65, "chest_width": -0.2, "shoe": -0.7}
_WOMAN |= {"waist_width": -0.3}
FABRIC_COLOURS = {"denim": "#41608c", "leopard": "#bf9560", "camouflage": "#62683f"}
_NOUN_OF = {noun.label: noun for noun in reversed(NOUNS.values())} | {Label.TOP: NOUNS["top"]}


def is_man(wish: Wish, rng: np.random.Generator) -> bool:
    skirted = Label.DRESS in wish.looks or Label.SKIRT in wish.looks
    return wish.person == "man" or (not wish.person and (wish.bearded or (not skirted and rng.random() < 0.4)))


def tailor(wish: Wish, man: bool, rng: np.random.Generator) -> Attire:
    """The outfit. What the prompt leaves bare is dressed, and added to the wish."""
    looks = wish.looks
    if suit := next((look for look in looks.values() if look.noun.caption == "suit"), None):
        suit.colours = suit.colours or [from_hex(NAMED[rng.choice(["navy", "charcoal"])])]
        if not set(looks) & set(BOTTOMS):
            looks[Label.PANTS] = replace(suit, noun=NOUNS["trousers"], cut={})
        looks.setdefault(Label.TOP, Look(NOUNS["shirt"], [from_hex(NAMED["white"])]))
    needed = {(Label.TOP, Label.DRESS, Label.ROMPERS): ("t shirt", "shirt", "sweater"), BOTTOMS: ("jeans", "trousers")}
    for labels, nouns in needed.items():
        if not set(looks) & set(labels):
            if wish.lacking & set(labels) >= {labels[0]}:
                raise InputError(
                    "Manikin draws only dressed people. Name another garment in place of the one left out."
                )
            wish.look(NOUNS[rng.choice(nouns)])
    for noun in (NOUNS["shoes"], NOUNS["hair"]):
        if noun.label not in wish.lacking:
            wish.look(noun)
    hair: Changes = {"hem": 0.7, "flare": 0.25} if man else {"hem": rng.choice([0.36, 0.41, 0.54]), "flare": 0.3}
    cuts: dict[Label, Cut] = {
        label: Cut(**(hair if label == Label.HAIR else {}) | look.noun.cut | look.cut)
        for label, look in looks.items()
        if label not in (Label.SKIN, Label.BAG)
    }
    if Label.SKIRT in cuts and Label.TOP in cuts and "hem" not in looks[Label.TOP].cut:
        cuts[Label.TOP] = replace(cuts[Label.TOP], hem=max(cuts[Label.TOP].hem, cuts[Label.SKIRT].waist - 0.03))
    if Label.BELT in cuts:
        waist = next((cuts[label].waist for label in (Label.SKIRT, Label.PANTS) if label in cuts), 0.21)
        cuts[Label.BELT] = Cut(waist=waist)
        if Label.TOP in cuts:
            cuts[Label.TOP] = replace(cuts[Label.TOP], hem=max(cuts[Label.TOP].hem, waist - 0.01))
    if Label.TIE in cuts and Label.TOP in cuts:
        cuts[Label.TOP] = replace(cuts[Label.TOP], neck=-0.035, pointed=False)
    build = _MAN if man else _WOMAN
    build = build | {name: rng.normal(build[name], 0.12) for name in ("hips", "shoulders", "muscle")}
    return Attire(cuts, build | wish.build)


def dress_loosely(wish: Wish) -> None:
    """In `a woman in red`, the words that belong to no noun describe the main garment."""
    if wish.loose:
        worn = next((wish.looks[label] for label in (Label.DRESS, Label.TOP) if label in wish.looks), None)
        wish.loose = (worn or wish.look(NOUNS["shirt"])).describe(wish.loose)


def fit_to_map(wish: Wish, present: Collection[Label]) -> None:
    """Give what is said of a garment that the map lacks to its nearest kin there, such as a top's to a dress."""
    for kin in (TOPS, BOTTOMS):
        absent = (label for label in kin if label in wish.looks and label not in present)
        for label, other in zip(
            absent, [label for label in kin if label in present and label not in wish.looks], strict=False
        ):
            wish.looks[other] = replace(wish.looks.pop(label), noun=_NOUN_OF[other])
    if wish.loose and (worn := [label for label in CLOTH if label in present]):
        wish.loose = wish.look(_NOUN_OF[worn[0]]).describe(wish.loose)


def stand_in(present: Collection[Label], man: bool) -> Attire:
    """Usual clothes of the classes that a map has."""
    cuts = {label: Cut(**_NOUN_OF[label].cut) for label in present if label in CLOTH}
    return Attire(cuts, {"masculine": 1.2 if man else -0.5})


def look_of(wish: Wish, label: Label) -> Look:
    return wish.looks.get(label) or Look(
        _NOUN_OF.get(label, replace(NOUNS["top"], label=label, caption=label.name.lower()))
    )


def cloth_of(look: Look, rng: np.random.Generator) -> Cloth:
    label, fabric = look.noun.label, look.fabric or look.noun.fabric
    if label == Label.SKIN:
        choices = sorted(set(SKIN_TONES.values()))
    elif label == Label.HAIR:
        choices = [HAIR_COLOURS[name] for name in ("black", "black", "brown", "brown", "blonde", "red")]
    elif look.noun.caption == "sneakers":
        choices = [NAMED[name] for name in ("white", "white", "grey")]
    else:
        choices = [NAMED[name] for name in _USUAL.get(label, ("black", "charcoal"))]
    usual = from_hex(FABRIC_COLOURS.get(fabric) or rng.choice(choices))
    colour, accent = (*look.colours, None)[:2] if look.colours else (shaded(usual, look.shade, label), None)
    assert colour is not None
    if fabric == "denim" and look.colours:  # its white weft dulls any dye, and indigo most
        colour = colour * np.array([1, 0.25, 0.6] if basic_name(colour) == "blue" else [1, 0.78, 0.78], np.float32)
    return Cloth(colour, "striped" if accent is not None and fabric == "plain" else fabric, accent)


def cloths_for(wish: Wish, labels: Collection[Label], seed: int) -> dict[Label, Cloth]:
    """Each class draws from a stream of its own, so a change to one garment leaves the others as they were."""
    cloths = {
        label: cloth_of(look_of(wish, label), np.random.default_rng([seed, label])) for label in {*labels, Label.SKIN}
    }
    if Label.HAIR in cloths and cloths[Label.SKIN].colour[0] < 50 and not look_of(wish, Label.HAIR).colours:
        cloths[Label.HAIR] = Cloth(from_hex(HAIR_COLOURS["black"]))
    if look_of(wish, Label.EYEGLASS).noun.caption == "glasses":
        cloths[Label.EYEGLASS] = Cloth(cloths[Label.SKIN].colour * np.array([0.72, 0.7, 0.7], np.float32))
    return cloths | {Label.FACE: cloths[Label.SKIN]}


def bearded(cloths: dict[Label, Cloth]) -> Cloth:
    """The face, with a beard a little darker than the hair."""
    hair = cloths[Label.HAIR].colour if Label.HAIR in cloths else from_hex(HAIR_COLOURS["black"])
    return Cloth(cloths[Label.SKIN].colour, "bearded", hair * np.array([0.6, 1, 0.8], np.float32))


def phrase_for(look: Look, cloth: Cloth, guided: bool) -> Phrase:
    """As the training captions have it. A guided model draws plain cloth, and the print is laid on afterwards."""
    label, fabric = look.noun.label, cloth.pattern
    if label == Label.HAIR:
        fabric = "straight" if fabric == "plain" else fabric
    elif label not in CLOTH:
        fabric = ""
    elif guided and fabric in PRINTS:
        fabric = "plain"
    return Phrase(label, f"{fabric} {look.noun.caption}".strip(), basic_name(cloth.colour))


def phrases_for(wish: Wish, cloths: dict[Label, Cloth], who: str, guided: bool) -> list[Phrase]:
    """`who` is `man`, `woman` or `person`."""
    words = "smiling " * wish.smiling + who + " with a beard" * (wish.bearded and who == "man")
    person = Phrase(Label.FACE, words)
    worn = sorted(set(cloths) - {Label.FACE, Label.SKIN})
    return [person, *(phrase_for(look_of(wish, label), cloths[label], guided) for label in worn)]
