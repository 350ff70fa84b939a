"""Image and map files. OpenCV is loaded by the first call."""

import os
from pathlib import Path
from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from ._arrays import Array, Place, to_numpy

MapFormat: TypeAlias = Literal["pgm", "png", "png16", "tiff", "npy", "mat"]


def read_image(
    path: str | os.PathLike[str], *, max_pixels: int = 250_000_000
) -> NDArray[np.float32]:
    """A PNM, PNG, JPEG, TIFF, BMP or WebP file as the command line reads it, but without its alpha.

    It is upright, in [0, 1], and H×W×3 (RGB) or H×W. A bad file raises `OSError`.
    """
    from . import _native_files

    return _native_files.read_image(path, max_pixels)


def write_map(path: str | os.PathLike[str], map: Array, format: MapFormat | None = None) -> None:
    """Writes H×W strengths as the command line does: whole, or not at all.

    The format is the extension's by default. The integer ones hold [0, 1].
    """
    from . import _native_files

    formats = get_args(MapFormat)
    name = format or {".tif": "tiff"}.get(suffix := Path(path).suffix.lower(), suffix[1:])
    if name not in formats:
        raise ValueError(f"the format must be one of {', '.join(formats)}, but is {name!r}")
    _native_files.write_map(
        path, Place().floats(to_numpy(map, "map"), "map", "H×W"), formats.index(name)
    )
