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


def _channels_last(image: Array) -> Array:
    order = {3: (1, 2, 0), 4: (0, 2, 3, 1)}.get(image.ndim)
    if order is None:
        return image
    return image.permute(order) if hasattr(image, "permute") else image.transpose(order)


def unpack(
    image: Any, mask: Array | None, channels: int | None = 3, channels_first: bool = False
) -> tuple[Array, Array | None]:
    """Returns a plain array, and `mask` without what alpha or a masked array leaves out.

    A fourth channel is alpha only for a model that takes three `channels`.
    """
    if isinstance(image, getattr(sys.modules.get("PIL.Image"), "Image", ())):
        image, channels, channels_first = _from_pil(image), 3, False
    place = place_of(image, "the image")
    if channels_first:
        image = _channels_last(image)
    if isinstance(mask, np.ma.MaskedArray):
        mask = mask.filled(0)
    if isinstance(image, np.ma.MaskedArray) and image.ndim >= 2:
        hidden = np.ma.getmaskarray(image)
        if image.ndim > 2:
            # rasterio masks each band's own nodata, which a pure colour has in some bands.
            fits = (image.data == 0) | (image.dtype == np.uint8)
            hidden = hidden.all(axis=-1) | (hidden & ~fits).any(axis=-1)
        mask = _both(mask, ~hidden, place)
        image = np.where(hidden if image.ndim == 2 else hidden[..., None], 0, image.data)
    if channels == 3 and image.ndim > 2 and image.shape[-1] == 4 and 0 not in image.shape:
        mask = _both(mask, place.convert(image[..., 3], "float32") > 0, place)
        image = image[..., :3]
    return image, mask


def colours_of(image: Any) -> Array:
    """Returns a gray or RGB image as H×W×C float32 on the host."""
    return Place().image(to_numpy(unpack(image, None)[0], "image"))


def warn_of_narrow_range(pixels: Array, mask: Array | None, maximum: int) -> None:
    """Warns as the program does. `pixels` holds bytes, or else values that were `maximum` at 1."""
    if pixels.ndim == 3:
        pixels, mask = pixels[None], None if mask is None else mask[None]
    place = place_of(pixels, "the image")
    white = 255 if place.type_of(pixels) == "uint8" else 1

    def extremes(images: slice, step: int) -> tuple[Array, Array]:
        values = place.to_numpy(pixels[images, ::step, ::step])
        valid = True if mask is None else place.to_numpy(mask[images, ::step, ::step, None]) != 0
        low = values.min((1, 2, 3), initial=white, where=valid)
        return low.astype(float), values.max((1, 2, 3), initial=0, where=valid).astype(float)

    # A few pixels settle it for nearly every image.
    lows, highs = extremes(slice(None), max(min(pixels.shape[1:3]) // 16, 1))
    for number in np.flatnonzero(4 * (highs - lows) <= white):
        (low,), (high,) = extremes(slice(number, number + 1), 1)
        if 0 < 4 * (high - low) <= white:
            warn(
                f"the image uses a sliver of the range 0 to {maximum}, so contours will be faint; "
                f"its values run from {low * maximum / white:g} to {high * maximum / white:g}: "
                "stretch them to floats in [0, 1]"
            )
            return
