"""These sections take the CPU's two comparisons from benchmarks/cpu-peers."""

import importlib.util
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .bench import Bench, run
from .table import Row, figure

ROOT = Path(__file__).resolve().parents[2]


def compare(bench: Bench, peer: str) -> Any:
    command = [sys.executable, ROOT / "benchmarks/cpu-peers", peer, bench.images[0].parents[1]]
    return json.loads(run([*command, "--bin", bench.programs]).output.splitlines()[-1])


def beside_openvino(bench: Bench) -> Iterator[Row]:
    work = "`objects`, soft map on two cores, against OpenVINO's int8"
    for package in ("nncf", "onnx"):
        if importlib.util.find_spec(package) is None:
            yield Row(work, status=f"skipped: {package} is not installed")
            return
    found = compare(bench, "openvino")
    notes = f"{figure(found['ours_ms'])} ms against {figure(found['openvino_ms'])}"
    target = 1 if found["has_vnni"] else None
    yield Row(work, "×", found["speed"], at_least=target, notes=notes, details=found)


def clang_beside_gcc(bench: Bench) -> Iterator[Row]:
    if not (ROOT / "build-clang/bin/damascene_speed").exists():
        yield Row("Clang's build against GCC's", status="skipped: no build in build-clang")
        return
    for name, found in compare(bench, "clang").items():
        if name != "cores":
            notes = f"{figure(found['clang_ms'])} ms against {figure(found['gcc_ms'])}"
            yield Row(
                f"Clang's build against GCC's, {name}",
                "×",
                found["ratio"],
                at_most=1.15,
                notes=notes,
            )
