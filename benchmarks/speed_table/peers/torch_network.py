"""PyTorch runs a model's weights in its fastest form: float16, channels last and a CUDA graph."""

from collections.abc import Callable

import torch

from damascene._torch_ops import stretched
from damascene.torch import Network

# Takes N×H×W×3 bytes on the GPU, and gives uncalibrated probabilities.
Peer = Callable[[torch.Tensor], torch.Tensor]


def half_network(name: str, images: torch.Tensor) -> Peer:
    network = Network(name).to(images.device)
    if (transformer := network.architecture.transformer) is not None:
        # With positions for the image's own cells, no call has to resample them.
        cells = [-(-side // transformer.cell) for side in images.shape[1:3]]
        table = stretched(network.weights["positions"].detach(), *cells)
        network.weights["positions"] = table.contiguous()
    network.half().requires_grad_(False)
    return lambda rgb: network.uncalibrated_logits(rgb.permute(0, 3, 1, 2).half() / 255).sigmoid()


def graphed(work: Callable[[], torch.Tensor]) -> Callable[[], torch.Tensor]:
    for _ in range(3):
        work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = work()

    # The graph reads the input and the weights, which `work` keeps alive.
    def replay(_kept: object = work) -> torch.Tensor:
        graph.replay()
        return result

    return replay


def forms(name: str, images: torch.Tensor) -> dict[str, Callable[[], torch.Tensor]]:
    torch.backends.cudnn.benchmark = True
    plain = half_network(name, images)
    compiled = torch.compile(plain, dynamic=False)
    return {"plain": graphed(lambda: plain(images)), "compiled": graphed(lambda: compiled(images))}
