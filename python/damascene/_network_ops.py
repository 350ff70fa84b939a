"""A pixel network is written once, in these operations. PyTorch runs them, and ONNX records them.

A `Value` is a `torch.Tensor`, or a stand-in with the few operators and methods that the network
uses. Images are [image][channel][y][x], and tokens [image][token][channel]. A `Size` is an integer,
or a stand-in if it is known only when the graph runs. That one is equal to no number.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

Value: TypeAlias = Any
Size: TypeAlias = Any
Weights: TypeAlias = Mapping[str, Value]
"""The weights have their names in the file, and the layout that their back end wants."""


class Ops(Protocol):
    def size(self, image: Value) -> tuple[Size, Size]:
        """Returns the height and the width."""

    def smaller(self, size: Size, other: int) -> Size: ...

    def larger(self, size: Size, other: int) -> Size: ...

    def count_to(self, size: Size, like: Value) -> Value:
        """Returns the integers from 0 to `size` - 1, on the device of `like`."""

    def as_input(self, image: Value, weight: Value) -> Value:
        """Converts an image to the type and layout in which `weight` is best applied."""

    def widened(self, values: Value) -> Value:
        """Converts integers, truth values and short floats to float32."""

    def repeat_border(self, image: Value, before: int, after: int) -> Value: ...

    def window_max(self, image: Value, reach: int) -> Value:
        """Returns the largest value within `reach` rows and columns."""

    def convolve(
        self, image: Value, weight: Value, bias: Value, stride: int, padding: int
    ) -> Value: ...

    def doubled(self, image: Value) -> Value:
        """Doubles both sides bilinearly."""

    def add_stretched(self, image: Value, table: Value) -> Value:
        """Adds a table that is resampled bicubically to the image's size."""

    def depth_to_space(self, image: Value) -> Value:
        """Moves channel 2 dy + dx at (y, x) to pixel (2y + dy, 2x + dx)."""

    def as_tokens(self, image: Value) -> Value: ...

    def as_image(self, groups: Sequence[Value], height: Size, width: Size) -> Value:
        """Joins the channels of several groups of tokens."""

    def linear(self, tokens: Value, weight: Value, bias: Value) -> Value: ...

    def layer_norm(
        self, tokens: Value, epsilon: float, gain: Value | None, bias: Value | None
    ) -> Value: ...

    def gelu(self, tokens: Value) -> Value: ...

    def attend(self, tokens: Value, heads: int, width: int) -> Value:
        """The channels are [query, key, value][head][channel], and each third has `width`."""

    def sum_of(self, count: Size, term: Callable[[Size], Value], like: Value) -> Value:
        """Adds the terms 0 to `count` - 1, which are `like` in all but having one channel."""
