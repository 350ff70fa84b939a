"""Pastes a blob of one crop onto another, which makes boundaries that no photograph has."""

import math

import torch
from torch import Tensor

from .augmentation import Batch
from .dataset import FEATURE_STRIDE

# About what teachers give the outline of an object.
SEAM_STRENGTH = 0.6
LOBES = (2, 3, 5)


def depth_in_blobs(draws: Tensor, ys: Tensor, xs: Tensor, height: int, width: int) -> Tensor:
    """About how many pixels each point lies inside its crop's blob. Negative outside."""
    x, y, size, *waves = draws
    dx, dy = xs - x * width, ys[:, None] - y * height
    distance, angle = torch.hypot(dx, dy), torch.atan2(dy, dx)
    radius, slope = torch.ones_like(angle), torch.zeros_like(angle)
    for lobes, amplitude, phase in zip(LOBES, waves[::2], waves[1::2], strict=True):
        turn = lobes * angle + math.tau * phase
        radius = radius + 0.6 * amplitude / lobes * turn.cos()
        slope = slope + 0.6 * amplitude * turn.sin()
    outline = radius * (0.12 + 0.4 * size) * min(height, width)
    return (outline - distance) / (1 + (slope / radius).square()).sqrt()


def paste_blobs(batch: Batch, share: float) -> Batch:
    if share == 0:
        return batch
    count, _, height, width = batch.rgb.shape
    device = batch.rgb.device
    draws = torch.rand(5 + 2 * len(LOBES), count, 1, 1, 1, device=device)
    chosen, softness = draws[0] < share, 1 + 1.5 * draws[1]

    def depth(stride: int, offset: float) -> Tensor:
        ys, xs = (torch.arange(0, side, stride, device=device) + offset for side in (height, width))
        return torch.where(chosen, depth_in_blobs(draws[2:], ys, xs, height, width), -1e3)

    def blend(values: Tensor, depths: Tensor) -> Tensor:
        return values.lerp(values.roll(1, 0), (depths / softness + 0.5).clamp(0, 1))

    corners = depth(1, 1.0)
    seam = SEAM_STRENGTH * (-corners.square() / 4).exp()
    features = batch.features
    if features is not None:
        features = blend(features, depth(FEATURE_STRIDE, FEATURE_STRIDE / 2))
    targets = torch.maximum(blend(batch.targets, corners), seam)
    return Batch(blend(batch.rgb, depth(1, 0.5)), targets, features)
