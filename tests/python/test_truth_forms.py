"""The same ground truth scores alike in every form that it is stored in."""

import json
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from conftest import need_gdal
from pictures import Image, ndimage

import damascene

scipy_io = pytest.importorskip("scipy.io")
tifffile = pytest.importorskip("tifffile")
pytestmark = pytest.mark.filterwarnings("ignore:.*(one point makes no curve|best threshold)")
SIZE = 60, 84


def scene(seed):
    """Returns a few large cells, and a map of their outlines with shifts and false lines."""
    random = np.random.default_rng(seed)
    points = np.indices(SIZE).reshape(2, -1).T

    def cells(centres):
        return np.linalg.norm(points[:, None] - centres, axis=2).argmin(1).reshape(SIZE)

    centres = np.array([(15, 14), (45, 14), (15, 42), (45, 42), (15, 70), (45, 70)])
    centres = centres + random.normal(0, 3, centres.shape)
    strengths = outlines(cells(centres + random.normal(0, 1, centres.shape))) * random.uniform(
        0.3, 0.9, SIZE
    )
    strengths[random.integers(SIZE[0])] = 0.4
    return cells(centres).astype(np.uint8), strengths


def outlines(labels):
    padded = np.pad(labels, (0, 1), "edge")
    return (labels != padded[1:, :-1]) | (labels != padded[:-1, 1:])


def colours(labels):
    return np.array([(0, 0, 0), *((40 * i, 255 - 9 * i, 7) for i in range(1, 6))], np.uint8)[labels]


def on_a_layer(marks):
    return np.dstack([0 * marks] * 3 + [255 * marks]).astype(np.uint8)


def with_void(labels, value, dtype):
    return np.where(np.arange(SIZE[1]) < 60, labels.astype(dtype), value).astype(dtype)


# The forms of each group hold the same truth.
GROUPS = {
    "lines": [
        outlines,
        lambda labels: np.uint8(outlines(labels)),
        lambda labels: np.uint8(255 * ~outlines(labels)),
        lambda labels: np.uint16(65535 * outlines(labels)),
        lambda labels: np.float32(outlines(labels)),
        lambda labels: colours(1 + 2 * outlines(labels)),
        lambda labels: on_a_layer(outlines(labels)),
    ],
    "thick lines": [
        lambda labels: ndimage.binary_dilation(outlines(labels)),
        lambda labels: np.uint8(255 * ~ndimage.binary_dilation(outlines(labels))),
    ],
    "a mask": [
        lambda labels: labels == 2,
        lambda labels: np.uint8(255 * (labels == 2)),
        lambda labels: np.uint8(128 * (labels == 2)),
        lambda labels: on_a_layer(labels == 2),
    ],
    "labels": [
        lambda labels: labels,
        lambda labels: np.uint16(1000) * labels,
        lambda labels: np.int64(2**40) * labels,
        lambda labels: np.float32(labels),
        colours,
    ],
    "labels in part": [
        lambda labels: with_void(labels, -1, np.int16),
        lambda labels: with_void(labels, -9999, np.int32),
        lambda labels: with_void(labels, np.nan, np.float32),
    ],
}


def writers_of(array):
    def with_pillow(**options):
        return lambda path: Image.fromarray(array).save(path, **options)

    writers = {"tif": lambda path: tifffile.imwrite(path, array)}
    if array.ndim == 2:
        writers["npy"] = lambda path: np.save(path, array)
        writers["mat"] = lambda path: scipy_io.savemat(path, {"truth": array})
    if array.dtype in (bool, np.uint8, np.uint16):
        writers["png"] = with_pillow()
    if array.dtype == np.uint8:
        writers["webp"] = with_pillow(lossless=True)
    if array.dtype == np.uint8 and array.shape[2:] != (4,):
        writers |= {"ppm": with_pillow(), "bmp": with_pillow()}
    return writers


def figures(strengths, truth, **options):
    hierarchy = damascene.build_hierarchy(np.float32(strengths))
    return [
        replace(damascene.score({"a": one}, truth, max_distance=2, **options), truth_read_as="")
        for one in (strengths, hierarchy)
    ]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("group", GROUPS)
def test_files_and_arrays_of_the_same_truth_score_alike(group, seed, tmp_path):
    labels, strengths = scene(seed)
    expected = figures(strengths, {"a": GROUPS[group][0](labels)})
    assert expected[0].ods > 0.4
    assert (expected[1].covering is None) == ("lines" in group)
    for number, form in enumerate(GROUPS[group]):
        array = form(labels)
        assert figures(strengths, {"a": array}) == expected, number
        for extension, write in writers_of(array).items():
            folder = tmp_path / f"{number}-{extension}"
            folder.mkdir()
            write(folder / f"a.{extension}")
            assert figures(strengths, folder) == expected, folder.name


def test_every_way_to_say_unlabelled_scores_alike(tmp_path):
    labels, strengths = scene(5)
    expected = figures(strengths, {"a": with_void(labels, -1, np.int8)})
    assert expected != figures(strengths, {"a": labels})
    void = with_void(labels, 255, np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", void, extratags=[(42113, "s", 0, "255")])
    assert figures(strengths, tmp_path) == expected
    assert figures(strengths, {"a": void}, ignore=255) == expected
    masked = np.ma.masked_equal(void, 255)
    for truth in (masked, damascene.Annotation(regions=masked)):
        assert figures(strengths, {"a": truth}) == expected
    assert figures(strengths, tmp_path, ignore="none") == figures(strengths, {"a": void})
    xarray = pytest.importorskip("xarray")
    assert figures(strengths, {"a": xarray.DataArray(void, attrs={"nodata": 255})}) == expected


@pytest.mark.parametrize("extension", ["png", "tif", "bmp", "gif"])
def test_a_palettes_indices_are_the_labels(extension, tmp_path):
    labels, strengths = scene(6)
    picture = Image.fromarray(with_void(labels, 255, np.uint8))
    picture.putpalette([9, 200, 30] * 4 + [0, 0, 255] * 252)
    picture.save(tmp_path / f"a.{extension}", optimize=False)
    expected = figures(strengths, {"a": with_void(labels, -1, np.int8)})
    assert figures(strengths, {"a": picture}, ignore=255) == expected
    if extension == "gif":
        need_gdal()
    assert figures(strengths, tmp_path, ignore=255) == expected


def test_a_palette_of_distinct_grays_stands_for_them(tmp_path):
    labels, strengths = scene(6)
    picture = Image.fromarray(with_void(labels, 6, np.uint8))
    picture.putpalette(np.repeat([0, 50, 40, 30, 20, 10, 255], 3).tolist())
    picture.save(tmp_path / "a.png")
    expected = figures(strengths, {"a": with_void(labels, -1, np.int8)})
    for truth in (tmp_path, {"a": picture}):
        assert figures(strengths, truth, ignore=255) == expected


def test_rods_are_never_taken_for_lines():
    y, x = np.indices((120, 120))
    rods = np.hypot((y % 20 - 10) / 2.2, (x % 30 - 15) / 9) < 1
    labels, edges = rods * (1 + y // 20 * 4 + x // 30), {"a": outlines(rods)}
    for truth in (rods, np.where(rods, 26000 + labels, 0), [labels == 1, labels == 2]):
        with pytest.raises(ValueError, match="labels"):
            damascene.score(edges, {"a": truth})
    slanted = np.hypot((y % 30 + x % 30 - 30) / 3.1, (y % 30 - x % 30) / 13) < 1
    with pytest.raises(ValueError, match="narrow objects"):
        damascene.score(edges, {"a": slanted})
    with pytest.raises(ValueError, match="narrow objects"):
        damascene.score({"a": np.uint8(labels)}, edges)


def test_annotators_of_different_parts_each_count():
    labels, _ = scene(9)
    mask = np.int8(np.isin(labels, (0, 5)))
    left = with_void(mask, -1, np.int8)
    right = np.where(np.arange(SIZE[1]) < 52, -1, mask)
    scores = damascene.score({"a": outlines(mask)}, {"a": [left, right]}, max_distance=2)
    assert scores.ods > 0.95 and scores.truth_read_as.startswith("filled masks")


def test_a_tile_without_lines_on_nodata_still_counts():
    labels, strengths = scene(10)
    lines = {"a": np.float32(outlines(labels)), "b": np.zeros(SIZE, np.float32)}
    maps = dict.fromkeys(lines, strengths)
    on_nodata = {name: np.ma.masked_equal(one, 0) for name, one in lines.items()}
    with pytest.warns(UserWarning, match="without any boundary"):
        assert damascene.score(maps, on_nodata).curve == damascene.score(maps, lines).curve


def test_maps_in_blocks_or_with_wide_lines_are_no_labels():
    labels, strengths = scene(11)
    soft = ndimage.gaussian_filter(strengths, 1)
    blocks = np.kron(soft / soft.max(), np.ones((4, 4)))
    truth = {"a": np.kron(labels, np.ones((4, 4), int))}
    wide = ndimage.binary_dilation(outlines(truth["a"]), iterations=8)
    for one in (np.uint8(255 * blocks), np.uint16(65535 * blocks), wide):
        assert damascene.score({"a": one}, truth, thresholds=3).predictions_read_as == "strengths"
    assert damascene.score(truth, truth).predictions_read_as == "labels"


@pytest.mark.parametrize("invert", [False, True])
def test_maps_may_be_both_inverted_and_unscaled(invert):
    labels, _ = scene(12)
    for one in (np.uint8(~outlines(labels)), np.uint16(255 * ~outlines(labels))):
        assert damascene.score({"a": one}, {"a": outlines(labels)}, invert=invert).ods > 0.85


@pytest.mark.parametrize("extension", ["jpg", "webp"])
def test_lossy_truth_is_refused_and_not_left_out(extension, tmp_path):
    labels, strengths = scene(7)
    Image.fromarray(40 * labels).save(tmp_path / "a.png")
    Image.fromarray(40 * labels).save(tmp_path / f"b.{extension}")
    with pytest.raises(OSError, match=f"b.{extension}: a .* smears"):
        damascene.score({"a": strengths, "b": strengths}, tmp_path)


def test_soft_truth_is_refused_in_any_array():
    labels, strengths = scene(8)
    for truth in (strengths, np.uint8(255 * strengths), damascene.Annotation(boundaries=strengths)):
        with pytest.raises(ValueError, match="more than two values"):
            damascene.score({"a": strengths}, {"a": truth})
    with pytest.raises(ValueError, match="must be two-valued"):
        both = damascene.Annotation(boundaries=strengths, regions=labels)
        damascene.score({"a": strengths}, {"a": both})
    stored = damascene.score({"a": strengths}, {"a": strengths}, truth="stored", thin=False)
    assert stored.curve[0].f == 1


@pytest.fixture
def place():
    """Returns a function that writes a map with a box's outline, and places it on the earth."""
    rasterio = pytest.importorskip("rasterio")
    need_gdal()

    def write(path, crs, left, top, step, pixels=None):
        box = np.zeros(SIZE, np.uint8)
        box[15:45, 20:64] = 1
        pixels = np.uint8(200 * outlines(box)) if pixels is None else pixels
        path.parent.mkdir(exist_ok=True)
        grid = rasterio.Affine(step, 0, left, 0, -step, top)
        with rasterio.open(path, "w", "GTiff", *SIZE[::-1], 1, crs, grid, "uint8") as file:
            file.write(pixels, 1)
        corners = [(20, 15), (64, 15), (64, 45), (20, 45), (20, 15)]
        return box, [(left + step * x, top - step * y) for x, y in corners]

    return write


def write_polygon(path, ring):
    path.write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))


@pytest.mark.parametrize(
    "crs, left, top, step",
    [
        ("EPSG:4326", 179.958, -16.8, 0.001),
        ("EPSG:4326", -180.042, -16.8, 0.001),
        ("EPSG:4326", 200, -16.8, 0.001),
        ("EPSG:32760", 815_500, 8_140_000, 100),
        ("EPSG:3857", 20_033_300, -1_897_000, 100),
    ],
)
def test_polygons_in_degrees_count_across_the_antimeridian(crs, left, top, step, place, tmp_path):
    warp = pytest.importorskip("rasterio.warp")
    _, ring = place(tmp_path / "maps/a.tif", crs, left, top, step)
    east, north = warp.transform(crs, "EPSG:4326", *zip(*ring, strict=True))
    for start in (-180, 0):
        wrapped = (np.array(east) - start) % 360 + start
        write_polygon(tmp_path / "a.geojson", np.column_stack([wrapped, north]).tolist())
        assert damascene.score(tmp_path / "maps", tmp_path / "a.geojson", max_distance=2).ods > 0.98


def test_polygons_that_meet_on_the_pixels_centres_leave_no_sliver(tmp_path):
    need_gdal()
    labels = np.repeat(np.uint8([1, 2, 3]), 20)[:, None] * np.ones(SIZE[1], np.uint8)
    (tmp_path / "maps").mkdir()
    Image.fromarray(labels).save(tmp_path / "maps/a.png")
    boxes = [[[[0, y], [84, y], [84, y + 20], [0, y + 20], [0, y]]] for y in (0.5, 20.5, 40.5)]
    (tmp_path / "a.json").write_text(json.dumps({"type": "MultiPolygon", "coordinates": boxes}))
    assert damascene.score(tmp_path / "maps", tmp_path / "a.json").panoptic_quality == 1


def test_labels_that_lie_elsewhere_are_refused_by_name(place, program, tmp_path):
    box, ring = place(tmp_path / "maps/a.tif", "EPSG:4326", 15, 36, 0.001)
    place(tmp_path / "maps/b.tif", "EPSG:4326", 16, 36, 0.001)
    write_polygon(tmp_path / "all.geojson", ring)
    with pytest.raises(OSError, match=r"all.geojson: its features lie outside the image \S*b.tif"):
        damascene.score(tmp_path / "maps", tmp_path / "all.geojson")
    for name in "ab":
        place(tmp_path / f"truth/{name}.tif", "EPSG:4326", 15, 36, 0.001, box)
    with pytest.raises(subprocess.CalledProcessError) as failure:
        program("score", tmp_path / "maps", tmp_path / "truth")
    assert b"truth/b.tif: by their georeferences, these labels lie outside" in failure.value.stderr
    place(tmp_path / "truth/b.tif", "EPSG:4326", 16, 36, 0.002, box)
    with pytest.raises(OSError, match=r"b.tif: .* up to \d+ pixels beside the image"):
        damascene.score(tmp_path / "maps", tmp_path / "truth")
