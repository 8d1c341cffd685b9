"""Speed and memory: of each job, of each stage, and beside the baselines."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

import torch
from torch import nn

from manikin import DONORS
from manikin.body.person import Person
from manikin.body.postures import POSTURES
from manikin.evaluation.baselines import paper_duties, stable_diffusion
from manikin.evaluation.metrics import Scores
from manikin.evaluation.timing import memory_samples, timed
from manikin.humanmoe import config as humanmoe
from manikin.humanmoe.pipeline import composed
from manikin.humanmoe.windows import CLASSES
from manikin.jobs.drawing import working_window
from manikin.jobs.generate import SIZE, plan
from manikin.jobs.manikin import Manikin, PoseLike
from manikin.umfuse import config as umfuse
from manikin.umfuse.model import MixMatch, UMFuse

PROMPT = "a woman in a striped sweater and a long green skirt"
RUNS = 3


def _usual(job: Callable[[], object]) -> float:
    """The median of a few runs, after a first."""
    return statistics.median([timed(job)[0] for _ in range(RUNS + 1)][1:])


def _stage(job: Callable[[], object], *models: nn.Module, frozen: int = 0) -> Scores:
    count = frozen + sum(parameter.numel() for model in models for parameter in model.parameters())
    return {"parameters_m": count / 1e6, "float32_mb": 4 * count / 2**20, "time_s": _usual(job)}


def _stages(manikin: Manikin, person: Person, photo: Path, size: str) -> dict[str, Scores]:
    """As Human-MoE's Table C. Where stages share a trunk, each counts it."""
    moe, reader = manikin.humanmoe, manikin.reader
    brief = plan(PROMPT, None, None, SIZE, None, 0, {}, moe.guided, reader, manikin.lifter).brief
    brief = replace(brief, layout=brief.layout.seen_through(working_window(brief.layout, moe.scale)))
    first = moe.synthesise(brief)
    parts = moe.consult(CLASSES, brief, first)
    backbone = sum(tensor.numel() for tensor in reader.backbone.tensors.values())
    return {
        "read": _stage(partial(manikin.read, photo), reader.network, frozen=backbone),
        "fit": _stage(partial(Person.capture, person.readings, manikin.lifter), manikin.lifter),
        "warp and fusion": _stage(partial(manikin.repose, person, "walk", size=size), manikin.umfuse),
        "synthesis": _stage(partial(moe.synthesise, brief), moe.model("base")),
        "experts": _stage(partial(moe.consult, CLASSES, brief, first), *set(map(moe.model, CLASSES))),
        "composition": _stage(partial(composed, first, parts)),
        "seam repair": _stage(partial(moe.repair, brief, *composed(first, parts)), moe.model("edit")),
    }


def _beside_baselines(manikin: Manikin, person: Person, size: str, jobs: Scores) -> dict[str, Scores]:
    device = manikin.reader.device
    fuser, mixer = (kind(umfuse.PRESETS["paper"]).eval().to(device) for kind in (UMFuse, MixMatch))
    paper, configs = replace(manikin, umfuse=fuser, mixer=cast(MixMatch, mixer)), humanmoe.PRESETS["paper"]
    pose, donor = timed(partial(paper.repose, person, "walk", size=size))[0], manikin.capture(DONORS["sweater"])
    drawing = paper_duties(configs, device)
    theirs = {
        "pose": pose,
        "photos_to_picture": jobs["capture_s"] + pose,
        "mix": timed(partial(paper.mix, replace(person), top=donor))[0],
        "generate": sum(drawing.values()),
        "edit": drawing["edit"],
    }
    seconds = {"stable_diffusion_s": stable_diffusion(device)} | {
        f"paper_{name}_s": time for name, time in theirs.items()
    }
    own = {"pose": jobs["pose_s"], "photos_to_picture": jobs["capture_s"] + jobs["pose_s"]}
    own |= {name: jobs[f"{name}_s"] for name in ("mix", "generate", "edit")}
    over_paper = {name: time / own[name] for name, time in theirs.items()}
    return {
        "baselines": seconds,
        "times as fast as Stable Diffusion": {name: seconds["stable_diffusion_s"] / time for name, time in own.items()},
        "times as fast as the paper preset": over_paper,
    }


def benchmark(
    photos: Sequence[Path], size: str, weights: str | None, device: str, baselines: bool
) -> dict[str, Scores]:
    """Seconds and gigabytes. Poses are every built-in one, and then the joints of each photo."""
    with memory_samples() as memory:
        loading, manikin = timed(partial(Manikin.from_pretrained, weights, device=device))
        first, person = timed(partial(manikin.capture, photos))
        targets: list[PoseLike] = [*POSTURES, *(view.reading.pose for view in person.views)]
        poses = [timed(partial(manikin.repose, person, target, size=size))[0] for target in targets]
        donor, generate = manikin.capture(DONORS["sweater"]), partial(manikin.generate, PROMPT, seed=0)
        jobs = {
            "threads": torch.get_num_threads(),
            "photos": len(photos),
            "load_s": loading,
            "first_capture_s": first,
            "capture_s": _usual(partial(manikin.capture, photos)),
            "pose_s": statistics.median(poses),
            "slowest_pose_s": max(poses),
            "mix_s": _usual(lambda: manikin.mix(replace(person), top=donor)),
            "generate_s": _usual(generate),
            "generate_without_experts_s": _usual(partial(generate, experts="none")),
            "edit_s": _usual(partial(manikin.edit, photos[0], region="upper", prompt="blue striped", seed=0)),
            "edit_component_s": _usual(partial(manikin.edit, photos[0], component="upper", seed=0)),
        }
        stages = {f"stage: {name}": scores for name, scores in _stages(manikin, person, photos[0], size).items()}
    jobs["peak_memory_gb"] = max(memory) / 1e9
    return {"bench": jobs} | stages | (_beside_baselines(manikin, person, size, jobs) if baselines else {})
