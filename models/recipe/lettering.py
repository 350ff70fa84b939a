"""Lines of small text for generated screenshots."""

import string

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

from .targets import centres_to_corners, ridges

LETTERS = list(3 * string.ascii_lowercase + string.ascii_uppercase + string.digits + 20 * " ")
ATTEMPTS = 60


def letter(pixels: Tensor, borders: Tensor, random: Generator) -> tuple[Tensor, Tensor]:
    """Writes on [colour][row][column], clear of the borders. Also gives the strokes' ridges."""
    height, width = borders.shape
    canvas = Image.new("L", (width, height))
    pen, taken = ImageDraw.Draw(canvas), borders > 0.05
    font = ImageFont.load_default(int(random.integers(10, 19)))
    for _ in range(ATTEMPTS):
        text = "".join(random.choice(LETTERS, random.integers(3, 30)))
        place = int(random.integers(width)), int(random.integers(height))
        left, top, right, bottom = (max(round(v), 0) for v in pen.textbbox(place, text, font))
        if not taken[top:bottom, left:right].any():
            pen.text(place, text, 255, font)
            taken[top:bottom, left:right] = True
    cover = torch.from_numpy(np.array(canvas)) / 255
    ink = torch.where(pixels.mean(0) > 128, random.uniform(0, 60), random.uniform(210, 255))
    return pixels + cover * (ink - pixels), centres_to_corners(ridges(cover, sigma=0.7))
