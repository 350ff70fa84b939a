"""This section times the warm detector, from bytes in host memory to a map in host memory."""

import os
from collections.abc import Iterator
from dataclasses import replace
from statistics import median
from typing import Any

from .bench import Bench
from .table import Row, figure

MAX_THREADS = 16
SUSPECTS = 20

# Each setting has the options, the row of the median, and the row of the slowest image.
SETTINGS = [
    (
        ["--model", "objects", "--soft"],
        Row("`objects`, soft map, median", "ms"),
        Row("`objects`, soft map, slowest", "ms"),
    ),
    (
        ["--model", "objects"],
        Row("`objects`, thin map, median", "ms", at_most=0.42),
        Row("`objects`, thin map, slowest", "ms"),
    ),
    (
        ["--model", "objects-large"],
        Row("`objects-large`, thin map, median", "ms", at_most=2.5),
        Row("`objects-large`, thin map, slowest", "ms"),
    ),
    (
        ["--model", "objects-open"],
        Row("`objects-open`, thin map, median", "ms", at_most=0.42),
        Row("`objects-open`, thin map, slowest", "ms"),
    ),
    (
        ["--model", "details"],
        Row("`details`, thin map, median", "ms"),
        Row("`details`, thin map, slowest", "ms"),
    ),
    (
        ["--model", "reference"],
        Row("`reference`, thin map, median", "ms", at_most=3.2, program_2009="229 ms (mean)"),
        Row("`reference`, slowest", "ms", at_most=5, program_2009="465 ms"),
    ),
    (
        ["--model", "learned"],
        Row("`learned`, thin map, median", "ms"),
        Row("`learned`, slowest", "ms"),
    ),
    (
        ["--model", "classic"],
        Row("`classic`, thin map, median", "ms", at_most=7, program_2009="153 ms (mean)"),
        Row("`classic`, slowest", "ms", program_2009="272 ms"),
    ),
    (
        ["--model", "reference", "--local"],
        Row("`reference`, local map, median", "ms", at_most=3, program_2009="about 48 ms"),
        Row("`reference`, local map, slowest", "ms"),
    ),
    (
        ["--model", "learned", "--local"],
        Row("`learned`, local map, median", "ms", at_most=3),
        Row("`learned`, local map, slowest", "ms"),
    ),
]


def summarise(row: Row, runs: list[dict[str, Any]]) -> Row:
    """Fills `row` with the median of the whole and of each stage."""
    times: dict[str, list[float]] = {}
    for run in runs:
        for stage, milliseconds in run["stages_ms"]:
            times.setdefault(stage, []).append(milliseconds)
    stages = {stage: median(values) for stage, values in times.items()}
    peak_bytes = max(run["peak_bytes"] for run in runs)
    notes = ", ".join(f"{stage} {value:.2f}" for stage, value in stages.items())
    notes += f" ms; peak {peak_bytes / 1e6:.0f} MB"
    if unconverged := sum(not run["converged"] for run in runs):
        notes += f"; {unconverged} not converged"
    details = {"stages_ms": stages, "peak_bytes": peak_bytes, "runs": runs}
    return replace(row, value=median(run["ms"] for run in runs), notes=notes, details=details)


def on_gpu(bench: Bench) -> Iterator[Row]:
    medians = {}
    for options, median_row, slowest_row in SETTINGS:
        if bench.why_no_gpu:
            yield from (replace(row, status="skipped: no GPU") for row in (median_row, slowest_row))
            continue
        command = ["detect", "--backend", "cuda", *options, "--warm-up"]
        runs = bench.measure(*command, len(bench.images), *bench.images)
        medians[" ".join(options)] = median(run["ms"] for run in runs)
        yield summarise(median_row, runs)
        train = sorted((bench.images[0].parents[1] / "train").glob("[!.]*.jpg"))
        if slowest_row.at_most and train:
            runs = runs + bench.measure(*command, len(train), *train)
        # A shared host stalls now and then, so the slowest runs are repeated to find slow images.
        paths = {path.name: path for path in [*bench.images, *train]}
        suspects = sorted(runs, key=lambda run: -run["ms"])[:SUSPECTS]
        again = bench.measure(
            *command, len(suspects), *[paths[run["image"]] for run in suspects] * 5
        )
        times = [
            median(run["ms"] for run in again[i :: len(suspects)]) for i in range(len(suspects))
        ]
        name = suspects[times.index(max(times))]["image"]
        notes = f"{name}, of {len(runs)}; the slowest single run took {figure(suspects[0]['ms'])}"
        yield replace(slowest_row, value=max(times), notes=notes)
    if medians:
        ratio = medians["--model learned"] / medians["--model reference"]
        yield Row("`learned` against `reference`", "×", ratio, at_most=1.3)


def cores_in_order() -> list[int]:
    """Returns the allowed cores, with the SMT siblings of earlier ones last."""

    def earlier_siblings(core: int) -> int:
        try:
            with open(f"/sys/devices/system/cpu/cpu{core}/topology/thread_siblings") as file:
                siblings = int(file.read().replace(",", ""), 16)
        except (OSError, ValueError):
            return 0
        return (siblings % (1 << core)).bit_count()

    return sorted(sorted(os.sched_getaffinity(0)), key=earlier_siblings)


def on_cpu(bench: Bench) -> Iterator[Row]:
    cores = cores_in_order()[:MAX_THREADS]
    images = bench.spread_images(bench.cpu_images)
    total_ms = {}
    for threads in sorted({1, min(2, len(cores)), len(cores)}):
        options = ["--backend", "cpu", "--threads", threads]
        runs, learned = (
            bench.measure("detect", "--model", model, *options, *images, cores=cores[:threads])
            for model in ("reference", "learned")
        )
        total_ms[threads] = sum(run["ms"] for run in runs)
        work = f"`reference` on {threads} CPU core{'s' * (threads > 1)}, median of {len(runs)}"
        yield summarise(Row(work, "ms", at_most=2000 if threads == 2 else None), runs)
        yield summarise(Row(work.replace("reference", "learned"), "ms"), learned)
        for model in ("objects", "details"):
            own = bench.measure(
                "detect", "--model", model, *options, *images, cores=cores[:threads]
            )
            yield summarise(Row(work.replace("reference", model), "ms"), own)
        ratio = sum(run["ms"] for run in learned) / total_ms[threads]
        yield Row(f"`learned` against `reference` on {threads}", "×", ratio, at_most=2)
        if threads > 1:
            yield Row(
                f"{threads} cores against one",
                "×",
                total_ms[1] / total_ms[threads],
                at_least=8 if threads == MAX_THREADS else None,
                notes=f"{figure(total_ms[threads])} ms against {figure(total_ms[1])} in all",
            )
    if len(cores) < MAX_THREADS:
        status = f"skipped: only {len(cores)} cores"
        yield Row(f"{MAX_THREADS} cores against one", "×", status=status, at_least=8)
