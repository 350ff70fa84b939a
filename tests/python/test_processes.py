"""These tests cover threads, streams, forks and clusters."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, Library, need_gpu, python, save_pnm
from numpy.testing import assert_array_equal

import damascene


def test_importing_loads_neither_cuda_nor_the_image_libraries():
    loaded = python("import damascene; damascene.Detector(); print(open('/proc/self/maps').read())")
    assert "_native" in loaded and "libcuda" not in loaded and "libmatio" not in loaded


def test_python_runs_on_during_a_call(photo):
    """No thread is asked to switch, so the main one runs only if the call lets go of the GIL."""
    detector = damascene.Detector(backend="cpu", threads=1)
    detector.detect(photo)
    large = np.tile(photo, (5, 5, 1))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        results = []
        thread = threading.Thread(target=lambda: results.append(detector.detect(large)))
        thread.start()
        turns = 0
        while not results:
            turns += 1
            time.sleep(0)
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert turns > 10


def test_threads_may_share_a_detector(photo):
    detector = damascene.Detector()
    images = [photo[:, shift:] for shift in range(8)]
    with ThreadPoolExecutor(4) as pool:
        for image, shared, own in zip(
            images,
            pool.map(detector.detect, images),
            pool.map(damascene.detect, images),
            strict=True,
        ):
            assert_array_equal(shared, detector.detect(image))
            assert_array_equal(own, shared)


@pytest.mark.parametrize("name", ["torch-cuda", "cupy"])
def test_work_is_ordered_on_the_current_stream(photo, name):
    library = Library(name)
    module, source = library.module, library.put(photo)

    def quantise(image):
        return damascene.quantise(image / 256)

    expected = damascene.detect(photo), quantise(photo)
    ballast = library.put(np.ones((4096, 4096), np.float32))
    for _ in range(3):
        image = source * 0
        library.get(image)
        with (
            module.cuda.Stream(non_blocking=True)
            if name == "cupy"
            else module.cuda.stream(module.cuda.Stream())
        ):
            for function, wanted in zip((damascene.detect, quantise), expected, strict=True):
                image *= 0
                for _ in range(10):  # The image is still blank when the call begins.
                    ballast @ ballast
                image += source
                assert_array_equal(library.get(function(image) + 0), wanted)


def test_a_cpu_detector_refuses_a_cuda_tensor(photo):
    with pytest.raises(ValueError, match="must lie on the host"):
        damascene.detect(Library("torch-cuda").put(photo), backend="cpu")


def test_spawned_workers_take_a_detector(photo):
    detector = damascene.Detector()
    expected = detector.detect(photo)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert_array_equal(pool.apply_async(detector.detect, [photo]).get(60), expected)


FORK = """
import os, sys, numpy, damascene
image = numpy.random.default_rng(1).random((60, 80, 3))
on_cpu, anywhere = damascene.Detector(backend="cpu", threads=4), damascene.Detector()
expected = on_cpu.detect(image)
{before}
if os.fork() == 0:
    print((on_cpu.detect(image) == expected).all())
    for call in anywhere.detect, damascene.to_gray:
        try:
            print(call(image).shape)
        except RuntimeError as error:
            print("spawn" in str(error))
    sys.exit(0)
sys.exit(os.wait()[1] != 0)
"""


def test_a_forked_child_works_while_cuda_has_not_started():
    assert python(FORK.format(before="")).splitlines() == ["True", "(60, 80)", "(60, 80)"]


@pytest.mark.parametrize("starter", ["damascene", "cupy"])
def test_a_child_forked_after_cuda_started_is_told_to_spawn(starter):
    need_gpu()
    pytest.importorskip(starter)
    before = (
        "anywhere.detect(image); damascene.to_gray(image)"
        if starter == "damascene"
        else "import cupy; cupy.zeros(1)"
    )
    assert python(FORK.format(before=before)).splitlines() == ["True"] * 3


def process_that_opened(path, processes):
    for _ in range(1000):
        for pid in processes:
            if any(
                os.path.realpath(link) == str(path) for link in Path(f"/proc/{pid}/fd").iterdir()
            ):
                return pid
        time.sleep(0.01)
    raise AssertionError(f"no worker opened {path}")


def test_the_dask_example_survives_a_lost_worker_and_a_bad_file(photo, tmp_path):
    distributed = pytest.importorskip("distributed")
    count = 40
    for index in range(count):
        save_pnm(tmp_path / f"photos/{index}.ppm", np.roll(photo, index, 0))
    (tmp_path / "photos/bad.ppm").write_text("no image")
    # The worker that opens this waits there, so it is lost in the middle of a task.
    slow = tmp_path / "photos/slow.ppm"
    os.mkfifo(slow)
    local = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**local) as cluster, distributed.Client(cluster) as client:
        workers = client.run(os.getpid)
        command = [
            sys.executable,
            ROOT / "examples/dask_folder.py",
            cluster.scheduler_address,
            tmp_path / "photos",
            tmp_path / "maps",
        ]
        with (
            subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
            ) as example,
            slow.open("wb"),
        ):
            reader = process_that_opened(slow, workers.values())
            save_pnm(tmp_path / "whole.ppm", photo).replace(slow)
            os.kill(reader, signal.SIGKILL)
            output, errors = example.communicate(timeout=120)
    assert output.strip() == f"{count + 1} of {count + 2} maps written" and "bad.ppm" in errors
    expected = np.floor(damascene.detect(photo).astype(float) * 255 + 0.5)
    assert_array_equal(np.rint(damascene.read_image(tmp_path / "maps/slow.png") * 255), expected)
    assert len(list((tmp_path / "maps").glob("[!.]*.png"))) == count + 1
