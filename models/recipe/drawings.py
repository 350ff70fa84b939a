"""Generated drawings with exact targets: flat colours, ramps, textures, line art and screenshots.

Teachers that know only photographs take small shapes and regular patterns for texture, and a pen's
stroke for a narrow object.
"""

import io
import itertools
import math
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter
from torch import Tensor
from torch.nn import functional

from .augmentation import crop_grid
from .images import in_threads, write_map
from .lettering import letter
from .masks import place_rims
from .targets import ridges

# Steps of colour, in levels of 255, that count as no boundary, as a full one, and as a line.
UNSEEN_STEP = 4
PLAIN_STEP = 20
PALEST_INK = 9
MAX_REGIONS = 256
# The fraction of each kind of scene that has a texture.
HATCHED = {"empty": 0.7, "step": 0.3, "shapes": 0.2}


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
    for number in range(0 if scene in ("empty", "step", "panels") else count):
        width = log_uniform(random, min(max(5, 10 * stroke) * pixel, largest), largest)
        height = width if random.random() < 0.6 else width * log_uniform(random, 0.4, 2.5)
        x, y = random.uniform(0, side, 2).tolist()
        box = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
        if scene == "boxes":
            pen.rectangle([pixel * round(place / pixel) for place in box], 2 + number)
        else:
            draw_shape(pen, random, box, 2 if all_alike else 2 + number)
    return torch.from_numpy(np.array(canvas)).long()


def paint(regions: Tensor, random: Generator) -> Tensor:
    """[colour][row][column] in levels of 255. Each region is flat or a ramp."""
    shape = (3 if random.random() < 0.7 else 1, MAX_REGIONS)
    colours = random.uniform(-40, 295, shape)
    if random.random() < 0.25:
        colours = colours[:, :1].clip(40, 215) + random.normal(0, 25, shape)
    elif random.random() < 0.15:
        colours[:, :3] = np.roll([0, 255], random.integers(2))[[0, 1, 1]]
    is_ramp = random.random(MAX_REGIONS) < random.choice([0, 0.5, 1])
    slopes = random.normal(0, log_uniform(random, 8, 160), (2, *shape)) * is_ramp
    base, across, down = (torch.from_numpy(v).float()[:, regions] for v in (colours, *slopes))
    place = torch.linspace(-0.5, 0.5, len(regions))
    return (base + across * place + down * place[:, None]).clamp(0, 255).expand(3, -1, -1)


def hatch(samples: Tensor, regions: Tensor, random: Generator) -> Tensor:
    """Lays fine stripes or a weave, which hold no boundary, over the ground or over everything."""
    grid = crop_grid(*regions.shape, 1, regions.device)
    if random.random() < 0.6:
        # Too few crops have both a texture and a mask, so most textures come with a mask's rim.
        draws = torch.from_numpy(random.random((6, 1, 1, 1, 1))).float()
        grid = place_rims(draws, *regions.shape, 1).mirror(grid)[0][0]
    period, angle = 2 * log_uniform(random, 3.5, 10), random.uniform(0, math.pi)
    angle = random.integers(4) * math.pi / 4 if random.random() < 0.4 else angle
    along, across = (
        torch.sin(math.tau / period * (grid[..., 0] * math.cos(a) + grid[..., 1] * math.sin(a)))
        for a in (angle, angle + math.pi / 2)
    )
    waves = along * across if random.random() < 0.25 else along
    waves = (log_uniform(random, 1, 6) * waves).clamp(-1, 1) * log_uniform(random, 20, 100)
    covered = (regions == 0) | (random.random() < 0.3)
    return (samples + waves * covered).clamp(0, 255)


def boundary_strengths(samples: Tensor) -> Tensor:
    """How plain the step is at the bottom right corner of each sample."""
    padded = functional.pad(samples, (0, 1, 0, 1), mode="replicate")
    falling = (padded[:, 1:, 1:] - padded[:, :-1, :-1]).abs()
    rising = (padded[:, :-1, 1:] - padded[:, 1:, :-1]).abs()
    step = torch.maximum(falling, rising).mean(0)
    return ((step - UNSEEN_STEP) / (PLAIN_STEP - UNSEEN_STEP)).clamp(0, 1)


def outline(samples: Tensor, regions: Tensor, stroke: int, random: Generator) -> Tensor:
    """Inks the regions' borders, on plain paper as in line art, or on colours as in a cartoon."""
    near = functional.max_pool2d(torch.stack([regions, -regions]).float(), 3, 1, 1)
    offsets = torch.arange(1 - stroke, stroke)
    nib = (offsets**2 + offsets[:, None] ** 2 <= (stroke - 1) * stroke).float()
    borders = (near[0] != -near[1]).float()
    inked = functional.conv2d(borders[None], nib[None, None], padding="same") > 0
    if random.random() < 0.5:
        samples = torch.full_like(samples, min(random.uniform(200, 330), 255))
    ink = torch.from_numpy(random.uniform(-80, 60, (3, 1, 1))).float().clamp(min=0)
    paper = 100 + samples * (155 / 255)
    # A hairline is pale, and more so once a large drawing has been reduced.
    is_pale = stroke < 4 and random.random() < 0.4
    darkest = paper - (log_uniform(random, PALEST_INK, 150) if is_pale else 255)
    samples = torch.where(inked, torch.maximum(ink, darkest), paper)
    return 255 - samples if random.random() < 0.15 else samples


def degrade(image: Image.Image, random: Generator) -> Image.Image:
    """Adds, each to some of the images, blur, noise and the blocks of JPEG."""
    if random.random() < 0.25:
        image = image.filter(ImageFilter.GaussianBlur(random.uniform(0.4, 1.2)))
    if random.random() < 0.35:
        shape = (image.height, image.width, random.choice([1, 3]))
        noisy = np.asarray(image) + random.normal(0, log_uniform(random, 1, 8), shape)
        image = Image.fromarray(noisy.round().clip(0, 255).astype(np.uint8))
    if random.random() < 0.2:
        file = io.BytesIO()
        image.save(file, "JPEG", quality=int(random.integers(50, 95)))
        image = Image.open(file)
    return image


def generate_drawing(random: Generator, side: int, *, fine: bool) -> tuple[Image.Image, Tensor]:
    """A drawing and its target. Half are antialiased. A stroke's boundary is its middle line."""
    stroke = int(log_uniform(random, 1, 8)) if random.random() < 0.35 else 0
    scene = choose_scene(random, stroke)
    stroke = min(stroke, 2) if scene == "panels" else stroke
    if random.random() < 0.5:
        regions = draw_regions(random, scene, side, 2, stroke)
    else:
        regions = draw_regions(random, scene, side, 1, stroke)
        regions = regions.repeat_interleave(2, 0).repeat_interleave(2, 1)
    samples = paint(regions, random)
    strengths = boundary_strengths(PLAIN_STEP * regions[None].float() if stroke else samples)
    target = ridges(strengths, sigma=2)[1::2, 1::2]
    if stroke:
        samples = outline(samples, regions, stroke, random)
    elif random.random() < HATCHED.get(scene, 0):
        samples = hatch(samples, regions, random)
    pixels = functional.avg_pool2d(samples, 2)
    if scene == "panels":
        pixels, letters = letter(pixels, target, random)
        target = torch.maximum(target, letters) if fine else target
    image = Image.fromarray(pixels.round().byte().permute(1, 2, 0).numpy())
    return degrade(image, random), target


def write_drawings(out: Path, count: int, side: int, seed: int, *, fine: bool = False) -> None:
    """Fills `out`/images and `out`/targets. `fine` counts letters as boundaries."""
    (out / "images").mkdir(parents=True, exist_ok=True)

    def write(number: int) -> None:
        image, target = generate_drawing(np.random.default_rng([seed, number]), side, fine=fine)
        name = f"drawing-{number:05}.png"
        image.save(out / "images" / name, compress_level=1)
        write_map(out / "targets" / name, target)

    in_threads(write, range(count))
