"""What the files in models/ must do, whichever run they come from."""

import json
from pathlib import Path

import pytest
import torch
from recipe.graph import multiply_adds
from recipe.large_file import load_large_model
from recipe.model_file import load_model
from recipe.ridges import find_ridges
from recipe.terms import terms_of

MODELS = Path(__file__).resolve().parents[2] / "models"


@pytest.fixture(scope="module", params=["objects", "objects-open", "details"])
def model(request):
    return load_model(MODELS / f"{request.param}.safetensors")


def test_is_small(model):
    assert sum(tensor.nbytes for tensor in model.tensors.values()) < 10e6
    assert multiply_adds(model.layers, 321, 481) < 12e9


def test_activations_are_far_inside_the_range_of_float16(model):
    torch.manual_seed(0)
    activations = model.activations(torch.rand(1, 3, 64, 64).round())
    assert max(values.abs().max() for values in activations.values()) < 1000


@pytest.mark.parametrize("last", [29, 30])
def test_a_step_peaks_on_the_line_before_it(model, last):
    step = torch.full((1, 3, 64, 64), 0.2)
    step[..., last + 1 :] = 0.8
    for logits in (model.logits(step)[0], model.logits(step.mT)[0].T):
        assert logits[4:-4].argmax(1).tolist() == [last] * 56
        assert find_ridges(logits)[4:-4, last].all()


def test_every_side_of_a_checkerboard_passes_the_threshold(model):
    squares = torch.arange(160) // 20
    board = ((squares[:, None] + squares) % 2).float().expand(1, 3, -1, -1)
    soft = model.calibration.probability(model.logits(board, half=True))[0]
    assert min(soft[:, 19:-1:20].min(), soft[19:-1:20].min()) > model.thresholds["thin"]


@pytest.mark.parametrize("side", [128, 129, 131, 135, 143])
def test_a_ramp_has_no_boundary_even_at_its_borders(model, side):
    ramp = (torch.linspace(200, 230, side).round() / 255).expand(1, 3, side, side)
    assert model.calibration.probability(model.logits(ramp)).max() < model.thresholds["thin"]


FILES = [*sorted(MODELS.glob("*.safetensors")), MODELS / "learned.json", MODELS / "reference.json"]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_every_file_has_the_terms_that_the_manual_gives(path):
    if path.suffix == ".safetensors":
        record = (load_large_model if "large" in path.name else load_model)(path).training
    else:
        record = json.loads(path.read_text("utf-8"))["training"]
    assert record["terms"] == terms_of(path.stem)


def test_the_open_model_names_no_research_data_and_no_other_model():
    record = load_model(MODELS / "objects-open.safetensors").training
    assert [source["name"] for source in record["sources"]] == ["free", "images"]
    assert "started_from" not in record
    assert "research" not in json.dumps(record)
