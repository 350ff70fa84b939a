"""Python exits cleanly, whatever a daemon thread is doing in the package."""

import random
import subprocess
import sys

import pytest
from conftest import python

PROGRAM = """
import os, pathlib, sys, threading, time
import numpy as np
import damascene as d

image = np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8)
labels = np.int32(np.arange(64) > 30) + np.ones((48, 1), np.int32)
edges = np.float32(np.arange(64) == 30) * np.ones((48, 1), np.float32)
soft = edges * np.linspace(0, 1, 48)[:, None]
folder = pathlib.Path(sys.argv[1])
cheap = dict(model="details", backend="cpu", threads=2)
tuning = dict(from_model="details", steps=1000, backend="cpu", threads=2)
{setup}

def loop():
    started.set()
    while True:
        {call}

started = threading.Event()
sys.setswitchinterval(1e-5)
threading.Thread(target=loop, daemon=True).start()
started.wait()
time.sleep(float(sys.argv[2]))
"""

CALLS = {
    "detect": ("", "d.detect(image, **cheap)"),
    "any_device": ("import logging; logging.disable(); d.detect(image)", "d.segment(image)"),
    "gpb": ("", "d.detect(np.tile(image, (20, 20, 1)), model='reference', backend='cpu')"),
    "new_detectors": ("", "d.Detector(**cheap).hierarchy(image).superpixels(5)"),
    "pool": ("pool = d.DetectorPool(**cheap)", "list(pool.detect([image] * 6))"),
    "stages": ("", "d.to_gray(image, backend='cpu'), d.trace_polygons(labels)"),
    "scoring": ("", "d.score(dict(a=soft, b=soft), dict(a=labels, b=labels), truth='labels')"),
    "training": ("", "d.Trainer([image], [labels], **tuning).train()"),
    "callbacks": (
        "",
        "d.Trainer([image] * 8, [labels] * 8, progress=lambda *_: time.sleep(0.01), **tuning)",
    ),
    "dask": (
        "import dask.array, damascene.dask\n"
        "dask.config.set(scheduler='synchronous')\n"
        "deep = dask.array.from_array(np.uint16(image) * 16)",
        "d.dask.detect(deep, **cheap)",
    ),
    "files": (
        "d.write_map(folder / 'a.tif', edges)",
        "d.write_map(folder / 'b.tif', d.read_image(folder / 'a.tif'))",
    ),
    "paths": ("d.write_map(folder / 'a.png', edges)", "d.count_pages(folder / 'a.png')"),
    "models": ("", "d.load_model('classic').save(folder / 'a.json')"),
    "a_silent_pipe": ("os.mkfifo(folder / 'pipe.png')", "d.read_image(folder / 'pipe.png')"),
}


@pytest.mark.parametrize("name", CALLS)
def test_python_exits_cleanly_while_a_daemon_thread_works(name, tmp_path):
    if name == "dask":
        pytest.importorskip("dask.array")
    setup, call = CALLS[name]
    moments = random.Random(name)
    for trial in range(1 if name == "a_silent_pipe" else 3):
        (folder := tmp_path / str(trial)).mkdir()
        code, delay = PROGRAM.format(setup=setup, call=call), moments.uniform(0, 0.4)
        result = subprocess.run(
            [sys.executable, "-c", code, folder, str(delay)],
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert (result.returncode, result.stderr) == (0, ""), delay


def test_a_pool_serves_a_thread_that_outlives_the_main_one():
    code = """
import threading, numpy, damascene
def work():
    threading.main_thread().join()
    pool = damascene.DetectorPool("details", backend="cpu")
    print(len(list(pool.detect([numpy.eye(20)] * 3))))
threading.Thread(target=work).start()
"""
    assert python(code) == "3"
