"""Removes faults that cost a student too little while it learns, but that a user sees at once.

These are a false line along the far border of an odd-sized image, where the first convolution
reads its padding, and a contour on a mask's rim. The student learns drawings, and otherwise to give
what it gave.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from damascene._network_maps import GROUND

from .augmentation import Augmentation, sample_crops
from .dataset import Source, load_dataset
from .distillation import lift, uneven_shapes
from .model_file import Model
from .optimisers import adamw
from .training import Run, train

PHOTOGRAPHS = Augmentation(rotated=0.3, recoloured=0.2)
DRAWINGS = Augmentation(rotated=0.5, recoloured=0.3, unresampled=0.8, zoom=1.2)
# Further than this many pixels from the far borders, the model is to stay as it is.
MARGIN = 6
# As a fraction of each tensor's root mean square.
RATE = 1.5e-3
DRAWING_WEIGHT = 0.1
GROUND_WEIGHT = 0.02


def mended_logits(model: Model, rgb: Tensor) -> Tensor:
    height, width = rgb.shape[2:]
    even = functional.pad(rgb, (0, width % 2, 0, height % 2), mode="replicate")
    logits = model.logits(even)[:, :height, :width]
    logits[:, :-MARGIN, :-MARGIN] = model.logits(rgb)[:, :-MARGIN, :-MARGIN]
    return logits


def mend(
    model: Model, photographs: Sequence[Source], drawings: Sequence[Source], run: Run
) -> Model:
    seen, drawn = (load_dataset(sources, run.device) for sources in (photographs, drawings))
    tensors = {name: t.to(run.device, torch.float32) for name, t in model.tensors.items()}
    # The head stays as smooth as it is.
    names = [f"{layer.name}.{part}" for layer in model.layers[:-1] for part in ("weight", "bias")]
    scales = [tensors[name].square().mean().sqrt() for name in names]
    changes = nn.ParameterList(torch.zeros_like(tensors[name]) for name in names)

    def learned() -> dict[str, Tensor]:
        parts = zip(names, scales, changes, strict=True)
        return {name: tensors[name] + scale * change for name, scale, change in parts}

    def objective(height: int, width: int) -> Tensor:
        rgb = sample_crops(seen, run.batch, height, width, PHOTOGRAPHS).rgb
        drawing = sample_crops(drawn, run.batch, height, width, DRAWINGS)
        kept = mended_logits(replace(model, tensors=tensors), rgb).sigmoid()
        after = replace(model, tensors=tensors | learned())
        logits = after.logits(torch.cat([rgb, drawing.rgb]))
        targets = torch.cat([kept, lift(drawing.targets[:, 0], model.training["odds"])])
        losses = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
        # Cross-entropy lets go of a false ridge as it fades, and then it returns on other textures.
        above_ground = (logits[run.batch :] - GROUND).relu() * (drawing.targets[:, 0] == 0)
        of_photographs, of_drawings = (half.mean() for half in losses.chunk(2))
        return of_photographs + DRAWING_WEIGHT * of_drawings + GROUND_WEIGHT * above_ground.mean()

    shapes = uneven_shapes(run.crop)
    shapes += [(width, height) for height, width in shapes]
    train(changes, [adamw(changes, RATE, 0.0)], [partial(objective, *s) for s in shapes], run)
    mended = {
        name: t.detach().to("cpu", model.tensors[name].dtype) for name, t in learned().items()
    }
    record = model.training | {"mending_steps": model.training.get("mending_steps", 0) + run.steps}
    return replace(model, tensors=model.tensors | mended, training=record)
