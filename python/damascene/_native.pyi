from collections.abc import Callable
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

version: str
defaults: dict[str, Any]
model_names: list[str]
fourth_channel_hides_all: str
mask_leaves_nothing_out: str
unit_tolerance: float

_Range = tuple[float, float, bool] | None
_Flags = NDArray[np.uint8] | None
_Reader = Callable[[list[tuple[slice, slice]]], list[Any]]

class Description:
    transfer_curve: list[float]
    def with_range(self, range: _Range) -> Description: ...

def read_model_file(path: str, /) -> bytes: ...
def write_file(path: str, content: bytes, /) -> None: ...

class Model:
    def __init__(self, name: str, file: bytes, /) -> None: ...
    @property
    def threshold(self) -> float | None: ...
    @property
    def bands(self) -> list[int]: ...
    def file(self) -> bytes: ...
    def save(self, path: str | PathLike[str], /) -> None: ...

class Options:
    def __init__(
        self,
        name: str,
        file: bytes,
        textons: int | None,
        eigenvectors: int | None,
        tolerance: float,
        pixels: int,
        window: int,
        scale: float,
        size: int = 0,
        precision: str = "auto",
    ) -> None: ...
    @property
    def model(self) -> Model: ...
    @property
    def halo(self) -> tuple[int, int] | None: ...
    @property
    def threshold(self) -> float | None: ...
    @property
    def channels(self) -> int: ...
    def layout(self, name: str, /) -> tuple[tuple[int, ...], str]: ...

class Pending:
    @property
    def is_queued(self) -> bool: ...
    @property
    def is_captured(self) -> bool: ...

class Engine:
    def __init__(
        self, options: Options | None, backend: str, device: int | None, threads: int, memory: int
    ) -> None: ...
    @property
    def gpu(self) -> int | None: ...
    @property
    def name(self) -> str: ...
    @property
    def fallback_reason(self) -> str: ...

class Pool:
    def __init__(
        self,
        options: Options,
        backend: str,
        devices: list[int] | None,
        threads: int,
        memory: int,
        detectors: int,
    ) -> None: ...
    @property
    def concurrency(self) -> int: ...
    @property
    def fallback_reason(self) -> str: ...
    def detect(
        self, input: NDArray[Any], description: Description, mask: _Flags, outputs: dict[str, Any]
    ) -> list[str]: ...

class TrainingSet:
    @property
    def truth(self) -> str: ...
    @property
    def truth_read_as(self) -> str: ...

class Trainer:
    def __init__(
        self,
        set: TrainingSet,
        from_model: Model | None,
        steps: int | None,
        seed: int,
        hold_out: float,
        keep_colours: bool | None,
        progress: Callable[[str, int, int, float | None], object] | None,
        backend: str,
        device: int | None,
        threads: int,
        memory: int,
    ) -> None: ...
    @property
    def held_out_count(self) -> int: ...
    @property
    def warnings(self) -> list[str]: ...
    @property
    def gain_is_uncertain(self) -> bool: ...
    def train(self, should_stop: Callable[[], bool], /) -> Model: ...
    def score(self, model: Model, /) -> tuple[dict[str, Any], ...]: ...

class Hierarchy:
    def restore(
        self,
        leaves: NDArray[np.int32],
        parents: list[int],
        heights: list[float],
        with_ground: Hierarchy | None,
        /,
    ) -> None: ...
    def with_ground(self) -> Hierarchy | None: ...
    def leaves(self) -> NDArray[np.int32]: ...
    def parents(self) -> list[int]: ...
    def heights(self) -> list[float]: ...
    def linkage(self) -> list[list[float]]: ...
    def cut(
        self,
        labels: NDArray[np.int32],
        threshold: float | None,
        regions: int,
        min_area: int,
        models_threshold: float | None,
        /,
    ) -> None: ...
    def spread(self, seeds: NDArray[np.int32], labels: NDArray[np.int32], /) -> None: ...

class Prompt:
    def __init__(
        self, box: list[int], inside: list[list[int]], outside: list[list[int]], /
    ) -> None: ...

def select_object(tree: Hierarchy, prompt: Prompt, mask: NDArray[np.uint8], /) -> None: ...
def describe_prompt(
    tree: Hierarchy, prompt: Prompt, weights: NDArray[np.float64], /
) -> tuple[list[int], NDArray[np.float32]]: ...
def select_with(
    tree: Hierarchy, prompt: Prompt, weights: NDArray[np.float64], mask: NDArray[np.uint8], /
) -> None: ...
def check_backend(name: str, /) -> None: ...
def curve_of_gamma(gamma: float, /) -> list[float]: ...
def see(
    model: Model, samples: NDArray[Any], description: Description, mask: _Flags
) -> tuple[NDArray[np.float32], _Flags, _Flags]: ...
def judge_alpha(size: tuple[int, int], reader: _Reader, /) -> tuple[bool, bool, bool]: ...
def snapshot(
    pixels: NDArray[Any], description: Description, /
) -> tuple[NDArray[Any], Description] | None: ...
def survey(
    options: Options,
    size: tuple[int, int],
    like: NDArray[Any],
    alpha: int,
    nodata: float | None,
    range: _Range,
    is_georeferenced: bool,
    reader: _Reader,
) -> tuple[Any, int]: ...
def prepare_chunk(
    options: Options, state: Any, samples: NDArray[Any], mask: _Flags
) -> tuple[NDArray[Any], Description]: ...
def measure_regions(labels: NDArray[np.int32], image: NDArray[np.float32] | None) -> list[Any]: ...
def adjacent_regions(labels: NDArray[np.int32], tree: Hierarchy, /) -> list[Any]: ...
def draw_outline(
    strokes: list[Any], picture: NDArray[np.float32], width: float, invert: bool, /
) -> None: ...
def find_contours(
    options: Options,
    samples: NDArray[Any],
    description: Description,
    mask: _Flags,
    thin: NDArray[np.float32],
    line_width: float,
) -> list[Any]: ...
def trace_borders(labels: NDArray[np.int32], tree: Hierarchy, tolerance: float, /) -> list[Any]: ...
def trace_polygons(labels: NDArray[np.int32], tolerance: float, /) -> list[Any]: ...
def trace_strokes(thin: NDArray[np.float32], width: float, /) -> list[Any]: ...
def training_set(
    images: list[Any], truth: str, ignore: tuple[list[float], bool], /
) -> TrainingSet: ...

# Each of these takes an engine, a stream, and then its C++ function's arguments.
_Stage = Callable[..., Any]
add_cue: _Stage
build_hierarchy: _Stage
build_masked_hierarchy: _Stage
csr_eigenpairs: _Stage
detect: _Stage
draw_ucm: _Stage
find_superpixels: _Stage
detect_batch: _Stage
filter_responses: _Stage
finish: _Stage
require_no_capture: _Stage
synchronize: _Stage
find_textons: _Stage
fit_parabolas: _Stage
half_disc_gradients: _Stage
intervening_contour: _Stage
kmeans: _Stage
assign_clusters: _Stage
learned_pb: _Stage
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

class ScoreOptions:
    def __init__(
        self,
        thresholds: int,
        max_distance: float,
        nms: int,
        thin: bool,
        invert: bool,
        threads: int,
        nms_bytes: bool,
        truth: str,
        predicted: str,
        ignore: tuple[list[float], bool],
        subset: bool,
        /,
    ) -> None: ...

class Result:
    name: str

def usual_distance(protocol: str, /) -> float: ...
def score(
    predictions: dict[str, Any],
    ground_truth: dict[str, Any],
    options: ScoreOptions,
    pictures: bool,
    /,
) -> dict[str, Any]: ...
def match_boundaries(detected: Any, truth: Any, radius: float, /) -> list[tuple[int, int]]: ...
def read_results(path: str | PathLike[str], /) -> list[Result]: ...
def result_in(folder: str, files: dict[str, str], /) -> Result: ...
def write_result_files(folder: str | PathLike[str], files: dict[str, str], /) -> None: ...
def table(
    results: list[Result], format: str, against: str, protocol: str, side_by_side: bool, /
) -> tuple[str, list[str]]: ...
def plot(
    results: list[Result], title: str, human: bool | None, protocol: str
) -> tuple[str, list[str]]: ...
