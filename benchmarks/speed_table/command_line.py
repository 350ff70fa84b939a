"""Measures Damascene on BSDS500 val against its speed targets, and beside its peers.

It prints a Markdown table, and exits with 1 if a measurement failed. A missed target is no failure.
The peers are those of CuPy, PyTorch, SciPy, OpenCV and OpenVINO that this Python has.
"""

import argparse
import importlib
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path

from .bench import Bench, ProgramError, run
from .table import HEADER, Row

# Sections are imported only when they run, since only some need NumPy and SciPy.
SECTIONS = {
    "gpu": ("detector", "on_gpu"),
    "folder": ("program", "folder"),
    "stream": ("program", "stream"),
    "fresh": ("program", "fresh_process"),
    "regions": ("regions", "added_time"),
    "eigensolver": ("eigensolver", "beside_peers"),
    "neighbours": ("neighbours", "beside_peers"),
    "kmeans": ("kmeans", "beside_peers"),
    "blobs": ("blobs", "beside_peers"),
    "python": ("tensors", "beside_cpp"),
    "python-regions": ("tensors", "regions"),
    "network": ("tensors", "beside_pytorch"),
    "cpu": ("detector", "on_cpu"),
    "openvino": ("processors", "beside_openvino"),
    "clang": ("processors", "clang_beside_gcc"),
    "growth": ("sizes", "growth"),
    "strips": ("sizes", "strips"),
    "large-ucm": ("sizes", "large_ucm"),
    "large": ("sizes", "large_images"),
    "kernels": ("sizes", "longest_kernel"),
    "mosaic": ("sizes", "mosaic_scores"),
    "soak": ("soak", "mixed_sizes"),
}


def val_images(root: str) -> list[Path]:
    folder = Path(root).resolve()
    ways = ["BSR", "BSDS500", "data", "images", "val"]
    for first in range(len(ways) + 1):
        if images := sorted(folder.joinpath(*ways[first:]).glob("[!.]*.jpg")):
            return images
    raise argparse.ArgumentTypeError(f"{root} leads to no BSDS500/data/images/val with JPEGs")


def section_names(text: str) -> list[str]:
    names = text.split(",")
    if unknown := [name for name in names if name not in SECTIONS]:
        raise argparse.ArgumentTypeError(f"{unknown[0]} is none of {', '.join(SECTIONS)}")
    return names


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("images", metavar="ROOT", type=val_images, help="any folder on the way to val's images")
    add("--json", metavar="FILE", type=Path, help="rewritten after each section")
    built = Path(__file__).parents[2] / "build/bin"
    add("--bin", metavar="DIR", type=Path, default=built, help="the programs (default: build/bin)")
    add("--only", type=section_names, default=list(SECTIONS), help=f"of {','.join(SECTIONS)}")
    add("--cpu-images", metavar="N", type=int, default=3, help="for the section cpu (default: 3)")
    add("--peer-seconds", metavar="S", type=float, default=3, help="for one run (default: 3)")
    arguments = parser.parse_args()
    if not (arguments.cpu_images > 0 and arguments.peer_seconds > 0):
        parser.error("--cpu-images and --peer-seconds must be positive")
    return arguments


def rows_of(section: str, bench: Bench) -> Iterator[Row]:
    module, function = SECTIONS[section]
    try:
        yield from getattr(importlib.import_module(f".{module}", __package__), function)(bench)
    except ModuleNotFoundError as error:
        yield Row(section, status=f"skipped: {error.name} is not installed")
    except ProgramError as error:
        yield Row(section, status=f"failed: {error}")
    except Exception as error:  # The other sections are still worth having.
        yield Row(section, status=f"failed: {type(error).__name__}: {error}")


def main() -> int:
    arguments = parse_arguments()
    programs = arguments.bin.resolve()
    try:
        device = json.loads(run([programs / "damascene_speed", "device"]).output)
    except ProgramError as error:
        raise SystemExit(f"{error}\n`scripts/build --preset dev` builds the programs.") from None
    bench = Bench(
        programs,
        arguments.images,
        device["why_no_gpu"],
        arguments.cpu_images,
        arguments.peer_seconds,
    )
    cores = len(os.sched_getaffinity(0))
    print(f"{device['name']}; {cores} host cores; {len(bench.images)} images.")
    if bench.why_no_gpu:
        print(f"There is no GPU, because {bench.why_no_gpu}")
    print(f"\n{HEADER}", flush=True)

    sections: dict[str, object] = {}
    results = {"device": device, "cores": cores, "images": len(bench.images), "sections": sections}
    failed = False
    for section in arguments.only:
        start = time.perf_counter()
        rows = []
        for row in rows_of(section, bench):
            print(row.as_markdown(), flush=True)
            rows.append(row.as_json())
            failed |= row.failed
        sections[section] = {"seconds": time.perf_counter() - start, "rows": rows}
        if arguments.json:
            arguments.json.parent.mkdir(parents=True, exist_ok=True)
            arguments.json.write_text(json.dumps(results, indent=1) + "\n")
    return int(failed)
