"""Format 3, and the values that the package gives for it."""

import json
import zlib
from dataclasses import replace

import pytest
import safetensors
import torch
from recipe.graph import depth_to_space, multiply_adds
from recipe.images import normalise
from recipe.model_file import Model, load_model, save_model
from recipe.student import HEAD, Student, unet_layers

from damascene._torch_calibration import fit_logistic
from damascene.torch import Calibration


@pytest.fixture
def student():
    torch.manual_seed(0)
    network = Student(unet_layers([16, 32, 32, 48], [1, 1, 0, 1]))
    for _ in range(30):
        network(normalise(torch.rand(2, 3, 32, 32)))
    return network.eval()


@pytest.fixture
def path(student, tmp_path):
    model = Model(student.layers, student.folded_tensors(), calibration=Calibration(1.5, -0.25))
    save_model(model, tmp_path / "model.safetensors")
    return tmp_path / "model.safetensors"


@pytest.mark.parametrize("shape", [(1, 1), (2, 37), (32, 48), (33, 49), (43, 22)])
def test_the_file_computes_what_the_student_did(student, path, shape):
    rgb = torch.rand(1, 3, *shape)
    expected = depth_to_space(student(normalise(rgb))[HEAD], *shape)[:, 0]
    assert expected.shape == (1, *shape)
    for half in (False, True):
        logits = load_model(path).logits(rgb, half=half)
        torch.testing.assert_close(logits, expected, atol=5e-3, rtol=0)


def test_the_layout_is_the_documented_one(path):
    with safetensors.safe_open(path, "pt") as file:
        text = file.metadata()["damascene"]
        description = json.loads(text)
        weight, bias = file.get_tensor("down2.weight"), file.get_tensor("down2.bias")
    assert (weight.shape, weight.dtype) == ((32, 3, 3, 16), torch.float16)
    assert (bias.shape, bias.dtype) == ((32,), torch.float32)
    assert description["version"] == 3
    assert description["inputs"] == [{"name": "rgb", "channels": 3, "mean": 0.5, "scale": 4}]
    assert description["output"] == {"layer": "head", "depth_to_space": True}
    assert description["calibration"] == {"slope": 1.5, "offset": -0.25}
    content = path.read_bytes()
    tensors = content[8 + int.from_bytes(content[:8], "little") :]
    assert description["crc32"] == zlib.crc32(text[: text.rindex(',"crc32":')].encode() + tensors)


def test_loading_and_saving_keeps_the_bytes(path):
    save_model(load_model(path), path.with_name("copy"))
    assert path.with_name("copy").read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[:-1] + bytes([content[-1] ^ 1]), "damaged"),
        (lambda content: content[:-100], "damaged"),
        (lambda content: content.replace(b"1.5", b"1.7", 1), "damaged"),
        (lambda content: content[:100], "not a model"),
        (lambda content: b"", "not a model"),
        (lambda content: content.replace(b'version\\":3', b'version\\":4'), "has format 4"),
    ],
)
def test_refuses_a_damaged_file(path, damage, cause):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match=cause):
        load_model(path)


def test_refuses_to_write_weights_that_overflowed(path):
    model = load_model(path)
    tensors = model.tensors | {"stem.weight": model.tensors["stem.weight"] * 1e9}
    with pytest.raises(ValueError, match="not finite"):
        save_model(replace(model, tensors=tensors), path)


def test_counts_multiply_adds_with_sizes_rounded_up():
    assert multiply_adds(unet_layers([16, 16], [0, 0])[:2], 5, 7) == 12 * 9 * (3 * 16 + 16 * 16)


def test_the_calibration_recovers_a_known_slope_and_offset():
    logits = torch.linspace(-8, 4, 500)
    assert fit_logistic(logits, torch.sigmoid(0.8 * logits + 1.25)) == Calibration(0.8, 1.25)


def test_the_head_passes_nothing_of_period_two(student):
    head = student.convolutions[HEAD]
    hidden = torch.zeros(1, 16, 9, 9)
    hidden[..., 2:7, 2:7] = torch.rand(16, 5, 5)
    logits = depth_to_space(head(hidden), 18, 18)[0, 0] - head.offset
    signs = torch.tensor([1.0, -1.0]).repeat(9)
    assert logits.abs().max() > 0.05
    assert max((logits @ signs).abs().max(), (signs @ logits).abs().max()) < 1e-4
