"""How far each layer's values reach, by which the CPU chooses the steps of its integers."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor

from damascene import _torch_ops as ops
from damascene._network_file import read_description

from .images import list_images, read_image
from .model_file import Model, load_model

BOARD_SIDE = 192


def boards() -> Iterator[Tensor]:
    """Squares of the highest contrast drive the first layers further than any photograph."""
    random = torch.Generator().manual_seed(0)
    for square in (1, 2, 3, 5, 8, 13, 47):
        cell = torch.arange(BOARD_SIDE) // square
        for colours in (1, 3):
            cells = torch.randint(2, (colours, BOARD_SIDE, BOARD_SIDE), generator=random)
            yield cells[:, cell][:, :, cell].expand(3, -1, -1).float()
        for pattern in (cell[None], cell[:, None], cell[None] + cell[:, None]):
            yield (pattern % 2).expand(3, BOARD_SIDE, BOARD_SIDE).float()


def measure_ranges(model: Model, images: Iterable[Tensor]) -> list[list[float]]:
    """Each layer's largest magnitude before its sum with another and its ReLU, and after them."""
    largest = torch.zeros(len(model.layers), 2)
    for rgb in images:
        weights, outputs = model.weights_for(rgb), model.activations(rgb[None])
        for ranges, layer in zip(largest, model.layers, strict=True):
            sums = layer.convolve(ops, weights, outputs)
            seen = torch.stack([sums.abs().max(), outputs[layer.name].abs().max()])
            ranges.copy_(ranges.maximum(seen))
    # Three digits hide how the floats of one processor differ from another's.
    return [[float(f"{value:.3g}") for value in pair] for pair in largest.tolist()]


def write_ranges(model_path: Path, folders: Sequence[Path], count: int, out: Path) -> None:
    """Takes up to `count` images from each folder, spread evenly over it."""

    def images() -> Iterator[Tensor]:
        yield from boards()
        for folder in folders:
            paths = list_images(folder)
            yield from (read_image(path, 512) / 255 for path in paths[:: -(-len(paths) // count)])

    ranges = measure_ranges(load_model(model_path), images())
    checksum = read_description(model_path.read_bytes(), str(model_path))["crc32"]
    out.write_text(json.dumps({"crc32": checksum, "ranges": ranges}) + "\n")
