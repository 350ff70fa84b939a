from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

version: str

class Options:
    def __init__(
        self,
        name: str,
        json: bytes,
        textons: int | None,
        eigenvectors: int | None,
        tolerance: float,
        pixels: int,
        window: int,
        scale: float,
    ) -> None: ...
    @property
    def eigenvectors(self) -> int: ...

class Engine:
    def __init__(
        self, options: Options, backend: str, device: int | None, threads: int, memory: int
    ) -> None: ...
    @property
    def card(self) -> int | None: ...
    @property
    def name(self) -> str: ...
    @property
    def fallback_reason(self) -> str: ...

class Hierarchy:
    def restore(
        self, leaves: NDArray[np.int32], parents: list[int], heights: list[float], /
    ) -> None: ...
    def leaves(self) -> NDArray[np.int32]: ...
    def parents(self) -> list[int]: ...
    def heights(self) -> list[float]: ...
    def linkage(self) -> list[list[float]]: ...
    def draw(self, ucm: NDArray[np.float32], /) -> None: ...
    def cut(
        self, labels: NDArray[np.int32], threshold: float, regions: int, min_area: int, /
    ) -> None: ...
    def spread(self, seeds: NDArray[np.int32], labels: NDArray[np.int32], /) -> None: ...

# Each of these takes an engine, a stream, and then its C++ function's arguments.
_Stage = Callable[..., Any]
add_cue: _Stage
build_hierarchy: _Stage
csr_eigenpairs: _Stage
detect_bytes: _Stage
detect_edges: _Stage
detect_floats: _Stage
filter_responses: _Stage
find_textons: _Stage
fit_parabolas: _Stage
half_disc_gradients: _Stage
intervening_contour: _Stage
kmeans: _Stage
local_cues: _Stage
keep_on_contours: _Stage
max_over_orientations: _Stage
orient_edges: _Stage
quantise: _Stage
rescale_eigenvectors: _Stage
spectral_pb: _Stage
stencil_eigenpairs: _Stage
suppress_nonmaxima: _Stage
thin_to_skeleton: _Stage
to_gray: _Stage
to_lab: _Stage
weigh_cues: _Stage
