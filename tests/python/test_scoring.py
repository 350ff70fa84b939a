import csv
import json
import pickle
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import ROOT, save_pnm

import damascene

pytestmark = pytest.mark.filterwarnings("ignore:.*one point makes no curve")


def lines(**columns):
    image = np.zeros((20, 30), np.float32)
    for column, strength in columns.values():
        image[:, column] = strength
    return image


def test_arrays_score_as_counted_by_hand(library):
    prediction = library.put(lines(hit=(5, 0.8), false=(25, 0.8)))
    scores = damascene.score(
        {"a": prediction},
        {"a": [lines(one=(6, 1)), lines(one=(5, 1), missed=(15, 1))]},
        max_distance=2,
    )
    assert scores.per_image["a"][1:3] == pytest.approx((2 / 3, 1 / 2))
    assert scores.ods == pytest.approx(4 / 7)
    assert len(scores.curve) == 99 and scores.covering is None


def test_folders_score_as_on_the_command_line(program, tmp_path):
    damascene.write_map(tmp_path / "maps/a.png", lines(hit=(5, 0.6), false=(25, 0.3)))
    damascene.write_map(tmp_path / "truth/a.png", lines(one=(5, 1), missed=(15, 1)))
    expected = json.loads(program("score", tmp_path / "maps", tmp_path / "truth", "--json"))
    scores = damascene.score(tmp_path / "maps", tmp_path / "truth")
    assert (scores.ods, scores.ap, scores.threshold) == (
        expected["ods"],
        expected["ap"],
        expected["threshold"],
    )


def test_suspicious_maps_warn_and_wrong_ones_are_named():
    truth = {"a": lines(one=(5, 1))}
    with pytest.warns(UserWarning, match="inverted"):
        damascene.score({"a": 1 - truth["a"]}, truth, predicted="boundaries")
    assert damascene.score({"a": 1 - truth["a"]}, truth).ods == 1
    with pytest.raises(ValueError, match=r"^the prediction for a: .*\[0, 1\]"):
        damascene.score({"a": 9 * truth["a"]}, truth)
    with pytest.raises(ValueError, match="no prediction named a"):
        damascene.score({"b": truth["a"]}, truth)
    with pytest.raises(ValueError, match="must be a text"):
        damascene.score({7: truth["a"]}, truth)
    with pytest.raises(OSError, match="gone"):
        damascene.score(truth, "gone")


def test_arrays_of_any_stored_form_score_alike_and_touch_no_file(monkeypatch):
    monkeypatch.setenv("TMPDIR", "/no/such/folder")
    strengths, truth = lines(hit=(5, 1), false=(25, 1)), {"a/b": lines(one=(5, 1))}
    forms = [strengths[None, None], strengths[..., None], np.asfortranarray(strengths)]
    forms += [strengths.astype(dtype) for dtype in (bool, "float16", ">f4", "float64")]
    forms += [(strengths * np.iinfo(dtype).max).astype(dtype) for dtype in ("uint8", "uint16")]
    for form in forms:
        assert damascene.score({"a/b": form}, truth).ods == pytest.approx(2 / 3)
    with pytest.raises(ValueError, match="for other integers"):
        damascene.score({"a/b": strengths.astype("int64")}, truth)


def test_regions_in_memory_get_region_scores():
    labels = np.broadcast_to(np.arange(30) // 10, (20, 30))
    truth = {"a": damascene.Annotation(regions=labels > 0)}
    scores = damascene.score({"a": [labels, labels * 0]}, truth)
    assert (scores.covering, scores.vi) == pytest.approx((2 / 3, 2 / 3))
    hierarchy = damascene.build_hierarchy(lines(strong=(10, 0.5), weak=(20, 0.2)))
    scores = damascene.score({"a": hierarchy}, truth)
    assert (scores.ods, scores.covering, scores.pri, scores.vi) == pytest.approx((1, 1, 1, 0))


def test_matching_pairs_neighbours():
    pairs = damascene.match_boundaries(lines(one=(5, 1)), lines(near=(6, 1), far=(8, 1)), 3.5)
    assert sorted(map(tuple, pairs)) == [(30 * y + 5, 30 * y + 6) for y in range(20)]


def test_the_example_scores_a_network(tmp_path):
    image = np.zeros((40, 60, 3), np.uint8)
    image[:, 30], image[:, 31:] = 100, 200
    save_pnm(tmp_path / "images/a.png", image)
    damascene.write_map(tmp_path / "truth/a.png", (image[..., 0] == 100).astype(np.float32))
    output = subprocess.check_output(
        [
            sys.executable,
            ROOT / "examples/score_network.py",
            tmp_path / "images",
            tmp_path / "truth",
        ]
    )
    assert float(output.split()[1]) > 0.9


def test_label_images_score_as_in_scikit_image():
    metrics = pytest.importorskip("skimage.metrics")
    random = np.random.default_rng(5)
    for lowest in (0, 1):
        truth = np.kron(random.integers(lowest, 5, (4, 5)), np.ones((9, 8), int))
        labels = np.kron(random.integers(0, 7, (6, 4)), np.ones((6, 10), int))
        scores = damascene.score({"a": labels}, {"a": truth}, truth="labels", predicted="labels")
        assert scores.adapted_rand_error == pytest.approx(
            metrics.adapted_rand_error(truth, labels)[0], abs=1e-12
        )
        assert [scores.vi_splits, scores.vi_merges] == pytest.approx(
            metrics.variation_of_information(truth, labels), abs=1e-12
        )


def test_dark_and_thick_ground_truth_and_pictures():
    truth = 1 - lines(a=(4, 1), b=(5, 1), c=(6, 1))
    maps = {"a": lines(hit=(5, 0.6), false=(25, 0.3))}
    scores = damascene.score(maps, {"a": truth}, truth="boundaries", pictures=True)
    assert scores.ods > 0.9
    assert scores.pictures["a"][10, [5, 25]].tolist() == [[0, 0, 0], [255, 255, 255]]


@pytest.fixture
def two_results():
    truth = {name: lines(one=(5, 1), two=(15, 1)) for name in "abc"}
    weak = {name: lines(hit=(5, 0.6), false=(25, 0.3)) for name in "abc"}
    strong = weak | {"c": lines(hit=(5, 0.6), other=(15, 0.6))}
    return {
        "weak": damascene.score(weak, truth),
        "[x]_1 & ~50%^ #{é}\\": damascene.score(strong, truth),
    }


def test_tables_and_plots_equal_the_programs(two_results, program, tmp_path):
    folders = [tmp_path / name for name in two_results]
    for folder, scores in zip(
        folders, pickle.loads(pickle.dumps(two_results)).values(), strict=True
    ):
        scores.save(folder)
    for format in ("markdown", "latex", "csv"):
        text = damascene.table(two_results, format=format, against="weak")
        assert text.encode() == program("table", *folders, "--format", format, "--against", "weak")
        assert text == damascene.table(folders, format=format, against="weak")
    assert [row["method"] for row in csv.DictReader(text.splitlines())] == list(two_results)
    svg = damascene.plot(tmp_path, title="a < b")
    assert svg.encode() == program("plot", tmp_path, "--title", "a < b", "-o", "-")
    assert "a < b" in ElementTree.fromstring(svg).itertext()


def test_the_latex_table_compiles(two_results, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    released = {'*"old" <`|> λ≤Σ': ROOT / "tests/released/data/result"}
    with pytest.warns(UserWarning, match="cannot be compared"):
        table = damascene.table([two_results, released], format="latex", against="weak")
    table += damascene.table([two_results, released], format="latex", side_by_side=True)
    paper = tmp_path / "paper.tex"
    paper.write_text(f"\\documentclass{{article}}\\begin{{document}}{table}\\end{{document}}")
    subprocess.run(["pdflatex", "-halt-on-error", paper], cwd=tmp_path, check=True)
    assert paper.with_suffix(".pdf").stat().st_size > 0


def test_a_palettes_first_entry_is_the_label_0(tmp_path):
    image = pytest.importorskip("PIL.Image")
    truth, labels = np.random.default_rng(1).integers(0, 4, (2, 6, 6), np.uint8).repeat(5, 1)
    picture = image.fromarray(truth)
    picture.putpalette([200, 30, 10, 0, 0, 0, 10, 30, 200, 0, 255, 0])
    picture.save(tmp_path / "a.png")
    errors = [
        damascene.score({"a": labels}, one, truth="labels", predicted="labels").adapted_rand_error
        for one in (tmp_path, {"a": truth})
    ]
    assert errors[0] == pytest.approx(errors[1], abs=1e-12)
