"""Files need OpenCV, which is loaded on first use, and which the portable wheel leaves out."""

import functools
import importlib
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

WITHOUT_FILES = (
    "needs Damascene's full package, and this is the portable wheel, which works on arrays. Read "
    "and write images with Pillow, or install the full package: run `scripts/build` and then "
    "`pip install .` in Damascene's source folder."
)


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
        try:
            module = importlib.import_module("._native_files", __package__)
        except ModuleNotFoundError:
            raise ImportError(f"Reading or writing images and vectors {WITHOUT_FILES}") from None
        found = getattr(module, name)
        return functools.partial(_call_with_plain_paths, found) if callable(found) else found


if TYPE_CHECKING:
    from . import _native_files as files
else:
    files = _Files()

__all__ = ["files"]


def missing_command() -> None:
    """Stands in for the program in the portable wheel."""
    sys.exit(f"The command {WITHOUT_FILES}")
