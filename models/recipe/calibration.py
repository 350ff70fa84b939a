"""Fits the slope and offset that turn a ridge's logit into the fraction of people who draw it."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from .dataset import read_example
from .large_file import LargeModel
from .model_file import Calibration, Model
from .ridges import find_ridges

# A line this many pixels from a ridge still counts for it.
TOLERANCE = 2


def fit_logistic(logits: Tensor, fractions: Tensor) -> Calibration:
    """Logistic regression by Newton's method."""
    inputs = torch.stack([logits, torch.ones_like(logits)], 1).double()
    weights = inputs.new_zeros(2)
    ridge = 1e-6 * torch.eye(2, dtype=inputs.dtype)
    for _ in range(25):
        predicted = torch.sigmoid(inputs @ weights)
        hessian = (inputs.T * predicted * (1 - predicted)) @ inputs + ridge
        weights += torch.linalg.solve(hessian, inputs.T @ (fractions - predicted))
    slope, offset = (round(weight, 4) for weight in weights.tolist())
    return Calibration(slope, offset)


def fit_calibration(
    model: Model | LargeModel, images: Sequence[Path], targets: Path
) -> Calibration:
    """The images should be ones that the model has not learned from."""
    ridge_logits, fractions = [], []
    for image in images:
        example = read_example(image, [targets]) / 255
        logits = model.logits(example[None, :3])[0]
        nearby = functional.max_pool2d(example[3:], 2 * TOLERANCE + 1, 1, TOLERANCE)[0]
        ridges = find_ridges(logits)
        ridge_logits.append(logits[ridges])
        fractions.append(nearby[ridges])
    return fit_logistic(torch.cat(ridge_logits), torch.cat(fractions))
