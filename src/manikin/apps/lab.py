"""The commands that train, score and time the models."""

import json
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

from manikin.apps.options import Data, Device, OptionalOut, Out, Weights
from manikin.core.errors import InputError
from manikin.core.files import write_atomically
from manikin.umfuse.config import PRESETS, BackboneName, FusionName, PresetName, StageName

Source = Literal["masked", "unmasked", "studio", "skirts", "synthetic", "nobody", "street", "unpaired"]
Protocol = Literal["parsing", "joints", "shifted", "pairs", "views", "mix"]
_USUAL: list[Protocol] = ["parsing", "joints", "shifted", "pairs"]


def _json_name(_: object, path: Path | None) -> None:
    if path and path.suffix != ".json":
        raise ValueError("End the name in .json.")


JsonOut = Annotated[OptionalOut, Parameter(validator=_json_name)]


def _report(scores: dict[str, dict[str, float]], out: Path | None) -> None:
    for title, values in scores.items():
        print(title)
        for name, value in values.items():
            print(f"  {name:36}{value:.4g}")
    if out:
        plain = {title: {name: float(value) for name, value in values.items()} for title, values in scores.items()}
        write_atomically(out, json.dumps(plain, indent=2).encode() + b"\n")


def prepare(
    model: Literal["perception", "umfuse"] = "perception",
    /,
    *,
    data: Data,
    out: Out,
    count: int = 6000,
    seed: int = 0,
    teacher: str | None = None,
    only: Source | None = None,
    preset: PresetName = "default",
    device: Device = "auto",
) -> None:
    """Prepare training data: perception's crops (1.1 MB each), or the tuples for umfuse and mix (3 MB each).

    Args:
        out: The folder to add to.
        count: How many crops or tuples to add.
        seed: Runs with different seeds add up.
        teacher: Weights that label what the real photos lack: a folder, or `shipped`. Tuples always have one.
        only: One kind of crop or tuple, in place of the usual mix.
        preset: The one that the tuples are for.
    """
    from manikin.core.devices import pick_device
    from manikin.data.prepare import prepare_perception
    from manikin.data.prepare_tuples import prepare_tuples
    from manikin.jobs.manikin import Manikin

    labeller = Manikin.from_pretrained(None if teacher == "shipped" else teacher, device=device)
    if model == "umfuse":
        prepare_tuples(data, out, count, seed, labeller, PRESETS[preset], only)
    else:
        prepare_perception(data, out, count, seed, pick_device(device), labeller if teacher else None, only)


def train(
    model: Literal["perception", "lifter", "umfuse", "mix"],
    /,
    *,
    data: Data,
    out: Out,
    minutes: float | None = None,
    steps: int | None = None,
    start: str | None = None,
    batch: int | None = None,
    learning_rate: float | None = None,
    stage: StageName | None = None,
    preset: PresetName | None = None,
    backbone: BackboneName | None = None,
    fusion: FusionName | None = None,
    seed: int = 0,
    device: Device = "auto",
) -> None:
    """Train a model. The same command resumes an interrupted run.

    Args:
        data: The folder that `prepare` filled; for the lifter, the data folder.
        out: The folder for the run, which `--weights` then takes.
        minutes: The run's whole length.
        steps: The same in steps.
        start: Weights to start from: a folder, or `shipped`. By default, random ones.
        batch: Examples in a step. By default, what the shipped weights had.
        stage: For umfuse and mix; by default joint. docs/training.md has their order.
        preset: Their size, when they start from random weights.
        backbone: Their single-view network. One that the starting weights lack starts at random.
        fusion: Their fusion module, likewise.
    """
    from manikin.training import recipes

    variant = recipes.Variant(stage=stage, preset=preset, backbone=backbone, fusion=fusion)
    lengths = {"minutes": minutes, "steps": steps, "batch": batch}
    recipes.train(model, data, out, start, variant, **lengths, learning_rate=learning_rate, seed=seed, device=device)


def evaluate(
    protocols: Annotated[list[Protocol] | None, Parameter(negative=())] = None,
    /,
    *,
    data: Data,
    out: JsonOut = None,
    sheets: Path | None = None,
    tuples: Annotated[int, Parameter(validator=validators.Number(gte=2))] = 300,
    rival: Annotated[list[Path] | None, Parameter(negative=())] = None,
    device: Device = "auto",
    weights: Weights = None,
) -> None:
    """Score Manikin on the validation photos.

    Args:
        protocols: Which to run; by default all but views and mix, which are slow.
        out: A JSON file for the scores.
        sheets: A folder for contact sheets of 12 street photos and 8 studio outfits, in 6 poses each; and 24 mixes.
        tuples: How many synthetic tuples views scores.
        rival: A folder of other weights, which views scores on the same tuples. May repeat.
    """
    from manikin.evaluation.protocols import PROTOCOLS, Evaluation
    from manikin.evaluation.sheets import write_sheets
    from manikin.jobs.manikin import Manikin
    from manikin.umfuse.model import UMFuse

    manikin, rivals = Manikin.from_pretrained(weights, device=device), {}
    for folder in rival or ():
        if not (folder / UMFuse.name).is_dir():
            raise InputError(f"The rival {folder} holds no folder named {UMFuse.name}.")
        rivals[str(folder)] = UMFuse.load(folder).to(manikin.reader.device)
    evaluation = Evaluation(manikin, data, tuples, rivals)
    _report({name: PROTOCOLS[name](evaluation) for name in protocols or _USUAL}, out)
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
