#!python
"""The portable wheel's command runs the program that lies in the package's native module.

It does not import the package, since NumPy alone would take a tenth of a second.
"""

import ctypes
import os
import signal
import sys
from importlib.machinery import PathFinder

package = PathFinder.find_spec("damascene")
native = package and PathFinder.find_spec("_native", package.submodule_search_locations)
if native is None:
    sys.exit(f"damascene: error: the package is not installed for {sys.executable}")
# Python ignores this signal, and a program should end quietly when its pipe's reader does.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
words = (ctypes.c_char_p * (len(sys.argv) + 1))(*map(os.fsencode, sys.argv))
sys.exit(ctypes.CDLL(native.origin).damascene_main(len(sys.argv), words))
