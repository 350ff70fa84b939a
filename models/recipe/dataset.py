"""Holds all training images, with what is to be learned of them, in the device's memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from .images import in_threads, list_images, map_path, read_image, read_map

# The side, in pixels, of the square that one vector of a teacher's features describes.
FEATURE_STRIDE = 16


@dataclass(frozen=True)
class Source:
    images: Path
    targets: tuple[Path, ...]  # One folder of maps for each output of the network, if any.
    share: float = 1.0  # Of all crops, relative to the other sources' shares.


@dataclass(frozen=True)
class Dataset:
    """Each image lies in the top left corner of a square that the largest fits in."""

    planes: Tensor  # Bytes as [image][red, green, blue, then the targets][row][column].
    sizes: Tensor  # [image][width, height].
    cumulative_fractions: Tensor  # Rises to 1 at the last image.
    features: Tensor | None  # [image][feature][row][column], and 0 where an image has none.


def read_example(image: Path, targets: Sequence[Path]) -> Tensor:
    """An image that was labelled at a reduced size is reduced in the same way."""
    if not targets:
        return read_image(image)
    maps = torch.stack([read_map(map_path(folder, image)) for folder in targets])
    pixels = read_image(image, longest_side=max(maps.shape[1:]))
    if pixels.shape[1:] != maps.shape[1:]:
        raise ValueError(f"{image} and {map_path(targets[0], image)} differ in shape")
    return torch.cat([pixels, maps])


def stack_in_squares(arrays: Sequence[Tensor | None], side: int, device: torch.device) -> Tensor:
    first = next(array for array in arrays if array is not None)
    squares = torch.zeros(len(arrays), len(first), side, side, dtype=first.dtype, device=device)
    for index, array in enumerate(arrays):
        if array is not None:
            squares[index, :, : array.shape[1], : array.shape[2]] = array.to(device)
    return squares


def read_features(folder: Path, images: Sequence[Path]) -> list[Tensor | None]:
    paths = [folder / f"{image.stem}.npy" for image in images]
    if not any(path.exists() for path in paths):
        raise ValueError(f"{folder} holds the features of none of the images")
    return [torch.from_numpy(np.load(path)) if path.exists() else None for path in paths]


def load_dataset(
    sources: Sequence[Source], device: torch.device, features: Path | None = None
) -> Dataset:
    entries: list[tuple[Path, Sequence[Path]]] = []
    shares: list[float] = []
    for source in sources:
        images = list_images(source.images)
        entries += [(image, source.targets) for image in images]
        shares += [source.share / len(images)] * len(images)
    examples = in_threads(lambda entry: read_example(*entry), entries)
    sizes = torch.tensor([(e.shape[2], e.shape[1]) for e in examples])
    cells = -(-int(sizes.max()) // FEATURE_STRIDE)
    cumulative = torch.tensor(shares, dtype=torch.float64).cumsum(0)
    return Dataset(
        planes=stack_in_squares(examples, cells * FEATURE_STRIDE, device),
        sizes=sizes.to(device, torch.float32),
        cumulative_fractions=(cumulative / cumulative[-1]).to(device, torch.float32),
        features=None
        if features is None
        else stack_in_squares(read_features(features, [e[0] for e in entries]), cells, device),
    )
