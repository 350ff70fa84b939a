"""This section compares our eigensolver with its peers, on one image's graph."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from .bench import Bench
from .contest import Peer, lead_over_best, run_peer
from .eigenproblem import PAIRS, TOLERANCE, Eigenproblem, Floats, accuracy_of, normalised_matrix
from .table import Row

PEERS = [
    Peer("CuPy's `eigsh`", "cupy", "cupy_eigsh", needs_gpu=True),
    Peer("`torch.lobpcg`", "torch", "torch_lobpcg"),
    Peer("SciPy's `eigsh`", "scipy", "scipy_eigsh"),
]


def time_ours(bench: Bench, folder: Path) -> Row:
    """Times our eigensolver, and leaves the problem in `folder` for the peers."""
    [image] = bench.spread_images(1)
    ours = bench.measure(
        *("eigensolver", "--backend", bench.backend, "--image", image, "--folder", folder),
        *("--pairs", PAIRS, "--tolerance", TOLERANCE, "--repeats", 1 if bench.why_no_gpu else 9),
    )
    weights = np.fromfile(folder / "weights", np.float32).reshape(-1, ours["height"], ours["width"])
    matrix, root_degrees = normalised_matrix(weights, ours["offsets"], ours["self_weight"])

    def vectors_in(file: str) -> Floats:
        vectors = np.fromfile(folder / file, np.float32).reshape(PAIRS, -1)
        return (vectors * root_degrees).T

    tight = accuracy_of(matrix, vectors_in("tight_vectors"))
    tight_ratio = tight.largest_residual / tight.eigenvalues[-1]
    problem = Eigenproblem(matrix, tight.eigenvalues)
    problem.save(folder)
    is_enough, accuracy = problem.judge(vectors_in("vectors"))
    return Row(
        f"Our eigensolver, {PAIRS} pairs of {image.name}",
        "ms",
        median(ours["times_ms"]) if is_enough else None,
        status="" if is_enough else "failed: not accurate enough",
        notes=f"{bench.backend}, {ours['iterations']} iterations; {accuracy}; "
        f"the true eigenvalues are from a run to {tight_ratio:.2g}",
        details={"times_ms": ours["times_ms"], "true_eigenvalues": tight.eigenvalues.tolist()},
    )


def beside_peers(bench: Bench) -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        ours = time_ours(bench, Path(scratch))
        yield ours
        peers = []
        for peer in PEERS:
            peers.append(run_peer(bench, peer, Path(scratch)))
            yield peers[-1]
    target = None if bench.why_no_gpu else 10
    yield lead_over_best("Our eigensolver against the best peer", ours, peers, target)
