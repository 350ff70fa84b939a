"""Optional parts load on first use: the image libraries with GDAL, and other packages."""

import functools
import importlib.util
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import TYPE_CHECKING

from . import _native


@functools.cache
def _module() -> ModuleType:
    name = f"{__package__}._native_files"
    # The portable wheel has both modules in one file.
    if hasattr(_native, "holds_files"):
        spec = importlib.util.spec_from_file_location(name, _native.__file__)
    else:
        spec = importlib.util.find_spec(name)
    if spec is None or spec.loader is None:
        raise ImportError("files need a build of Damascene with the option DAMASCENE_FILES")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _call_with_plain_paths(
    function: Callable[..., object], *arguments: object, **named: object
) -> object:
    """A `Path` runs Python code when a binding converts it, where exit cannot end the thread."""
    plain = [os.fspath(one) if isinstance(one, os.PathLike) else one for one in arguments]
    return function(*plain, **named)


class _Files:
    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        found = getattr(_module(), name)
        return functools.partial(_call_with_plain_paths, found) if callable(found) else found


if TYPE_CHECKING:
    from . import _native_files as files
else:
    files = _Files()

__all__ = ["files", "needs"]


@contextmanager
def needs(package: str, purpose: str) -> Iterator[None]:
    """Surrounds the import of an optional package, and says how to get it if it is missing."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name != package:
            raise
        message = f"{purpose} needs the package {package}; run `pip install {package}`"
        raise ModuleNotFoundError(message, name=package) from None
