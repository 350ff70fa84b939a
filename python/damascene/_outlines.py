"""These functions trace and measure the regions of a label map. The label 0 is no region."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import FLOATS, INTEGERS, Array, Place, to_numpy


class Polygon(NamedTuple):
    """A `Polygon` outlines one 4-connected component of a region."""

    label: int
    rings: list[NDArray[np.int32]]
    """The outer ring comes first, clockwise on the screen, and the holes follow. Each is K×2 and
    closed: its rows hold the y and x of pixels' top left corners. Neighbours share their border's
    corners."""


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
        to_numpy(labels, "labels"), "labels", "H×W", "int32"
    )
    return result


def trace_polygons(labels: Array) -> list[Polygon]:
    """Returns the polygon of each piece of an H×W label map, in row order of their first pixels."""
    return [Polygon(*polygon) for polygon in _native.trace_polygons(host_labels(labels))]


def measure_regions(labels: Array, image: Array | None = None) -> list[RegionStatistics]:
    """Measures each region of an H×W label map, by ascending label. `image` is H×W or H×W×C."""
    if image is not None:
        image = to_numpy(image, "image")
        image = image[..., None] if image.ndim == 2 else image
        Place().check(image, "image", "H×W×C", ("bool", *INTEGERS, *FLOATS))
        image = Place().convert(image, "float32")
    regions = _native.measure_regions(host_labels(labels), image)
    return [RegionStatistics(*region) for region in regions]
