"""Read a prompt: who it shows, and what it says of each garment."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from manikin.core.parsing import CLOTH, TOPS, Label
from manikin.jobs import vocabulary as words
from manikin.jobs.looks import Look
from manikin.jobs.terms import KNOWN, MODIFIERS, split_terms
from manikin.jobs.vocabulary import NOUNS, Noun

_BODY = (Label.HAIR, Label.SKIN)


@dataclass
class Wish:
    looks: dict[Label, Look] = field(default_factory=dict)
    loose: list[str] = field(default_factory=list)
    """Words of description that belong to no noun."""
    person: str = ""
    bearded: bool = False
    smiling: bool = False
    build: dict[str, float] = field(default_factory=dict)
    pose: str | None = None
    lacking: set[Label] = field(default_factory=set)
    unused: list[str] = field(default_factory=list)
    guessed: dict[str, str] = field(default_factory=dict)
    sources: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The words behind `person`, `bearded`, `smiling`, `build`, `pose` and `lacking`."""

    def look(self, noun: Noun) -> Look:
        return self.looks.setdefault(noun.label, Look(noun))

    def disregard(self, *fields: str) -> None:
        self.unused += [word for name in fields for word in self.sources[name]]

    def notes(self) -> Iterator[str]:
        for word, known in self.guessed.items():
            yield f"Took '{word}' to mean {known}."
        for look in self.looks.values():
            if len(look.colours) > 1 and (look.fabric or look.noun.fabric) == "plain":
                yield f"Took the two colours of the {look.noun.caption} to mean stripes."
        if unused := [word for word in dict.fromkeys(self.unused + self.loose) if word != "and"]:
            yield f"These words had no effect: {', '.join(unused)}."


def _describes(term: str) -> bool:
    return term in MODIFIERS or term[:1] == "#"


def _is_colour(term: str) -> bool:
    return term in words.COLOURS or term in words.HAIR_COLOURS or term[:1] == "#"


def _compound(first: str, second: str) -> bool:
    """In `dress shoes` or `top hat`, the last noun is the thing. In `shirt jeans`, a comma was left out."""
    if second not in NOUNS or NOUNS[first].label in _BODY:
        return False
    listed = NOUNS[first].label in CLOTH and NOUNS[second].label in (Label.PANTS, Label.SKIRT, Label.FOOTWEAR)
    return first in ("dress", "suit") or not listed


class _Reader:
    """Words describe the next noun. After `with` or `in`, those that meet no noun describe the one before."""

    def __init__(self, wish: Wish) -> None:
        self.wish, self.after, self.denied, self.covering = wish, False, False, False
        self.pending: list[str] = []
        self.last: Look | None = None

    def _taken(self) -> list[str]:
        pending, self.pending = self.pending, []
        return pending

    def _noun(self, term: str, following: str) -> None:
        wish, noun = self.wish, NOUNS[term]
        if _compound(term, following):
            alike = noun.label in TOPS and NOUNS[following].label in TOPS
            wish.look(NOUNS[following]).cut |= {k: v for k, v in noun.cut.items() if alike and k in ("neck", "sleeve")}
            wish.unused += [term] * (not alike)
            return
        earlier = wish.looks.get(noun.label)
        if self.denied:
            wish.lacking.add(noun.label)
            wish.sources["lacking"].append(f"no {term}")
            self.pending, self.denied = [], following in ("or", "nor")
        elif earlier and noun.label not in _BODY and earlier.noun != noun and not self.covering:
            wish.unused += [*self._taken(), term]  # a class has one garment
        else:
            if earlier and noun.label not in _BODY and earlier.noun != noun:
                wish.unused += [*earlier.said, wish.looks.pop(noun.label).noun.caption]
            self.last = wish.look(noun)
            self.last.noun = self.last.noun if noun == NOUNS["hair"] else noun
            wish.unused += self.last.describe(self._taken())
        self.after = self.covering = False

    def _person(self) -> None:
        for word in self._taken():
            if word in words.BUILDS:
                self.wish.build |= words.BUILDS[word]
                self.wish.sources["build"].append(word)
            elif word in words.SKIN_TONES or word in words.HAIR_COLOURS:
                self.wish.unused += self.wish.look(NOUNS["skin" if word in words.SKIN_TONES else "hair"]).describe(
                    [word]
                )
            else:
                self.wish.unused.append(word)
        self.last = None

    def _link(self, term: str, following: str) -> None:
        if term in ("to", "into") and _describes(following):
            self.pending, self.after = [], True
            if self.last:
                self.last.undyed()
            return
        if term in ("and", ",") and self.pending and _describes(following) and not (self.after and self.last):
            self.pending.append("and")
            return
        if self.pending:
            (self.wish.unused if self.last else self.wish.loose).extend(
                self.last.describe(self._taken()) if self.last else self._taken()
            )
        if term in ("in", "wearing", "wears") and self.last and self.last.noun.label in _BODY:
            self.last = None
        self.denied = term in words.NEGATIONS or (self.denied and term in ("a", "an", "the", "wearing", "or", "nor"))
        self.after |= term in words.AFTERWORDS
        self.covering |= term == "under"

    def read(self, term: str, following: str) -> None:
        wish = self.wish
        if term in NOUNS:
            self._noun(term, following)
        elif term in words.PEOPLE:
            wish.person = wish.person or words.PEOPLE[term]
            wish.sources["person"] += [term] * bool(words.PEOPLE[term])
            self._person()
        elif term in words.HAIRED and following in (*words.BREAKS, *words.AFTERWORDS) and not self.after:
            self.pending.append(term)
            self._person()
        elif _describes(term):
            (wish.unused if self.denied and not (following in NOUNS or _describes(following)) else self.pending).append(
                term
            )
        elif term in words.POSES:
            wish.pose = words.POSES[term]
            wish.sources["pose"].append(term)
        elif term in words.LACKING:
            wish.lacking.add(words.LACKING[term])
            wish.sources["lacking"].append(term)
        elif term in words.BEARDS:
            wish.bearded, self.denied = not self.denied, False
            wish.sources["bearded"] += [term] * wish.bearded
            wish.unused += self._taken() if term == "beard" else []
        elif term in words.SMILES:
            wish.smiling, self.denied = not self.denied, False
            wish.sources["smiling"] += [term] * wish.smiling
        elif term not in KNOWN:
            # It is the noun of the words before it, as in `blue eyes`; but not in `red wedding dress`.
            joined = (
                following in (*NOUNS, *words.PEOPLE)
                or following not in KNOWN
                or (_describes(following) and not (_is_colour(following) and any(map(_is_colour, self.pending))))
            )
            wish.unused += [term] if joined else [*self._taken(), term]
        elif term not in words.FILLERS:
            self._link(term, following)


def read_prompt(prompt: str) -> Wish:
    terms, guessed = split_terms(prompt)
    reader = _Reader(Wish(guessed=guessed))
    for term, following in zip([*terms, "."], [*terms[1:], ".", "."], strict=False):
        reader.read(term, following)
    return reader.wish
