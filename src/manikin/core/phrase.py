"""Text about one region of a person."""

from dataclasses import dataclass

from manikin.core.parsing import Label


@dataclass(frozen=True)
class Phrase:
    label: Label
    words: str
    """All but the colour, such as `striped shirt`."""
    colour: str = ""

    def __str__(self) -> str:
        return f"{self.colour} {self.words}".strip()
