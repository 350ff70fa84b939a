"""A teacher: a pretrained encoder under a decoder, with one output for each kind of label."""

import json
from collections.abc import Sequence
from pathlib import Path

import safetensors.torch
from torch import Tensor, nn

from .encoders import Encoder, untrained_encoder
from .student import INITIAL_LOGIT, upsample_by_products

# The decoder's widths, from full resolution down.
WIDTHS = (16, 48, 96, 160, 160)
# The encoders need images whose sides are multiples of this.
SIDE_MULTIPLE = 32
# The levels down to this one also get features straight from the pixels.
LAST_STEM_LEVEL = 2


def convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(outputs)
    )


class ResidualBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = convolution(width, width)
        self.second = convolution(width, width)
        nn.init.constant_(self.second[1].weight, 0.25)

    def forward(self, values: Tensor) -> Tensor:
        return (values + self.second(self.first(values).relu())).relu()


class Teacher(nn.Module):
    def __init__(self, encoder: Encoder, outputs: Sequence[str]) -> None:
        super().__init__()
        self.encoder = encoder
        self.outputs = list(outputs)
        widths = WIDTHS[: max(encoder.channels) + 1]
        self.stem = nn.ModuleList([nn.Sequential(convolution(3, widths[0]), nn.ReLU())])
        for level in range(1, LAST_STEM_LEVEL + 1):
            halve = convolution(widths[level - 1], widths[level], stride=2)
            self.stem.append(nn.Sequential(halve, nn.ReLU(), ResidualBlock(widths[level])))
        self.projections = nn.ModuleDict(
            {str(level): convolution(n, widths[level], 1) for level, n in encoder.channels.items()}
        )
        self.blocks = nn.ModuleList(ResidualBlock(width) for width in widths)
        self.narrowings = nn.ModuleList(
            nn.Conv2d(widths[level + 1], widths[level], 1) for level in range(len(widths) - 1)
        )
        self.head = nn.Conv2d(widths[0], len(outputs), 3, padding=1)
        nn.init.constant_(self.head.bias, INITIAL_LOGIT)

    def decoder_parameters(self) -> list[Tensor]:
        return [p for name, p in self.named_parameters() if not name.startswith("encoder.")]

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """The logits as [image][output][row][column], and the encoder's deepest features."""
        encoded = self.encoder(image)
        terms: list[list[Tensor]] = [[] for _ in self.blocks]
        values = image
        for level, stage in enumerate(self.stem):
            values = stage(values)
            terms[level].append(values)
        for level, features in encoded.items():
            terms[level].append(self.projections[str(level)](features))
        for level in reversed(range(len(terms))):
            first, *others = terms[level]
            if level < len(self.narrowings):
                narrow = self.narrowings[level](values)
                others.append(upsample_by_products(narrow, *first.shape[2:]))
            values = self.blocks[level](sum(others, first))
        return self.head(values).float(), encoded[max(encoded)]


def save_teacher(teacher: Teacher, path: Path) -> None:
    tensors = {
        name: (tensor.half() if tensor.ndim > 1 else tensor).cpu().contiguous()
        for name, tensor in teacher.state_dict().items()
    }
    config = teacher.encoder.backbone.config.to_dict()
    description = json.dumps({"encoder": config, "outputs": teacher.outputs})
    safetensors.torch.save_file(tensors, path, {"teacher": description})


def load_teacher(path: Path) -> Teacher:
    with safetensors.safe_open(path, "pt") as file:
        metadata = file.metadata() or {}
    if "teacher" not in metadata:
        raise ValueError(f"{path} is not a teacher")
    description = json.loads(metadata["teacher"])
    teacher = Teacher(untrained_encoder(description["encoder"]), description["outputs"])
    teacher.load_state_dict(safetensors.torch.load_file(path))
    return teacher.eval()
