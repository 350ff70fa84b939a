"""These functions take an image as users hold it, and describe it to the library.

The library alone decides what the values mean: their range, their alpha and their working size.
"""

import os
import sys
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Array, Place, filled, in_unit_range, place_of, to_numpy
from ._models import ModelLike, native_model
from ._optional import files
from ._pillow import pillow_samples
from ._reading import Bands, Range, description_of, native_range, read_pixels

ImageLike: TypeAlias = Any
"""An `ImageLike` is an array, a masked array, a PIL image or a file's path."""


class Reading(TypedDict, total=False):
    """These arguments are those of `read_image`. Only `range` applies to arrays too."""

    range: Range | None
    bands: Bands | None
    page: int | None
    max_pixels: int


@dataclass(frozen=True)
class Unpacked:
    """An `Unpacked` image is a plain array with its channels last, and all else that is known."""

    samples: Array
    mask: Array | None = None
    description: _native.Description = field(default_factory=_native.Description)

    @cached_property
    def place(self) -> Place:
        return place_of(self.samples, "the image")

    def on_host(self) -> "Unpacked":
        mask = None if self.mask is None else to_numpy(self.mask, "the mask")
        return replace(self, samples=to_numpy(self.samples, "the image"), mask=mask)


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def split_mask(image: Array, has_alpha: bool = False) -> tuple[Array, NDArray[np.bool_] | None]:
    """Returns a masked array's values, and its valid pixels if it hides any."""
    if not isinstance(image, np.ma.MaskedArray):
        return image, None
    hidden = np.ma.getmaskarray(image)
    if image.ndim > 2:
        # rasterio masks each band's own nodata, which a pure colour has in some bands.
        colours = np.s_[..., : 3 if has_alpha else None]
        fits = (image.data[colours] == 0) | (image.dtype == np.uint8)
        hidden = hidden[colours].all(axis=-1) | (hidden[colours] & ~fits).any(axis=-1)
    return image.data, ~hidden if hidden.any() else None


def channels_last(image: Array) -> Array:
    order = {3: (1, 2, 0), 4: (0, 2, 3, 1)}.get(image.ndim)
    if order is None:
        return image
    return image.permute(order) if hasattr(image, "permute") else image.transpose(order)


def unpack(
    image: ImageLike,
    mask: ImageLike | None = None,
    options: _native.Options | None = None,
    channels_first: bool = False,
    reading: Reading | None = None,
) -> Unpacked:
    """Reads a file for the model of `options`, and joins a masked array's mask to `mask`."""
    reading = reading or {}
    if unknown := reading.keys() - Reading.__annotations__.keys():
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    if is_path(image):
        pixels, _ = read_pixels(
            image,
            None if options is None else options.model,
            mask if is_path(mask) else None,
            as_floats=False,
            **reading,
        )
        return Unpacked(pixels, None if is_path(mask) else filled(mask), description_of(pixels))
    if reading.get("bands") is not None or reading.get("page") is not None or is_path(mask):
        raise ValueError("bands, page and a mask's path are for files; arrays come as needed")
    description = description_of(image).with_range(native_range(reading.get("range")))
    if isinstance(image, getattr(sys.modules.get("PIL.Image"), "Image", ())):
        image, description.transfer_curve = pillow_samples(image)
    elif channels_first:
        place_of(filled(image), "the image")
        image = channels_last(image)
    has_alpha = options is not None and options.channels == 3 and np.shape(image)[-1:] == (4,)
    image, valid = split_mask(image, has_alpha)
    place, mask = place_of(image, "the image"), filled(mask)
    if valid is not None and mask is not None:
        valid &= place.mask(mask, "×".join(map(str, valid.shape))) != 0
    return Unpacked(image, mask if valid is None else valid, description)


def unpack_edges(edges: ImageLike, mask: ImageLike | None, reading: Reading) -> Unpacked:
    if reading:
        raise ValueError(f"{', '.join(reading)} is for images, and not for an edge map")
    return unpack(files.read_edges(edges) if is_path(edges) else edges, mask)


def see(
    image: ImageLike, mask: Array | None = None, model: ModelLike = _native.defaults["model"]
) -> tuple[NDArray[np.float32], NDArray[np.bool_] | None, NDArray[np.bool_] | None]:
    """Returns a picture's H×W×C floats as a detector sees them, on the host.

    They come with its valid pixels and its transparent ones, either of which may be None.
    """
    given, host = unpack(image, mask).on_host(), Place()
    flags = None if given.mask is None else host.mask(given.mask)
    pixels, *planes = _native.see(
        native_model(model), host.samples(given.samples), given.description, flags
    )
    valid, transparent = (None if plane is None else plane.view(bool) for plane in planes)
    return pixels, valid, transparent


def visible_pixels(
    image: ImageLike, mask: Array | None = None
) -> tuple[NDArray[np.float32], NDArray[np.bool_] | None]:
    """Works like `see`, but counts the transparent pixels among those that are not valid."""
    pixels, valid, transparent = see(image, mask)
    if transparent is None:
        return pixels, valid
    return pixels, ~transparent if valid is None else valid & ~transparent


def stage_input(image: ImageLike, model: ModelLike | None = None) -> tuple[Place, Array]:
    """Returns a picture as H×W×C floats at its own place, for a stage that takes no mask."""
    given = unpack(image)
    place, samples = given.place, given.place.samples(given.samples)
    is_plain = place.type_of(samples) in ("uint8", "float32") and samples.shape[2] != 4
    # A device's array need not pass through the host unless there is something to decide.
    if is_plain and place.gpu is not None:
        return place, place.unit_floats(samples, "the image", "H×W×C")
    if model is None and place.type_of(samples).startswith("float"):
        in_unit_range(samples)
    pixels, valid, _ = see(image, model=model or _native.defaults["model"])
    if valid is not None:
        raise ValueError(
            "the image has masked pixels, which this stage cannot leave out; fill them"
        )
    return place, place.from_numpy(pixels)
