"""This section compares the installed Python package on CUDA tensors with the same call in C++."""

import sysconfig
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import torch

import damascene

from .bench import Bench, ProgramError, run
from .table import Row, figure

ROUNDS = 3
BATCH = 64


def beside_cpp(bench: Bench) -> Iterator[Row]:
    work = "`damascene.detect` on a CUDA tensor, against C++"
    if bench.why_no_gpu:
        yield Row(work, status="skipped: no GPU")
        return
    images = [np.rint(255 * damascene.read_image(path)).astype(np.uint8) for path in bench.images]
    tensors = [torch.from_numpy(image).cuda() for image in images]
    with TemporaryDirectory() as maps:
        # The package's own program is the reference, since another compiler rounds differently.
        program = Path(sysconfig.get_path("scripts"), "damascene")
        run([program, "detect", *bench.images, "--model=learned", "-o", maps, "--format", "npy"])
        for path, tensor in zip(bench.images, tensors, strict=True):
            if (
                damascene.detect(tensor, model="learned").cpu().numpy()
                != np.load(f"{maps}/{path.stem}.npy")
            ).any():
                raise ProgramError(f"{path.name} differs from the command line's map")

    python_ms, cpp_ms = [], []
    # Taking turns spreads the machine's drift over both.
    for _ in range(ROUNDS):
        runs = bench.measure(
            "detect", "--model=learned", "--on-device", "--warm-up", len(images), *bench.images
        )
        cpp_ms += [result["ms"] for result in runs]
        for tensor in tensors:
            damascene.detect(tensor, model="learned")  # Python gets the same warm-up as C++.
        for tensor in tensors:
            start = time.perf_counter()
            damascene.detect(tensor, model="learned")
            python_ms.append(1000 * (time.perf_counter() - start))
    notes = f"{figure(median(python_ms))} ms against {figure(median(cpp_ms))}; equal maps"
    yield Row(work, "×", median(python_ms) / median(cpp_ms), at_most=1.05, notes=notes)


def batches(bench: Bench) -> Iterator[Row]:
    row = Row(f"`objects`, soft map, batches of {BATCH} CUDA tensors", "a second", at_least=4000)
    if bench.why_no_gpu:
        yield replace(row, status="skipped: no GPU")
        return
    images = [np.rint(255 * damascene.read_image(path)).astype(np.uint8) for path in bench.images]
    wide = [image for image in images if image.shape[0] < image.shape[1]]
    batch = torch.from_numpy(np.stack(wide[:BATCH])).cuda()
    seconds = []
    for _ in range(20):
        start = time.perf_counter()
        maps = damascene.detect(batch, "soft")
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    if not all(map(torch.equal, maps, (damascene.detect(image, "soft") for image in batch))):
        raise ProgramError("the batch's maps differ from the single images'")
    yield replace(row, value=len(batch) / median(seconds), notes="through Python; equal maps")
