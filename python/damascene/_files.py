"""These functions read and write images, maps and scribbles. They load OpenCV lazily."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Array, Place, to_numpy
from ._images import colours_of
from ._optional import files
from ._warnings import warn


@dataclass(frozen=True)
class Georeference:
    """A `Georeference` places an image on a map. By default the coordinates are the pixels' own."""

    transform: tuple[float, ...] = (0, 1, 0, 0, 0, 1)
    """The corner (y, x) lies at t0 + t1 x + t2 y east, and t3 + t4 x + t5 y north, as in GDAL."""
    wkt: str = ""
    """The WKT describes the coordinate system, if that is known."""
    urn: str = ""
    """The URN names the coordinate system, if that has a name."""


Range: TypeAlias = tuple[float, float] | str
"""A `Range` is the stored values for black and white, "auto", or percentiles such as "2%:98%"."""
Bands: TypeAlias = Sequence[int] | Literal["all"]


def native_range(range: Range | None) -> tuple[float, float, bool] | None:
    if range is None or not isinstance(range, str):
        return None if range is None else (*range, False)
    if range == "auto":
        return 0, 0, False
    if not (ends := re.fullmatch(r"([\d.]+)%:([\d.]+)%", range)):
        raise ValueError(f"range must be two numbers, 'auto' or such as '2%:98%', but is {range!r}")
    return float(ends[1]), float(ends[2]), True


def native_bands(bands: Bands | None) -> tuple[list[int], bool]:
    if isinstance(bands, str) and bands != "all":
        raise ValueError(f"bands must be numbers from 1, or 'all', but is {bands!r}")
    if bands is None or isinstance(bands, str):
        return [], bands is not None
    return [int(band) for band in bands], False


def native_place(georeference: Georeference) -> tuple[list[float], bytes, str]:
    if len(georeference.transform) != len(Georeference.transform):
        raise ValueError(f"a transform must have six numbers, but is {georeference.transform}")
    return list(georeference.transform), os.fsencode(georeference.wkt), georeference.urn


def read_image(
    path: str | os.PathLike[str],
    *,
    max_pixels: int = _native.defaults["max_pixels"],
    bands: Bands | None = None,
    range: Range | None = None,
    page: int | None = None,
    return_mask: bool = False,
    return_georeference: bool = False,
) -> Any:
    """Reads an image as the command line does, with its warnings. A bad file raises `OSError`.

    The image is upright, float32 in [0, 1], and H×W×C or, with one band, H×W.

    Args:
        bands: Their numbers from 1, or "all" but alpha. By default they are red, green and blue.
        range: The stored values for black and white, "auto", or each band's percentiles: "2%:98%".
        page: A stack's page, from 1 to `count_pages`.
        return_mask: Also returns H×W booleans, which are False where alpha, nodata, NaN or a mask
            band leaves a pixel out. The image is then 0 there, and otherwise as it is stored.
        return_georeference: Also returns, last, what `read_georeference` does.
    """
    image, mask, messages = files.read_image(
        path, native_range(range), *native_bands(bands), page, max_pixels, return_mask
    )
    for message in messages:
        warn(f"{os.fspath(path)}: {message}")
    results: list[Any] = [image[..., 0] if image.shape[2] == 1 else image]
    if return_mask:
        results.append(np.ones(image.shape[:2], bool) if mask is None else mask.view(bool))
    if return_georeference:
        results.append(read_georeference(path))
    return results[0] if len(results) == 1 else tuple(results)


def count_pages(path: str | os.PathLike[str]) -> int:
    """Returns the number of a stack's pages, which is 1 for any other image."""
    return files.count_pages(path)


def write_map(
    path: str | os.PathLike[str],
    map: Array,
    format: str | None = None,
    *,
    georeference: Georeference | None = None,
    mask: Array | None = None,
) -> None:
    """Writes H×W strengths as the command line does: whole, or not at all.

    The format is one of `--format`'s, and by default the extension's. The integer ones hold [0, 1].
    A TIFF holds the georeference and the mask itself, and other images get a world file.
    """
    name = format or {".tif": "tiff"}.get(suffix := Path(path).suffix.lower(), suffix[1:])
    files.write_map(
        path,
        Place().floats(to_numpy(map, "map"), "map", "H×W"),
        name,
        None if georeference is None else native_place(georeference),
        None if mask is None else Place().flags(to_numpy(mask, "mask"), "mask"),
    )


def read_scribbles(
    path: str | os.PathLike[str], image: Array, *, mask: Array | None = None
) -> tuple[NDArray[np.int32], dict[int, str]]:
    """Returns the `seeds` that a picture of scribbles gives, and each label's colour.

    The scribbles lie on a transparent or plain background, or over `image` itself. Gray ones keep
    their values as labels, and colours are numbered from 1.
    """
    flags = None if mask is None else Place().flags(to_numpy(mask, "mask"), "mask")
    return files.read_scribbles(path, colours_of(image), flags)


def read_georeference(image: str | os.PathLike[str]) -> Georeference | None:
    """Reads a GeoTIFF's tags, or else a world file and a `.prj` beside the image."""
    found = files.read_georeference(image)
    return None if found is None else Georeference(*found)
