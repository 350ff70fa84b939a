"""Release 0.2.0 got these files wrong with its defaults. They lie in DAMASCENE_DATA."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pictures import Image, lost, on_ground, save

import damascene

DATA = Path(os.environ.get("DAMASCENE_DATA", "/nowhere"))
FAULTS = DATA / "faults/reading"
pytestmark = [
    pytest.mark.skipif(not FAULTS.is_dir(), reason="DAMASCENE_DATA has no faults/reading"),
    pytest.mark.filterwarnings("ignore::PendingDeprecationWarning"),
]


def needs(part):
    if not (DATA / part).exists():
        pytest.skip(f"DAMASCENE_DATA has no {part}")
    return DATA / part


@pytest.fixture
def run(program, tmp_path):
    def result_of(command, image, *options):
        (tmp_path / "result.npy").write_bytes(
            program(command, FAULTS / image, "-o", "-", "--format", "npy", *options)
        )
        return np.load(tmp_path / "result.npy")

    return result_of


def refusal(run, *arguments):
    with pytest.raises(subprocess.CalledProcessError) as failure:
        run(*arguments)
    assert failure.value.returncode == 1
    return failure.value.stderr.decode()


@pytest.mark.parametrize("name", ["cells_1440.png", "cells_1456.png"])
def test_cells_keep_their_regions(run, name):
    assert run("segment", name).max() == run("segment", name, "--size", "full").max() > 8000


def test_a_mosaic_keeps_its_size():
    paths = sorted(needs("BSDS500/data/images/val").glob("*.jpg"))
    tiles = [np.asarray(one) for one in map(Image.open, paths) if one.width == 481][:16]
    detector = damascene.Detector()
    detector.detect(np.vstack([np.hstack(tiles[row : row + 4]) for row in range(0, 16, 4)]))
    assert detector.report.size == 4 * 481


@pytest.mark.parametrize(("name", "side"), [("harbour", 798), ("wisteria", 604)])
def test_phone_photographs_are_reduced(name, side):
    detector = damascene.Detector()
    detector.detect(needs(f"large/{name}.jpg"))
    assert detector.report.size == side


def test_a_photograph_of_three_megapixels_has_one_answer(run, tmp_path):
    photo = Image.open(needs("large/wisteria.jpg")).resize((1966, 1475), Image.Resampling.LANCZOS)
    photo.save(tmp_path / "a.ppm")
    damascene.load_model("objects").save(tmp_path / "copy.safetensors")
    labels = run("segment", tmp_path / "a.ppm")
    assert_array_equal(damascene.segment(photo, size=604), labels)
    assert_array_equal(damascene.segment(photo, model=tmp_path / "copy.safetensors"), labels)


@pytest.mark.parametrize(
    ("name", "twin", "options"),
    [
        ("bits12.tif", "clean_gray.png", []),
        ("bits12_hot.tif", "clean_gray.png", []),
        ("bits12_hot.tif", "clean_gray.png", ["--range", "auto"]),
        ("icc_linear.png", "clean.png", []),
        ("gama1.png", "clean.png", []),
        ("rgb_nir8.tif", "clean.png", []),
        ("imagej_composite.tif", "clean.png", []),
        ("cmyk.tif", "clean.png", []),
        ("ink-on-transparent/drawing.png", "ink-on-transparent/twin-on-white.png", []),
    ],
)
def test_a_file_has_the_contours_of_its_plain_twin(run, name, twin, options):
    assert lost(run("detect", twin), run("detect", name, *options)) <= 0.03


@pytest.mark.parametrize("name", ["buildings.tif", "fields-8-band.tif"])
def test_a_scene_is_stretched(run, name):
    scene = needs(f"geo/{name}")
    assert lost(run("detect", scene, "--range", "2%:98%"), run("detect", scene)) <= 0.25


def test_a_model_keeps_the_range_that_it_was_trained_with(run, program, tmp_path):
    model = ["--model", tmp_path / "m.safetensors"]
    program("train", FAULTS / "train_10bit", "--range", "0:1023", "--steps", 2, "-o", model[1])
    labels = run("segment", "train_10bit/images/0.tif", *model)
    assert labels.max() == 17
    assert_array_equal(
        run("segment", "train_10bit/images/0.tif", *model, "--range", "0:1023"), labels
    )


def test_read_image_takes_a_models_bands(run, tmp_path):
    image = FAULTS / "bands6.tif"
    options = {"from_model": "objects", "bands": [4, 5, 6], "steps": 2}
    model = damascene.Trainer(image, FAULTS / "bands6_truth.png", **options).train()
    model.save(tmp_path / "m.safetensors")
    expected = run("detect", image, "--model", tmp_path / "m.safetensors")
    assert_array_equal(
        damascene.detect(damascene.read_image(image, model=model), model=model), expected
    )
    with pytest.warns(match="of its 6 bands"), pytest.raises(ValueError, match="with the model"):
        damascene.detect(damascene.read_image(image), model=model)


@pytest.mark.parametrize("name", ["logo_alpha.png", "ink_in_alpha.png"])
def test_transparency_has_outlines(run, program, name):
    on_white = on_ground(np.asarray(Image.open(FAULTS / name)), 255)
    assert lost(damascene.detect(on_white), run("detect", name)) <= 0.03
    assert b"<path" in program("detect", FAULTS / name, "-o", "-", "--format", "svg")


@pytest.mark.parametrize("name", ["alpha_half.png", "maskband.tif"])
def test_hidden_pixels_are_not_traced(run, name):
    expected = run("detect", name)
    assert_array_equal(damascene.detect(damascene.read_image(FAULTS / name)), expected)
    hidden = run("segment", name) == 0
    inner = pytest.importorskip("scipy.ndimage").binary_erosion(
        hidden, iterations=5, border_value=1
    )
    assert inner.mean() > 0.1
    assert not expected[inner].any()


def test_nearly_transparent_pixels_stay_invisible(run, program, tmp_path):
    program("detect", FAULTS / "alpha1.png", "-o", tmp_path, "--map", "overlay")
    faint = np.asarray(Image.open(FAULTS / "alpha1.png"))[..., 3] == 1
    inner = pytest.importorskip("scipy.ndimage").binary_erosion(faint, iterations=5, border_value=1)
    thin = run("detect", "alpha1.png")
    assert thin[inner].max() < 0.05
    assert np.ptp(np.asarray(Image.open(tmp_path / "alpha1.png"))[inner & (thin == 0)]) <= 2


def test_a_rasters_fourth_band_is_data_in_dask_too(run):
    scene = pytest.importorskip("rioxarray").open_rasterio(
        FAULTS / "dask-fourth-band/rgbn.tif", chunks=64
    )
    lazy = pytest.importorskip("damascene.dask").detect(scene)
    assert_array_equal(lazy, run("detect", "dask-fourth-band/rgbn.tif"))
    assert run("segment", "rgb_nir8.tif").all()


def test_inks_as_an_array_name_the_fourth_channel():
    with pytest.raises(ValueError, match="fourth channel"):
        damascene.detect(np.asarray(Image.open(FAULTS / "cmyk.tif")))


@pytest.mark.parametrize("name", ["exif6.jpg", "icc_linear.png", "gama1.png", "cmyk.tif"])
def test_a_pil_image_gives_the_programs_map(run, name):
    assert_array_equal(damascene.detect(Image.open(FAULTS / name)), run("detect", name))


def test_pillows_lab_is_a_picture(run):
    lab = Image.open(FAULTS / "clean.png").convert("LAB")
    assert lost(run("detect", "clean.png"), damascene.detect(lab)) <= 0.03


def test_every_page_is_detected(run):
    pages = [damascene.detect(FAULTS / "stack3.tif", page=page) for page in (1, 2, 3)]
    assert_array_equal(run("detect", "stack3.tif"), pages)
    with pytest.raises(OSError, match="a stack of 3 pages"):
        damascene.read_image(FAULTS / "stack3.tif")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["stack_cut.tif"], "stack_cut.tif: the TIFF is cut off"),
        (["corrupt.jpg"], "corrupt.jpg: the JPEG is damaged"),
        (["clean.png", "--mask", FAULTS / "mask_viridis.png"], "mask_viridis.png: the mask has"),
        (["clean.png", "--edges", FAULTS / "edges_dark.png"], "edges_dark.png: the edge map is"),
    ],
)
def test_what_cannot_be_right_is_refused(run, arguments, words):
    assert words in refusal(run, "segment", *arguments)


def test_rounding_is_taken_and_an_overshoot_is_named():
    image = np.load(FAULTS / "rounding-above-one/resized.npy")
    assert_array_equal(damascene.detect(image), damascene.detect(image.clip(0, 1)))
    with pytest.raises(ValueError, match=r"to 1\.25"):
        damascene.detect(image.clip(0, 1) * 1.25)


@pytest.mark.parametrize("key", ["nodata", "missing_value"])
def test_an_xarrays_metadata_is_read_as_rioxarray_does(key):
    scene = pytest.importorskip("rioxarray").open_rasterio(
        FAULTS / "xarray-metadata/scene.tif", chunks=64
    )
    detect = pytest.importorskip("damascene.dask").detect
    cube = (scene.astype("uint16") * 40).where(scene.x < scene.x[48], 65535)
    maps = [detect(cube.drop_attrs().assign_attrs({one: 65535})) for one in (key, "_FillValue")]
    assert_array_equal(*maps)
    assert maps[0][:, 45:51].max("x").mean() < 0.1
    renamed = scene.drop_vars("spatial_ref").rio.write_crs(32633, grid_mapping_name="crs")
    assert detect(renamed).rio.crs == renamed.rio.crs


def test_masked_values_count_in_no_mean():
    with pytest.importorskip("rasterio").open(FAULTS / "masked-means/height.tif") as file:
        height = file.read(1, masked=True)
    assert damascene.measure_regions(np.ones(height.shape, int), height)[0].mean == (100,)


def test_an_avif_is_read_or_its_cure_is_named():
    try:
        assert damascene.read_image(FAULTS / "avif-message/sound.avif").shape == (96, 96, 3)
    except OSError as error:
        assert "as PNG" in str(error)


def test_scribbles_on_a_gray_copy_give_a_label_for_each_colour(run, tmp_path):
    painted = np.array(Image.open(FAULTS / "clean_gray.png").convert("RGB"))
    painted[8:11, 10:60], painted[58:61, 70:100] = (0, 0, 255), (0, 255, 0)
    labels = run("segment", "clean.png", "--seeds", save(tmp_path / "strokes.png", painted))
    assert np.unique(labels).tolist() == [1, 2]
