"""The twins of crops, and the loss between their ridges."""

import pytest
import torch
from recipe.steadiness import MARGIN, ridge_displacement, with_twins


def ridge(column):
    return (2 - 0.5 * (torch.arange(40) - column) ** 2).clamp(min=-8).expand(1, 1, 40, 40)


def test_a_map_that_moves_with_the_picture_costs_nothing():
    torch.manual_seed(0)
    maps = with_twins(3 * torch.randn(16, 1, 20 + MARGIN, 24 + MARGIN))
    assert maps.shape == (20, 1, 20, 24)
    assert ridge_displacement(maps, 16) < 1e-3
    assert ridge_displacement(maps.roll(1, 0), 16) > 0.02


def test_the_loss_follows_the_distance_between_the_ridges():
    # The first twin lies one pixel to the right of its crop, so its ridge belongs on column 19.
    near, far = (ridge_displacement(torch.cat([ridge(20), ridge(19 + d)]), 1) for d in (0.1, 0.3))
    assert far / near == pytest.approx(3, rel=0.1)


def test_faint_ridges_do_not_count():
    maps = torch.cat([ridge(20), ridge(19.3)])
    assert ridge_displacement(maps - 7, 1) < 1e-3 * ridge_displacement(maps, 1)
