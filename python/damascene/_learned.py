"""This module runs the learned cue as a single stage."""

from . import _native
from ._arrays import Array
from ._engines import Backend, call_stage
from ._images import stage_input
from ._models import ModelLike, native_model


def learned_pb(image: Array, model: ModelLike, *, backend: Backend = "auto") -> tuple[Array, Array]:
    """Runs a learned model's local network, which takes the place of gPb's mPb.

    It returns the probability of a boundary at every pixel, and the same after non-maximum
    suppression, which is the detector's "local" map. Both are H×W.
    """
    place, image = stage_input(image, model)
    pb, ridges = place.empty(image.shape[:2]), place.empty(image.shape[:2])
    call_stage(place, backend, _native.learned_pb, native_model(model), image, pb, ridges)
    return pb, ridges
