"""This peer runs ARPACK on the inverse of the Laplacian, which SuperLU factors."""

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import eigsh

from ..eigenproblem import PAIRS, Eigenproblem
from .trial import Trial


def main() -> None:
    trial = Trial.from_arguments()
    problem = Eigenproblem.load(trial.folder)
    nodes = problem.matrix.shape[0]
    laplacian = (scipy.sparse.identity(nodes) - problem.matrix).tocsc()
    start = np.random.default_rng(0).standard_normal(nodes)
    attempt = trial.attempt(
        "cpu, float64",
        lambda: eigsh(laplacian, PAIRS, sigma=-1e-6, v0=start.copy(), tol=1e-3)[1],
        problem.judge,
    )
    trial.report([attempt])


if __name__ == "__main__":
    main()
