"""The transformer as the student: its training, and its file of 8-bit weights."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from recipe import training
from recipe.dataset import Source
from recipe.distillation import lift
from recipe.encoders import Dinov2
from recipe.folding import fold
from recipe.images import list_images, normalise, pad_by_mirroring, read_image, read_map
from recipe.large_file import load_large_model
from recipe.live_labels import LiveLabels, Tuition
from recipe.model_file import save_model
from recipe.rounding import restore_weights, round_weights
from recipe.teacher import Teacher
from recipe.training import Run

import damascene
from damascene.torch import Calibration


def distil_large(tiny, out, *more, encoder="dinov2"):
    taught = "--source", tiny.images, tiny.labels / "objects", 3
    drawn = "--source", tiny.images, tiny.targets, 1
    sizes = "--steps", 4, "--batch", 2, "--crop", 32, "--device", "cpu"
    tiny.run("distil-large", tiny.folder / encoder, *taught, *drawn, *sizes, "--out", out, *more)


def student_of(**settings):
    torch.manual_seed(0)
    backbone = transformers.Dinov2Model(transformers.Dinov2Config(patch_size=14, **settings))
    encoder = Dinov2(backbone)
    encoder.keeps_class_token = False
    return Teacher(encoder, ["boundaries"])


@pytest.fixture(scope="module")
def path(tiny):
    distil_large(tiny, tiny.folder / "large.safetensors")
    return tiny.folder / "large.safetensors"


@pytest.fixture(scope="module")
@torch.no_grad()
def student():
    network = student_of(hidden_size=128, num_hidden_layers=4, num_attention_heads=2, image_size=56)
    # Fresh gains are 1 and fresh biases 0, which would hide a mistake in folding them.
    for parameter in network.encoder.parameters():
        parameter += (0.2 if parameter.ndim == 1 else 0.05) * torch.randn_like(parameter)
    for _ in range(30):
        network(normalise(torch.rand(2, 3, 16, 16)))
    return network.eval()


@pytest.mark.parametrize("shape", [(1, 1), (2, 37), (32, 32), (33, 49), (43, 24)])
def test_the_file_computes_what_the_student_did(student, tmp_path, shape):
    rgb = torch.rand(2, 3, *shape)
    logits, tokens = student(normalise(pad_by_mirroring(rgb, 8)))
    expected = logits[:, 0, : shape[0], : shape[1]]
    model = fold(student)
    torch.testing.assert_close(model.activations(rgb)["tokens"], tokens, atol=2e-3, rtol=0)
    torch.testing.assert_close(model.logits(rgb), expected, atol=1e-3, rtol=0)
    save_model(replace(model, tensors=round_weights(model.tensors)), tmp_path / "model")
    rounded = load_large_model(tmp_path / "model")
    assert rounded.transformer == model.transformer
    torch.testing.assert_close(rounded.logits(rgb), expected, atol=0.05, rtol=0)


@pytest.fixture(scope="module")
def rounded(student, tmp_path_factory):
    model, path = fold(student), tmp_path_factory.mktemp("large") / "model.safetensors"
    tensors, thresholds = round_weights(model.tensors), {"thin": 0.25, "ucm": 0.5}
    save_model(replace(model, tensors=tensors, thresholds=thresholds), path)
    return path


@pytest.mark.parametrize("shape", [(64, 96), (75, 131), (1, 9)])
def test_the_engine_gives_pytorchs_soft_map(rounded, shape):
    rgb, model = torch.rand(*shape, 3), load_large_model(rounded)
    expected = model.calibration.probability(model.logits(rgb.permute(2, 0, 1)[None]))[0]
    detector = damascene.Detector(rounded)
    found = detector.detect(rgb, "soft")
    assert expected.std() > 1e-3
    # The engine rounds the weights to float16, and a GPU the activations too.
    tolerance = 5e-3 if detector.report.backend == "cuda" else 5e-4
    torch.testing.assert_close(found, expected, atol=tolerance, rtol=0)


def test_the_library_saves_a_large_model_as_it_was_and_does_not_tune_it(rounded, tmp_path):
    damascene.load_model(rounded).save(tmp_path / "copy.safetensors")
    original, copy = load_large_model(rounded), load_large_model(tmp_path / "copy.safetensors")
    assert replace(copy, tensors={}) == replace(original, tensors={})
    torch.testing.assert_close(copy.tensors, original.tensors, atol=0, rtol=0)
    image = np.random.default_rng(1).random((40, 40, 3))
    with pytest.raises(ValueError, match="can be fine-tuned"):
        damascene.Trainer([image], [np.eye(40, dtype=bool)], from_model=rounded)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"heads": 1}, "must have 64 channels"),
        ({"cell": 12}, "a side of 2, 4, 8 or 16"),
        ({"overlap": 0}, "patches.weight must be I8 of shape 128x8x8x3"),
        ({"blocks": 10**9}, "block4.qkv.weight is missing"),
        ({"taps": (0, 1, 2, 4)}, "must name one of the blocks"),
        ({"taps": ()}, "convolution of all taps"),
        ({"hidden_width": -1}, "expand.weight must be I8"),
        ({"epsilon": 0}, "must have an epsilon"),
    ],
)
def test_the_library_names_what_is_wrong_with_a_transformer(rounded, tmp_path, change, cause):
    model = load_large_model(rounded)
    save_model(replace(model, transformer=replace(model.transformer, **change)), tmp_path / "bad")
    with pytest.raises(OSError, match=f"bad: .*{cause}"):
        damascene.Detector(tmp_path / "bad")


def test_the_library_refuses_a_transformer_whose_tokens_nothing_reads(rounded, tmp_path):
    model = load_large_model(rounded)
    layers = model.layers[0], replace(model.layers[-1], input=model.layers[0].name)
    save_model(replace(model, layers=layers), tmp_path / "bad")
    with pytest.raises(OSError, match="must depend on the tokens"):
        damascene.Detector(tmp_path / "bad")


def test_each_output_channel_is_rounded_at_its_own_scale():
    sizes = torch.tensor([1e-4, 0, 50])[:, None, None, None]
    weight = sizes * (2 * torch.rand(3, 3, 3, 8) - 1)
    rounded = round_weights({"a.weight": weight})
    assert rounded["a.weight"].dtype == torch.int8
    restored = restore_weights(rounded, torch.device("cpu"))
    assert list(restored) == ["a.weight"]
    assert ((restored["a.weight"] - weight).abs() <= sizes / 254).all()


def test_the_file_of_dinov2_small_has_at_most_26_megabytes(tmp_path):
    small = student_of(hidden_size=384, num_hidden_layers=12, num_attention_heads=6, image_size=518)
    model = fold(small.eval())
    save_model(replace(model, tensors=round_weights(model.tensors)), tmp_path / "model")
    assert (tmp_path / "model").stat().st_size <= 26_000_000


def test_the_stage_writes_integers_and_its_record(path):
    model = load_large_model(path)
    assert {t.dtype for name, t in model.tensors.items() if "weight" in name} == {torch.int8}
    assert (model.training["encoder"], model.training["steps"]) == ("dinov2", 4)
    assert [source["share"] for source in model.training["sources"]] == [3, 1]


def test_the_same_seed_gives_the_same_bytes_also_from_a_checkpoint(tiny, path, tmp_path):
    for _ in range(2):
        distil_large(tiny, tmp_path / "again.safetensors")
        assert (tmp_path / "again.safetensors").read_bytes() == path.read_bytes()


def test_detect_writes_the_maps_of_the_rounded_weights(tiny, path, tmp_path):
    tiny.run("detect", path, tiny.images, "--out", tmp_path)
    model, image = load_large_model(path), list_images(tiny.images)[0]
    logits = model.logits(read_image(image)[None] / 255)[0]
    np.testing.assert_array_equal(np.load(tmp_path / "logits" / f"{image.stem}.npy"), logits)
    assert read_map(tmp_path / "soft" / image.name).shape == (75, 75)


def test_calibrating_keeps_the_integers(tiny, path, tmp_path):
    tiny.run("calibrate", path, tiny.images, tiny.targets, "--out", tmp_path / "final")
    before, after = load_large_model(path), load_large_model(tmp_path / "final")
    assert after.calibration != Calibration()
    assert all(torch.equal(after.tensors[name], t) for name, t in before.tensors.items())


def test_refuses_a_damaged_file(path, tmp_path):
    content = bytearray(path.read_bytes())
    content[-1] ^= 1
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(ValueError, match="damaged"):
        load_large_model(tmp_path / "model")


def test_refuses_the_file_of_a_small_student(tiny):
    with pytest.raises(ValueError, match="not a model with a transformer"):
        load_large_model(tiny.student)


def test_refuses_an_encoder_that_the_file_cannot_hold(tiny, tmp_path):
    with pytest.raises(SystemExit, match="not a DINOv2 model"):
        distil_large(tiny, tmp_path / "model.safetensors", encoder="hiera")


def test_refuses_a_crop_of_broken_cells(tiny, tmp_path):
    with pytest.raises(SystemExit, match="multiple of 8"):
        distil_large(tiny, tmp_path / "model.safetensors", "--crop", 36)


def test_a_large_student_labels_with_the_odds_of_its_teachers(tiny, path, tmp_path):
    options = "--no-mirror", "--device", "cpu", "--out", tmp_path
    tiny.run("label", tiny.images, "--teachers", path, *options)
    image = list_images(tiny.images)[0]
    rgb = pad_by_mirroring(read_image(image)[None] / 255, 128)
    odds = load_large_model(path).logits(rgb)[0, :75, :75].exp() / 4
    assert (read_map(tmp_path / "large" / image.name) - 255 * odds / (1 + odds)).abs().max() < 0.501
    assert np.load(tmp_path / "features" / f"{image.stem}.npy").shape == (64, 5, 5)


def taught_live(tiny, teacher, out, *more):
    taught = "--teacher", teacher, "--photographs", tiny.images, 3
    drawn = "--source", tiny.images, tiny.targets, 1
    network = "--widths", 16, 16, 32, 16, 16, "--blocks", 0, 1, 0, 0, 0
    sizes = "--steps", 10, "--batch", 2, "--crop", 48, "--device", "cpu"
    tiny.run("distil", *taught, *drawn, *network, *sizes, "--out", out, *more)


def test_live_labels_are_the_teachers_maps_of_the_latest_crops(tiny, path, tmp_path):
    teacher, run = load_large_model(path), Run(1, 2, 48, 0, torch.device("cpu"), tmp_path, 1)
    tuition = Tuition(teacher, [Source(tiny.images, (), 3)], blended=0.5)
    live = LiveLabels(tuition, [Source(tiny.images, (tiny.targets,), 1)], run)
    before = live.dataset.planes.clone()
    live.renew()
    planes = live.dataset.planes
    assert (planes != before).flatten(1).any(1).nonzero().flatten().tolist() == [0, 1]

    crops = planes[:-6, :, :48, :48].float() / 255
    torch.testing.assert_close(
        lift(crops[:, 3], 4), teacher.logits(crops[:, :3]).sigmoid(), atol=1e-3, rtol=0
    )
    assert live.dataset.cumulative_fractions[[-7, -1]].tolist() == pytest.approx([0.75, 1])
    assert torch.equal(planes[-6, :3, :75, :75], read_image(list_images(tiny.images)[0]).half())


def test_a_run_with_live_labels_resumes_to_the_same_bytes(tiny, path, tmp_path, monkeypatch):
    whole, resumed, save = tmp_path / "whole", tmp_path / "resumed", training.save_checkpoint
    taught_live(tiny, path, whole)

    def save_and_stop(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "save_checkpoint", save_and_stop)
        taught_live(tiny, path, resumed, "--checkpoint-every", 3)
    taught_live(tiny, path, resumed)
    assert resumed.read_bytes() == whole.read_bytes()


def test_refuses_photographs_without_a_teacher(tiny, tmp_path):
    with pytest.raises(SystemExit, match="go together"):
        tiny.distil(tmp_path / "model.safetensors", "--photographs", tiny.images, 1)
