"""Checks a package that was built without the networks that learned from research-only data."""

import sys
from pathlib import Path

import numpy as np

import damascene

assert (damascene.detect("examples/coffee.ppm") == np.load("map.npy")).all()
damascene.load_model("reference")

installed = [Path(sys.prefix, "bin", "damascene"), *Path(damascene.__file__).parent.glob("*.*")]
contents = [path.read_bytes() for path in installed]
for model in Path(sys.argv[1]).glob("*.*"):
    if model.suffix != ".safetensors" and model.name != "learned.json":
        continue
    is_open = model.stem == "objects-open"
    weights = model.read_bytes()[-1000:]
    assert any(weights in content for content in contents) == is_open, model
    try:
        damascene.load_model(model.stem)
        assert is_open, model
    except OSError as error:
        assert "leaves out the networks" in str(error)
