"""These stages build affinity graphs, find their smallest eigenpairs, and compute sPb."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import FLOATS, INTEGERS, Array, Place, is_array, place_of
from ._engines import Backend, call_stage


@dataclass(frozen=True)
class StencilGraph:
    """A `StencilGraph` is an undirected graph on a grid of pixels."""

    offsets: Sequence[tuple[int, int]]
    """The list has one (dy, dx) of each pair of opposite offsets, each at most 5 pixels long."""
    weights: Array
    """The weights are offset×H×W, and each links a pixel to the one at that offset from it."""
    self_weight: float = 0


@dataclass(frozen=True, kw_only=True)
class EigenResult:
    """An `EigenResult` holds the eigenpairs that `smallest_eigenpairs` found."""

    eigenvalues: NDArray[np.float64]
    """The eigenvalues are in ascending order."""
    vectors: Array
    """The vectors are D-orthonormal. They are K×H×W for a `StencilGraph`, and otherwise K×N."""
    residuals: NDArray[np.float64]
    iterations: int
    converged: bool


def _csr_parts(matrix: Any) -> tuple[Place, list[Array]]:
    if hasattr(matrix, "tocsr"):
        # Some of SciPy's formats hold no array of values.
        values = getattr(matrix, "data", None)
        with (place_of(values, "graph") if is_array(values) else Place()).current():
            matrix = matrix.tocsr()
            if not matrix.has_canonical_format:
                matrix = matrix.copy()
                matrix.sum_duplicates()
        starts, columns, weights = matrix.indptr, matrix.indices, matrix.data
    elif hasattr(matrix, "to_sparse_csr"):
        matrix = matrix.detach().to_sparse_csr()
        starts, columns, weights = matrix.crow_indices(), matrix.col_indices(), matrix.values()
    else:
        raise ValueError(
            "graph must be a StencilGraph or a sparse matrix of SciPy, CuPy or PyTorch, "
            f"but is a {type(matrix).__name__}"
        )
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"graph must be N×N, but has the shape {tuple(matrix.shape)}")
    place = place_of(weights, "graph")
    place.check_type(weights, "graph", ("bool", *INTEGERS, *FLOATS))
    indices = [place.narrow(part, "the graph's indices", "int32") for part in (starts, columns)]
    return place, [*indices, place.convert(weights, "float32")]


def smallest_eigenpairs(
    graph: StencilGraph | Any,
    count: int,
    *,
    tolerance: float = _native.defaults["eigen_tolerance"],
    max_iterations: int = _native.defaults["eigen_iterations"],
    seed: int = 0,
    backend: Backend = "auto",
) -> EigenResult:
    """Solves (D - W) v = λ D v for the 1 to 256 smallest λ, where D holds W's row sums.

    `graph` is a `StencilGraph`, or W as a symmetric sparse matrix of SciPy, CuPy or PyTorch. A node
    without any weight counts as linked to itself. A pair has converged when its residual is at most
    `tolerance` times the largest wanted eigenvalue, or 1e-6; otherwise there is a warning.
    Eigenvalues that are too small for that are checked, and if need be found, in float64.

    Weights become float32, so an outlier whose weights are all below 1e-38 becomes disconnected.
    """
    if not 1 <= count <= 256 or seed < 0:
        raise ValueError("count must be from 1 to 256, and seed must not be negative")
    if isinstance(graph, StencilGraph):
        place = place_of(graph.weights, "weights")
        weights = place.floats(graph.weights, "weights", f"{len(graph.offsets)}×H×W")
        function, parts = (
            _native.stencil_eigenpairs,
            [[tuple(offset) for offset in graph.offsets], weights, graph.self_weight],
        )
        vectors = place.empty([count, *weights.shape[1:]])
    else:
        function, (place, parts) = _native.csr_eigenpairs, _csr_parts(graph)
        vectors = place.empty([count, graph.shape[0]])
    values, residuals, iterations, converged = call_stage(
        place, backend, function, *parts, vectors, tolerance, max_iterations, seed
    )
    if not converged:
        warnings.warn(
            "the eigensolver did not reach the tolerance; these are its best pairs",
            RuntimeWarning,
            stacklevel=2,
        )
    return EigenResult(
        eigenvalues=np.array(values),
        vectors=vectors,
        residuals=np.array(residuals),
        iterations=iterations,
        converged=converged,
    )


def intervening_contour(thinned_mpb: Array, *, backend: Backend = "auto") -> StencilGraph:
    """Links each pixel to those within 5, the more weakly the stronger the contour between them."""
    place = place_of(thinned_mpb, "thinned_mpb")
    thinned_mpb = place.floats(thinned_mpb, "thinned_mpb", "H×W")
    weights = place.empty([40, *thinned_mpb.shape])
    offsets, self_weight = call_stage(
        place, backend, _native.intervening_contour, thinned_mpb, weights
    )
    return StencilGraph(offsets, weights, self_weight)


def rescale_eigenvectors(vectors: Array, *, backend: Backend = "auto") -> Array:
    """Stretches each plane of `vectors` (K×H×W) to [0, 1], in a copy. A constant one becomes 0."""
    place = place_of(vectors, "vectors")
    result = place.copy(place.floats(vectors, "vectors", "K×H×W"))
    call_stage(place, backend, _native.rescale_eigenvectors, result)
    return result


def spectral_pb(
    vectors: Array, eigenvalues: Sequence[float] | NDArray[np.float64], *, backend: Backend = "auto"
) -> Array:
    """Returns sPb (8×H×W) from the rescaled non-constant `vectors` and their eigenvalues."""
    place = place_of(vectors, "vectors")
    vectors = place.floats(vectors, "vectors", f"{len(eigenvalues)}×H×W")
    spb = place.empty([8, *vectors.shape[1:]])
    call_stage(
        place, backend, _native.spectral_pb, vectors, [float(value) for value in eigenvalues], spb
    )
    return spb
