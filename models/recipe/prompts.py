"""Objects to select, and a simulated user who boxes them and clicks on what is wrong."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image
from scipy import io, ndimage

from damascene import _native

from .drawings import degrade, outline, paint
from .images import list_images, map_path
from .scenes import MAX_REGIONS, draw_regions, log_uniform

Labels = NDArray[Any]
Weights = NDArray[np.float64]
MIN_PIXELS = 60


class Target(NamedTuple):
    tree: _native.Hierarchy
    labels: Labels
    label: int


class Trial(NamedTuple):
    """A prompt, with the pixels of each leaf in its box that are wanted and that are not."""

    tree: _native.Hierarchy
    prompt: _native.Prompt
    wanted: NDArray[np.float32]
    unwanted: NDArray[np.float32]


def labelled_images(images: Path, labels: Path) -> Iterator[tuple[Path, Labels]]:
    """Reads PNG files of objects, or the coarsest segmentation in each of BSDS's files."""
    for image in list_images(images):
        if (path := map_path(labels, image)).exists():
            yield image, np.array(Image.open(path))
        elif (path := path.with_suffix(".mat")).exists():
            each = [one["Segmentation"][0, 0] for one in io.loadmat(path)["groundTruth"][0]]
            yield image, min(each, key=np.max)


def drawn_scene(random: Generator, side: int) -> tuple[NDArray[np.uint8], Labels]:
    """Cells, fields and plain shapes, whose size and place say nothing, as a photograph's do."""
    kind = str(random.choice(["cells", "cells", "spots", "shapes", "shapes", "tiles", "lattice"]))
    if kind == "cells":
        count = int(log_uniform(random, 6, MAX_REGIONS))
        seeds = np.zeros((side, side), int)
        seeds[*random.integers(side, size=(2, count))] = 1 + np.arange(count)
        nearest = ndimage.distance_transform_edt(seeds == 0, None, False, True)
        regions = torch.from_numpy(seeds[*nearest])
    else:
        regions = draw_regions(random, kind, side, 1, 0)
    samples = paint(regions, random)
    if kind in ("cells", "shapes") and random.random() < 0.4:
        samples = outline(samples, regions, 1, random)
    grain = ndimage.gaussian_filter(random.normal(size=(side, side)), log_uniform(random, 1, 6))
    pixels = (
        samples.permute(1, 2, 0).numpy() + random.uniform(0, 10) * (grain / grain.std())[..., None]
    )
    image = degrade(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), random)
    labels = np.zeros((side, side), np.uint16)
    for region in regions.unique().tolist():
        pieces = ndimage.label(regions.numpy() == region)[0]
        labels = np.where(pieces > 0, labels.max() + pieces, labels).astype(np.uint16)
    return np.array(image), labels


def choose_targets(tree: _native.Hierarchy, labels: Labels, random: Generator) -> list[Target]:
    """Takes up to three objects. People select the larger ones more often."""
    areas = np.bincount(labels.ravel())
    usable = 1 + np.flatnonzero((areas[1:] >= MIN_PIXELS) & (areas[1:] < 0.8 * labels.size))
    odds = np.minimum(areas[usable], 0.03 * labels.size)
    chosen = usable[np.argsort(random.exponential(size=len(usable)) / odds)[:3]]
    return [Target(tree, labels, int(label)) for label in chosen]


def next_click(mask: Labels, wanted: Labels, random: Generator) -> tuple[list[int], bool]:
    """Most clicks hit the middle of the largest error, and the others somewhere well within it."""
    wrong = mask != wanted
    rows, columns = (np.flatnonzero(wrong.any(axis)) for axis in (1, 0))
    step = 1 + int(np.sqrt(np.count_nonzero(wrong)) / 40)
    window = np.s_[rows[0] : rows[-1] + 1 : step, columns[0] : columns[-1] + 1 : step]
    errors = wrong[window] & wanted[window], wrong[window] & ~wanted[window]
    depths = np.stack([ndimage.distance_transform_edt(np.pad(e, 1))[1:-1, 1:-1] for e in errors])
    deep = np.argwhere(depths >= depths.max() * (1 if random.random() < 0.7 else 0.5))
    _, y, x = deep[random.integers(len(deep))]
    click = [int(rows[0] + step * y), int(columns[0] + step * x)]
    return click, bool(wanted[*click])


def box_around(wanted: Labels, random: Generator) -> list[int]:
    """Half of the boxes are exact, and the others drawn with a loose hand."""
    rows, columns = (np.flatnonzero(wanted.any(axis)) for axis in (1, 0))
    low, high = np.array([rows[0], columns[0]]), np.array([rows[-1], columns[-1]]) + 1
    margins = random.uniform(-0.02, 0.15, (2, 2)) * (high - low) * (random.random() < 0.5)
    sides = np.array([low - margins[0], high + margins[1]]).round().clip(0, wanted.shape)
    return [int(side) for side in sides.ravel()]


def simulate(target: Target, weights: Weights, boxed: bool, random: Generator) -> list[Trial]:
    """Returns each prompt that the user comes to, as long as much is wrong."""
    wanted, leaves = target.labels == target.label, target.tree.leaves()
    box = box_around(wanted, random) if boxed else []
    window = np.s_[box[0] : box[2], box[1] : box[3]] if boxed else np.s_[:, :]
    count = (len(target.tree.parents()) + 1) // 2
    pixels = np.bincount((2 * leaves[window] + wanted[window]).ravel(), minlength=2 * count)
    unwanted, within = pixels.reshape(-1, 2).T.astype(np.float32)
    clicks: dict[bool, list[list[int]]] = {True: [], False: []}
    mask, trials = np.zeros(wanted.shape, np.uint8), []
    tolerated = random.choice([0, 0.03])
    for step in range(3 + boxed if random.random() < 0.8 else 9):
        if step > 0 or not boxed:
            # Some users go on to click on slivers, which must not flood their neighbours.
            if np.count_nonzero(mask[window] != wanted[window]) <= tolerated * within.sum():
                break
            click, is_inside = next_click(mask[window] > 0, wanted[window], random)
            clicks[is_inside].append([click[0] + box[0], click[1] + box[1]] if boxed else click)
        prompt = _native.Prompt(box, clicks[True], clicks[False])
        trials.append(Trial(target.tree, prompt, within, unwanted))
        _native.select_with(target.tree, prompt, weights, mask)
    return trials
