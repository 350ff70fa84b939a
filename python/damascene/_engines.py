"""Engines run the calls on a device. Nothing here starts CUDA before the first call."""

import functools
import logging
import os
import threading
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias

from . import _native
from ._arrays import Place, is_array

Backend: TypeAlias = Literal["auto", "cuda", "cpu"]


class Where(NamedTuple):
    """`Where` says which device works on host arrays, and with how many threads."""

    backend: Backend = "auto"
    device: int | None = None
    threads: int = 0


@functools.cache
def warn_of_fallback(reason: str) -> None:
    """Says once why the CPU is used, if there is a reason."""
    if reason:
        logging.getLogger("damascene").warning(f"damascene is using the CPU, because {reason}")


def check_device_options(backend: Backend, *counts: int) -> None:
    """Refuses a bad back end or a negative number before any device is opened."""
    _native.check_backend(str(backend))
    if min(counts) < 0:
        raise ValueError("device, threads and memory must not be negative")


class Engines:
    """`Engines` opens a native engine for each GPU that arrays come from, on first use."""

    def __init__(
        self,
        options: _native.Options | None,
        backend: Backend,
        device: int | None = None,
        threads: int = 0,
        memory: int = 0,
    ) -> None:
        check_device_options(backend, device or 0, threads, memory)
        self._open = functools.partial(_native.Engine, options, threads=threads, memory=memory)
        self.where = Where(backend, device, threads)
        self._process = os.getpid()
        self._engines: list[_native.Engine] = []

    def engine_for(self, place: Place) -> _native.Engine:
        if self._process != os.getpid():  # A forked child cannot use its parent's engines.
            self._process, self._engines = os.getpid(), []
        backend, device, _ = self.where
        if place.gpu is not None and (backend == "cpu" or device not in (None, place.gpu)):
            wanted = "the host" if backend == "cpu" else f"the host or GPU {device}"
            raise ValueError(f"the arrays must lie on {wanted}, but one is {place}")
        for engine in self._engines:
            if place.gpu in (None, engine.gpu):
                return engine
        engine = self._open(backend, device) if place.gpu is None else self._open("cuda", place.gpu)
        warn_of_fallback(engine.fallback_reason)
        self._engines.append(engine)
        return engine

    def call(self, place: Place, function: Callable[..., Any], *arguments: object) -> Any:
        exported = [place.export(value) if is_array(value) else value for value in arguments]
        return function(self.engine_for(place), place.stream(), *exported)


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.engines: dict[Where, Engines] = {}


_per_thread = _PerThread()


def call_stage(
    place: Place, backend: Backend | Where, function: Callable[..., Any], *arguments: object
) -> Any:
    """Runs a stage on this thread's own engine, so that threads run stages concurrently."""
    where = backend if isinstance(backend, Where) else Where(backend)
    if where not in _per_thread.engines:
        _per_thread.engines[where] = Engines(None, *where)
    return _per_thread.engines[where].call(place, function, *arguments)
