"""These `Ops` record standard ONNX operators, which old runtimes have too."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from onnx import helper

from ._onnx_values import Recording, Value, element_type

OPSET = 13


def declared(value: Value, shape: Sequence[int | str | None]) -> Any:
    return helper.make_tensor_value_info(value.name, element_type(value.dtype), shape)


class OnnxOps:
    """Kernels are [output][input][ky][kx], matrices [input][output], and a table is an image."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording

    def size(self, image: Value) -> tuple[Value, Value]:
        shape = image.apply("Shape", dtype=np.int64)
        return shape[2], shape[3]

    def smaller(self, size: Value, other: int) -> Value:
        return size.minimum(other)

    def larger(self, size: Value, other: int) -> Value:
        return size.maximum(other)

    def count_to(self, size: Value, like: Value) -> Value:
        return self.recording.constant(0).apply("Range", size, 1)

    def as_input(self, image: Value, weight: Value) -> Value:
        return image.to(weight.dtype)

    def widened(self, values: Value) -> Value:
        return values.to(np.float32)

    def repeat_border(self, image: Value, before: int, after: int) -> Value:
        pads = self.recording.constant([0, 0, before, before, 0, 0, after, after])
        return image.apply("Pad", pads, mode="edge")

    def window_max(self, image: Value, reach: int) -> Value:
        side = 2 * reach + 1
        in_rows = image.apply("MaxPool", kernel_shape=[1, side], pads=[0, reach] * 2)
        return in_rows.apply("MaxPool", kernel_shape=[side, 1], pads=[reach, 0] * 2)

    def convolve(
        self, image: Value, weight: Value, bias: Value, stride: int, padding: int
    ) -> Value:
        return image.apply("Conv", weight, bias, strides=[stride] * 2, pads=[padding] * 4)

    def doubled(self, image: Value) -> Value:
        scales = self.recording.constant([1, 1, 2, 2], np.float32)
        return self.recording.node("Resize", [image, None, scales], mode="linear")

    def add_stretched(self, image: Value, table: Value) -> Value:
        channels = table.apply("Shape", dtype=np.int64)[1]
        sizes = self.recording.integers([1, channels, *self.size(image)])
        return image + self.recording.node("Resize", [table, None, None, sizes], mode="cubic")

    def depth_to_space(self, image: Value) -> Value:
        return image.apply("DepthToSpace", blocksize=2)

    def as_tokens(self, image: Value) -> Value:
        rows = image.apply("Reshape", self.recording.constant([0, 0, -1]))
        return rows.apply("Transpose", perm=[0, 2, 1])

    def as_image(self, groups: Sequence[Value], height: Value, width: Value) -> Value:
        rows = self.recording.node("Concat", groups, axis=2).apply("Transpose", perm=[0, 2, 1])
        return rows.apply("Reshape", self.recording.integers([0, 0, height, width]))

    def linear(self, tokens: Value, weight: Value, bias: Value) -> Value:
        return tokens.apply("MatMul", weight) + bias

    def layer_norm(
        self, tokens: Value, epsilon: float, gain: Value | None, bias: Value | None
    ) -> Value:
        centred = tokens - tokens.apply("ReduceMean", axes=[2])
        variance = (centred * centred).apply("ReduceMean", axes=[2])
        normalised = centred / (variance + epsilon).sqrt()
        return normalised if gain is None or bias is None else normalised * gain + bias

    def gelu(self, tokens: Value) -> Value:
        return tokens * ((tokens / math.sqrt(2)).apply("Erf") + 1) * 0.5

    def attend(self, tokens: Value, heads: int, width: int) -> Value:
        channels = width // heads

        def part(first: int) -> Value:
            bounds = [first], [first + channels], [2]
            return tokens.apply("Slice", *map(self.recording.constant, bounds))

        def head(first: int) -> Value:
            queries, keys, values = (part(first + third * width) for third in range(3))
            keys = keys.apply("Transpose", perm=[0, 2, 1])
            scores: Value = (queries * channels**-0.5).apply("MatMul", keys)
            return scores.apply("Softmax", axis=2).apply("MatMul", values)

        # One head's scores take up to 127 MB for each image, so the heads take turns.
        results = [head(first) for first in range(0, width, channels)]
        return self.recording.node("Concat", results, axis=2)

    def sum_of(self, count: Value, term: Callable[[Value], Value], like: Value) -> Value:
        recording = self.recording
        shape = recording.integers([like.apply("Shape", dtype=np.int64)[0], 1, *self.size(like)])
        zeros = shape.apply("ConstantOfShape", dtype=np.float32)
        number, goes_on = recording.value("window", np.int64), recording.value("goes_on", bool)
        before, image = recording.value("sum", np.float32), [None, 1, None, None]
        with recording.subgraph() as (nodes, constants):
            results = (
                declared(goes_on.apply("Identity"), []),
                declared(before + term(number), image),
            )
        arguments = declared(number, []), declared(goes_on, []), declared(before, image)
        body = helper.make_graph(nodes, "window", arguments, results, constants)
        inputs = [count, recording.constant(True, bool), zeros]
        return recording.node("Loop", inputs, np.float32, body=body)
