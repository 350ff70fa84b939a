"""One table of inputs goes through the program, Python, Dask and C++, which must all agree."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from numpy.testing import assert_array_equal
from pictures import (
    Image,
    cells,
    coffee,
    deepened,
    gray,
    linear,
    linear_profile,
    logo,
    lost,
    on_ground,
    save,
    save_raster,
    with_hot_pixels,
)

import damascene

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")


@dataclass
class Case:
    path: Path
    twin: np.ndarray
    """The map must have the contours of this plain image."""
    array: object = None
    """This is what a user has who loaded the file with another library."""
    valid: np.ndarray | None = None
    transparent: np.ndarray | None = None
    model: object = "objects"
    page: int | None = None
    size: object = "full"
    """The twin is detected at this size."""


CASES = {}
RIGHT = np.broadcast_to(np.arange(180) >= 70, (120, 180))


def case(make):
    CASES[make.__name__] = make
    return make


def deep_case(name, pixels, twin, suffix=".tif"):
    CASES[name] = lambda folder: Case(save(folder / f"a{suffix}", pixels()), twin(), pixels())


def picture_case(name, pixels, ground):
    def make(folder):
        rgba = pixels()
        hidden = rgba[..., 3] == 0
        return Case(save(folder / "a.png", rgba), on_ground(rgba, ground), rgba, transparent=hidden)

    CASES[name] = make


def raster(path, twin, **known):
    return Case(path, twin, pytest.importorskip("rioxarray").open_rasterio(path), **known)


def gray_coffee():
    return gray(coffee())


deep_case("ten_bits", lambda: deepened(gray_coffee(), 10), gray_coffee)
deep_case("twelve_bits_in_a_png", lambda: deepened(gray_coffee(), 12), gray_coffee, ".png")
deep_case("fourteen_bits_of_colour", lambda: deepened(coffee(), 14), coffee)
deep_case("hot_pixels", lambda: with_hot_pixels(deepened(gray_coffee(), 12)), gray_coffee)
deep_case("an_offset", lambda: deepened(gray_coffee(), 12) + 40000, gray_coffee)
deep_case("signed", lambda: deepened(gray_coffee(), 12, np.int16) - 1024, gray_coffee)
deep_case("thirty_two_bits", lambda: deepened(gray_coffee(), 20, np.uint32), gray_coffee)
deep_case(
    "alpha_of_eight_bits",
    lambda: np.dstack([deepened(coffee(), 16), np.full((120, 180), 255, np.uint16)]),
    coffee,
)
deep_case("full_sixteen_bits", lambda: deepened(coffee(), 16), coffee)
deep_case("rounding", lambda: coffee() / np.float32(254.9999) - np.float32(1e-7), coffee)
picture_case("black_logo", lambda: logo(0), 255)
picture_case("white_logo", lambda: logo(255), 0)
picture_case("black_and_white_logo", lambda: logo(0, 255), 128)
picture_case("ink_in_alpha", lambda: np.dstack([0 * coffee(), 255 - gray_coffee()]), 255)


@case
def turned_jpeg(folder):
    exif = Image.Exif()
    exif[0x112] = 6
    path = save(folder / "a.jpg", np.rot90(coffee()), exif=exif, quality=98, subsampling=0)
    return Case(path, coffee(), Image.open(path))


@case
def linear_profile_in_a_png(folder):
    pixels = np.round(255 * linear(coffee())).astype(np.uint8)
    path = save(folder / "a.png", pixels, icc_profile=linear_profile())
    return Case(path, coffee(), Image.open(path))


@case
def linear_gamma(folder):
    chunks = pytest.importorskip("PIL.PngImagePlugin").PngInfo()
    chunks.add(b"gAMA", (100000).to_bytes(4))
    path = save(folder / "a.png", np.round(255 * linear(coffee())).astype(np.uint8), pnginfo=chunks)
    return Case(path, coffee(), Image.open(path))


@case
def transparent_value(folder):
    pixels = np.where(RIGHT, deepened(gray_coffee(), 16) | 1, 0).astype(np.uint16)
    path = save(folder / "a.png", pixels, transparency=0)
    twin = np.where(RIGHT, gray_coffee(), 255).astype(np.uint8)
    return Case(path, twin, Image.open(path), transparent=~RIGHT)


@case
def mask_band(folder):
    path = save_raster(folder / "a.tif", coffee(), RIGHT)
    masked = np.ma.masked_array(coffee(), np.dstack([~RIGHT] * 3))
    return Case(path, coffee(), masked, valid=RIGHT)


@case
def nodata_beside_twelve_bits(folder):
    pixels = np.where(RIGHT[..., None], deepened(coffee(), 12), 65535).astype(np.uint16)
    return raster(save_raster(folder / "a.tif", pixels, nodata=65535), coffee(), valid=RIGHT)


@case
def alpha_of_a_raster(folder):
    path = save_raster(folder / "a.tif", np.dstack([coffee(), np.uint8(255) * RIGHT]))
    return raster(path, coffee(), valid=RIGHT)


@case
def infrared_tagged_as_alpha(folder):
    path = save_raster(folder / "a.tif", np.dstack([coffee(), gray_coffee() * RIGHT]))
    return raster(path, coffee())


@case
def infrared_in_a_tiff_without_a_place(folder):
    path = save(folder / "a.tif", np.dstack([coffee(), gray_coffee()[::-1] // 2 * RIGHT]))
    return raster(path, coffee())


@case
def alpha_of_a_gray_raster(folder):
    pixels = np.dstack([gray_coffee(), np.uint8(255) * RIGHT])
    return raster(save_raster(folder / "a.tif", pixels, alpha="yes"), gray_coffee(), valid=RIGHT)


@case
def logo_opened_as_a_raster(folder):
    path = save(folder / "a.png", logo(0))
    return raster(path, on_ground(logo(0), 255), transparent=logo(0)[..., 3] == 0)


@case
def two_channels_of_a_composite(folder):
    planes = np.stack([gray_coffee() * ~RIGHT, gray_coffee()])
    shown = planes[[0, 1, 0]].transpose(1, 2, 0)
    return Case(save(folder / "a.tif", planes, imagej=True, metadata={"axes": "CYX"}), shown, shown)


@case
def colour_planes_that_imagej_calls_channels(folder):
    pages = np.stack([coffee()[::-1], coffee()])
    return Case(save(folder / "a.tif", pages, imagej=True), coffee(), coffee(), page=2)


@case
def page_of_a_stack(folder):
    pages = np.stack([gray_coffee()[::-1], gray_coffee()])
    return Case(save(folder / "a.tif", pages), gray_coffee(), pages[1], page=2)


@case
def imagej_channels(folder):
    planes = coffee().transpose(2, 0, 1)
    return Case(
        save(folder / "a.tif", planes, imagej=True, metadata={"axes": "CYX"}), coffee(), coffee()
    )


@case
def ome_channels_outside_their_slices(folder):
    planes = np.stack([coffee()[::-1], coffee()]).transpose(3, 0, 1, 2)
    options = {"ome": True, "photometric": "minisblack", "metadata": {"axes": "CZYX"}}
    return Case(save(folder / "a.tif", planes, **options), coffee(), coffee(), page=2)


@case
def gpb_of_twelve_bits(folder):
    pixels = deepened(coffee(), 12)
    return Case(save(folder / "a.tif", pixels), coffee(), pixels, model="reference")


@case
def an_older_model_keeps_its_range(folder):
    pixels = deepened(coffee(), 14)
    model = ROOT / "tests/released/data/models/format-1.json"
    return Case(save(folder / "a.tif", pixels), pixels / np.float32(65535), pixels, model=model)


def trained(folder, pixels, **options):
    (folder / "images").mkdir()
    (folder / "truth").mkdir()
    save(folder / "truth/a.png", np.uint8(gray_coffee() > 128))
    path = save_raster(folder / "images/a.tif", pixels)
    trainer = damascene.Trainer(
        path.parent, folder / "truth", truth="labels", from_model="objects", steps=2, **options
    )
    trainer.train().save(folder / "model.safetensors")
    return path, folder / "model.safetensors"


@case
def the_models_range(folder):
    pixels = deepened(gray_coffee(), 9)
    path, model = trained(folder, pixels, range=(0, 1023))
    return raster(path, pixels / np.float32(1023), model=model)


@case
def the_models_bands(folder):
    path, model = trained(folder, np.dstack([coffee()[::-1], coffee()]), bands=[4, 5, 6])
    return raster(path, coffee(), model=model)


@case
def a_large_photograph_and_a_copy_of_objects(folder):
    pixels = coffee(1800, 1200)
    damascene.load_model("objects").save(folder / "copy")
    return Case(save(folder / "a.bmp", pixels), pixels, pixels, model=folder / "copy", size=640)


@case
def many_cells(folder):
    return Case(save(folder / "a.png", cells(1456)), cells(1456), cells(1456))


@pytest.fixture(params=CASES)
def given(request, tmp_path):
    return CASES[request.param](tmp_path)


def through_the_program(program, given, folder):
    options = ["--model", given.model, "--backend", "cpu", "--format", "npy", "-o", folder]
    program("detect", given.path, *options)
    program("segment", given.path, *options)
    thin, labels = np.load(folder / "a.npy"), np.load(folder / "labels/a.npy")
    return (thin, labels) if given.page is None else (thin[given.page - 1], labels[given.page - 1])


def through_cpp(given, folder):
    page = [] if given.page is None else [str(given.page)]
    subprocess.run(["cpp_front_end", given.path, folder, given.model, *page], check=True)
    return np.load(folder / "thin.npy"), np.load(folder / "labels.npy")


def through_python(detector, image, **options):
    return detector.detect(image, **options), detector.hierarchy(image, **options).cut()


def test_all_front_ends_give_the_right_map(given, program, tmp_path):
    thin, labels = through_the_program(program, given, tmp_path / "out")
    options = {"model": given.model, "backend": "cpu"}
    clean = damascene.detect(given.twin, mask=given.valid, size=given.size, **options)
    assert lost(clean, thin) <= 0.03
    assert lost(thin, clean) <= 0.1
    visible = np.ones(thin.shape, bool) if given.valid is None else given.valid
    assert not thin[~visible].any()
    assert_array_equal(labels > 0, visible if given.transparent is None else ~given.transparent)

    detector = damascene.Detector(**options)
    needs_model = damascene.load_model(given.model).bands is not None
    read = damascene.read_image(
        given.path, page=given.page, model=given.model if needs_model else None
    )
    results = {
        "a path": through_python(detector, given.path, page=given.page),
        "read_image": through_python(detector, read),
    }
    if not hasattr(given.array, "dims"):
        results["an array"] = through_python(detector, given.array)
    if shutil.which("cpp_front_end"):
        results["C++"] = through_cpp(given, tmp_path)
    for name, (own_thin, own_labels) in results.items():
        assert_array_equal(own_thin, thin, name)
        assert_array_equal(own_labels, labels, name)
    if "C++" not in results:
        pytest.skip("cpp_front_end is not on PATH, so only the program and Python were compared")

    is_network = given.model != "reference" and not str(given.model).endswith(".json")
    if is_network and not isinstance(given.array, Image.Image):
        dask = pytest.importorskip("damascene.dask")
        lazy = (
            given.array.chunk(50)
            if hasattr(given.array, "dims")
            else pytest.importorskip("dask.array").from_array(given.array, 700, asarray=False)
        )
        assert_array_equal(np.asarray(dask.detect(lazy, **options)), thin, "Dask")
