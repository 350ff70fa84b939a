"""This example scores a network's maps on BSDS, straight from memory.

usage: python score_network.py BSDS500/data/images/val BSDS500/data/groundTruth/val
"""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import damascene


def network(image: NDArray[np.float32]) -> NDArray[np.float32]:
    """Put your network here; it may return CUDA tensors. This stand-in is a brightness gradient."""
    down, across = np.gradient(image.mean(axis=2))
    strength: NDArray[np.float32] = np.tanh(3 * np.hypot(down, across))
    return strength


def main(images: str, ground_truth: str) -> None:
    paths = sorted(path for path in Path(images).iterdir() if path.suffix in (".jpg", ".png"))
    maps = {path.stem: network(np.atleast_3d(damascene.read_image(path))) for path in paths}
    scores = damascene.score(maps, ground_truth, nms=1)  # A network's contours are thick.
    print(f"ODS {scores.ods:.3f}  OIS {scores.ois:.3f}  AP {scores.ap:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
