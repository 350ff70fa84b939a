"""Random crops of a dataset. Nothing here waits for the device, so a CUDA graph can hold it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from .dataset import FEATURE_STRIDE, Dataset
from .masks import place_rims


@dataclass(frozen=True)
class Augmentation:
    """All but the last two are fractions of the crops."""

    rotated: float  # By any angle. The others tilt a little.
    recoloured: float  # With their colour channels shuffled.
    gray: float = 0.12
    unresampled: float = 0.3  # Of whole pixels, and so as sharp as the images that users bring.
    masked: float = 0.0  # Filled beyond a curved rim, as the library fills what a mask leaves out.
    zoom: float = 1.5  # The most by which a crop is enlarged or reduced.
    jitters: bool = True  # Whether the colours change at all.


class Batch(NamedTuple):
    rgb: Tensor
    targets: Tensor
    features: Tensor | None


class Placement(NamedTuple):
    """Where each crop lies in its image. Each member is [crop][1][1][x, y], in pixels."""

    origin: Tensor
    rightward: Tensor
    downward: Tensor
    image_size: Tensor

    def locate(self, grid: Tensor) -> Tensor:
        """The image's points under points of the crop. The image is mirrored at its borders."""
        size = self.image_size
        points = self.origin + grid[..., :1] * self.rightward + grid[..., 1:] * self.downward
        return size - (points % (2 * size) - size).abs()


def crop_grid(height: int, width: int, stride: int, device: torch.device) -> Tensor:
    """The centres of a crop's cells, as [row][column][x, y]."""
    xs, ys = (torch.arange(0, side, stride, device=device) + stride / 2 for side in (width, height))
    return torch.stack(torch.meshgrid(xs, ys, indexing="xy"), -1)


def place_crops(sizes: Tensor, height: int, width: int, settings: Augmentation) -> Placement:
    resample, rotate, turn, zoom, stretch, flip = torch.rand(6, len(sizes), 1, device=sizes.device)
    resampled = resample >= settings.unresampled
    angle = (turn - 0.5) * torch.where(rotate < settings.rotated, math.tau, 0.4) * resampled
    scale = settings.zoom ** ((2 * zoom - 1) * resampled)
    aspect = 1.12 ** ((2 * stretch - 1) * resampled)
    mirror = torch.where(flip < 0.5, -1.0, 1.0)
    rightward = torch.cat([angle.cos(), angle.sin()], 1) * scale * aspect * mirror
    downward = torch.cat([-angle.sin(), angle.cos()], 1) * scale / aspect
    # Crops may overhang a little, or an image's margins would seldom be seen.
    freedom = (sizes - 0.8 * scale * min(height, width)).clamp(min=0)
    centre = (sizes / 2 + (torch.rand_like(sizes) - 0.5) * freedom).round()
    origin = centre - rightward * (width // 2) - downward * (height // 2)
    return Placement(*(v[:, None, None] for v in (origin, rightward, downward, sizes)))


def interpolate(squares: Tensor, points: Tensor, image_size: Tensor, stride: int = 1) -> Tensor:
    inside = torch.minimum(points, image_size - stride / 2).clamp(min=stride / 2)
    grid = inside * (2 / (stride * squares.shape[-1])) - 1
    return functional.grid_sample(squares.float(), grid, align_corners=False)


def jitter_colours(rgb: Tensor, settings: Augmentation) -> Tensor:
    count, device = len(rgb), rgb.device
    draws = torch.rand(9, count, 1, 1, 1, device=device)
    recolour, rotation, reverse, drain, saturation, gamma, contrast, brightness, noise = draws
    channels = torch.arange(3, device=device)[:, None, None]
    shuffled = (torch.where(reverse < 0.5, 2 - channels, channels) + (3 * rotation).long()) % 3
    order = torch.where(recolour < settings.recoloured, shuffled, channels)
    rgb = rgb.gather(1, order.expand_as(rgb))
    rgb = rgb.clamp(min=1e-5) ** (1.4 ** (2 * gamma - 1))
    tint = 0.06 * (torch.rand(count, 3, 1, 1, device=device) - 0.5)
    rgb = (rgb - 0.5) * (0.7 + 0.55 * contrast) + 0.5 + 0.16 * (brightness - 0.5) + tint
    rgb = rgb + 0.03 * noise**5 * torch.randn_like(rgb)
    luma = 0.299 * rgb[:, :1] + 0.587 * rgb[:, 1:2] + 0.114 * rgb[:, 2:]
    return (luma + (rgb - luma) * (0.6 + 0.8 * saturation) * (drain >= settings.gray)).clamp(0, 1)


def sample_crops(
    dataset: Dataset, count: int, height: int, width: int, settings: Augmentation
) -> Batch:
    draws = torch.rand(count, 1, device=dataset.planes.device)
    chosen = (draws > dataset.cumulative_fractions[:-1]).sum(1)
    planes = dataset.planes[chosen]
    placement = place_crops(dataset.sizes[chosen], height, width, settings)
    size, device = placement.image_size, planes.device
    rims = place_rims(torch.rand(6, count, 1, 1, 1, device=device), height, width, settings.masked)
    pixels, kept = rims.mirror(crop_grid(height, width, 1, device))
    rgb = interpolate(planes[:, :3], placement.locate(pixels), size) / 255
    # The crop's corners are located in the image, whose map holds them half a pixel earlier.
    targets = interpolate(planes[:, 3:], placement.locate(pixels + 0.5) - 0.5, size) / 255
    features = None
    if dataset.features is not None:
        cells, kept_cells = rims.mirror(crop_grid(height, width, FEATURE_STRIDE, device))
        features = interpolate(
            dataset.features[chosen], placement.locate(cells), size, FEATURE_STRIDE
        )
        features = features * (kept_cells == 1)
    rgb = 0.5 + kept * ((jitter_colours(rgb, settings) if settings.jitters else rgb) - 0.5)
    return Batch(rgb, kept * targets.clamp(0, 1), features)
