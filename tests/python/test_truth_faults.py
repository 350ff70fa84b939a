"""Release 0.2.0 misread this ground truth with its defaults. It lies in DAMASCENE_DATA."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import need_gdal
from pictures import Image

import damascene

FAULTS = Path(os.environ.get("DAMASCENE_DATA", "/nowhere")) / "faults/truth"
MAPS = FAULTS / "score"
pytestmark = pytest.mark.skipif(not FAULTS.is_dir(), reason="DAMASCENE_DATA has no faults/truth")


@pytest.fixture
def score(program):
    return lambda maps, truth: json.loads(program("score", MAPS / maps, MAPS / truth, "--json"))


@pytest.fixture
def train(program, tmp_path):
    def result_of(images, truth=None, *options, steps=2):
        if truth is not None and ("json" in truth or "large" in truth):
            need_gdal()
        given = [FAULTS / images, *(["--ground-truth", FAULTS / truth] if truth else []), *options]
        output = ["-o", tmp_path / "mine.safetensors", "--json"]
        return json.loads(program("train", *given, *output, "--steps", steps, "--hold-out", 0.5))

    return result_of


def ods_of(result):
    return result["from"]["thin"]["ods"]


@pytest.mark.parametrize(
    "name, truth, twin",
    [
        ("nested-polygons", "large-last", "large-first"),
        ("antimeridian", "parcels.geojson", "twin-unwrapped.geojson"),
    ],
)
def test_every_polygon_counts(name, truth, twin, train):
    found, expected = (train(f"{name}/images", f"{name}/{one}")["from"] for one in (truth, twin))
    assert found == expected
    # A thin map cuts a polygon's corners, and the UCM follows them.
    assert found["ucm"]["ods"] > 0.99


def test_labels_that_miss_the_image_are_refused(train):
    with pytest.raises(subprocess.CalledProcessError) as failure:
        train("labels-miss-the-image/images", "labels-miss-the-image/metres-without-crs.geojson")
    assert b"its features lie outside the image" in failure.value.stderr


@pytest.mark.parametrize("truth", [None, "one-folder/cells"])
def test_images_beside_their_masks_are_two_pairs(truth, train):
    result = train("one-folder/cells", truth)
    assert (result["images"], result["held_out_images"]) == (1, 1)
    assert ods_of(result) > 0.95


def test_minus_one_is_unlabelled(train):
    name = "unlabelled-is-minus-one"
    masked = train(name, None, "--mask", FAULTS / name / "labelled.png")
    assert ods_of(train(name)) == pytest.approx(ods_of(masked), abs=0.005)
    assert ods_of(masked) > 0.98


def test_a_mask_for_each_object_is_one_annotator(train):
    result = train("train_instances")
    assert result["truth"] == "objects" and ods_of(result) > 0.98


def test_fine_tuning_keeps_colours_that_have_a_meaning(train):
    assert train("train_colour", steps=60)["held_out"]["thin"]["ods"] > 0.98


def test_a_plain_matrix_is_ground_truth(score):
    assert score("../plain-mat-truth/pred", "../plain-mat-truth/gt")["ods"] == 1


def test_lines_masks_and_maps_are_read_as_they_were_meant(score):
    expected = score("thin", "lines")["ods"]
    assert expected == pytest.approx(0.87, abs=0.005)
    for maps, truth in (("thin", "dark"), ("inverted", "lines"), ("u16", "lines")):
        assert score(maps, truth)["ods"] == expected
    # The lines have a second pixel at each corner, which the middles of the thick ones lack.
    middles = damascene.score(MAPS / "thin", MAPS / "lines", truth="boundaries").ods
    assert score("thin", "thick")["ods"] == pytest.approx(middles, abs=0.005)
    assert score("thin", "mask255")["ods"] == score("thin", "mask128")["ods"] > 0.9
    assert score("labels", "lines")["ods"] > 0.9
    assert score("labels", "palette")["covering"] == 1


def test_arrays_score_as_their_files(score):
    thin, labels, soft = (
        {"a": np.asarray(Image.open(MAPS / name / "a.png"))} for name in ("thin", "labels", "soft")
    )
    assert damascene.score(thin, labels).ods == score("thin", "labels")["ods"] > 0.8
    with pytest.raises(ValueError, match="more than two values"):
        damascene.score(thin, soft)


def test_truth_in_any_lossless_format_is_scored(score, tmp_path):
    for folder, source, endings in (("maps", "thin", "png png"), ("truth", "lines", "png ppm")):
        (tmp_path / folder).mkdir()
        for name, ending in zip("ab", endings.split(), strict=True):
            picture = Image.open(MAPS / source / "a.png").convert("RGB")
            picture.save(tmp_path / folder / f"{name}.{ending}")
    result = score(tmp_path / "maps", tmp_path / "truth")
    assert (result["images"], result["ods"]) == (2, score("thin", "lines")["ods"])
