"""A file's pixels come with a description, which their array carries to the detector."""

import os
import re
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._optional import files
from ._warnings import warn

Range: TypeAlias = tuple[float, float] | str
"""A `Range` is the stored values for black and white, "auto", or percentiles such as "2%:98%"."""
Bands: TypeAlias = Sequence[int] | Literal["all"]


def native_range(range: Range | None) -> tuple[float, float, bool] | None:
    if range is None or not isinstance(range, str):
        return None if range is None else (float(range[0]), float(range[1]), False)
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


class Described:
    """NumPy makes a plain array of a `Described`, which it keeps as that array's `base`."""

    def __init__(self, pixels: NDArray[Any], description: _native.Description) -> None:
        self.pixels, self.description = pixels, description
        self.__array_interface__ = pixels.__array_interface__


def is_described(image: object) -> bool:
    return _owner_of(image) is not None


def description_of(image: object) -> _native.Description:
    """A slice finds its whole image's description too, which the library then disregards."""
    owner = _owner_of(image)
    return _native.Description() if owner is None else owner.description


def _owner_of(image: object) -> Described | None:
    while isinstance(image, np.ndarray):
        image = image.base
    return image if isinstance(image, Described) else None


def read_pixels(
    path: str | os.PathLike[str],
    model: _native.Model | None,
    mask: str | os.PathLike[str] | None = None,
    *,
    as_floats: bool,
    range: Range | None = None,
    bands: Bands | None = None,
    page: int | None = None,
    max_pixels: int = _native.defaults["max_pixels"],
) -> tuple[NDArray[Any], NDArray[np.bool_] | None]:
    """Returns H×W×C floats or bytes, and the valid pixels unless that is all of them."""
    (pixels, description), valid, messages = files.read_image(
        path,
        model,
        mask or "",
        native_range(range),
        *native_bands(bands),
        page,
        max_pixels,
        as_floats,
    )
    for message in messages:
        warn(f"{os.fspath(path)}: {message}")
    return np.asarray(Described(pixels, description)), None if valid is None else valid.view(bool)
