"""The commands that train, score and time the models."""

import json
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from manikin.apps.options import Data, Device, OptionalOut, Out, Weights
from manikin.core.files import write_atomically

Source = Literal["masked", "unmasked", "studio", "skirts", "synthetic", "nobody"]
Protocol = Literal["parsing", "joints", "shifted", "pairs"]


def _json_name(_: object, path: Path | None) -> None:
    if path and path.suffix != ".json":
        raise ValueError("End the name in .json.")


JsonOut = Annotated[OptionalOut, Parameter(validator=_json_name)]


def _report(scores: dict[str, dict[str, float]], out: Path | None) -> None:
    for title, values in scores.items():
        print(title)
        for name, value in values.items():
            print(f"  {name:26}{value:.4g}")
    if out:
        plain = {title: {name: float(value) for name, value in values.items()} for title, values in scores.items()}
        write_atomically(out, json.dumps(plain, indent=2).encode() + b"\n")


def prepare(
    *,
    data: Data,
    out: Out,
    count: int = 6000,
    seed: int = 0,
    teacher: str | None = None,
    only: Source | None = None,
    device: Device = "auto",
) -> None:
    """Prepare perception's training data, about 1.1 MB a crop.

    Args:
        out: The folder to add to.
        count: How many crops to add.
        seed: Runs with different seeds add up.
        teacher: Weights that label what the real photos lack: a folder, or `shipped`.
        only: One kind of crop, in place of the usual mix.
    """
    from manikin.core.devices import pick_device
    from manikin.data.prepare import prepare_perception
    from manikin.jobs.manikin import Manikin

    labeller = Manikin.from_pretrained(None if teacher == "shipped" else teacher, device=device) if teacher else None
    prepare_perception(data, out, count, seed, pick_device(device), labeller, only)


def train(
    model: Literal["perception", "lifter"],
    /,
    *,
    data: Data,
    out: Out,
    minutes: float | None = None,
    steps: int | None = None,
    start: str | None = None,
    batch: int | None = None,
    learning_rate: float = 2e-3,
    seed: int = 0,
    device: Device = "auto",
) -> None:
    """Train a model. The same command resumes an interrupted run.

    Args:
        data: For perception, the folder that `prepare` filled; for the lifter, the data folder.
        out: The folder for the run, which `--weights` then takes.
        minutes: The run's whole length.
        steps: The same in steps.
        start: Weights to start from: a folder, or `shipped`. By default, random ones.
        batch: Examples in a step. By default, what the shipped weights had.
    """
    from manikin.training.recipes import RECIPES

    RECIPES[model].train(
        data, out, start, batch, minutes=minutes, steps=steps, learning_rate=learning_rate, seed=seed, device=device
    )


def evaluate(
    protocols: Annotated[list[Protocol] | None, Parameter(negative=())] = None,
    /,
    *,
    data: Data,
    out: JsonOut = None,
    sheets: Path | None = None,
    device: Device = "auto",
    weights: Weights = None,
) -> None:
    """Score Manikin on the validation photos.

    Args:
        protocols: Which to run; all by default.
        out: A JSON file for the scores.
        sheets: A folder for contact sheets of 12 street photos and 8 studio outfits, in 6 poses each.
    """
    from manikin.evaluation.protocols import PROTOCOLS, Evaluation
    from manikin.evaluation.sheets import write_sheets
    from manikin.jobs.manikin import Manikin

    evaluation = Evaluation(Manikin.from_pretrained(weights, device=device), data)
    _report({name: PROTOCOLS[name](evaluation) for name in protocols or PROTOCOLS}, out)
    if sheets:
        write_sheets(evaluation, sheets)


def bench(
    photos: Annotated[list[Path] | None, Parameter(negative=())] = None,
    /,
    *,
    size: str = "512x768",
    out: JsonOut = None,
    device: Device = "auto",
    weights: Weights = None,
) -> None:
    """Time loading, capture and re-posing, and measure the peak memory.

    Args:
        photos: The person to time; by default the three example photos.
        size: WIDTHxHEIGHT of the results.
        out: A JSON file for the figures.
    """
    from manikin import EXAMPLE
    from manikin.evaluation.bench import benchmark

    _report({"bench": benchmark(photos or EXAMPLE, size, weights, device)}, out)
