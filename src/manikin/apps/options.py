"""What the commands share."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from manikin.core.errors import InputError

Out = Annotated[Path, Parameter(name=["--out", "-o"])]
OptionalOut = Annotated[Path | None, Parameter(name=["--out", "-o"])]
Photos = Annotated[list[Path], Parameter(negative=())]
Device = Annotated[str, Parameter(help="auto, cpu, cuda, cuda:N or mps.")]
Weights = Annotated[str | None, Parameter(help="A folder or Hugging Face repository, in place of the shipped weights.")]
Data = Annotated[Path, Parameter(env_var="MANIKIN_DATA", help="The folder with street, studio, wardrobe and mocap.")]
Which = Annotated[int, Parameter(help="In a photo of several people: 1 for the largest, 2 for the next, and so on.")]
Labels = Annotated[Literal["manikin", "atr", "lip"], Parameter(help="The classes that the parsing map uses.")]


def complain(error: Exception | str) -> None:
    print(f"error: {error}", file=sys.stderr)


def check_outputs(outputs: list[Path], inputs: Iterable[str | Path | None]) -> None:
    """Refuse to write over an input, or twice to one file."""
    sources, earlier = [Path(source) for source in set(inputs) if source and Path(source).is_file()], set()
    for path in outputs:
        if path.exists() and any(map(path.samefile, sources)):
            raise InputError(f"{path} is one of the inputs. Choose another name for the output.")
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give a file name for the output.")
        if path.resolve() in earlier:
            raise InputError(f"Two outputs would both be {path}. Rename one, or run them separately.")
        earlier.add(path.resolve())
