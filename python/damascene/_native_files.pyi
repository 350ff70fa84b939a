from os import PathLike

import numpy as np
from numpy.typing import NDArray

_Path = str | PathLike[str]

def read_image(path: _Path, max_pixels: int, /) -> NDArray[np.float32]: ...
def write_map(path: _Path, map: NDArray[np.float32], format: int, /) -> None: ...
def score(
    predictions: _Path,
    ground_truth: _Path,
    thresholds: int,
    max_distance: float,
    in_pixels: bool,
    nms: int,
    thin: bool,
    invert: bool,
    threads: int,
    /,
) -> str: ...
def match_boundaries(
    detected: NDArray[np.uint8], truth: NDArray[np.uint8], radius: float, /
) -> list[tuple[int, int]]: ...
