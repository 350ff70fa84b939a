"""The BSDS benchmark. It runs on the CPU."""

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import Array, Place, is_array, to_numpy


class CurvePoint(NamedTuple):
    """The boundary scores at one threshold."""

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
    """Of ODS."""
    covering: float | None
    """This, `pri` and `vi` are at their ODS, and need hierarchies and Berkeley's ground truth."""
    pri: float | None
    vi: float | None
    curve: list[CurvePoint] = field(repr=False)
    per_image: dict[str, CurvePoint] = field(repr=False)
    """Each image's best point."""


def _file_name(name: str) -> str:
    if not isinstance(name, str) or not name or name.startswith(".") or "/" in name:
        raise ValueError(f"an image's name must be a file's stem, such as '3096', but is {name!r}")
    return name


def _save(path: Path, array: Array, name: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, to_numpy(array, name), allow_pickle=False)


def score(
    predictions: str | os.PathLike[str] | Mapping[str, Array],
    ground_truth: str | os.PathLike[str] | Mapping[str, Array | Sequence[Array]],
    *,
    thresholds: int = 99,
    max_distance: float = 0.0075,
    nms: int = 0,
    thin: bool = True,
    invert: bool = False,
    threads: int | None = None,
) -> Scores:
    """Scores boundary maps by the official protocol, as `damascene score` does.

    Args:
        predictions: A folder, or each image's name with its map: floats in [0, 1], uint8 or uint16.
            A map of (2H+1)×(2W+1) is a hierarchy.
        ground_truth: A folder, or each image's name with one boundary map for each annotator.
        thresholds: How many, evenly spaced in (0, 1).
        max_distance: Between a pair: below 1 a share of the diagonal, and from 1 on pixels.
        nms: Suppresses non-maxima first, looking this many pixels across. Thick maps need 1.
        thin: Thins each thresholded map.
        invert: The maps are dark on white.
        threads: By default all cores.

    Signs that the score is not the one that was meant give warnings.
    """
    from . import _native_files

    # Through files, so that arrays meet the very checks that files do.
    with TemporaryDirectory() as scratch:
        if isinstance(predictions, Mapping):
            for name, prediction in predictions.items():
                _save(Path(scratch, "predictions", f"{_file_name(name)}.npy"), prediction, name)
            predictions = Path(scratch, "predictions")
        if isinstance(ground_truth, Mapping):
            for name, maps in ground_truth.items():
                is_single = is_array(maps) and maps.ndim == 2
                for number, boundaries in enumerate([maps] if is_single else maps):
                    flags = Place().flags(to_numpy(boundaries, name), name)
                    _save(
                        Path(scratch, "ground_truth", _file_name(name), f"{number}.npy"),
                        flags,
                        name,
                    )
            ground_truth = Path(scratch, "ground_truth")
        try:
            result = json.loads(
                _native_files.score(
                    predictions,
                    ground_truth,
                    thresholds,
                    max_distance,
                    max_distance >= 1,
                    int(nms),
                    thin,
                    invert,
                    threads or 0,
                )
            )
        except OSError as error:
            if scratch not in str(error):
                raise
            raise ValueError(str(error).replace(scratch + os.sep, "")) from None
    for warning in result["warnings"]:
        warnings.warn(warning.replace(scratch + os.sep, ""), stacklevel=2)
    return Scores(
        **{
            key: result.get(key)
            for key in ("ods", "ois", "ap", "r50", "threshold", "covering", "pri", "vi")
        },
        curve=[CurvePoint(*point) for point in result["curve"]],
        per_image={name: CurvePoint(*point) for name, point in result["per_image"].items()},
    )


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
