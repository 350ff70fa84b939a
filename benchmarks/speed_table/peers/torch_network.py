"""PyTorch runs a model's weights in its fastest form: float16, channels last and a CUDA graph."""

import sys
from collections.abc import Callable
from pathlib import Path

import torch
from torch.nn import functional

MODELS = Path(__file__).resolve().parents[3] / "models"
sys.path.insert(0, str(MODELS))

from recipe.graph import INPUT, depth_to_space, upsample  # noqa: E402
from recipe.model_file import load_model  # noqa: E402

Network = Callable[[torch.Tensor], torch.Tensor]


def network_of(name: str) -> Network:
    """Returns a function from N×H×W×3 bytes on the GPU to uncalibrated probabilities."""
    model = load_model(MODELS / f"{name}.safetensors")
    tensors = {
        key: (tensor.permute(0, 3, 1, 2) if tensor.ndim == 4 else tensor).cuda().half()
        for key, tensor in model.tensors.items()
    }

    def probabilities(images: torch.Tensor) -> torch.Tensor:
        outputs = {INPUT: (images.permute(0, 3, 1, 2).half() / 255 - model.mean) * model.scale}
        for layer in model.layers:
            weight, bias = tensors[f"{layer.name}.weight"], tensors[f"{layer.name}.bias"]
            values = functional.conv2d(
                outputs[layer.input], weight, bias, layer.stride, layer.kernel // 2
            )
            if layer.add:
                other, size = outputs[layer.add], [int(side) for side in values.shape[2:]]
                values = values.add_(upsample(other, *size) if layer.upsample else other)
            outputs[layer.name] = values.relu_() if layer.relu else values
        return depth_to_space(values, images.shape[1], images.shape[2]).float().sigmoid()

    return probabilities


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
    plain = network_of(name)
    compiled = torch.compile(plain, dynamic=False)
    return {"plain": graphed(lambda: plain(images)), "compiled": graphed(lambda: compiled(images))}
