"""This module gives a pixel network as a differentiable `torch.nn.Module`.

    import damascene.torch

    network = damascene.torch.Network("objects")
    soft, unthinned, logits = network(images)

It needs `torch`, and is not imported with the rest of the package.
"""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from ._optional import needs

with needs("torch", "damascene.torch"):
    import torch
    from torch import Tensor, nn

from . import _native
from . import _torch_ops as ops
from ._models import Model, ModelLike, native_model, pixel_network_file
from ._network import Architecture
from ._network_file import Tensors, in_floats, in_integers, pack, unpack
from ._network_maps import Calibration, clear_flat_areas, soft_and_unthinned
from ._torch_calibration import fit_to_ridges

__all__ = ["Calibration", "Maps", "Network"]


class Maps(NamedTuple):
    """`Maps` holds three N×H×W tensors. They are float32, or float64 if the network is."""

    soft: Tensor
    """This is `detect`'s map of that name."""
    unthinned: Tensor
    """This is `soft` on the ridges, and 0 elsewhere. The choice of ridges has no gradient."""
    logits: Tensor
    """Their sigmoid is `soft` before faint values and flat areas are cleared, so they have a
    gradient everywhere."""


class Network(nn.Module):
    """A `Network` computes what `detect` does with `size="full"` and `precision="float"`.

    It takes N×C×H×W floats in [0, 1], or bytes, of any size. C is 3 for RGB, 1 for gray, or the
    number of the model's `bands`. It computes the same in training and in evaluation mode.

    Args:
        model: A built-in pixel network's name, a file of format 3 or 4, or a `Model`.
    """

    calibration: Calibration
    """This is the network's fixed last step. Training through it keeps it, and `calibrate` or an
    assignment replaces it."""

    def __init__(self, model: ModelLike = _native.defaults["model"]) -> None:
        super().__init__()
        self._file = pixel_network_file(model, "become a PyTorch module")
        description, tensors = unpack(self._file, "the model")
        self.architecture = Architecture.from_description(description)
        self._drops_flanks = description.get("drops_flanks", False)
        self.calibration = Calibration.from_description(description)
        self.weights = nn.ParameterDict()
        self._keys: dict[str, str] = {}
        for name, values in in_floats(tensors).items():
            # A parameter's name may hold no dot.
            key = re.sub(r"\W", "_", name)
            while key in self.weights:
                key += "_"
            self._keys[name] = key
            self.weights[key] = nn.Parameter(torch.from_numpy(values))

    def forward(self, images: Tensor) -> Maps:
        """Returns the maps and the logits."""
        images = self._checked(images)
        logits = self.uncalibrated_logits(images).unsqueeze(1)
        maps = soft_and_unthinned(ops, images, logits, self.calibration, self._drops_flanks)
        return Maps(*maps, self.calibration.apply(logits).squeeze(1))

    def logits(self, images: Tensor) -> Tensor:
        """Returns only `Maps.logits`, which spares the search for ridges."""
        return self.calibration.apply(self.uncalibrated_logits(images))

    def uncalibrated_logits(self, images: Tensor) -> Tensor:
        """Returns the last layer's N×H×W values."""
        weights = {name: self.weights[key] for name, key in self._keys.items()}
        logits = self.architecture.logits(ops, weights, self._checked(images))
        return ops.widened(logits.squeeze(1))

    def calibrate(self, batches: Iterable[tuple[Tensor, Tensor]]) -> Calibration:
        """Fits, sets and returns `calibration`.

        Each batch has images that the network has not learned from, and N×H×W lines: the fraction
        of the annotators who drew each pixel.
        """

        def example(images: Tensor, lines: Tensor) -> tuple[Tensor, Tensor]:
            logits = self.uncalibrated_logits(images)
            if lines.shape != logits.shape or not ((lines >= 0) & (lines <= 1)).all():
                raise ValueError(f"the lines must be {tuple(logits.shape)} values from 0 to 1")
            cleared = clear_flat_areas(ops, self._checked(images), logits.unsqueeze(1))
            return cleared, lines.to(logits).unsqueeze(1)

        with torch.no_grad():
            fitted = fit_to_ridges((example(*batch) for batch in batches), self._drops_flanks)
        _model_of(self._file, fitted)
        self.calibration = fitted
        return fitted

    def to_model(self, thresholds: Mapping[str, float] | None = None) -> Model:
        """Returns a `Model` with these weights and this calibration, for any `model=`.

        The weights are rounded to float16, or a transformer's to 8 bits. What was measured on other
        weights is dropped: the thresholds, and the ranges by which a CPU runs in integers.

        Args:
            thresholds: The best thresholds of "thin" and "ucm", as `score` finds them.
        """
        return _model_of(self._file, self.calibration, self._changed_tensors(), thresholds)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Saves `to_model()` as safetensors, or as ONNX if the name ends in `.onnx`."""
        self.to_model().save(path)

    def get_extra_state(self) -> Tensor:
        """Puts the calibration into `state_dict`. As a buffer, `half()` would round it."""
        return torch.tensor([self.calibration.slope, self.calibration.offset], dtype=torch.float64)

    def set_extra_state(self, state: Tensor) -> None:
        """Takes the calibration from a `state_dict`."""
        self.calibration = Calibration(*state.tolist())

    def _checked(self, images: Tensor) -> Tensor:
        if not isinstance(images, Tensor):
            raise TypeError(f"the images must be a tensor, not {type(images).__name__}")
        channels = self.architecture.channels
        takes = (1, 3) if channels == 3 else (channels,)
        if images.ndim != 4 or images.shape[1] not in takes or 0 in images.shape[2:]:
            raise ValueError(f"the images must be N×{channels}×H×W, not {tuple(images.shape)}")
        if images.dtype == torch.uint8:
            images = images / 255
        if not images.is_floating_point():
            raise ValueError(f"the images must be floats in [0, 1] or bytes, not {images.dtype}")
        return images.expand(-1, channels, -1, -1)

    def _changed_tensors(self) -> Tensors:
        """Returns, in the file's types, the weights that differ from the file's."""
        stored = unpack(self._file, "the model")[1]
        changed: Tensors = {}
        for name, original in in_floats(stored).items():
            weight = self.weights[self._keys[name]].detach().cpu()
            if torch.equal(weight, torch.from_numpy(original).to(weight.dtype)):
                continue
            values = weight.float().numpy()
            if stored[name].dtype == np.int8:
                changed |= in_integers(name, values)
            else:
                # `pack` names a tensor that overflows.
                with np.errstate(over="ignore"):
                    changed[name] = values.astype(stored[name].dtype)
        return changed


def _model_of(
    file: bytes,
    calibration: Calibration,
    changed: Tensors | None = None,
    thresholds: Mapping[str, float] | None = None,
) -> Model:
    """Changes a model's file, and has the library check it."""
    description, tensors = unpack(file, "the model")
    if changed or calibration != Calibration.from_description(description):
        description["thresholds"] = {}
        description["calibration"] = {key: float(v) for key, v in asdict(calibration).items()}
    if changed:
        description.pop("ranges", None)
        record = {"damascene": _native.version, "method": "PyTorch"}
        earlier = description.get("training", {})
        description["training"] = record | {k: earlier[k] for k in ("terms",) if k in earlier}
    for name, threshold in (thresholds or {}).items():
        if name not in ("thin", "ucm"):
            raise ValueError(f'the thresholds are those of "thin" and "ucm", not of {name!r}')
        description["thresholds"][name] = float(threshold)
    model = Model("a model from PyTorch", pack(description, tensors | (changed or {})))
    try:
        native_model(model)
    except OSError as error:
        raise ValueError(str(error)) from None
    return model
