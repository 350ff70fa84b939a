"""The BSDS benchmark scores boundaries and regions. It runs on the CPU."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import FLOATS, Array, Place, is_array, to_numpy
from ._regions import Hierarchy


class CurvePoint(NamedTuple):
    """A `CurvePoint` gives the boundary scores at one threshold."""

    threshold: float
    recall: float
    precision: float
    f: float


@dataclass(frozen=True, kw_only=True)
class Scores:
    """ODS is F at the best threshold for all images, and OIS at each image's own."""

    ods: float
    ois: float
    ap: float
    r50: float
    threshold: float
    """ODS is reached at this threshold."""
    covering: float | None
    """`covering`, `pri` and `vi` are ODS scores, and need both predicted and true regions."""
    pri: float | None
    vi: float | None
    curve: list[CurvePoint] = field(repr=False)
    per_image: dict[str, CurvePoint] = field(repr=False)
    """Each image's name maps to the point with its best F."""


@dataclass(frozen=True, kw_only=True)
class Annotation:
    """An `Annotation` is one annotator's ground truth. Either H×W array may be None."""

    boundaries: Array | None = None
    """Boundaries are non-zero lines, one pixel wide. Without them, the regions' outlines serve."""
    regions: Array | None = None
    """Each region has an integer label. Region scores need them from every annotator."""


def scores_from(result: dict[str, Any]) -> Scores:
    """Converts the bindings' result, and ignores its warnings."""
    numbers = {key: value for key, value in result.items() if not isinstance(value, list | dict)}
    return Scores(
        **numbers,
        curve=[CurvePoint(*point) for point in result["curve"]],
        per_image={name: CurvePoint(*point) for name, point in result["per_image"].items()},
    )


def _labels(array: Array, name: str) -> Array:
    return Place().integers(to_numpy(array, name), name, "H×W", "int32")


def _prediction(given: Any, image: str) -> Array | list[Array]:
    name = f"the prediction for {image}"
    if isinstance(given, list | tuple):
        return [_labels(labels, name) for labels in given]
    strengths = to_numpy(
        given.ucm(double_size=True) if isinstance(given, Hierarchy) else given, name
    )
    # Networks leave axes of 1 for the batch and the channel.
    for axis in (0, -1):
        while strengths.ndim > 2 and strengths.shape[axis] == 1:
            strengths = strengths.squeeze(axis)
    Place().check(strengths, name, "H×W", ("bool", "uint8", "uint16", *FLOATS))
    dtype = strengths.dtype.name
    return Place().convert(strengths, "float32" if dtype in ("bool", "float16") else dtype)


def _annotations(given: Any, image: str) -> list[tuple[Array | None, Array | None]]:
    name = f"the ground truth of {image}"
    is_single = isinstance(given, Annotation) or (is_array(given) and given.ndim == 2)
    annotations = [
        one if isinstance(one, Annotation) else Annotation(boundaries=one)
        for one in ([given] if is_single else given)
    ]
    return [
        (
            None if one.boundaries is None else Place().flags(to_numpy(one.boundaries, name), name),
            None if one.regions is None else _labels(one.regions, name),
        )
        for one in annotations
    ]


def _converted(given: Any, convert: Callable[[Any, str], Any]) -> Any:
    """Converts each image's arrays, and leaves a folder as it is."""
    if not isinstance(given, Mapping):
        return given
    for name in given:
        if not isinstance(name, str):
            raise ValueError(f"an image's name must be a text, such as '3096', but is {name!r}")
    return {name: convert(arrays, name) for name, arrays in given.items()}


def score(
    predictions: str | os.PathLike[str] | Mapping[str, Array | Hierarchy | Sequence[Array]],
    ground_truth: str
    | os.PathLike[str]
    | Mapping[str, Array | Annotation | Sequence[Array | Annotation]],
    *,
    thresholds: int = _native.defaults["thresholds"],
    max_distance: float = _native.defaults["max_distance"],
    nms: int = 0,
    thin: bool = True,
    invert: bool = False,
    threads: int | None = None,
) -> Scores:
    """Scores boundary maps by the official protocol, as `damascene score` does.

    Args:
        predictions: A folder, or each image's name with its map: floats in [0, 1], uint8 or uint16.
            A `Hierarchy`, a UCM of (2H+1)×(2W+1) and a list of label maps also get region scores.
        ground_truth: A folder, or each image's name with a boundary map or an `Annotation` for
            each annotator.
        thresholds: How many, evenly spaced in (0, 1).
        max_distance: Between a pair: below 1 a share of the diagonal, and from 1 on pixels.
        nms: Suppresses non-maxima first, looking this many pixels across. Thick maps need 1.
        thin: Thins each thresholded map.
        invert: The maps are dark on white.
        threads: By default all cores.

    It warns of any sign that the score is not the one that was meant.
    """
    from . import _native_files

    result = _native_files.score(
        _converted(predictions, _prediction),
        _converted(ground_truth, _annotations),
        thresholds,
        max_distance,
        max_distance >= 1,
        int(nms),
        thin,
        invert,
        threads or 0,
    )
    for warning in result["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return scores_from(result)


def match_boundaries(detected: Array, truth: Array, radius: float) -> NDArray[np.int64]:
    """Pairs the non-zero pixels of two H×W maps one to one, at most `radius` pixels apart.

    There are as many pairs as can be, and then the least distance. Each row of the result holds a
    detected and a true pixel, as indices in row order.
    """
    from . import _native_files

    detected = Place().flags(to_numpy(detected, "detected"), "detected")
    truth = Place().flags(to_numpy(truth, "truth"), "truth")
    return np.array(_native_files.match_boundaries(detected, truth, radius), np.int64).reshape(
        -1, 2
    )
