import numpy as np
import pytest
from conftest import save_pnm

import damascene


def test_a_ring_has_a_hole_and_its_statistics(library):
    labels = np.zeros((5, 6), np.int32)
    labels[1:4, 2:5] = 7
    labels[2, 3] = 0
    [polygon] = damascene.trace_polygons(library.put(labels))
    assert polygon.label == 7
    assert [sorted(map(tuple, ring[1:])) for ring in polygon.rings] == [
        [(1, 2), (1, 5), (4, 2), (4, 5)],
        [(2, 3), (2, 4), (3, 3), (3, 4)],
    ]
    bands = np.stack([labels * 100, labels * 0], axis=2).astype(np.int16)
    assert damascene.measure_regions(library.put(labels), library.put(bands)) == [
        (7, 8, (1, 2, 3, 3), (2, 3), (700, 0))
    ]
    assert damascene.measure_regions(labels)[0].mean == ()
    with pytest.raises(ValueError, match="image has the shape"):
        damascene.measure_regions(labels, bands[1:])


def test_scribbles_and_polygons_are_the_programs(photo, program, tmp_path):
    path = save_pnm(tmp_path / "a.ppm", photo)
    (tmp_path / "a.wld").write_text("2 0 0 -2 101 199")
    painted = photo.copy()
    painted[21, 15:27], painted[2, 2:58] = (255, 0, 255), (0, 255, 0)
    strokes = save_pnm(tmp_path / "strokes.ppm", painted)
    program("segment", path, "-o", tmp_path / "out", "--seeds", strokes, "--polygons")

    seeds, colours = damascene.read_scribbles(strokes, photo)
    assert colours == {1: "#00ff00", 2: "#ff00ff"}
    place = damascene.read_georeference(path)
    assert place.transform == (100, 2, 0, 200, 0, -2)
    labels = damascene.segment(photo, seeds=seeds)
    damascene.write_polygons(tmp_path / "a.geojson", labels, photo, georeference=place)
    assert (tmp_path / "a.geojson").read_text() == (tmp_path / "out/polygons/a.geojson").read_text()
    assert damascene.read_georeference(strokes) is None


def test_a_hierarchy_takes_a_mask(library):
    mask = np.arange(9) + np.zeros((4, 1)) != 4
    flat = np.zeros((4, 9), np.float32)
    hierarchy = damascene.build_hierarchy(library.put(flat), mask=library.put(mask))
    assert library.get(hierarchy.cut())[0].tolist() == [1, 1, 1, 1, 0, 2, 2, 2, 2]
