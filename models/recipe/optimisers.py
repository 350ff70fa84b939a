"""Optimisers whose steps a CUDA graph can hold: their learning rates are tensors."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor


def adamw(parameters: Iterable[Tensor], rate: float, weight_decay: float) -> torch.optim.AdamW:
    parameters = list(parameters)
    on_gpu = parameters[0].is_cuda
    return torch.optim.AdamW(
        parameters,
        lr=torch.tensor(rate, device=parameters[0].device),
        betas=(0.9, 0.99),
        weight_decay=weight_decay,
        capturable=on_gpu,
        fused=on_gpu,
    )


def orthogonalise(matrices: Tensor) -> Tensor:
    """Brings all singular values near 1, by Muon's quintic Newton-Schulz iteration."""
    result = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    result = result.bfloat16() if result.is_cuda else result
    for _ in range(5):
        gram = result @ result.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        result = torch.baddbmm(result, polynomial, result, beta=3.4445)
    return result


class Muon(torch.optim.Optimizer):
    """Muon (Jordan et al., 2024) for convolutions, scaled so that AdamW's rates suit it.

    Zero rows and columns do not change the iteration. So all gradients are padded to one shape
    and go through it together, which takes far fewer launches than one pass for each.
    """

    MOMENTUM = 0.95

    def __init__(self, weights: Iterable[Tensor], rate: float, weight_decay: float) -> None:
        weights = list(weights)
        rate_tensor = torch.tensor(rate, device=weights[0].device)
        super().__init__(weights, {"lr": rate_tensor, "weight_decay": weight_decay})
        shape = len(weights), max(len(w) for w in weights), max(w[0].numel() for w in weights)
        self.gradients = weights[0].new_zeros(shape)
        self.state[weights[0]]["momenta"] = weights[0].new_zeros(shape)
        # An orthogonal matrix times this has about the root mean square of an AdamW step.
        gains = [0.2 * max(len(w), w[0].numel()) ** 0.5 for w in weights]
        self.gains = weights[0].new_tensor(gains)[:, None, None]

    @staticmethod
    def part_of(padded: Tensor, weight: Tensor) -> Tensor:
        outputs, inputs, height, width = weight.shape
        matrix = padded[:outputs, : inputs * height * width]
        return matrix.unflatten(1, (height, width, inputs)).permute(0, 3, 1, 2)

    def step(self, closure: Any = None) -> None:
        (group,) = self.param_groups
        weights, rate = group["params"], group["lr"]
        with torch.no_grad():
            for padded, weight in zip(self.gradients, weights, strict=True):
                self.part_of(padded, weight).copy_(weight.grad)
            momenta = self.state[weights[0]]["momenta"].lerp_(self.gradients, 1 - self.MOMENTUM)
            nesterov = self.gradients.lerp(momenta, self.MOMENTUM)
            changes = orthogonalise(nesterov) * (rate * self.gains)
            torch._foreach_mul_(weights, 1 - rate * group["weight_decay"])
            for padded, weight in zip(changes, weights, strict=True):
                weight.sub_(self.part_of(padded, weight))
