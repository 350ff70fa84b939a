"""This module is the `Ops` that PyTorch runs. Weights keep the file's layout: channels last."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional


def size(image: Tensor) -> tuple[int, int]:
    return image.shape[-2], image.shape[-1]


def smaller(size: int, other: int) -> int:
    return min(size, other)


def larger(size: int, other: int) -> int:
    return max(size, other)


def count_to(size: int, like: Tensor) -> Tensor:
    return torch.arange(size, device=like.device)


def as_input(image: Tensor, weight: Tensor) -> Tensor:
    return image.to(weight.dtype).contiguous(memory_format=torch.channels_last)


def widened(values: Tensor) -> Tensor:
    return values if values.dtype == torch.float64 else values.float()


def repeat_border(image: Tensor, before: int, after: int) -> Tensor:
    return functional.pad(image, (before, after, before, after), mode="replicate")


def window_max(image: Tensor, reach: int) -> Tensor:
    side = 2 * reach + 1
    in_rows = functional.max_pool2d(image, (1, side), 1, (0, reach))
    return functional.max_pool2d(in_rows, (side, 1), 1, (reach, 0))


def convolve(image: Tensor, weight: Tensor, bias: Tensor, stride: int, padding: int) -> Tensor:
    return functional.conv2d(image, weight.permute(0, 3, 1, 2), bias, stride, padding)


def doubled(image: Tensor) -> Tensor:
    return functional.interpolate(image, scale_factor=2.0, mode="bilinear")


def stretched(table: Tensor, height: int, width: int) -> Tensor:
    """Resamples [y][x][channel] bicubically."""
    if table.shape[:2] == (height, width):
        return table
    planes = functional.interpolate(table.permute(2, 0, 1)[None], (height, width), mode="bicubic")
    return planes[0].permute(1, 2, 0)


def add_stretched(image: Tensor, table: Tensor) -> Tensor:
    return image + stretched(table, *size(image)).permute(2, 0, 1)[None]


def depth_to_space(image: Tensor) -> Tensor:
    return functional.pixel_shuffle(image, 2)


def as_tokens(image: Tensor) -> Tensor:
    return image.flatten(2).mT


def as_image(groups: Sequence[Tensor], height: int, width: int) -> Tensor:
    return torch.cat(list(groups), -1).unflatten(1, (height, width)).permute(0, 3, 1, 2)


def linear(tokens: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return functional.linear(tokens, weight, bias)


def layer_norm(tokens: Tensor, epsilon: float, gain: Tensor | None, bias: Tensor | None) -> Tensor:
    return functional.layer_norm(tokens, tokens.shape[-1:], gain, bias, epsilon)


def gelu(tokens: Tensor) -> Tensor:
    return functional.gelu(tokens)


def attend(tokens: Tensor, heads: int, width: int) -> Tensor:
    by_head = tokens.unflatten(-1, (3, heads, width // heads)).permute(2, 0, 3, 1, 4)
    return functional.scaled_dot_product_attention(*by_head).transpose(1, 2).flatten(2)


def sum_of(count: int, term: Callable[[int], Tensor], like: Tensor) -> Tensor:
    total = term(0)
    for number in range(1, count):
        total = total + term(number)
    return total
