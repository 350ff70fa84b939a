"""Each result is allocated by the input's own array library, on the input's device."""

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native

Array: TypeAlias = Any
"""An `Array` is a NumPy array, a PyTorch tensor or a CuPy array."""

FLOATS = ("float16", "bfloat16", "float32", "float64")
INTEGERS = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64")
IMAGE_TYPES = ("uint8", "uint16", *FLOATS)
SAMPLE_TYPES = {
    **{name: name for name in ("uint8", "uint16", "uint32", "int16", "int32", "int64", *FLOATS)},
    **{"float16": "float32", "bfloat16": "float32", "int8": "int16", "uint64": "int64"},
}
"""The library takes an image of each of these types as the type beside it."""
NO_STREAM = -1


class Place:
    """A `Place` is an array library and a device. This base class stands for NumPy."""

    FLAG_TYPES = ("bool", *INTEGERS, *FLOATS)
    gpu: int | None = None

    def __str__(self) -> str:
        return "a NumPy array"

    def current(self) -> AbstractContextManager[object]:
        """Returns the scope for any arithmetic on this place's arrays."""
        return nullcontext()

    def stream(self) -> int:
        return NO_STREAM

    def type_of(self, array: Array) -> str:
        return str(array.dtype.name)

    def convert(self, array: Array, dtype: str) -> Array:
        """Converts the array to `dtype`, and copies it only if it must."""
        return np.require(np.asarray(array), dtype, "A")

    def copy(self, array: Array) -> Array:
        with self.current():
            return array + 0

    def empty(self, shape: Sequence[int], dtype: str = "float32") -> Array:
        return np.empty(shape, dtype)

    def export(self, array: Array) -> object:
        return array

    def to_numpy(self, array: Array) -> NDArray[Any]:
        return np.asarray(array)

    def from_numpy(self, array: NDArray[Any]) -> Array:
        return array

    def check(self, array: Array, name: str, axes: str, types: Sequence[str]) -> None:
        """Checks the array's place, element type and shape, which `axes` gives as in "8×H×W"."""
        if str(given := place_of(array, name)) != str(self):
            raise ValueError(f"{name} must be {self}, like the other arrays, but is {given}")
        sizes = axes.split("×")
        if (
            array.ndim != len(sizes)
            or 0 in array.shape
            or any(
                size.isdigit() and int(size) != found
                for size, found in zip(sizes, array.shape, strict=True)
            )
        ):
            raise ValueError(f"{name} must be {axes}, but has the shape {tuple(array.shape)}")
        self.check_type(array, name, types)

    def check_type(self, array: Array, name: str, types: Sequence[str]) -> None:
        if self.type_of(array) not in types:
            raise ValueError(
                f"{name} must hold one of {', '.join(types)}, but holds {self.type_of(array)}"
            )

    def floats(self, array: Array, name: str, axes: str) -> Array:
        self.check(array, name, axes, FLOATS)
        return self.convert(array, "float32")

    def integers(self, array: Array, name: str, axes: str, dtype: str) -> Array:
        self.check(array, name, axes, ("bool", *INTEGERS))
        return self.narrow(array, name, dtype)

    def extremes(self, array: Array) -> tuple[float, float]:
        with self.current():
            return float(array.min()), float(array.max())

    def narrow(self, array: Array, name: str, dtype: str) -> Array:
        limits = np.iinfo(dtype)
        if not np.can_cast(self.type_of(array), dtype) and 0 not in array.shape:
            low, high = self.extremes(self.convert(array, "float64"))
            if low < limits.min or high > limits.max:
                raise ValueError(f"{name} must lie from {limits.min} to {limits.max}")
        return self.convert(array, dtype)

    def flags(self, array: Array, name: str, axes: str = "H×W") -> Array:
        self.check(array, name, axes, self.FLAG_TYPES)
        with self.current():
            return self.convert(array != 0, "uint8")

    def mask(self, array: Array, axes: str = "H×W") -> Array:
        """Returns 0 where a mask is 0, NaN or itself masked."""
        flags = self.flags(array := filled(array), "the mask", axes)
        with self.current():
            if self.type_of(array) in FLOATS:
                flags = flags * self.convert(array == array, "uint8")
            if (
                self.type_of(array) != "bool"
                and flags.all()
                and (array != array[(0,) * array.ndim]).any()
            ):
                raise ValueError(_native.mask_leaves_nothing_out)
        return flags

    def unit_floats(self, array: Array, name: str, axes: str) -> Array:
        """Returns float32. Integers are divided by their type's maximum, as when a file is read."""
        self.check(array, name, axes, IMAGE_TYPES)
        if (dtype := self.type_of(array)) not in FLOATS:
            with self.current():
                array = self.convert(array, "float64") / np.iinfo(dtype).max
        return self.convert(array, "float32")

    def samples(self, image: Array, channels: int | None = 3, batch: bool = False) -> Array:
        """Checks an image for a model of these `channels`, or for any. Returns [N×]H×W×C."""
        found = tuple(image.shape[2 + batch :]) or (1,)
        fits = found in ((1,), (3,), (4,)) if channels == 3 else found == (channels or found[0],)
        if image.ndim < 2 or not fits or 0 in image.shape:
            forms = "H×W×3 (RGB) or H×W (gray)" if channels == 3 else f"H×W×{channels or 'C'}"
            raise ValueError(
                f"the image must be {forms}, but has the shape {tuple(image.shape)}. "
                "Put the channels last, or give `detect` channels_first=True."
            )
        self.check_type(image, "the image", list(SAMPLE_TYPES))
        image = self.convert(image, SAMPLE_TYPES[self.type_of(image)])
        return image[..., None] if image.ndim == 2 else image


def in_unit_range(image: Array) -> Array:
    """Checks the range for stages that do not check it themselves. This synchronises the device."""
    place = place_of(image, "the image")
    low, high = place.extremes(image)
    if not -_native.unit_tolerance <= low <= high <= 1 + _native.unit_tolerance:
        raise ValueError(f"the image's floats must lie in [0, 1], but run from {low:g} to {high:g}")
    with place.current():
        return image if low >= 0 and high <= 1 else image.clip(0, 1)


def filled(array: Array, value: float = 0) -> Array:
    """Returns a masked array with this value where it is masked, and anything else as it is."""
    return array.filled(value) if isinstance(array, np.ma.MaskedArray) else array


class TorchPlace(Place):
    def __init__(self, device: Any) -> None:
        self.device = device
        self.gpu = device.index if device.type == "cuda" else None

    @property
    def torch(self) -> Any:
        return sys.modules["torch"]

    def __str__(self) -> str:
        return f"a PyTorch tensor on {self.device}"

    def stream(self) -> int:
        return (
            NO_STREAM
            if self.gpu is None
            else int(self.torch.cuda.current_stream(self.gpu).cuda_stream)
        )

    def type_of(self, array: Array) -> str:
        return str(array.dtype).removeprefix("torch.")

    def convert(self, array: Array, dtype: str) -> Array:
        wanted = getattr(self.torch, dtype)
        return (
            array
            if array.dtype is wanted and not array.requires_grad
            else array.detach().to(wanted)
        )

    def empty(self, shape: Sequence[int], dtype: str = "float32") -> Array:
        return self.torch.empty(tuple(shape), dtype=getattr(self.torch, dtype), device=self.device)

    def export(self, array: Array) -> object:
        return self.torch.utils.dlpack.to_dlpack(array)

    def to_numpy(self, array: Array) -> NDArray[Any]:
        array = array.float() if self.type_of(array) == "bfloat16" else array
        return np.asarray(array.detach().cpu())

    def from_numpy(self, array: NDArray[Any]) -> Array:
        return self.torch.from_numpy(array).to(self.device)


class CupyPlace(Place):
    def __init__(self, device: Any) -> None:
        self.device = device
        self.gpu = device.id

    @property
    def cupy(self) -> Any:
        return sys.modules["cupy"]

    def __str__(self) -> str:
        return f"a CuPy array on GPU {self.gpu}"

    def current(self) -> AbstractContextManager[object]:
        # Unlike PyTorch, CuPy computes on the current GPU, wherever the operands lie.
        scope: AbstractContextManager[object] = self.device
        return scope

    def stream(self) -> int:
        with self.device:
            return int(self.cupy.cuda.get_current_stream().ptr)

    def convert(self, array: Array, dtype: str) -> Array:
        with self.device:
            # CuPy exports negative strides wrongly.
            return array.astype(dtype, order="K" if min(array.strides) >= 0 else "C", copy=False)

    def empty(self, shape: Sequence[int], dtype: str = "float32") -> Array:
        with self.device:
            return self.cupy.empty(shape, dtype)

    def export(self, array: Array) -> object:
        with self.device:
            return array.__dlpack__(stream=NO_STREAM)  # The engine orders the streams itself.

    def to_numpy(self, array: Array) -> NDArray[Any]:
        with self.device:
            return np.asarray(array.get())

    def from_numpy(self, array: NDArray[Any]) -> Array:
        with self.device:
            return self.cupy.asarray(array)


def is_array(value: object) -> bool:
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    return isinstance(
        value, (np.ndarray, getattr(torch, "Tensor", ()), getattr(cupy, "ndarray", ()))
    )


def place_of(array: Array, name: str) -> Place:
    if not is_array(array):
        raise ValueError(
            f"{name} must be a NumPy, PyTorch or CuPy array, but is a {type(array).__name__}"
        )
    if isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):
        raise ValueError(f"{name} has masked values, which this call cannot leave out; fill them")
    if isinstance(array, np.ndarray):
        return Place()
    if not hasattr(array, "is_cuda"):
        return CupyPlace(array.device)
    if array.device.type not in ("cpu", "cuda"):
        raise ValueError(f"{name} must lie on the CPU or a CUDA GPU, but is on {array.device}")
    return TorchPlace(array.device)


def to_numpy(array: Array, name: str) -> NDArray[Any]:
    return place_of(array, name).to_numpy(array)
