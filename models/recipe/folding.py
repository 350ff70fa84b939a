"""Turns a trained DINOv2 and its decoder into the fewest operations that compute the same."""

import math

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from damascene._network import TOKENS, Layer, Transformer

from .encoders import Dinov2
from .graph import INPUT
from .large_file import LargeModel
from .student import HEAD
from .teacher import ResidualBlock, Teacher

# Bilinear enlargement reads at most this many pixels beyond a cell.
OVERLAP = 1


def describe_transformer(encoder: Dinov2) -> Transformer:
    config = encoder.backbone.config
    if config.use_swiglu_ffn or config.hidden_act != "gelu":
        raise ValueError("a model's file holds only transformers with a plain GELU")
    if encoder.keeps_class_token:
        raise ValueError("a model's file holds no class token")
    return Transformer(
        cell=encoder.CELL,
        overlap=OVERLAP,
        width=config.hidden_size,
        heads=config.num_attention_heads,
        hidden_width=int(config.hidden_size * config.mlp_ratio),
        blocks=config.num_hidden_layers,
        epsilon=config.layer_norm_eps,
        taps=encoder.tapped_blocks(),
        tap_epsilon=encoder.TAP_EPSILON,
    )


def fold_enlargement(kernel: Tensor, cell: int) -> Tensor:
    """[output][ky][kx][colour] that does to pixels what `kernel` does to their enlargement."""
    side = kernel.shape[-1]
    places = (torch.arange(side) + 0.5) * cell / side - 0.5 + OVERLAP
    fractions = (1 - (places[:, None] - torch.arange(cell + 2 * OVERLAP)).abs()).clamp(min=0)
    return torch.einsum("ocij,iy,jx->oyxc", kernel, fractions, fractions)


def fold_embeddings(embeddings: nn.Module, cell: int) -> dict[str, Tensor]:
    patches, positions = embeddings.patch_embeddings.projection, embeddings.position_embeddings[0]
    return {
        "patches.weight": fold_enlargement(patches.weight, cell),
        "patches.bias": patches.bias,
        "positions": positions[1:].unflatten(0, (math.isqrt(len(positions) - 1), -1)).half(),
    }


def fold_block(block: nn.Module) -> dict[str, Tensor]:
    """The three projections of attention become one, and each branch takes in its layer scale."""
    attention = block.attention.attention
    projections = attention.query, attention.key, attention.value
    tensors = {
        "qkv.weight": torch.cat([projection.weight for projection in projections]),
        "qkv.bias": torch.cat([projection.bias for projection in projections]),
        "expand.weight": block.mlp.fc1.weight,
        "expand.bias": block.mlp.fc1.bias,
    }
    for name, norm in ("norm1", block.norm1), ("norm2", block.norm2):
        tensors |= {f"{name}.gain": norm.weight, f"{name}.bias": norm.bias}
    for name, linear, gain in (
        ("project", block.attention.output.dense, block.layer_scale1.lambda1),
        ("contract", block.mlp.fc2, block.layer_scale2.lambda1),
    ):
        tensors[f"{name}.weight"] = gain[:, None] * linear.weight
        tensors[f"{name}.bias"] = gain * linear.bias
    return tensors


def identity(width: int) -> nn.Conv2d:
    convolution = nn.Conv2d(width, width, 1)
    nn.init.dirac_(convolution.weight)
    nn.init.zeros_(convolution.bias)
    return convolution


def fold_decoder(network: Teacher) -> tuple[list[Layer], dict[str, Tensor]]:
    layers, tensors = [], {}

    def append(
        name: str,
        source: str,
        module: nn.Module,
        add: str | None = None,
        upsample: bool = False,
        relu: bool = True,
    ) -> str:
        folded = fuse_conv_bn_eval(*module) if isinstance(module, nn.Sequential) else module
        shape = folded.in_channels, folded.out_channels, folded.kernel_size[0], folded.stride[0]
        layers.append(Layer(name, source, *shape, add, upsample, relu))
        tensors[f"{name}.weight"] = folded.weight.permute(0, 2, 3, 1)
        tensors[f"{name}.bias"] = folded.bias
        return name

    def append_block(name: str, source: str, block: ResidualBlock) -> str:
        return append(f"{name}b", append(f"{name}a", source, block.first), block.second, add=source)

    skips = [append("stem", INPUT, network.stem[0][0])]
    for level, (halve, _, block) in enumerate(network.stem[1:], 1):
        skips.append(append_block(f"skip{level}", append(f"down{level}", skips[-1], halve), block))
    deepest = len(skips)
    last = append(f"merge{deepest}", TOKENS, network.projections[str(deepest)], relu=False)
    last = append_block(f"up{deepest}", last, network.blocks[deepest])
    for level in reversed(range(deepest)):
        below = append(f"narrow{level + 1}", last, network.narrowings[level], relu=False)
        # A layer has only one sum, and the skip's last layer has used its own.
        copy = identity(layers[-1].out_channels)
        last = append(f"merge{level}", skips[level], copy, add=below, upsample=True, relu=False)
        last = append_block(f"up{level}", last, network.blocks[level])
    append(HEAD, last, network.head, relu=False)
    return layers, tensors


def fold(network: Teacher) -> LargeModel:
    """The network must be on the CPU and in evaluation mode. Its weights are not yet rounded."""
    transformer, backbone = describe_transformer(network.encoder), network.encoder.backbone
    layers, tensors = fold_decoder(network)
    tensors |= fold_embeddings(backbone.embeddings, transformer.cell)
    for number, block in enumerate(backbone.encoder.layer):
        tensors |= {f"block{number}.{name}": tensor for name, tensor in fold_block(block).items()}
    tensors = {name: tensor.detach().contiguous() for name, tensor in tensors.items()}
    return LargeModel(tuple(layers), tensors, transformer=transformer)
