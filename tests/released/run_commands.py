"""Runs a list of commands, each in a fresh copy of the data, and checks what they do.

usage: run_commands.py PROGRAM LIST

In the list, `$` begins a line for the shell, which stops at the first failure. The indented lines
below it are its checks: each names a method of `Outcome` and gives its arguments. The exit status
must be 0 unless `status` says otherwise. The file `-` is the command's standard output.
"""

import json
import math
import os
import re
import shlex
import shutil
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

DATA = Path(__file__).resolve().parent / "data"
SIGNATURES = {
    ".geojson": b"{",
    ".json": b"{",
    ".mat": b"MATLAB",
    ".npy": b"\x93NUMPY",
    ".pgm": b"P5",
    ".png": b"\x89PNG",
    ".tiff": b"II",
}


class CheckError(Exception):
    pass


def require(holds, finding):
    if not holds:
        raise CheckError(finding)


def unpack(form, data):
    """`form` is a byte order and a type, such as "<f"."""
    return [value for (value,) in struct.iter_unpack(form, data)]


def paeth(left, up, corner):
    return min(left, up, corner, key=lambda value: abs(left + up - corner - value))


def read_png(data):
    width, height, depth, colour = struct.unpack_from(">IIBB", data, 16)
    channels = {0: 1, 2: 3, 4: 2, 6: 4}[colour]
    packed, start = b"", 8
    while start < len(data):
        size, kind = struct.unpack_from(">I4s", data, start)
        packed += data[start + 8 : start + 8 + size] if kind == b"IDAT" else b""
        start += size + 12
    step = channels * depth // 8
    filtered, length = zlib.decompress(packed), width * step + 1
    samples, above = bytearray(), bytes(length + step)
    for y in range(height):
        # A pixel of zeros stands before the row, as PNG's filters assume.
        row = bytearray(step) + filtered[y * length + 1 : (y + 1) * length]
        for i in range(step, len(row)):
            left, up, corner = row[i - step], above[i], above[i - step]
            guesses = (0, left, up, (left + up) // 2, paeth(left, up, corner))
            row[i] = (row[i] + guesses[filtered[y * length]]) % 256
        samples += row[step:]
        above = row
    shape = [height, width] if channels == 1 else [height, width, channels]
    return shape, unpack(">H" if depth == 16 else ">B", samples), 2**depth - 1


def read_array(name, data):
    """Returns the shape, the samples in row order, and the sample that stands for 1."""
    if data.startswith(b"\x89PNG"):
        return read_png(data)
    if header := re.match(rb"P5\s+(\d+)\s+(\d+)\s+255\s", data):
        return [int(header[2]), int(header[1])], list(data[header.end() :]), 255
    if data.startswith(b"\x93NUMPY"):
        header, samples = data[10:].split(b"\n", 1)
        require(b"False" in header, f"{name} is not in row order")
        form = {b"<f4": "<f", b"<i4": "<i", b"|u1": "<B"}[re.search(rb"[<|]\w\d", header)[0]]
        shape = re.findall(rb"\d+", re.search(rb"\(.*\)", header)[0])
        return [int(side) for side in shape], unpack(form, samples), 1
    if name.endswith(".ary"):
        rank, planes, width, height = unpack("<i", data[:16])
        stored = unpack("<f", data[16:])
        require((rank, planes, len(stored)) == (3, 8, 8 * width * height), f"{name} is malformed")
        samples = [
            stored[((3 - plane) % 8 * width + x) * height + y]
            for plane in range(8)
            for y in range(height)
            for x in range(width)
        ]
        return [8, height, width], samples, 1
    require(name.endswith(".pb"), f"{name} has an unknown format")
    return unpack("<i", data[:8])[::-1], unpack("<f", data[8:]), 1


def correlation(a, b):
    def covariance(u, v):
        return sum(x * y for x, y in zip(u, v, strict=True)) - sum(u) * sum(v) / len(u)

    return covariance(a, b) / math.sqrt(covariance(a, a) * covariance(b, b))


class Outcome:
    def __init__(self, folder, process):
        self._folder = folder
        self._process = process

    def _bytes(self, name):
        return self._process.stdout if name == "-" else (self._folder / name).read_bytes()

    def _array(self, name):
        shape, samples, unit = read_array(name, self._bytes(name))
        require(len(samples) == math.prod(shape), f"{name} has {len(samples)} samples")
        return shape, samples, unit

    def _field(self, name, path):
        value = json.loads(self._bytes(name))
        for key in path.split("."):
            value = value[int(key) if isinstance(value, list) else key]
        return value

    def status(self, wanted):
        found = self._process.returncode
        require(found == int(wanted), f"the exit status is {found}")

    def writes(self, *names):
        """The files exist, and begin as their formats do."""
        for name in names:
            data = self._bytes(name)
            require(data and data.startswith(SIGNATURES.get(Path(name).suffix, b"")), name)

    def omits(self, *names):
        for name in names:
            require(not (self._folder / name).exists(), f"{name} exists")

    def holds(self, name, pattern):
        """The file's text matches a regular expression somewhere."""
        require(re.search(pattern, self._bytes(name).decode(), re.MULTILINE), "nothing matches")

    def keys(self, name, *paths):
        """The JSON has these keys. A dot leads into an object or a list."""
        for path in paths:
            self._field(name, path)

    def value(self, name, path, text, tolerance=None):
        found, wanted = self._field(name, path), json.loads(text)
        holds = found == wanted if tolerance is None else abs(found - wanted) <= float(tolerance)
        require(holds, f"the value is {found!r}")

    def table(self, name, released):
        """The text has the released file's rows and words, and nearly its numbers."""
        found, wanted = (
            [re.split(r"[ ,]+", line.strip()) for line in self._bytes(file).decode().splitlines()]
            for file in (name, released)
        )
        for row, wanted_row in zip(found, wanted, strict=True):
            for a, b in zip(row, wanted_row, strict=True):
                require(a == b or abs(float(a) - float(b)) <= 0.01, f"{a} stands for {b}")

    def shape(self, name, *sides):
        """The array has this shape, and is not blank."""
        shape, samples, _ = self._array(name)
        require(shape == [int(side) for side in sides], f"the shape is {shape}")
        require(min(samples) < max(samples), "all samples are equal")

    def span(self, name, least, greatest):
        """These are the least and the greatest sample, as stored."""
        samples = self._array(name)[1]
        found = min(samples), max(samples)
        require(found == (float(least), float(greatest)), f"the samples span {found}")

    def masked(self, name):
        """The map is 0 where mask.png is, and not everywhere."""
        samples, mask = self._array(name)[1], self._array("mask.png")[1]
        left_out = [sample for sample, kept in zip(samples, mask, strict=True) if not kept]
        require(any(samples) and not any(left_out), "the map does not follow the mask")

    def like(self, name, other, least="0.995"):
        """The maps correlate as the manual promises, or by `least`, and are equally strong."""
        (shape, a, a_unit), (other_shape, b, b_unit) = self._array(name), self._array(other)
        require(shape == other_shape, f"the shape is {shape}")
        require(correlation(a, b) >= float(least), f"the correlation is {correlation(a, b)}")
        ratio = (sum(a) / a_unit) / (sum(b) / b_unit)
        require(abs(ratio - 1) <= 0.05, f"the sums' ratio is {ratio}")


def read_list(path):
    commands = []
    for line in path.read_text().replace("\\\n", " ").splitlines():
        if line.startswith("$ "):
            commands.append((line[2:], []))
        elif line and not line.startswith("#"):
            commands[-1][1].append(shlex.split(line))
    return commands


def run(command, checks, environment):
    """Returns whether all checks hold, and prints those that do not."""
    with tempfile.TemporaryDirectory() as scratch:
        # Only the content is copied, since the checkout may be read-only.
        for source in DATA.rglob("*.*"):
            copy = Path(scratch, source.relative_to(DATA))
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
        process = subprocess.run(
            ["sh", "-ec", command],
            cwd=scratch,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        if all(check[0] != "status" for check in checks):
            checks = [["status", "0"], *checks]
        outcome = Outcome(Path(scratch), process)
        failures = [failure for check in checks if (failure := failure_of(outcome, check))]
    if failures:
        print(f"$ {command}", *failures, process.stderr.decode(errors="replace"), sep="\n")
    return not failures


def failure_of(outcome, check):
    try:
        getattr(outcome, check[0])(*check[1:])
    except (CheckError, ArithmeticError, LookupError, OSError, ValueError) as error:
        return f"  {shlex.join(check)}: {error!r}"
    return None


def main(program, list_path):
    folder = Path(program).resolve().parent
    environment = os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    results = [run(*entry, environment) for entry in read_list(Path(list_path))]
    print(f"{sum(results)} of {len(results)} commands did as they must")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
