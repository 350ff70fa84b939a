"""Labels photographs with the outlines of SAM 2's masks, and so with nobody's boundary labels.

SAM gives three masks for each click of a grid. A boundary is strong where many good masks end, so
that the outline of a large object outweighs those of its parts.
"""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
import transformers
from torch import Tensor
from torch.nn import functional

from .dataset import FEATURE_STRIDE
from .features import write_features
from .images import in_threads, map_path, read_image, write_map
from .training import compiled

# SAM 2 sees (RGB - MEAN) / DEVIATION.
MEAN = (0.485, 0.456, 0.406)
DEVIATION = (0.229, 0.224, 0.225)
# A mask counts for nothing at the first value and in full at the second.
PREDICTED_IOU = (0.4, 0.9)
STABILITY = (0.6, 0.92)
LOGIT_SLOPE = (0.1, 1.2)
# A smaller part of the image gets a click only by chance, and must not gain by being small.
LEAST_AREA = 0.02
# Masks often stop a little short of the image's border. This many of their cells are ignored.
BORDER = 4
# Outlines of this summed weight give a strength of a half.
HALF_WEIGHT = 0.12
IMAGES_PER_BATCH = 8

log = logging.getLogger(__name__)


def ramp(values: Tensor, ends: tuple[float, float]) -> Tensor:
    return ((values - ends[0]) / (ends[1] - ends[0])).clamp(0, 1)


def mask_weights(logits: Tensor, predicted_iou: Tensor) -> Tensor:
    """A mask is drawn as often as its area says. These weights leave its width to count instead."""
    sure, likely, possible = ((logits > level).float().mean((1, 2)) for level in (1, 0, -1))
    quality = ramp(predicted_iou, PREDICTED_IOU) * ramp(sure / possible.clamp(min=1e-6), STABILITY)
    return quality / likely.clamp(min=LEAST_AREA).sqrt() / len(logits)


def slopes(values: Tensor) -> Tensor:
    falling = values[:, 1:, 1:] - values[:, :-1, :-1]
    rising = values[:, :-1, 1:] - values[:, 1:, :-1]
    return ((falling.square() + rising.square()) / 2).sqrt()


def summed_outlines(logits: Tensor, predicted_iou: Tensor) -> Tensor:
    """The weighted slopes of [mask][row][column], on the corners of a grid twice as fine."""
    logits = logits.float()
    weights = mask_weights(logits, predicted_iou.float())
    inner = functional.pad(logits[:, BORDER:-BORDER, BORDER:-BORDER], [BORDER + 1] * 4, "replicate")
    # The decoder's transposed convolutions leave a checkerboard, which two means of 2×2 remove.
    smooth = functional.avg_pool2d(functional.avg_pool2d(inner, 2, 1), 2, 1)
    fine = functional.interpolate(smooth[None], scale_factor=2.0, mode="bilinear")[0]
    # Where SAM is unsure of a mask's end, its logits fall slowly.
    sureness = ramp(slopes(fine), LOGIT_SLOPE)
    outlines = weights[:, None, None] * sureness * slopes(torch.sigmoid(2 * fine))
    return functional.pad(outlines.sum(0), [1] * 4)


def boundary_map(outlines: Tensor, height: int, width: int) -> Tensor:
    """Turns summed outlines, whose grid spans the image, into ridges like those of `targets`."""
    corners = functional.interpolate(
        outlines[None, None], (height + 1, width + 1), mode="bilinear", align_corners=True
    )[..., 1:, 1:]
    # The taps peak at 1, so a line's height is the weight of the masks that end there.
    taps = torch.exp(-(torch.arange(-2, 3, device=outlines.device) ** 2) / (2 * 0.8**2))
    spacing = (height * width) ** -0.5 * (len(outlines) - 1)
    kernel = taps.outer(taps) * spacing / taps.sum()
    weights = functional.conv2d(corners, kernel[None, None], padding=2)
    # Dividing by the peak nearby saturates a ridge without flattening its top.
    peaks = functional.avg_pool2d(functional.max_pool2d(weights, 7, 1, 3), 3, 1, 1, False, False)
    return (weights / (peaks + HALF_WEIGHT))[0, 0].clamp(max=1)


def square_inputs(images: Sequence[Tensor], side: int, device: torch.device) -> Tensor:
    mean, deviation = (torch.tensor(v, device=device)[:, None, None] for v in (MEAN, DEVIATION))
    squares = [
        functional.interpolate(image.to(device)[None] / 255, (side, side), mode="bilinear")
        for image in images
    ]
    return (torch.cat(squares) - mean) / deviation


def outline(name: str, paths: Sequence[Path], clicks: int, out: Path, device: torch.device) -> None:
    """Writes `out`/outlines/IMAGE.png, and SAM's features in `out`/features."""
    numbers = torch.float16 if device.type == "cuda" else torch.float32
    sam = transformers.Sam2Model.from_pretrained(name).to(device, numbers).eval()
    side = sam.config.prompt_encoder_config.image_size
    places = (torch.arange(clicks, device=device) + 0.5) * side / clicks
    points = torch.cartesian_prod(places, places)[None, :, None]

    def outlines_of(embeddings: list[Tensor]) -> Tensor:
        found = sam(image_embeddings=embeddings, input_points=points)
        return summed_outlines(found.pred_masks.flatten(0, 2), found.iou_scores.flatten())

    fast_outlines_of = compiled(outlines_of, device)
    images, features, writes = in_threads(read_image, paths), {}, []
    with torch.no_grad(), ThreadPoolExecutor() as writers:
        for first in range(0, len(paths), IMAGES_PER_BATCH):
            batch = images[first : first + IMAGES_PER_BATCH]
            levels = sam.get_image_embeddings(square_inputs(batch, side, device).to(numbers))
            for index, (image, path) in enumerate(zip(batch, paths[first:], strict=False)):
                embeddings = [level[index][None].contiguous() for level in levels]
                _, height, width = image.shape
                values = boundary_map(fast_outlines_of(embeddings), height, width)
                writes.append(writers.submit(write_map, map_path(out / "outlines", path), values))
                cells = -(-height // FEATURE_STRIDE), -(-width // FEATURE_STRIDE)
                features[path.stem] = functional.adaptive_avg_pool2d(embeddings[-1], cells)[0]
    for write in writes:
        write.result()
    write_features(features, out / "features")
    log.info("outlined %d images", len(paths))
