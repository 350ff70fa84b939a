"""A model with a transformer under its convolutions, in format 4."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path

from torch import Tensor

from damascene import _torch_ops as ops
from damascene._network import TOKENS, Architecture, Transformer
from damascene._network_file import Description, read_description

from .images import pad_by_mirroring
from .model_file import Model, read_fields
from .rounding import restore_weights

VERSION = 4


@dataclass(frozen=True, kw_only=True)
class LargeModel(Model):
    transformer: Transformer

    @property
    def architecture(self) -> Architecture:
        return Architecture(self.layers, self.mean, self.scale, self.transformer)

    def heading(self) -> Description:
        return super().heading() | {"version": VERSION, "transformer": asdict(self.transformer)}

    def weights_for(self, rgb: Tensor) -> dict[str, Tensor]:
        return {name: t.to(rgb) for name, t in restore_weights(self.tensors, rgb.device).items()}

    def activations(
        self, rgb: Tensor, weights: dict[str, Tensor] | None = None
    ) -> dict[str, Tensor]:
        """The tokens and every layer's output for [image][colour][row][column] in [0, 1].

        They are those of one window, which is the image extended to whole cells. `weights` are the
        restored tensors, where the caller keeps them.
        """
        image = pad_by_mirroring(rgb, self.transformer.cell)
        return self.architecture.activations(ops, weights or self.weights_for(rgb), image)

    def teach(self, rgb: Tensor, weights: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Its logits without the factor by which its targets' odds were raised, and its tokens."""
        outputs = self.activations(rgb, weights)
        logits = outputs[self.layers[-1].name].float() - math.log(self.training["odds"])
        return logits, outputs[TOKENS]


def is_large_model(path: Path) -> bool:
    try:
        return "transformer" in read_description(path.read_bytes(), str(path))
    except ValueError:
        return False


def load_large_model(path: Path) -> LargeModel:
    if not is_large_model(path):
        raise ValueError(f"{path} is not a model with a transformer")
    architecture, fields = read_fields(path, VERSION)
    assert architecture.transformer is not None
    return LargeModel(transformer=architecture.transformer, **fields)
