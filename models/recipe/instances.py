"""Labels the objects of photographs: DETR finds their boxes, and SAM 2 fills in their masks."""

import logging
from collections.abc import Sequence
from pathlib import Path

import torch
import transformers
from PIL import Image
from torch import Tensor
from torch.nn import functional

from .images import in_threads, map_path, read_image
from .outlines import square_inputs

DETECTOR_SIDE = 800
MIN_CONFIDENCE = 0.7
MIN_PREDICTED_IOU = 0.7

log = logging.getLogger(__name__)


def confident_boxes(logits: Tensor, boxes: Tensor) -> Tensor:
    """Turns DETR's middles and sizes into left, top, right and bottom, all from 0 to 1."""
    # The last class stands for no object.
    middles, sizes = boxes[1 - logits.softmax(-1)[:, -1] > MIN_CONFIDENCE].split(2, -1)
    return torch.cat([middles - sizes / 2, middles + sizes / 2], -1).clamp(0, 1)


def stacked(masks: Tensor) -> Tensor:
    """Numbers [object][row][column] from 1. The smaller lie on top, and duplicates are dropped."""
    labels = masks.new_zeros(masks.shape[1:], dtype=torch.uint8)
    for mask in masks[masks.sum((1, 2)).argsort(descending=True)]:
        below = labels == labels[mask].mode().values if labels[mask].any() else ~mask
        if (mask & below).sum() < 0.7 * (mask | below).sum():
            labels[mask] = labels.max() + 1
    return labels


def label_instances(
    detector: str, segmenter: str, paths: Sequence[Path], out: Path, device: torch.device
) -> None:
    numbers = torch.float16 if device.type == "cuda" else torch.float32
    detr = transformers.DetrForObjectDetection.from_pretrained(detector).to(device).eval()
    sam = transformers.Sam2Model.from_pretrained(segmenter).to(device, numbers).eval()
    detr.requires_grad_(False)
    sam.requires_grad_(False)
    side = sam.config.prompt_encoder_config.image_size
    out.mkdir(parents=True, exist_ok=True)
    for image, path in zip(in_threads(read_image, paths), paths, strict=True):
        found = detr(square_inputs([image], DETECTOR_SIDE, device))
        boxes = confident_boxes(found.logits[0], found.pred_boxes[0])
        if len(boxes) == 0:
            continue
        pixels = square_inputs([image], side, device).to(numbers)
        filled = sam(pixels, input_boxes=side * boxes[None].to(numbers), multimask_output=False)
        logits = functional.interpolate(filled.pred_masks[0], image.shape[1:], mode="bilinear")
        masks = (logits[:, 0] > 0)[filled.iou_scores[0, :, 0] > MIN_PREDICTED_IOU]
        Image.fromarray(stacked(masks).cpu().numpy()).save(map_path(out, path))
    log.info("labelled the objects of %d images", len(paths))
