"""This module builds a stencil graph's matrix D^-1/2 W D^-1/2, and judges eigenvectors of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

PAIRS = 17
TOLERANCE = 0.05
# The solvers judge their residuals in float32, and we in float64.
ROUNDING_ALLOWANCE = 1.02

Floats = NDArray[np.floating[Any]]


def normalised_matrix(
    weights: Floats, offsets: Sequence[Sequence[int]], self_weight: float
) -> tuple[Any, Floats]:
    """Returns the float64 CSR matrix and the diagonal of D^1/2. `weights` is [offset][y][x]."""
    _, height, width = weights.shape
    size = height * width
    y, x = np.divmod(np.arange(size), width)
    diagonals = {0: np.full(size, float(self_weight))}
    for plane, (dy, dx) in zip(weights, offsets, strict=True):
        inside = (y + dy >= 0) & (y + dy < height) & (x + dx >= 0) & (x + dx < width)
        links = np.where(inside, plane.ravel(), 0).astype(np.float64)
        step = dy * width + dx
        # SciPy indexes a diagonal's entries by their column.
        diagonals[step] = diagonals.get(step, 0) + np.roll(links, step)
        diagonals[-step] = diagonals.get(-step, 0) + links
    steps = sorted(diagonals)
    entries = np.stack([diagonals[step] for step in steps])
    root_degrees = np.sqrt(entries.sum(axis=0))
    for step, diagonal in zip(steps, entries, strict=True):
        diagonal /= root_degrees * np.roll(root_degrees, step)
    return scipy.sparse.dia_matrix((entries, steps), shape=(size, size)).tocsr(), root_degrees


@dataclass(frozen=True)
class Accuracy:
    eigenvalues: Floats
    """The eigenvalues are the Rayleigh quotients of the normalised Laplacian, ascending."""
    largest_residual: float
    overlap: float
    """The overlap is the largest cosine between two vectors. It reveals a repeated vector, whose
    residual is small too."""


def accuracy_of(matrix: Any, vectors: Floats) -> Accuracy:
    """Measures the accuracy of `vectors` [pixel][pair], which may have any order and scale."""
    units = np.array(vectors, dtype=np.float64, order="C")
    units /= np.linalg.norm(units, axis=0)
    products = units - matrix @ units
    eigenvalues = np.einsum("ij,ij->j", units, products)
    residuals = np.linalg.norm(products - units * eigenvalues, axis=0)
    overlap = np.abs(units.T @ units - np.eye(units.shape[1])).max()
    return Accuracy(np.sort(eigenvalues), residuals.max(), overlap)


@dataclass(frozen=True)
class Eigenproblem:
    matrix: Any
    eigenvalues: Floats
    """The reference eigenvalues come from a solution with a much tighter tolerance."""

    @property
    def residual_bound(self) -> float:
        return TOLERANCE * float(self.eigenvalues[-1])

    def judge(self, vectors: Floats) -> tuple[bool, str]:
        """Returns whether `vectors` [pixel][pair] meet the tolerance, and a note on accuracy."""
        accuracy = accuracy_of(self.matrix, vectors)
        ratio = accuracy.largest_residual / self.eigenvalues[-1]
        deviation = np.abs(accuracy.eigenvalues - self.eigenvalues).max() / self.eigenvalues[-1]
        return bool(ratio <= ROUNDING_ALLOWANCE * TOLERANCE and accuracy.overlap < 0.01), (
            f"residuals within {ratio:.2g} and eigenvalues within {deviation:.2g} "
            "of the largest eigenvalue"
        )

    def save(self, folder: Path) -> None:
        scipy.sparse.save_npz(folder / "matrix.npz", self.matrix, compressed=False)
        np.save(folder / "eigenvalues.npy", self.eigenvalues)

    @staticmethod
    def load(folder: Path) -> "Eigenproblem":
        matrix = scipy.sparse.load_npz(folder / "matrix.npz")
        return Eigenproblem(matrix, np.load(folder / "eigenvalues.npy"))
