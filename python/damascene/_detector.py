"""The detector runs all stages from an image to its maps."""

import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, Unpack, cast

import numpy as np

from . import _native
from ._arrays import Array, Place, is_array
from ._detection import (
    Detection,
    Precision,
    Size,
    give_warnings,
    names_of,
    options_state,
)
from ._drawing import Stroke, host_map
from ._engines import Backend, Engines
from ._images import ImageLike, Reading, Unpacked, unpack, unpack_edges
from ._models import ModelLike, as_model
from ._regions import Hierarchy
from ._shortcut import Shortcut


class DetectorOptions(TypedDict, total=False):
    """`detect` and `segment` pass these arguments on to `Detector`."""

    model: ModelLike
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
    size: Size | None
    precision: Precision


class _Arguments(DetectorOptions, Reading, total=False):
    pass


@dataclass(frozen=True, kw_only=True)
class Report:
    """A `Report` gives one detection's device, times, memory and convergence."""

    backend: Literal["cuda", "cpu"]
    device: str
    stages_ms: dict[str, float]
    total_ms: float
    peak_bytes: int
    eigenvalues: list[float]
    spectral_scale: float
    """The eigenproblem's sides are this fraction of the image's."""
    converged: bool
    size: int = 0
    """The working size had this longer side."""


class Detector:
    """A `Detector` finds boundaries, and keeps its memory and tables between images.

    An image is a file's path, a PIL image, or an array: H×W×3 (RGB), H×W×4 (RGBA) or H×W (gray), of
    integers or of floats in [0, 1], with any strides. A model of other `bands` takes as many
    channels. Results are the same kind of array, on the same device and ordered on its current
    stream, or else NumPy's. Pixels are left out where `mask` (H×W) is 0, and where a masked array
    or the file says so. With `from_edges` the image is another detector's H×W edge map.

    A network's "thin", "unthinned" and "soft" maps of a CUDA array are only queued, and such a call
    can be captured in a CUDA graph once it has run. Bad floats then give a map of NaN, and the next
    call that waits raises the ValueError.

    Each call also takes the `range` of `read_image` and, for a file, its other arguments.

    Threads may share a detector, and then take turns. It pickles as its options and model, and
    opens no device before its first image.

    Args:
        model: A built-in model's name, a model file, or a `Model`.
        backend: "auto" takes the CPU only where no GPU is usable.
        device: The GPU. By default it is the image's, or else the one with the most free memory.
        threads: CPU threads; by default all cores.
        memory: The most bytes to allocate there; by default what is free.
        textons: In place of the model's number.
        eigenvectors: In place of the model's number, which counts the constant one.
        tolerance: The eigensolver's residual, as a fraction of the largest eigenvalue.
        spectral_pixels: A larger eigenproblem is solved at reduced scale.
        spectral_window: Solves overlapping squares of this side at full scale instead, for mosaics.
        scale: Detects at this fraction of the sides. The maps keep the image's size.
        size: In place of `scale`, the longer side to work with. "auto" reduces a camera's
            photograph of over 2.1 megapixels, and "full" no image. By default the model chooses.
        precision: The numbers in which the CPU runs a network on the pixels. "auto" takes "int16"
            for the small built-in networks on x86-64, and "float" for your own models.
    """

    def __init__(
        self,
        model: ModelLike = _native.defaults["model"],
        *,
        backend: Backend = "auto",
        device: int | None = None,
        threads: int | None = None,
        memory: int | None = None,
        textons: int | None = None,
        eigenvectors: int | None = None,
        tolerance: float = _native.defaults["tolerance"],
        spectral_pixels: int = _native.defaults["spectral_pixels"],
        spectral_window: int | None = None,
        scale: float = _native.defaults["scale"],
        size: Size | None = None,
        precision: Precision = "auto",
    ) -> None:
        options = options_state(
            model,
            textons,
            eigenvectors,
            tolerance,
            spectral_pixels,
            spectral_window,
            scale,
            size,
            precision,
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
        self._queued_at: dict[tuple[int, int | None], Place] = {}
        self._shortcut: Shortcut | None = None

    @property
    def report(self) -> Report | None:
        """Returns the report on this thread's last image, or None before its first.

        It waits for queued work, and raises ValueError if an image there had bad values.
        """
        # A forked child cannot wait for its parent's work.
        places = [place for key, place in self._queued_at.copy().items() if key[0] == os.getpid()]
        if places and (queued := vars(self._last).pop("queued", None)) is not None:
            self._finish(*queued)
        # A graph's replay, or another thread, may have queued images too.
        for place in places:
            self._warn(self._engines.call(place, _native.synchronize))
        return getattr(self._last, "report", None)

    def detect(
        self,
        image: ImageLike,
        map: str = "thin",
        *,
        mask: ImageLike | None = None,
        from_edges: bool = False,
        channels_first: bool = False,
        **reading: Unpack[Reading],
    ) -> Array:
        """Returns one map, which is H×W float32 in [0, 1] unless this list says otherwise.

        - "thin": the boundaries' strength, on contours one pixel wide.
        - "soft": the strength at every pixel; "unthinned": that on the contours, before thinning.
        - "local": contours that need no eigensolver. For "objects" they are "unthinned".
        - "ucm": the hierarchy of regions as closed contours.
        - "oriented": the strength by orientation, 8×H×W. gPb's is not clamped.
        - "eigenvectors": K×H×W, all but the constant one.
        - "textons": uint8 labels.

        A batch is N×H×W×C, and its masks and maps have the same first axis. A GPU works on several
        of its images at once. With `channels_first` an image is C×H×W, and a batch N×C×H×W.
        """
        return self.maps(
            image, [map], mask=mask, from_edges=from_edges, channels_first=channels_first, **reading
        )[map]

    def maps(
        self,
        image: ImageLike,
        names: Sequence[str],
        *,
        mask: ImageLike | None = None,
        from_edges: bool = False,
        channels_first: bool = False,
        **reading: Unpack[Reading],
    ) -> dict[str, Array]:
        """Returns several of `detect`'s maps from one run."""
        wanted, known = names_of(names), self._shortcut
        is_plain = mask is None and not from_edges and not reading
        if is_plain and known is not None and known.fits(image, wanted, channels_first):
            pending, maps = known.run(self._engines, image)
            self._follow(known.place, pending)
            return maps
        given = self._unpack(image, mask, from_edges, channels_first, reading)
        maps = self._run(given, wanted, from_edges).maps(given.place)
        if is_plain and given.place.gpu is not None and Shortcut.MAPS.issuperset(wanted):
            self._shortcut = Shortcut(image, given.place, wanted, channels_first)
        return maps

    def hierarchy(
        self,
        image: ImageLike,
        *,
        mask: ImageLike | None = None,
        from_edges: bool = False,
        channels_first: bool = False,
        **reading: Unpack[Reading],
    ) -> Hierarchy:
        """Returns the image's regions at every scale, to cut or to spread seeds through."""
        given = self._unpack(image, mask, from_edges, channels_first, reading)
        if given.samples.ndim == 4:
            raise ValueError("a hierarchy is that of one image; loop over the batch")
        return self._run(given, None, from_edges).hierarchy(given.place)

    def contours(
        self,
        image: ImageLike,
        *,
        mask: ImageLike | None = None,
        line_width: float | None = None,
        channels_first: bool = False,
        **reading: Unpack[Reading],
    ) -> list[Stroke]:
        """Returns the thin map's contours as joined strokes, whose points have y first.

        Where the image has a plain edge, they lie on it to a small fraction of a pixel. They are
        smoothed over about the `line_width`, which by default suits the image's size.
        """
        given = self._unpack(image, mask, False, channels_first, reading)
        if given.samples.ndim == 4:
            raise ValueError("contours are those of one image; loop over the batch")
        thin = host_map(self._run(given, ["thin"], False).maps(given.place)["thin"])
        _ = self.report  # A queued image's error must come before its strokes.
        given, host = given.on_host(), Place()
        found = _native.find_contours(
            self._options,
            host.samples(given.samples, self._options.channels),
            given.description,
            None if given.mask is None else host.mask(given.mask),
            thin,
            line_width or 0,
        )
        return [Stroke(*stroke) for stroke in found]

    def _unpack(
        self,
        image: ImageLike,
        mask: ImageLike | None,
        from_edges: bool,
        channels_first: bool,
        reading: Reading,
    ) -> Unpacked:
        if from_edges:
            return unpack_edges(image, mask, reading)
        return unpack(image, mask, self._options, channels_first, reading)

    def _run(self, given: Unpacked, names: list[str] | None, from_edges: bool) -> Detection:
        place = given.place
        if given.mask is not None and place.gpu is not None:
            self._engines.call(place, _native.require_no_capture, "the host must read its mask")
        detection = Detection(self._options, given, names, from_edges)
        outputs = {
            name: place.export(output) if is_array(output) else output
            for name, output in detection.outputs.items()
        }
        call = _native.detect_batch if detection.is_batch else _native.detect
        pending = self._engines.call(
            place, call, detection.input, detection.description, detection.mask, outputs
        )

        detection.maker = self._engines.where._replace(device=self._engines.engine_for(place).gpu)
        self._follow(place, pending)
        return detection

    def _follow(self, place: Place, pending: _native.Pending) -> None:
        if pending.is_captured:
            _captured.add(self._engines.engine_for(place))
        self._last.report = None
        self._last.queued = (place, pending) if pending.is_queued else None
        if pending.is_queued:
            self._queued_at[os.getpid(), place.gpu] = place
        else:
            self._finish(place, pending)

    def _finish(self, place: Place, pending: _native.Pending) -> None:
        engine = self._engines.engine_for(place)
        stages, total, peak, eigenvalues, scale, converged, size, warnings = _native.finish(
            engine, place.stream(), pending
        )
        self._last.report = Report(
            backend="cpu" if engine.gpu is None else "cuda",
            device=engine.name,
            stages_ms=dict(stages),
            total_ms=total,
            peak_bytes=peak,
            eigenvalues=eigenvalues,
            spectral_scale=scale,
            converged=converged,
            size=size,
        )
        self._warn(warnings)

    def _warn(self, messages: list[str]) -> None:
        give_warnings(messages)


_captured: set[_native.Engine] = set()
"""A CUDA graph may read these engines' weights at any time, so they stay until Python exits."""
_last_used = threading.local()


def _detector_with(options: DetectorOptions) -> Detector:
    """Reuses the thread's last detector if its options are the same, since that one is warm."""
    model = options.get("model")
    key = (options, model and as_model(model))
    if getattr(_last_used, "key", None) != key:
        # What is wrong with queued images must be told before their detector goes.
        _ = hasattr(_last_used, "detector") and _last_used.detector.report
        _last_used.detector, _last_used.key = Detector(**options), key
    detector: Detector = _last_used.detector
    return detector


def _split(arguments: _Arguments) -> tuple[DetectorOptions, Reading]:
    reading = {key: value for key, value in arguments.items() if key in Reading.__annotations__}
    options = {key: value for key, value in arguments.items() if key not in reading}
    return cast(DetectorOptions, options), cast(Reading, reading)


def detect(
    image: ImageLike,
    map: str = "thin",
    *,
    mask: ImageLike | None = None,
    from_edges: bool = False,
    channels_first: bool = False,
    **arguments: Unpack[_Arguments],
) -> Array:
    """Returns a boundary map. See `Detector` for the options, and its `detect` for the maps."""
    options, reading = _split(arguments)
    return _detector_with(options).detect(
        image, map, mask=mask, from_edges=from_edges, channels_first=channels_first, **reading
    )


def segment(
    image: ImageLike,
    *,
    threshold: float | None = None,
    regions: int | None = None,
    min_area: int = 0,
    seeds: Array | None = None,
    superpixels: int | None = None,
    mask: ImageLike | None = None,
    from_edges: bool = False,
    channels_first: bool = False,
    **arguments: Unpack[_Arguments],
) -> Array:
    """Returns int32 region labels from 1, for whatever `detect` takes.

    See `Detector`, and the methods of `Hierarchy`. A batch's labels and `seeds` are N×H×W.
    """
    cuts = threshold is not None or regions is not None or min_area
    if seeds is not None and cuts:
        raise ValueError("seeds must come without threshold, regions and min_area")
    if superpixels is not None and (cuts or seeds is not None):
        raise ValueError("superpixels must come without seeds, threshold, regions and min_area")
    options, reading = _split(arguments)

    def labels_of(hierarchy: Hierarchy, own_seeds: Array | None) -> Array:
        if superpixels is not None:
            return hierarchy.superpixels(superpixels)
        if own_seeds is not None:
            return hierarchy.spread(own_seeds)
        return hierarchy.cut(threshold=threshold, regions=regions, min_area=min_area)

    detector = _detector_with(options)
    given = detector._unpack(image, mask, from_edges, channels_first, reading)
    detection = detector._run(given, None, from_edges)
    if not detection.is_batch:
        return labels_of(detection.hierarchy(given.place), seeds)
    labels = given.place.empty(given.samples.shape[:3], "int32")
    if seeds is not None and tuple(np.shape(seeds)) != tuple(labels.shape):
        raise ValueError(f"a batch's seeds must be N×H×W, but are {tuple(np.shape(seeds))}")
    for number, hierarchy in enumerate(detection.batch_hierarchies()):
        with given.place.current():
            labels[number] = labels_of(hierarchy, None if seeds is None else seeds[number])
    return labels
