"""Model formats 3 and 4 hold a description in JSON, and tensors in safetensors' layout."""

import json
import zlib
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Description: TypeAlias = dict[str, Any]
Tensors: TypeAlias = dict[str, NDArray[Any]]

_METADATA_KEY = "damascene"
_CHECKSUM_FIELD = ',"crc32":'
_TYPES: dict[str, np.dtype[Any]] = {
    "F32": np.dtype("<f4"),
    "F16": np.dtype("<f2"),
    "I8": np.dtype("i1"),
}
_LARGEST_LEVEL = 127


def is_safetensors(content: bytes) -> bool:
    """The header's length has eight bytes, of which the upper four are 0."""
    return content[4:8] == bytes(4)


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _checksum(text: str, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(text.rpartition(_CHECKSUM_FIELD)[0].encode()))


def _split(content: bytes, name: str) -> tuple[str, dict[str, Any], bytes]:
    """Returns the description's text, the tensors' entries in the header, and their bytes."""
    end = 8 + int.from_bytes(content[:8], "little")
    try:
        header = json.loads(content[8:end])
        return header.pop("__metadata__")[_METADATA_KEY], header, content[end:]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{name} is not a model of format 3 or 4") from error


def read_description(content: bytes, name: str) -> Description:
    return dict(json.loads(_split(content, name)[0]))


def unpack(content: bytes, name: str, version: int | None = None) -> tuple[Description, Tensors]:
    """Reads a file's bytes, but does not judge its network. Errors begin with `name`."""
    text, header, data = _split(content, name)
    description = json.loads(text)
    if version not in (None, description["version"]):
        raise ValueError(f"{name} has format {description['version']}, not {version}")
    if _checksum(text, data) != description["crc32"]:
        raise ValueError(f"{name} is damaged: it does not have its CRC-32")

    def tensor(entry: dict[str, Any]) -> NDArray[Any]:
        values = np.frombuffer(data[slice(*entry["data_offsets"])], _TYPES[entry["dtype"]])
        return values.reshape(entry["shape"]).copy()

    return description, {key: tensor(entry) for key, entry in header.items()}


def pack(description: Description, tensors: Tensors) -> bytes:
    """Returns a file's bytes, with a new checksum."""
    type_names = {dtype: name for name, dtype in _TYPES.items()}
    entries, data = {}, bytearray()
    # With the widest types first, every tensor is aligned.
    for name, tensor in sorted(tensors.items(), key=lambda item: (-item[1].itemsize, item[0])):
        if not np.isfinite(tensor).all():
            raise ValueError(f"{name} is not finite in {tensor.dtype}: the training diverged")
        extent = len(data), len(data) + tensor.nbytes
        entries[name] = {
            "dtype": type_names[tensor.dtype],
            "shape": tensor.shape,
            "data_offsets": extent,
        }
        data += tensor.tobytes()
    fields = {key: value for key, value in description.items() if key != "crc32"}
    fields["crc32"] = _checksum(_compact(fields | {"crc32": 0}), bytes(data))
    header = _compact({"__metadata__": {_METADATA_KEY: _compact(fields)}, **entries}).encode()
    header += b" " * (-len(header) % 8)
    return len(header).to_bytes(8, "little") + header + data


def scale_name(weight_name: str) -> str:
    return weight_name.removesuffix("weight") + "scale"


def for_each_output(scale: NDArray[Any], weight: NDArray[Any]) -> NDArray[Any]:
    return scale.reshape(-1, *[1] * (weight.ndim - 1))


def in_integers(name: str, weight: NDArray[Any]) -> Tensors:
    """Returns a weight as 8-bit integers, and the scale of each output."""
    largest = np.abs(weight).reshape(len(weight), -1).max(1)
    scale = np.maximum(largest, np.float32(1e-12)) / np.float32(_LARGEST_LEVEL)
    # A weight that is not finite shows in its scale, which `pack` refuses.
    with np.errstate(invalid="ignore"):
        levels = np.rint(weight / for_each_output(scale, weight)).astype(np.int8)
    return {name: levels, scale_name(name): scale}


def in_floats(tensors: Mapping[str, NDArray[Any]]) -> Tensors:
    """Returns all weights in float32, with the integers multiplied by their scales."""
    weights = {name: tensor.astype(np.float32) for name, tensor in tensors.items()}
    for name, tensor in tensors.items():
        if tensor.dtype == np.int8:
            weights[name] *= for_each_output(weights.pop(scale_name(name)), tensor)
    return weights
