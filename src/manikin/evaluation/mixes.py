"""Mix&Match on the street validation photos that have masks."""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from statistics import fmean, median

import numpy as np
import torch
from PIL import Image

from manikin.body.person import Person
from manikin.body.wearer import Wearer
from manikin.core.errors import InputError
from manikin.core.parsing import Label, among
from manikin.core.roles import CLASSES, Kind
from manikin.data.photos import Street
from manikin.evaluation.metrics import Scores, colour_distance, dino_features, kid
from manikin.jobs.manikin import Manikin
from manikin.jobs.result import Result
from manikin.perception.backbone import Backbone

COUNT = 24
_KINDS: list[Kind] = ["top", "bottom", "dress", "outer", "top", "bottom", "dress", "shoes"]
_MAIN_SHARE = 0.2  # of the person: a top that a jacket all but hides is nobody's choice of donor


def _given_by(result: Result, index: int) -> np.ndarray:
    return result.retrieval[index] > 127


class Mixes:
    """People are taken in order. Donors come from the other end, where both mask and Manikin find the garment."""

    def __init__(self, manikin: Manikin, street: Street) -> None:
        self.manikin, self.street, self.names = manikin, street, street.names(validation=True, masked=True)
        self.person = cache(lambda name: manikin.capture(street.path(name)))

    def _pixels(self, name: str, kind: Kind) -> np.ndarray:
        example = self.street.example(name)
        own = among(example.labels, *(label for label in CLASSES[kind] if label != Label.BELT))
        return example.image[own & (own.sum() > _MAIN_SHARE * example.person.sum() * (kind != "shoes"))]

    def _donors(self, kind: Kind) -> Iterator[str]:
        found = (name for name in reversed(self.names[COUNT:]) if len(self._pixels(name, kind)))
        return itertools.cycle(name for name in found if kind in Wearer.of(self.person(name)).kinds)

    def try_ons(self) -> Iterator[tuple[str, Kind, str, Result]]:
        """Any in which the garment would be hidden is passed over."""
        return itertools.islice(self._try_ons(), COUNT)

    def _try_ons(self) -> Iterator[tuple[str, Kind, str, Result]]:
        donors = {kind: self._donors(kind) for kind in CLASSES}
        for name, kind in zip(self.names, itertools.cycle(_KINDS)):
            with contextlib.suppress(InputError):
                yield name, kind, (donor := next(donors[kind])), self._mix(self.person(name), kind, donor)

    def _mix(self, person: Person | Image.Image, kind: Kind, donor: str) -> Result:
        return self.manikin.mix(person, **{kind: self.person(donor)})  # type: ignore[arg-type]

    def colours(self) -> Scores:
        """The Lab distance between a garment's median colour in the result, and under its mask in the donor's photo."""
        gaps = [
            colour_distance(np.asarray(result.image)[_given_by(result, 1)], self._pixels(donor, kind))
            for _, kind, donor, result in self.try_ons()
        ]
        within = fmean(gap <= 6 for gap in gaps)
        return {"mixes": len(gaps), "lab_mean": fmean(gaps), "lab_median": median(gaps), "within_6": within}

    def _both_ways(self, name: str, top: str, bottom: str) -> dict[str, tuple[np.ndarray, list[np.ndarray]]]:
        """Each way's picture, and where the top and the bottom lie in it."""
        joint = self.manikin.mix(self.person(name), top=self.person(top), bottom=self.person(bottom))
        first = self._mix(self.person(name), "top", top)
        second = self._mix(first.image, "bottom", bottom)
        return {
            "joint": (np.asarray(joint.image), [_given_by(joint, 1), _given_by(joint, 2)]),
            "in_turn": (np.asarray(second.image), [_given_by(first, 1) & ~_given_by(second, 1), _given_by(second, 1)]),
        }

    def joint_or_in_turn(self) -> Scores:
        """A top and a bottom put on at once, against the top put on and that picture given the bottom."""
        backbone, features = Backbone(torch.device("cpu"), torch.float32), defaultdict(list)
        gaps: dict[str, list[float]] = defaultdict(list)
        for name, top, bottom in zip(self.names[:COUNT], self._donors("top"), self._donors("bottom"), strict=False):
            with contextlib.suppress(InputError):
                for way, (image, masks) in self._both_ways(name, top, bottom).items():
                    wanted = self._pixels(top, "top"), self._pixels(bottom, "bottom")
                    gaps[way] += [
                        colour_distance(image[at], own) for at, own in zip(masks, wanted, strict=True) if at.any()
                    ]
                    features[way].append(dino_features(backbone, image).mean(0))
        real = [
            dino_features(backbone, self.street.example(name).image).mean(0) for name in self.names[COUNT : 4 * COUNT]
        ]
        scores = {"outfits": len(features["joint"])} | {f"{way}_lab_median": median(own) for way, own in gaps.items()}
        return scores | {f"{way}_dino_kid": kid(torch.stack(own), torch.stack(real)) for way, own in features.items()}
