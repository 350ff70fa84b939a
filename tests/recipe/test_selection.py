"""The labels of objects, and the fit of the weights that select them."""

import re

import numpy as np
import torch
from PIL import Image
from recipe.instances import confident_boxes, stacked
from recipe.prompts import choose_targets, drawn_scene, simulate

import damascene
from damascene import _native


def test_only_confident_boxes_count():
    logits = torch.tensor([[2.0, 2, 0], [0, 0, 2]])
    boxes = torch.tensor([[0.5, 0.25, 0.5, 1], [0.5, 0.5, 0.25, 0.25]])
    assert confident_boxes(logits, boxes).tolist() == [[0.25, 0, 0.75, 0.75]]


def test_smaller_objects_lie_on_top_and_duplicates_go():
    masks = torch.arange(10) < torch.tensor([3, 9, 8, 0])[:, None, None]
    assert stacked(masks).tolist() == [[2, 2, 2, 1, 1, 1, 1, 1, 1, 0]]


def test_a_simulated_user_counts_each_pixel_of_the_object():
    random = np.random.default_rng(1)
    image, labels = drawn_scene(random, 96)
    target = choose_targets(damascene.Detector().hierarchy(image)._tree, labels, random)[0]
    trial = simulate(target, np.zeros(0), False, random)[0]
    assert trial.wanted.sum() == (labels == target.label).sum()
    assert trial.wanted.sum() + trial.unwanted.sum() == labels.size


def test_fitted_weights_select_an_object_in_the_library(tiny, tmp_path):
    disc = np.hypot(*np.mgrid[-30:34, -40:24]) < 15
    for folder, picture in ("images", 50 + 150 * disc), ("labels", disc):
        (tmp_path / folder).mkdir()
        Image.fromarray(picture.astype(np.uint8)).save(tmp_path / folder / "a.png")
    source = "--source", tmp_path / "images", tmp_path / "labels"
    sizes = "--drawings", 3, "--passes", 2, "--steps", 30
    tiny.run("selection", *source, *sizes, "--out", tmp_path / "weights.inc")
    weights = np.array(re.findall(r"(\S+),", (tmp_path / "weights.inc").read_text()), float)
    tree, mask = damascene.Detector().hierarchy(tmp_path / "images/a.png")._tree, np.uint8(~disc)
    _native.select_with(tree, _native.Prompt([], [[30, 40]], []), weights, mask)
    assert len(weights) % 3 == 0
    assert np.count_nonzero(mask != disc) < 60
