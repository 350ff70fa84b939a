"""Finds a disc with the wheel for Jetson, on an image that is small enough for an emulator.

It leaves the disc as files of each format in the folder that its argument names.
"""

import platform
import sys
from pathlib import Path

import numpy as np

import damascene

assert platform.machine() == "aarch64"
y, x = np.mgrid[:48, :64]
beyond = np.hypot(y - 24, x - 30) - 15
image = np.where(beyond[..., None] < 0, [220, 60, 40], [30, 90, 160]).astype(np.uint8)

for model in ("objects", "objects-open", "details", "learned", "classic"):
    boundaries = damascene.detect(image, model=model)
    assert abs(beyond.flat[boundaries.argmax()]) < 2, model
labels = damascene.segment(image, regions=2)
assert ((labels == labels[24, 30]) == (beyond < 0))[abs(beyond) > 2].all()

folder = Path(sys.argv[1])
folder.mkdir()
disc = (beyond < 0).astype(np.float32)
for ending, error in ("png", 0), ("tiff", 0), ("webp", 0), ("pgm", 0), ("jpg", 0.2):
    path = folder / f"{ending}.{ending}"
    damascene.write_map(path, disc)
    read = np.atleast_3d(damascene.read_image(path))[..., 0]
    assert np.abs(read - disc).max() <= error, path
print("The wheel finds the disc on aarch64.")
