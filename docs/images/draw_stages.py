"""Draws the pictures of algorithm.md from the results of that page's own calls."""

import contextlib
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image

HERE = Path(__file__).resolve().parent


def results_of_page() -> dict[str, Any]:
    page = (HERE.parent / "algorithm.md").read_text(encoding="utf-8")
    names: dict[str, Any] = {}
    with TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        shutil.copy(HERE.parents[1] / "examples" / "coffee.ppm", "photo.jpg")
        exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    return names


def stretched(plane: Any) -> Any:
    low, high = np.percentile(plane, [0.1, 99.9])
    return np.clip((plane - low) / (high - low), 0, 1)


def coloured(labels: Any) -> Any:
    return np.random.default_rng(0).uniform(0.15, 1, (labels.max() + 1, 3))[labels]


def save(name: str, *pictures: Any) -> None:
    """Saves a row of pictures, with a palette that keeps the file small."""
    gap = np.ones((pictures[0].shape[0], 8, 3))
    row = [part for one in pictures for part in (gap, np.atleast_3d(one) * np.ones(3))]
    picture = Image.fromarray(np.uint8(np.hstack(row[1:]) * 255 + 0.5))
    picture = picture.reduce(2) if len(pictures) > 3 else picture
    is_gray = all(one.ndim == 2 for one in pictures)
    picture.quantize(48 if is_gray else 256).save(HERE / f"gpb-{name}.png", optimize=True)


def main() -> None:
    got = results_of_page()
    save("colour", got["image"], *map(stretched, got["lab"]))
    save("textons", stretched(got["responses"][..., 29]), coloured(got["textons"]))
    brightness = got["damascene"].half_disc_gradients(got["bins"][0], 25, [10], smoothing=2.5)
    gradients = brightness[0], got["colour"][1], got["texture"][1]
    save("gradients", *(stretched(one.max(0)) for one in gradients))
    save("parabola", stretched(got["texture"][2, 4]), stretched(got["fitted"][2, 4]))
    save("mpb", stretched(got["mpb"].max(0)), stretched(got["contours"]))
    save("affinities", stretched(got["graph"].weights.sum(0)))
    save("eigenvectors", *got["vectors"][:3])
    save("spb", stretched(got["spb"].max(0)))
    save("gpb", stretched(got["soft"]), stretched(got["thin"]))
    save("ucm", coloured(got["hierarchy"].leaves), got["ucm"] ** 0.6, coloured(got["labels"]))


if __name__ == "__main__":
    main()
