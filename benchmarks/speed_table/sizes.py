"""This section measures large images, which are mosaics so that they have detail everywhere."""

import csv
import json
import os
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from .bench import Bench, run
from .detector import summarise
from .table import Row, figure

BSDS_PIXELS = 481 * 321
GROWING_SIZES = [(865, 577), (1500, 1000), (2739, 1826), (4743, 3162)]
WINDOW = 400


def mosaic(bench: Bench, folder: str, width: int, height: int) -> Path:
    path = Path(folder, f"{width}x{height}.jpg")
    bench.mosaics("one", "-o", path, "--width", width, "--height", height)
    return path


def growth(bench: Bench) -> Iterator[Row]:
    small = bench.spread_images(5)
    with TemporaryDirectory() as scratch:
        large = [mosaic(bench, scratch, *size) for size in GROWING_SIZES]
        for backend in sorted({bench.backend, "cpu"}):
            warm_up = len(small + large) if backend == "cuda" else 1
            options = ["--backend", backend, "--warm-up", warm_up]
            runs = bench.measure("detect", "--model", "learned", *options, *small, *large)
            for key, what, factor, unit in (
                ("ms", "Time", 1e6, "ns"),
                ("peak_bytes", "Memory", 1, "B"),
            ):
                rates = [factor * median(run[key] for run in runs[: len(small)]) / BSDS_PIXELS]
                for (width, height), result in zip(GROWING_SIZES, runs[len(small) :], strict=True):
                    rates.append(factor * result[key] / (width * height))
                yield Row(
                    f"{what} per pixel up to 15 megapixels, against 0.15, {backend}",
                    "×",
                    max(rates[1:]) / rates[0],
                    at_most=1.5,
                    notes=f"{', '.join(map(figure, rates))} {unit} at 0.15, 0.5, 1.5, 5 and 15",
                    details=runs,
                )


def strips(bench: Bench) -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        square, strip = mosaic(bench, scratch, 400, 400), Path(scratch, "strip.ppm")
        bench.mosaics("one", "-o", strip, "--width", 80000, "--height", 2)
        shared = Path(os.environ.get("DAMASCENE_DATA", ""), "rasters/shapes/strip.png")
        strip = shared if shared.exists() else strip
        for backend in sorted({bench.backend, "cpu"}):
            for model in ("objects", "details", "learned", "reference", "classic"):
                options = ["--backend", backend, "--model", model, "--warm-up", 2]
                runs = bench.measure("detect", *options, *[square, strip] * 3)
                square_ms, strip_ms = (median(run["ms"] for run in runs[i::2]) for i in (0, 1))
                work = f"{strip.name} of 80000×2 against 400×400, `{model}`, {backend}"
                notes = f"{figure(strip_ms)} ms against {figure(square_ms)}"
                yield Row(work, "×", strip_ms / square_ms, at_most=3, notes=notes, details=runs)


def large_ucm(bench: Bench) -> Iterator[Row]:
    row = Row("`reference`, a UCM of 6000×4000, detection alone", "ms", at_most=600)
    if bench.why_no_gpu:
        yield replace(row, status="skipped: no GPU")
        return
    with TemporaryDirectory() as scratch:
        images = [mosaic(bench, scratch, 6000, 4000)] * 3
        yield summarise(row, bench.measure("detect", "--model=reference", "--hierarchy", *images))


def large_images(bench: Bench) -> Iterator[Row]:
    cases: list[tuple[tuple[int, int], str, float | None]] = [
        ((481, 321), "--memory 200M", None),
        ((6000, 4000), "--memory 4G", 2),
        ((6000, 4000), f"--spectral-window {WINDOW}", None),
        ((6000, 4000), "--scale 0.25", None),
        ((6000, 4000), "--map ucm", None),
        ((12000, 8400), "--map thin", None),
    ]
    with TemporaryDirectory() as scratch:
        for (width, height), options, seconds in cases:
            row = Row(f"A JPEG of {width}×{height}, `{options}`, the whole process", "s")
            if bench.why_no_gpu:
                yield replace(row, status="skipped: no GPU")
                continue
            image = mosaic(bench, scratch, width, height)
            command = [bench.programs / "damascene", "detect", image, "-o", scratch]
            command += ["--model", "learned"]
            outcome = run([*command, *options.split(), "--report", "json"])
            report = json.loads(outcome.output)
            notes = f"detection {figure(report['total_ms'])} ms"
            notes += f"; peak {report['peak_bytes'] / 1e6:.0f} MB"
            yield replace(row, value=outcome.seconds, at_most=seconds, notes=notes, details=report)


def longest_kernel(bench: Bench) -> Iterator[Row]:
    # On the largest image the networks launch thousands of kernels, and ncu takes minutes.
    cases = [
        ((12000, 8400), "--model reference"),
        ((3000, 2000), "--model reference --spectral-pixels 6000000"),
        ((3000, 2000), "--model learned"),
    ]
    for (width, height), options in cases:
        row = Row(f"The longest kernel for {width}×{height}, `{options}`", "ms", at_most=100)
        if bench.why_no_gpu or not shutil.which("ncu"):
            yield replace(row, status="skipped: it needs a GPU and ncu")
            continue
        with TemporaryDirectory() as scratch:
            profiler = "ncu --csv --metrics gpu__time_duration.sum --print-units base"
            profiler += " --clock-control none --cache-control none"
            image = mosaic(bench, scratch, width, height)
            command = [bench.programs / "damascene", "detect", image, "-o", scratch]
            lines = run([*profiler.split(), *command, *options.split()]).output.splitlines()
        launches = [
            (float(entry["Metric Value"].replace(",", "")) / 1e6, entry["Kernel Name"])
            for entry in csv.DictReader(line for line in lines if line.startswith('"'))
        ]
        milliseconds, name = max(launches)
        yield replace(row, value=milliseconds, notes=f"{name[:60]}, of {len(launches)} launches")


def mosaic_scores(bench: Bench) -> Iterator[Row]:
    split = bench.images[0].parent
    truth = split.parents[1] / "groundTruth" / split.name

    def ods(side: int, window: int) -> float:
        with TemporaryDirectory() as scratch:
            options = ["--side", side, "--spectral-window", window, "--ground-truth", truth]
            return float(bench.mosaics("score", "-o", scratch, *options))

    single = ods(1, 0)
    for window, target in ((WINDOW, 0.015), (0, None)):
        score = ods(4, window)
        setting = f"`--spectral-window {window}`" if window else "no windows"
        yield Row(
            f"ODS lost in 4×4 mosaics, {setting}",
            value=single - score,
            at_most=target,
            notes=f"{score:.4f} against {single:.4f}, 20 pixels and more from the joins",
        )
