"""k-means clusters the rows of any matrix."""

from dataclasses import dataclass

from . import _native
from ._arrays import FLOATS, INTEGERS, Array, place_of
from ._engines import Backend, call_stage


@dataclass(frozen=True, kw_only=True)
class KMeansResult:
    """A `KMeansResult` holds the clustering that `kmeans` found."""

    centres: Array
    """The centres are K×D float32."""
    labels: Array
    """The labels give each point's cluster as int32."""
    iterations: int
    converged: bool
    """The run has converged if its last iteration changed no label."""
    inertia: float
    """The inertia is the sum of the points' squared distances to their centres."""


def kmeans(
    points: Array,
    clusters: int,
    *,
    start: Array | None = None,
    starts: int = _native.defaults["kmeans_starts"],
    max_iterations: int = _native.defaults["kmeans_iterations"],
    seed: int = 0,
    backend: Backend = "auto",
) -> KMeansResult:
    """Clusters `points` (N×D) by Lloyd's algorithm in float32.

    It runs `starts` times from seeds of greedy k-means++, and keeps the least inertia. Given the
    centres `start`, it runs once from those. With fewer distinct points than clusters, the spare
    clusters get no point.
    """
    place = place_of(points, "points")
    place.check(points, "points", "N×D", INTEGERS + FLOATS)
    if clusters < 1 or seed < 0:
        raise ValueError("clusters must be 1 or more, and seed must not be negative")
    centres = place.empty([clusters, points.shape[1]])
    if start is not None:
        place.check(start, "start", f"{clusters}×{points.shape[1]}", INTEGERS + FLOATS)
        with place.current():
            centres[...] = place.convert(start, "float32")
    labels = place.empty(points.shape[:1], "int32")
    arguments = (
        place.convert(points, "float32"),
        centres,
        labels,
        max_iterations,
        seed,
        start is not None,
        starts,
    )
    iterations, converged, inertia = call_stage(place, backend, _native.kmeans, *arguments)
    return KMeansResult(
        centres=centres, labels=labels, iterations=iterations, converged=converged, inertia=inertia
    )


def assign_clusters(points: Array, centres: Array, *, backend: Backend = "auto") -> Array:
    """Returns, as int32, the nearest of `centres` (K×D) for each of `points` (N×D)."""
    place = place_of(points, "points")
    place.check(points, "points", "N×D", INTEGERS + FLOATS)
    place.check(centres, "centres", f"K×{points.shape[1]}", INTEGERS + FLOATS)
    labels = place.empty(points.shape[:1], "int32")
    floats = (place.convert(array, "float32") for array in (points, centres))
    call_stage(place, backend, _native.assign_clusters, *floats, labels)
    return labels
