"""The whole pipeline."""

import os
import threading
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict, Unpack, get_args

from . import _native
from ._arrays import Array, place_of
from ._engines import Backend, Engines
from ._regions import Hierarchy

MapName: TypeAlias = Literal[
    "thin", "unthinned", "soft", "local", "oriented", "eigenvectors", "textons", "ucm"
]

MAP_NAMES = get_args(MapName)


class DetectorOptions(TypedDict, total=False):
    """The arguments of `Detector`, as `detect` and `segment` pass them on."""

    model: str | os.PathLike[str]
    backend: Backend
    device: int | None
    threads: int | None
    memory: int | None
    textons: int | None
    eigenvectors: int | None
    tolerance: float
    spectral_pixels: int
    spectral_window: int | None
    scale: float


@dataclass(frozen=True, kw_only=True)
class Report:
    """How a detection went."""

    backend: Literal["cuda", "cpu"]
    device: str
    stages_ms: dict[str, float]
    total_ms: float
    peak_bytes: int
    eigenvalues: list[float]
    spectral_scale: float
    """The eigenproblem's sides as a share of the image's."""
    converged: bool


@dataclass(frozen=True)
class Detection:
    maps: dict[MapName, Array]
    hierarchy: Hierarchy


def _text_of(model: str | os.PathLike[str]) -> bytes:
    """Of a model file, which a worker on another machine may not have. Empty for a name."""
    is_file = model not in ("learned", "reference", "classic") and os.path.isfile(model)
    return Path(model).read_bytes() if is_file else b""


class Detector:
    """The boundary detector, which keeps its memory and tables between images.

    An image is H×W×3 (RGB) or H×W (gray): uint8, uint16, or floats in [0, 1], with any strides.
    Results are the same kind of array, on the same device and ordered on its current stream. Where
    `mask` (H×W) is 0, pixels are left out. With `from_edges` the image is another detector's H×W
    edge map.

    Threads may share a detector, and then take turns. It pickles as its options and model, and
    opens no device before its first image.

    Args:
        model: "learned", "reference", "classic" or a model file.
        backend: "auto" takes the CPU only where no GPU is usable.
        device: The card. By default it is the image's, or else the one with the most free memory.
        threads: CPU threads; by default all cores.
        memory: The most bytes to allocate there; by default what is free.
        textons: In place of the model's number.
        eigenvectors: In place of the model's number, which counts the constant one.
        tolerance: The eigensolver's residual, as a share of the largest eigenvalue.
        spectral_pixels: A larger eigenproblem is solved at reduced scale.
        spectral_window: Solves overlapping squares of this side at full scale instead, for mosaics.
        scale: Detects at this share of the sides. The maps keep the image's size.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = "learned",
        *,
        backend: Backend = "auto",
        device: int | None = None,
        threads: int | None = None,
        memory: int | None = None,
        textons: int | None = None,
        eigenvectors: int | None = None,
        tolerance: float = 0.05,
        spectral_pixels: int = 500_000,
        spectral_window: int | None = None,
        scale: float = 1,
    ) -> None:
        options = (
            os.fspath(model),
            _text_of(model),
            textons,
            eigenvectors,
            tolerance,
            int(spectral_pixels),
            spectral_window or 0,
            scale,
        )
        self.__setstate__(
            {"options": options, "place": (backend, device, threads or 0, int(memory or 0))}
        )

    def __getstate__(self) -> dict[str, Any]:
        return self._state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._state = state
        self._options = _native.Options(*state["options"])
        self._engines = Engines(self._options, *state["place"])
        self._last = threading.local()

    @property
    def report(self) -> Report | None:
        """Of this thread's last image."""
        return getattr(self._last, "report", None)

    def detect(
        self,
        image: Array,
        map: MapName = "thin",
        *,
        mask: Array | None = None,
        from_edges: bool = False,
    ) -> Array:
        """One map, as float32 in [0, 1] and H×W unless it says otherwise.

        - "thin": the boundaries' strength, on contours one pixel wide.
        - "soft": the strength at every pixel; "unthinned": that on the contours, before thinning.
        - "local": contours from the local cues alone, which need no eigensolver.
        - "ucm": the hierarchy of regions as closed contours, which is drawn on the host.
        - "oriented": the strength by orientation, 8×H×W. gPb's is not clamped.
        - "eigenvectors": K×H×W, all but the constant one.
        - "textons": uint8 labels.
        """
        return self._run(image, [map], mask, from_edges).maps[map]

    def maps(
        self,
        image: Array,
        names: Sequence[MapName],
        *,
        mask: Array | None = None,
        from_edges: bool = False,
    ) -> dict[MapName, Array]:
        """Several of `detect`'s maps from one run."""
        return self._run(image, [names] if isinstance(names, str) else names, mask, from_edges).maps

    def hierarchy(
        self, image: Array, *, mask: Array | None = None, from_edges: bool = False
    ) -> Hierarchy:
        """The image's regions at every scale, to cut or to spread seeds through."""
        return self._run(image, [], mask, from_edges, needs_regions=True).hierarchy

    def _run(
        self,
        image: Array,
        names: Sequence[Any],
        mask: Array | None,
        from_edges: bool,
        needs_regions: bool = False,
    ) -> Detection:
        if unknown := [name for name in names if name not in MAP_NAMES]:
            raise ValueError(f"a map must be one of {', '.join(MAP_NAMES)}, but is {unknown[0]!r}")
        place = place_of(image, "the image")
        if from_edges:
            image, function = place.unit_floats(image, "the edge map", "H×W"), _native.detect_edges
        else:
            image = place.image(image, keep_bytes=True)
            function = (
                _native.detect_bytes if place.type_of(image) == "uint8" else _native.detect_floats
            )
        mask = None if mask is None else place.flags(mask, "the mask")

        planes = {"oriented": [8], "eigenvectors": [self._options.eigenvectors - 1]}
        maps = {
            name: place.empty(
                [*planes.get(name, []), *image.shape[:2]],
                "uint8" if name == "textons" else "float32",
            )
            for name in names
            if name != "ucm"
        }
        tree = _native.Hierarchy()
        outputs = [
            *(maps.get(name) for name in MAP_NAMES[:-1]),
            tree if needs_regions or "ucm" in names else None,
        ]
        stages, total, peak, eigenvalues, scale, converged = self._engines.call(
            place, function, image, mask, *outputs
        )

        engine = self._engines.engine_for(place)
        self._last.report = Report(
            backend="cpu" if engine.card is None else "cuda",
            device=engine.name,
            stages_ms=dict(stages),
            total_ms=total,
            peak_bytes=peak,
            eigenvalues=eigenvalues,
            spectral_scale=scale,
            converged=converged,
        )
        if not converged:
            message = (
                "the eigensolver did not reach the tolerance; the maps come from its best vectors"
            )
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        hierarchy = Hierarchy(tree, place)
        if "ucm" in names:
            maps["ucm"] = hierarchy.ucm()
        return Detection(maps, hierarchy)


_last_used = threading.local()


def _detector_with(options: DetectorOptions) -> Detector:
    """The thread's last detector if it is alike, since that one is warm."""
    model = options.get("model")
    key = (options, model and _text_of(model))
    if getattr(_last_used, "key", None) != key:
        _last_used.detector, _last_used.key = Detector(**options), key
    detector: Detector = _last_used.detector
    return detector


def detect(
    image: Array,
    map: MapName = "thin",
    *,
    mask: Array | None = None,
    from_edges: bool = False,
    **options: Unpack[DetectorOptions],
) -> Array:
    """An image's boundary map. See `Detector` for the options, and its `detect` for the maps."""
    return _detector_with(options).detect(image, map, mask=mask, from_edges=from_edges)


def segment(
    image: Array,
    *,
    threshold: float | None = None,
    regions: int | None = None,
    min_area: int = 0,
    seeds: Array | None = None,
    mask: Array | None = None,
    from_edges: bool = False,
    **options: Unpack[DetectorOptions],
) -> Array:
    """Each pixel's region, as int32 from 1. See `Detector`, `Hierarchy.cut` and its `spread`."""
    if seeds is not None and (threshold is not None or regions is not None or min_area):
        raise ValueError("seeds must come without threshold, regions and min_area")
    hierarchy = _detector_with(options).hierarchy(image, mask=mask, from_edges=from_edges)
    if seeds is not None:
        return hierarchy.spread(seeds)
    return hierarchy.cut(threshold=threshold, regions=regions, min_area=min_area)
