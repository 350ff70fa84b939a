"""Images and maps on disk.

Every value of a map belongs to the bottom right corner of its pixel, as in BSDS: a step between
columns 9 and 10 peaks on column 9.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from damascene import _torch_ops as ops
from damascene._network_windows import mirrored

IMAGE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".png", ".ppm", ".tif", ".tiff", ".webp")
# Networks see (RGB - INPUT_MEAN) * INPUT_SCALE, with RGB in [0, 1].
INPUT_MEAN = 0.5
INPUT_SCALE = 4.0

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor() as threads:
        return list(threads.map(function, items))


def list_images(*folders: Path) -> list[Path]:
    """Maps are named after their images, so no two images may share a stem."""
    found: dict[str, Path] = {}
    for folder in folders:
        paths = sorted(p for p in folder.iterdir() if p.suffix.lower() in IMAGE_SUFFIXES)
        if not paths:
            raise ValueError(f"{folder} holds no images")
        for path in paths:
            if found.setdefault(path.stem, path) != path:
                raise ValueError(f"{found[path.stem]} and {path} would share one map")
    return list(found.values())


def read_image(path: Path, longest_side: int | None = None) -> Tensor:
    """Bytes as [colour][row][column], upright, and reduced if a side is longer than allowed."""
    with Image.open(path) as file:
        image = ImageOps.exif_transpose(file)
    if image.mode.startswith("I;16"):
        # Pillow would clip these values rather than scale them.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image = image.convert("RGB")
    if longest_side is not None:
        image.thumbnail((longest_side, longest_side), Image.Resampling.LANCZOS)
    return torch.from_numpy(np.array(image)).permute(2, 0, 1)


def map_path(folder: Path, image: Path) -> Path:
    return folder / f"{image.stem}.png"


def read_map(path: Path) -> Tensor:
    """Bytes as [row][column]."""
    with Image.open(path) as file:
        return torch.from_numpy(np.array(file.convert("L")))


def write_map(path: Path, values: Tensor) -> None:
    """Stores values of 0 to 1 as bytes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    levels = (255 * values).round().to("cpu", torch.uint8)
    Image.fromarray(levels.numpy()).save(path, compress_level=1)


def pad_by_mirroring(image: Tensor, multiple: int) -> Tensor:
    """Extends the last two axes, at their far ends, to multiples of `multiple`."""
    for axis in (-2, -1):
        size = image.shape[axis]
        image = mirrored(ops, image, axis, size, 0, size + -size % multiple)
    return image


def normalise(rgb: Tensor) -> Tensor:
    return ((rgb - INPUT_MEAN) * INPUT_SCALE).contiguous(memory_format=torch.channels_last)
