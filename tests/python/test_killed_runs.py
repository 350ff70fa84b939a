"""Kills runs at random moments, and looks at what they leave."""

import random
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from conftest import save_pnm

IMAGES = 6
VARIANTS = [
    ["--regions", "3", "--table", "--polygons"],
    ["--regions", "7", "--table", "--format", "npy"],
    ["--regions", "5", "--polygons", "--lines"],
    ["--regions", "7", "--polygons"],
]


def contents(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def command(folder, output, *options):
    return ["damascene", "segment", folder / "in", "-o", folder / output, *options]


@pytest.fixture
def images(tmp_path):
    rng = np.random.default_rng(0)
    for number in range(IMAGES):
        blocks = rng.integers(0, 255, (4, 5, 3), np.uint8)
        save_pnm(tmp_path / f"in/{number}.ppm", blocks.repeat(8, 0).repeat(8, 1))
    return tmp_path


def check_one_run_each(found, truths):
    """The two variants with seven regions have the same labels, so their files may mix."""
    results = [truths[0], truths[1] | truths[3], truths[2]]
    for number in range(IMAGES):
        own = {name: data for name, data in found.items() if name.stem == str(number)}
        assert any(own.items() <= result.items() for result in results), sorted(own)


def run_until_killed(words, rng, is_traced):
    """The moment is a random system call that changes a folder, or else a random time."""
    if is_traced:
        call = rng.choice(["rename,renameat,renameat2", "unlink,unlinkat", "write", "flock"])
        stop = f"--inject={call}:signal=KILL:when={rng.randint(1, 5)}"
        return subprocess.run(["strace", "-fo", "/dev/null", stop, *words], capture_output=True)
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        for _ in range(rng.randint(1, IMAGES - 2)):
            process.stdout.readline()
        time.sleep(rng.random() / 100)
        process.kill()
    return process


@pytest.mark.parametrize("is_traced", [False, True], ids=["at a time", "at a system call"])
def test_a_kill_never_loses_an_input_or_mixes_two_runs(images, is_traced):
    if is_traced and (not shutil.which("strace") or subprocess.call(["strace", "-c", "true"])):
        pytest.skip("no strace")
    quick = ["--model", "details", "--backend", "cpu", "--threads", "1"]
    truths = []
    for number, options in enumerate(VARIANTS):
        subprocess.run(command(images, f"whole{number}", *options, *quick), check=True)
        truths.append(contents(images / f"whole{number}"))
    inputs, rng, kills = contents(images / "in"), random.Random(1), 0
    for _ in range(30):
        words = command(images, "out", *rng.choice(VARIANTS), *quick)
        status = run_until_killed(words, rng, is_traced).returncode
        assert status in (0, -signal.SIGKILL, 128 + signal.SIGKILL)
        kills += status != 0
        check_one_run_each(contents(images / "out"), truths)
        if rng.random() < 0.6:
            wanted = rng.randrange(len(VARIANTS))
            resumed = command(images, "out", *VARIANTS[wanted], *quick, "--skip-existing")
            assert b"vouch" not in subprocess.run(resumed, check=True, capture_output=True).stderr
            found = contents(images / "out")
            assert truths[wanted].items() <= found.items()
            check_one_run_each(found, truths)
    assert kills >= 10
    assert contents(images / "in") == inputs


def test_shards_that_run_at_once_share_a_record(images):
    words = command(images, "out", "--model", "details", "--backend", "cpu", "--table")
    for regions in "35":
        shards = [
            subprocess.Popen([*words, "--regions", regions, "--shard", f"{shard}/3"])
            for shard in range(3)
        ]
        assert [shard.wait() for shard in shards] == [0, 0, 0]
    again = subprocess.run([*words, "--regions", "5", "--skip-existing"], capture_output=True)
    assert (again.returncode, again.stdout, again.stderr) == (0, b"", b"")


def test_an_interrupted_stack_leaves_nothing(tmp_path):
    frame = save_pnm(tmp_path / "z.pgm", np.eye(64, dtype=np.uint8) * 255).read_bytes()
    (tmp_path / "z.pgm").write_bytes(frame * 3000)
    words = ["damascene", "segment", "z.pgm", "-o", "out", "--format", "npy", "--backend", "cpu"]
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        assert b"page 1:" in process.stdout.readline()
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert [path for path in (tmp_path / "out").rglob("*") if path.is_file()] == []
