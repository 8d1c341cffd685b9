"""How Manikin is scored on the validation photos."""

import itertools
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from PIL import Image

from manikin.body.person import Person
from manikin.core.parsing import Label, among
from manikin.core.pose import OPENPOSE_JOINTS, Joint, Pose
from manikin.core.reading import Reading
from manikin.core.window import Window, whole
from manikin.data.example import SKIN_OR_FACE
from manikin.data.photos import Shot, Street, Studio
from manikin.evaluation.edits import score_edits
from manikin.evaluation.generation import Generation
from manikin.evaluation.judges import Judges
from manikin.evaluation.metrics import Scores, class_iou, confusion, likeness_to, padded, person_iou, psnr
from manikin.evaluation.mixes import Mixes
from manikin.evaluation.views import score_views
from manikin.jobs.manikin import Manikin
from manikin.perception.backbone import Backbone
from manikin.umfuse.model import UMFuse

SCORED_CLASSES = [*range(Label.FACE), Label.SKIN]
_SQUARE = {"size": "256x256", "padding": "white", "resize": "bilinear"}
_LAYOUT = {"size": "256x512", "padding": "white", "resize": "bilinear", "reference_set": "the layouts' own photos"}
METHOD = {
    "pairs": _SQUARE,
    "views": _SQUARE,
    "mix": {"reference_set": "72 further street validation photos"},
    "generate": _LAYOUT,
    "guidance": _LAYOUT,
}
"""How pictures are compared, for the protocols that resize them or take a KID."""


def _as_filed(pose: Pose) -> Pose:
    """What is left of a pose in the file that `manikin read` writes."""
    return Pose(pose.points[:OPENPOSE_JOINTS], pose.confidence[:OPENPOSE_JOINTS], pose.size)


class Evaluation:
    def __init__(
        self,
        manikin: Manikin,
        root: Path,
        tuples: int | None = None,
        rivals: dict[str, UMFuse] | None = None,
        judges: Judges | None = None,
        sheets: Path | None = None,
    ) -> None:
        self.manikin, self.street, self.studio = manikin, Street(root), Studio(root)
        self.tuples, self.rivals, self.judges, self.sheets = tuples, rivals or {}, judges, sheets

    @cached_property
    def generation(self) -> Generation:
        return Generation(self.manikin, self.street, self.judges or Judges(), self.tuples, self.sheets)

    @cached_property
    def mixes(self) -> Mixes:
        return Mixes(self.manikin, self.street)

    @cached_property
    def _readings(self) -> dict[Shot, Reading]:
        return {shot: self.manikin.read(self.studio.path(shot)) for shot in self.studio.shots(validation=True)}

    @cached_property
    def _people(self) -> dict[Shot, Person]:
        return {shot: Person.capture([reading], self.manikin.lifter) for shot, reading in self._readings.items()}

    def parsing(self) -> Scores:
        """IoU over all the pixels of the street validation photos that have masks, faces counted as skin."""
        counts, names = (np.zeros((len(Label), len(Label)), int), self.street.names(validation=True, masked=True))
        for name in names:
            maps = self.street.example(name).labels, self.manikin.read(self.street.path(name)).parsing
            counts += confusion(*(np.where(among(m, Label.FACE, SKIN_OR_FACE), Label.SKIN, m) for m in maps))
        iou = class_iou(counts)
        scores = {"photos": len(names), "miou": iou[SCORED_CLASSES].mean(), "person_iou": person_iou(counts)}
        return scores | {f"iou_{Label(label).name.lower()}": iou[label] for label in SCORED_CLASSES}

    def joints(self) -> Scores:
        """OpenPose joints within 12 px of their labels, at 256 px high. One that is not found is a miss."""
        hits, turned = [], 0
        for shot, reading in self._readings.items():
            labels, pose = self.studio.joints(shot)[:OPENPOSE_JOINTS, :2], reading.pose
            inside = ((labels > 0) & (labels < reading.photo.size)).all(1)
            gaps = np.linalg.norm(pose.points[:OPENPOSE_JOINTS] - labels, axis=1) * 256 / reading.photo.size[1]
            hits += ((gaps <= 12) & pose.known[:OPENPOSE_JOINTS])[inside].tolist()
            pair = [Joint.L_HIP, Joint.R_HIP] if shot.framing == "lower" else [Joint.L_SHOULDER, Joint.R_SHOULDER]
            turned += (np.subtract(*pose.points[pair, 0]) > 0) == (shot.view == "back")
        return {
            "photos": len(self._readings),
            "joints": len(hits),
            "within_12px": fmean(hits),
            "front_back_swaps": turned,
        }

    def shifted(self) -> Scores:
        """Each photo re-posed to its own joints, a tenth smaller or larger and a tenth of its width aside.

        PSNR is taken against the photo moved likewise, over the part of the canvas that it still covers.
        `psnr_from_all` is the same with every photo of the outfit given.
        """
        alone: list[float] = []
        together: list[float] = []
        outfits = cache(self._outfit)
        for (shot, person), zoom in zip(self._people.items(), itertools.cycle([0.9, 0.9, 1.1, 1.1])):
            photo, size = person.photos[0], np.array(person.photos[0].size)
            shift = size * ((1 - zoom) / 2 + np.array([0.1 if shot.view == "back" else -0.1, 0]))
            pose = _as_filed(self._readings[shot].pose).moved(zoom, shift, photo.size)
            window = Window((whole(photo.size) - shift) / zoom, photo.size)
            covered = window.cut(np.full(size[::-1], 255, np.uint8)) == 255
            # The photo itself goes first, since the first one gives the background.
            everyone = outfits(shot.group)
            everyone = replace(everyone, readings=sorted(everyone.readings, key=lambda other: other.photo is not photo))
            for scores, source in ((alone, person), (together, everyone)):
                result = np.asarray(self.manikin.repose(source, pose).image)
                scores.append(psnr(result[covered], window.cut(photo.pixels)[covered]))
        return {"photos": len(alone), "psnr": fmean(alone), "lowest_psnr": min(alone), "psnr_from_all": fmean(together)}

    def _outfit(self, group: str) -> Person:
        return Person.capture([r for shot, r in self._readings.items() if shot.group == group], self.manikin.lifter)

    def pairs(self) -> Scores:
        """Each photo re-posed to the joints read from each other photo of its outfit, legs-only photos aside."""
        backbone, scores = Backbone(torch.device("cpu"), torch.float32), defaultdict(list)
        shots = [shot for shot in self._readings if shot.framing != "lower"]
        for source, target in itertools.permutations(shots, 2):
            if source.group == target.group:
                truth, unchanged = (Image.fromarray(self._readings[shot].photo.pixels) for shot in (target, source))
                repose = partial(self.manikin.repose, self._people[source], self._readings[target].pose)
                images = {"": repose().image, "geometric_": repose(method="geometric").image, "unchanged_": unchanged}
                likeness = likeness_to(backbone, padded(truth))
                for prefix, image in images.items():
                    for metric, value in likeness(padded(image)).items():
                        scores[prefix + metric].append(value)
        return {"pairs": len(scores["psnr"])} | {name: fmean(values) for name, values in scores.items()}

    def views(self) -> Scores:
        return score_views(self.manikin, self.street.root, self.tuples or 300, self.rivals)

    def mix(self) -> Scores:
        return self.mixes.colours() | self.mixes.joint_or_in_turn()


PROTOCOLS: dict[str, Callable[[Evaluation], Scores]] = {
    "parsing": Evaluation.parsing,
    "joints": Evaluation.joints,
    "shifted": Evaluation.shifted,
    "pairs": Evaluation.pairs,
    "views": Evaluation.views,
    "mix": Evaluation.mix,
    "prompts": lambda evaluation: evaluation.generation.prompts(),
    "generate": lambda evaluation: evaluation.generation.quality(),
    "guidance": lambda evaluation: evaluation.generation.tables(),
    "faces": lambda evaluation: evaluation.generation.faces(),
    "edit": lambda evaluation: score_edits(evaluation.manikin, evaluation.street, evaluation.tuples, evaluation.sheets),
}
