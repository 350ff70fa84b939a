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
FRAMES = 1000


def folder(bench: Bench) -> Iterator[Row]:
    count = 50 * len(bench.images)
    with TemporaryDirectory() as scratch:
        photos = Path(scratch, "photos")
        photos.mkdir()
        for number in range(0 if bench.why_no_gpu else count):
            shutil.copyfile(bench.images[number % len(bench.images)], photos / f"{number}.jpg")
        for model, target, old in (("reference", 450, "about 5"), ("objects", 3000, "")):
            work = f"A folder of {count} JPEGs to PNGs, `{model}`"
            row = Row(work, "a second", at_least=target, program_2009=old)
            if bench.why_no_gpu:
                yield replace(row, status="skipped: no GPU")
                continue
            maps = Path(scratch, model)
            seconds = bench.detect_to_png(photos, maps, "--model", model)
            if (written := len(list(maps.glob("*.png")))) != count:
                raise ProgramError(f"{count} images gave {written} maps")
            notes = f"{figure(seconds)} s, the whole process"
            yield replace(row, value=count / seconds, notes=notes)


def stream(bench: Bench) -> Iterator[Row]:
    row = Row("`objects`, 1080p frames from a pipe to a pipe", "a second", at_least=100)
    if bench.why_no_gpu:
        yield replace(row, status="skipped: no GPU")
        return
    with TemporaryDirectory() as scratch:
        frame = Path(scratch, "frame.ppm")
        bench.mosaics("one", "-o", frame, "--width", 1920, "--height", 1080)
        pipeline = 'cat "${@:2}" | "$1" detect - -o - --stream --backend cuda | wc -c'
        program = bench.programs / "damascene"
        outcome = run(["bash", "-o", "pipefail", "-c", pipeline, "-", program, *[frame] * FRAMES])
    if int(outcome.output) // (1920 * 1080) != FRAMES:
        raise ProgramError(f"{FRAMES} frames gave {outcome.output.strip()} bytes")
    notes = f"{FRAMES} frames in {figure(outcome.seconds)} s, the whole process"
    yield replace(row, value=FRAMES / outcome.seconds, notes=notes)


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
