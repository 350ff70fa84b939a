"""Fits a large student, which is built like a teacher on DINOv2, to its teachers' maps."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from .augmentation import Batch, sample_crops
from .dataset import Source, load_dataset
from .distillation import lift, settle_batch_norms, training_record
from .encoders import Dinov2, pretrained_encoder
from .fine_tuning import AUGMENTATION, WEIGHT_DECAY
from .folding import describe_transformer, fold
from .images import normalise
from .large_file import LargeModel
from .optimisers import adamw
from .rounding import round_weights
from .teacher import Teacher
from .training import Run, compiled, mixed_precision, train

DECODER_RATE = 1.5e-3


def untaught_student(name_or_folder: str, crop: int) -> Teacher:
    """Refuses, before any training, what the file could not hold."""
    encoder = pretrained_encoder(name_or_folder)
    if not isinstance(encoder, Dinov2):
        raise ValueError(f"{name_or_folder} is not a DINOv2 model")
    # With only the cells as tokens, the engine needs no tensor that is not an image.
    encoder.keeps_class_token = False
    cell = describe_transformer(encoder).cell
    if crop % cell:
        raise ValueError(f"a large student's crop must be a multiple of {cell}")
    return Teacher(encoder, ["boundaries"]).train()


def distil_large(
    encoder: str, encoder_rate: float, odds: float, sources: Sequence[Source], run: Run
) -> LargeModel:
    torch.manual_seed(run.seed)
    student = untaught_student(encoder, run.crop)
    student.to(run.device, memory_format=torch.channels_last)
    dataset = load_dataset(sources, run.device)

    def loss_of(batch: Batch) -> Tensor:
        with mixed_precision(run.device):
            logits, _ = student(normalise(batch.rgb))
        return functional.binary_cross_entropy_with_logits(logits, lift(batch.targets, odds))

    crops = partial(sample_crops, dataset, run.batch, run.crop, run.crop, AUGMENTATION)
    fast_loss = compiled(loss_of, run.device)
    optimisers = [
        adamw(student.encoder.parameters(), encoder_rate, WEIGHT_DECAY),
        adamw(student.decoder_parameters(), DECODER_RATE, WEIGHT_DECAY),
    ]
    train(student, optimisers, [lambda: fast_loss(crops())], run)
    settle_batch_norms(student, lambda: loss_of(crops()), run)

    model = fold(student.cpu().eval())
    record = training_record(sources, run) | {
        "encoder": Path(encoder).name,
        "encoder_rate": encoder_rate,
        "rate": DECODER_RATE,
        "weight_decay": WEIGHT_DECAY,
        "odds": odds,
    }
    return replace(model, tensors=round_weights(model.tensors), training=record)
