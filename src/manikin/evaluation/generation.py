"""Human-MoE on the layouts of the street validation photos that have masks."""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
import torch
from rich.progress import track
from torch import Tensor

from manikin.core.console import CONSOLE
from manikin.core.errors import InputError
from manikin.core.parsing import CLOTH
from manikin.core.pose import OPENPOSE_JOINTS, Pose
from manikin.data.photos import Street
from manikin.data.prepare_portraits import Labeller
from manikin.data.siglip import FABRICS, SigLIP, region_picture
from manikin.evaluation.judges import Judges
from manikin.evaluation.layouts import ABLATIONS, Given, drawn, prompt_of
from manikin.evaluation.metrics import Scores, means
from manikin.formats.pictures import write_picture
from manikin.imaging.colours import BASIC, basic_name, to_lab
from manikin.imaging.sheet import contact_sheet
from manikin.jobs.generate import SIZE, Plan
from manikin.jobs.manikin import Manikin

PATTERNS = ("plain", "striped", "denim", "floral")
_LARGE = 0.1  # of the person: a garment that shows less is not judged


def judged(siglip: SigLIP, picture: np.ndarray, mask: np.ndarray, colour: str, pattern: str) -> Scores:
    """Whether the region has the colour, by its median, and which of four patterns SigLIP takes it for."""
    seen = siglip.choose(
        siglip.pictures([region_picture(picture, mask)])[0], {name: FABRICS[name] for name in PATTERNS}, "fabric"
    )
    return {
        "colour_right": basic_name(to_lab(np.median(picture[mask], 0))) == colour,
        "pattern_right": seen == pattern,
        f"{pattern}_right": seen == pattern,
    }


def requests(rng: np.random.Generator) -> Iterator[tuple[str, str]]:
    """The patterns in turn, each in any of the basic colours."""
    return ((str(rng.choice(list(BASIC))), pattern) for pattern in itertools.cycle(PATTERNS))


def face_crop(picture: np.ndarray, pose: Pose, side: float = 64) -> np.ndarray:
    return cv2.getRectSubPix(picture, (round(side),) * 2, pose.points[0].tolist())


class Generation:
    def __init__(
        self, manikin: Manikin, street: Street, judges: Judges, count: int | None, sheets: Path | None
    ) -> None:
        self.manikin, self.street, self.judges, self.count, self.sheets = manikin, street, judges, count, sheets

    @cached_property
    def given(self) -> list[Given]:
        """With the data set's masks and model-labelled joints, so that perception errs on the real photos too."""
        labeller, found = Labeller(self.manikin), []
        for name in self.street.names(validation=True, masked=True)[: self.count]:
            with contextlib.suppress(InputError):
                found.append(
                    Given.of(labeller.real(self.street.example(name), self.street.nouns(name), own_joints=True))
                )
        return found

    def _plans(self, prompts: list[str] | None = None) -> Iterator[tuple[Given, Plan]]:
        """Less any map that is refused as too bare."""
        for seed, own in enumerate(track(self.given, "Generating", console=CONSOLE)):
            with contextlib.suppress(InputError):
                yield own, (replace(own, prompt=prompts[seed]) if prompts else own).planned(self.manikin, seed)

    def prompts(self) -> Scores:
        """Each garment is asked for in a random colour and pattern."""
        wanted, siglip, rows = requests(np.random.default_rng(0)), SigLIP(), []
        asked = [
            {
                p.label: (p.words.split()[-1].replace("jeans", "pants"), *next(wanted))
                for p in own.phrases
                if p.label in CLOTH and (own.labels == p.label).sum() > _LARGE * (own.labels > 0).sum()
            }
            for own in self.given
        ]
        prompts = [
            prompt_of(
                [
                    replace(p, words=f"{said[p.label][2]} {said[p.label][0]}", colour=said[p.label][1])
                    if p.label in said
                    else p
                    for p in own.phrases
                ]
            )
            for own, said in zip(self.given, asked, strict=True)
        ]
        for own, planned in self._plans(prompts):
            picture = drawn(self.manikin, planned, True)
            rows += [
                judged(siglip, picture, own.labels == label, *said[1:])
                for label, said in asked[planned.brief.seed].items()
            ]
        return {"garments": len(rows)} | means(rows)

    @cached_property
    def _pictures(self) -> dict[str, list[tuple[Given, np.ndarray]]]:
        rows = defaultdict(list)
        for own, planned in self._plans():
            rows["real"].append((own, own.image))
            for name, experts in (("guide", None), ("without_experts", False), ("with_experts", True)):
                rows[name].append((own, drawn(self.manikin, planned, experts)))
        if self.sheets:
            write_picture(
                contact_sheet([[picture for _, picture in row[:12]] for row in rows.values()], SIZE[1]),
                self.sheets / "generate.png",
            )
        return rows

    def quality(self) -> Scores:
        whole = {name: [self.judges.features(picture) for _, picture in row] for name, row in self._pictures.items()}
        faces = {
            name: [self.judges.features(face_crop(picture, own.pose)) for own, picture in row]
            for name, row in self._pictures.items()
        }
        scores: Scores = {"layouts": len(whole["real"])}
        for name in ("real", "with_experts"):
            scores |= {
                f"{name}_{key}": value
                for key, value in means(
                    own.followed(picture, self.manikin) for own, picture in self._pictures[name]
                ).items()
            }
        for name, (part, sets) in itertools.product(list(whole)[1:], (("", whole), ("face_", faces))):
            scores[f"{name}_{part}dino_kid"] = self.judges.distances(sets[name], sets["real"])["dino_kid"]
        return scores

    def tables(self) -> Scores:
        """The supplement's Tables A and B, without the experts."""
        rows, features, real = defaultdict(list), defaultdict(list), []
        for own, planned in self._plans():
            real.append(self.judges.features(own.image))
            for name, changes in ABLATIONS.items():
                picture = drawn(self.manikin, planned, False, **changes)
                followed = {} if "options" in changes else own.followed(picture, self.manikin)
                rows[name].append(
                    self.judges.likeness(picture, own.image) | self.judges.text_match(picture, own.prompt) | followed
                )
                features[name].append(self.judges.features(picture))
        return {
            f"{name}_{key}": value
            for name in rows
            for key, value in (means(rows[name]) | self.judges.distances(features[name], real)).items()
        }

    def _training_faces(self) -> Iterator[np.ndarray]:
        for name in track(
            self.street.names(validation=False)[: self.count and 20 * self.count], "Training faces", console=CONSOLE
        ):
            if name in self.street.poses:
                example = self.street.example(name)
                yield _inner_face(example.image, Pose(example.joints[:OPENPOSE_JOINTS, :2], np.ones(OPENPOSE_JOINTS)))

    def faces(self) -> Scores:
        """How near each face is to its nearest training face: 1 less the cosine of their DINOv2 patch tokens."""

        def described(faces: list[np.ndarray]) -> Tensor:
            with torch.inference_mode():
                tokens = torch.cat([self.judges.backbone(torch.from_numpy(face[None]))[0] for face in faces])
            return torch.nn.functional.normalize(tokens, dim=2).flatten(1) / tokens.shape[1] ** 0.5

        known = list(self._training_faces())
        scores: Scores = {}
        features = described(known)
        for name, row in (("validation", "real"), ("generated", "with_experts")):
            faces = [_inner_face(picture, own.pose) for own, picture in self._pictures[row]]
            likeness, nearest = (described(faces) @ features.T).max(1)
            scores |= {f"{name}_mean": fmean(1 - likeness), f"{name}_nearest": float(1 - likeness.max())}
        if self.sheets:
            order = likeness.argsort(descending=True)[:20].tolist()
            write_picture(
                contact_sheet([[faces[n] for n in order], [known[nearest[n]] for n in order]], 112),
                self.sheets / "faces.png",
            )
        return {"training_faces": len(known)} | scores


def _inner_face(picture: np.ndarray, pose: Pose) -> np.ndarray:
    """From the brows to the chin, as coarse as a generated one."""
    face = cv2.resize(face_crop(picture, pose, 0.095 * pose.extent), (40, 40), interpolation=cv2.INTER_AREA)
    return cv2.resize(face, (84, 84), interpolation=cv2.INTER_CUBIC)
