"""Weights as 8-bit integers, with a scale for each output channel."""

from collections.abc import Mapping

import torch
from torch import Tensor

LARGEST_LEVEL = 127


def scale_name(weight_name: str) -> str:
    return weight_name.removesuffix("weight") + "scale"


def round_weights(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Each NAME.weight becomes integers and NAME.scale. The other tensors stay as they are."""
    rounded = dict(tensors)
    for name, tensor in tensors.items():
        if name.endswith(".weight"):
            rows = tensor.flatten(1)
            scale = rows.abs().amax(1).clamp(min=1e-12) / LARGEST_LEVEL
            rounded[name] = (rows / scale[:, None]).round().to(torch.int8).view(tensor.shape)
            rounded[scale_name(name)] = scale
    return rounded


def restore_weights(tensors: Mapping[str, Tensor], device: torch.device) -> dict[str, Tensor]:
    """All tensors in float32, with the integers multiplied by their scales."""
    restored = {name: tensor.to(device).float() for name, tensor in tensors.items()}
    for name, tensor in tensors.items():
        if tensor.dtype == torch.int8:
            scale = restored.pop(scale_name(name))
            restored[name] *= scale.view(-1, *[1] * (tensor.ndim - 1))
    return restored
