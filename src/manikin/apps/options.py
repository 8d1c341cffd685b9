"""What the commands share."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from manikin.core.errors import InputError

Out = Annotated[Path, Parameter(name=["--out", "-o"])]
OptionalOut = Annotated[Path | None, Parameter(name=["--out", "-o"])]
Photos = Annotated[list[Path], Parameter(negative=())]
Device = Annotated[str, Parameter(help="auto, cpu, cuda, cuda:N or mps.")]
Weights = Annotated[str | None, Parameter(help="A folder or Hugging Face repository, in place of the shipped weights.")]
Data = Annotated[Path, Parameter(env_var="MANIKIN_DATA", help="The folder with street, studio, wardrobe and mocap.")]


def complain(error: Exception) -> None:
    print(f"error: {error}", file=sys.stderr)


def check_outputs(outputs: list[Path], inputs: Iterable[str | Path | None]) -> None:
    """Refuse to write over an input, or twice to one file."""
    sources = [Path(source) for source in inputs if source and Path(source).is_file()]
    for number, path in enumerate(outputs):
        if path.exists() and any(map(path.samefile, sources)):
            raise InputError(f"{path} is one of the inputs. Choose another name for the output.")
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give a file name for the output.")
        if path.resolve() in [earlier.resolve() for earlier in outputs[:number]]:
            raise InputError(f"Two outputs would both be {path}. Rename one, or run them separately.")
