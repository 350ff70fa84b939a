"""This is the forward pass of model formats 3 and 4, as far as the logits."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from ._network_ops import Ops, Value, Weights
from ._network_windows import in_windows

TOKENS = "tokens"
"""Layers read a transformer's output by this name."""


@dataclass(frozen=True)
class Layer:
    """A `Layer` is a convolution with a bias, then an optional sum, then an optional ReLU."""

    name: str
    input: str
    in_channels: int
    out_channels: int
    kernel: int = 3
    stride: int = 1
    add: str | None = None  # This names an earlier layer.
    upsample: bool = False  # It is true if that layer has half the size of this one.
    relu: bool = True

    def convolve(self, ops: Ops, weights: Weights, outputs: Mapping[str, Value]) -> Value:
        weight, bias = weights[f"{self.name}.weight"], weights[f"{self.name}.bias"]
        return ops.convolve(outputs[self.input], weight, bias, self.stride, self.kernel // 2)

    def run(self, ops: Ops, weights: Weights, outputs: Mapping[str, Value]) -> Value:
        # A convolution's gradient does not need its result, so the rest may work in place.
        values = self.convolve(ops, weights, outputs)
        if self.add is not None and self.upsample:
            height, width = ops.size(values)
            values += ops.doubled(outputs[self.add])[..., :height, :width]
        elif self.add is not None:
            values += outputs[self.add]
        return values.relu_() if self.relu else values


@dataclass(frozen=True)
class Transformer:
    """A `Transformer` has DINOv2's blocks, on patches that overlap their neighbours' cells."""

    cell: int  # A token stands for a square with this side.
    overlap: int  # A patch reaches this many pixels beyond its cell.
    width: int
    heads: int
    hidden_width: int
    blocks: int
    epsilon: float
    taps: tuple[int, ...]  # The outputs of these blocks are normalised and joined.
    tap_epsilon: float

    def run_block(self, ops: Ops, weights: Weights, block: str, tokens: Value) -> Value:
        def linear(name: str, values: Value) -> Value:
            weight, bias = weights[f"{block}.{name}.weight"], weights[f"{block}.{name}.bias"]
            return ops.linear(values, weight, bias)

        def norm(name: str, values: Value) -> Value:
            # These two are absent where they are folded into the next weights.
            gain, bias = weights.get(f"{block}.{name}.gain"), weights.get(f"{block}.{name}.bias")
            return ops.layer_norm(values, self.epsilon, gain, bias)

        mixed = ops.attend(linear("qkv", norm("norm1", tokens)), self.heads, self.width)
        tokens = tokens + linear("project", mixed)
        return tokens + linear("contract", ops.gelu(linear("expand", norm("norm2", tokens))))

    def run(self, ops: Ops, weights: Weights, image: Value) -> Value:
        """Returns an image with a pixel for each cell."""
        padded = ops.repeat_border(image, self.overlap, self.overlap)
        weight, bias = weights["patches.weight"], weights["patches.bias"]
        cells = ops.convolve(padded, weight, bias, self.cell, 0)
        tokens, tapped = ops.as_tokens(ops.add_stretched(cells, weights["positions"])), {}
        for block in range(self.blocks):
            tokens = self.run_block(ops, weights, f"block{block}", tokens)
            if block in self.taps:
                tapped[block] = ops.layer_norm(tokens, self.tap_epsilon, None, None)
        return ops.as_image([tapped[block] for block in self.taps], *ops.size(cells))


@dataclass(frozen=True)
class Architecture:
    """An `Architecture` is a network without its weights. Images have values from 0 to 1."""

    layers: tuple[Layer, ...]
    mean: float
    scale: float
    transformer: Transformer | None = None
    channels: int = 3

    @staticmethod
    def from_description(description: Mapping[str, Any]) -> "Architecture":
        def known(kind: Any, entry: Mapping[str, Any]) -> dict[str, Any]:
            return {field.name: entry[field.name] for field in fields(kind)}

        layers = tuple(Layer(**known(Layer, entry)) for entry in description["layers"])
        transformer = None
        if description["version"] == 4:
            entry = known(Transformer, description["transformer"])
            entry["taps"] = tuple(entry["taps"])
            transformer = Transformer(**entry)
        (image,) = description["inputs"]
        return Architecture(layers, image["mean"], image["scale"], transformer, image["channels"])

    @property
    def input_name(self) -> str:
        return "rgb" if self.channels == 3 else "bands"

    def inputs(self, ops: Ops, weights: Weights, image: Value) -> dict[str, Value]:
        """Returns what the layers begin with. A transformer's image must have whole cells."""
        seen = (image - self.mean) * self.scale
        seen = ops.as_input(seen, weights[f"{self.layers[0].name}.weight"])
        if self.transformer is None:
            return {self.input_name: seen}
        return {self.input_name: seen, TOKENS: self.transformer.run(ops, weights, seen)}

    def activations(self, ops: Ops, weights: Weights, image: Value) -> dict[str, Value]:
        """Returns the inputs and every layer's output."""
        outputs = self.inputs(ops, weights, image)
        for layer in self.layers:
            outputs[layer.name] = layer.run(ops, weights, outputs)
        return outputs

    def logits(self, ops: Ops, weights: Weights, image: Value) -> Value:
        """Returns one channel of the image's size, before the calibration."""
        if self.transformer is not None:
            cell = self._coarsest_cell(self.transformer)
            return in_windows(ops, image, cell, lambda window: self._head(ops, weights, window))
        height, width = ops.size(image)
        head = self._head(ops, weights, image)
        full = ops.depth_to_space(head) if self.layers[-1].out_channels == 4 else head
        return full[..., :height, :width]

    def _head(self, ops: Ops, weights: Weights, image: Value) -> Value:
        """Returns the last of `activations`, and lets go of each other after its last use."""
        last_readers = {name: layer for layer in self.layers for name in (layer.input, layer.add)}
        outputs = self.inputs(ops, weights, image)
        for layer in self.layers:
            outputs[layer.name] = layer.run(ops, weights, outputs)
            for name in (layer.input, layer.add):
                if name is not None and last_readers[name].name == layer.name:
                    outputs.pop(name, None)
        return outputs[self.layers[-1].name]

    def _coarsest_cell(self, transformer: Transformer) -> int:
        cells = {self.input_name: 1, TOKENS: transformer.cell}
        for layer in self.layers:
            cells[layer.name] = cells[layer.input] * layer.stride
        return max(cells.values())
