import _thread
import pickle
import signal
import subprocess

import numpy as np
import pytest
from conftest import ROOT, save_pnm

import damascene


@pytest.fixture
def boxes():
    labels = np.zeros((3, 30, 32), np.uint8)
    for i in range(3):
        labels[i, 6 + i : 22, 8 : 23 + i] = 9
    return labels * 20 + np.random.default_rng(1).integers(0, 40, labels.shape, np.uint8), labels


def test_arrays_folders_and_the_program_give_one_model(boxes, program, tmp_path):
    for i, (image, labels) in enumerate(zip(*boxes, strict=True)):
        save_pnm(tmp_path / f"images/{i}.pgm", image)
        save_pnm(tmp_path / f"groundTruth/{i}.pgm", labels)
    program("train", tmp_path, "-o", tmp_path / "program.json", "--steps", 2)
    folders = damascene.Trainer(tmp_path / "images", tmp_path / "groundTruth", steps=2)
    steps = []
    arrays = damascene.Trainer(*boxes, steps=2, progress=lambda *now: steps.append(now))
    assert (arrays.truth, arrays.held_out_count) == ("labels", 1)

    expected = damascene.detect(boxes[0][0], "soft", model=tmp_path / "program.json")
    for trainer in (folders, arrays):
        model = pickle.loads(pickle.dumps(trainer.train()))
        assert (damascene.detect(boxes[0][0], "soft", model=model) == expected).all()
    assert ("global network", 1, 1) in [step[:3] for step in steps if step[3] is not None]
    model.save(tmp_path / "mine.json")
    assert (damascene.detect(boxes[0][0], "soft", model=tmp_path / "mine.json") == expected).all()
    with pytest.warns(UserWarning, match="gain is uncertain"):
        assert arrays.score("reference")["thin"].ods > 0.9


def test_a_fine_tuned_model_pickles_and_saves_with_its_threshold(boxes, tmp_path):
    model = damascene.Trainer(*boxes, from_model="details", steps=2).train()
    model.save(tmp_path / "mine.safetensors")
    image = boxes[0][0]
    expected = damascene.detect(image, "soft", model=model)
    assert (expected != damascene.detect(image, "soft", model="details")).any()
    saved = damascene.load_model(tmp_path / "mine.safetensors")
    for copy in (pickle.loads(pickle.dumps(model)), saved):
        assert (damascene.detect(image, "soft", model=copy) == expected).all()
        assert copy.threshold == model.threshold > 0
    with pytest.raises(ValueError, match="can be fine-tuned"):
        damascene.Trainer(*boxes, from_model="learned")


def test_cuts_take_the_models_threshold_except_with_another_detectors_edges():
    threshold = damascene.load_model("details").threshold
    detector = damascene.Detector("details")
    photo = damascene.read_image(ROOT / "examples/coffee.ppm")[100:200, 100:260]
    hierarchy = pickle.loads(pickle.dumps(detector.hierarchy(photo)))
    assert (hierarchy.cut() == hierarchy.cut(threshold=threshold)).all()
    assert (hierarchy.cut() == damascene.segment(photo, model="details")).all()
    assert hierarchy.cut().max() < hierarchy.cut(threshold=0.2).max()
    of_edges = detector.hierarchy(detector.detect(photo, "soft"), from_edges=True)
    assert (of_edges.cut() == of_edges.cut(threshold=0.2)).all()
    assert damascene.load_model("learned").threshold is None


def test_ctrl_c_keeps_the_model_as_far_as_it_got(boxes):
    def interrupt(activity, done, *_):
        if (activity, done) == ("network", 3):
            _thread.interrupt_main()

    trainer = damascene.Trainer(*boxes, from_model="details", steps=30, progress=interrupt)
    with pytest.raises(KeyboardInterrupt):
        trainer.train()
    image = boxes[0][0]
    soft = damascene.detect(image, "soft", model=trainer.interrupted_model)
    assert (soft != damascene.detect(image, "soft", model="details")).any()
    assert damascene.segment(image, model=trainer.interrupted_model).max() == 2
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("name", ["mine.safetensors", "mine.json"])
def test_the_program_saves_an_interrupted_model_under_a_new_name(boxes, name, tmp_path):
    for i, (image, labels) in enumerate(zip(*boxes, strict=True)):
        save_pnm(tmp_path / f"cells/{i}.pgm", image)
        save_pnm(tmp_path / f"cells/{i}_masks.pgm", labels)
    earlier = [tmp_path / name, tmp_path / name.replace(".", ".interrupted.")]
    for file in earlier:
        file.write_text("an earlier model")
    command = ["damascene", "train", "cells", "-o", name, "--steps", "400"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if ": step " in line)
        process.send_signal(signal.SIGINT)
        kept = name.replace(".", ".interrupted-2.")
        assert kept in process.stderr.read()
    assert process.returncode == -signal.SIGINT
    assert [file.read_text() for file in earlier] == ["an earlier model"] * 2
    assert damascene.load_model(tmp_path / kept).threshold > 0


def test_what_cannot_serve_is_named(boxes, tmp_path):
    images, labels = boxes
    with pytest.raises(ValueError, match="3 images"):
        damascene.Trainer(images, labels[:2])
    with pytest.raises(ValueError, match="image 0: the image is 32x30, but"):
        damascene.Trainer(images, labels[:, :9], truth="labels")
    with pytest.raises(ValueError, match="truth must be"):
        damascene.Trainer(images, labels, truth="lines")
    with pytest.raises(ValueError, match="all arrays or all files"):
        damascene.Trainer(images, tmp_path)
    with pytest.raises(OSError, match="holds no images"):
        damascene.Trainer(tmp_path, tmp_path)


def test_a_built_in_model_saves_and_loads(photo, tmp_path):
    damascene.load_model("classic").save(tmp_path / "classic.json")
    again = damascene.load_model(tmp_path / "classic.json")
    assert (damascene.detect(photo, model=again) == damascene.detect(photo, model="classic")).all()
    with pytest.raises(OSError, match="no model has this name"):
        damascene.load_model("clasic")
