"""These functions write regions and contours as vectors and tables, whole or not at all."""

import os
from collections.abc import Sequence
from pathlib import Path

from ._arrays import Array
from ._drawing import Stroke, strokes_in
from ._files import Georeference, native_place
from ._images import see
from ._optional import files
from ._outlines import host_bands, host_labels
from ._regions import Hierarchy, tree_of


def write_polygons(
    path: str | os.PathLike[str],
    labels: Array,
    image: Array | None = None,
    *,
    format: str | None = None,
    simplify: float = 0,
    georeference: Georeference | None = None,
) -> None:
    """Writes one feature for each label but 0, as `segment --polygons` does.

    Its properties are `label`, `pixels` and, with a gray or RGB image, the mean `colour`. The
    format is "geojson", "gpkg" or "svg", and by default the extension's. See `trace_polygons` for
    `simplify`.
    """
    place = native_place(georeference or Georeference())
    pixels = None if image is None else see(image)[0]
    format = format or Path(path).suffix.lower()[1:]
    files.write_polygons(path, host_labels(labels), pixels, format, simplify, place)


def write_borders(
    path: str | os.PathLike[str],
    labels: Array,
    hierarchy: Hierarchy | None = None,
    *,
    format: str | None = None,
    simplify: float = 0,
    georeference: Georeference | None = None,
) -> None:
    """Writes the lines of `trace_borders`, in the formats of `write_polygons`."""
    place = native_place(georeference or Georeference())
    format = format or Path(path).suffix.lower()[1:]
    files.write_borders(path, host_labels(labels), tree_of(hierarchy), format, simplify, place)


def write_strokes(
    path: str | os.PathLike[str],
    thin: Array | Sequence[Stroke],
    *,
    shape: Sequence[int] | None = None,
    line_width: float | None = None,
    invert: bool = False,
) -> None:
    """Writes the lines that `draw_outline` draws as the Bézier paths of an SVG."""
    files.write_strokes(path, *strokes_in(thin, shape, line_width), line_width or 0, bool(invert))


def write_region_table(
    path: str | os.PathLike[str],
    labels: Array,
    hierarchy: Hierarchy | None = None,
    image: Array | None = None,
    *,
    georeference: Georeference | None = None,
) -> None:
    """Writes the CSV of `segment --table`, with the means of all of the image's channels."""
    place = None if georeference is None else native_place(georeference)
    files.write_region_table(
        path, host_labels(labels), tree_of(hierarchy), host_bands(image), place
    )
