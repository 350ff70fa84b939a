"""Weights as 8-bit integers, with a scale for each output channel."""

from collections.abc import Mapping

import torch
from torch import Tensor

from damascene._network_file import in_floats, in_integers


def round_weights(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Each NAME.weight becomes integers and NAME.scale. The other tensors stay as they are."""
    rounded = dict(tensors)
    for name, tensor in tensors.items():
        if name.endswith(".weight"):
            parts = in_integers(name, tensor.numpy())
            rounded |= {key: torch.from_numpy(part) for key, part in parts.items()}
    return rounded


def restore_weights(tensors: Mapping[str, Tensor], device: torch.device) -> dict[str, Tensor]:
    """All tensors in float32, with the integers multiplied by their scales."""
    restored = in_floats({name: tensor.numpy() for name, tensor in tensors.items()})
    return {name: torch.from_numpy(values).to(device) for name, values in restored.items()}
