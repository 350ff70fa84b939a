"""This section measures what the UCM adds to the detector's time, and how that grows with size."""

from collections.abc import Iterator
from statistics import mean, median

from .bench import Bench
from .table import Row, figure

MOSAIC_PARTS = 10


def added_time(bench: Bench) -> Iterator[Row]:
    # The CPU takes long for each image's gPb.
    images = bench.images[: 2 * MOSAIC_PARTS] if bench.why_no_gpu else bench.images
    result = bench.measure("regions", "--backend", bench.backend, "--mosaic", MOSAIC_PARTS, *images)
    singles = [median(times) for times in result["singles_ms"]]
    notes = f"slowest {figure(max(singles))} ms, of {len(singles)}"
    yield Row("gPb to UCM, median", "ms", median(singles), at_most=2, notes=notes, details=result)
    parts, mosaic = result["parts"], median(result["mosaic_ms"])
    yield Row(
        f"gPb to UCM, {parts} times the pixels",
        "×",
        mosaic / mean(singles[:parts]),
        at_most=1.3 * parts,
        notes=f"{figure(mosaic)} ms for a mosaic, against its parts' mean",
    )
