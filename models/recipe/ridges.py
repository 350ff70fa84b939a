"""Non-maximum suppression on logits, by the rule that gives the C++ engine's `thin` map."""

import torch
from torch import Tensor
from torch.nn import functional

GROUND = -8.0
SLACK = 0.02
ROUNDING_MARGIN = 1e-3
FLANK_SLOPE = 0.25
FLANK_SLOPE_PER_CURVATURE = 8
STEEPEST_RIDGE = 2


def ridge_directions(heights: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The cosine and sine of twice the ridge's angle, and the trace, from a smoothed Hessian."""
    mean, slope, bend = heights.new_tensor([[1, 4, 6, 4, 1], [-1, -2, 0, 2, 1], [1, 0, -2, 0, 1]])
    down, across = bend.outer(mean), mean.outer(bend)
    kernels = torch.stack([down - across, 2 * slope.outer(slope), down + across])
    padded = functional.pad(heights[None], (2, 2, 2, 2), mode="replicate")
    cosine, sine, laplacian = functional.conv2d(padded, kernels[:, None])
    angle = torch.atan2(sine, cosine)
    return angle.cos(), angle.sin(), laplacian


def heights_beside(heights: Tensor, dy: Tensor, dx: Tensor) -> Tensor:
    rows, columns = heights.shape
    ys = torch.arange(rows, device=heights.device)[:, None] + dy
    xs = torch.arange(columns, device=heights.device) + dx
    grid = torch.stack([(2 * xs + 1) / columns - 1, (2 * ys + 1) / rows - 1], -1)
    return functional.grid_sample(
        heights[None, None], grid[None], padding_mode="border", align_corners=False
    )[0, 0]


def find_ridges(logits: Tensor, *, drops_flanks: bool = True) -> Tensor:
    """Which of [row][column] are no lower than the logits one pixel across their ridge."""
    heights = logits.clamp(min=GROUND)
    cosine, sine, laplacian = ridge_directions(heights)
    dx = ((1 + cosine) / 2).sqrt()
    dy = ((1 - cosine) / 2).sqrt().copysign(-sine)
    before, after = heights_beside(heights, -dy, -dx), heights_beside(heights, dy, dx)
    ridges = heights + SLACK >= torch.maximum(before, after)
    ridges &= heights > torch.minimum(before, after) + ROUNDING_MARGIN
    # The floor of a valley has maxima along its length, which are no ridges.
    ridges &= laplacian < 0
    if drops_flanks:
        # Where a flank stops being concave, the Hessian's direction turns by a right angle.
        rise = heights_beside(heights, dx, -dy) - heights_beside(heights, -dx, dy)
        curvature = (2 * heights - before - after).clamp(min=0)
        limit = FLANK_SLOPE + FLANK_SLOPE_PER_CURVATURE * curvature
        ridges &= rise.abs() / 2 <= limit.clamp(max=STEEPEST_RIDGE)
    # A slope that rises to the image's border has no ridge.
    upright = cosine > 0
    ridges[:, [0, -1]] &= ~upright[:, [0, -1]]
    ridges[[0, -1]] &= upright[[0, -1]]
    return ridges
