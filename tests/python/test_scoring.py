import json
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT, save_pnm

import damascene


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
        damascene.score({"a": 1 - truth["a"]}, truth)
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
    with pytest.raises(ValueError, match="holds int64"):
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
