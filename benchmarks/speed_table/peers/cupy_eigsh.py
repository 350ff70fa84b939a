"""This peer runs CuPy's thick-restart Lanczos."""

from typing import Any

import cupy
import numpy as np
from cupyx.scipy.sparse import csr_matrix
from cupyx.scipy.sparse.linalg import eigsh

from ..eigenproblem import PAIRS, Eigenproblem
from .trial import Attempt, Trial, until_one_works

LANCZOS_VECTORS = (49, 80)
# CuPy bounds the norm of all residuals together and we only each one, so it first gets more room.
FRACTIONS_OF_THE_BOUND = (3, 1.5, 1, 0.5)
# CuPy cannot be stopped by the clock, so this bounds a run that stalls.
MAX_PRODUCTS = 20_000


def main() -> None:
    trial = Trial.from_arguments()
    problem = Eigenproblem.load(trial.folder)
    host = problem.matrix
    parts = (host.data.astype(np.float32), host.indices, host.indptr)
    matrix = csr_matrix(tuple(cupy.asarray(part) for part in parts), shape=host.shape)
    start = cupy.asarray(np.random.default_rng(0).standard_normal(host.shape[0], dtype=np.float32))

    def solve(basis: int, fraction: float, products: int) -> Any:
        tolerance = fraction * problem.residual_bound
        # `eigsh` overwrites its start vector.
        _, vectors = eigsh(
            matrix, PAIRS, which="LA", v0=start.copy(), ncv=basis, maxiter=products, tol=tolerance
        )
        cupy.cuda.Device().synchronize()
        return vectors

    def attempt(basis: int, fraction: float) -> Attempt:
        return trial.attempt(
            f"cuda, float32, {basis} Lanczos vectors, tol {fraction:g} of our bound",
            lambda: solve(basis, fraction, MAX_PRODUCTS),
            lambda vectors: problem.judge(cupy.asnumpy(vectors)),
            warm_up=lambda: solve(basis, fraction, 2 * basis),
        )

    attempts = []
    for basis in LANCZOS_VECTORS:
        attempts += until_one_works(attempt(basis, fraction) for fraction in FRACTIONS_OF_THE_BOUND)
    trial.report(attempts)


if __name__ == "__main__":
    main()
