"""This module holds a k-means problem, and judges its solutions."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

CENTRES = 64
ITERATIONS = 20
# Rounding moves a few points to other clusters, and the runs then drift apart a little.
ENERGY_ALLOWANCE = 1.01


Labels = NDArray[np.integer[Any]]


def energy_of(points: NDArray[np.float32], centres: NDArray[np.float32], labels: Labels) -> float:
    """Returns the sum of each point's squared distance to its centre."""
    return float(np.square(points - centres.astype(np.float64)[labels]).sum())


@dataclass(frozen=True)
class Clustering:
    points: NDArray[np.float32]
    start: NDArray[np.float32]
    our_energy: float

    def judge(self, centres: NDArray[np.float32], labels: Labels) -> tuple[bool, str]:
        """Returns whether a solution is about as good as ours, and its energy in words."""
        energy = energy_of(self.points, centres, labels)
        return energy <= ENERGY_ALLOWANCE * self.our_energy, f"energy {energy:.6g}"

    @staticmethod
    def load(folder: Path) -> "Clustering":
        start = np.fromfile(folder / "start", np.float32).reshape(CENTRES, -1)
        points = np.fromfile(folder / "points", np.float32).reshape(-1, start.shape[1])
        centres = np.fromfile(folder / "centres", np.float32).reshape(start.shape)
        labels = np.fromfile(folder / "labels", np.int32)
        return Clustering(points, start, energy_of(points, centres, labels))
