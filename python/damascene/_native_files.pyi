from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import Description, Hierarchy, Model, ScoreOptions, TrainingSet

_Path = str | PathLike[str]
_Range = tuple[float, float, bool] | None
_Place = tuple[list[float], bytes, str, list[list[float]]]

def read_image(
    path: _Path,
    model: Model | None,
    mask: _Path,
    range: _Range,
    bands: list[int],
    all_bands: bool,
    page: int | None,
    max_pixels: int,
    as_floats: bool,
) -> tuple[tuple[NDArray[Any], Description], NDArray[np.uint8] | None, list[str]]: ...
def read_edges(path: _Path, /) -> NDArray[np.float32]: ...
def count_pages(path: _Path, /) -> int: ...
def write_map(
    path: _Path,
    map: NDArray[np.float32],
    format: str,
    place: _Place | None,
    mask: NDArray[np.uint8] | None,
) -> None: ...
def read_scribbles(
    path: _Path, image: NDArray[np.float32], mask: NDArray[np.uint8] | None
) -> tuple[NDArray[np.int32], dict[int, str]]: ...
def read_georeference(
    path: _Path, /
) -> tuple[tuple[float, ...], str, str, tuple[tuple[float, ...], ...]] | None: ...
def write_polygons(
    path: _Path,
    labels: NDArray[np.int32],
    image: NDArray[np.float32] | None,
    format: str,
    simplify: float,
    place: _Place,
) -> None: ...
def write_borders(
    path: _Path,
    labels: NDArray[np.int32],
    tree: Hierarchy,
    format: str,
    simplify: float,
    place: _Place,
    /,
) -> None: ...
def write_strokes(
    path: _Path, strokes: list[Any], height: int, width: int, line_width: float, invert: bool, /
) -> None: ...
def write_region_table(
    path: _Path,
    labels: NDArray[np.int32],
    hierarchy: Hierarchy,
    bands: NDArray[np.float32] | None,
    place: _Place | None,
) -> None: ...
def training_set(
    images: _Path,
    ground_truth: _Path,
    masks: _Path,
    range: _Range,
    bands: list[int],
    all_bands: bool,
    page: int | None,
    max_pixels: int,
    truth: str,
    ignore: tuple[list[float], bool],
) -> TrainingSet: ...
def score(
    predictions: _Path | dict[str, Any],
    ground_truth: _Path | dict[str, Any],
    options: ScoreOptions,
    pictures: bool,
    /,
) -> dict[str, Any]: ...
