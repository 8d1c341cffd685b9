"""Errors whose message says what was wrong, with which input, and what to do."""


class ManikinError(Exception):
    """The base of every error that Manikin raises on purpose."""


class InputError(ManikinError):
    """A file or an option cannot be used."""


class NoPersonError(InputError):
    """A photo or a pose file holds nobody."""


class OffCanvasError(InputError):
    def __init__(self) -> None:
        super().__init__("The pose lies outside its canvas. Check the file's canvas size, or choose a framing.")


class WeightsError(ManikinError):
    """Weights are missing, damaged or of an unknown format."""
