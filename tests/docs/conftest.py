"""Makes small stand-ins for the files that the manual's samples name."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import rasterio
from PIL import Image
from scipy.io import savemat

ROOT = Path(__file__).resolve().parents[2]


def save(path, array):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path)


def outlines_of(labels):
    return (labels != np.roll(labels, -1, 0)) | (labels != np.roll(labels, -1, 1))


def write_benchmarks(folder, photo):
    """The ground truth is model-labelled."""
    import damascene

    data = folder / "BSR/BSDS500/data"
    (data / "groundTruth/test").mkdir(parents=True)
    for number in range(10):
        image = photo[4 * number :, 9 * number :][:64, :72]
        labels = damascene.segment(image, regions=5).astype(np.uint8)
        soft = np.uint8(255 * damascene.detect(image, "soft"))
        save(folder / f"cells/images/{number}.png", image)
        save(folder / f"cells/groundTruth/{number}.png", labels)
        save(folder / f"cells/membranes/{number}.png", np.uint8(255 * ~outlines_of(labels)))
        save(folder / f"cell_maps/{number}.png", soft)
        save(folder / f"cell_labels/{number}.png", labels // 2 + 1)
        if number < 3:
            save(data / f"images/test/{number}.jpg", image)
            save(folder / f"my_maps/{number}.png", soft)
            truth = {"Segmentation": labels, "Boundaries": np.uint8(outlines_of(labels))}
            annotators = np.array([[truth]], object)
            savemat(data / f"groundTruth/test/{number}.mat", {"groundTruth": annotators})
    curves = folder / "published-curves"
    curves.mkdir()
    (curves / "R&D_bdry.txt").write_text("0.6 0.6 0.6 0.7 0.7 0.7 0.5\n")
    (curves / "R&D_bdry_thr.txt").write_text("0.9 0.3 0.45\n0.6 0.6 0.6\n0.3 0.9 0.45\n")


def write_scenes(folder, photo):
    bands = np.uint16(np.dstack([photo, photo[..., 1]]).transpose(2, 0, 1)) * 257
    place = {"crs": "EPSG:4326", "transform": rasterio.Affine(1e-4, 0, 10, 0, -1e-4, 50)}
    for name, count in [("scene", 4), ("fields", 4), ("ortho", 3)]:
        path = folder / f"{name}.tif"
        with rasterio.open(path, "w", "GTiff", 160, 107, count, dtype="uint16", **place) as file:
            file.write(bands[:count])
    ring = [[10.003, 49.998], [10.012, 49.998], [10.012, 49.992], [10.003, 49.998]]
    (folder / "parcels.json").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    subprocess.run(["ogr2ogr", "parcels.gpkg", "parcels.json"], cwd=folder, check=True)


@pytest.fixture(scope="session")
def stand_ins(tmp_path_factory):
    import damascene  # It is imported late, since test_warnings.py runs without a build.

    folder = tmp_path_factory.mktemp("stand-ins")
    shutil.copytree(ROOT / "examples", folder / "examples")
    photo = np.asarray(Image.open(ROOT / "examples/coffee.ppm").reduce(3))
    for name in ("photo.jpg", "scan.png", "photos/a.jpg", "photos/b.jpg", "archive/old/a.jpg"):
        save(folder / name, photo)
    for name in "ab":
        save(folder / f"network_maps/{name}.png", np.uint8(255 * damascene.detect(photo, "soft")))
    strokes = np.zeros((*photo.shape[:2], 4), np.uint8)
    strokes[2:5, 2:60], strokes[30:33, 70:90] = (0, 0, 255, 255), (255, 0, 0, 255)
    save(folder / "strokes.png", strokes)
    write_benchmarks(folder, photo)
    write_scenes(folder, photo)
    video = "ffmpeg -v error -f lavfi -i testsrc=size=96x64:duration=0.2 in.mp4"
    subprocess.run(video.split(), cwd=folder, check=True)
    return folder


@pytest.fixture(scope="session")
def installation(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("installation")
    subprocess.run(["cmake", "--install", ROOT / "build", "--prefix", prefix], check=True)
    return prefix
