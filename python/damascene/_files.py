"""These functions read and write images, maps, scribbles and polygons. They load OpenCV lazily."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Array, Place, to_numpy
from ._outlines import host_labels


@dataclass(frozen=True)
class Georeference:
    """A `Georeference` places an image on a map. By default the coordinates are the pixels' own."""

    transform: tuple[float, ...] = (0, 1, 0, 0, 0, 1)
    """The corner (y, x) lies at t0 + t1 x + t2 y east, and t3 + t4 x + t5 y north, as in GDAL."""
    wkt: str = ""
    """The WKT describes the coordinate system, if that is known."""
    urn: str = ""
    """The URN names the coordinate system, if that has a name."""


def read_image(
    path: str | os.PathLike[str], *, max_pixels: int = _native.defaults["max_pixels"]
) -> NDArray[np.float32]:
    """Reads a PNM, PNG, JPEG, TIFF, BMP or WebP file as the command line does, but ignores alpha.

    The image is upright, in [0, 1], and H×W×3 (RGB) or H×W. A bad file raises `OSError`.
    """
    from . import _native_files

    image = _native_files.read_image(path, max_pixels)
    return image[..., 0] if image.shape[2] == 1 else image


def write_map(path: str | os.PathLike[str], map: Array, format: str | None = None) -> None:
    """Writes H×W strengths as the command line does: whole, or not at all.

    The format is one of `--format`'s, and by default the extension's. The integer ones hold [0, 1].
    """
    from . import _native_files

    name = format or {".tif": "tiff"}.get(suffix := Path(path).suffix.lower(), suffix[1:])
    _native_files.write_map(path, Place().floats(to_numpy(map, "map"), "map", "H×W"), name)


def read_scribbles(
    path: str | os.PathLike[str], image: Array, *, mask: Array | None = None
) -> tuple[NDArray[np.int32], dict[int, str]]:
    """Returns the `seeds` that a picture of scribbles gives, and each label's colour.

    The scribbles lie on a transparent or plain background, or over `image` itself. Gray ones keep
    their values as labels, and colours are numbered from 1.
    """
    from . import _native_files

    flags = None if mask is None else Place().flags(to_numpy(mask, "mask"), "mask")
    return _native_files.read_scribbles(path, Place().image(to_numpy(image, "image")), flags)


def read_georeference(image: str | os.PathLike[str]) -> Georeference | None:
    """Reads a GeoTIFF's tags, or else a world file and a `.prj` beside the image."""
    from . import _native_files

    found = _native_files.read_georeference(image)
    return None if found is None else Georeference(*found)


def write_geojson(
    path: str | os.PathLike[str],
    labels: Array,
    image: Array | None = None,
    *,
    georeference: Georeference | None = None,
) -> None:
    """Writes one feature for each label but 0, as `segment --polygons` does.

    Its properties are `label`, `pixels` and, with a gray or RGB image, the mean `colour`.
    """
    from . import _native_files

    place = georeference or Georeference()
    if len(place.transform) != len(Georeference.transform):
        raise ValueError(f"a transform must have six numbers, but is {place.transform}")
    pixels = None if image is None else Place().image(to_numpy(image, "image"))
    _native_files.write_geojson(
        path, host_labels(labels), pixels, list(place.transform), os.fsencode(place.wkt), place.urn
    )
