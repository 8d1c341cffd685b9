"""Scores of one map or picture against another."""

import cv2
import numpy as np
import torch
from torch.nn import functional as F

from manikin.core.parsing import Label
from manikin.perception.backbone import Backbone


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


@torch.inference_mode()
def dino_distance(backbone: Backbone, first: np.ndarray, second: np.ndarray) -> float:
    """1 less the mean cosine between the two pictures' last-layer patch tokens, at 224x224."""
    pair = np.stack([cv2.resize(image, (224, 224), interpolation=cv2.INTER_CUBIC) for image in (first, second)])
    (tokens,) = backbone(torch.from_numpy(pair))
    return float(1 - F.cosine_similarity(tokens[0], tokens[1], dim=1).mean())
