"""Split a prompt into the vocabulary's terms."""

import re
from functools import cache

from torch import Tensor

from manikin.core.errors import InputError
from manikin.humanmoe.text import minilm
from manikin.jobs import vocabulary as words

MAX_PROMPT = 2000
MODIFIERS = {*words.COLOURS, *words.SHADES, *words.FABRICS, *words.CUTS, *words.BUILDS}
MODIFIERS |= {*words.HAIR_COLOURS, *words.SKIN_TONES}
KNOWN = MODIFIERS | {*words.NOUNS, *words.PEOPLE, *words.POSES, *words.LACKING, *words.BEARDS, *words.NEGATIONS}
KNOWN |= {*words.SMILES, *words.AFTERWORDS, *words.BREAKS, *words.FILLERS}
_GUESSABLE = (*words.NOUNS, *words.COLOURS, *words.FABRICS)
_ALIKE = 0.68  # the cosine from which an unknown word is taken for a known one


@cache
def _meanings() -> Tensor:
    return minilm().embed(_GUESSABLE)


def _guess(term: str, following: str) -> str | None:
    if term in KNOWN or term in words.UNGUESSED or term[0] == "#":
        return None
    likeness, nearest = (_meanings() @ minilm().embed([term])[0]).max(0)
    known = _GUESSABLE[nearest]
    return known if likeness >= _ALIKE and not (known in words.NOUNS and following in words.NOUNS) else None


def split_terms(prompt: str) -> tuple[list[str], dict[str, str]]:
    """The longest known run of words at each place; and which unknown words were replaced by a known one."""
    if not isinstance(prompt, str) or len(prompt) > MAX_PROMPT:
        raise InputError(f"A prompt must be text of at most {MAX_PROMPT} characters.")
    text = re.sub(r"['\u2019]s\b", "", prompt.casefold())
    for harmless, meaning in words.HARMLESS.items():
        text = re.sub(harmless, meaning, text)
    tokens, terms = re.findall(r"#[0-9a-f]{6}\b|[^\W_]+|[,.;]", text), []
    for banned, reason in ((words.UNDRESSED, "dressed people"), (words.MINORS, "adults")):
        if found := set(banned).intersection(tokens):
            raise InputError(f"Manikin draws only {reason}. Leave '{min(found)}' out of the prompt.")
    while tokens:
        count = next((n for n in (4, 3, 2) if (run := " ".join(tokens[:n])) in KNOWN or run in words.UNGUESSED), 1)
        terms.append(" ".join(tokens[:count]))
        tokens = tokens[count:]
    guesses = [_guess(term, following) for term, following in zip(terms, [*terms[1:], ""], strict=False)]
    pairs = list(zip(terms, guesses, strict=True))
    return [guess or term for term, guess in pairs], {term: guess for term, guess in pairs if guess}
