"""The package's non-maximum suppression, for one map."""

from torch import Tensor

from damascene import _network_maps, _torch_ops


def find_ridges(logits: Tensor, *, drops_flanks: bool = True) -> Tensor:
    """Which of [row][column] are no lower than the logits one pixel across their ridge."""
    return _network_maps.find_ridges(_torch_ops, logits[None, None], drops_flanks)[0, 0]
