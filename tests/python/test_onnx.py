"""`Model.save` writes ONNX, whose maps in ONNX Runtime are the library's."""

import json
import os
import stat

import numpy as np
import pytest
from conftest import python
from networks import (
    BUILT_IN,
    OWN,
    as_planes,
    assert_agree,
    batches,
    drawing,
    library_maps,
    model_named,
    photograph,
)

import damascene

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")


def exported(name, folder):
    model_named(name).save(folder / "model.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])


def run(session, images):
    return session.run(["soft", "unthinned"], {"image": as_planes(images)})


@pytest.mark.parametrize("name", BUILT_IN + OWN)
def test_the_file_is_standard_and_gives_the_librarys_maps(name, tmp_path, capfd):
    session, channels = exported(name, tmp_path), 5 if name == "five bands" else 3
    model = onnx.load(tmp_path / "model.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert [(opset.domain, opset.version) for opset in model.opset_import] == [("", 13)]
    assert [(i.name, i.shape) for i in session.get_inputs()] == [
        ("image", ["N", channels, "H", "W"])
    ]
    assert [(o.name, o.shape) for o in session.get_outputs()] == [
        (map, ["N", "H", "W"]) for map in ("soft", "unthinned")
    ]
    for number, images in enumerate(batches(channels)):
        expected = library_maps(model_named(name), images)
        assert number > 0 or np.count_nonzero(expected[1]) > 100
        assert_agree(run(session, images), expected)
    assert "onnxruntime" not in capfd.readouterr().err


@pytest.mark.parametrize("size", [(9, 704), (9, 705), (1500, 20), (512, 704), (530, 901)])
def test_a_transformer_blends_the_librarys_windows(size, tmp_path):
    images = photograph(*size)[None]
    images = np.concatenate([images, images[:, ::-1]]) if size[0] == 9 else images
    found = run(exported("small transformer", tmp_path), images)
    assert_agree(found, library_maps(model_named("small transformer"), images))


def test_flat_areas_are_exactly_0(tmp_path):
    soft, unthinned = run(exported("objects-open", tmp_path), drawing(75, 101)[None])
    assert soft.max() > 0.5
    assert not soft[0, 20:40, 20:40].any()
    assert not unthinned[0, 20:40, 20:40].any()


def test_the_metadata_has_the_thresholds_the_terms_and_the_bands(tmp_path):
    def metadata(name):
        entries = exported(name, tmp_path).get_modelmeta().custom_metadata_map
        return {key: json.loads(text) for key, text in entries.items()}

    own = metadata("objects-open")
    assert own["thresholds"].keys() == {"thin", "ucm"}
    assert np.float32(own["thresholds"]["ucm"]) == model_named("objects-open").threshold
    assert any("SAM 2" in row["source"] and "Apache" in row["terms"] for row in own["terms"])
    tuned = metadata("five bands")
    assert tuned["bands"] == [1, 2, 3, 4, 5]
    assert tuned["terms"] == metadata("details")["terms"]


def test_the_file_is_no_larger_than_the_models_own(tmp_path):
    for name in ("a.onnx", "a.safetensors"):
        model_named("objects-large").save(tmp_path / name)
    assert (tmp_path / "a.onnx").stat().st_size < 1.02 * (tmp_path / "a.safetensors").stat().st_size


def test_saving_makes_folders_and_keeps_links_and_permissions(tmp_path):
    model, path, link = model_named("full size"), tmp_path / "a/b.ONNX", tmp_path / "link.onnx"
    model.save(path)
    content = path.read_bytes()
    path.write_bytes(b"old")
    path.chmod(0o600)
    link.symlink_to(path)
    model.save(link)
    assert link.is_symlink()
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (content, 0o600)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "a.onnx"
    path.write_bytes(b"old")
    code = f"""
import resource, damascene, onnx
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
try:
    damascene.load_model("objects-open").save({str(path)!r})
except OSError as error:
    print(error)
"""
    assert python(code) == f"{path}: cannot be written: File too large"
    assert (os.listdir(tmp_path), path.read_bytes()) == (["a.onnx"], b"old")


def test_the_export_needs_no_torch(tmp_path):
    save = f"damascene.load_model('objects-open').save({str(tmp_path / 'a.onnx')!r})"
    assert python(f"import sys, damascene; {save}; print('torch' in sys.modules)") == "False"


def test_an_exported_file_is_refused_as_a_model_whatever_its_name(tmp_path):
    model_named("full size").save(tmp_path / "a.onnx")
    for call in (damascene.load_model, damascene.Detector):
        with pytest.raises(OSError, match=r"a\.onnx: this is an ONNX file.*safetensors"):
            call(tmp_path / "a.onnx")
    with pytest.raises(OSError, match="this is an ONNX file"):
        damascene.load_model((tmp_path / "a.onnx").rename(tmp_path / "a.safetensors"))
