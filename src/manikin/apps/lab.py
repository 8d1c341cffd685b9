"""The commands that train, score and time the models."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, get_args

from cyclopts import Parameter, validators

from manikin.apps.options import Data, Device, OptionalOut, Out, Weights
from manikin.core.errors import InputError
from manikin.core.files import write_atomically
from manikin.core.presets import PresetName
from manikin.humanmoe.config import Stage
from manikin.umfuse.config import PRESETS, BackboneName, FusionName, StageName

Source = Literal["masked", "unmasked", "studio", "skirts", "synthetic", "nobody", "street", "unpaired"]
Bundled = Literal[
    "parsing", "joints", "shifted", "pairs", "views", "mix", "prompts", "generate", "guidance", "faces", "edit"
]
Paper = Literal["umfuse", "mixmatch", "humanmoe", "guidance"]
Repeated = Parameter(negative=())
_USUAL = ["parsing", "joints", "shifted", "pairs"]


def _json_name(_: object, path: Path | None) -> None:
    if path and path.suffix != ".json":
        raise ValueError("End the name in .json.")


JsonOut = Annotated[OptionalOut, Parameter(validator=_json_name)]


def _report(
    scores: dict[str, dict[str, float]], out: Path | None, published: dict | None = None, **more: object
) -> None:
    for title, values in scores.items():
        print(title)
        paper = (published or {}).get(title, {})
        for name, value in values.items():
            print(f"  {name:44}{value:<12.4g}" + (f"published {paper[name]}" if name in paper else ""))
        if rest := [f"{name} {value}" for name, value in paper.items() if name not in values]:
            print(f"  also published: {', '.join(rest)}")
    if out:
        plain = {title: {name: float(value) for name, value in values.items()} for title, values in scores.items()}
        write_atomically(out, json.dumps(plain | more, indent=2).encode() + b"\n")


def prepare(
    model: Literal["perception", "umfuse", "humanmoe"] = "perception",
    /,
    *,
    data: Data,
    out: Out,
    count: int = 6000,
    seed: Annotated[int, Parameter(validator=validators.Number(gte=0))] = 0,
    teacher: str | None = None,
    only: Source | None = None,
    preset: PresetName = "default",
    device: Device = "auto",
) -> None:
    """Prepare training data: crops for perception, tuples for umfuse and mix, or portraits for humanmoe.

    Args:
        data: The bundled kind of data folder; DeepFashion In-shop or MultiModal; or a folder with one for each outfit.
        out: The folder to add to.
        count: How many to add at most.
        seed: Runs with different seeds add up.
        teacher: Weights that label what the real photos lack: a folder, or `shipped`. Tuples always have one.
        only: One kind of crop or tuple, in place of the usual mix.
        preset: The one that the tuples are for.
    """
    from manikin.core.devices import pick_device
    from manikin.data.layouts import is_bundled, open_catalogue
    from manikin.data.prepare import prepare_perception
    from manikin.data.prepare_own import own_crops, own_portraits, own_tuples
    from manikin.data.prepare_portraits import prepare_portraits
    from manikin.data.prepare_tuples import prepare_tuples
    from manikin.jobs.manikin import Manikin

    labeller = Manikin.from_pretrained(None if teacher == "shipped" else teacher, device=device)
    if not is_bundled(data):
        if only:
            raise InputError(f"{data} has one kind of photo. Leave out --only.")
        own = {
            "perception": own_crops,
            "umfuse": partial(own_tuples, config=PRESETS[preset]),
            "humanmoe": own_portraits,
        }
        own[model](open_catalogue(data), out, count, seed, labeller)  # type: ignore[operator]
    elif model == "humanmoe":
        prepare_portraits(data, out, count, seed, labeller, only)
    elif model == "umfuse":
        prepare_tuples(data, out, count, seed, labeller, PRESETS[preset], only)
    else:
        prepare_perception(data, out, count, seed, pick_device(device), labeller if teacher else None, only)


def train(
    model: Literal["perception", "lifter", "umfuse", "mix", "humanmoe", "face", "editor", "hands", "upper", "lower"],
    /,
    *,
    data: Data,
    out: Out,
    minutes: float | None = None,
    steps: int | None = None,
    start: str | None = None,
    batch: int | None = None,
    learning_rate: float | None = None,
    stage: Literal[StageName, Stage] | None = None,
    preset: PresetName | None = None,
    backbone: BackboneName | None = None,
    fusion: FusionName | None = None,
    dropout: Annotated[float, Parameter(validator=validators.Number(gte=0, lt=1))] = 0,
    workers: int = 0,
    reuse: int = 0,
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
        stage: docs/training.md has each model's stages, and their order.
        preset: The size, when it starts from random weights.
        backbone: For umfuse and mix, the single-view network. One that the starting weights lack starts at random.
        fusion: The fusion module, likewise.
        dropout: For Human-MoE's models, the share of features dropped. It is for runs long enough to overfit.
        workers: Processes that make batches, for a GPU. Not on Windows.
        reuse: Keep this many batches on the device and draw from them, so that steps never wait for the workers.
    """
    from manikin.training import recipes

    variant = recipes.Variant(stage=stage, preset=preset, backbone=backbone, fusion=fusion, dropout=dropout)
    options = {"minutes": minutes, "steps": steps, "batch": batch, "learning_rate": learning_rate, "seed": seed}
    recipes.train(model, data, out, start, variant, **options, workers=workers, reuse=reuse, device=device)


def evaluate(
    protocols: Annotated[list[Literal[Bundled, Paper]] | None, Repeated] = None,
    /,
    *,
    data: Data,
    out: JsonOut = None,
    sheets: Path | None = None,
    tuples: Annotated[int | None, Parameter(validator=validators.Number(gte=2))] = None,
    rival: Annotated[list[Path] | None, Repeated] = None,
    outputs: Path | None = None,
    standard: Annotated[bool, Repeated] = False,
    clip: Annotated[list[str] | None, Repeated] = None,
    device: Device = "auto",
    weights: Weights = None,
) -> None:
    """Score Manikin, or another method, on photos that training has not seen.

    Args:
        protocols: umfuse, mixmatch, humanmoe and guidance redo the papers' tables on your own data. The others need
            the bundled kind of data folder; by default its first four run.
        data: As for `prepare`.
        out: A JSON file for the scores, and how they were taken.
        sheets: A folder for contact sheets, and for the papers' tables, each tuple's id and inputs.
        tuples: How many tuples or photos to score. By default all; 300 for views, and 10,000 for mixmatch.
        rival: A folder of other weights, which views scores on the same tuples. May repeat.
        outputs: A folder of another method's pictures, named by tuple id, to score in place of Manikin's.
        standard: Add the papers' LPIPS and Inception FID, which need manikin[paper].
        clip: A CLIP or SigLIP model on the hub, for the text's score. May repeat, to average several.
    """
    from manikin.data.layouts import is_bundled, open_catalogue
    from manikin.evaluation.judges import Judges
    from manikin.evaluation.papers import Study
    from manikin.evaluation.protocols import METHOD, PROTOCOLS, Evaluation
    from manikin.evaluation.published import PUBLISHED
    from manikin.evaluation.sheets import write_sheets
    from manikin.jobs.manikin import Manikin
    from manikin.umfuse.model import UMFuse

    bundled = is_bundled(data)
    names = protocols or (_USUAL if bundled else ["umfuse"])
    if unfit := [name for name in names if name not in get_args(Bundled if bundled else Paper)]:
        raise InputError(
            f"{unfit[0]} cannot run on {data}. Choose from: {', '.join(get_args(Bundled if bundled else Paper))}."
        )
    if outputs and (bundled or len(names) > 1):
        raise InputError(f"--outputs belongs to one of the papers' tables. Give one of: {', '.join(get_args(Paper))}.")
    manikin, judges, rivals = Manikin.from_pretrained(weights, device=device), Judges(standard, clip or ()), {}
    if not bundled:
        study = Study(manikin, open_catalogue(data), judges, tuples, outputs, sheets)
        scores = {title: row for name in names for title, row in getattr(study, name)().items()}
        published = {title: row for title, row in PUBLISHED.items() if title in scores}
        return _report(scores, out, published, method=study.methods, published_on_deepfashion=published)
    for folder in rival or ():
        if not (folder / UMFuse.name).is_dir():
            raise InputError(f"The rival {folder} holds no folder named {UMFuse.name}.")
        rivals[str(folder)] = UMFuse.load(folder).to(manikin.reader.device)
    evaluation = Evaluation(manikin, data, tuples, rivals, judges, sheets)
    _report(
        {name: PROTOCOLS[name](evaluation) for name in names},
        out,
        method={name: METHOD[name] for name in names if name in METHOD},
    )
    if sheets and set(names) & set(get_args(Bundled)[:6]):
        write_sheets(evaluation, sheets)


def bench(
    photos: Annotated[list[Path] | None, Parameter(negative=())] = None,
    /,
    *,
    size: str = "512x768",
    baselines: bool = True,
    out: JsonOut = None,
    device: Device = "auto",
    weights: Weights = None,
) -> None:
    """Time each job and each stage, and measure the peak memory.

    Args:
        photos: The person to time; by default the three example photos.
        size: WIDTHxHEIGHT of the results.
        baselines: Also time Stable Diffusion 1.5 and the paper presets, which takes a minute and 6 GB.
        out: A JSON file for the figures.
    """
    from manikin import EXAMPLE
    from manikin.evaluation.bench import benchmark

    _report(benchmark(photos or EXAMPLE, size, weights, device, baselines), out)
