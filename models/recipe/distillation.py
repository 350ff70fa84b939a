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
from .live_labels import LiveLabels, Tuition
from .model_file import Model
from .optimisers import Muon, adamw
from .steadiness import MARGIN, ridge_displacement, with_twins
from .student import HEAD, Student, unet_layers
from .training import Objective, Run, compiled, mixed_precision, train

AUGMENTATION = Augmentation(rotated=0.4, recoloured=0.25, masked=0.1)
# Crops that a teacher has just labelled are only moved, mirrored and masked.
LIVE_AUGMENTATION = Augmentation(rotated=0, recoloured=0, unresampled=1, masked=0.05, jitters=False)
# The layer whose output must also predict the teacher's features.
HINTED_LAYER = "merge4"
STEPS_PER_UNEVEN_CROP = 8
STEPS_PER_LABELLED_BATCH = 4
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
    steadiness_weight: float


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
        """The batch's crops are larger by the margin that their twins need."""
        rgb, crops = with_twins(batch.rgb), len(batch.rgb)
        height, width = rgb.shape[2:]
        with mixed_precision(rgb.device):
            outputs = self.student(normalise(rgb))
        logits = depth_to_space(outputs[HEAD].float(), height, width)
        targets = lift(batch.targets[..., :height, :width], self.design.odds)
        loss = functional.binary_cross_entropy_with_logits(logits[:crops], targets)
        loss = loss + self.design.steadiness_weight * ridge_displacement(logits, crops)
        if batch.features is None:
            return loss
        with mixed_precision(rgb.device):
            predicted = self.feature_head(outputs[HINTED_LAYER][:crops])
        features = batch.features[..., : predicted.shape[2], : predicted.shape[3]]
        known = features.abs().amax(1, keepdim=True) > 0
        return loss + self.design.feature_weight * ((predicted - features).square() * known).mean()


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


def distil(
    sources: Sequence[Source],
    features: Path | None,
    tuition: Tuition | None,
    design: Design,
    run: Run,
    start: Model | None,
) -> Model:
    """`start` is an earlier student of the same design, whose weights this one begins with."""
    layers = unet_layers(design.widths, design.blocks)
    if start is not None and list(start.layers) != layers:
        raise ValueError("the model to start from has other widths or blocks")
    log.info("%.3g multiply-adds for a BSDS image", multiply_adds(layers, 321, 481))
    torch.manual_seed(run.seed)
    live = LiveLabels(tuition, sources, run) if tuition else None
    dataset = live.dataset if live else load_dataset(sources, run.device, features)
    augmentation = LIVE_AUGMENTATION if live else AUGMENTATION
    student = Student(layers)
    feature_count = None if dataset.features is None else dataset.features.shape[1]
    loss = DistillationLoss(student, design, feature_count)
    loss.to(run.device, memory_format=torch.channels_last)
    if start is not None:
        crops = sample_crops(dataset, 4 * run.batch, run.crop, run.crop, augmentation)
        student.adopt(start, crops.rgb)

    def crops_of(height: int, width: int) -> Batch:
        return sample_crops(dataset, run.batch, height + MARGIN, width + MARGIN, augmentation)

    def objective(height: int, width: int) -> Tensor:
        return loss(crops_of(height, width))

    # Compiling takes long, so only the commonest shape is compiled.
    fast_loss, fast_crops = compiled(loss, run.device), compiled(crops_of, run.device)

    def common_objective() -> Tensor:
        return fast_loss(fast_crops(run.crop, run.crop))

    cycle: list[Objective] = []
    for shape in uneven_shapes(run.crop):
        cycle += [common_objective] * (STEPS_PER_UNEVEN_CROP - 1) + [partial(objective, *shape)]
    if live:

        def renewing_objective() -> Tensor:
            live.renew()
            return common_objective()

        for step in range(1, len(cycle), STEPS_PER_LABELLED_BATCH):
            cycle[step] = renewing_objective

    hidden = [student.convolutions[layer.name].weight for layer in layers[1:-1]]
    others = [p for p in loss.parameters() if all(p is not weight for weight in hidden)]
    optimisers = [Muon(hidden, design.rate, design.weight_decay), adamw(others, design.rate, 0.0)]
    train(nn.ModuleList([loss, live] if live else [loss]), optimisers, cycle, run)
    settle_batch_norms(student, partial(objective, run.crop, run.crop), run)

    photographs = tuition.photographs if tuition else []
    record = training_record([*photographs, *sources], run) | asdict(design)
    if tuition:
        record["blended"] = tuition.blended
    if start is not None:
        record["started_from"] = start.training
    return Model(tuple(layers), student.folded_tensors(), training=record)
