"""A transformer takes a large image in overlapping windows, as in network/windows.cpp."""

from collections.abc import Callable

from ._network_ops import Ops, Size, Value

# Neighbours share at least this many pixels, across which one fades into the other.
_OVERLAP = 128
# A window's longest side is the second if the image has no more pixels than their product.
_USUAL, _ALONE = 512, 704


def mirrored(ops: Ops, image: Value, axis: int, size: Size, start: Size, length: Size) -> Value:
    """Cuts a part from an axis of `size` pixels, which is mirrored at its far end."""
    if length == size:
        return image
    places = (ops.count_to(length, image) + start) % (2 * size)
    return image.index_select(axis, places.minimum(2 * size - 1 - places))


class _Axis:
    """An `_Axis` spreads windows of one length evenly, from whole cells to whole cells."""

    def __init__(self, ops: Ops, axis: int, pixels: Size, cell: int, longest: Size) -> None:
        self.ops, self.axis, self.pixels, self.cell = ops, axis, pixels, cell
        cells, shared = (pixels + (cell - 1)) // cell, _OVERLAP // cell
        self.count = ops.larger(cells - shared - 1, 0) // ((longest - _OVERLAP) // cell) + 1
        own_cells = (cells + (self.count - 1) * (shared + 1)) // self.count
        self.length, self.spare_cells = own_cells * cell, cells - own_cells

    def start_of(self, window: Size) -> Size:
        return window * self.spare_cells // self.ops.larger(self.count - 1, 1) * self.cell

    def cut(self, image: Value, window: Size) -> Value:
        start = self.start_of(window)
        return mirrored(self.ops, image, self.axis, self.pixels, start, self.length)

    def spread(self, logits: Value, window: Size) -> Value:
        """Returns a window's share of the whole axis. All windows' shares add up to 1."""
        ops = self.ops
        windows, pixels = ops.count_to(self.count, logits), ops.count_to(self.pixels, logits)
        windows = windows.unsqueeze(1)
        inside = pixels - self.start_of(windows)
        # The first and the last window do not fade towards the image's borders.
        before = inside + 1 + _OVERLAP * (1 - windows).clamp(min=0)
        after = self.length - inside + _OVERLAP * (windows + 2 - self.count).clamp(min=0)
        ramps = ops.widened(before.minimum(after).clamp(min=0, max=_OVERLAP))
        weights = ramps * ramps
        share = weights[window] / weights.sum(0)
        values = logits.index_select(self.axis, inside[window].clamp(min=0, max=self.length - 1))
        return values * (share.unsqueeze(1) if self.axis == 2 else share)


def in_windows(ops: Ops, image: Value, cell: int, logits_of: Callable[[Value], Value]) -> Value:
    """Blends the logits of windows whose sides are multiples of `cell`."""
    height, width = ops.size(image)
    longest = _USUAL + (_ALONE - _USUAL) * ops.smaller(_USUAL * _ALONE // (height * width), 1)
    down, across = _Axis(ops, 2, height, cell, longest), _Axis(ops, 3, width, cell, longest)
    count = down.count * across.count
    if count == 1:
        return logits_of(across.cut(down.cut(image, 0), 0))[..., :height, :width]

    def term(window: Size) -> Value:
        row, column = window // across.count, window % across.count
        logits = logits_of(across.cut(down.cut(image, row), column))
        return down.spread(across.spread(logits, column), row)

    return ops.sum_of(count, term, image)
