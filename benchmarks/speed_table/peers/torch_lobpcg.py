"""This peer runs PyTorch's LOBPCG unpreconditioned, since the matrix is already Jacobi-scaled."""

from typing import Any

import torch

from ..eigenproblem import PAIRS, Eigenproblem
from .trial import Attempt, Trial, until_one_works

# Spare vectors speed up the last wanted ones.
BLOCK = 24


def main() -> None:
    trial = Trial.from_arguments()
    problem = Eigenproblem.load(trial.folder)
    host = problem.matrix
    torch.manual_seed(0)

    def attempt(precision: Any) -> Attempt:
        matrix = torch.sparse_csr_tensor(
            torch.from_numpy(host.indptr).to(trial.device),
            torch.from_numpy(host.indices).to(trial.device),
            torch.from_numpy(host.data).to(trial.device, precision),
            size=host.shape,
        )
        start = torch.randn(host.shape[0], BLOCK, dtype=precision).to(trial.device)
        # PyTorch bounds each residual by `tol` times (this estimate of the norm + the eigenvalue).
        norm = float(torch.norm(matrix @ start) / torch.norm(start))
        tolerance = problem.residual_bound / (norm + 1)

        def solve(iterations: int) -> Any:
            _, vectors = torch.lobpcg(
                matrix,
                k=PAIRS,
                X=start.clone(),
                niter=iterations,
                tol=tolerance,
                largest=True,
                tracker=lambda _: trial.check_time(),
            )
            if trial.device == "cuda":
                torch.cuda.synchronize()
            return vectors

        return trial.attempt(
            f"{trial.device}, {str(precision).removeprefix('torch.')}, {BLOCK} vectors",
            lambda: solve(1_000_000),
            lambda vectors: problem.judge(vectors.cpu().numpy()),
            warm_up=lambda: solve(3),
        )

    trial.report(until_one_works(map(attempt, (torch.float32, torch.float64))))


if __name__ == "__main__":
    main()
