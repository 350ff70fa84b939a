"""This section gives each k-means plain data, and reports its quality with its time."""

import importlib.util
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

import damascene

from .bench import Bench
from .clustering import Labels
from .table import Row

ITERATIONS = 100
Points = NDArray[np.float32]


@dataclass(frozen=True)
class Blobs:
    """Gaussian blobs with a deviation of 1, whose middles have a deviation of `spread`."""

    count: int
    dimensions: int
    clusters: int
    spread: float
    seeds: int
    peers_starts: tuple[int, ...]

    def draw(self) -> tuple[Points, Labels]:
        random = np.random.default_rng(0)
        middles = random.normal(0, self.spread, (self.clusters, self.dimensions))
        truth = random.integers(self.clusters, size=self.count)
        noise = random.standard_normal((self.count, self.dimensions), np.float32)
        return middles.astype(np.float32)[truth] + noise, truth


PROBLEMS = [Blobs(20_000, 32, 20, 2, 10, (1, 10)), Blobs(1_000_000, 128, 256, 1, 1, (1,))]

# Takes the points, the number of clusters, of starts, and a seed. Returns labels and the inertia.
Method = Callable[[Any, int, int, int], tuple[Any, float]]


def by_scikit_learn(points: Points, clusters: int, starts: int, seed: int) -> tuple[Labels, float]:
    from sklearn.cluster import KMeans

    found = KMeans(clusters, n_init=starts, max_iter=ITERATIONS, random_state=seed).fit(points)
    return found.labels_, found.inertia_


def by_opencv(points: Points, clusters: int, starts: int, seed: int) -> tuple[Labels, float]:
    import cv2

    cv2.setRNGSeed(seed + 1)
    criteria = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, ITERATIONS, 1e-4)
    labels = np.empty((len(points), 1), np.int32)
    inertia, _, _ = cv2.kmeans(points, clusters, labels, criteria, starts, cv2.KMEANS_PP_CENTERS)
    return labels.ravel(), inertia


def by_pytorch(points: Any, clusters: int, starts: int, seed: int) -> tuple[Any, float]:
    """Seeds as scikit-learn does, and asks the device for convergence in each iteration."""
    import torch

    torch.manual_seed(seed)
    norms, runs = points.square().sum(1), []
    for _ in range(starts):
        chosen, nearest = [], torch.full_like(norms, 1e30)
        for _ in range(clusters):
            drawn = torch.multinomial(nearest, 2 + int(np.log(clusters)), replacement=True)
            distances = torch.addmm(norms[drawn, None] + norms, points[drawn], points.T, alpha=-2)
            trials = distances.clamp_(min=0).minimum(nearest)
            best = trials.sum(1, dtype=torch.double).argmin()[None]
            chosen.append(drawn[best])
            nearest = trials[best][0]
        centres, labels = points[torch.cat(chosen)], torch.zeros_like(norms, dtype=torch.long)
        for _ in range(ITERATIONS):
            before = labels
            labels = torch.addmm(centres.square().sum(1), points, centres.T, alpha=-2).argmin(1)
            sizes = labels.bincount(minlength=clusters)[:, None]
            sums = torch.zeros_like(centres).index_add_(0, labels, points)
            centres = torch.where(sizes > 0, sums / sizes, centres)
            if torch.equal(labels, before):
                break
        runs.append((labels, float((points - centres[labels]).square().sum())))
    return min(runs, key=lambda run: run[1])


def blobs_found(truth: Labels, labels: Labels, clusters: int) -> int:
    """Counts the blobs that agree with one cluster in nine tenths of their union."""
    shared = np.bincount(truth * clusters + labels, minlength=clusters**2).reshape(clusters, -1)
    unions = shared.sum(0) + shared.sum(1, keepdims=True) - shared
    return int((shared >= 0.9 * unions).sum())


def rows_for(problem: Blobs, bench: Bench) -> Iterator[Row]:
    points, truth = problem.draw()
    title = f"{problem.count:,}×{problem.dimensions} in {problem.clusters} blobs"

    def row(name: str, method: Method, given: Any, starts: int) -> Row:
        method(given[: 20 * problem.clusters], problem.clusters, 1, 0)
        times, inertias, found = [], [], []
        for seed in range(problem.seeds):
            start = time.perf_counter()
            labels, inertia = method(given, problem.clusters, starts, seed)
            times.append(1000 * (time.perf_counter() - start))
            inertias.append(inertia / problem.count)
            on_host = labels if isinstance(labels, np.ndarray) else labels.cpu().numpy()
            found.append(blobs_found(truth, on_host, problem.clusters))
        notes = (
            f"all blobs for {found.count(problem.clusters)} of {problem.seeds} seeds, "
            f"at least {min(found)}; mean inertia {np.mean(inertias):.3f} a point"
        )
        return Row(f"{title}: {name}, starts={starts}", "ms", median(times), notes=notes)

    def ours(backend: Any) -> Method:
        def method(given: Any, clusters: int, starts: int, seed: int) -> tuple[Any, float]:
            result = damascene.kmeans(given, clusters, starts=starts, seed=seed, backend=backend)
            return result.labels, result.inertia

        return method

    default_starts = (damascene.kmeans.__kwdefaults__ or {})["starts"]
    if not bench.why_no_gpu:
        import torch

        tensor = torch.from_numpy(points).cuda()
        for starts in (1, default_starts):
            yield row("ours on the GPU", ours("cuda"), tensor, starts)
        for starts in problem.peers_starts:
            yield row("a PyTorch loop on the GPU", by_pytorch, tensor, starts)
    for starts in (1, default_starts):
        yield row("ours on the CPU", ours("cpu"), points, starts)
    for name, library, method in (
        ("scikit-learn", "sklearn", by_scikit_learn),
        ("OpenCV", "cv2", by_opencv),
    ):
        if importlib.util.find_spec(library) is None:
            yield Row(f"{title}: {name}", status=f"skipped: {library} is not installed")
            continue
        for starts in problem.peers_starts:
            yield row(name, method, points, starts)


def beside_peers(bench: Bench) -> Iterator[Row]:
    for problem in PROBLEMS:
        yield from rows_for(problem, bench)
