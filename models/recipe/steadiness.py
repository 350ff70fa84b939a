"""A loss that keeps a ridge on the same pixels of the picture when the picture moves.

Strided layers see a moved picture differently. That shifts each ridge by a fraction of a pixel,
and the thin map flickers. So some crops of a batch have a moved twin.
"""

import torch
from torch import Tensor
from torch.nn import functional

# The twins lie this many rows and columns from their crops.
SHIFTS = ((1, 1), (1, 0), (0, 1), (3, 3))
MARGIN = max(map(max, SHIFTS))
CROPS_PER_TWIN = 4
# Ridges under this logit are too faint to matter.
FAINT = -1.5
# A flat ridge, whose place no network could fix, must not be all that counts. A sharp one gains
# nothing by becoming sharper.
CURVATURES = (0.03, 1.0)


def twin_shifts(crops: int) -> list[tuple[int, int]]:
    return [SHIFTS[twin % len(SHIFTS)] for twin in range(-(-crops // CROPS_PER_TWIN))]


def with_twins(rgb: Tensor) -> Tensor:
    """Cuts MARGIN off the crops' far sides, and appends the first crops again, moved."""
    height, width = (side - MARGIN for side in rgb.shape[2:])
    twins = [
        rgb[twin : twin + 1, :, dy : dy + height, dx : dx + width]
        for twin, (dy, dx) in enumerate(twin_shifts(len(rgb)))
    ]
    return torch.cat([rgb[:, :, :height, :width], *twins])


def derivatives(heights: Tensor) -> tuple[Tensor, ...]:
    """By x, y, xx, yy and xy, at all pixels but the outermost."""
    middle = heights[..., 1:-1, 1:-1]
    rightward = (heights[..., 2:] - heights[..., :-2]) / 2
    above, below = heights[..., :-2, 1:-1], heights[..., 2:, 1:-1]
    return (
        rightward[..., 1:-1, :],
        (below - above) / 2,
        heights[..., 1:-1, 2:] + heights[..., 1:-1, :-2] - 2 * middle,
        below + above - 2 * middle,
        (rightward[..., 2:, :] - rightward[..., :-2, :]) / 2,
    )


def ridge_normals(heights: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The x and y of the direction across the smoothed map's ridges, and how plain those are.

    Without the smoothing, a network would earn curvature by growing hairs on its ridges.
    """
    smooth = functional.pad(heights, [3] * 4, mode="replicate")
    for _ in range(3):
        smooth = functional.avg_pool2d(smooth, 3, 1)
    _, _, xx, yy, xy = derivatives(smooth)
    angle = torch.atan2(-2 * xy, yy - xx) / 2
    return angle.cos(), angle.sin(), (-(xx + yy) / (2 * CURVATURES[0])).clamp(0, 1)


def ridge_displacement(logits: Tensor, crops: int) -> Tensor:
    """The distance from the twins' ridges to their crops', times the ridges' share of pixels."""
    height, width = (side - MARGIN for side in logits.shape[2:])
    shifts = enumerate(twin_shifts(crops))
    own = torch.stack([logits[n, :, dy : dy + height, dx : dx + width] for n, (dy, dx) in shifts])
    twins = logits[crops:, :, :height, :width]
    mean = (own + twins) / 2
    across_x, across_y, plain = ridge_normals(mean.detach())
    x, y, xx, yy, xy = derivatives(mean)
    bend = across_x**2 * xx + across_y**2 * yy + 2 * across_x * across_y * xy
    curvature = (-bend).clamp(0, CURVATURES[1]) + CURVATURES[0]
    # A parabola's peak lies its slope over its curvature away.
    on_ridge = torch.exp(-2 * ((across_x * x + across_y * y) / curvature).square())
    weights = plain * on_ridge * torch.sigmoid(3 * (mean[..., 1:-1, 1:-1] - FAINT))
    x, y, *_ = derivatives(own - twins)
    return (weights.detach() * (across_x * x + across_y * y).abs() / curvature).mean()
