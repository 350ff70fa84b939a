"""The network that is shipped: a U-Net that works at half resolution and below."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_weights

from damascene._network import Layer

from .graph import INPUT
from .model_file import Model

HEAD = "head"
# Few pixels are boundaries, so a network that starts by saying so learns sooner.
INITIAL_LOGIT = -3.0
# Before a batch norm, the size of the weights only sets how fast they learn. Muon's steps and the
# weight decay balance at about this root mean square.
SETTLED_WEIGHT = 0.06


def unet_layers(widths: Sequence[int], blocks: Sequence[int]) -> list[Layer]:
    """Level n has 1/2^n of the resolution. The two lists begin with level 1."""
    if len(widths) != len(blocks) or len(widths) < 2 or any(w < 16 or w % 16 for w in widths):
        raise ValueError("give two or more widths, in steps of 16, and a count of blocks for each")
    layers = [Layer("down1", INPUT, 3, widths[0], stride=2)]

    def append(
        name: str, width: int, stride: int = 1, add: str | None = None, relu: bool = True
    ) -> None:
        last = layers[-1]
        layers.append(Layer(name, last.name, last.out_channels, width, 3, stride, add, relu=relu))

    skips = []
    for level, (width, count) in enumerate(zip(widths, blocks, strict=True), 1):
        if level == 1:
            append("stem", width)
        else:
            append(f"down{level}", width, stride=2)
        for block in range(count):
            shortcut = layers[-1].name
            append(f"block{level}_{block}a", width)
            append(f"block{level}_{block}b", width, add=shortcut)
        skips.append(layers[-1])
    for level in range(len(widths) - 1, 0, -1):
        skip, width = skips[level - 1], widths[level - 1]
        if layers[-1].out_channels != width:
            append(f"narrow{level + 1}", width, relu=False)
        below = layers[-1].name
        layers.append(Layer(f"merge{level}", skip.name, width, width, 1, add=below, upsample=True))
        if level <= 3:
            append(f"up{level}", width)
    append(HEAD, 4, relu=False)
    return layers


def doubling_matrix(size: int, half_size: int, like: Tensor) -> Tensor:
    places = (torch.arange(size, device=like.device) / 2 - 0.25).clamp(0, half_size - 1)
    distances = places[:, None] - torch.arange(half_size, device=like.device)
    return (1 - distances.abs()).clamp(min=0).to(like.dtype)


def upsample_by_products(values: Tensor, height: int, width: int) -> Tensor:
    """The same as a layer's upsampling, but its gradient needs no atomic sums."""
    count, channels, rows, columns = values.shape
    pixels = values.permute(0, 2, 3, 1).reshape(count * rows, columns, channels)
    across = doubling_matrix(width, columns, values).expand(count * rows, -1, -1)
    down = doubling_matrix(height, rows, values).expand(count, -1, -1)
    doubled = down.bmm(across.bmm(pixels).view(count, rows, width * channels))
    return doubled.view(count, height, width, channels).permute(0, 3, 1, 2)


class SmoothHead(nn.Module):
    """A 3×3 convolution to four channels whose depth-to-space leaves no checkerboard.

    Together the two are a transposed convolution of 6×6 taps. Those are kept a 4×4 kernel blurred
    by [1, 2, 1], which passes nothing of period 2. Free taps would break broad ridges into dots.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.kernel = nn.Parameter(0.05 * torch.randn(channels, 4, 4))
        self.offset = nn.Parameter(torch.tensor([INITIAL_LOGIT]))

    @property
    def weight(self) -> Tensor:
        taps = self.kernel
        for _ in range(2):
            padded = functional.pad(taps, (2, 2))
            taps = ((padded[..., :-2] + 2 * padded[..., 1:-1] + padded[..., 2:]) / 4).mT
        by_phase = taps.reshape(-1, 3, 2, 3, 2).flip(1, 3).permute(2, 4, 0, 1, 3)
        return by_phase.reshape(4, -1, 3, 3)

    @property
    def bias(self) -> Tensor:
        return self.offset.repeat(4)

    def forward(self, values: Tensor) -> Tensor:
        return functional.conv2d(values, self.weight, self.bias, padding=1)

    def adopt(self, weight: Tensor, bias: Tensor) -> None:
        """Finds the kernel that gives such a head's weight, which is linear in it."""
        basis = SmoothHead(16)
        basis.kernel.copy_(torch.eye(16).view(16, 4, 4))
        taps, wanted = (w.cpu().transpose(0, 1).flatten(1) for w in (basis.weight, weight))
        self.kernel.copy_((wanted @ taps.pinverse()).view_as(self.kernel))
        self.offset.copy_(bias.mean())


class Student(nn.Module):
    """Runs layers with a batch norm after every convolution but the last, which is the head."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        super().__init__()
        self.layers = tuple(layers)
        self.convolutions = nn.ModuleDict()
        self.norms = nn.ModuleDict()
        *hidden, head = layers
        for layer in hidden:
            self.convolutions[layer.name] = nn.Conv2d(
                layer.in_channels,
                layer.out_channels,
                layer.kernel,
                layer.stride,
                padding=layer.kernel // 2,
                bias=False,
            )
            self.norms[layer.name] = nn.BatchNorm2d(layer.out_channels)
            if layer.add and not layer.upsample:
                nn.init.constant_(self.norms[layer.name].weight, 0.25)
        self.convolutions[head.name] = SmoothHead(head.in_channels)

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        """Every layer's output."""
        outputs = {INPUT: image}
        for layer in self.layers:
            values = self.convolutions[layer.name](outputs[layer.input])
            if layer.name in self.norms:
                values = self.norms[layer.name](values)
            if layer.add and layer.upsample:
                values = values + upsample_by_products(outputs[layer.add], *values.shape[2:])
            elif layer.add:
                values = values + outputs[layer.add]
            outputs[layer.name] = values.relu() if layer.relu else values
        return outputs

    def adopt(self, model: Model, rgb: Tensor) -> None:
        """Takes a model's weights, with batch norms that change nothing for the crops `rgb`."""
        with torch.no_grad():
            outputs = model.activations(rgb)
            for layer in self.layers:
                convolution = self.convolutions[layer.name]
                weight = model.tensors[f"{layer.name}.weight"].permute(0, 3, 1, 2).to(rgb)
                bias = model.tensors[f"{layer.name}.bias"].to(rgb)
                if layer.name not in self.norms:
                    convolution.adopt(weight, bias)
                    continue
                scale = weight.square().mean((1, 2, 3)).sqrt().clamp(min=1e-9) / SETTLED_WEIGHT
                convolution.weight.copy_(weight / scale[:, None, None, None])
                sums, norm = convolution(outputs[layer.input]), self.norms[layer.name]
                variance, mean = torch.var_mean(sums, (0, 2, 3), correction=0)
                norm.weight.copy_(scale * (variance + norm.eps).sqrt())
                norm.bias.copy_(bias + scale * mean)

    def folded_tensors(self) -> dict[str, Tensor]:
        """The tensors of a model file, with each batch norm folded into its convolution."""
        tensors = {}
        for name, convolution in self.convolutions.items():
            weight, bias = convolution.weight, convolution.bias
            if name in self.norms:
                norm = self.norms[name]
                statistics = norm.running_mean, norm.running_var, norm.eps
                weight, bias = fuse_conv_bn_weights(
                    weight, bias, *statistics, norm.weight, norm.bias
                )
            tensors[f"{name}.weight"] = weight.permute(0, 2, 3, 1).half()
            tensors[f"{name}.bias"] = bias.float()
        return {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
