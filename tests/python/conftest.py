import functools
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
# A shell's background job starts with Ctrl-C ignored, and so would the programs that it tests.
signal.signal(signal.SIGINT, signal.default_int_handler)


def python(code, **environment):
    """Runs code in a fresh process, and returns what it prints."""
    result = subprocess.run(
        [sys.executable, "-c", code],
        capture_output=True,
        text=True,
        timeout=120,
        env=os.environ | environment,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@functools.cache
def has_gpu():
    code = "import damascene, numpy; d = damascene.Detector(); d.detect(numpy.zeros((1, 1)))"
    return python(f"{code}; print(d.report.backend)") == "cuda"


def need_gpu():
    if not has_gpu():
        assert os.environ.get("DAMASCENE_REQUIRE_GPU") != "1"
        pytest.skip("no GPU")


def need_gdal():
    import damascene

    with tempfile.TemporaryDirectory() as folder:
        try:
            damascene.write_polygons(Path(folder) / "a.gpkg", np.ones((1, 1), np.int32))
        except OSError as error:
            assert "this build has none" in str(error)
            pytest.skip("this build has no GDAL")


class Library:
    """A `Library` moves NumPy arrays to an array library and back."""

    def __init__(self, name):
        self.name = name
        if name in ("torch-cuda", "cupy"):
            need_gpu()
        self.module = pytest.importorskip(name.split("-")[0])

    def put(self, array):
        if self.name.startswith("torch"):
            return self.module.from_numpy(array.copy()).to(self.name.split("-")[1])
        return self.module.asarray(array)

    def get(self, array):
        model = self.put(np.zeros(1))
        assert type(array) is type(model)
        assert getattr(array, "device", None) == getattr(model, "device", None)
        if self.name.startswith("torch"):
            return array.cpu().numpy()
        return array.get() if self.name == "cupy" else array


@pytest.fixture(params=["numpy", "torch-cpu", "torch-cuda", "cupy"])
def library(request):
    return Library(request.param)


@pytest.fixture
def photo():
    """Returns a disc and a bar on a noisy background. The bar begins at column 46."""
    y, x = np.mgrid[:43, :61]
    image = np.full((43, 61, 3), (60, 110, 170), np.uint8)
    image[np.hypot(y - 21, x - 21) < 12] = 215, 90, 50
    image[:, 46:] = 25, 50, 25
    return image + np.random.default_rng(1).integers(0, 10, image.shape, np.uint8)


@pytest.fixture
def program():
    path = shutil.which("damascene", path=f"{os.environ['PATH']}:{Path(sys.executable).parent}")
    assert path, "the damascene program is not on PATH"
    return lambda *words: (
        subprocess.run([path, *map(str, words)], check=True, capture_output=True).stdout
    )


def save_pnm(path, image):
    height, width = image.shape[:2]
    header = f"P{6 if image.ndim == 3 else 5} {width} {height} {np.iinfo(image.dtype).max}\n"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(header.encode() + image.astype(image.dtype.newbyteorder(">")).tobytes())
    return path
