"""This module detects in Dask arrays, which may be larger than memory or lie on many machines.

    import damascene.dask

    scene = rioxarray.open_rasterio("scene.tif", chunks={"x": 2048, "y": 2048})
    damascene.dask.detect(scene).rio.to_raster("edges.tif", tiled=True, lock=True)

It needs `dask[array]`, and is not imported with the rest of the package.
"""

import builtins
import functools
import threading
from typing import Any

import dask
import dask.array
import numpy as np
from numpy.typing import NDArray

from . import _native, _xarray
from ._arrays import Place
from ._detection import Size, give_warnings
from ._detector import Detector, DetectorOptions
from ._engines import Backend
from ._images import split_mask
from ._models import ModelLike, as_model
from ._reading import Described, Range, native_range
from ._warnings import warn

__all__ = ["detect"]

# These are the library's numbers for what a last channel is.
NO_ALPHA, TRANSPARENCY, MASK = 0, 1, 2


def detect(
    array: Any,
    map: str = "thin",
    *,
    model: ModelLike = _native.defaults["model"],
    channels_first: bool | None = None,
    range: Range | None = None,
    nodata: float | None = None,
    size: Size | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    memory: int | None = None,
) -> Any:
    """Returns the lazy "thin" or "soft" map, which equals that of the whole image.

    Each chunk is detected with the model's halo around it. Chunks with masked pixels are masked
    each on their own, so there the map only comes close to the whole image's.

    What depends on all values is decided here, once, from a sample that touches every chunk: the
    range of deep integers, what a fourth channel is, the working size, and whether to warn of a
    narrow range. A photograph that is reduced becomes one chunk. With a `range`, `size="full"` and
    no alpha, nothing is read here.

    Args:
        array: A Dask array, H×W or H×W×C. An xarray `DataArray` gives one with its coordinates,
            and is taken as a raster's file is, with its bands, its nodata and its alpha.
        model: A model of format 3, such as "objects", "details" or one fine-tuned from them.
        channels_first: The array is C×H×W. By default that holds where its first axis is shortest.
        range: As for `read_image`. By default the model's rule applies.
        nodata: This value masks pixels, as NaN does. By default it is a `DataArray`'s own.
        size: As for `Detector`.
        backend: Each of a worker's threads has a `Detector` with this and the next two arguments.
    """
    if map not in ("thin", "soft"):
        raise ValueError(f"map must be 'thin' or 'soft', since {map!r} is not made chunk by chunk")
    if range is not None and not isinstance(range, str) and not range[0] < range[1]:
        raise ValueError(f"range must run from one value up to another, but is {range}")
    options: DetectorOptions = {
        "model": as_model(model),
        "backend": backend,
        "threads": threads,
        "memory": memory,
        "size": size,
    }
    native = Detector(**options)._options
    if native.halo is None:
        raise ValueError(
            "the model must be of format 3, such as 'objects' or 'details': any other's maps "
            "depend on the whole image, so its chunks would not fit together"
        )
    halo, alignment = native.halo

    is_labelled = hasattr(array, "dims")
    pixels = dask.array.asanyarray(array.data if is_labelled else array)
    if pixels.ndim not in (2, 3) or 0 in pixels.shape:
        raise ValueError(f"the array must be H×W, H×W×C or C×H×W, but is {pixels.shape}")
    band_axis = _band_axis(array, channels_first)
    pixels = pixels[..., None] if band_axis is None else dask.array.moveaxis(pixels, band_axis, 2)
    if is_labelled and band_axis is not None:
        pixels = _models_bands(pixels, _xarray.band_numbers_of(array, band_axis), native)
    # Trying one pixel refuses a wrong type or number of channels before any work.
    tried = 1 if is_labelled and pixels.shape[2] == 2 and native.channels == 3 else pixels.shape[2]
    Place().samples(np.zeros((1, 1, tried), pixels.dtype), native.channels)
    pixels, alpha = _with_alpha(pixels, native.channels, array)

    state, reduced_side = _native.survey(
        native,
        pixels.shape[:2],
        _samples_of(np.zeros((1, 1, pixels.shape[2]), pixels.dtype), alpha)[0],
        alpha,
        _xarray.nodata_of(array) if nodata is None and is_labelled else nodata,
        native_range(range),
        is_labelled and _xarray.is_georeferenced(array),
        functools.partial(_read, pixels, alpha),
    )
    options["size"] = reduced_side or "full"
    if range is None:
        _warn_of_whole_image(pixels, options["model"], alpha, state)
    sides = [
        (pixels.shape[axis],) if reduced_side else _aligned(pixels.chunks[axis], halo, alignment)
        for axis in (0, 1)
    ]
    depth = {axis: halo if len(sides[axis]) > 1 else 0 for axis in (0, 1)}
    padded = dask.array.overlap.overlap(pixels.rechunk((*sides, -1)), depth, "none")
    maps = padded.map_blocks(
        _detect_chunk,
        map,
        dask.delayed((options, alpha, state), traverse=False),
        drop_axis=2,
        meta=np.empty((0, 0), np.float32),
    )
    result = dask.array.overlap.trim_internal(maps, depth, "none")
    return _xarray.labelled_like(array, band_axis, result, map) if is_labelled else result


def _band_axis(array: Any, channels_first: bool | None) -> int | None:
    if array.ndim == 2:
        return None
    if channels_first is not None:
        return 0 if channels_first else 2
    named = _xarray.band_axis_of(array) if hasattr(array, "dims") else None
    return named if named is not None else 0 if array.shape[0] < min(array.shape[1:]) else 2


def _models_bands(pixels: Any, numbers: list[int], options: _native.Options) -> Any:
    """Takes the bands of a raster that would be read from its file."""
    wanted = options.model.bands
    if wanted and set(wanted) <= set(numbers):
        return pixels[..., [numbers.index(band) for band in wanted]]
    if wanted or options.channels != 3 or len(numbers) <= 4:
        return pixels
    warn(f"of the raster's {len(numbers)} bands the first 3 are used; `sel` chooses others")
    return pixels[..., :3]


def _with_alpha(pixels: Any, channels: int, array: Any) -> tuple[Any, int]:
    """Settles what a last channel is, and drops it if it is a raster's further band."""
    is_raster, colours = hasattr(array, "dims"), pixels.shape[2] - 1
    if channels != 3 or colours not in ((1, 3) if is_raster else (3,)):
        return pixels, NO_ALPHA
    is_mask, is_data, seems_empty = _native.judge_alpha(
        pixels.shape[:2], functools.partial(_read, pixels, NO_ALPHA)
    )
    if seems_empty and not (pixels[..., -1] > 0).any().compute():
        if colours == 3:
            raise ValueError(_native.fourth_channel_hides_all)
    elif not is_raster or (_xarray.is_pictures_file(array) and not is_data):
        return pixels, TRANSPARENCY
    elif is_mask:
        return pixels, MASK
    if colours == 1:
        warn("of the raster's 2 bands the first is used; `sel` chooses the other")
    return pixels[..., :colours], NO_ALPHA


def _samples_of(part: NDArray[Any], alpha: int) -> tuple[NDArray[Any], NDArray[np.uint8] | None]:
    values, valid = split_mask(part, alpha != NO_ALPHA)
    return Place().samples(values, None), None if valid is None else valid.view(np.uint8)


def _copied(part: NDArray[Any]) -> NDArray[Any]:
    return part.copy()


def _read(pixels: Any, alpha: int, grids: list[tuple[slice, slice]]) -> list[Any]:
    # A slice that stayed a view would keep its whole chunk in memory.
    parts = [pixels[grid].map_blocks(_copied, meta=pixels._meta) for grid in grids]
    return [_samples_of(part, alpha) for part in dask.compute(*parts)]


def _aligned(chunks: tuple[int, ...], halo: int, alignment: int) -> tuple[int, ...]:
    """Returns chunks that start where the network's strides do, and are large beside their halo."""
    length = sum(chunks)
    side = -(-max(chunks[0], 4 * halo) // alignment) * alignment
    starts = builtins.range(0, max(length - halo, 1), side)
    return (side,) * (len(starts) - 1) + (length - starts[-1],)


class _ChunkDetector(Detector):
    """It keeps its warnings, since a chunk of sea or forest has little contrast in any image."""

    def _warn(self, messages: list[str]) -> None:
        self.warnings = messages

    def detect_part(
        self, samples: NDArray[Any], mask: NDArray[np.uint8] | None, map: str, state: Any
    ) -> NDArray[np.float32]:
        pixels = Described(*_native.prepare_chunk(self._options, state, samples, mask))
        return np.asarray(self.detect(np.asarray(pixels), map))


def _warn_of_whole_image(pixels: Any, model: ModelLike, alpha: int, state: Any) -> None:
    """Judges a sample of all chunks, but reads it only if the image's middle gives a warning."""
    side, size = 128, pixels.shape[:2]
    top, left = (max(length - side, 0) // 2 for length in size)
    down, across = (-(-length // side) for length in size)
    detector = _ChunkDetector(model, backend="cpu", threads=1, size="full")
    for grid in (np.s_[top : top + side, left : left + side], np.s_[::down, ::across]):
        samples, mask = _read(pixels, alpha, [grid])[0]
        detector.detect_part(samples, mask, "soft", state)
        if not detector.warnings:
            return
    give_warnings(detector.warnings)


_last_used = threading.local()


def _detect_chunk(
    chunk: NDArray[Any], map: str, decisions: tuple[DetectorOptions, int, Any]
) -> NDArray[np.float32]:
    options, alpha, state = decisions
    if getattr(_last_used, "options", None) != options:
        _last_used.detector, _last_used.options = _ChunkDetector(**options), options
    detector: _ChunkDetector = _last_used.detector
    return detector.detect_part(*_samples_of(chunk, alpha), map, state)
