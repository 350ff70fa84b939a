"""The C++ engine gives PyTorch's values, and each side reads the files that the other writes."""

from pathlib import Path

import pytest
import torch
from recipe.model_file import load_model
from recipe.ridges import find_ridges

import damascene

MODELS = Path(__file__).resolve().parents[2] / "models"


@pytest.fixture(params=["tiny", "objects", "objects-open", "details"])
def path(request):
    if request.param == "tiny":
        return request.getfixturevalue("tiny").student
    return MODELS / f"{request.param}.safetensors"


@pytest.mark.parametrize("shape", [(64, 96), (75, 51), (1, 9)])
def test_the_soft_map_is_pytorchs(path, shape):
    photo = damascene.read_image(MODELS.parent / "examples" / "coffee.ppm")
    part = torch.from_numpy(photo[100 : 100 + shape[0], 120 : 120 + shape[1]])
    model = load_model(path)
    expected = model.calibration.probability(model.logits(part.permute(2, 0, 1)[None]))[0]
    detector = damascene.Detector(path)
    found = torch.from_numpy(detector.detect(part.numpy(), "soft"))
    assert expected.max() > 0 or shape[0] == 1
    # A GPU rounds the activations to float16.
    tolerance = 5e-3 if detector.report.backend == "cuda" else 2e-5
    torch.testing.assert_close(found, expected, atol=tolerance, rtol=0)


def test_the_ridges_are_pytorchs(path):
    photo = damascene.read_image(MODELS.parent / "examples" / "coffee.ppm")[100:220, 120:280]
    model = load_model(path)
    logits = model.logits(torch.from_numpy(photo).permute(2, 0, 1)[None])[0]
    expected = find_ridges(logits) & (model.calibration.probability(logits) > 0)
    found = (
        torch.from_numpy(damascene.detect(photo, map="unthinned", model=path, backend="cpu")) > 0
    )
    assert (found != expected).sum() <= 0.002 * expected.sum()


def test_the_recipe_reads_what_the_library_saves(path, tmp_path):
    damascene.load_model(path).save(tmp_path / "copy.safetensors")
    original, copy = load_model(path), load_model(tmp_path / "copy.safetensors")
    assert (copy.layers, copy.training) == (original.layers, original.training)
    assert copy.thresholds == pytest.approx(original.thresholds)
    torch.testing.assert_close(copy.tensors, original.tensors, atol=0, rtol=0)
