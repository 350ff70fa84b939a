"""Random layouts of regions: shapes, boards, steps, lattices and a program's panels."""

import itertools
import math

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image, ImageDraw
from torch import Tensor

MAX_REGIONS = 256


def log_uniform(random: Generator, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def draw_shape(pen: ImageDraw.ImageDraw, random: Generator, box: list[float], region: int) -> None:
    left, top, right, bottom = box
    kind = random.choice(["ellipse", "rectangle", "polygon", "blob"], p=[0.4, 0.2, 0.2, 0.2])
    if kind == "ellipse":
        pen.ellipse(box, region)
        return
    if kind == "rectangle":
        pen.rectangle(box, region)
        return
    corners = random.integers(3, 8) if kind == "polygon" else 96
    angles = np.arange(corners) * math.tau / corners + random.uniform(0, math.tau)
    radii = 0.5 + sum(
        random.uniform(0, 0.25 / lobes) * np.cos(lobes * angles + random.uniform(0, math.tau))
        for lobes in range(2, 6)
    )
    xs = (left + right) / 2 + (right - left) * radii * np.cos(angles)
    ys = (top + bottom) / 2 + (bottom - top) * radii * np.sin(angles)
    pen.polygon(list(zip(xs.tolist(), ys.tolist(), strict=True)), region)


def draw_tiles(pen: ImageDraw.ImageDraw, random: Generator, side: int, pixel: int) -> None:
    """Stripes or a board, of two alternating regions or of many."""
    width = round(log_uniform(random, 10, 96)) * pixel
    height = side if random.random() < 0.2 else width
    alternating = random.random() < 0.6
    for row, top in enumerate(range(0, side, height)):
        for column, left in enumerate(range(0, side, width)):
            region = (row + column) % 2 if alternating else int(random.integers(MAX_REGIONS))
            pen.rectangle([left, top, left + width, top + height], region)


def draw_step(pen: ImageDraw.ImageDraw, random: Generator, side: int) -> None:
    """One straight border, which half of the time is upright or level."""
    turns = random.integers(4) / 4 if random.random() < 0.5 else random.random()
    along = np.exp(1j * math.tau * turns) * 2 * side
    point = complex(*random.uniform(0.2, 0.8, 2) * side)
    corners = point + along * np.array([-1, 1, 1 + 1j, -1 + 1j])
    pen.polygon([(round(corner.real), round(corner.imag)) for corner in corners], 1)


def draw_lattice(
    pen: ImageDraw.ImageDraw, random: Generator, side: int, pixel: int, *, crowded: bool
) -> None:
    """Rows of equal spots, such as cells or wells, which are things although they are regular."""
    period = round(log_uniform(random, 13, 40)) * pixel
    width = max(random.uniform(0.3, 0.75) * period, 6 * pixel)
    if crowded:
        width = period - random.uniform(4, 8) * pixel
    stagger, jitter = random.choice([0, 0, period / 2]), random.choice([0, 0.05 * period])
    draw = pen.ellipse if random.random() < 0.75 else pen.rectangle
    for row, column in itertools.product(range(-1, side // period + 1), repeat=2):
        x, y = random.normal((column * period + row % 2 * stagger, row * period), jitter).tolist()
        draw([x, y, x + width, y + width], 1)


def draw_panels(pen: ImageDraw.ImageDraw, random: Generator, side: int, pixel: int) -> None:
    """A program's window: bars along its sides, and rows of buttons, fields and cards."""
    regions = itertools.count(2)
    left, top = (int(random.integers(20, 90)) * int(random.random() < 0.6) for _ in range(2))
    pen.rectangle([-1, -1, left * pixel - 1, side], next(regions))
    pen.rectangle([-1, -1, side, top * pixel - 1], next(regions))
    while top * pixel < side:
        top += int(random.integers(8, 50))
        x, height = left, round(log_uniform(random, 16, 140))
        radius = int(random.choice([0, 0, 3, 6, 8]))
        while x * pixel < side:
            x += int(random.integers(8, 70))
            width = round(log_uniform(random, 20, 260))
            box = [x * pixel, top * pixel, (x + width) * pixel - 1, (top + height) * pixel - 1]
            pen.rounded_rectangle(box, radius * pixel, next(regions))
            x += width
        top += height


def choose_scene(random: Generator, stroke: int) -> str:
    scenes = ["empty", "step", "tiles", "spots", "boxes", "shapes", "panels"]
    odds = [0, 5, 8 * (stroke < 3), 0, 25, 47, 15] if stroke else [12, 12, 14, 16, 8, 28, 10]
    return str(random.choice(scenes, p=np.divide(odds, sum(odds))))


def draw_regions(random: Generator, scene: str, side: int, pixel: int, stroke: int) -> Tensor:
    """A region's number for each sample of a square, with `pixel` samples across a pixel.

    Shapes are large enough to be outlined by a `stroke` of this many pixels.
    """
    side *= pixel
    canvas = Image.new("L", (side, side))
    pen = ImageDraw.Draw(canvas)
    if scene in ("lattice", "crowded"):
        draw_lattice(pen, random, side, pixel, crowded=scene == "crowded")
    if scene == "panels":
        draw_panels(pen, random, side, pixel)
    if scene == "tiles":
        draw_tiles(pen, random, side, pixel)
    if scene == "step":
        draw_step(pen, random, side)
    if scene == "spots":
        count, largest = int(log_uniform(random, 10, 200)), log_uniform(random, 12, 48) * pixel
    else:
        count, largest = int(log_uniform(random, 1, 4 if scene == "tiles" else 30)), 0.8 * side
    all_alike = scene == "spots" and random.random() < 0.6
    for number in range(0 if scene in ("empty", "step", "panels", "lattice", "crowded") else count):
        width = log_uniform(random, min(max(5, 10 * stroke) * pixel, largest), largest)
        height = width if random.random() < 0.6 else width * log_uniform(random, 0.4, 2.5)
        x, y = random.uniform(0, side, 2).tolist()
        box = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
        if scene == "boxes":
            pen.rectangle([pixel * round(place / pixel) for place in box], 2 + number)
        else:
            draw_shape(pen, random, box, 2 if all_alike else 2 + number)
    return torch.from_numpy(np.array(canvas)).long()
