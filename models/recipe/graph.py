"""The layers that the C++ engine runs, and what each of them computes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from torch import Tensor
from torch.nn import functional

INPUT = "rgb"


@dataclass(frozen=True)
class Layer:
    """A convolution with a bias, then an optional sum, then an optional ReLU."""

    name: str
    input: str
    in_channels: int
    out_channels: int
    kernel: int = 3
    stride: int = 1
    add: str | None = None  # An earlier layer.
    upsample: bool = False  # Whether that layer has half the size of this one.
    relu: bool = True


def upsample(values: Tensor, height: int, width: int) -> Tensor:
    doubled = functional.interpolate(values, scale_factor=2.0, mode="bilinear", align_corners=False)
    return doubled[..., :height, :width]


def depth_to_space(values: Tensor, height: int, width: int) -> Tensor:
    """Channel 2 * dy + dx at (y, x) becomes pixel (2 * y + dy, 2 * x + dx)."""
    return functional.pixel_shuffle(values, 2)[..., :height, :width]


def run_layer(layer: Layer, weights: Mapping[str, Tensor], outputs: Mapping[str, Tensor]) -> Tensor:
    """`weights` is laid out as in a model's file, and `outputs` holds what came before."""
    kernel, bias = weights[f"{layer.name}.weight"], weights[f"{layer.name}.bias"]
    values = functional.conv2d(
        outputs[layer.input], kernel.permute(0, 3, 1, 2), bias, layer.stride, layer.kernel // 2
    )
    if layer.add:
        other = outputs[layer.add]
        values = values + (upsample(other, *values.shape[2:]) if layer.upsample else other)
    return values.relu() if layer.relu else values


def multiply_adds(layers: Sequence[Layer], height: int, width: int) -> int:
    sizes, total = {INPUT: (height, width)}, 0
    for layer in layers:
        rows, columns = (-(-side // layer.stride) for side in sizes[layer.input])
        sizes[layer.name] = rows, columns
        total += rows * columns * layer.kernel**2 * layer.in_channels * layer.out_channels
    return total
