"""A pool processes many images concurrently, on several detectors and GPUs."""

import functools
import itertools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _native
from ._arrays import Array, Place
from ._detection import (
    Detection,
    Precision,
    Size,
    give_warnings,
    names_of,
    options_state,
)
from ._engines import Backend, Where, check_device_options, warn_of_fallback
from ._images import ImageLike, Unpacked, is_path, unpack, unpack_edges
from ._models import ModelLike
from ._reading import is_described
from ._regions import Hierarchy

_Done: TypeAlias = tuple[Detection, list[str]]
_Started: TypeAlias = tuple[Future[_Done], Place]


def _snapshot(given: Unpacked, is_own: bool) -> Unpacked:
    """A reader of videos may fill one array with each frame."""
    samples, description = given.samples, given.description
    mask = None if given.mask is None else given.mask.copy()
    if is_own:
        return Unpacked(samples, mask, description)
    is_read = is_described(samples) and samples.dtype == np.float32
    copied = _native.snapshot(np.atleast_3d(samples), description) if is_read else None
    return (
        Unpacked(copied[0], mask, copied[1])
        if copied
        else Unpacked(samples.copy(), mask, description)
    )


def _start(callers: ThreadPoolExecutor, work: Callable[[], _Done]) -> Future[_Done]:
    try:
        return callers.submit(work)
    except RuntimeError:
        # Once the main thread has ended, Python's executors take no more work.
        done: Future[_Done] = Future()
        done.set_result(work())
        return done


class DetectorPool:
    """A `DetectorPool` processes images concurrently, with several detectors on each of its GPUs.

    Its calls take any iterable of images, of any sizes, and yield the results in the same order.
    They read only a few images ahead. The results are those of a `Detector`, and the same kind of
    array; arrays on a GPU pass through the host. An image that fails raises when its turn comes.

    Threads may share a pool. It pickles as its options, and opens no device before its first image.

    Args:
        devices: The GPUs' numbers, or "all". By default it is the one with the most free memory.
        detectors_per_device: By default a GPU gets up to three, but one if `memory` is given.
        memory: The most bytes to allocate on each device, which its detectors divide among them.

    The other arguments are those of `Detector`.
    """

    def __init__(
        self,
        model: ModelLike = _native.defaults["model"],
        *,
        backend: Backend = "auto",
        devices: Sequence[int] | Literal["all"] = (),
        detectors_per_device: int | None = None,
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
        if isinstance(devices, str) and devices != "all":
            raise ValueError(f"devices must be the GPUs' numbers or 'all', but is {devices!r}")
        gpus = None if isinstance(devices, str) else [int(gpu) for gpu in devices]
        counts = threads or 0, int(memory or 0), detectors_per_device or 0
        check_device_options(backend, *counts, *(gpus or []))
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
        self.__setstate__({"options": options, "place": (backend, gpus, *counts)})

    def __getstate__(self) -> dict[str, Any]:
        return self._state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._state = state
        self._options = _native.Options(*state["options"])
        self._lock = threading.Lock()
        self._pools: dict[int, _native.Pool] = {}

    def detect(
        self,
        images: Iterable[ImageLike],
        map: str = "thin",
        *,
        masks: Iterable[Array | None] | None = None,
        from_edges: bool = False,
    ) -> Iterator[Array]:
        """Yields one of `Detector.detect`'s maps for each image. `masks` has an entry for each."""
        return (maps[map] for maps in self.maps(images, map, masks=masks, from_edges=from_edges))

    def maps(
        self,
        images: Iterable[ImageLike],
        names: Sequence[str],
        *,
        masks: Iterable[Array | None] | None = None,
        from_edges: bool = False,
    ) -> Iterator[dict[str, Array]]:
        """Yields several maps for each image, from one run."""
        results = self._run(images, names_of(names), masks, from_edges)
        return (detection.maps(place) for detection, place in results)

    def hierarchies(
        self,
        images: Iterable[ImageLike],
        *,
        masks: Iterable[Array | None] | None = None,
        from_edges: bool = False,
    ) -> Iterator[Hierarchy]:
        """Yields each image's regions at every scale."""
        results = self._run(images, None, masks, from_edges)
        return (detection.hierarchy(place) for detection, place in results)

    def _open(self) -> _native.Pool:
        with self._lock:
            # A forked child cannot use its parent's pool.
            if (process := os.getpid()) not in self._pools:
                self._pools = {process: _native.Pool(self._options, *self._state["place"])}
                warn_of_fallback(self._pools[process].fallback_reason)
            return self._pools[process]

    def _run(
        self,
        images: Iterable[ImageLike],
        names: list[str] | None,
        masks: Iterable[Array | None] | None,
        from_edges: bool,
    ) -> Iterator[tuple[Detection, Place]]:
        pool = self._open()
        # With more images under way than detectors, no detector waits for Python.
        under_way = 2 * pool.concurrency

        backend, gpus, threads, *_ = self._state["place"]

        def detect(given: Unpacked) -> _Done:
            job = Detection(self._options, given, names, from_edges)
            is_on_gpu = gpus and backend != "cpu" and not pool.fallback_reason
            job.maker = Where(backend, gpus[0] if is_on_gpu else None, threads)
            return job, pool.detect(job.input, job.description, job.mask, job.outputs)

        def start_each(callers: ThreadPoolExecutor) -> Iterator[_Started]:
            all_masks = itertools.repeat(None) if masks is None else masks
            try:
                for image, mask in zip(images, all_masks, strict=masks is not None):
                    given = (
                        unpack_edges(image, mask, {})
                        if from_edges
                        else unpack(image, mask, self._options)
                    )
                    if given.samples.ndim == 4:
                        raise ValueError("a pool takes single images; give a batch to a Detector")
                    own = _snapshot(given.on_host(), is_path(image))
                    yield _start(callers, functools.partial(detect, own)), given.place
            except Exception as error:
                # The error is raised in order, so that earlier images still give their results.
                failed: Future[_Done] = Future()
                failed.set_exception(error)
                yield failed, Place()

        callers = ThreadPoolExecutor(under_way)
        try:
            started = start_each(callers)
            waiting = deque(itertools.islice(started, under_way))
            while waiting:
                result, place = waiting.popleft()
                detection, warnings = result.result()
                waiting.extend(itertools.islice(started, 1))
                give_warnings(warnings)
                yield detection, place
        finally:
            # Ctrl-C must not wait for the images under way, whose threads keep their arrays alive.
            callers.shutdown(wait=False, cancel_futures=True)
