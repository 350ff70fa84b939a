"""Model format 3, and the reference that the C++ engine's values are compared with."""

import json
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

from .graph import INPUT, Layer, depth_to_space, upsample
from .images import INPUT_MEAN, INPUT_SCALE

VERSION = 3
METADATA_KEY = "damascene"
PROBABILITY_FLOOR = 0.005
# A file names those of these that hold.
RULES = ("stretches", "reduces", "drops_flanks")


@dataclass(frozen=True)
class Calibration:
    slope: float = 1.0
    offset: float = 0.0

    def probability(self, logits: Tensor) -> Tensor:
        """The floor is taken off, so that a map is 0 where nothing is seen."""
        fraction = torch.sigmoid(self.slope * logits + self.offset)
        return (fraction - PROBABILITY_FLOOR).clamp(min=0) / (1 - PROBABILITY_FLOOR)


@dataclass(frozen=True)
class Model:
    layers: tuple[Layer, ...]
    tensors: dict[str, Tensor]
    mean: float = INPUT_MEAN
    scale: float = INPUT_SCALE
    calibration: Calibration = Calibration()
    thresholds: dict[str, float] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    stretches: bool = True  # Integers that use a small part of their type are stretched.
    reduces: bool = False  # A camera's photograph is reduced by default.
    drops_flanks: bool = True  # No pixel on the flank of a ridge counts as one.

    def activations(self, rgb: Tensor, *, half: bool = False) -> dict[str, Tensor]:
        """Every layer's output for [image][colour][row][column] in [0, 1].

        Sums are float32. `half` rounds the input and each hidden layer's output to float16.
        """

        def stored(values: Tensor) -> Tensor:
            return values.half().float() if half else values

        outputs = {INPUT: stored((rgb - self.mean) * self.scale)}
        for layer in self.layers:
            weight = self.tensors[f"{layer.name}.weight"].permute(0, 3, 1, 2).to(rgb)
            bias = self.tensors[f"{layer.name}.bias"].to(rgb)
            values = functional.conv2d(
                outputs[layer.input], weight, bias, layer.stride, padding=layer.kernel // 2
            )
            if layer.add and layer.upsample:
                values = values + upsample(outputs[layer.add], *values.shape[2:])
            elif layer.add:
                values = values + outputs[layer.add]
            values = values.relu() if layer.relu else values
            outputs[layer.name] = values if layer is self.layers[-1] else stored(values)
        return outputs

    def logits(self, rgb: Tensor, *, half: bool = False) -> Tensor:
        """[image][row][column], before the calibration."""
        head = self.layers[-1]
        values = self.activations(rgb, half=half)[head.name]
        return (depth_to_space(values, *rgb.shape[2:]) if head.out_channels == 4 else values)[:, 0]


def split_file(content: bytes) -> tuple[bytes, bytes]:
    """A safetensors file's JSON header, and the tensors' bytes that follow it."""
    end = 8 + int.from_bytes(content[:8], "little")
    return content[8:end], content[end:]


def checksum(text: str, tensor_bytes: bytes) -> int:
    """Covers the tensors, and a description's text before the field that holds the result."""
    return zlib.crc32(text.rpartition(',"crc32":')[0].encode() + tensor_bytes)


def save_model(model: Model, path: Path) -> None:
    for name, tensor in model.tensors.items():
        if not tensor.isfinite().all():
            raise ValueError(f"{name} is not finite: the training diverged")
    head = model.layers[-1]
    description = {
        "version": VERSION,
        "inputs": [{"name": INPUT, "channels": 3, "mean": model.mean, "scale": model.scale}],
        "layers": [asdict(layer) for layer in model.layers],
        "output": {"layer": head.name, "depth_to_space": head.out_channels == 4},
        "calibration": asdict(model.calibration),
        "thresholds": model.thresholds,
        "training": model.training,
        **{rule: True for rule in RULES if getattr(model, rule)},
        "crc32": 0,
    }
    tensor_bytes = split_file(safetensors.torch.save(model.tensors))[1]
    description["crc32"] = checksum(json.dumps(description, separators=(",", ":")), tensor_bytes)
    metadata = {METADATA_KEY: json.dumps(description, separators=(",", ":"))}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(safetensors.torch.save(model.tensors, metadata))


def load_model(path: Path) -> Model:
    content = path.read_bytes()
    header, tensor_bytes = split_file(content)
    try:
        text = json.loads(header)["__metadata__"][METADATA_KEY]
        description = json.loads(text)
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not a model of format {VERSION}") from error
    if description["version"] != VERSION:
        raise ValueError(f"{path} has format {description['version']}, not {VERSION}")
    if checksum(text, tensor_bytes) != description["crc32"]:
        raise ValueError(f"{path} is damaged: it does not have its CRC-32")
    (rgb,) = description["inputs"]
    return Model(
        layers=tuple(Layer(**layer) for layer in description["layers"]),
        tensors=safetensors.torch.load(content),
        mean=rgb["mean"],
        scale=rgb["scale"],
        calibration=Calibration(**description["calibration"]),
        thresholds=description["thresholds"],
        training=description["training"],
        **{rule: description.get(rule, False) for rule in RULES},
    )
