"""A model as the stages pass it on. The package reads, writes and runs it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from damascene import _torch_ops as ops
from damascene._network import Architecture, Layer
from damascene._network_file import Description, pack, unpack
from damascene._network_maps import Calibration

from .graph import INPUT
from .images import INPUT_MEAN, INPUT_SCALE

VERSION = 3
# A file names those of these that hold.
RULES = ("stretches", "reduces", "drops_flanks")


@dataclass(frozen=True)
class Model:
    layers: tuple[Layer, ...]
    tensors: dict[str, Tensor]
    mean: float = INPUT_MEAN
    scale: float = INPUT_SCALE
    calibration: Calibration = field(default_factory=Calibration)
    thresholds: dict[str, float] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    stretches: bool = True  # Integers that use a small part of their type are stretched.
    reduces: bool = False  # A camera's photograph is reduced by default.
    drops_flanks: bool = True  # No pixel on the flank of a ridge counts as one.

    @property
    def architecture(self) -> Architecture:
        return Architecture(self.layers, self.mean, self.scale)

    def heading(self) -> Description:
        """The fields that come before the layers in its file."""
        image = {"name": INPUT, "channels": 3, "mean": self.mean, "scale": self.scale}
        return {"version": VERSION, "inputs": [image]}

    def weights_for(self, rgb: Tensor) -> dict[str, Tensor]:
        return {name: tensor.to(rgb) for name, tensor in self.tensors.items()}

    def activations(self, rgb: Tensor) -> dict[str, Tensor]:
        """Every layer's output for [image][colour][row][column] in [0, 1]."""
        return self.architecture.activations(ops, self.weights_for(rgb), rgb)

    def logits(self, rgb: Tensor, *, half: bool = False) -> Tensor:
        """[image][row][column], before the calibration. `half` computes in float16."""
        image = rgb.half() if half else rgb
        return self.architecture.logits(ops, self.weights_for(image), image)[:, 0].to(rgb)


def save_model(model: Model, path: Path) -> None:
    head = model.layers[-1]
    description = {
        **model.heading(),
        "layers": [asdict(layer) for layer in model.layers],
        "output": {"layer": head.name, "depth_to_space": head.out_channels == 4},
        "calibration": asdict(model.calibration),
        "thresholds": model.thresholds,
        "training": model.training,
        **{rule: True for rule in RULES if getattr(model, rule)},
    }
    content = pack(description, {name: tensor.numpy() for name, tensor in model.tensors.items()})
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def read_fields(path: Path, version: int) -> tuple[Architecture, dict[str, Any]]:
    """A file's architecture, and the arguments of `Model` for it."""
    description, tensors = unpack(path.read_bytes(), str(path), version)
    architecture = Architecture.from_description(description)
    if architecture.channels != 3:
        raise ValueError(f"{path} takes {architecture.channels} bands, and the recipe only RGB")
    return architecture, {
        "layers": architecture.layers,
        "tensors": {name: torch.from_numpy(tensor) for name, tensor in tensors.items()},
        "mean": architecture.mean,
        "scale": architecture.scale,
        "calibration": Calibration.from_description(description),
        "thresholds": description["thresholds"],
        "training": description["training"],
        **{rule: description.get(rule, False) for rule in RULES},
    }


def load_model(path: Path) -> Model:
    return Model(**read_fields(path, VERSION)[1])
