"""These helpers make pictures and their files, and compare maps."""

import struct

import numpy as np
import pytest
from conftest import ROOT

Image = pytest.importorskip("PIL.Image")
ImageDraw = pytest.importorskip("PIL.ImageDraw")
ndimage = pytest.importorskip("scipy.ndimage")


def coffee(width=180, height=120):
    photo = Image.open(ROOT / "examples/coffee.ppm")
    return np.asarray(photo.resize((width, height), Image.Resampling.LANCZOS))


def gray(rgb):
    return np.asarray(Image.fromarray(rgb).convert("L"))


def deepened(pixels, bits, dtype=np.uint16):
    return np.round(pixels * ((2**bits - 1) / 255)).astype(dtype)


def with_hot_pixels(pixels, count=25):
    spoiled, random = pixels.copy(), np.random.default_rng(1)
    spoiled[tuple(random.integers(side, size=count) for side in pixels.shape[:2])] = 65535
    spoiled[3:5, 3:5] = 65535
    return spoiled


def linear(pixels):
    values = pixels / 255
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def linear_profile():
    """Returns sRGB's profile with straight curves."""
    cms = pytest.importorskip("PIL.ImageCms")
    profile = bytearray(cms.ImageCmsProfile(cms.createProfile("sRGB")).tobytes())
    for tag in (b"rTRC", b"gTRC", b"bTRC"):
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        profile[offset : offset + 12] = b"curv" + bytes(8)
    return bytes(profile)


def logo(*inks):
    """Returns discs of these colours on a transparent ground, under which a photograph hides."""
    alpha = Image.new("L", (720, 480))
    colours = coffee().copy()
    for number in range(len(inks)):
        ImageDraw.Draw(alpha).ellipse((40 + 340 * number, 90, 340 + 340 * number, 390), 255)
    opacity = np.asarray(alpha.reduce(4))
    for number, ink in enumerate(inks):
        own = np.s_[:, 90 * number : 90 * (number + 1)]
        colours[own][opacity[own] > 0] = ink
    return np.dstack([colours, opacity])


def on_ground(rgba, ground):
    opacity = rgba[..., 3:] / 255
    return np.round(rgba[..., :3] * opacity + ground * (1 - opacity)).astype(np.uint8)


def cells(side, pitch=16, radius=5):
    y, x = np.mgrid[:side, :side] % pitch - pitch // 2
    return np.where(np.hypot(y, x) <= radius, 200, 40).astype(np.uint8)


def lost(clean, found):
    """Returns the fraction of the clean map's contours that have none within two pixels."""
    assert (clean >= 0.2).sum() > 50
    near = ndimage.distance_transform_edt(found < 0.2) <= 2 if (found >= 0.2).any() else False
    return np.mean(~np.broadcast_to(near, clean.shape)[clean >= 0.2])


def save(path, pixels, **options):
    if path.suffix == ".tif":
        colours = {"photometric": "rgb"} if pixels.shape[-1] in (3, 4) else {}
        pytest.importorskip("tifffile").imwrite(path, pixels, **colours | options)
    else:
        Image.fromarray(pixels).save(path, **options)
    return path


def save_raster(path, pixels, valid=None, **options):
    """Writes a GeoTIFF as GDAL does by default."""
    rasterio = pytest.importorskip("rasterio")
    bands = np.atleast_3d(pixels).transpose(2, 0, 1)
    shape = dict(zip(("count", "height", "width"), bands.shape, strict=True))
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(2, 0, 5e5, 0, -2, 4e6)}
    with rasterio.open(path, "w", dtype=bands.dtype, **shape, **place, **options) as file:
        file.write(bands)
        if valid is not None:
            file.write_mask(valid)
    return path
