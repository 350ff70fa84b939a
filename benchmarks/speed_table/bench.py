"""All sections share these images and programs, and the code that runs them."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


class ProgramError(Exception):
    """A program that the table needs did not do its work."""


@dataclass(frozen=True)
class Outcome:
    output: str
    seconds: float


def run(
    command: Sequence[object],
    cores: Sequence[int] | None = None,
    timeout: float | None = None,
    directory: Path | None = None,
) -> Outcome:
    """Runs a program, if need be on `cores` alone, and times its whole process.

    With a `timeout` Python polls for the exit, which blurs the time by up to 50 ms.
    """
    words = [str(word) for word in command]
    name = Path(words[0]).name
    allowed = os.sched_getaffinity(0)
    # The child inherits this thread's cores.
    os.sched_setaffinity(0, cores or allowed)
    start = time.perf_counter()
    try:
        process = subprocess.run(
            words, capture_output=True, errors="replace", timeout=timeout, cwd=directory
        )
    except subprocess.TimeoutExpired:
        raise ProgramError(f"{name} was stopped after {timeout:g} s") from None
    except OSError as error:
        raise ProgramError(f"{words[0]}: {error.strerror}") from None
    finally:
        os.sched_setaffinity(0, allowed)
    seconds = time.perf_counter() - start
    if process.returncode < 0:
        raise ProgramError(f"{name}: {signal.strsignal(-process.returncode)}")
    if process.returncode > 0:
        lines = process.stderr.strip().splitlines()
        raise ProgramError(lines[-1] if lines else f"{name} exited with {process.returncode}")
    return Outcome(process.stdout, seconds)


@dataclass(frozen=True)
class Bench:
    programs: Path
    images: list[Path]
    why_no_gpu: str
    cpu_images: int
    peer_seconds: float

    @property
    def backend(self) -> str:
        return "cpu" if self.why_no_gpu else "cuda"

    def spread_images(self, count: int) -> list[Path]:
        """Returns the middle image of each of `count` equal parts of the list."""
        count = min(count, len(self.images))
        return [self.images[(2 * k + 1) * len(self.images) // (2 * count)] for k in range(count)]

    def measure(self, *arguments: object, cores: Sequence[int] | None = None) -> Any:
        return json.loads(run([self.programs / "damascene_speed", *arguments], cores).output)

    def mosaics(self, *arguments: object) -> str:
        return run([self.programs / "damascene_mosaics", *arguments, *self.images]).output

    def detect_to_png(self, source: Path, output: Path, *more: str) -> float:
        """Returns the seconds that the real program takes."""
        options = ["-o", output, "--format", "png", "--backend", "cuda", "--quiet", *more]
        return run([self.programs / "damascene", "detect", source, *options]).seconds
