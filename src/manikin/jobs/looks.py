"""What a prompt says of one class."""

from dataclasses import dataclass, field

import numpy as np

from manikin.core.parsing import Label
from manikin.imaging.colours import BASIC, from_hex, to_lab, to_rgb
from manikin.jobs import vocabulary as words
from manikin.jobs.vocabulary import Changes, Noun

_TONES = {Label.HAIR: words.HAIR_COLOURS, Label.SKIN: words.SKIN_TONES}


def shaded(colour: np.ndarray, shade: str | None, label: Label) -> np.ndarray:
    if shade is None:
        return colour
    way = words.SHADES[shade]
    if label in _TONES:
        return np.array([np.clip(colour[0] + 14 * way, 10, 86), *colour[1:]], np.float32)
    if way > 0:  # in CIELAB, a paler blue would turn violet
        return to_lab(0.45 * to_rgb(colour) + 0.55 * np.array([222, 232, 236]))
    return (colour * ((0.6, 0.75, 0.75) if way else (1.05, 1.25, 1.25))).clip(max=(96, 127, 127)).astype(np.float32)


@dataclass
class Look:
    noun: Noun
    colours: list[np.ndarray] = field(default_factory=list)
    """CIELAB: the ground, and then the pattern's."""
    shade: str | None = None
    """Such as `darker`, of whatever colour it would otherwise have."""
    fabric: str | None = None
    cut: Changes = field(default_factory=dict)
    said: list[str] = field(default_factory=list)
    """The words that describe it."""

    def _code(self, word: str) -> str | None:
        return _TONES.get(self.noun.label, {}).get(word) or (word if word[:1] == "#" else words.COLOURS.get(word))

    def _named(self, run: list[str], patterned: bool) -> list[np.ndarray]:
        """Words side by side name one colour, as `dark emerald green` does; but `red white striped` has two."""
        shade = run[0] if run[0] in words.SHADES and len(run) > 1 else None
        names = [word for word in run[shade is not None :] if self._code(word)]
        names = [name for name in names if name not in BASIC][:1] or names
        colours = [shaded(from_hex(self._code(name) or ""), shade, self.noun.label) for name in names]
        return colours if patterned or not colours else [np.mean(colours, 0)]

    def describe(self, modifiers: list[str]) -> list[str]:
        """Take in the words that apply, and return the rest. `and` parts one colour from the next."""
        label, run = self.noun.label, []
        unused: list[str] = []
        patterned = any(words.FABRICS.get(word) in words.PRINTS for word in modifiers)
        for word, following in zip(modifiers, [*modifiers[1:], ""], strict=False):
            cuts = [cut for labels, cut in words.CUTS.get(word, {}).items() if label in labels]
            fabric = words.FABRICS.get(word)
            if self._code(word) or word in words.SHADES:
                run.append(word)
                if not self._code(following):
                    named, room = self._named(run, patterned), (1 if label in _TONES else 2) - len(self.colours)
                    self.colours += named[:room]
                    self.shade = self.shade if named else word
                    unused += run * (len(named) > room)
                    run = []
            elif cuts:
                self.cut |= cuts[0]
            elif fabric and label != Label.SKIN and (fabric in words.HAIR_FABRICS) == (label == Label.HAIR):
                self.fabric = fabric
            elif word != "and":
                unused.append(word)
        if self.colours and self.shade:
            unused, self.shade = [*unused, self.shade], None
        self.said += [word for word in modifiers if word not in unused]
        return unused

    def undyed(self) -> None:
        """Forget its colours and fabric, which were the old ones, as in `change the white shirt to red`."""
        self.colours, self.shade, self.fabric, self.said = [], None, None, []
