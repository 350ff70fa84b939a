"""A warning should point at the user's line, however many of the package's calls lie between."""

import os
import sys
import warnings


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    package = os.path.dirname(__file__)
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_code.co_filename.startswith(package):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)
