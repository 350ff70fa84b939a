"""Writes a picture in each format into a folder, with the pixels that this build reads from it."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

import damascene

folder = Path(sys.argv[1])
photo = Image.open("examples/coffee.ppm").resize((161, 107))
files = {
    "plain.jpg": {},
    "progressive.jpg": {"progressive": True, "subsampling": 0},
    "plain.png": {},
    "lzw.tif": {"compression": "tiff_lzw"},
    "jpeg.tif": {"compression": "jpeg"},
    "zstd.tif": {"compression": "zstd"},
    "lossy.webp": {},
    "lossless.webp": {"lossless": True},
    "plain.ppm": {},
    "plain.bmp": {},
}
for name, options in files.items():
    photo.save(folder / name, **options)
    np.save(folder / f"{name}.npy", damascene.read_image(folder / name))
