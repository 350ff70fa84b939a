"""The BSDS benchmark scores boundaries and regions. It runs on the CPU."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import FLOATS, Array, Place, to_numpy
from ._optional import files
from ._regions import Hierarchy
from ._truth import Ignore, TruthKind, is_picture, native_ignore, native_picture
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
    panoptic_quality: float | None = None
    """It weighs small and large regions alike, and is at its best threshold."""
    protocol: Literal["standard", "crisp"] = "standard"
    """Thick maps that are scored without `nms` follow the crisp protocol."""
    tolerance: str = ""
    """A pair could be this far apart: a fraction of the diagonal, or pixels such as "2 px"."""
    images_left_out: int = 0
    """With `subset`, so many images had no prediction."""
    truth_read_as: str = ""
    """This and `predictions_read_as` say in words how the data was read, such as "dark lines"."""
    predictions_read_as: str = ""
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
    """Boundaries are lines. Without them, the regions' outlines serve."""
    regions: Array | None = None
    """Each region has an integer label, and negative ones count for nothing."""


def scores_from(result: dict[str, Any]) -> Scores:
    """Converts the bindings' result, and ignores its warnings."""
    fields = {key: value for key, value in result.items() if key != "warnings"}
    fields["curve"] = [CurvePoint(*point) for point in result["curve"]]
    fields["per_image"] = {name: CurvePoint(*point) for name, point in result["per_image"].items()}
    return Scores(**fields)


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
    Place().check(strengths, name, "H×W", Place.FLAG_TYPES)
    dtype = strengths.dtype.name
    if dtype not in ("bool", "uint8", "uint16", *FLOATS):
        return _labels(strengths, name)
    return Place().convert(strengths, "float32" if dtype in ("bool", "float16") else dtype)


def _annotation(given: Any, name: str) -> tuple[Array | None, Array | None, Array | None]:
    """Returns the boundaries, the regions and the picture, as the library takes them."""
    if not isinstance(given, Annotation):
        return None, None, native_picture(given, name)
    if given.regions is None:
        return None, None, native_picture(given.boundaries, name)
    regions = given.regions
    if np.ma.is_masked(regions):
        regions = regions.astype(np.promote_types(regions.dtype, np.int8)).filled(-1)
    regions = _labels(regions, name)
    if given.boundaries is None:
        return None, regions, None
    lines = native_picture(given.boundaries, name).astype(np.float64)
    # Soft lines can be told only from their values, so these keep their proportions.
    levels = np.ceil(np.nan_to_num(np.abs(lines)) * 255 / (np.nanmax(np.abs(lines)) or 1))
    return np.minimum(levels, 255).astype(np.uint8), regions, None


def _annotations(given: Any, image: str) -> list[tuple[Array | None, Array | None, Array | None]]:
    is_single = isinstance(given, Annotation) or is_picture(given)
    name = f"the ground truth of {image}"
    return [_annotation(one, name) for one in ([given] if is_single else given)]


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
    max_distance: float | None = None,
    nms: int = 0,
    thin: bool = True,
    invert: bool = False,
    threads: int | None = None,
    protocol: Protocol = "bsds",
    nms_bytes: bool = False,
    truth: TruthKind | None = None,
    predicted: Kind | None = None,
    pictures: bool = False,
    ignore: Ignore | None = None,
    subset: bool = False,
) -> Scores:
    """Scores boundary maps by the official protocol, as `damascene score` does.

    Args:
        predictions: A folder, or each image's name with its map: floats in [0, 1], uint8 or uint16.
            A `Hierarchy`, a UCM of (2H+1)×(2W+1) and a list of label maps also get region scores.
        ground_truth: A folder, or each image's name with lines, a mask, labels or an `Annotation`
            for each annotator. Masked values count for nothing.
        thresholds: How many, evenly spaced in (0, 1).
        max_distance: Between a pair: below 1 a fraction of the diagonal, and from 1 on pixels.
            By default it is the protocol's.
        nms: Suppresses non-maxima first, looking this many pixels across. Thick maps need 1
            for the standard protocol.
        thin: Thins each thresholded map.
        invert: The maps are dark on white.
        threads: By default all cores.
        protocol: "bsds" sets the distance to 0.0075, and "nyud" to 0.011.
        nms_bytes: Suppresses non-maxima, and then rounds to bytes as papers' scripts do.
        truth: What the ground truth holds. By default it is told from the arrays or files.
        predicted: What the predictions hold. By default, plainly inverted or unscaled maps and
            label images are read as such.
        pictures: Draws each image's matched, false and missed pixels at the ODS threshold.
        ignore: These values of the ground truth count for nothing, like negative ones, NaN and
            nodata. "none" makes the latter labels.
        subset: Leaves out the images that have no prediction.

    It warns of any sign that the score is not the one that was meant.
    """
    if predicted not in (None, "boundaries", "labels"):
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
        predicted or "",
        native_ignore(ignore),
        subset,
    )
    in_memory = isinstance(predictions, Mapping) and isinstance(ground_truth, Mapping)
    result = (_native.score if in_memory else files.score)(
        _converted(predictions, _prediction),
        _converted(ground_truth, _annotations),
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
