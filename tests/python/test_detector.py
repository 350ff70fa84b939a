import inspect
import pickle
import tomllib

import numpy as np
import pytest
from conftest import ROOT, save_pnm
from numpy.testing import assert_array_equal

import damascene

MAPS = ["thin", "soft", "local", "ucm", "oriented", "eigenvectors", "textons"]


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_maps_equal_the_command_lines(library, photo, program, tmp_path, depth):
    if depth is np.uint16:
        photo = photo.astype(depth) * 256 + np.random.default_rng(2).integers(
            0, 256, photo.shape, depth
        )
    program(
        "detect",
        save_pnm(tmp_path / "a.ppm", photo),
        "-o",
        tmp_path,
        "--format",
        "npy",
        "--map",
        ",".join(MAPS),
    )
    for name, found in damascene.Detector().maps(library.put(photo), MAPS).items():
        assert_array_equal(library.get(found), np.load(tmp_path / name / "a.npy"), name)


def test_options_and_segments_equal_the_command_lines(photo, program, tmp_path):
    mask = np.tri(43, 61, 40, np.uint8)
    options = {
        "model": "classic",
        "textons": 9,
        "eigenvectors": 5,
        "tolerance": 0.2,
        "scale": 0.9,
        "spectral_pixels": 1024,
    }
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    flags += ["--mask", save_pnm(tmp_path / "mask.pgm", mask), "--format", "npy", "-o", tmp_path]
    program("segment", save_pnm(tmp_path / "a.ppm", photo), *flags)
    assert_array_equal(
        damascene.segment(photo, mask=mask > 0, **options), np.load(tmp_path / "labels/a.npy")
    )


def test_precision_is_the_command_lines_and_survives_a_pickle(photo, program, tmp_path):
    maps, image = {}, save_pnm(tmp_path / "a.ppm", photo)
    for precision in ("float", "int16"):
        flags = "--precision", precision, "--backend", "cpu", "--map", "soft", "--format", "npy"
        # The second run finds the first one's file, and must not take it for its own.
        program("detect", image, *flags, "--skip-existing", "-o", tmp_path / "out")
        maps[precision] = np.load(tmp_path / "out/a.npy")
        detector = pickle.loads(
            pickle.dumps(damascene.Detector(backend="cpu", precision=precision))
        )
        assert_array_equal(detector.detect(photo, "soft"), maps[precision])
        pool = damascene.DetectorPool(backend="cpu", precision=precision)
        assert_array_equal(next(iter(pool.detect([photo], "soft"))), maps[precision])
    assert 0 < np.abs(maps["float"] - maps["int16"]).max() < 0.01
    with pytest.raises(ValueError, match="precision must be 'auto', 'float' or 'int16'"):
        damascene.Detector(precision="int8")


def test_any_type_and_layout_gives_the_same_map(photo):
    expected = damascene.detect(photo)
    assert expected[:, 45:48].max(axis=1)[2:-2].min() > 0.3
    frozen = photo.copy()
    frozen.flags.writeable = False
    unaligned = np.zeros(photo.shape, "u1,f4")
    unaligned["f1"] = photo / 255
    for image in (
        photo / 255,
        (photo / 255).astype(">f4"),
        photo.astype(np.uint16) * 257,
        np.asfortranarray(photo),
        photo[::-1, :, ::-1].copy()[::-1, :, ::-1],
        frozen,
        unaligned["f1"],
    ):
        assert_array_equal(damascene.detect(image), expected)
    gray = photo[..., 0]
    assert_array_equal(
        damascene.detect(np.broadcast_to(gray[..., None], photo.shape)), damascene.detect(gray)
    )


def test_a_librarys_strides_and_floats_pass(library, photo):
    planes_first = library.put((photo / 255).astype(np.float32).transpose(2, 0, 1).copy())
    image = planes_first.swapaxes(0, 1).swapaxes(1, 2)[1:, ::2]
    mask = np.tri(42, 31, 20, bool)
    if library.name.startswith("torch"):
        image.requires_grad_()
    else:
        image = image[::-1].copy()[::-1]
    assert_array_equal(
        library.get(damascene.detect(image, mask=library.put(mask))),
        damascene.detect(photo[1:, ::2], mask=mask),
    )


@pytest.mark.parametrize(
    ("image", "words"),
    [
        ([[0.5]], "NumPy, PyTorch or CuPy array, but is a list"),
        (np.zeros((3, 8, 9)), "H×W×3"),
        (np.zeros((8, 9, 5)), "Put the channels last"),
        (np.zeros((1, 1, 8, 9, 3)), "H×W×3"),
        (np.zeros((0, 9)), "H×W×3"),
        (np.zeros((8, 9), np.complex64), "uint8, uint16, "),
        (np.zeros((8, 9), bool), "holds bool"),
        (np.full((8, 9), 255.0), r"outside \[0, 1\]"),
        (np.full((8, 9), np.nan), "NaN"),
    ],
)
def test_a_wrong_image_says_what_was_expected(image, words):
    with pytest.raises(ValueError, match=words):
        damascene.detect(image)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"map": "thick"}, ValueError, "one of thin"),
        ({"mask": np.ones((3, 3))}, ValueError, "43x61 is needed"),
        ({"backend": "gpu"}, ValueError, "'auto', 'cuda' or 'cpu'"),
        ({"textons": 0}, ValueError, "from 1 to 256"),
        ({"memory": -1}, ValueError, "negative"),
        ({"from_edges": True}, ValueError, "edge map must be H×W"),
        ({"model": "gone.json"}, OSError, "gone.json"),
        ({"memory": 100_000}, MemoryError, "needs [0-9]+ MB"),
    ],
)
def test_errors_have_pythons_types(photo, options, error, words):
    with pytest.raises(error, match=words):
        damascene.detect(photo, **options)


def test_a_pickled_hierarchy_cuts_and_spreads(library, photo):
    detector = damascene.Detector("learned")
    hierarchy = pickle.loads(pickle.dumps(detector.hierarchy(library.put(photo))))
    assert detector.report.converged and len(detector.report.eigenvalues) == 17
    labels = library.get(hierarchy.cut(regions=3, min_area=50))
    assert [labels[2, 2], labels[21, 55], labels[21, 21]] == [1, 2, 3]
    seeds = np.zeros((43, 61), np.int64)
    seeds[2, 2], seeds[21, 55], seeds[21, 21] = 10, 20, 30
    assert_array_equal(library.get(hierarchy.spread(library.put(seeds))), 10 * labels)
    assert_array_equal(
        library.get(hierarchy.ucm(double_size=True))[2::2, 2::2], library.get(hierarchy.ucm())
    )
    assert (
        hierarchy.linkage()[-1, 3]
        == hierarchy.leaves.max() + 1
        == (len(hierarchy.parents) + 1) // 2
    )
    assert hierarchy.linkage()[-1, 2] == hierarchy.heights[-1]


def test_edges_from_elsewhere_close_into_regions():
    edges = np.zeros((40, 60), np.uint8)
    edges[:, 28:33] = 255
    labels = damascene.segment(edges, from_edges=True)
    assert (labels[:, :27] == 1).all() and (labels[:, 34:] == 2).all()


def test_a_pickle_carries_the_options_and_the_model_file(photo, tmp_path):
    model = tmp_path / "model.json"
    model.write_text(
        (ROOT / "models/reference.json").read_text().replace('"textons": 64', '"textons": 7')
    )
    detector = damascene.Detector(model, eigenvectors=4)
    expected = detector.maps(photo, ["thin", "textons"])
    model.unlink()
    assert expected["textons"].max() == 6
    assert_array_equal(pickle.loads(pickle.dumps(detector)).detect(photo), expected["thin"])


def test_files_go_there_and_back(photo, tmp_path):
    image = damascene.read_image(save_pnm(tmp_path / "a.ppm", photo))
    assert_array_equal(image, photo / np.float32(255))
    damascene.write_map(tmp_path / "a.TIF", image[::-1, :, 0])
    assert_array_equal(damascene.read_image(tmp_path / "a.TIF"), image[::-1, :, 0])
    with pytest.raises(OSError, match="cannot be read"):
        damascene.read_image(tmp_path / "gone\udcff.png")
    with pytest.raises(ValueError, match="one of pgm"):
        damascene.write_map(tmp_path / "a.gif", image[..., 0])


def test_the_package_has_the_librarys_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["version"] == damascene.__version__


def test_everything_public_has_a_docstring():
    assert [
        name for name in damascene.__all__ if not inspect.getdoc(getattr(damascene, name))
    ] == []
