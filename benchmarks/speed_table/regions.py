"""This section measures what the UCM adds to the detector's time, and how that grows with size."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import mean, median

from .bench import Bench
from .table import Row, figure

MOSAIC_PARTS = 10
ROUNDS = 3


def beside_the_thin_map(bench: Bench) -> Row:
    row = Row("`reference`, what the UCM adds to the thin map, median", "ms", at_most=1)
    if bench.why_no_gpu:
        return replace(row, status="skipped: no GPU")

    def times(*options: str) -> list[float]:
        command = ["detect", "--model=reference", *options, "--warm-up", len(bench.images)]
        return [run["ms"] for run in bench.measure(*command, *bench.images)]

    # Taking turns spreads the machine's drift over both.
    rounds = [
        [ucm - thin for ucm, thin in zip(times("--ucm"), times(), strict=True)]
        for _ in range(ROUNDS)
    ]
    added = [median(of_image) for of_image in zip(*rounds, strict=True)]
    return replace(row, value=median(added), notes=f"at most {figure(max(added))} ms")


def added_time(bench: Bench) -> Iterator[Row]:
    yield beside_the_thin_map(bench)
    # The CPU takes long for each image's gPb.
    images = bench.images[: 2 * MOSAIC_PARTS] if bench.why_no_gpu else bench.images
    result = bench.measure("regions", "--backend", bench.backend, "--mosaic", MOSAIC_PARTS, *images)
    singles = [median(times) for times in result["singles_ms"]]
    notes = f"slowest {figure(max(singles))} ms, of {len(singles)}"
    yield Row(
        "gPb to a hierarchy and its UCM, as stages, median",
        "ms",
        median(singles),
        at_most=2,
        notes=notes,
        details=result,
    )
    parts, mosaic = result["parts"], median(result["mosaic_ms"])
    yield Row(
        f"gPb to UCM, {parts} times the pixels",
        "×",
        mosaic / mean(singles[:parts]),
        at_most=1.3 * parts,
        notes=f"{figure(mosaic)} ms for a mosaic, against its parts' mean",
    )
