"""This section compares our k-means with its peers, on the same filter responses and start."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from .bench import Bench, ProgramError
from .clustering import CENTRES, ITERATIONS, Clustering
from .contest import Peer, lead_over_best, run_peer
from .table import Row

PEERS = [
    Peer("A PyTorch Lloyd loop", "torch", "torch_lloyd"),
    Peer("OpenCV's `kmeans`", "cv2", "opencv_kmeans"),
]


def time_ours(bench: Bench, folder: Path) -> Row:
    """Times our k-means, and leaves the problem in `folder` for the peers."""
    [image] = bench.spread_images(1)
    ours = bench.measure(
        *("kmeans", "--backend", bench.backend, "--image", image, "--folder", folder),
        *("--centres", CENTRES, "--iterations", ITERATIONS, "--repeats", 9),
    )
    if ours["iterations"] != ITERATIONS:
        raise ProgramError(f"k-means ended after {ours['iterations']} of {ITERATIONS} iterations")
    problem = Clustering.load(folder)
    points, dimensions = problem.points.shape
    return Row(
        f"Our k-means, {points:,}×{dimensions}, {CENTRES} centres, {ITERATIONS} iterations",
        "ms",
        median(ours["times_ms"]),
        notes=f"{bench.backend}, {image.name}; energy {problem.our_energy:.6g}",
        details={"times_ms": ours["times_ms"], "energy": problem.our_energy},
    )


def beside_peers(bench: Bench) -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        ours = time_ours(bench, Path(scratch))
        yield ours
        peers = []
        for peer in PEERS:
            peers.append(run_peer(bench, peer, Path(scratch)))
            yield peers[-1]
    target = None if bench.why_no_gpu else 6
    yield lead_over_best("Our k-means against the best peer", ours, peers, target)
