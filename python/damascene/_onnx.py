"""This module turns a pixel network's file into an ONNX model."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._optional import needs

with needs("onnx", "Saving a model as ONNX"):
    from onnx import helper

from . import _native
from ._network import Architecture
from ._network_file import Description, Tensors, for_each_output, in_floats, scale_name, unpack
from ._network_maps import Calibration, soft_and_unthinned
from ._onnx_ops import OPSET, OnnxOps, declared
from ._onnx_values import Recording, Value

# A runtime refuses a file of a newer version than it knows. This one came with the opset.
_IR_VERSION = 7
_NORMS_BEFORE = {"qkv": "norm1", "expand": "norm2"}
_METADATA = ("thresholds", "bands", "range", "percentiles", "stretches", "reduces", "training")
_SUMMARY = (
    "Finds boundaries. `image` is N x C x H x W in [0, 1]. `soft` is N x H x W, the probability "
    "of a boundary at each pixel's bottom right corner, and `unthinned` keeps only its ridges. "
    "The metadata's values are JSON."
)


def _in_onnx_layout(name: str, tensor: NDArray[Any]) -> NDArray[Any]:
    if name == "positions":
        tensor = tensor[None]
    return tensor.transpose(0, 3, 1, 2) if tensor.ndim == 4 else tensor.T


def _weights(recording: Recording, tensors: Tensors, blocks: int) -> dict[str, Value]:
    """Stores the tensors in the file's small types. A runtime widens them once, as it loads.

    The library folds each norm into the next weights, and then rounds all weights to float16. The
    same is done here, so that both have the same numbers.
    """
    tensors, floats, gains = dict(tensors), in_floats(tensors), {}
    for block in range(blocks):
        for part, norm in _NORMS_BEFORE.items():
            name, norm = f"block{block}.{part}", f"block{block}.{norm}"
            shift = floats[f"{name}.weight"] @ tensors.pop(f"{norm}.bias")
            tensors[f"{name}.bias"] = tensors[f"{name}.bias"] + shift
            gains[f"{name}.weight"] = tensors.pop(f"{norm}.gain")[None]

    def stored(name: str, tensor: NDArray[Any]) -> Value:
        return recording.stored(name, _in_onnx_layout(name, tensor)).to(np.float32)

    def weight(name: str) -> Value:
        value = stored(name, tensors[name])
        if tensors[name].dtype != np.int8:
            return value
        scale = for_each_output(tensors[scale_name(name)], tensors[name])
        value = value * stored(scale_name(name), scale)
        if name in gains:
            value = value * stored(f"{name}.gain", gains[name])
        return value.to(np.float16).to(np.float32)

    return {name: weight(name) for name in floats if name in tensors}


def _metadata(description: Description) -> dict[str, str]:
    entries = {key: description[key] for key in _METADATA if key in description}
    # The shortest decimal of a float32 is 0.2, where the file may have 0.20000000298023224.
    thresholds: Mapping[str, float] = entries["thresholds"]
    entries["thresholds"] = {name: float(str(np.float32(t))) for name, t in thresholds.items()}
    record = entries.get("training")
    if isinstance(record, dict) and "terms" in record:
        entries["terms"] = record.pop("terms")
    return {key: json.dumps(value) for key, value in entries.items()}


def onnx_file(file: bytes) -> bytes:
    description, tensors = unpack(file, "the model")
    architecture, recording = Architecture.from_description(description), Recording()
    ops, image = OnnxOps(recording), Value(recording, "image", np.float32)
    blocks = architecture.transformer.blocks if architecture.transformer else 0
    logits = architecture.logits(ops, _weights(recording, tensors, blocks), image)
    calibration = Calibration.from_description(description)
    maps = soft_and_unthinned(
        ops, image, logits, calibration, description.get("drops_flanks", False)
    )
    outputs = []
    for name, value in zip(("soft", "unthinned"), maps, strict=True):
        recording.nodes.append(helper.make_node("Identity", [value.name], [name], name))
        outputs.append(declared(Value(recording, name, value.dtype), ["N", "H", "W"]))
    inputs = [declared(image, ["N", architecture.channels, "H", "W"])]
    model = helper.make_model(
        helper.make_graph(recording.nodes, "damascene", inputs, outputs, recording.initializers),
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="damascene",
        producer_version=_native.version,
        doc_string=_SUMMARY,
    )
    helper.set_model_props(model, _metadata(description))
    return bytes(model.SerializeToString())
