"""Draws the manual's pictures. The plot's figures are those of results.md and performance.md.

With the folder of development.md's `DATA` as its argument, it also draws those that need it.
"""

import math
import sys
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

import damascene

HERE = Path(__file__).parent
BLUE, ORANGE, GRAY = "#0b62c4", "#b35400", "#666"
# Each point has a name, its milliseconds, its ODS, and the offset of its label.
OURS_ON_TEST = [
    ("objects of 0.2.0", 0.38, 0.840, (10, 4)),
    ("learned", 3.43, 0.768, (10, 4)),
    ("gPb (reference)", 3.20, 0.714, (10, 4)),
]
OURS_ON_VAL = [
    ("objects", 0.38, 0.820, (10, 4)),
    ("objects-large", 1.33, 0.846, (10, 4)),
    ("objects-open", 0.37, 0.776, (10, 16)),
]
PEERS = [
    ("PiDiNet-tiny-L", 0.64, 0.786, (10, 10)),
    ("PiDiNet-small", 1.22, 0.798, (10, 10)),
    ("PiDiNet", 1.46, 0.807, (10, 4)),
    ("XYW-Net", 3.45, 0.810, (10, 4)),
]


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{words}</text>'


def accuracy_against_time() -> str:
    def across(milliseconds: float) -> float:
        return 70 + 620 * math.log(milliseconds / 0.3) / math.log(10 / 0.3)

    def down(ods: float) -> float:
        return 320 - 300 * (ods - 0.68) / 0.18

    middle = 'text-anchor="middle"'
    parts = ['<rect width="720" height="380" fill="white"/>']
    for milliseconds in (0.5, 1, 2, 5, 10):
        parts.append(f'<path d="M{across(milliseconds):.0f} 20V320" stroke="#ddd"/>')
        parts.append(text(across(milliseconds), 338, f"{milliseconds} ms", middle))
    for ods in (0.68, 0.72, 0.76, 0.80, 0.84):
        parts.append(f'<path d="M70 {down(ods):.0f}H690" stroke="#ddd"/>')
        parts.append(text(62, down(ods) + 4, f"{ods:.2f}", 'text-anchor="end"'))
    parts.append(
        text(380, 364, "One 321×481 image on an H100, host to host; ours as of 0.3.0", middle)
    )
    parts.append(text(-170, 18, "Boundary score (ODS)", f'{middle} transform="rotate(-90)"'))
    for points, colour, split, row, legend in [
        (OURS_ON_TEST, BLUE, "test", 266, "Damascene on BSDS test, with the weights of 0.2.0"),
        (PEERS, GRAY, "test", 284, "Peers on BSDS test"),
        (OURS_ON_VAL, ORANGE, "val", 302, "Today's weights on BSDS val, about 0.02 below test"),
    ]:
        parts.append(f'<g fill="{colour}">{text(80, row, "● " + legend)}')
        for name, milliseconds, ods, (right, below) in points:
            x, y = across(milliseconds), down(ods)
            parts.append(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="5"/>')
            parts.append(text(x + right, y + below, f"{name}, {ods:.3f} {split}"))
        parts.append("</g>")
    opening = '<svg xmlns="http://www.w3.org/2000/svg" width="720" height="380"'
    return "\n".join([opening + ' font-family="sans-serif" font-size="12">', *parts, "</svg>\n"])


def save_side_by_side(name: str, pictures: list[Any]) -> None:
    gap = np.ones((pictures[0].shape[0], 8, 3))
    row = [part for one in pictures for part in (gap, np.atleast_3d(one) * np.ones(3))]
    Image.fromarray(np.uint8(np.hstack(row[1:]) * 255 + 0.5)).save(HERE / name, optimize=True)


def draw_from_data(data: Path) -> None:
    photo = damascene.read_image(data / "large" / "wisteria.jpg")
    outline = damascene.draw_outline(damascene.Detector().contours(photo), shape=photo.shape)
    Image.fromarray(np.uint8(255 * outline)).reduce(4).save(HERE / "outline.png", optimize=True)

    scene = damascene.read_image(
        data / "geo" / "fields-8-band.tif", bands=[1, 2, 3], range="2%:98%"
    )
    hierarchy = damascene.Detector("details", size=1156).hierarchy(scene)
    labels = hierarchy.cut(threshold=0.3, min_area=30)[:150, :260]
    picture = Image.new("L", (12 * labels.shape[1], 12 * labels.shape[0]), 255)
    for line in damascene.trace_borders(labels, simplify=1.5):
        ImageDraw.Draw(picture).line((12 * line.corners[:, ::-1]).ravel().tolist(), 0, 5)
    picture.reduce(4).save(HERE / "fields.png", optimize=True)


def main() -> None:
    if len(sys.argv) > 1:
        draw_from_data(Path(sys.argv[1]))
    (HERE / "accuracy-time.svg").write_text(accuracy_against_time(), encoding="utf-8")
    photo = damascene.read_image(HERE.parents[1] / "examples" / "coffee.ppm")
    maps = [damascene.detect(photo, model=model) for model in ("objects", "details")]
    save_side_by_side("coffee.png", [photo, *maps])

    hierarchy = damascene.Detector().hierarchy(photo)
    ucm, cuts = hierarchy.ucm(), []
    for count in (8, 50):
        labels = hierarchy.cut(regions=count)
        means = np.array([region.mean for region in damascene.measure_regions(labels, photo)])
        inside = (labels == np.roll(labels, -1, 0)) & (labels == np.roll(labels, -1, 1))
        cuts.append(means[labels - 1] * inside[..., None])
    save_side_by_side("regions.png", [part[:-1, :-1] for part in (photo, ucm, *cuts)])

    labels = hierarchy.superpixels(300)
    inside = (labels == np.roll(labels, -1, 0)) & (labels == np.roll(labels, -1, 1))
    save_side_by_side("superpixels.png", [np.where(inside[..., None], photo, 1)[:-1, :-1]])


if __name__ == "__main__":
    main()
