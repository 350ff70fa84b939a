"""These stages turn cues into contour maps."""

from collections.abc import Sequence

from . import _native
from ._arrays import Array, place_of
from ._engines import Backend, call_stage


def weigh_cues(cues: Array, weights: Sequence[float], *, backend: Backend = "auto") -> Array:
    """Returns the weighted sum (8×H×W) of 1 to 32 `cues` (N×8×H×W), such as mPb."""
    place = place_of(cues, "cues")
    cues = place.floats(cues, "cues", f"{len(weights)}×8×H×W")
    result = place.empty(cues.shape[1:])
    call_stage(place, backend, _native.weigh_cues, cues, [float(w) for w in weights], result)
    return result


def add_cue(cue: Array, weight: float, total: Array, *, backend: Backend = "auto") -> Array:
    """Returns `total` + `weight` × `cue`, all 8×H×W. Adding sPb to gPb's local part gives gPb."""
    place = place_of(cue, "cue")
    cue = place.floats(cue, "cue", "8×H×W")
    result = place.copy(place.floats(total, "total", "8×H×W"))
    call_stage(place, backend, _native.add_cue, cue, weight, result)
    return result


def max_over_orientations(oriented: Array, *, backend: Backend = "auto") -> Array:
    """Returns each pixel's maximum over the planes of `oriented` (8×H×W)."""
    place = place_of(oriented, "oriented")
    oriented = place.floats(oriented, "oriented", "8×H×W")
    result = place.empty(oriented.shape[1:])
    call_stage(place, backend, _native.max_over_orientations, oriented, result)
    return result


def suppress_nonmaxima(mpb: Array, *, backend: Backend = "auto") -> Array:
    """Returns thinned mPb, H×W: min(1, 1.2 v) where the strongest v peaks across its boundary."""
    place = place_of(mpb, "mpb")
    mpb = place.floats(mpb, "mpb", "8×H×W")
    result = place.empty(mpb.shape[1:])
    call_stage(place, backend, _native.suppress_nonmaxima, mpb, result)
    return result


def orient_edges(edges: Array, *, backend: Backend = "auto") -> tuple[Array, Array]:
    """Returns another detector's thick `edges` (H×W) by orientation (8×H×W), and thinned (H×W)."""
    place = place_of(edges, "edges")
    edges = place.unit_floats(edges, "edges", "H×W")
    oriented, ridges = place.empty([8, *edges.shape]), place.empty(edges.shape)
    call_stage(place, backend, _native.orient_edges, edges, oriented, ridges)
    return oriented, ridges


def keep_on_contours(map: Array, thinned_mpb: Array, *, backend: Backend = "auto") -> Array:
    """Returns `map` where `thinned_mpb` exceeds 0.05, and 0 elsewhere. Both are H×W."""
    place = place_of(map, "map")
    map = place.floats(map, "map", "H×W")
    thinned_mpb = place.floats(thinned_mpb, "thinned_mpb", "H×W")
    result = place.empty(map.shape)
    call_stage(place, backend, _native.keep_on_contours, map, thinned_mpb, result)
    return result


def thin_to_skeleton(map: Array, *, backend: Backend = "auto") -> Array:
    """Returns `map` (H×W) on the skeleton of its non-zero pixels, and 0 elsewhere."""
    place = place_of(map, "map")
    map = place.floats(map, "map", "H×W")
    result = place.empty(map.shape)
    call_stage(place, backend, _native.thin_to_skeleton, map, result)
    return result
