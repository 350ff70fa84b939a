"""Turns thin lines of ground truth into the smooth ridges that networks learn."""

import math
from pathlib import Path

import numpy as np
import scipy.io
import torch
from torch import Tensor
from torch.nn import functional

from .images import list_images, map_path, read_map, write_map
from .ridges import find_ridges


def ridges(lines: Tensor, sigma: float = 1.0) -> Tensor:
    """Each point's highest value of strength times a Gaussian of the distance, over all lines."""
    reach = math.ceil(3 * sigma)
    # A Gaussian is a product over the axes, so the maximum can be taken one axis at a time.
    for _ in range(2):
        padded, width = functional.pad(lines, (reach, reach)), lines.shape[-1]
        for start in range(2 * reach + 1):
            weight = math.exp(-(((start - reach) / sigma) ** 2) / 2)
            lines = torch.maximum(lines, weight * padded[..., start : start + width])
        lines = lines.mT
    return lines


def read_annotations(path: Path) -> Tensor:
    """[annotator][row][column] of 0 and 1, from a BSDS file or an image whose edges are not 0."""
    if path.suffix != ".mat":
        return (read_map(path)[None] > 0).float()
    annotations = scipy.io.loadmat(path)["groundTruth"][0]
    return torch.from_numpy(np.stack([a["Boundaries"][0, 0] for a in annotations])).float()


def centres_to_corners(values: Tensor) -> Tensor:
    padded = functional.pad(values[None], (0, 1, 0, 1), mode="replicate")
    return functional.avg_pool2d(padded, 2, stride=1)[0]


def write_targets(ground_truth: Path, out: Path, *, centred: bool) -> None:
    """`centred` says that the lines run through the centres of their pixels, as BRIND's do."""
    paths = sorted(p for p in ground_truth.iterdir() if p.suffix in (".mat", ".png"))
    if not paths:
        raise ValueError(f"{ground_truth} holds no .mat or .png files")
    for path in paths:
        target = ridges(read_annotations(path)).mean(0)
        write_map(map_path(out, path), centres_to_corners(target) if centred else target)


def write_lines(maps: Path, least: float, out: Path) -> None:
    """Turns a teacher's maps into model-labelled ground truth: their ridges of `least` or more."""
    for path in list_images(maps):
        values = read_map(path) / 255
        write_map(
            map_path(out, path), (find_ridges(values.logit(1e-4)) & (values >= least)).float()
        )
