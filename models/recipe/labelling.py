"""Lets teachers label photographs."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from .dataset import FEATURE_STRIDE
from .features import write_features
from .images import in_threads, map_path, normalise, pad_by_mirroring, read_image, write_map
from .large_file import is_large_model, load_large_model
from .rounding import restore_weights
from .teacher import SIDE_MULTIPLE, Teacher, load_teacher
from .training import mixed_precision

BATCH_PIXELS = 16 * 512 * 512
# Each new shape costs a search for kernels, so images are padded to only a few shapes.
SIDE_STEP = 4 * SIDE_MULTIPLE
# cuDNN's attention is left out, as it is compiled anew for each shape.
ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]

log = logging.getLogger(__name__)


class LargeStudent(nn.Module):
    """Lets a large student teach in turn. Its one output has the name of its file."""

    def __init__(self, path: Path, device: torch.device) -> None:
        super().__init__()
        self.model = load_large_model(path)
        self.weights = restore_weights(self.model.tensors, device)
        self.outputs = [path.stem]

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        return self.model.teach(image / self.model.scale + self.model.mean, self.weights)


Labeller = Teacher | LargeStudent


def load_labeller(path: Path, device: torch.device) -> Labeller:
    if is_large_model(path):
        return LargeStudent(path, device)
    return load_teacher(path).to(device, memory_format=torch.channels_last)


def padded_shape(image: Tensor) -> tuple[int, int]:
    _, height, width = image.shape
    return height + -height % SIDE_STEP, width + -width % SIDE_STEP


def batches_of_one_shape(images: Sequence[Tensor]) -> Iterator[list[int]]:
    groups = defaultdict(list)
    for index, image in enumerate(images):
        groups[padded_shape(image)].append(index)
    for (height, width), indices in groups.items():
        count = max(BATCH_PIXELS // (height * width), 1)
        for start in range(0, len(indices), count):
            yield indices[start : start + count]


def unmirror(maps: Tensor) -> Tensor:
    """Flipping alone would leave each value on its pixel's left corner."""
    flipped = maps.flip(-1)
    return torch.cat([flipped[..., 1:], flipped[..., -1:]], -1)


def predict(teachers: Sequence[Labeller], rgb: Tensor, *, mirror: bool) -> tuple[Tensor, Tensor]:
    """The teachers' mean maps, and the first teacher's features."""
    maps, features = [], []
    for teacher in teachers:
        with mixed_precision(rgb.device), sdpa_kernel(ATTENTION_KERNELS):
            logits, encoded = teacher(normalise(rgb))
            maps.append(logits.sigmoid())
            if mirror:
                mirrored, _ = teacher(normalise(rgb.flip(-1)))
                maps.append(unmirror(mirrored.sigmoid()))
        features.append(encoded)
    cell = FEATURE_STRIDE * features[0].shape[-1] // rgb.shape[-1]
    return torch.stack(maps).mean(0), functional.avg_pool2d(features[0], cell).half()


def label(
    teachers: Sequence[Labeller],
    paths: Sequence[Path],
    out: Path,
    device: torch.device,
    longest_side: int | None = None,
    *,
    mirror: bool = True,
    with_features: bool = True,
) -> None:
    """Writes `out`/OUTPUT/IMAGE.png for each of the teachers' outputs, and `out`/features."""
    outputs = teachers[0].outputs
    if any(teacher.outputs != outputs for teacher in teachers):
        raise ValueError("the teachers' outputs differ")
    images = in_threads(lambda path: read_image(path, longest_side), paths)
    features, writes = {}, []
    with torch.no_grad(), ThreadPoolExecutor() as writers:
        for indices in batches_of_one_shape(images):
            padded = [pad_by_mirroring(images[i].to(device), SIDE_STEP) for i in indices]
            maps, encoded = predict(teachers, torch.stack(padded) / 255, mirror=mirror)
            for index, own_maps, own_features in zip(indices, maps.cpu(), encoded, strict=True):
                _, height, width = images[index].shape
                for output, values in zip(outputs, own_maps[:, :height, :width], strict=True):
                    path = map_path(out / output, paths[index])
                    writes.append(writers.submit(write_map, path, values))
                if with_features:
                    rows, columns = -(-height // FEATURE_STRIDE), -(-width // FEATURE_STRIDE)
                    features[paths[index].stem] = own_features[:, :rows, :columns]
    for write in writes:
        write.result()
    if with_features:
        write_features(features, out / "features")
    log.info("labelled %d images", len(paths))
