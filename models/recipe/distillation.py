"""Fits a student to its teachers' maps."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .augmentation import Augmentation, Batch, sample_crops
from .dataset import Source, load_dataset
from .graph import depth_to_space, multiply_adds
from .images import list_images, normalise
from .model_file import Model
from .optimisers import Muon, adamw
from .student import HEAD, Student, unet_layers
from .training import Objective, Run, mixed_precision, train

AUGMENTATION = Augmentation(rotated=0.5, recoloured=0.3)
# The layer whose output must also predict the teacher's features.
HINTED_LAYER = "merge4"
STEPS_PER_UNEVEN_CROP = 8
STATISTICS_BATCHES = 128

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Design:
    widths: Sequence[int]
    blocks: Sequence[int]
    rate: float
    weight_decay: float
    odds: float  # The targets' odds are multiplied by this.
    feature_weight: float


def lift(targets: Tensor, odds: float) -> Tensor:
    """The faint boundaries near the best threshold decide the score, so their odds are raised."""
    return odds * targets / (1 + (odds - 1) * targets)


class DistillationLoss(nn.Module):
    def __init__(self, student: Student, design: Design, feature_count: int | None) -> None:
        super().__init__()
        self.student = student
        self.design = design
        if feature_count is not None:
            if len(design.widths) < 5:
                raise ValueError("learning from features takes five levels or more")
            self.feature_head = nn.Conv2d(design.widths[3], feature_count, 1)

    def forward(self, batch: Batch) -> Tensor:
        with mixed_precision(batch.rgb.device):
            outputs = self.student(normalise(batch.rgb))
        logits = depth_to_space(outputs[HEAD].float(), *batch.rgb.shape[2:])
        targets = lift(batch.targets, self.design.odds)
        loss = functional.binary_cross_entropy_with_logits(logits, targets)
        if batch.features is None:
            return loss
        with mixed_precision(batch.rgb.device):
            errors = self.feature_head(outputs[HINTED_LAYER]) - batch.features
        known = batch.features.abs().amax(1, keepdim=True) > 0
        return loss + self.design.feature_weight * (errors.square() * known).mean()


def uneven_shapes(crop: int) -> list[tuple[int, int]]:
    """Halving an odd size treats the far border differently, so all remainders must be seen."""
    return [(crop // 2 + 1 + 5 * n % 32, crop // 2 + 1 + 11 * n % 32) for n in range(8)]


def settle_batch_norms(student: nn.Module, objective: Objective, run: Run) -> None:
    """Replaces the running statistics, which are of the last few batches, by a mean over many."""
    for module in student.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.reset_running_stats()
            module.momentum = None
    run.seed_step(run.steps)
    with torch.no_grad():
        for _ in range(min(STATISTICS_BATCHES, run.steps)):
            objective()


def training_record(sources: Sequence[Source], run: Run) -> dict[str, Any]:
    return {
        "method": "distillation",
        "sources": [
            {"name": s.images.name, "images": len(list_images(s.images)), "share": s.share}
            for s in sources
        ],
        **{name: getattr(run, name) for name in ("steps", "batch", "crop", "seed")},
    }


def distil(sources: Sequence[Source], features: Path | None, design: Design, run: Run) -> Model:
    layers = unet_layers(design.widths, design.blocks)
    log.info("%.3g multiply-adds for a BSDS image", multiply_adds(layers, 321, 481))
    dataset = load_dataset(sources, run.device, features)
    torch.manual_seed(run.seed)
    student = Student(layers)
    feature_count = None if dataset.features is None else dataset.features.shape[1]
    loss = DistillationLoss(student, design, feature_count)
    loss.to(run.device, memory_format=torch.channels_last)

    def objective(height: int, width: int) -> Tensor:
        return loss(sample_crops(dataset, run.batch, height, width, AUGMENTATION))

    # Compiling takes long, so only the commonest shape is compiled.
    compiled = partial(torch.compile, dynamic=False, disable=run.device.type != "cuda")
    fast_loss, fast_crops = compiled(loss), compiled(sample_crops)

    def common_objective() -> Tensor:
        return fast_loss(fast_crops(dataset, run.batch, run.crop, run.crop, AUGMENTATION))

    cycle: list[Objective] = []
    for shape in uneven_shapes(run.crop):
        cycle += [common_objective] * (STEPS_PER_UNEVEN_CROP - 1) + [partial(objective, *shape)]

    hidden = [student.convolutions[layer.name].weight for layer in layers[1:-1]]
    others = [p for p in loss.parameters() if all(p is not weight for weight in hidden)]
    optimisers = [Muon(hidden, design.rate, design.weight_decay), adamw(others, design.rate, 0.0)]
    train(loss, optimisers, cycle, run)
    settle_batch_norms(student, partial(objective, run.crop, run.crop), run)

    record = training_record(sources, run) | asdict(design)
    return Model(tuple(layers), student.folded_tensors(), training=record)
