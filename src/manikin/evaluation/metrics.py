"""Scores of one map or picture against another."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import cv2
import numpy as np
import torch
from PIL import Image, ImageOps
from scipy import stats
from torch import Tensor
from torch.nn import functional as F

from manikin.core.parsing import Label
from manikin.core.pose import OPENPOSE_JOINTS, Joint, Pose, Size
from manikin.imaging.colours import to_lab
from manikin.imaging.similarity import ssim_map
from manikin.perception.backbone import Backbone

Scores = dict[str, float]


def confusion(truth: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """(Label, Label) pixel counts, true classes down. Pixels whose truth is no Label are left out."""
    known = truth < len(Label)
    pairs = truth[known].astype(int) * len(Label) + guess[known]
    return np.bincount(pairs, minlength=len(Label) ** 2).reshape(len(Label), -1)


def class_iou(counts: np.ndarray) -> np.ndarray:
    return counts.diagonal() / (counts.sum(0) + counts.sum(1) - counts.diagonal()).clip(1)


def person_iou(counts: np.ndarray) -> float:
    return float(counts[1:, 1:].sum() / (counts.sum() - counts[0, 0]))


def psnr(first: np.ndarray, second: np.ndarray) -> float:
    """In decibels, for values from 0 to 255."""
    return float(10 * np.log10(255**2 / max(np.square(first.astype(float) - second).mean(), 1e-10)))


def ssim(first: np.ndarray, second: np.ndarray) -> float:
    """The mean, clear of the border."""
    return float(ssim_map(first, second)[5:-5, 5:-5].mean())


@torch.inference_mode()
def dino_features(backbone: Backbone, image: np.ndarray) -> Tensor:
    """(256, C) the last layer's patch tokens, at 224x224."""
    small = torch.from_numpy(cv2.resize(image, (224, 224), interpolation=cv2.INTER_CUBIC))
    return backbone(small[None])[0][0].float()


def likeness_to(backbone: Backbone, truth: np.ndarray) -> Callable[[np.ndarray], Scores]:
    """Scores pictures against one truth. The DINO distance is 1 less the mean cosine between their patch tokens."""
    tokens = dino_features(backbone, truth)
    return lambda result: {
        "psnr": psnr(result, truth),
        "ssim": ssim(result, truth),
        "dino_distance": float(1 - F.cosine_similarity(dino_features(backbone, result), tokens).mean()),
    }


def kid(first: Tensor, second: Tensor) -> float:
    """The unbiased squared MMD between two sets of (N, C) features, under the cubic kernel."""

    def kernel(a: Tensor, b: Tensor) -> Tensor:
        return (a.double() @ b.double().T / a.shape[1] + 1) ** 3

    within = sum((kernel(x, x).sum() - kernel(x, x).trace()) / (len(x) * (len(x) - 1)) for x in (first, second))
    return float(within - 2 * kernel(first, second).mean())


def colour_distance(first: np.ndarray, second: np.ndarray) -> float:
    """The distance between the median CIELAB colours of two sets of (N, 3) pixels."""
    a, b = (np.median(to_lab(pixels), 0) for pixels in (first, second))
    return float(np.linalg.norm(a - b))


def interval(name: str, values: Sequence[float]) -> Scores:
    """The mean, and half the width of its 95% interval."""
    return {name: float(np.mean(values)), f"{name}_margin": stats.sem(values) * stats.t.ppf(0.975, len(values) - 1)}


def frechet(first: Tensor, second: Tensor) -> float:
    """Between the Gaussians that fit two sets of (N, C) features."""
    a, b = (x.double().T.cov() for x in (first, second))
    shared = torch.linalg.eigvals(a @ b).sqrt().real.sum()
    return float((first.double().mean(0) - second.double().mean(0)).square().sum() + a.trace() + b.trace() - 2 * shared)


def semantic_intersection(truth: np.ndarray, found: np.ndarray) -> float:
    """The mean IoU of the classes but the background. Those absent from both maps are left out."""
    counts = confusion(truth, found)
    return float(class_iou(counts)[1:][(counts.sum(0) + counts.sum(1))[1:] > 0].mean())


def pose_distance(truth: Pose, found: Pose) -> Scores:
    """Pixels between the OpenPose joints that both have, weighted by the truth's confidence; and the share lost."""
    wanted = truth.known & (np.arange(len(Joint)) < OPENPOSE_JOINTS)
    both, lost = wanted & found.known, {"lost_joints": float((wanted & ~found.known).sum() / wanted.sum())}
    gaps = np.linalg.norm(truth.points - found.points, axis=1)[both]
    return lost | ({"pose_distance": float(np.average(gaps, weights=truth.confidence[both]))} if both.any() else {})


def means(rows: Iterable[Scores]) -> Scores:
    """Of each score, over the rows that have it."""
    columns = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            columns[name].append(value)
    return {name: float(np.mean(values)) for name, values in columns.items()}


def padded(image: Image.Image, size: Size = (256, 256)) -> np.ndarray:
    return np.asarray(ImageOps.pad(image, size, Image.Resampling.BILINEAR, "white"))
