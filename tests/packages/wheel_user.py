"""Uses each part of the portable wheel, with nothing but NumPy and Pillow."""

import subprocess
import sys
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

try:
    damascene.read_image("examples/coffee.ppm")
    sys.exit("This is not the portable wheel.")
except ImportError as error:
    assert "pip install ." in str(error)
command = Path(damascene.__file__).parents[1] / "bin" / "damascene"
assert b"pip install ." in subprocess.run([sys.executable, command], capture_output=True).stderr
