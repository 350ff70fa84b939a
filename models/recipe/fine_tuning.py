"""Fits a teacher to people's labels."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from .augmentation import Augmentation, sample_crops
from .dataset import Source, load_dataset
from .encoders import pretrained_encoder
from .images import normalise
from .optimisers import adamw
from .teacher import SIDE_MULTIPLE, Teacher
from .training import Run, mixed_precision, train

# Encoders learned from upright photographs in their true colours, so most crops stay that way.
AUGMENTATION = Augmentation(rotated=0.2, recoloured=0.15, gray=0.06)
DECODER_RATE = 1.2e-3
WEIGHT_DECAY = 0.05


def fine_tune(
    encoder: str, encoder_rate: float, images: Path, targets: Mapping[str, Path], run: Run
) -> Teacher:
    """`targets` gives each output's name and its folder of maps."""
    if run.crop % SIDE_MULTIPLE:
        raise ValueError(f"a teacher's crop must be a multiple of {SIDE_MULTIPLE}")
    dataset = load_dataset([Source(images, tuple(targets.values()))], run.device)
    torch.manual_seed(run.seed)
    teacher = Teacher(pretrained_encoder(encoder), list(targets)).train()
    teacher.to(run.device, memory_format=torch.channels_last)

    def objective() -> Tensor:
        batch = sample_crops(dataset, run.batch, run.crop, run.crop, AUGMENTATION)
        with mixed_precision(run.device):
            logits, _ = teacher(normalise(batch.rgb))
        return functional.binary_cross_entropy_with_logits(logits, batch.targets)

    optimisers = [
        adamw(teacher.encoder.parameters(), encoder_rate, WEIGHT_DECAY),
        adamw(teacher.decoder_parameters(), DECODER_RATE, WEIGHT_DECAY),
    ]
    train(teacher, optimisers, [objective], run)
    return teacher.eval()
