"""Fills a part of a crop as the library fills what a mask leaves out.

A texture meets its mirror image at an angle, which a network must learn to take for no boundary.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

# Between these depths beyond the rim, in pixels, the mirror image fades to a flat colour.
FADING_FROM = 32
FADED_AT = 64
LEAST_RADIUS = 24
GREATEST_RADIUS = 1000


def kept_at(depth: Tensor) -> Tensor:
    """How much of the mirror image is left this far beyond the rim."""
    return ((FADED_AT - depth) / (FADED_AT - FADING_FROM)).clamp(0, 1)


class Rims(NamedTuple):
    """A circle for each crop. Each member is [crop][1][1][x, y or one value]."""

    centre: Tensor
    radius: Tensor
    hidden_side: Tensor  # 1 for the outside, -1 for the inside, and 0 for a crop without a mask.

    def mirror(self, grid: Tensor) -> tuple[Tensor, Tensor]:
        """The points that those of `grid` show, and [crop][1][row][column] of how much of them."""
        rays = grid - self.centre
        distance = rays.norm(dim=-1, keepdim=True).clamp(min=1e-3)
        depth = (self.hidden_side * (distance - self.radius)).clamp(min=0)
        # The library mirrors in the nearest valid pixel, so its steps are whole pixels.
        steps = (rays / distance * self.hidden_side * (depth + 0.5) * (depth > 0)).round()
        return grid - 2 * steps + steps.sign(), kept_at(depth).movedim(-1, 1)


def place_rims(draws: Tensor, height: int, width: int, fraction: float) -> Rims:
    """Each rim passes through the middle half of its crop. `draws` is [6][crop][1][1][1]."""
    chosen, hole, size, turn, x, y = draws
    radius = LEAST_RADIUS * (GREATEST_RADIUS / LEAST_RADIUS) ** size
    through = torch.cat([(0.25 + x / 2) * width, (0.25 + y / 2) * height], -1)
    inward = torch.cat([(math.tau * turn).cos(), (math.tau * turn).sin()], -1)
    hidden_side = torch.where((hole < 0.3) | (radius < 2 * LEAST_RADIUS), -1, 1)
    return Rims(through + radius * inward, radius, hidden_side * (chosen < fraction))


def fill_masked(planes: Tensor, valid: Tensor) -> tuple[Tensor, Tensor]:
    """Mirrors [plane][row][column] to the very pixel as the library does, and gives what is kept.

    `Rims` only comes near that, but needs no search for the nearest valid pixel.
    """
    depth, nearest = ndimage.distance_transform_edt(~valid.numpy(), return_indices=True)
    steps = nearest - np.indices(valid.shape)
    steps, source = steps - np.sign(steps), nearest
    last = np.array(valid.shape)[:, None, None] - 1
    # Where the mirror image is masked too, the longest of the halved steps that is not serves.
    for halvings in reversed(range(FADED_AT.bit_length())):
        tried = nearest + np.trunc(steps / 2**halvings).astype(int)
        inside = tried.clip(0, last)
        source = np.where((tried == inside).all(0) & valid.numpy()[*inside], tried, source)
    return planes[:, *torch.from_numpy(source)], kept_at(torch.from_numpy(depth)).float()
