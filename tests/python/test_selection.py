"""Selecting objects and tracing contours, in Python and in the program."""

import pickle
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import save_pnm
from PIL import Image

import damascene

DISC = np.hypot(*np.mgrid[-21:22, -21:40]) < 12


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def test_a_click_or_a_box_selects_an_object_as_the_images_kind_of_array(photo, library):
    hierarchy = damascene.Detector().hierarchy(library.put(photo))
    for prompt in {"inside": [(21, 21)]}, {"box": (9, 9, 34, 34)}, {"inside": (21, 21)}:
        mask = library.get(hierarchy.select(**prompt))
        assert mask.dtype == bool
        assert overlap(mask, DISC) > 0.9
    bar = library.get(hierarchy.select(inside=library.put(np.array([[5, 55]])), outside=[(21, 21)]))
    assert bar[:, 48:].all()
    assert not bar[:, :44].any()


@pytest.mark.parametrize("strength", [0.9, 0.2, 0.04])
def test_a_click_takes_one_cell_however_faint_all_boundaries_are(strength):
    random, (y, x) = np.random.default_rng(0), np.mgrid[:200, :200]
    seeds = random.integers(200, size=(30, 2))
    distances = np.hypot(y - seeds[:, :1, None], x - seeds[:, 1:, None])
    cells, (first, second) = distances.argmin(0), np.sort(distances, 0)[:2]
    walls = np.exp(-(((second - first) / 4) ** 2))
    hierarchy = damascene.build_hierarchy(np.float32(strength * walls))
    for cell in range(30):
        wanted = cells == cell
        assert overlap(hierarchy.select(inside=np.argwhere(wanted).mean(0)), wanted) > 0.8


def test_prompts_come_in_any_numbers_and_bad_ones_are_named(photo):
    hierarchy = damascene.Detector().hierarchy(photo)
    expected = hierarchy.select(box=(9, 9, 34, 34), inside=[(21, 21)])
    fractional = {"box": np.array([9.7, 9.2, 33.1, 33.9]), "inside": np.array([[21.9, 21.5]])}
    assert np.array_equal(pickle.loads(pickle.dumps(hierarchy)).select(**fractional), expected)
    assert not hierarchy.select().any()
    assert not hierarchy.select(inside=None, outside=None).any()
    for prompt, message in [
        ({"inside": [(55, 5)]}, "row 55 and column 5 lies outside the image, which has 43 rows"),
        ({"inside": [(1, 2, 3)]}, r"inside must be a list of \(y, x\)"),
        ({"outside": [(np.nan, 2)]}, "outside must be finite"),
        ({"box": (1, 2, 3)}, r"box must be \(top, left, bottom, right\)"),
        ({"box": ()}, "box must be one"),
        ({"box": (30, 30, 10, 10)}, "holds no pixel"),
    ]:
        with pytest.raises(ValueError, match=message):
            hierarchy.select(**prompt)


def test_the_program_writes_the_same_mask_and_its_cut_out(photo, program, tmp_path):
    path = save_pnm(tmp_path / "a.ppm", photo)
    prompt = "--box", "5,5,40,60", "--click", "21,21", "--click", "15,20", "--click-outside", "9,52"
    program("segment", *prompt, path, "-o", tmp_path / "out", "--polygons")
    hierarchy = damascene.Detector().hierarchy(photo)
    mask = hierarchy.select(box=(5, 5, 40, 60), inside=[(21, 21), (15, 20)], outside=[(9, 52)])

    def read(folder):
        return np.array(Image.open(tmp_path / "out" / folder / "a.png"))

    assert overlap(mask, DISC) > 0.9
    assert np.array_equal(read("selection"), 255 * mask)
    assert np.array_equal(read("labels"), mask)
    assert np.array_equal(
        read("cutout"), np.dstack([photo, np.full(mask.shape, 255)]) * mask[..., None]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--click 5", "--click: takes Y,X as whole numbers, not 5"),
        ("--box 1,2,3,x", "--box: takes TOP,LEFT,BOTTOM,RIGHT"),
        ("--click 55,5", "a.ppm: select: the click at row 55 and column 5 lies outside"),
        ("--click-outside 5,5", "--click-outside needs --box or --click"),
        ("--box 5,5,6,6 --click-outside 5,5", "nothing is selected"),
        ("--click 5,5 --regions 3", "excludes"),
    ],
)
def test_the_program_names_a_bad_prompt_and_writes_nothing(
    photo, program, tmp_path, options, message
):
    with pytest.raises(subprocess.CalledProcessError) as error:
        program(
            "segment", save_pnm(tmp_path / "a.ppm", photo), "-o", tmp_path / "out", *options.split()
        )
    assert message in error.value.stderr.decode()
    assert not list(tmp_path.glob("out/*/a.*"))


def test_contours_are_the_same_for_every_kind_of_array(photo, library):
    detector = damascene.Detector()
    ring, bar = sorted(detector.contours(library.put(photo)), key=lambda one: one.points[0, 1])
    assert np.abs(np.hypot(*(ring.points - 21.5).T) - 11.85).max() < 0.3
    assert np.abs(bar.points[:, 1] - 46).max() < 0.05
    turned = detector.contours(library.put(photo.transpose(2, 0, 1)), channels_first=True)
    assert {len(one.points) for one in turned} == {len(ring.points), len(bar.points)}
    with pytest.raises(ValueError, match="loop over the batch"):
        detector.contours(library.put(photo[None]))


@pytest.mark.parametrize("model", ["objects", "reference"])
def test_the_programs_svg_and_outline_are_those_of_the_contours(photo, program, tmp_path, model):
    path = save_pnm(tmp_path / "a.ppm", photo)
    options = path, "-o", tmp_path / "out", "--model", model, "--line-width", 3
    program("detect", *options, "--format", "svg")
    program("detect", *options, "--map", "outline", "--format", "npy")
    strokes = damascene.Detector(model).contours(path, line_width=3)
    damascene.write_strokes(tmp_path / "a.svg", strokes, shape=photo.shape, line_width=3)
    assert (tmp_path / "a.svg").read_text() == (tmp_path / "out/a.svg").read_text()
    picture = damascene.draw_outline(strokes, shape=photo.shape, line_width=3)
    assert np.array_equal(picture, np.load(tmp_path / "out/a.npy"))
    paths = [path.attrib["d"] for path in ElementTree.parse(tmp_path / "a.svg").getroot()[1:]]
    assert all("C" in path for path in paths)
    assert any(path.endswith("Z") for path in paths)


def test_strokes_need_their_shape_and_finite_points():
    line = damascene.Stroke([(1.5, 0), (1.5, 4)], 1, 1)
    assert damascene.draw_outline([line], shape=(3, 4), line_width=1).tolist() == [
        [1] * 4,
        [0] * 4,
        [1] * 4,
    ]
    assert damascene.draw_outline([], shape=(3, 4)).min() == 1
    with pytest.raises(ValueError, match="needs the shape"):
        damascene.draw_outline([line])
    with pytest.raises(ValueError, match="a stroke's y"):
        damascene.draw_outline([line._replace(points=[(np.nan, 0)])], shape=(3, 4))
