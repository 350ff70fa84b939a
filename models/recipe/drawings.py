"""Generated drawings with exact targets: flat colours, ramps, textures, line art and screenshots.

Teachers that know only photographs take small shapes and regular patterns for texture, and a pen's
stroke for a narrow object.
"""

import io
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
from .masks import fill_masked, place_rims
from .scenes import MAX_REGIONS, choose_scene, draw_regions, draw_shape, log_uniform
from .targets import ridges

# Steps of colour, in levels of 255, that count as no boundary, as a full one, and as a line.
UNSEEN_STEP = 4
PLAIN_STEP = 20
PALEST_INK = 9
# The fraction of each kind of scene that has a texture.
HATCHED = {"empty": 0.7, "step": 0.3, "shapes": 0.2}

# `fine` is `mixed` with letters as boundaries. `masked` has textures under masks, and `pitted`
# under masks with small holes. `crowded` is a `lattice` whose spots nearly touch. `bold` has
# strokes so wide that each of their sides is a boundary.
KINDS = ("mixed", "fine", "masked", "pitted", "lattice", "crowded", "bold")
# The middle of a stroke of this width is a flat area, where the library finds no boundary.
BOLD_STROKE = 8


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


def hatch(samples: Tensor, regions: Tensor, random: Generator, rims: float = 0.6) -> Tensor:
    """Lays fine stripes or a weave, which hold no boundary, over the ground or over everything."""
    side = len(regions)
    grid = crop_grid(side, side, 1, regions.device)
    if random.random() < rims:
        # Too few crops have both a texture and a mask, so most textures come with a mask's rim.
        draws = torch.from_numpy(random.random((6, 1, 1, 1, 1))).float()
        grid = place_rims(draws, side, side, 1).mirror(grid)[0][0]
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


def shape_mask(random: Generator, side: int) -> Tensor:
    """The inside of a shape, or its outside."""
    canvas = Image.new("L", (side, side))
    corner, extent = random.uniform(0, 0.3, 2) * side, random.uniform(0.3, 0.7, 2) * side
    draw_shape(ImageDraw.Draw(canvas), random, [*corner, *(corner + extent)], 1)
    return torch.from_numpy(np.array(canvas) == (random.random() < 0.7))


def pitted_mask(random: Generator, side: int) -> Tensor:
    canvas = Image.new("L", (side, side))
    for _ in range(1 + (side // 48) ** 2):
        corner, width = random.uniform(0, side, 2), log_uniform(random, 5, 30)
        draw_shape(ImageDraw.Draw(canvas), random, [*corner, *(corner + width)], 1)
    return torch.from_numpy(np.array(canvas) == 0)


def generate_masked(random: Generator, valid: Tensor) -> tuple[Image.Image, Tensor]:
    """A textured scene, filled as the library does where it is not `valid`."""
    side = len(valid)
    regions = draw_regions(random, random.choice(["empty", "empty", "step", "shapes"]), side, 2, 0)
    samples = paint(regions, random)
    target = ridges(boundary_strengths(samples), sigma=2)[1::2, 1::2]
    pixels = functional.avg_pool2d(hatch(samples, regions, random, rims=0), 2)
    planes, kept = fill_masked(torch.cat([pixels, target[None]]), valid)
    ground = planes[:3].mean((1, 2), keepdim=True)
    pixels = ground + kept * (planes[:3] - ground)
    return Image.fromarray(pixels.round().byte().permute(1, 2, 0).numpy()), kept * planes[3]


def generate_drawing(random: Generator, side: int, kind: str) -> tuple[Image.Image, Tensor]:
    """A drawing and its target. Half are antialiased. A thin stroke's boundary is its middle."""
    if kind == "masked":
        return generate_masked(random, shape_mask(random, side))
    if kind == "pitted":
        return generate_masked(random, pitted_mask(random, side))
    if kind in ("lattice", "crowded"):
        stroke, scene = 0, kind
    elif kind == "bold":
        stroke = int(log_uniform(random, BOLD_STROKE, 2.5 * BOLD_STROKE))
        scene = str(random.choice(["boxes", "shapes"]))
    else:
        stroke = int(log_uniform(random, 1, BOLD_STROKE)) if random.random() < 0.35 else 0
        scene = choose_scene(random, stroke)
    stroke = min(stroke, 2) if scene == "panels" else stroke
    if random.random() < 0.5:
        regions = draw_regions(random, scene, side, 2, stroke)
    else:
        regions = draw_regions(random, scene, side, 1, stroke)
        regions = regions.repeat_interleave(2, 0).repeat_interleave(2, 1)
    samples = paint(regions, random)
    strengths = boundary_strengths(PLAIN_STEP * regions[None].float() if stroke else samples)
    if stroke:
        samples = outline(samples, regions, stroke, random)
    elif random.random() < HATCHED.get(scene, 0):
        samples = hatch(samples, regions, random)
    if kind == "bold":
        strengths = boundary_strengths(samples)
    # Between close spots, ridges of the usual width would close the gap into a region.
    target = ridges(strengths, sigma=1.4 if kind == "crowded" else 2)[1::2, 1::2]
    pixels = functional.avg_pool2d(samples, 2)
    if scene == "panels":
        pixels, letters = letter(pixels, target, random)
        target = torch.maximum(target, letters) if kind == "fine" else target
    image = Image.fromarray(pixels.round().byte().permute(1, 2, 0).numpy())
    if kind == "lattice" and random.random() < 0.5:
        image = image.filter(ImageFilter.GaussianBlur(random.uniform(0.5, 1.4)))
    return degrade(image, random), target


def write_drawings(out: Path, count: int, side: int, seed: int, kind: str) -> None:
    """Fills `out`/images and `out`/targets."""
    (out / "images").mkdir(parents=True, exist_ok=True)

    def write(number: int) -> None:
        image, target = generate_drawing(np.random.default_rng([seed, number]), side, kind)
        name = f"drawing-{number:05}.png"
        image.save(out / "images" / name, compress_level=1)
        write_map(out / "targets" / name, target)

    in_threads(write, range(count))
