"""The file of a transformer under a convolutional decoder, and the reference for its values."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor

from .graph import INPUT, Layer, run_layer
from .images import INPUT_MEAN, INPUT_SCALE, pad_by_mirroring
from .model_file import METADATA_KEY, RULES, Calibration, checksum, split_file
from .rounding import restore_weights
from .transformer import TOKENS, Transformer

VERSION = 4


@dataclass(frozen=True)
class LargeModel:
    transformer: Transformer
    layers: tuple[Layer, ...]
    tensors: dict[str, Tensor]
    mean: float = INPUT_MEAN
    scale: float = INPUT_SCALE
    calibration: Calibration = field(default_factory=Calibration)
    thresholds: dict[str, float] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    stretches: bool = True
    reduces: bool = False
    drops_flanks: bool = True

    def activations(
        self, rgb: Tensor, weights: dict[str, Tensor] | None = None
    ) -> dict[str, Tensor]:
        """The tokens and every layer's output for [image][colour][row][column] in [0, 1].

        They are those of the image once it is extended to whole cells. `weights` are the restored
        tensors, where the caller keeps them.
        """
        weights = weights or restore_weights(self.tensors, rgb.device)
        image = (pad_by_mirroring(rgb, self.transformer.cell) - self.mean) * self.scale
        outputs = {INPUT: image, TOKENS: self.transformer.encode(weights, image)}
        for layer in self.layers:
            outputs[layer.name] = run_layer(layer, weights, outputs)
        return outputs

    def logits(self, rgb: Tensor) -> Tensor:
        """[image][row][column], before the calibration."""
        height, width = rgb.shape[2:]
        return self.activations(rgb)[self.layers[-1].name][:, 0, :height, :width]

    def teach(self, rgb: Tensor, weights: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Its logits without the factor by which its targets' odds were raised, and its tokens."""
        outputs = self.activations(rgb, weights)
        logits = outputs[self.layers[-1].name].float() - math.log(self.training["odds"])
        return logits, outputs[TOKENS]


def save_large_model(model: LargeModel, path: Path) -> None:
    for name, tensor in model.tensors.items():
        if not tensor.isfinite().all():
            raise ValueError(f"{name} is not finite: the training diverged")
    description = {
        "version": VERSION,
        "inputs": [{"name": INPUT, "channels": 3, "mean": model.mean, "scale": model.scale}],
        "transformer": asdict(model.transformer),
        "layers": [asdict(layer) for layer in model.layers],
        "output": {"layer": model.layers[-1].name, "depth_to_space": False},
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


def is_large_model(path: Path) -> bool:
    header, _ = split_file(path.read_bytes())
    try:
        return "transformer" in json.loads(json.loads(header)["__metadata__"][METADATA_KEY])
    except (KeyError, TypeError, ValueError):
        return False


def load_large_model(path: Path) -> LargeModel:
    if not is_large_model(path):
        raise ValueError(f"{path} is not a model with a transformer")
    content = path.read_bytes()
    header, tensor_bytes = split_file(content)
    text = json.loads(header)["__metadata__"][METADATA_KEY]
    description = json.loads(text)
    if description["version"] != VERSION:
        raise ValueError(f"{path} has format {description['version']}, not {VERSION}")
    if checksum(text, tensor_bytes) != description["crc32"]:
        raise ValueError(f"{path} is damaged: it does not have its CRC-32")
    (rgb,), transformer = description["inputs"], description["transformer"]
    return LargeModel(
        transformer=Transformer(**transformer | {"taps": tuple(transformer["taps"])}),
        layers=tuple(Layer(**layer) for layer in description["layers"]),
        tensors=safetensors.torch.load(content),
        mean=rgb["mean"],
        scale=rgb["scale"],
        calibration=Calibration(**description["calibration"]),
        thresholds=description["thresholds"],
        training=description["training"],
        **{rule: description.get(rule, False) for rule in RULES},
    )
