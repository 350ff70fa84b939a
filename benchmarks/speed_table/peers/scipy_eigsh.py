"""This peer runs ARPACK through SciPy."""

from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from ..eigenproblem import PAIRS, Eigenproblem
from .trial import Attempt, Trial, until_one_works

LANCZOS_VECTORS = 60


def main() -> None:
    trial = Trial.from_arguments()
    problem = Eigenproblem.load(trial.folder)

    def attempt(precision: str) -> Attempt:
        matrix = problem.matrix.astype(precision)
        start = np.random.default_rng(0).standard_normal(matrix.shape[0]).astype(precision)

        def multiply(vector: Any) -> Any:
            trial.check_time()
            return matrix @ vector

        operator = LinearOperator(matrix.shape, multiply, dtype=precision)
        # ARPACK bounds each residual by `tol` times its eigenvalue, which here is nearly 1.
        options = {"which": "LA", "ncv": LANCZOS_VECTORS, "tol": problem.residual_bound}
        return trial.attempt(
            f"cpu, {precision}, {LANCZOS_VECTORS} Lanczos vectors",
            lambda: eigsh(operator, PAIRS, v0=start.copy(), **options)[1],
            problem.judge,
        )

    trial.report(until_one_works(map(attempt, ("float32", "float64"))))


if __name__ == "__main__":
    main()
