"""These functions read and write images, maps and scribbles."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Array, Place, filled, to_numpy
from ._images import ImageLike, split_mask, visible_pixels
from ._models import ModelLike, native_model
from ._optional import files
from ._reading import Bands, Range, read_pixels


@dataclass(frozen=True)
class Georeference:
    """A `Georeference` places an image on a map. By default the coordinates are the pixels' own."""

    transform: tuple[float, ...] = (0, 1, 0, 0, 0, 1)
    """The corner (y, x) lies at t0 + t1 x + t2 y east, and t3 + t4 x + t5 y north, as in GDAL."""
    wkt: str = ""
    """The WKT describes the coordinate system, if that is known."""
    urn: str = ""
    """The URN names the coordinate system, if that has a name."""
    control_points: tuple[tuple[float, ...], ...] = ()
    """Each is (y, x, east, north, height). If there are any, `transform` only comes close."""


def native_place(
    georeference: Georeference,
) -> tuple[list[float], bytes, str, list[list[float]]]:
    if len(georeference.transform) != len(Georeference.transform):
        raise ValueError(f"a transform must have six numbers, but is {georeference.transform}")
    points = [list(point) for point in georeference.control_points]
    if {len(point) for point in points} - {5}:
        raise ValueError("a control point must have five numbers: y, x, east, north and height")
    return list(georeference.transform), os.fsencode(georeference.wkt), georeference.urn, points


def read_image(
    path: str | os.PathLike[str],
    *,
    model: ModelLike | None = None,
    max_pixels: int = _native.defaults["max_pixels"],
    bands: Bands | None = None,
    range: Range | None = None,
    page: int | None = None,
    return_mask: bool = False,
    return_georeference: bool = False,
) -> Any:
    """Reads an image as the command line does, with its warnings. A bad file raises `OSError`.

    The image is upright, float32 in [0, 1], and H×W×C or, with one band, H×W. A transparent picture
    lies on a plain ground. Where nodata, NaN, a mask band or a georeferenced raster's alpha leaves
    pixels out, the result is a masked array. It holds NaN there, so that a conversion that drops
    the mask is refused and not traced.

    Args:
        model: The image gets this model's bands and range. By default the built-in models' rules
            apply, but a gray PNG of 16 bits, which may be a map, keeps its values until a detector
            takes it.
        bands: Their numbers from 1, or "all" but alpha. By default they are red, green and blue.
        range: The stored values for black and white, "auto", or each band's percentiles: "2%:98%".
        page: A stack's page, from 1 to `count_pages`. A stack is refused without it.
        return_mask: Returns a plain array with 0 there, and H×W booleans that are False there.
        return_georeference: Also returns, last, what `read_georeference` does.
    """
    pixels, valid = read_pixels(
        path,
        None if model is None else native_model(model),
        as_floats=True,
        range=range,
        bands=bands,
        page=page,
        max_pixels=max_pixels,
    )
    image: Any = pixels
    if valid is not None and not return_mask:
        pixels[~valid] = np.nan
        image = np.ma.masked_array(
            pixels, np.repeat(~valid[..., None], pixels.shape[2], 2), fill_value=0
        )
    results: list[Any] = [image[..., 0] if pixels.shape[2] == 1 else image]
    if return_mask:
        results.append(np.ones(pixels.shape[:2], bool) if valid is None else valid)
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
    map, valid = filled(map), split_mask(map)[1]
    flags = None if mask is None else Place().mask(to_numpy(filled(mask), "mask"))
    if valid is not None:
        flags = valid.view(np.uint8) if flags is None else flags * valid
    suffix = Path(path).suffix.lower()[1:]
    name = format or {"tif": "tiff", "jpg": "jpeg"}.get(suffix, suffix)
    files.write_map(
        path,
        Place().floats(to_numpy(map, "map"), "map", "H×W"),
        name,
        None if georeference is None else native_place(georeference),
        flags,
    )


def read_scribbles(
    path: str | os.PathLike[str], image: ImageLike, *, mask: Array | None = None
) -> tuple[NDArray[np.int32], dict[int, str]]:
    """Returns the `seeds` that a picture of scribbles gives, and each label's colour.

    The scribbles lie on a transparent or plain background, or over `image` itself. Gray ones keep
    their values as labels, and colours are numbered from 1.
    """
    pixels, valid = visible_pixels(image, mask)
    return files.read_scribbles(path, pixels, None if valid is None else valid.view(np.uint8))


def read_georeference(image: str | os.PathLike[str]) -> Georeference | None:
    """Reads a GeoTIFF's tags, or else a world file and a `.prj` beside the image.

    A build without GDAL raises `OSError` for a GeoTIFF.
    """
    found = files.read_georeference(image)
    return None if found is None else Georeference(*found)
