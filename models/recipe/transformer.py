"""The vision transformer that a large model's file holds, and what it computes."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

# The name by which the decoder's layers read the transformer's output.
TOKENS = "tokens"


@dataclass(frozen=True)
class Transformer:
    """DINOv2's blocks, on patches that overlap their neighbours' cells."""

    cell: int  # The side, in pixels, of the square that has one token.
    overlap: int  # A patch reaches this many pixels beyond its cell on each side.
    width: int
    heads: int
    hidden_width: int
    blocks: int
    epsilon: float  # Of the norms within the blocks.
    taps: tuple[int, ...]  # The blocks, from 0, whose outputs are normalised and joined.
    tap_epsilon: float

    def embed(self, weights: Mapping[str, Tensor], image: Tensor) -> Tensor:
        """[image][token][channel]: the cells row by row."""
        padded = functional.pad(image, [self.overlap] * 4, mode="replicate")
        kernel = weights["patches.weight"].permute(0, 3, 1, 2)
        cells = functional.conv2d(padded, kernel, weights["patches.bias"], self.cell)
        table = weights["positions"].permute(2, 0, 1)[None]
        if table.shape[2:] != cells.shape[2:]:
            table = functional.interpolate(table, cells.shape[2:], mode="bicubic")
        return (cells + table).flatten(2).mT

    def run_block(self, weights: Mapping[str, Tensor], block: int, tokens: Tensor) -> Tensor:
        def linear(name: str, values: Tensor) -> Tensor:
            prefix = f"block{block}.{name}"
            return functional.linear(values, weights[f"{prefix}.weight"], weights[f"{prefix}.bias"])

        def norm(name: str, values: Tensor) -> Tensor:
            gain, bias = (weights[f"block{block}.{name}.{part}"] for part in ("gain", "bias"))
            return functional.layer_norm(values, [self.width], gain, bias, self.epsilon)

        by_head = linear("qkv", norm("norm1", tokens)).unflatten(-1, (3, self.heads, -1))
        attended = functional.scaled_dot_product_attention(*by_head.permute(2, 0, 3, 1, 4))
        tokens = tokens + linear("project", attended.transpose(1, 2).flatten(2))
        return tokens + linear("contract", functional.gelu(linear("expand", norm("norm2", tokens))))

    def encode(self, weights: Mapping[str, Tensor], image: Tensor) -> Tensor:
        """[image][channel][row][column] of cells, for an image whose sides are whole cells."""
        tokens, taps = self.embed(weights, image), []
        for block in range(self.blocks):
            tokens = self.run_block(weights, block, tokens)
            if block in self.taps:
                taps.append(functional.layer_norm(tokens, [self.width], eps=self.tap_epsilon))
        grid = [side // self.cell for side in image.shape[2:]]
        return torch.cat(taps, -1).unflatten(1, grid).permute(0, 3, 1, 2)
