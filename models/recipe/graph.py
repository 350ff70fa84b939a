"""What the recipe needs to know about layers, beyond the forward pass that the package has."""

from collections.abc import Sequence

from torch import Tensor

from damascene import _torch_ops as ops
from damascene._network import Layer

INPUT = "rgb"


def depth_to_space(values: Tensor, height: int, width: int) -> Tensor:
    return ops.depth_to_space(values)[..., :height, :width]


def multiply_adds(layers: Sequence[Layer], height: int, width: int) -> int:
    sizes, total = {INPUT: (height, width)}, 0
    for layer in layers:
        rows, columns = (-(-side // layer.stride) for side in sizes[layer.input])
        sizes[layer.name] = rows, columns
        total += rows * columns * layer.kernel**2 * layer.in_channels * layer.out_channels
    return total
