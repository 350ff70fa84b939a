"""The regions of a label map, as polygons and as statistics. The label 0 is no region."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import FLOATS, INTEGERS, Array, Place, to_numpy


class Polygon(NamedTuple):
    """One 4-connected piece of a region."""

    label: int
    rings: list[NDArray[np.int32]]
    """The outer ring, clockwise on the screen, and then the holes. Each is K×2 and closed: its rows
    hold the y and x of pixels' top left corners. Neighbours share their border's corners."""


class RegionStatistics(NamedTuple):
    """What `measure_regions` finds for one label."""

    label: int
    pixels: int
    box: tuple[int, int, int, int]
    """The y, x, height and width of the least rectangle that holds the region."""
    centroid: tuple[float, float]
    """The means of its pixels' rows and columns."""
    mean: tuple[float, ...]
    """The mean of each of the image's channels, in the image's own units."""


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
