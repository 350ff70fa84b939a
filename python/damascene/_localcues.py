"""These stages compute colour, textons, half-disc gradients and their parabola fit."""

from collections.abc import Sequence

import numpy as np

from . import _native
from ._arrays import Array, in_unit_range, place_of
from ._engines import Backend, call_stage
from ._images import stage_input

FILTERS = 34


def to_gray(image: Array, *, backend: Backend = "auto") -> Array:
    """Returns the brightness that the textons are found in, H×W."""
    place, image = stage_input(image)
    image = in_unit_range(image)
    result = place.empty(image.shape[:2])
    call_stage(place, backend, _native.to_gray, image, result)
    return result


def to_lab(image: Array, *, backend: Backend = "auto") -> Array:
    """Returns gPb's L, a and b, each in [0, 1], as 3×H×W."""
    place, image = stage_input(image)
    image = in_unit_range(image)
    result = place.empty([3, *image.shape[:2]])
    call_stage(place, backend, _native.to_lab, image, result)
    return result


def quantise(
    values: Array, bins: int = _native.defaults["colour_bins"], *, backend: Backend = "auto"
) -> Array:
    """Sorts values in [0, 1] (H×W or C×H×W) into 1 to 256 equal bins, as uint8."""
    place = place_of(values, "values")
    planes = place.floats(values[None] if values.ndim == 2 else values, "values", "C×H×W")
    labels = place.empty(planes.shape, "uint8")
    call_stage(place, backend, _native.quantise, planes, labels, bins)
    return labels[0] if values.ndim == 2 else labels


def filter_responses(gray: Array, *, backend: Backend = "auto") -> Array:
    """Returns the responses of the texton filters to an H×W image, as H×W×34."""
    place = place_of(gray, "gray")
    gray = in_unit_range(place.unit_floats(gray, "gray", "H×W"))
    result = place.empty([*gray.shape, FILTERS])
    call_stage(place, backend, _native.filter_responses, gray, result)
    return result


def find_textons(
    gray: Array, count: int = _native.defaults["textons"], *, backend: Backend = "auto"
) -> tuple[Array, Array]:
    """Returns each pixel's texton (H×W, uint8), and the at most `count` centres (K×34)."""
    place = place_of(gray, "gray")
    gray = in_unit_range(place.unit_floats(gray, "gray", "H×W"))
    labels = place.empty(gray.shape, "uint8")
    centres = call_stage(place, backend, _native.find_textons, gray, labels, count)
    return labels, place.from_numpy(np.array(centres, np.float32).reshape(-1, FILTERS))


def half_disc_gradients(
    labels: Array,
    bins: int,
    radii: Sequence[int] = _native.defaults["gradient_radii"],
    *,
    smoothing: float = 0,
    backend: Backend = "auto",
) -> Array:
    """Returns the chi-squared distance, from 0 to 8, between the histograms of each disc's halves.

    `labels` is H×W, and those from `bins` on count towards the last bin. There are one to four
    ascending `radii` up to 30, and the result is radius×8×H×W. `smoothing` blurs the histograms by
    up to 2.66 bins, of which there may then be 32.
    """
    place = place_of(labels, "labels")
    labels = place.integers(labels, "labels", "H×W", "uint8")
    result = place.empty([len(radii), 8, *labels.shape])
    call_stage(
        place, backend, _native.half_disc_gradients, labels, result, bins, list(radii), smoothing
    )
    return result


def fit_parabolas(
    gradients: Array,
    radii: Sequence[int] = _native.defaults["gradient_radii"],
    *,
    backend: Backend = "auto",
) -> Array:
    """Sharpens `gradients` (radius×8×H×W) by fitting a parabola across each boundary."""
    place = place_of(gradients, "gradients")
    gradients = place.floats(gradients, "gradients", f"{len(radii)}×8×H×W")
    result = place.empty(gradients.shape)
    call_stage(place, backend, _native.fit_parabolas, gradients, result, list(radii))
    return result


def local_cues(
    image: Array,
    *,
    textons: int = _native.defaults["textons"],
    radii: Sequence[Sequence[int]] = _native.defaults["cue_radii"],
    backend: Backend = "auto",
) -> Array:
    """Returns gPb's twelve fitted gradients, 12×8×H×W: three `radii` each for L, a, b and textons.

    Orientation o is a boundary turned by o × 22.5 degrees: 0 is vertical, and 4 is horizontal.
    """
    if [len(three) for three in radii] != [3] * 4:
        raise ValueError(f"radii must be four lists of three, but is {radii}")
    place, image = stage_input(image)
    cues = place.empty([12, 8, *image.shape[:2]])
    call_stage(
        place, backend, _native.local_cues, image, cues, textons, [list(three) for three in radii]
    )
    return cues
