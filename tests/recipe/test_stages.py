"""The commands, from an encoder's folder to a calibrated model file."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from recipe import training
from recipe.dataset import Source, load_dataset
from recipe.drawings import KINDS
from recipe.graph import depth_to_space
from recipe.images import list_images, normalise, pad_by_mirroring, read_image, read_map
from recipe.labelling import SIDE_STEP
from recipe.mending import mended_logits
from recipe.model_file import load_model
from recipe.student import HEAD, Student
from recipe.teacher import load_teacher
from recipe.terms import terms_of

from damascene.torch import Calibration


def test_teachers_label_every_image_at_its_own_size(tiny):
    for image in list_images(tiny.images):
        for output in ("objects", "details"):
            assert read_map(tiny.labels / output / image.name).shape == (75, 75)
        assert np.load(tiny.labels / "features" / f"{image.stem}.npy").shape == (64, 5, 5)


def test_large_photographs_are_reduced_alike_for_teacher_and_student(tiny, tmp_path):
    (tmp_path / "photos").mkdir()
    Image.effect_noise((301, 187), 40).save(tmp_path / "photos" / "wide.jpg")
    teacher = "--teachers", tiny.folder / "hiera.safetensors", "--device", "cpu"
    tiny.run("label", tmp_path / "photos", *teacher, "--longest-side", 100, "--out", tmp_path)
    source = Source(tmp_path / "photos", (tmp_path / "objects",))
    assert load_dataset([source], torch.device("cpu")).sizes.tolist() == [[100, 62]]


def test_labelling_can_skip_the_mirror_images_and_the_features(tiny, tmp_path):
    teacher, image = tiny.folder / "dinov2.safetensors", list_images(tiny.images)[0]
    options = "--no-mirror", "--no-features", "--device", "cpu"
    tiny.run("label", tiny.images, "--teachers", teacher, *options, "--out", tmp_path)
    assert sorted(folder.name for folder in tmp_path.iterdir()) == ["details", "objects"]
    rgb = pad_by_mirroring(read_image(image)[None] / 255, SIDE_STEP)
    expected = load_teacher(teacher)(normalise(rgb))[0][0, 0, :75, :75].sigmoid()
    assert (read_map(tmp_path / "objects" / image.name) - 255 * expected).abs().max() <= 0.501


def test_a_student_learns_drawings(tiny, tmp_path):
    network = "--widths", 16, 16, "--blocks", 0, 0, "--rate", 0.02
    sizes = "--steps", 200, "--batch", 4, "--crop", 32, "--device", "cpu"
    out = tmp_path / "model.safetensors"
    tiny.run("distil", "--source", tiny.images, tiny.targets, 1, *network, *sizes, "--out", out)
    step = torch.full((1, 3, 21, 23), 0.2)
    step[..., 10:] = 0.8
    logits = load_model(out).logits(step)[0]
    assert logits[4:-4].argmax(1).tolist() == [9] * 13
    assert logits[10, 9] > 0 > logits[10, 17]


def test_a_student_that_adopts_a_model_gives_its_logits(tiny):
    model = load_model(tiny.student)
    rgb = torch.stack([read_image(path) for path in list_images(tiny.images)]) / 255
    student = Student(model.layers)
    student.adopt(model, rgb)
    logits = depth_to_space(student(normalise(rgb))[HEAD], 75, 75)[:, 0]
    torch.testing.assert_close(logits, model.logits(rgb), atol=5e-3, rtol=0)


def test_distilling_goes_on_from_a_model_of_the_same_design(tiny, tmp_path):
    out = tmp_path / "model.safetensors"
    tiny.distil(out, "--from", tiny.student, "--seed", 1, "--rate", 1e-9)
    before, after = load_model(tiny.student), load_model(out)
    assert after.training["started_from"] == before.training
    torch.testing.assert_close(
        after.tensors["head.weight"], before.tensors["head.weight"], atol=1e-4, rtol=0
    )
    with pytest.raises(SystemExit, match="other widths or blocks"):
        tiny.distil(out, "--from", tiny.student, "--blocks", 0, 0, 0, 0, 0)


def test_mending_removes_a_false_line_along_an_odd_border(tiny, tmp_path):
    network = "--widths", 16, 16, "--blocks", 0, 0, "--rate", 0.02
    sizes = "--steps", 150, "--batch", 2, "--crop", 32, "--device", "cpu"
    first, out = tmp_path / "first.safetensors", tmp_path / "mended.safetensors"
    tiny.run("distil", "--source", tiny.images, tiny.targets, 1, *network, *sizes, "--out", first)
    tiny.run("draw", "--kind", "masked", "--count", 3, "--side", 75, "--out", tmp_path / "rims")
    drawings = "--drawings", tiny.images.parent, tmp_path / "rims"
    tiny.run("mend", first, tiny.images, *drawings, *sizes, "--out", out)
    before, after = load_model(first), load_model(out)
    rgb = torch.stack([read_image(path) for path in list_images(tiny.images)]) / 255
    wanted = mended_logits(before, rgb).sigmoid()
    errors = [(m.logits(rgb).sigmoid() - wanted)[..., -1].square().mean() for m in (before, after)]
    assert errors[1] < errors[0]
    assert torch.equal(after.tensors["head.weight"], before.tensors["head.weight"])


def test_ranges_cover_each_layer_on_the_images(tiny, tmp_path):
    tiny.run("ranges", tiny.student, tiny.images, "--out", tmp_path / "ranges.json")
    ranges = json.loads((tmp_path / "ranges.json").read_text())["ranges"]
    model = load_model(tiny.student)
    outputs = model.activations(read_image(list_images(tiny.images)[0])[None] / 255)
    for layer, (sums, values) in zip(model.layers, ranges, strict=True):
        assert outputs[layer.name].abs().max() <= 1.01 * values
        assert layer.add or values <= sums


def test_calibrating_changes_only_the_metadata(tiny, tmp_path):
    out = tmp_path / "final.safetensors"
    options = "--threshold", "thin", 0.3, "--reduces", "--terms", "objects-open"
    tiny.run("calibrate", tiny.student, tiny.images, tiny.targets, *options, "--out", out)
    before, after = load_model(tiny.student), load_model(out)
    assert after.calibration != Calibration()
    assert after.thresholds == {"thin": 0.3}
    assert after.reduces and not before.reduces
    assert after.training == before.training | {"terms": terms_of("objects-open")}
    assert all(torch.equal(after.tensors[name], t) for name, t in before.tensors.items())


def test_detect_writes_the_logits_and_maps_of_the_model(tiny, tmp_path):
    tiny.run("detect", tiny.student, tiny.images, "--out", tmp_path)
    model, image = load_model(tiny.student), list_images(tiny.images)[0]
    logits = model.logits(read_image(image)[None] / 255)[0]
    np.testing.assert_array_equal(np.load(tmp_path / "logits" / f"{image.stem}.npy"), logits)
    soft, thin = (read_map(tmp_path / name / image.name) for name in ("soft", "thin"))
    assert (soft - 255 * model.calibration.probability(logits)).abs().max() <= 0.5
    assert ((thin == soft) | (thin == 0)).all()


@pytest.mark.parametrize(("seed", "same"), [(0, True), (1, False)])
def test_the_seed_decides_the_weights(tiny, tmp_path, seed, same):
    tiny.distil(tmp_path / "again.safetensors", "--seed", seed)
    first, second = load_model(tiny.student), load_model(tmp_path / "again.safetensors")
    assert torch.equal(first.tensors["stem.weight"], second.tensors["stem.weight"]) == same


@pytest.mark.parametrize("stage", ["dinov2", "student"])
def test_a_stopped_run_resumes_to_the_same_bytes(tiny, tmp_path, monkeypatch, stage):
    out, saved_at, save = tmp_path / "resumed.safetensors", [], training.save_checkpoint

    def save_and_stop_once(path, state, steps_done):
        save(path, state, steps_done)
        saved_at.append(steps_done)
        if len(saved_at) == 1:
            raise KeyboardInterrupt

    def run():
        if stage == "student":
            tiny.distil(out, "--checkpoint-every", 3)
        else:
            tiny.teach(stage, out, "--checkpoint-every", 3)

    monkeypatch.setattr(training, "save_checkpoint", save_and_stop_once)
    with pytest.raises(KeyboardInterrupt):
        run()
    run()
    assert saved_at.count(3) == 1
    assert out.read_bytes() == (tiny.folder / f"{stage}.safetensors").read_bytes()


def test_refuses_the_checkpoint_of_another_network(tiny, tmp_path):
    shutil.copy(tiny.folder / "hiera.checkpoint", tmp_path / "model.checkpoint")
    with pytest.raises(SystemExit, match="another network"):
        tiny.distil(tmp_path / "model.safetensors")


def test_refuses_an_unknown_kind_of_encoder(tiny, tmp_path):
    transformers.BertConfig().save_pretrained(tmp_path)
    with pytest.raises(SystemExit, match="bert model, not DINOv2 or SAM 2"):
        tiny.teach(tmp_path, tmp_path / "teacher.safetensors")


def test_refuses_images_that_would_share_a_map(tiny, tmp_path):
    with pytest.raises(SystemExit, match="would share one map"):
        tiny.run("detect", tiny.student, tiny.images, tiny.targets, "--out", tmp_path)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_drawing_has_boundaries_where_its_colours_change(tiny, tmp_path, kind):
    tiny.run("draw", "--kind", kind, "--count", 8, "--side", 128, "--out", tmp_path)
    contrasts = []
    for image in list_images(tmp_path / "images"):
        planes, target = read_image(image).float(), read_map(tmp_path / "targets" / image.name)
        highest, lowest = (torch.max_pool2d(sign * planes, 9, 1, 4) for sign in (1, -1))
        contrasts.append((highest + lowest).amax(0)[target > 200])
    assert torch.cat(contrasts).quantile(0.05) > 8
