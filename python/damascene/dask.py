"""This module detects in Dask arrays, which may be larger than memory or lie on many machines.

    import damascene.dask

    scene = rioxarray.open_rasterio("scene.tif", chunks={"x": 2048, "y": 2048})
    damascene.dask.detect(scene).rio.to_raster("edges.tif", tiled=True, lock=True)

It needs `dask[array]`, and is not imported with the rest of the package.
"""

import builtins
import threading
from typing import Any

import dask
import dask.array
import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Place
from ._detector import Detector, DetectorOptions
from ._engines import Backend
from ._images import unpack
from ._models import ModelLike, as_model

__all__ = ["detect"]


def detect(
    array: Any,
    map: str = "thin",
    *,
    model: ModelLike = _native.defaults["model"],
    channels_first: bool | None = None,
    range: tuple[float, float] | None = None,
    nodata: float | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    memory: int | None = None,
) -> Any:
    """Returns the lazy "thin" or "soft" map, which equals that of the whole image.

    Each chunk is detected with the model's halo around it. Chunks with masked pixels are masked
    each on their own, so there the map only comes close to the whole image's.

    Args:
        array: A Dask array, H×W or H×W×C. An xarray `DataArray` gives one with its coordinates.
        model: A model of format 3, such as "objects", "details" or one fine-tuned from them.
        channels_first: The array is C×H×W. By default that holds where its first axis is shortest.
        range: The stored values for black and white. By default they are those of the array's type.
        nodata: This value masks pixels, as NaN does. By default it is a `DataArray`'s own.
        backend: Each of a worker's threads has a `Detector` with this and the next two arguments.
    """
    if map not in ("thin", "soft"):
        raise ValueError(f"map must be 'thin' or 'soft', since {map!r} is not made chunk by chunk")
    if range is not None and not range[0] < range[1]:
        raise ValueError(f"range must run from one value up to another, but is {range}")
    options: DetectorOptions = {
        "model": as_model(model),
        "backend": backend,
        "threads": threads,
        "memory": memory,
    }
    native = Detector(**options)._options
    if native.halo is None:
        raise ValueError(
            "the model must be of format 3, such as 'objects' or 'details': gPb's textons and "
            "eigenvectors depend on the whole image, so its chunks would not fit together"
        )
    halo, alignment = native.halo

    is_labelled = hasattr(array, "dims")
    pixels = dask.array.asarray(array.data if is_labelled else array)
    if channels_first is None:
        channels_first = pixels.ndim == 3 and pixels.shape[0] < min(pixels.shape[1:])
    if pixels.ndim not in (2, 3) or 0 in pixels.shape:
        raise ValueError(f"the array must be H×W, H×W×C or C×H×W, but is {pixels.shape}")
    first_axis = int(channels_first and pixels.ndim == 3)
    pixels = dask.array.moveaxis(pixels, 0, 2) if first_axis else pixels
    pixels = pixels[..., None] if pixels.ndim == 2 else pixels
    # Trying one pixel refuses a wrong type or number of channels before any work.
    sample = np.zeros((1, 1, pixels.shape[2]), pixels.dtype if range is None else np.float32)
    Place().image(unpack(sample, None, native.channels)[0], channels=native.channels)

    if nodata is None and is_labelled:
        nodata = array.attrs.get("_FillValue")
    sides = [_aligned(pixels.chunks[axis], halo, alignment) for axis in (0, 1)]
    depth = {axis: halo if len(sides[axis]) > 1 else 0 for axis in (0, 1)}
    padded = dask.array.overlap.overlap(pixels.rechunk((*sides, -1)), depth, "none")
    maps = padded.map_blocks(
        _detect_chunk,
        map,
        dask.delayed(options, traverse=False),
        range,
        nodata,
        drop_axis=2,
        meta=np.empty((0, 0), np.float32),
    )
    result = dask.array.overlap.trim_internal(maps, depth, "none")
    if not is_labelled:
        return result
    if array.ndim == 3:
        array = array.isel({array.dims[0 if first_axis else 2]: 0}, drop=True)
    return type(array)(result, array.coords, array.dims, map)


def _aligned(chunks: tuple[int, ...], halo: int, alignment: int) -> tuple[int, ...]:
    """Returns chunks that start where the network's strides do, and are large beside their halo."""
    length = sum(chunks)
    side = -(-max(chunks[0], 4 * halo) // alignment) * alignment
    starts = builtins.range(0, max(length - halo, 1), side)
    return (side,) * (len(starts) - 1) + (length - starts[-1],)


class _ChunkDetector(Detector):
    _judges_range = False  # A chunk of sea or forest has a narrow range in any image.


_last_used = threading.local()


def _detect_chunk(
    pixels: NDArray[Any],
    map: str,
    options: DetectorOptions,
    range: tuple[float, float] | None,
    nodata: float | None,
) -> NDArray[np.float32]:
    if getattr(_last_used, "options", None) != options:
        _last_used.detector, _last_used.options = _ChunkDetector(**options), options
    detector: Detector = _last_used.detector
    empty = np.isnan(pixels) if nodata is None else np.isnan(pixels) | (pixels == nodata)
    image, mask = unpack(np.ma.masked_array(pixels, empty), None, detector._options.channels)
    if range is not None:
        image = np.clip((image.astype(np.float32) - range[0]) / (range[1] - range[0]), 0, 1)
    return np.asarray(detector.detect(image, map, mask=mask))
