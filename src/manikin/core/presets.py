"""The sizes that every paper's networks come in."""

from typing import Literal

PresetName = Literal["paper", "default", "tiny"]
