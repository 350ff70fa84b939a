"""These sections time the installed Python package on CUDA tensors, beside C++ and PyTorch."""

import sysconfig
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch.nn import functional

import damascene

from .bench import Bench, ProgramError, run
from .peers import torch_network
from .table import Row, figure

ROUNDS = 3
BATCH = 64


def beside_cpp(bench: Bench) -> Iterator[Row]:
    work = "`damascene.detect` on a CUDA tensor, against C++"
    if bench.why_no_gpu:
        yield Row(work, status="skipped: no GPU")
        return
    images = [np.rint(255 * damascene.read_image(path)).astype(np.uint8) for path in bench.images]
    tensors = [torch.from_numpy(image).cuda() for image in images]
    with TemporaryDirectory() as maps:
        # The package's own program is the reference, since another compiler rounds differently.
        program = Path(sysconfig.get_path("scripts"), "damascene")
        run([program, "detect", *bench.images, "--model=learned", "-o", maps, "--format", "npy"])
        for path, tensor in zip(bench.images, tensors, strict=True):
            if (
                damascene.detect(tensor, model="learned").cpu().numpy()
                != np.load(f"{maps}/{path.stem}.npy")
            ).any():
                raise ProgramError(f"{path.name} differs from the command line's map")

    python_ms, cpp_ms = [], []
    # Taking turns spreads the machine's drift over both.
    for _ in range(ROUNDS):
        runs = bench.measure(
            "detect", "--model=learned", "--on-device", "--warm-up", len(images), *bench.images
        )
        cpp_ms += [result["ms"] for result in runs]
        for tensor in tensors:
            damascene.detect(tensor, model="learned")  # Python gets the same warm-up as C++.
        for tensor in tensors:
            start = time.perf_counter()
            damascene.detect(tensor, model="learned")
            python_ms.append(1000 * (time.perf_counter() - start))
    notes = f"{figure(median(python_ms))} ms against {figure(median(cpp_ms))}; equal maps"
    yield Row(work, "×", median(python_ms) / median(cpp_ms), at_most=1.05, notes=notes)


def milliseconds_of(works: Mapping[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """Returns each work's median, from an idle GPU to an idle GPU. They take turns in rounds."""
    times: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(ROUNDS):
        for name, work in works.items():
            for _ in range(repeats):
                torch.cuda.synchronize()
                start = time.perf_counter()
                work()
                torch.cuda.synchronize()
                times[name].append(1000 * (time.perf_counter() - start))
    return {name: median(own) for name, own in times.items()}


def wide_batch(bench: Bench) -> torch.Tensor:
    images = [np.rint(255 * damascene.read_image(path)).astype(np.uint8) for path in bench.images]
    wide = [image for image in images if image.shape[0] < image.shape[1]]
    return torch.from_numpy(np.stack(wide[:BATCH])).cuda()


def regions(bench: Bench) -> Iterator[Row]:
    if bench.why_no_gpu:
        yield Row("`objects`, regions of CUDA tensors", status="skipped: no GPU")
        return
    batch, detector = wide_batch(bench), damascene.Detector("objects")
    singles = (detector.hierarchy(image).ucm() for image in batch)
    if not all(map(torch.equal, detector.detect(batch, "ucm"), singles)):
        raise ProgramError("the batch's UCMs differ from those of the images' hierarchies")
    [together] = milliseconds_of({"ucm": partial(detector.detect, batch, "ucm")}, 3).values()
    yield Row(f"`objects`, the UCMs of {len(batch)} CUDA tensors", "ms", together, at_most=25)
    cuts = {
        str(number): partial(damascene.segment, image, regions=20, model="objects")
        for number, image in enumerate(batch)
    }
    each = milliseconds_of(cuts, 1).values()
    notes = f"slowest {figure(max(each))} ms"
    yield Row("`objects`, 20 regions of one, median", "ms", median(each), at_most=2, notes=notes)


def beside_pytorch(bench: Bench) -> Iterator[Row]:
    if bench.why_no_gpu:
        yield Row("`objects` on CUDA tensors, against PyTorch", status="skipped: no GPU")
        return
    batch = wide_batch(bench)
    frame = functional.interpolate(batch[:1].movedim(3, 1).float(), (2160, 3840), mode="bilinear")
    detector = damascene.Detector("objects", size="full")
    if not all(map(torch.equal, detector.detect(batch), map(detector.detect, batch))):
        raise ProgramError("the batch's maps differ from the single images'")
    for model, name, tensors, target, repeats in (
        ("objects", f"{BATCH} CUDA tensors", batch, 1.15, 20),
        ("objects", "one CUDA tensor", batch[:1], 1.4, 200),
        ("objects", "one 4K tensor", frame.movedim(1, 3).round().byte().contiguous(), 1.15, 20),
        ("objects-large", "one CUDA tensor", batch[:1], 1.0, 50),
    ):
        detector = damascene.Detector(model, size="full")
        peers = torch_network.forms(model, tensors)
        ours = {k: partial(detector.detect, tensors.squeeze(0), k) for k in ("soft", "thin")}
        both = torch.stack([ours["soft"]().flatten(), peers["compiled"]().flatten()])
        if (agreement := float(torch.corrcoef(both)[0, 1])) < 0.99:
            raise ProgramError(f"PyTorch's map of {name} correlates at only {agreement:.3f}")
        captured = torch_network.graphed(ours["soft"])
        ms = milliseconds_of({**ours, "soft in a CUDA graph": captured, **peers}, repeats)
        yield Row(
            f"`{model}`, soft map of {name} in Python, against PyTorch",
            "×",
            min(ms[form] for form in peers) / ms["soft"],
            at_least=target,
            notes=", ".join(f"{key} {figure(value)}" for key, value in ms.items()) + " ms",
            details=ms,
        )
        if tensors is batch:
            yield Row(
                "Their thin maps, against the soft", "×", ms["thin"] / ms["soft"], at_most=1.2
            )
