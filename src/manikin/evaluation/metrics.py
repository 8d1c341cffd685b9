"""Scores of one map or picture against another."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from PIL import Image, ImageOps
from scipy import stats
from torch import Tensor
from torch.nn import functional as F

from manikin.core.parsing import Label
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
    """With Gaussian weights of 1.5 px, population covariances and a range of 255, clear of the border."""
    a, b = first.astype(float), second.astype(float)
    mean_a, mean_b, squares, product = (
        cv2.GaussianBlur(x, (11, 11), 1.5)[5:-5, 5:-5] for x in (a, b, a * a + b * b, a * b)
    )
    both, either = mean_a * mean_b, mean_a**2 + mean_b**2
    light, contrast = (0.01 * 255) ** 2, (0.03 * 255) ** 2
    return float(
        (
            (2 * both + light) * (2 * (product - both) + contrast) / (either + light) / (squares - either + contrast)
        ).mean()
    )


@torch.inference_mode()
def dino_features(backbone: Backbone, image: np.ndarray) -> Tensor:
    """(256, C) the last layer's patch tokens, at 224x224."""
    return backbone(torch.from_numpy(cv2.resize(image, (224, 224), interpolation=cv2.INTER_CUBIC))[None])[0][0]


def dino_distance(backbone: Backbone, first: np.ndarray, second: np.ndarray) -> float:
    """1 less the mean cosine between the two pictures' patch tokens."""
    return float(1 - F.cosine_similarity(dino_features(backbone, first), dino_features(backbone, second)).mean())


def likeness(backbone: Backbone, result: Image.Image, truth: Image.Image) -> Scores:
    """Of the two pictures padded with white to 256x256."""
    a, b = (
        np.asarray(ImageOps.pad(image, (256, 256), Image.Resampling.BILINEAR, "white")) for image in (result, truth)
    )
    return {"psnr": psnr(a, b), "ssim": ssim(a, b), "dino_distance": dino_distance(backbone, a, b)}


def kid(first: Tensor, second: Tensor) -> float:
    """The unbiased squared MMD between two sets of (N, C) features, under the cubic kernel."""

    def kernel(a: Tensor, b: Tensor) -> Tensor:
        return (a.double() @ b.double().T / a.shape[1] + 1) ** 3

    within = sum((kernel(x, x).sum() - kernel(x, x).trace()) / (len(x) * (len(x) - 1)) for x in (first, second))
    return float(within - 2 * kernel(first, second).mean())


def colour_distance(first: np.ndarray, second: np.ndarray) -> float:
    """The distance between the median CIELAB colours of two sets of (N, 3) pixels."""
    a, b = (
        np.median(cv2.cvtColor(pixels[None] / np.float32(255), cv2.COLOR_RGB2Lab)[0], 0) for pixels in (first, second)
    )
    return float(np.linalg.norm(a - b))


def interval(name: str, values: Sequence[float]) -> Scores:
    """The mean, and half the width of its 95% interval."""
    return {name: float(np.mean(values)), f"{name}_margin": stats.sem(values) * stats.t.ppf(0.975, len(values) - 1)}
