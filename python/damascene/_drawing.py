"""These functions turn contours into lines to look at, print or plot."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Array, Place, filled, place_of, to_numpy


class Stroke(NamedTuple):
    """A `Stroke` is a smooth piece of a contour, of about even strength.

    It goes on through junctions. A closed one ends with its first point.
    """

    points: NDArray[np.float32]
    """Each row has y, then x, from the image's top left corner. A pixel's centre lies at 0.5."""
    strength: float
    ink: float
    """The ink grows with the strength, from 0 for none to 1 for black."""


def host_map(thin: Array) -> NDArray[np.float32]:
    return np.asarray(Place().floats(to_numpy(filled(thin), "thin"), "thin", "H×W"))


def trace_strokes(thin: Array, *, line_width: float | None = None) -> list[Stroke]:
    """Returns the contours of an H×W thin map that are strong enough to get any ink.

    They are smoothed over about the `line_width`, which by default suits the image's size, and
    pass through the centres of the map's pixels. `Detector.contours` puts them on the edges.
    """
    return [Stroke(*stroke) for stroke in _native.trace_strokes(host_map(thin), line_width or 0)]


def strokes_in(
    given: Array, shape: Sequence[int] | None, line_width: float | None
) -> tuple[list[Stroke], int, int]:
    """Returns the given strokes or those of a thin map, with their picture's height and width."""
    if not isinstance(given, list | tuple):
        if shape is not None:
            raise ValueError("shape is for a list of strokes, and a thin map has its own")
        return trace_strokes(given, line_width=line_width), given.shape[0], given.shape[1]
    if shape is None or len(shape) not in (2, 3) or min(shape) < 1:
        raise ValueError("a list of strokes needs the shape of its image, as (height, width)")
    strokes = [Stroke(np.asarray(points, np.float32), *rest) for points, *rest in given]
    if any(stroke.points.shape[1:] != (2,) for stroke in strokes):
        raise ValueError("a stroke's points must be K×2")
    return strokes, shape[0], shape[1]


def draw_outline(
    thin: Array | Sequence[Stroke],
    *,
    shape: Sequence[int] | None = None,
    line_width: float | None = None,
    invert: bool = False,
) -> Array:
    """Returns a thin map's strokes as an H×W picture in [0, 1]: dark on white, or inverted.

    In place of the map it takes a list of strokes, with the image's `shape`, height first.
    """
    strokes, height, width = strokes_in(thin, shape, line_width)
    picture = np.empty((height, width), np.float32)
    _native.draw_outline(strokes, picture, line_width or 0, bool(invert))
    return picture if shape is not None else place_of(filled(thin), "thin").from_numpy(picture)
