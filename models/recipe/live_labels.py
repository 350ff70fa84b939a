"""Crops that a large student labels while a small one learns.

A student learns a few thousand labelled photographs by heart. It cannot do so with blends of them,
which are new each time, and which only a teacher that is present can label.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from .augmentation import Augmentation, sample_crops
from .dataset import FEATURE_STRIDE, Dataset, Source, load_dataset
from .features import FEATURE_COUNT, principal_axes
from .large_file import LargeModel
from .rounding import restore_weights
from .training import Run, compiled

AUGMENTATION = Augmentation(rotated=0.3, recoloured=0.15, gray=0.08, zoom=1.6)
# The student draws from this many of the latest batches, so that it meets a crop a few times.
KEPT_BATCHES = 24


@dataclass(frozen=True)
class Tuition:
    teacher: LargeModel
    photographs: Sequence[Source]
    blended: float  # The fraction of the crops that show two photographs.


def blend(rgb: Tensor, fraction: float) -> Tensor:
    """Mixup (Zhang et al., 2018): some crops show their neighbour in the batch as well."""
    chosen, amount = torch.rand(2, len(rgb), 1, 1, 1, device=rgb.device)
    return rgb.lerp(rgb.roll(1, 0), amount / 2 * (chosen < fraction))


def with_room_for(count: int, crop: int, share: float, fixed: Dataset) -> Dataset:
    """Puts blank crops, which make up `share` of what is drawn, before the images of `fixed`."""
    side, device = max(crop, fixed.planes.shape[-1]), fixed.planes.device
    extra, cells = side - fixed.planes.shape[-1], side // FEATURE_STRIDE
    # Bytes would lose the faintest boundaries.
    planes = functional.pad(fixed.planes.half(), (0, extra, 0, extra, 0, 0, count, 0))
    fractions = torch.arange(1, count + 1, device=device) * (share / count)
    return Dataset(
        planes=planes,
        sizes=functional.pad(fixed.sizes, (0, 0, count, 0), value=crop),
        cumulative_fractions=torch.cat(
            [fractions, share + (1 - share) * fixed.cumulative_fractions]
        ),
        features=planes.new_zeros(len(planes), FEATURE_COUNT, cells, cells),
    )


class LiveLabels(nn.Module):
    """`dataset` holds the latest crops, and the images of `sources` with their own maps.

    The crops are buffers, so that a checkpoint holds them.
    """

    planes: Tensor
    features: Tensor
    oldest: Tensor

    def __init__(self, tuition: Tuition, sources: Sequence[Source], run: Run) -> None:
        super().__init__()
        if run.crop % FEATURE_STRIDE:
            raise ValueError(f"a teacher needs a crop that is a multiple of {FEATURE_STRIDE}")
        self.run, self.teacher, self.blended = run, tuition.teacher, tuition.blended
        self.precision = torch.half if run.device.type == "cuda" else torch.float
        restored = restore_weights(self.teacher.tensors, run.device)
        self.weights = {name: tensor.to(self.precision) for name, tensor in restored.items()}
        self.photographs = load_dataset(tuition.photographs, run.device)
        self.fast_crops = compiled(self.new_crops, run.device)
        self.fast_labels = compiled(self.labels_of, run.device)

        own, others = (sum(s.share for s in group) for group in (tuition.photographs, sources))
        count, cells = KEPT_BATCHES * run.batch, run.crop // FEATURE_STRIDE
        fixed = load_dataset(sources, run.device)
        self.dataset = with_room_for(count, run.crop, own / (own + others), fixed)
        assert self.dataset.features is not None
        self.register_buffer("planes", self.dataset.planes[:count, :, : run.crop, : run.crop])
        self.register_buffer("features", self.dataset.features[:count, :, :cells, :cells])
        self.register_buffer("oldest", torch.arange(run.batch, device=run.device))

        samples = torch.cat([self.new_examples()[1] for _ in range(KEPT_BATCHES)])
        # A cell's mean tells its place in the crop, which a convolution cannot know.
        self.means = samples.mean(0)
        vectors = (samples - self.means).transpose(0, 1).flatten(1).float()
        self.axes = principal_axes(vectors).to(self.precision)
        for _ in range(KEPT_BATCHES):
            self.renew()

    def new_crops(self) -> Tensor:
        run = self.run
        crops = sample_crops(self.photographs, run.batch, run.crop, run.crop, AUGMENTATION)
        return blend(crops.rgb, self.blended)

    def labels_of(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        image = rgb.to(self.precision, memory_format=torch.channels_last)
        logits, tokens = self.teacher.teach(image, self.weights)
        cell = FEATURE_STRIDE // self.teacher.transformer.cell
        planes = 255 * torch.cat([rgb, logits.sigmoid()], 1)
        return planes.half(), functional.avg_pool2d(tokens, cell)

    def new_examples(self) -> tuple[Tensor, Tensor]:
        with torch.no_grad():
            return self.fast_labels(self.fast_crops())

    def renew(self) -> None:
        """Replaces the oldest batch. Nothing waits for the device, so a CUDA graph can hold it."""
        planes, features = self.new_examples()
        components = torch.einsum("cf,nfyx->ncyx", self.axes, features - self.means)
        self.planes[self.oldest] = planes
        self.features[self.oldest, : len(self.axes)] = components.half()
        self.oldest.add_(len(planes)).remainder_(len(self.planes))
