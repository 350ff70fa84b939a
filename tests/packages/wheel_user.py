"""Uses each part of the portable wheel, where the system has no image libraries."""

import subprocess
import time
from pathlib import Path

import numpy as np
from PIL import Image

import damascene

photo = np.asarray(Image.open("examples/coffee.ppm").reduce(3))
labels = damascene.segment(photo, regions=8)
assert len(damascene.trace_polygons(labels, simplify=1)) == 8

scores = {}
networks = "objects", "objects-large", "objects-open", "details", "learned"
for model in (*networks, "reference", "classic"):
    hierarchy = damascene.Detector(model).hierarchy(photo)
    scores[model] = damascene.score({"cup": hierarchy}, {"cup": labels}, truth="labels")
    assert scores[model].ods > 0.5
scores["objects"].save("result")
assert "| result | " in damascene.table("result")
assert "classic" in damascene.plot(scores)

damascene.Trainer([photo], [labels], from_model="details", steps=2).train().save("a.safetensors")
assert damascene.detect(photo, model="a.safetensors").max() > 0.5

expected = sorted(Path("files").glob("*.npy"))
assert len(expected) == 10
for path in expected:
    assert np.array_equal(damascene.read_image(path.with_suffix("")), np.load(path)), path


def run(*words):
    done = subprocess.run(["damascene", *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stderr


thin = damascene.detect("files/plain.jpg")
for format, ending, error in [
    ("pgm", "pgm", 0.5),
    ("png", "png", 0.5),
    ("webp", "webp", 0.5),
    ("tiff", "tiff", 0),
    ("jpeg", "jpg", 20),
]:
    run("detect", "files/plain.jpg", "-o", format, "--format", format)
    written = np.asarray(Image.open(f"{format}/plain.{ending}").convert("F"))
    assert np.abs(written / (1 if format == "tiff" else 255) - thin).max() <= 1.001 * error / 255
run("detect", "files/plain.jpg", "-o", "mat", "--format", "mat", "--model", "objects-large")
run("segment", "files/plain.jpg", "-o", "regions", "--explore", "--polygons", "--click", "40,80")

# These tags are a GeoTIFF's pixel size, corner, coordinate system and nodata.
place = {33550: (10.0, 10.0, 0.0), 33922: (0.0, 0.0, 0.0, 5e5, 4e6, 0.0)}
place[34735] = 1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32633
scene = photo[..., 1].clip(1) * (np.arange(photo.shape[1]) > 20)
Image.fromarray(scene).save("scene.tif", tiffinfo=place | {42113: "0"})
assert "GDAL" not in run("segment", "scene.tif", "-o", "scene")
for kind in "labels", "colours":
    written = Image.open(f"scene/{kind}/scene.tiff")
    assert {tag: written.tag_v2[tag] for tag in place} == place
    assert damascene.read_image(written.filename).mask[:, :21].all()
assert "pip install ." in run("-q", "detect", "scene.tif", "-o", "scene-png", "--format", "png")
try:
    damascene.read_georeference("scene.tif")
    raise AssertionError("This is not the portable wheel.")
except OSError as error:
    assert "GDAL" in str(error) and "pip install ." in str(error)

times = []
for _ in range(11):
    start = time.perf_counter()
    run("--version")
    times.append(time.perf_counter() - start)
print(f"The command starts in {1000 * np.median(times):.0f} ms.")
