import csv
import json
import os
import subprocess
from pathlib import Path
from shutil import which
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import ndimage
from scipy.io import loadmat

import damascene


def shared(name):
    path = Path(os.environ.get("DAMASCENE_DATA", "/nowhere"), name)
    if not path.exists():
        pytest.skip(f"DAMASCENE_DATA has no {name}")
    return path


@pytest.mark.parametrize("seed", range(12))
def test_simplified_polygons_are_valid_and_fit_their_neighbours_and_lines(seed):
    shapely = pytest.importorskip("shapely")
    noise = np.random.default_rng(seed).normal(size=(2 + seed % 3, 41, 57))
    labels = ndimage.gaussian_filter(noise, seed % 4, axes=(1, 2)).argmax(0) + seed % 2
    # No corner lies at exactly such a distance, where rounding would decide.
    tolerance = (0.83, 2.13, 30.01)[seed // 4]
    exact, simple = (
        [
            shapely.Polygon(polygon.rings[0], polygon.rings[1:])
            for polygon in damascene.trace_polygons(labels, simplify=simplify)
        ]
        for simplify in (0, tolerance)
    )
    assert shapely.is_valid(simple).all()
    assert shapely.coverage_is_valid(simple)
    assert shapely.union_all(simple).area == pytest.approx(shapely.area(simple).sum())
    assert seed % 2 == 0 or shapely.area(simple).sum() == labels.size
    assert shapely.hausdorff_distance(exact, simple).max() <= tolerance
    assert shapely.get_num_coordinates(simple).sum() < shapely.get_num_coordinates(exact).sum()

    lines = [
        shapely.LineString(line.corners)
        for line in damascene.trace_borders(labels, simplify=tolerance)
    ]
    assert shapely.covers(shapely.union_all(shapely.boundary(simple)), lines).all()
    shared_length = (shapely.length(simple).sum() - shapely.union_all(simple).length) / 2
    assert shapely.length(lines).sum() == pytest.approx(shared_length)


def test_the_graph_the_lines_and_the_table_agree(photo, tmp_path):
    hierarchy = damascene.Detector().hierarchy(photo)
    labels = hierarchy.cut(regions=3)
    graph = damascene.adjacent_regions(labels, hierarchy)
    assert graph.lengths.sum() == sum(
        np.count_nonzero(np.diff(labels, axis=axis)) for axis in (0, 1)
    )
    assert sorted(graph.strengths) == pytest.approx(hierarchy.heights[-2:])
    strengths = dict(zip(map(tuple, graph.pairs), graph.strengths, strict=True))
    for line in damascene.trace_borders(labels, hierarchy):
        assert line.strength == pytest.approx(strengths[tuple(sorted(line[:2]))])

    damascene.write_borders(tmp_path / "a.geojson", labels, hierarchy)
    assert len(json.loads((tmp_path / "a.geojson").read_text())["features"]) == 2
    damascene.write_region_table(tmp_path / "a.csv", labels, hierarchy, photo)
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert float(rows[1]["mean_3"]) == pytest.approx(photo[labels == 2, 2].mean())
    assert damascene.adjacent_regions(np.ones((2, 2), int)).pairs.shape == (0, 2)
    with pytest.raises(ValueError, match="geojson, gpkg, svg, but is 'shp'"):
        damascene.write_polygons(tmp_path / "a.shp", labels)


def test_superpixels_and_outlines_come_back_as_the_images_kind(photo, library, tmp_path):
    labels = library.get(damascene.segment(library.put(photo), superpixels=20))
    assert np.unique(labels).tolist() == list(range(1, 21))
    thin = damascene.detect(library.put(photo))
    picture = library.get(damascene.draw_outline(thin, line_width=3))
    assert picture[20, 45] == 0
    assert picture[20, 55] == 1
    damascene.write_strokes(tmp_path / "a&b.svg", thin)
    svg = ElementTree.parse(tmp_path / "a&b.svg").getroot()
    assert svg[0].text == "a&b"
    assert len(svg) == 1 + len(damascene.trace_strokes(thin))


def test_the_size_is_the_full_one_unless_another_is_given(photo):
    for size, expected in [("full", 61), ("auto", 61), (32, 32), (100, 100)]:
        detector = damascene.Detector(size=size)
        assert detector.detect(photo)[20, 44:47].max() > 0.3
        assert detector.report.size == expected
    for size in (0, -1, "small"):
        with pytest.raises(ValueError, match="size must be"):
            damascene.Detector(size=size)


def test_enlarged_photographs_keep_their_score_under_a_reduced_working_size():
    truth, plain, enlarged = {}, {}, {}
    for path in sorted(shared("BSDS500/data/images/val").glob("*.jpg"))[::12]:
        drawn = loadmat(shared(f"BSDS500/data/groundTruth/val/{path.stem}.mat"))["groundTruth"][0]
        truth[path.stem] = [one["Boundaries"][0, 0] for one in drawn]
        image = damascene.read_image(path)
        plain[path.stem] = damascene.detect(image)
        large = ndimage.zoom(image, (2, 2, 1), order=1, grid_mode=True, mode="nearest")
        thin = np.pad(damascene.detect(large, size=481), (0, 1))[1:, 1:]
        enlarged[path.stem] = thin.reshape(len(image), 2, -1, 2).max((1, 3))
    before, after = (damascene.score(maps, truth, thresholds=19).ods for maps in (plain, enlarged))
    assert after == pytest.approx(before, abs=0.01)


def test_fields_go_into_a_geopackage_that_ogr_and_shapely_accept(program, tmp_path):
    shapely = pytest.importorskip("shapely")
    scene = shared("geo/fields-8-band.tif")
    if not which("ogrinfo") or not damascene.read_georeference(scene):
        pytest.skip("it needs GDAL and its programs")
    options = (
        "--bands 3,2,1 --range 2%:98% --model details --simplify 1.5 --vector-format gpkg --table"
    )
    program("segment", scene, "-o", tmp_path, *options.split())
    package = tmp_path / "polygons/fields-8-band.gpkg"
    listing = subprocess.run(
        ["ogrinfo", "-al", package], capture_output=True, text=True, check=True
    )
    assert not listing.stderr
    assert "UTM" in listing.stdout
    fields = shapely.from_wkt(
        [line for line in listing.stdout.splitlines() if "MULTIPOLYGON (" in line]
    )
    assert shapely.is_valid(fields).all()
    assert shapely.coverage_is_valid(fields)
    rows = list(csv.DictReader((tmp_path / "table/fields-8-band.csv").read_text().splitlines()))
    assert len(rows) == len(fields) > 100
    assert sum(float(row["map_area"]) for row in rows) == pytest.approx(shapely.area(fields).sum())
    assert float(rows[0]["mean_8"]) > 1
