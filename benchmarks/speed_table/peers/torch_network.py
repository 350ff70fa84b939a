"""PyTorch runs a model's weights in its fastest form: float16, channels last and a CUDA graph."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch.nn import functional

MODELS = Path(__file__).resolve().parents[3] / "models"
sys.path.insert(0, str(MODELS))

from recipe.graph import INPUT, Layer, depth_to_space, upsample  # noqa: E402
from recipe.images import pad_by_mirroring  # noqa: E402
from recipe.large_file import is_large_model, load_large_model  # noqa: E402
from recipe.model_file import load_model  # noqa: E402
from recipe.rounding import restore_weights  # noqa: E402
from recipe.transformer import TOKENS  # noqa: E402

# Takes N×H×W×3 bytes on the GPU, and gives uncalibrated probabilities.
Network = Callable[[torch.Tensor], torch.Tensor]
Tensors = dict[str, torch.Tensor]


def run_layers(layers: Sequence[Layer], weights: Tensors, outputs: Tensors) -> torch.Tensor:
    for layer in layers:
        weight, bias = weights[f"{layer.name}.weight"], weights[f"{layer.name}.bias"]
        values = functional.conv2d(
            outputs[layer.input], weight.permute(0, 3, 1, 2), bias, layer.stride, layer.kernel // 2
        )
        if layer.add:
            other, size = outputs[layer.add], [int(side) for side in values.shape[2:]]
            values = values.add_(upsample(other, *size) if layer.upsample else other)
        outputs[layer.name] = values.relu_() if layer.relu else values
    return values


def convolutional_network(path: Path) -> Network:
    model = load_model(path)
    weights = {key: tensor.cuda().half() for key, tensor in model.tensors.items()}

    def probabilities(images: torch.Tensor) -> torch.Tensor:
        image = (images.permute(0, 3, 1, 2).half() / 255 - model.mean) * model.scale
        values = run_layers(model.layers, weights, {INPUT: image})
        return depth_to_space(values, images.shape[1], images.shape[2]).float().sigmoid()

    return probabilities


def transformer_network(path: Path, height: int, width: int) -> Network:
    model = load_large_model(path)
    restored = restore_weights(model.tensors, torch.device("cuda"))
    # With positions for the image's own cells, no call has to resample them.
    cells = [-(-side // model.transformer.cell) for side in (height, width)]
    table = functional.interpolate(restored["positions"].movedim(2, 0)[None], cells, mode="bicubic")
    restored["positions"] = table[0].movedim(0, 2).contiguous()
    weights = {key: tensor.half() for key, tensor in restored.items()}

    def probabilities(images: torch.Tensor) -> torch.Tensor:
        rgb = pad_by_mirroring(images.permute(0, 3, 1, 2).half() / 255, model.transformer.cell)
        image = ((rgb - model.mean) * model.scale).contiguous(memory_format=torch.channels_last)
        inputs = {INPUT: image, TOKENS: model.transformer.encode(weights, image)}
        return run_layers(model.layers, weights, inputs)[..., :height, :width].float().sigmoid()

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
    path = MODELS / f"{name}.safetensors"
    if is_large_model(path):
        plain = transformer_network(path, images.shape[1], images.shape[2])
    else:
        plain = convolutional_network(path)
    compiled = torch.compile(plain, dynamic=False)
    return {"plain": graphed(lambda: plain(images)), "compiled": graphed(lambda: compiled(images))}
