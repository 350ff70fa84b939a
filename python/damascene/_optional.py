"""Files need OpenCV, which is loaded on first use, and which the portable wheel leaves out."""

import importlib
import sys
from typing import TYPE_CHECKING

WITHOUT_FILES = (
    "needs Damascene's full package, and this is the portable wheel, which works on arrays. Read "
    "and write images with Pillow, or install the full package: run `scripts/build` and then "
    "`pip install .` in Damascene's source folder."
)


class _Files:
    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        try:
            module = importlib.import_module("._native_files", __package__)
        except ModuleNotFoundError:
            raise ImportError(f"Reading or writing images and vectors {WITHOUT_FILES}") from None
        return getattr(module, name)


if TYPE_CHECKING:
    from . import _native_files as files
else:
    files = _Files()

__all__ = ["files"]


def missing_command() -> None:
    """Stands in for the program in the portable wheel."""
    sys.exit(f"The command {WITHOUT_FILES}")
