"""A PIL image is taken as its file would be: upright, and with its transparency and its curve."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native


def _curve_of_profile(profile: bytes) -> list[float]:
    from PIL import Image, ImageCms

    try:
        own = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        mode = {"GRAY": "L", "RGB ": "RGB"}[own.profile.xcolor_space]
        ramp = Image.fromarray(np.arange(256, dtype=np.uint8)[None]).convert(mode)
        encoded = ImageCms.profileToProfile(
            ramp,
            own,
            ImageCms.createProfile("sRGB"),
            ImageCms.Intent.RELATIVE_COLORIMETRIC,
            "RGB",
            flags=ImageCms.Flags.NOOPTIMIZE,
        )
    except (KeyError, OSError, ImageCms.PyCMSError):
        return []  # A profile of inks, or a damaged one, does not describe the grays.
    return [float(green) for green in np.asarray(encoded)[0, :, 1] / np.float32(255)]


def _transfer_curve(info: dict[Any, Any]) -> list[float]:
    if info.get("icc_profile"):
        return _curve_of_profile(info["icc_profile"])
    return _native.curve_of_gamma(info["gamma"]) if "gamma" in info and "srgb" not in info else []


def _deep_samples(image: Any) -> NDArray[Any]:
    gray = np.asarray(image)
    if gray.dtype.kind == "i" and 0 <= gray.min() <= gray.max() < 2**16:
        gray = gray.astype(np.uint16)  # Older versions of Pillow open a 16-bit PNG so.
    if "transparency" not in image.info:
        return gray
    alpha = np.where(gray == image.info["transparency"], 0, 65535).astype(gray.dtype)
    return np.dstack([gray, gray, gray, alpha])


def pillow_samples(image: Any) -> tuple[NDArray[Any], list[float]]:
    """Returns gray, RGB or RGBA samples, and the curve that turns them into sRGB."""
    from PIL import ExifTags, ImageOps

    image.load()  # A PNG's EXIF data may follow its pixels.
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    curve = _transfer_curve(image.info)
    if image.mode[0] in "IF":
        return _deep_samples(image), curve
    if image.mode == "La":
        image = image.convert("LA")
    has_alpha = image.mode in ("RGBA", "RGBa", "LA", "PA", "P") or "transparency" in image.info
    mode = "RGBA" if has_alpha else "L" if image.mode in ("1", "L") else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode)), curve
