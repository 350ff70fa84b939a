"""Reads our files back with GDAL, SciPy and tifffile."""

import csv
import json
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing

import numpy as np
import pytest
from conftest import ROOT, save_pnm

import damascene

rasterio = pytest.importorskip("rasterio")
pyproj = pytest.importorskip("pyproj")
scipy_io = pytest.importorskip("scipy.io")
tifffile = pytest.importorskip("tifffile")

UTM = rasterio.Affine(10, 0, 500000, 0, -10, 6650000)
ROTATED_POLE = "+proj=ob_tran +o_proj=longlat +o_lon_p=0 +o_lat_p=40 +lon_0=10 +datum=WGS84"


def save_raster(path, image, **place):
    height, width, count = image.shape
    with rasterio.open(path, "w", "GTiff", width, height, count, dtype=image.dtype, **place) as out:
        out.write(image.transpose(2, 0, 1))
    return path


def tool(*words):
    if not shutil.which(words[0]):
        pytest.skip(f"no {words[0]}")
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def same_system(found, wanted):
    return pyproj.CRS(found).equals(pyproj.CRS(wanted), ignore_axis_order=True)


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.mark.parametrize("system", ["EPSG:32633", "EPSG:8857", ROTATED_POLE])
def test_every_picture_and_layer_keeps_its_place(system, photo, program, tmp_path):
    place = rasterio.Affine(0.01, 0, 5, 0, -0.01, 7)
    image = save_raster(tmp_path / "a.tif", photo, crs=system, transform=place)
    out = tmp_path / "out"
    program("detect", image, "-o", out)
    program("detect", image, "-o", out, "--format", "png")
    program("detect", image, "-o", out, "--format", "tiff", "--map", "thin,oriented")
    program("segment", image, "-o", out, "--vector-format", "gpkg", "--polygons", "--lines")
    program("segment", image, "-o", out, "--polygons")
    for name in "a.pgm", "a.png", "thin/a.tiff", "oriented/a.tiff", "labels/a.tiff":
        with rasterio.open(out / name) as file:
            assert file.transform.almost_equals(place), name
            assert same_system(file.crs.to_wkt(version="WKT2_2019"), system), name
        assert same_system(damascene.read_georeference(out / name).wkt, system), name
    for name in "polygons/a.gpkg", "lines/a.gpkg", "polygons/a.geojson":
        assert same_system(tool("gdalsrsinfo", "-o", "wkt2", out / name), system), name


def test_control_points_stay_with_pictures_and_bend_polygons(photo, program, tmp_path):
    def on_map(y, x):
        return 500000 + 10 * x + 0.05 * y * y, 6650000 - 10 * y

    pixels = [(y, x) for y in (0, 20, 43) for x in (0, 30, 61)]
    points = [rasterio.control.GroundControlPoint(y, x, *on_map(y, x)) for y, x in pixels]
    image = save_raster(tmp_path / "a.tif", photo, crs="EPSG:32633", gcps=points)
    program("detect", image, "-o", tmp_path / "out")
    program("segment", image, "-o", tmp_path / "out", "--polygons", "--regions", 1)
    place = damascene.read_georeference(image)
    damascene.write_map(tmp_path / "out/own.png", np.zeros((43, 61)), georeference=place)
    for name in "a.pgm", "labels/a.tiff", "own.png":
        with rasterio.open(tmp_path / "out" / name) as file:
            found, system = file.gcps
        assert [(p.row, p.col, p.x, p.y) for p in found] == [(*p, *on_map(*p)) for p in pixels]
        assert system == "EPSG:32633"
        assert damascene.read_georeference(tmp_path / "out" / name) == place
    (feature,) = json.loads((tmp_path / "out/polygons/a.geojson").read_text())["features"]
    corners = np.unique(np.round(feature["geometry"]["coordinates"][0], 3), axis=0)
    assert np.allclose(corners, sorted(on_map(y, x) for y in (0, 43) for x in (0, 61)), 0, 1e-3)


def test_a_geotiff_on_stdin_keeps_its_place(photo, tmp_path):
    image = save_raster(tmp_path / "a.tif", photo, crs="EPSG:32633", transform=UTM).read_bytes()
    words = ["damascene", "segment", "-", "-o"]
    subprocess.run([*words, tmp_path], input=image, check=True)
    piped = subprocess.run([*words, "-"], input=image, capture_output=True).stdout
    assert piped == (tmp_path / "labels/stdin.tiff").read_bytes()
    with rasterio.open(tmp_path / "labels/stdin.tiff") as file:
        assert (file.crs, file.transform) == ("EPSG:32633", UTM)


@pytest.mark.parametrize(
    "text",
    ["Projection UTM\nZone 33\nDatum WGS84\nUnits METERS\nParameters\n", "EPSG:32633\n", "WKT"],
)
def test_a_prj_is_understood_in_its_usual_forms(text, photo, tmp_path):
    image = save_pnm(tmp_path / "a.ppm", photo)
    (tmp_path / "a.wld").write_text("10\n0\n0\n-10\n500005\n6649995\n")
    (tmp_path / "a.prj").write_text(text.replace("WKT", pyproj.CRS(32633).to_wkt("WKT1_ESRI")))
    to_utm = pyproj.Transformer.from_crs(damascene.read_georeference(image).wkt, 32633)
    assert to_utm.transform(400000, 6650000) == pytest.approx((400000, 6650000), abs=1e-3)


@pytest.mark.parametrize("name", ["a.tif", "a.png", "a.jpg", "a.bmp", "a.ppm", "a.webp", "a.jp2"])
def test_gdal_does_not_misread_a_world_file_for_us(name, photo, tmp_path):
    pytest.importorskip("PIL.Image").fromarray(photo).save(tmp_path / name)
    (tmp_path / f"{name}.aux.xml").write_text("<PAMDataset/>")
    (tmp_path / "a.wld").write_text("0.5\n0\n0\n-0.5\n500 000.25\n5 000 000.75\n")
    with pytest.raises(OSError, match=r"a\.wld: a world file must hold six numbers"):
        damascene.read_georeference(tmp_path / name)


@pytest.mark.parametrize(
    ("system", "place"),
    [
        ("EPSG:4326", rasterio.Affine(0.1, 0, 10, 0, -0.1, 70)),
        ("EPSG:3857", rasterio.Affine(1000, 0, 1e6, 0, -1000, 8.4e6)),
        ("EPSG:2263", rasterio.Affine(3, 1, 1e6, 1, -3, 2e5)),
        ("EPSG:32633", UTM),
    ],
)
def test_a_table_has_the_area_on_the_ground(system, place, tmp_path):
    labels = np.repeat([1, 2], [100, 150])[:, None].repeat(130, 1)
    georeference = damascene.Georeference(place.to_gdal(), pyproj.CRS(system).to_wkt())
    damascene.write_region_table(tmp_path / "a.csv", labels, georeference=georeference)
    crs = pyproj.CRS(system)
    to_degrees = pyproj.Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True)
    for row, (top, bottom) in zip(rows_of(tmp_path / "a.csv"), [(0, 100), (100, 250)], strict=True):
        corners = np.array([(0, top), (130, top), (130, bottom), (0, bottom), (0, top)])
        ring = np.concatenate(np.linspace(corners[:-1], corners[1:], 200, axis=1))
        area = crs.get_geod().polygon_area_perimeter(*to_degrees.transform(*(place @ ring.T)))[0]
        assert float(row["area_m2"]) == pytest.approx(abs(area), rel=1e-4)


def test_a_geopackage_holds_a_region_with_many_holes(tmp_path):
    labels = np.ones((951, 951), np.int32)
    labels[1::2, 1::2] = 0
    damascene.write_polygons(tmp_path / "a.gpkg", labels)
    query = "SELECT ST_Area(geom) AS area, pixels FROM regions"
    assert tool("ogrinfo", "-q", "-sql", query, tmp_path / "a.gpkg").count(f"= {labels.sum()}") == 2
    with closing(sqlite3.connect(tmp_path / "a.gpkg")) as package:
        assert package.execute("SELECT label FROM regions").fetchall() == [(1,)]


def test_a_mat_file_is_readable_or_refused(tmp_path):
    with pytest.raises(OSError, match="less than 2 GiB"):
        damascene.write_map(tmp_path / "x.mat", np.zeros((23200, 23200), np.float32))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("saving", [{"photometric": "minisblack"}, {"imagej": True}])
def test_a_stack_is_the_same_in_each_format(saving, photo, program, tmp_path):
    pages = np.stack([np.roll(photo[..., 0], 3 * page, 1) for page in range(10)])
    tifffile.imwrite(tmp_path / "z.tif", pages, **saving)
    for name in "npy", "tiff", "mat":
        program("detect", tmp_path / "z.tif", "-o", tmp_path / "out", "--format", name)
    maps = np.load(tmp_path / "out/z.npy")
    assert np.array_equal(maps, [damascene.detect(page) for page in pages])
    assert np.array_equal(tifffile.imread(tmp_path / "out/z.tiff"), maps)
    assert np.array_equal(scipy_io.loadmat(tmp_path / "out/z.mat")["map"], maps.transpose(1, 2, 0))


def test_each_page_of_a_stack_has_its_place_and_its_own_mask(photo, program, tmp_path):
    pages = np.stack([photo[..., 0] / np.float32(255)] * 3)
    pages[1, :10] = np.nan
    tifffile.imwrite(tmp_path / "z.tif", pages, photometric="minisblack")
    (tmp_path / "z.tfw").write_text("10\n0\n0\n-10\n500005\n6649995\n")
    (tmp_path / "z.prj").write_text("EPSG:32633")
    for command in "detect", "segment":
        program(command, tmp_path / "z.tif", "-o", tmp_path / "out", "--format", "tiff")
    with rasterio.open(tmp_path / "out/z.tiff") as file:
        assert file.read_masks(1).all()
    for page in 1, 2, 3:
        with rasterio.open(f"GTIFF_DIR:{page}:{tmp_path}/out/labels/z.tiff") as file:
            assert (file.crs, file.transform) == ("EPSG:32633", UTM)
            assert np.array_equal(file.read_masks(1) > 0, np.isfinite(pages[page - 1]))


def test_writing_a_map_again_removes_its_overviews(tmp_path):
    for place in damascene.Georeference(UTM.to_gdal()), None:
        (tmp_path / "a.png.ovr").write_text("old")
        damascene.write_map(tmp_path / "a.png", np.zeros((4, 4)), georeference=place)
        assert sorted(os.listdir(tmp_path)) == ["a.pgw", "a.png", "a.png.aux.xml"]


@pytest.mark.parametrize("source", ["testsrc=65x49:d=1:r=10", "testsrc=64x48:d=1:r=60"])
def test_the_manuals_pipeline_keeps_a_videos_length(source, tmp_path):
    (pipeline,) = re.findall(
        r"^ffmpeg -i.*?edges\.mp4$", (ROOT / "docs/command-line.md").read_text(), re.S | re.M
    )
    # Every third frame is dropped, so the rate varies.
    uneven = ["-vf", r"select=mod(n\,3)-1", "-vsync", "vfr", "-pix_fmt", "yuv444p"]
    tool("ffmpeg", "-f", "lavfi", "-i", source, *uneven, tmp_path / "in.mp4")
    subprocess.run(["bash", "-eo", "pipefail", "-c", pipeline], cwd=tmp_path, check=True)
    length = "ffprobe", "-show_entries", "format=duration", "-of", "csv=p=0"
    before, after = (float(tool(*length, tmp_path / name)) for name in ("in.mp4", "edges.mp4"))
    assert after == pytest.approx(before, abs=0.1)
