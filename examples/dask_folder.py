"""This example runs a folder through a Dask cluster, with one detector for each worker.

usage: python dask_folder.py SCHEDULER_ADDRESS PHOTOS MAPS

Every machine must see both folders. Give each worker one GPU:
    CUDA_VISIBLE_DEVICES=0 dask worker SCHEDULER_ADDRESS --nthreads 2
"""

import sys
from pathlib import Path

from distributed import Client, WorkerPlugin, as_completed, get_worker

import damascene


class KeepDetector(WorkerPlugin):  # type: ignore[misc]
    """Dask sends this to each worker, also to one that joins later or replaces a lost one."""

    name = "damascene"

    def __init__(self, detector: damascene.Detector) -> None:
        self.detector = detector


def detect_file(photo: Path, maps: Path) -> None:
    detector = get_worker().plugins[KeepDetector.name].detector
    # A map appears whole or not at all, so Dask may safely run a lost worker's task again.
    damascene.write_map(maps / f"{photo.stem}.png", detector.detect(damascene.read_image(photo)))


def main(scheduler: str, photos: str, maps: str) -> int:
    paths = sorted(Path(photos).resolve().glob("[!.]*"))
    if len({path.stem for path in paths}) < len(paths):
        raise SystemExit(f"{photos}: two files have the same stem, so their maps would collide")
    failures = 0
    with Client(scheduler) as client:
        client.register_plugin(KeepDetector(damascene.Detector()))
        tasks = client.map(detect_file, paths, maps=Path(maps).resolve(), pure=False)
        for task in as_completed(tasks):
            try:
                task.result()
            except Exception as error:  # One bad file does not stop the rest.
                print(error, file=sys.stderr)
                failures += 1
    print(f"{len(paths) - failures} of {len(paths)} maps written")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
