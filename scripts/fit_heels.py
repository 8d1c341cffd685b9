"""Fit `manikin/assets/heels.safetensors`, a logistic regression, to the tags of the street photos.

Usage: python scripts/fit_heels.py DATA
"""

import sys
from pathlib import Path

import numpy as np
from rich.progress import track
from safetensors.numpy import save_file
from scipy.optimize import minimize
from scipy.special import expit

from manikin import Manikin
from manikin.core.window import grown, point_box
from manikin.data.photos import Street
from manikin.perception.shoes import PROBE, SURE, shoe_features

HIGH, FLAT = {"heels", "pumps", "wedges"}, {"sneakers", "loafers", "flats"}
DECAY = 0.01


def tagged(manikin: Manikin, street: Street, validation: bool) -> tuple[np.ndarray, np.ndarray]:
    """The features of each photo whose tags name one kind of shoe, with a 1 for the bias; and which are high."""
    features, high = [], []
    for name in track(street.names(validation), "Reading"):
        tags = set(street.tags[name])
        if bool(tags & HIGH) != bool(tags & FLAT) and name in street.poses:
            example = street.example(name)
            joints = example.joints[np.isfinite(example.joints[:, 0]), :2]
            look = manikin.reader.look(example.image, grown(point_box(joints), 0.13))
            features.append(np.append(shoe_features(look.features, look.maps.labels), 1))
            high.append(bool(tags & HIGH))
    return np.array(features), np.array(high)


def fit(features: np.ndarray, high: np.ndarray) -> np.ndarray:
    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = features @ weights
        loss = (np.logaddexp(0, odds) - high * odds).sum() + DECAY / 2 * weights @ weights
        return loss, (expit(odds) - high) @ features + DECAY * weights

    return minimize(cost, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B").x.astype(np.float32)


if __name__ == "__main__":
    manikin, street = Manikin.from_pretrained(), Street(Path(sys.argv[1]))
    weights = fit(*tagged(manikin, street, validation=False))
    save_file({"weight": weights[:-1], "bias": weights[-1:]}, PROBE)
    features, high = tagged(manikin, street, validation=True)
    for kind, own in (("high", high), ("flat", ~high)):
        print(f"Validation: {(features[own] @ weights > SURE).sum()} of {own.sum()} {kind} pairs are read as high.")
