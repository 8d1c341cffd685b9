"""Read a prompt: who it shows, and what it says of each garment."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from torch import Tensor

from manikin.core.errors import InputError
from manikin.core.parsing import Label
from manikin.humanmoe.text import minilm
from manikin.imaging.colours import NAMED, from_hex
from manikin.jobs import vocabulary as words
from manikin.jobs.vocabulary import Changes, Noun

MAX_PROMPT = 2000
_COLOURS = {name.replace("-", " "): code for name, code in NAMED.items()}
_TONES = {Label.HAIR: words.HAIR_COLOURS, Label.SKIN: words.SKIN_TONES}
_MODIFIERS = {
    *_COLOURS,
    *words.SHADES,
    *words.FABRICS,
    *words.CUTS,
    *words.BUILDS,
    *words.HAIR_COLOURS,
    *words.SKIN_TONES,
}
_KNOWN = _MODIFIERS | {*words.NOUNS, *words.PEOPLE, *words.POSES, *words.LACKING, *words.BEARDS, *words.NEGATIONS}
_KNOWN |= {*words.AFTERWORDS, *words.BREAKS, *words.FILLERS}
_GUESSABLE = (*words.NOUNS, *_COLOURS, *words.FABRICS)
_ALIKE = 0.68  # the cosine from which an unknown word is taken for a known one


@dataclass
class Look:
    """What a prompt says of one class."""

    noun: Noun
    colours: list[np.ndarray] = field(default_factory=list)
    """CIELAB: the ground, and then the pattern's."""
    fabric: str | None = None
    cut: Changes = field(default_factory=dict)
    said: list[str] = field(default_factory=list)
    """The words that describe it."""

    def describe(self, modifiers: list[str]) -> list[str]:
        """Take in the words that apply, and return the rest."""
        label, unused, shade = self.noun.label, [], None
        tones = _TONES.get(label, {})
        for word, following in zip(modifiers, [*modifiers[1:], ""], strict=False):
            cuts = [cut for labels, cut in words.CUTS.get(word, {}).items() if label in labels]
            fabric = words.FABRICS.get(word)
            if word in words.SHADES and (following in tones or following in _COLOURS):
                shade = word
            elif code := tones.get(word) or (word if word[0] == "#" else _COLOURS.get(word)):
                self.colours.append(_shaded(from_hex(code), shade))
                shade = None
            elif words.SHADES.get(word):
                self.colours.append(
                    _shaded(from_hex(NAMED["blue" if "denim" in (self.noun.fabric, following) else "grey"]), word)
                )
            elif cuts:
                self.cut |= cuts[0]
            elif fabric and label != Label.SKIN and (fabric in words.HAIR_FABRICS) == (label == Label.HAIR):
                self.fabric = fabric
            else:
                unused.append(word)
        self.said += [word for word in modifiers if word not in unused]
        return unused


def _shaded(colour: np.ndarray, shade: str | None) -> np.ndarray:
    if shade is None:
        return colour
    light, vividness = {-1: (0.6 * colour[0], 0.75), 0: (colour[0] + 4, 1.25), 1: (0.45 * colour[0] + 52, 0.55)}[
        words.SHADES[shade]
    ]
    return np.array([min(light, 96), *colour[1:] * vividness], np.float32)


@dataclass
class Wish:
    looks: dict[Label, Look] = field(default_factory=dict)
    loose: list[str] = field(default_factory=list)
    """Words of description that belong to no noun."""
    person: str = ""
    bearded: bool = False
    build: dict[str, float] = field(default_factory=dict)
    pose: str | None = None
    lacking: set[Label] = field(default_factory=set)
    unused: list[str] = field(default_factory=list)
    guessed: dict[str, str] = field(default_factory=dict)

    def look(self, noun: Noun) -> Look:
        return self.looks.setdefault(noun.label, Look(noun))

    def notes(self) -> Iterator[str]:
        for word, known in self.guessed.items():
            yield f"Took '{word}' to mean {known}."
        if unused := dict.fromkeys(self.unused + self.loose):
            yield f"These words had no effect: {', '.join(unused)}."


@cache
def _meanings() -> Tensor:
    return minilm().embed(_GUESSABLE)


def _terms(prompt: str, wish: Wish) -> Iterator[str]:
    """The longest known run of words at each place, or the known word that is most like an unknown one."""
    tokens = re.findall(r"#[0-9a-f]{6}\b|[^\W_]+(?:'\w+)?|[,.;]", prompt.casefold())
    for banned, reason in ((words.UNDRESSED, "dressed people"), (words.MINORS, "adults")):
        if found := banned.intersection(tokens):
            raise InputError(f"Manikin draws only {reason}. Leave '{min(found)}' out of the prompt.")
    while tokens:
        count = next((n for n in (3, 2) if " ".join(tokens[:n]) in _KNOWN), 1)
        term, tokens = " ".join(tokens[:count]), tokens[count:]
        if term in _KNOWN or term[0] == "#":
            yield term
            continue
        likeness, nearest = (_meanings() @ minilm().embed([term])[0]).max(0)
        if likeness >= _ALIKE:
            yield wish.guessed.setdefault(term, _GUESSABLE[nearest])
        else:
            wish.unused.append(term)


def _describe_person(wish: Wish, modifiers: list[str]) -> None:
    for word in modifiers:
        if word in words.BUILDS:
            wish.build |= words.BUILDS[word]
        elif word in words.SKIN_TONES or word in words.HAIR_COLOURS:
            wish.look(words.NOUNS["skin" if word in words.SKIN_TONES else "hair"]).describe([word])
        else:
            wish.unused.append(word)


def read_prompt(prompt: str) -> Wish:
    """Words describe the next noun. After `with` or `in`, those that meet no noun describe the one before."""
    if not isinstance(prompt, str) or len(prompt) > MAX_PROMPT:
        raise InputError(f"A prompt must be text of at most {MAX_PROMPT} characters.")
    wish, last, after, denied = Wish(), None, False, False
    pending: list[str] = []
    terms = [*_terms(prompt, wish), "."]
    for term, following in zip(terms, [*terms[1:], ""], strict=True):
        # In `a turtleneck sweater` or `a polo dress`, the last noun is the garment.
        if (noun := words.NOUNS.get(term)) and following in words.NOUNS and _compound(term, following):
            wish.look(words.NOUNS[following]).cut |= {k: v for k, v in noun.cut.items() if k in ("neck", "sleeve")}
        elif noun and denied:
            wish.lacking.add(noun.label)
            pending, denied = [], False
        elif noun:
            if noun.label in wish.looks and wish.looks[noun.label].noun not in (noun, words.NOUNS["hair"]):
                wish.unused += [*pending, term]  # a class has one garment
            else:
                wish.unused += (last := wish.look(noun)).describe(pending)
            pending, after = [], False
        elif term in words.PEOPLE:
            wish.person = wish.person or words.PEOPLE[term]
            _describe_person(wish, pending)
            pending, last = [], None
        elif term in _MODIFIERS or term[0] == "#":
            (wish.unused if denied and following not in (*words.NOUNS, *_MODIFIERS) else pending).append(term)
        elif term in words.POSES:
            wish.pose = words.POSES[term]
        elif term in words.LACKING:
            wish.lacking.add(words.LACKING[term])
        elif term in words.BEARDS:
            wish.bearded, wish.unused, pending = not denied, wish.unused + pending, []
        elif term not in words.FILLERS:
            listing = term in ("and", ",") and not (after and last) and following in _MODIFIERS
            if pending and not listing:
                (wish.unused if last else wish.loose).extend(last.describe(pending) if last else pending)
                pending = []
            denied = term in words.NEGATIONS or (denied and term in ("a", "an", "the"))
            after |= term in words.AFTERWORDS
    return wish


def _compound(first: str, second: str) -> bool:
    garments = Label.TOP, Label.OUTER, Label.DRESS
    return words.NOUNS[first].label in garments and words.NOUNS[second].label in garments
