"""A `Value` stands in for a PyTorch tensor, and records what is done to it as ONNX nodes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import EllipsisType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray
from onnx import helper, numpy_helper

Operand: TypeAlias = "Value | float"

_TO_THE_END = np.iinfo(np.int32).max


def element_type(dtype: DTypeLike) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


class Recording:
    """A `Recording` gathers the nodes and the constants of a graph."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.initializers: list[Any] = []
        self._small_constants: dict[tuple[str, tuple[int, ...], bytes], Value] = {}
        self._count = 0

    @contextmanager
    def subgraph(self) -> Iterator[tuple[list[Any], list[Any]]]:
        """Gathers nodes and constants apart. Shape inference sees only a graph's own constants."""
        outer = self.nodes, self.initializers, self._small_constants
        self.nodes, self.initializers, self._small_constants = [], [], {}
        yield self.nodes, self.initializers
        self.nodes, self.initializers, self._small_constants = outer

    def value(self, hint: str, dtype: DTypeLike) -> "Value":
        self._count += 1
        return Value(self, f"{hint}_{self._count}", dtype)

    def stored(self, hint: str, array: NDArray[Any]) -> "Value":
        value = self.value(hint, array.dtype)
        self.initializers.append(numpy_helper.from_array(array, value.name))
        return value

    def constant(self, numbers: float | Sequence[float], dtype: DTypeLike = np.int64) -> "Value":
        array = np.array(numbers, dtype)
        key = array.dtype.str, array.shape, array.tobytes()
        if key not in self._small_constants:
            self._small_constants[key] = self.stored("constant", array)
        return self._small_constants[key]

    def node(
        self,
        kind: str,
        inputs: Sequence["Value | None"],
        dtype: DTypeLike | None = None,
        **attributes: Any,
    ) -> "Value":
        """Adds a node. Its result has the type of its first input, unless `dtype` is given."""
        result = self.value(kind, dtype or next(one.dtype for one in inputs if one is not None))
        names = ["" if one is None else one.name for one in inputs]
        self.nodes.append(helper.make_node(kind, names, [result.name], result.name, **attributes))
        return result

    def integers(self, sizes: Sequence["Value | int"]) -> "Value":
        """Returns a vector of sizes, some of which may be known only when the graph runs."""
        known = [size for size in sizes if isinstance(size, int)]
        if len(known) == len(sizes):
            return self.constant(known)
        parts = [self.constant([s]) if isinstance(s, int) else s.unsqueeze(0) for s in sizes]
        return self.node("Concat", parts, axis=0)


class Value:
    """The methods mean what those of `torch.Tensor` do."""

    def __init__(self, recording: Recording, name: str, dtype: DTypeLike) -> None:
        self.recording, self.name, self.dtype = recording, name, np.dtype(dtype)

    def apply(
        self, kind: str, *others: Operand, dtype: DTypeLike | None = None, **attributes: Any
    ) -> "Value":
        """Adds a node that reads this value, and then others or numbers of its type."""
        return self.recording.node(kind, [self, *map(self._alike, others)], dtype, **attributes)

    def _alike(self, other: Operand) -> "Value":
        return other if isinstance(other, Value) else self.recording.constant(other, self.dtype)

    def __bool__(self) -> bool:
        raise TypeError("a graph's values are not known while it is recorded")

    def __add__(self, other: Operand) -> "Value":
        return self.apply("Add", other)

    def __sub__(self, other: Operand) -> "Value":
        return self.apply("Sub", other)

    def __rsub__(self, other: float) -> "Value":
        return self._alike(other) - self

    def __mul__(self, other: Operand) -> "Value":
        return self.apply("Mul", other)

    def __truediv__(self, other: Operand) -> "Value":
        return self.apply("Div", other)

    def __rfloordiv__(self, other: int) -> "Value":
        return self._alike(other) // self

    def __mod__(self, other: Operand) -> "Value":
        return self - self // other * other

    # ONNX divides integers towards 0, which is the floor as none of ours is negative.
    __radd__, __rmul__, __floordiv__ = __add__, __mul__, __truediv__

    def __neg__(self) -> "Value":
        return self.apply("Neg")

    def __lt__(self, other: Operand) -> "Value":
        return self.apply("Less", other, dtype=bool)

    def __gt__(self, other: Operand) -> "Value":
        return self.apply("Greater", other, dtype=bool)

    def __ge__(self, other: Operand) -> "Value":
        return ~(self < other)

    def __and__(self, other: "Value") -> "Value":
        return self.apply("And", other)

    def __or__(self, other: "Value") -> "Value":
        return self.apply("Or", other)

    def __invert__(self) -> "Value":
        return self.apply("Not")

    def __getitem__(self, index: "Value | int | tuple[EllipsisType, slice, slice]") -> "Value":
        """Takes an entry of the first axis, or crops an image."""
        recording = self.recording
        if not isinstance(index, tuple):
            return self.index_select(0, recording.constant(index) if type(index) is int else index)
        starts = [0 if part.start is None else part.start for part in index[1:]]
        ends = [_TO_THE_END if part.stop is None else part.stop for part in index[1:]]
        return self.apply("Slice", *map(recording.integers, (starts, ends, [2, 3])))

    def index_select(self, axis: int, places: Operand) -> "Value":
        return self.apply("Gather", places, axis=axis)

    def squeeze(self, axis: int) -> "Value":
        return self.apply("Squeeze", self.recording.constant([axis]))

    def unsqueeze(self, axis: int) -> "Value":
        return self.apply("Unsqueeze", self.recording.constant([axis]))

    def sum(self, axis: int) -> "Value":
        return self.apply("ReduceSum", self.recording.constant([axis]), keepdims=0)

    def amax(self, axis: int, keepdim: bool) -> "Value":
        return self.apply("ReduceMax", axes=[axis], keepdims=int(keepdim))

    def to(self, dtype: DTypeLike) -> "Value":
        if self.dtype == dtype:
            return self
        return self.apply("Cast", dtype=dtype, to=element_type(dtype))

    def abs(self) -> "Value":
        return self.apply("Abs")

    def sqrt(self) -> "Value":
        return self.apply("Sqrt")

    def sigmoid(self) -> "Value":
        return self.apply("Sigmoid")

    def relu_(self) -> "Value":
        return self.apply("Relu")

    def minimum(self, other: Operand) -> "Value":
        return self.apply("Min", other)

    def maximum(self, other: Operand) -> "Value":
        return self.apply("Max", other)

    def clamp(self, min: "Operand | None" = None, max: "Operand | None" = None) -> "Value":
        raised = self if min is None else self.maximum(min)
        return raised if max is None else raised.minimum(max)

    def where(self, condition: "Value", other: Operand) -> "Value":
        return self.recording.node("Where", [condition, self, self._alike(other)], self.dtype)
