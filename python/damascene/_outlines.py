"""These functions trace and measure the regions of a label map. The label 0 is no region."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import FLOATS, INTEGERS, Array, Place, filled, to_numpy
from ._regions import Hierarchy, tree_of


class Polygon(NamedTuple):
    """A `Polygon` outlines one 4-connected component of a region."""

    label: int
    rings: list[NDArray[np.int32]]
    """The outer ring comes first, clockwise on the screen, and the holes follow. Each is K×2 and
    closed: its rows hold the y and x of pixels' top left corners. Neighbours share their border's
    corners."""


class BorderLine(NamedTuple):
    """A `BorderLine` parts two regions. It runs from one junction to the next, or is closed."""

    left: int
    """This label lies on the line's left, as seen on the screen."""
    right: int
    strength: float
    """The strength is the mean of the hierarchy's UCM along the line, or 0 without a hierarchy."""
    corners: NDArray[np.int32]
    """The corners are K×2, as in a `Polygon`."""


class RegionGraph(NamedTuple):
    """A `RegionGraph` has a row for each pair of regions that share a border."""

    pairs: NDArray[np.int32]
    """The labels are E×2, sorted, with the lower one first."""
    lengths: NDArray[np.int64]
    """Each pair shares this many sides of pixels."""
    strengths: NDArray[np.float32]
    """Each is the mean of the hierarchy's UCM on those sides, or 0 without a hierarchy."""


class RegionStatistics(NamedTuple):
    """`RegionStatistics` holds what `measure_regions` finds for one label."""

    label: int
    pixels: int
    box: tuple[int, int, int, int]
    """The bounding box is given as y, x, height and width."""
    centroid: tuple[float, float]
    """The centroid is the mean row and column of the region's pixels."""
    mean: tuple[float, ...]
    """Each of the image's channels has its mean here, in the image's own units."""


def host_labels(labels: Array) -> NDArray[np.int32]:
    result: NDArray[np.int32] = Place().integers(
        to_numpy(filled(labels), "labels"), "labels", "H×W", "int32"
    )
    return result


def host_bands(image: Array | None) -> NDArray[np.float32] | None:
    if image is None:
        return None
    if isinstance(image, np.ma.MaskedArray):
        image = filled(image.astype(np.float32), np.nan)  # The library leaves NaN out of its means.
    image = to_numpy(image, "image")
    image = image[..., None] if image.ndim == 2 else image
    Place().check(image, "image", "H×W×C", ("bool", *INTEGERS, *FLOATS))
    return np.asarray(Place().convert(image, "float32"))


def trace_polygons(labels: Array, *, simplify: float = 0) -> list[Polygon]:
    """Returns the polygon of each piece of an H×W label map, in row order of their first pixels.

    With `simplify`, borders may stray this many pixels from their staircases. The polygons stay
    valid, and neighbours still fit exactly.
    """
    return [Polygon(*polygon) for polygon in _native.trace_polygons(host_labels(labels), simplify)]


def trace_borders(
    labels: Array, hierarchy: Hierarchy | None = None, *, simplify: float = 0
) -> list[BorderLine]:
    """Returns each border between two regions once, with the corners of `trace_polygons`."""
    lines = _native.trace_borders(host_labels(labels), tree_of(hierarchy), simplify)
    return [BorderLine(*line) for line in lines]


def adjacent_regions(labels: Array, hierarchy: Hierarchy | None = None) -> RegionGraph:
    """Returns the region adjacency graph of an H×W label map."""
    rows = np.reshape(_native.adjacent_regions(host_labels(labels), tree_of(hierarchy)), (-1, 4))
    return RegionGraph(
        rows[:, :2].astype(np.int32), rows[:, 2].astype(np.int64), rows[:, 3].astype(np.float32)
    )


def measure_regions(labels: Array, image: Array | None = None) -> list[RegionStatistics]:
    """Measures each region of an H×W label map, by ascending label. `image` is H×W or H×W×C.

    Its masked values and its NaNs count in no mean.
    """
    regions = _native.measure_regions(host_labels(labels), host_bands(image))
    return [RegionStatistics(*region) for region in regions]
