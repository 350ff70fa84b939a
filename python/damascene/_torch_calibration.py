"""A calibration is fitted on the ridges, since only they are scored."""

from collections.abc import Iterable

import torch
from torch import Tensor

from . import _torch_ops as ops
from ._network_maps import Calibration, find_ridges

# A line this many pixels from a ridge still counts for it.
_TOLERANCE = 2


def fit_logistic(logits: Tensor, fractions: Tensor) -> Calibration:
    """Does a logistic regression by Newton's method."""
    inputs = torch.stack([logits, torch.ones_like(logits)], 1).double()
    weights = inputs.new_zeros(2)
    damping = 1e-6 * torch.eye(2, dtype=inputs.dtype)
    for _ in range(25):
        predicted = torch.sigmoid(inputs @ weights)
        hessian = (inputs.T * predicted * (1 - predicted)) @ inputs + damping
        weights += torch.linalg.solve(hessian, inputs.T @ (fractions - predicted))
    slope, offset = (round(weight, 4) for weight in weights.tolist())
    return Calibration(slope, offset)


def fit_to_ridges(examples: Iterable[tuple[Tensor, Tensor]], drops_flanks: bool) -> Calibration:
    """Takes logits and the fractions of annotators, both as [image][1][y][x]."""
    on_ridges, nearby = [], []
    for logits, fractions in examples:
        ridges = find_ridges(ops, logits, drops_flanks)
        on_ridges.append(logits[ridges].cpu())
        nearby.append(ops.window_max(fractions, _TOLERANCE)[ridges].cpu())
    if not any(map(len, on_ridges)):
        raise ValueError("the network finds no ridge in these images, so it cannot be calibrated")
    return fit_logistic(torch.cat(on_ridges), torch.cat(nearby))
