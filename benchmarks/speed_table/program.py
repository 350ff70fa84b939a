"""This section times the real program from its start to its exit, with its file I/O."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from .bench import Bench, ProgramError, run
from .table import Row, figure

FRESH_RUNS = 5


def folder(bench: Bench) -> Iterator[Row]:
    for copies, target in ((10, 150), (1, None)):
        count = copies * len(bench.images)
        row = Row(f"A folder of {count} JPEGs to PNGs", "a second", at_least=target)
        row = replace(row, program_2009="about 5")
        if bench.why_no_gpu:
            yield replace(row, status="skipped: no GPU")
            continue
        with TemporaryDirectory() as scratch:
            photos, maps = Path(scratch, "photos"), Path(scratch, "maps")
            photos.mkdir()
            for copy in range(copies):
                for image in bench.images:
                    shutil.copyfile(image, photos / f"{copy}-{image.name}")
            seconds = bench.detect_to_png(photos, maps)
            if (written := len(list(maps.glob("*.png")))) != count:
                raise ProgramError(f"{count} images gave {written} maps")
        yield replace(row, value=count / seconds, notes=f"{figure(seconds)} s, the whole process")


def fresh_process(bench: Bench) -> Iterator[Row]:
    work = "One image in a fresh process, against an empty CUDA program"
    row = Row(work, "×", at_most=1.7, program_2009="2.3×")
    if bench.why_no_gpu:
        yield replace(row, status="skipped: no GPU")
        return
    [image] = bench.spread_images(1)
    ours, empty = [], []
    with TemporaryDirectory() as scratch:
        # Taking turns spreads the machine's drift over both.
        for _ in range(FRESH_RUNS):
            empty.append(1000 * run([bench.programs / "empty_cuda_program"]).seconds)
            ours.append(1000 * bench.detect_to_png(image, Path(scratch)))
    yield replace(
        row,
        value=median(ours) / median(empty),
        notes=f"{median(ours):.0f} ms against {median(empty):.0f}, medians of {FRESH_RUNS}",
        details={"image": image.name, "damascene_ms": ours, "empty_ms": empty},
    )
