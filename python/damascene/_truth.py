"""These functions hand arrays of ground truth to the library, with what their files would say."""

import sys
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._arrays import Place, filled, is_array, to_numpy
from ._xarray import nodata_of

TruthKind: TypeAlias = Literal["boundaries", "labels", "objects", "stored"]
Ignore: TypeAlias = float | Literal["none"] | Sequence[float | Literal["none"]]


def native_ignore(ignore: Ignore | None) -> tuple[list[float], bool]:
    given = [] if ignore is None else np.atleast_1d(np.array(ignore, object)).tolist()
    if any(isinstance(one, str) and one != "none" for one in given):
        raise ValueError(f"ignore must be one or more numbers, or 'none', but is {ignore!r}")
    return [float(one) for one in given if one != "none"], "none" in given


def _is_a(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_picture(value: Any) -> bool:
    """Tells one annotator's H×W or H×W×C picture from a sequence or a stack of them."""
    if _is_a(value, "PIL.Image", "Image"):
        return True
    if not is_array(value) and not _is_a(value, "xarray", "DataArray"):
        return False
    return bool(value.ndim == 2 or (value.ndim == 3 and value.shape[2] <= 4 < value.shape[1]))


def _labels_of_colours(picture: NDArray[Any]) -> NDArray[Any]:
    has_alpha = picture.shape[2] in (2, 4)
    colours = picture[..., :-1] if has_alpha else picture
    is_gray = (colours == colours[..., :1]).all(2)
    labels = colours[..., 0].astype(np.float64)
    # A gray keeps its value, and each colour gets a number that no gray has.
    numbers = np.unique(colours[~is_gray], axis=0, return_inverse=True)[1].ravel()
    labels[~is_gray] = 2.0**17 * (1 + numbers)
    if has_alpha and not picture[..., -1].all():
        labels[labels == 0] = 2**16 + 1
        labels[picture[..., -1] == 0] = 0
    return labels


def _samples_of_pillow(image: Any) -> NDArray[Any]:
    """A palette of distinct grays stands for those grays, as in a file."""
    indices = np.asarray(image)
    if image.mode != "P":
        return indices
    colours = np.asarray(image.convert("RGB"))
    are_grays = (colours == colours[..., :1]).all()
    return (
        colours[..., 0]
        if are_grays and len(np.unique(colours)) == len(np.unique(indices))
        else indices
    )


def native_picture(given: Any, name: str) -> NDArray[Any]:
    """Returns H×W of uint8, int32 or float64. Masked values and nodata become NaN."""
    is_empty: Any = False
    if _is_a(given, "PIL.Image", "Image"):
        given = _samples_of_pillow(given)
    elif _is_a(given, "xarray", "DataArray"):
        given, is_empty = given.values, given.values == nodata_of(given)
    elif np.ma.isMaskedArray(given):
        given, is_empty = filled(given), np.ma.getmaskarray(given)
    picture = to_numpy(given, name)
    Place().check(picture, name, "H×W×C" if picture.ndim == 3 else "H×W", Place.FLAG_TYPES)
    if picture.ndim == 3:
        is_empty = np.broadcast_to(is_empty, picture.shape).all(2)
        picture = _labels_of_colours(picture)
    if np.any(is_empty):
        return np.where(is_empty, np.nan, picture.astype(np.float64))
    types = [one for one in ("uint8", "int32") if np.can_cast(picture.dtype, one)]
    converted: NDArray[Any] = Place().convert(picture, [*types, "float64"][0])
    return converted
