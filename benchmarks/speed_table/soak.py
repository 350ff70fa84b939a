"""This section watches the memory of one process on thousands of images of all sizes."""

import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from .bench import Bench, ProgramError, run
from .table import Row, figure

IMAGES = 2000
PARTS = 4


def host_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


def device_megabytes() -> float:
    """Returns the memory in use on the whole first GPU, so nothing else may run on it."""
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return float(run(query).output.split()[0]) * 2**20 / 1e6


def mixed_sizes(bench: Bench) -> Iterator[Row]:
    work = f"{IMAGES} images of mixed sizes"
    if bench.why_no_gpu:
        yield Row(work, status="skipped: no GPU")
        return
    peaks = {"host": [0.0] * PARTS, "device": [0.0] * PARTS}
    with TemporaryDirectory() as photos, TemporaryDirectory() as maps:
        bench.mosaics("mixed", "-o", photos, "--count", IMAGES)
        start = time.perf_counter()
        command = [str(bench.programs / "damascene"), "detect", photos, "-o", maps, "--device", "0"]
        command += ["--model", "learned"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None:
                part = min(len(os.listdir(maps)) * PARTS // IMAGES, PARTS - 1)
                peaks["host"][part] = max(peaks["host"][part], host_megabytes(process.pid))
                peaks["device"][part] = max(peaks["device"][part], device_megabytes())
                time.sleep(0.02)
        seconds = time.perf_counter() - start
        if process.returncode != 0 or len(os.listdir(maps)) != IMAGES:
            raise ProgramError(f"{IMAGES} images gave {len(os.listdir(maps))} maps")
    for where, values in peaks.items():
        yield Row(
            f"{work}: {where} memory's peak in the second half, against the first",
            "×",
            max(values[PARTS // 2 :]) / max(values[: PARTS // 2]),
            at_most=1.1,
            notes=f"{', '.join(map(figure, values))} MB by quarter; {figure(seconds)} s",
        )
