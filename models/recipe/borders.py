"""Removes the false line that a student draws along the far border of an odd-sized image.

There the first convolution reads its padding, which looks like a step to gray. So the last few
layers learn to give what the same model gives once the image is extended to an even size.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from .augmentation import sample_crops
from .dataset import Source, load_dataset
from .distillation import AUGMENTATION, uneven_shapes
from .model_file import Model
from .optimisers import adamw
from .training import Run, train

# Of the layers just before the head. The head itself stays as smooth as it is.
MENDED_LAYERS = 4
# Further than this many pixels from the far borders, the model is to stay as it is.
MARGIN = 6
RATE = 2e-4


def mended_logits(model: Model, rgb: Tensor) -> Tensor:
    height, width = rgb.shape[2:]
    even = functional.pad(rgb, (0, width % 2, 0, height % 2), mode="replicate")
    logits = model.logits(even)[:, :height, :width]
    logits[:, :-MARGIN, :-MARGIN] = model.logits(rgb)[:, :-MARGIN, :-MARGIN]
    return logits


def mend_borders(model: Model, sources: Sequence[Source], run: Run) -> Model:
    dataset = load_dataset(sources, run.device)
    tensors = {name: t.to(run.device, torch.float32) for name, t in model.tensors.items()}
    layers = model.layers[-1 - MENDED_LAYERS : -1]
    names = [f"{layer.name}.{part}" for layer in layers for part in ("weight", "bias")]
    parameters = nn.ParameterList(tensors[name].clone() for name in names)
    learned = dict(zip(names, parameters, strict=True))
    before, after = replace(model, tensors=tensors), replace(model, tensors=tensors | learned)

    def objective(height: int, width: int) -> Tensor:
        rgb = sample_crops(dataset, run.batch, height, width, AUGMENTATION).rgb
        targets = mended_logits(before, rgb).sigmoid()
        return functional.binary_cross_entropy_with_logits(after.logits(rgb), targets)

    shapes = uneven_shapes(run.crop)
    cycle = [partial(objective, *shape) for shape in shapes + [(w, h) for h, w in shapes]]
    train(parameters, [adamw(parameters, RATE, 0.0)], cycle, run)
    mended = {name: t.detach().to("cpu", model.tensors[name].dtype) for name, t in learned.items()}
    record = model.training | {"mending_steps": run.steps}
    return replace(model, tensors=model.tensors | mended, training=record)
