"""The BSDS benchmark scores boundaries and regions. It runs on the CPU."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import FLOATS, Array, Place, is_array, to_numpy
from ._optional import files
from ._regions import Hierarchy
from ._warnings import warn

Protocol: TypeAlias = Literal["bsds", "nyud"]
Kind: TypeAlias = Literal["boundaries", "labels"]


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
    adapted_rand_error: float | None = None
    """It is at its best threshold, and leaves out the true label 0, as scikit-image does."""
    vi_splits: float | None = None
    """`vi_splits` and `vi_merges` add up to `vi`."""
    vi_merges: float | None = None
    pictures: dict[str, NDArray[np.uint8]] = field(default_factory=dict, repr=False, compare=False)
    """With `score(..., pictures=True)`, each image's name maps to an H×W×3 picture."""
    _files: dict[str, str] = field(default_factory=dict, repr=False, compare=False)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes a result folder, as `damascene score -o` does, but without the `pictures`."""
        _native.write_result_files(os.fspath(folder), stored_files(self))


def stored_files(scores: Scores) -> dict[str, str]:
    if not getattr(scores, "_files", None):
        raise ValueError("these scores lack their counts; call `score` again")
    return scores._files


@dataclass(frozen=True, kw_only=True)
class Annotation:
    """An `Annotation` is one annotator's ground truth. Either H×W array may be None."""

    boundaries: Array | None = None
    """Boundaries are non-zero lines, one pixel wide. Without them, the regions' outlines serve."""
    regions: Array | None = None
    """Each region has an integer label. Region scores need them from every annotator."""


def scores_from(result: dict[str, Any]) -> Scores:
    """Converts the bindings' result, and ignores its warnings."""
    fields = {key: value for key, value in result.items() if key != "warnings"}
    fields["curve"] = [CurvePoint(*point) for point in result["curve"]]
    fields["per_image"] = {name: CurvePoint(*point) for name, point in result["per_image"].items()}
    return Scores(**fields)


def _labels(array: Array, name: str) -> Array:
    return Place().integers(to_numpy(array, name), name, "H×W", "int32")


def _prediction(given: Any, image: str, kind: Kind) -> Array | list[Array]:
    name = f"the prediction for {image}"
    if isinstance(given, list | tuple):
        return [_labels(labels, name) for labels in given]
    if kind == "labels":
        return [_labels(given, name)]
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


def _lines(array: Array, name: str, kind: Kind | None) -> Array:
    lines = to_numpy(array, name)
    flags = Place().flags(lines, name)
    if kind is None:
        return flags
    # Dark lines and soft ones can be told only from their values.
    low, high = float(lines.min()), float(lines.max())
    return np.rint((lines.astype(float) - low) * 255 / (high - low or 1)).astype(np.uint8)


def _annotations(
    given: Any, image: str, kind: Kind | None
) -> list[tuple[Array | None, Array | None]]:
    name = f"the ground truth of {image}"
    is_single = isinstance(given, Annotation) or (is_array(given) and given.ndim == 2)
    part = "regions" if kind == "labels" else "boundaries"
    annotations = [
        one if isinstance(one, Annotation) else Annotation(**{part: one})
        for one in ([given] if is_single else given)
    ]
    return [
        (
            None
            if one.boundaries is None
            else _lines(one.boundaries, name, kind if one.regions is None else None),
            None if one.regions is None else _labels(one.regions, name),
        )
        for one in annotations
    ]


def _converted(given: Any, convert: Callable[[Any, str, Any], Any], kind: Kind | None) -> Any:
    """Converts each image's arrays, and leaves a folder as it is."""
    if not isinstance(given, Mapping):
        return given
    for name in given:
        if not isinstance(name, str):
            raise ValueError(f"an image's name must be a text, such as '3096', but is {name!r}")
    return {name: convert(arrays, name, kind) for name, arrays in given.items()}


def score(
    predictions: str | os.PathLike[str] | Mapping[str, Array | Hierarchy | Sequence[Array]],
    ground_truth: str
    | os.PathLike[str]
    | Mapping[str, Array | Annotation | Sequence[Array | Annotation]],
    *,
    thresholds: int = _native.defaults["thresholds"],
    max_distance: float | None = None,
    nms: int = 0,
    thin: bool = True,
    invert: bool = False,
    threads: int | None = None,
    protocol: Protocol = "bsds",
    nms_bytes: bool = False,
    truth: Kind | None = None,
    predicted: Kind = "boundaries",
    pictures: bool = False,
) -> Scores:
    """Scores boundary maps by the official protocol, as `damascene score` does.

    Args:
        predictions: A folder, or each image's name with its map: floats in [0, 1], uint8 or uint16.
            A `Hierarchy`, a UCM of (2H+1)×(2W+1) and a list of label maps also get region scores.
        ground_truth: A folder, or each image's name with a boundary map or an `Annotation` for
            each annotator.
        thresholds: How many, evenly spaced in (0, 1).
        max_distance: Between a pair: below 1 a share of the diagonal, and from 1 on pixels.
            By default it is the protocol's.
        nms: Suppresses non-maxima first, looking this many pixels across. Thick maps need 1.
        thin: Thins each thresholded map.
        invert: The maps are dark on white.
        threads: By default all cores.
        protocol: "bsds" sets the distance to 0.0075, and "nyud" to 0.011.
        nms_bytes: Suppresses non-maxima, and then rounds to bytes as papers' scripts do.
        truth: Reads the ground truth as `Trainer` does: thick or dark lines, or label images.
        predicted: With "labels", each prediction is one label image.
        pictures: Draws each image's matched, false and missed pixels at the ODS threshold.

    It warns of any sign that the score is not the one that was meant.
    """
    if predicted not in ("boundaries", "labels"):
        raise ValueError(f"predicted must be 'boundaries' or 'labels', but is {predicted!r}")
    usual_distance = _native.usual_distance(protocol)
    options = _native.ScoreOptions(
        thresholds,
        usual_distance if max_distance is None else max_distance,
        int(nms or nms_bytes),
        thin,
        invert,
        threads or 0,
        nms_bytes,
        truth or "",
        predicted == "labels",
    )
    in_memory = isinstance(predictions, Mapping) and isinstance(ground_truth, Mapping)
    result = (_native.score if in_memory else files.score)(
        _converted(predictions, _prediction, predicted),
        _converted(ground_truth, _annotations, truth),
        options,
        pictures,
    )
    for message in result["warnings"]:
        warn(message)
    return scores_from(result)


def match_boundaries(detected: Array, truth: Array, radius: float) -> NDArray[np.int64]:
    """Pairs the non-zero pixels of two H×W maps one to one, at most `radius` pixels apart.

    There are as many pairs as can be, and then the least distance. Each row of the result holds a
    detected and a true pixel, as indices in row order.
    """
    detected = Place().flags(to_numpy(detected, "detected"), "detected")
    truth = Place().flags(to_numpy(truth, "truth"), "truth")
    return np.array(_native.match_boundaries(detected, truth, radius), np.int64).reshape(-1, 2)
