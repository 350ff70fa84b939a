"""These functions take an image as users hold it, and part its pixels from its mask."""

import sys
from typing import Any

import numpy as np

from ._arrays import Array, Place, place_of, to_numpy
from ._warnings import warn

PLAIN_MODES = ("L", "RGB", "I;16", "I;16B", "I;16L", "F")


def _from_pil(image: Any) -> Array:
    """Pillow's other modes hold palettes, inks or bits, and a colour may stand for transparency."""
    if image.mode == "I" and 0 <= min(image.getextrema()) <= max(image.getextrema()) < 2**16:
        return np.asarray(image, np.uint16)  # Older versions of Pillow open a 16-bit PNG so.
    if image.mode[0] in "IF" or (image.mode in PLAIN_MODES and "transparency" not in image.info):
        return np.asarray(image)
    return np.asarray(image.convert("RGBA"))


def _both(mask: Array | None, valid: Array, place: Place) -> Array | None:
    if valid.all():
        return mask
    if mask is None:
        return valid
    place.check(mask, "the mask", "×".join(map(str, valid.shape)), place.FLAG_TYPES)
    return valid & (mask != 0)


def unpack(image: Any, mask: Array | None, channels: int | None = 3) -> tuple[Array, Array | None]:
    """Returns a plain array, and `mask` without what alpha or a masked array leaves out.

    A fourth channel is alpha only for a model that takes three `channels`.
    """
    if isinstance(image, getattr(sys.modules.get("PIL.Image"), "Image", ())):
        image, channels = _from_pil(image), 3
    if isinstance(mask, np.ma.MaskedArray):
        mask = mask.filled(0)
    if isinstance(image, np.ma.MaskedArray) and image.ndim in (2, 3):
        hidden = np.ma.getmaskarray(image)
        if image.ndim == 3:
            # rasterio masks each band's own nodata, which a pure colour has in some bands.
            fits = (image.data == 0) | (image.dtype == np.uint8)
            hidden = hidden.all(axis=2) | (hidden & ~fits).any(axis=2)
        mask = _both(mask, ~hidden, Place())
        image = np.where(hidden if image.ndim == 2 else hidden[..., None], 0, image.data)
    place = place_of(image, "the image")
    if channels == 3 and tuple(image.shape[2:]) == (4,) and 0 not in image.shape:
        mask = _both(mask, place.convert(image[..., 3], "float32") > 0, place)
        image = image[..., :3]
    return image, mask


def colours_of(image: Any) -> Array:
    """Returns a gray or RGB image as H×W×C float32 on the host."""
    return Place().image(to_numpy(unpack(image, None)[0], "image"))


def warn_of_narrow_range(pixels: Array, mask: Array | None, maximum: int) -> None:
    """Warns as the program does. `pixels` holds bytes, or else values that were `maximum` at 1."""
    white = 255 if "uint8" in str(pixels.dtype) else 1
    # A few pixels settle it for nearly every image.
    for step in (16, 1):
        values = pixels[::step, ::step]
        if mask is not None:
            if mask.shape != pixels.shape[:2]:
                return
            values = values[mask[::step, ::step] != 0]
        low, high = (0, 0) if 0 in values.shape else (float(values.min()), float(values.max()))
        if not 4 * (high - low) <= white:
            return
    if low < high:
        warn(
            f"the image uses a sliver of the range 0 to {maximum}, so contours will be faint; its "
            f"values run from {low * maximum / white:g} to {high * maximum / white:g}: "
            "stretch them to floats in [0, 1]"
        )
