"""These functions make maps from a network's logits, as contours/ridge_ops.hpp does."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ._network_ops import Ops, Value

GROUND = -8.0
"""Lower logits are raised to this, or else their drop would outweigh the ridges beside it."""

_FLOOR = 0.005
_FLAT_LOGIT, _FLAT_RADIUS = -30.0, 4
_SLACK, _ROUNDING_MARGIN = 0.02, 1e-3
_FLANK_SLOPE, _FLANK_SLOPE_PER_CURVATURE, _STEEPEST_RIDGE = 0.25, 8.0, 2.0
_REACH = 2


@dataclass(frozen=True)
class Calibration:
    """A `Calibration` turns a logit into the fraction of annotators who draw a boundary there."""

    slope: float = 1.0
    offset: float = 0.0

    @staticmethod
    def from_description(description: Mapping[str, Any]) -> "Calibration":
        """Reads it from the JSON of a model's file."""
        entry = description["calibration"]
        return Calibration(entry["slope"], entry["offset"])

    def apply(self, logits: Value) -> Value:
        """Returns the logits of those fractions."""
        return self.slope * logits + self.offset

    def probability(self, logits: Value) -> Value:
        """Returns the fractions less a floor, so that a map is 0 where nothing is seen."""
        return (self.apply(logits).sigmoid() - _FLOOR).clamp(min=0) / (1 - _FLOOR)


def _shift(offset: int, reach: int) -> slice:
    """Selects the values at an offset from each pixel, along an axis that is padded by `reach`."""
    return slice(reach + offset, offset - reach or None)


def clear_flat_areas(ops: Ops, image: Value, logits: Value) -> Value:
    """Lowers the logits where the 8×8 pixels around a pixel's corner have one colour."""
    padded = ops.repeat_border(image, 0, 1)
    right, below, diagonal = padded[..., :-1, 1:], padded[..., 1:, :-1], padded[..., 1:, 1:]
    change = (right - image).abs() + (below - image).abs() + (diagonal - image).abs()
    change = ops.window_max(ops.widened(change.amax(1, keepdim=True)), _FLAT_RADIUS - 1)
    return logits.where(change > 0, _FLAT_LOGIT)


def _directions(padded: Value) -> tuple[Value, Value, Value]:
    """Returns the cosine and sine of twice the ridge's angle, and the smoothed Laplacian.

    A convolution would be shorter, but a GPU or autocast may round its inputs to ten bits.
    """

    def rows(values: Value) -> list[Value]:
        return [values[..., _shift(dy, _REACH), :] for dy in range(-_REACH, _REACH + 1)]

    def mean(line: list[Value]) -> Value:
        return line[0] + line[4] + 4 * (line[1] + line[3]) + 6 * line[2]

    def slope(line: list[Value]) -> Value:
        return line[4] - line[0] + 2 * (line[3] - line[1])

    def bend(line: list[Value]) -> Value:
        return line[0] + line[4] - 2 * line[2]

    columns = [padded[..., :, _shift(dx, _REACH)] for dx in range(-_REACH, _REACH + 1)]
    down, across = bend(rows(mean(columns))), mean(rows(bend(columns)))
    cosine, sine = down - across, 2 * slope(rows(slope(columns)))
    length = (cosine * cosine + sine * sine).sqrt()
    is_directed = length > 0
    length = length.where(is_directed, 1.0)
    return (cosine / length).where(is_directed, 1.0), sine / length, down + across


def _beside(heights: dict[tuple[int, int], Value], dy: Value, dx: Value) -> Value:
    """Returns the interpolated height one pixel away, along the unit vector (dy, dx)."""
    is_down, is_right, far_y, far_x = dy > 0, dx > 0, dy.abs(), dx.abs()
    near_x = 1 - far_x
    above, own, below = (
        near_x * heights[row, 0] + far_x * heights[row, 1].where(is_right, heights[row, -1])
        for row in (-1, 0, 1)
    )
    return (1 - far_y) * own + far_y * below.where(is_down, above)


def find_ridges(ops: Ops, logits: Value, drops_flanks: bool) -> Value:
    """Says which logits are no lower than those one pixel away across their ridge."""
    padded = ops.repeat_border(logits.clamp(min=GROUND), _REACH, _REACH)
    heights = {
        (row, column): padded[..., _shift(row, _REACH), _shift(column, _REACH)]
        for row in (-1, 0, 1)
        for column in (-1, 0, 1)
    }
    cosine, sine, laplacian = _directions(padded)
    dx = ((1 + cosine) / 2).clamp(min=0, max=1).sqrt()
    dy = ((1 - cosine) / 2).clamp(min=0, max=1).sqrt()
    dy = dy.where(sine < 0, -dy)
    own, before, after = heights[0, 0], _beside(heights, -dy, -dx), _beside(heights, dy, dx)
    ridges = own + _SLACK >= before.maximum(after)
    ridges = ridges & (own > before.minimum(after) + _ROUNDING_MARGIN)
    # The floor of a valley has maxima along its length, which are no ridges.
    ridges = ridges & (laplacian < 0)
    if drops_flanks:
        # Where a flank stops being concave, the Hessian's direction turns by a right angle.
        rise = (_beside(heights, dx, -dy) - _beside(heights, -dx, dy)).abs() / 2
        curvature = (2 * own - before - after).clamp(min=0)
        limit = _FLANK_SLOPE + _FLANK_SLOPE_PER_CURVATURE * curvature
        ridges = ridges & (limit.clamp(max=_STEEPEST_RIDGE) >= rise)
    # A slope that rises to the image's border has no ridge.
    height, width = ops.size(logits)
    y, x = ops.count_to(height, logits).unsqueeze(1), ops.count_to(width, logits)
    inner_rows, inner_columns = (y > 0) & (y < height - 1), (x > 0) & (x < width - 1)
    is_upright = cosine > 0
    ridges = ridges & ((is_upright & inner_columns) | (~is_upright & inner_rows))
    # The border of a flat area has ridges of its own, which are no boundaries.
    return ridges & (ops.window_max(-logits, _REACH) < -_FLAT_LOGIT / 2)


def soft_and_unthinned(
    ops: Ops, image: Value, logits: Value, calibration: Calibration, drops_flanks: bool
) -> tuple[Value, Value]:
    """Returns both maps as [image][y][x]."""
    logits = clear_flat_areas(ops, image, logits)
    soft = calibration.probability(logits).clamp(max=1)
    unthinned = soft.where(find_ridges(ops, logits, drops_flanks), 0.0)
    return soft.squeeze(1), unthinned.squeeze(1)
