"""These functions turn a thin map into lines to look at, print or plot."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Array, Place, filled, place_of, to_numpy


class Stroke(NamedTuple):
    """A `Stroke` is a smoothed piece of a contour, of about even strength."""

    points: NDArray[np.float32]
    """The rows hold y and x, from the image's top left corner. A pixel's centre lies at 0.5."""
    strength: float
    ink: float
    """The ink grows with the strength, from 0 for none to 1 for black."""


def host_map(thin: Array) -> NDArray[np.float32]:
    return np.asarray(Place().floats(to_numpy(filled(thin), "thin"), "thin", "H×W"))


def trace_strokes(thin: Array, *, line_width: float | None = None) -> list[Stroke]:
    """Returns the contours of an H×W thin map that are strong enough to get any ink.

    They are smoothed over about the `line_width`, which by default suits the image's size.
    """
    return [Stroke(*stroke) for stroke in _native.trace_strokes(host_map(thin), line_width or 0)]


def draw_outline(thin: Array, *, line_width: float | None = None, invert: bool = False) -> Array:
    """Returns those strokes as an H×W picture in [0, 1]: dark on white, or inverted."""
    contours = host_map(thin)
    picture = np.empty(contours.shape, np.float32)
    _native.draw_outline(contours, picture, line_width or 0, bool(invert))
    return place_of(filled(thin), "thin").from_numpy(picture)
