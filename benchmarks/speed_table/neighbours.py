"""This section compares our eigensolver with its peers, on graphs of nearest neighbours."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import scipy.sparse
from scipy.spatial import KDTree

import damascene

from .bench import Bench
from .contest import Peer, lead_over_best, run_peer
from .eigenproblem import PAIRS, TOLERANCE, Eigenproblem, accuracy_of
from .table import Row

POINTS = 100_000
NEIGHBOURS = 10
LANCZOS = [
    Peer("CuPy's `eigsh`", "cupy", "cupy_eigsh", needs_gpu=True),
    Peer("SciPy's `eigsh`", "scipy", "scipy_eigsh"),
]
# The keys are dimensions. Only a sheet of points has factors that are sparse.
PEERS = {2: [*LANCZOS, Peer("SciPy's `eigsh` with `sigma`", "scipy", "scipy_shifted")], 8: LANCZOS}


def graph_of(dimensions: int) -> Any:
    points = np.random.default_rng(0).random((POINTS, dimensions))
    columns = KDTree(points).query(points, NEIGHBOURS + 1, workers=-1)[1][:, 1:].ravel()
    starts = NEIGHBOURS * np.arange(POINTS + 1)
    links = scipy.sparse.csr_matrix(
        (np.ones(len(columns), np.float32), columns, starts), (POINTS, POINTS)
    )
    return (links + links.T).sorted_indices()


def time_ours(bench: Bench, dimensions: int, folder: Path) -> Row:
    """Times our eigensolver, and leaves the problem in `folder` for the peers."""
    graph = given = graph_of(dimensions)
    if not bench.why_no_gpu:
        from cupyx.scipy.sparse import csr_matrix

        given = csr_matrix(graph)
    roots = np.sqrt(np.asarray(graph.sum(1, dtype=np.float64)).ravel())
    matrix = (scipy.sparse.diags(1 / roots) @ graph @ scipy.sparse.diags(1 / roots)).tocsr()

    def normalised(vectors: Any) -> Any:
        return ((vectors if isinstance(vectors, np.ndarray) else vectors.get()) * roots).T

    tight = damascene.smallest_eigenpairs(given, PAIRS, tolerance=TOLERANCE / 20)
    problem = Eigenproblem(matrix, accuracy_of(matrix, normalised(tight.vectors)).eigenvalues)
    problem.save(folder)
    times = []
    for _ in range(5):
        start = time.perf_counter()
        result = damascene.smallest_eigenpairs(given, PAIRS, tolerance=TOLERANCE)
        times.append(1000 * (time.perf_counter() - start))
    is_enough, accuracy = problem.judge(normalised(result.vectors))
    return Row(
        f"Our eigensolver, {PAIRS} pairs of {POINTS:,} points in {dimensions} dimensions",
        "ms",
        median(times) if is_enough else None,
        status="" if is_enough else "failed: not accurate enough",
        notes=f"{bench.backend}, {result.iterations} iterations; {accuracy}",
    )


def beside_peers(bench: Bench) -> Iterator[Row]:
    for dimensions, peers in PEERS.items():
        with TemporaryDirectory() as scratch:
            ours = time_ours(bench, dimensions, Path(scratch))
            yield ours
            rows = []
            for peer in peers:
                rows.append(run_peer(bench, peer, Path(scratch)))
                yield rows[-1]
        yield lead_over_best("Our eigensolver against the best peer", ours, rows, None)
