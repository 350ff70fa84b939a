import json
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageDraw
from pycocotools import mask as rle
from pycocotools.coco import COCO

import damascene


@pytest.fixture
def page(annotator, shapes):
    """Has a disc with a speck beside it, a ring, and a bar."""
    page = annotator(shapes)
    page.click(60, 60)
    page.name("round")
    page.press("b")
    page.click(15, 15)
    page.press("s", "n")
    page.click(60, 140)
    page.click(60, 170, "right")
    page.press("n")
    page.click(145, 60)
    page.name("bar")
    return page


def coco_of(masks):
    height, width = masks[0].shape
    codes = [rle.encode(np.asfortranarray(mask, np.uint8))["counts"].decode() for mask in masks]
    return {
        "images": [{"id": 7, "file_name": "a/photo.png", "height": height, "width": width}],
        "annotations": [{"image_id": 7, "segmentation": {"counts": code}} for code in codes],
    }


def test_pycocotools_reads_the_classes_areas_and_boxes(page):
    coco = COCO(page.export("COCO JSON"))
    assert coco.imgs[1]["file_name"] == "photo.png"
    objects = coco.loadAnns(coco.getAnnIds(imgIds=1))
    assert [coco.cats[one["category_id"]]["name"] for one in objects] == ["round", "round", "bar"]
    for one in objects:
        assert rle.area(coco.annToRLE(one)) == one["area"]
        assert rle.toBbox(coco.annToRLE(one)).tolist() == one["bbox"]
    assert objects[2]["bbox"] == [0, 130, 240, 30]


def test_the_label_png_and_the_cut_out_hold_the_objects(page, shapes):
    masks = page.masks()
    labels = np.array(Image.open(page.export("Label PNG")))
    assert np.array_equal([labels == label for label in (1, 2, 3)], masks)
    assert (labels[95, 60], labels[110, 110]) == (0, 255)
    page.page.check("#complete")
    assert np.array_equal(np.array(Image.open(page.export("Label PNG"))), labels % 255)
    opaque = np.dstack([shapes, np.full(labels.shape, 255)])
    assert np.array_equal(Image.open(page.export("Cut-out")), opaque * np.any(masks, 0)[..., None])


def test_labelmes_polygons_cover_the_objects_but_not_their_holes(page):
    document = json.loads(page.export("labelme JSON").read_text())
    assert (document["imagePath"], document["imageHeight"]) == ("photo.png", 160)
    assert [shape["group_id"] for shape in document["shapes"]] == [1, 1, 2, 3]
    for group, mask in enumerate(page.masks(), 1):
        picture = Image.new("1", (240, 160))
        for shape in document["shapes"]:
            assert len(shape["points"]) < 120
            if shape["group_id"] == group:
                ImageDraw.Draw(picture).polygon([tuple(point) for point in shape["points"]], 1)
        assert (picture & mask).sum() / (picture | mask).sum() > 0.92


@pytest.mark.parametrize("button", ["Label PNG", "COCO JSON", "labelme JSON"])
def test_an_export_loads_as_it_was_and_can_be_corrected(page, annotator, shapes, button):
    masks, path = page.masks(), page.export(button)
    page.click(60, 60)
    corrected = page.masks()
    page.page.reload()
    page.load(path)
    assert page.names() == ["round", "round", "bar"]
    assert np.array_equal(page.masks(), masks)
    page.click(60, 60)
    assert np.array_equal(page.masks(), corrected)
    other = annotator(shapes, "--model", "reference")
    other.load(path)
    assert np.array_equal(other.masks(), masks)


def test_any_masks_survive_every_format(annotator, shapes):
    page, random = annotator(shapes[:24, :31]), np.random.default_rng(0)
    masks = [random.random((24, 31)) < share for share in (0.03, 0.5, 0.6, 0.7, 0.9, 1)]
    # Rings lie in each other's holes.
    masks.append(np.abs(np.mgrid[-12:12, -15:16]).max(0) % 2 == 0)
    page.load(coco_of(masks))
    assert np.array_equal(page.masks(), masks)
    for button in "labelme JSON", "Label PNG":
        page.load(page.export(button))
        assert np.array_equal(page.masks(), masks)


def test_more_objects_than_a_palette_holds_get_16_bits(annotator, shapes):
    page = annotator(shapes)
    cells = np.kron(np.arange(1, 385).reshape(16, 24), np.ones((10, 10), int)) % 301
    Image.fromarray(cells.astype(np.uint16)).save(page.folder / "cells.png")
    page.load(page.folder / "cells.png")
    assert np.array_equal(Image.open(page.export("Label PNG")), cells)


def test_what_other_programs_have_drawn_or_moved_is_loaded(page):
    document = json.loads(page.export("labelme JSON").read_text())
    document["shapes"][2:] = [
        document["shapes"][3] | {"points": [[10, 20], [30, 20], [30, 25], [10, 25]]},
        {"label": "box", "shape_type": "rectangle", "points": [[50, 9], [40, 2]], "group_id": None},
    ]
    page.load(document)
    assert [np.argwhere(mask)[[0, -1]].tolist() for mask in page.masks()[1:]] == [
        [[20, 10], [24, 29]],
        [[2, 40], [8, 49]],
    ]
    document = coco_of(page.masks())
    document["annotations"] = [{"image_id": 7, "segmentation": [[10, 20, 30, 20, 30, 25, 10, 25]]}]
    page.load(document)
    assert page.masks()[0].sum() == 100


def test_a_click_on_a_loaded_mask_corrects_only_near_itself(annotator, shapes):
    page, (y, x) = annotator(shapes), np.mgrid[:160, :240]
    disc = np.hypot(y - 60, x - 60) < 30
    page.load(coco_of([disc]))
    page.click(60, 94)
    page.click(50, 50, "right")
    (mask,) = page.masks()
    assert mask[60, 94] and not mask[50, 50]
    assert np.hypot(y - 60, x - 94)[mask & ~disc].max() < 25
    assert np.hypot(y - 50, x - 50)[disc & ~mask].max() < 25


@pytest.mark.parametrize("button", ["Label PNG", "COCO JSON", "labelme JSON"])
def test_another_pages_export_is_loaded_only_after_a_question(annotator, shapes, tmp_path, button):
    picture, questions = Image.fromarray(shapes), []
    picture.save(tmp_path / "stack.tif", save_all=True, append_images=[picture])
    page = annotator(tmp_path / "stack.tif")
    page.page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.accept()))
    page.click(60, 60)
    first, path = page.pages[0].stem, page.export(button)
    page.page.goto(page.pages[1].as_uri())
    assert page.page.text_content("h1") == f"stack.tif: {page.pages[1].stem}"
    page.load(path)
    assert questions == [f"{path.name} was made for {first}. Load it all the same?"]


def test_a_label_png_that_another_program_has_saved_keeps_its_unlabelled_rest(page):
    masks, path = page.masks(), page.export("Label PNG")
    Image.open(path).save(page.folder / "again.png")
    page.load(page.folder / "again.png")
    assert np.array_equal(page.masks(), masks)
    assert not page.page.is_checked("#complete")


def test_a_bad_file_is_named_with_its_cause_and_changes_nothing(page):
    masks, labels = page.masks(), page.export("Label PNG")
    (page.folder / "cut.png").write_bytes(labels.read_bytes()[:-200])
    short = coco_of(masks)
    short["annotations"][1]["segmentation"]["counts"] = [5, 5]
    for content, message in [
        (
            coco_of([masks[0][:100]]),
            "given.json: it is for 240×100 pixels, but this image has 240×160",
        ),
        ({"a": 1}, "given.json: it is no label PNG, COCO JSON or labelme JSON"),
        (short, "given.json: a mask's run lengths do not add up to the image's size"),
        (page.folder / "cut.png", "cut.png: the PNG is cut off or damaged"),
        (page.export("Cut-out"), "photo-cutout.png: a label PNG must be gray or have a palette"),
    ]:
        assert page.load(content).startswith(message)
    assert np.array_equal(page.masks(), masks)


def test_training_and_scoring_take_the_outlines_and_leave_out_the_rest(annotator, shapes):
    page = annotator(shapes)
    page.click(60, 60)
    labels = page.export("Label PNG")
    assert labels.name == "photo_mask.png"
    (page.folder / "maps").mkdir()
    np.save(page.folder / "maps/photo.npy", damascene.detect(shapes))

    def run(*words):
        done = subprocess.run(
            ["damascene", "-q", *words], capture_output=True, text=True, cwd=page.folder
        )
        assert done.returncode == 0, done.stderr
        assert "warning" not in done.stderr
        return done.stdout

    # The ring and the bar are found too, and would be false if their pixels counted.
    scores = json.loads(run("score", "maps", labels.parent, "--json"))
    assert scores["ods"] > 0.97
    (page.folder / "set").mkdir()
    for path in page.image, labels:
        path.rename(page.folder / "set" / path.name)

    def trained(name, *options):
        run("train", "set", "-o", name, "--from", "details", "--steps", "2", *options)
        return damascene.detect(shapes, "soft", model=page.folder / name)

    exported, path = trained("a.safetensors"), page.folder / "set" / labels.name
    Image.fromarray(np.array(Image.open(path))).save(path)
    assert np.array_equal(exported, trained("b.safetensors", "--ignore", "255"))
    assert not np.array_equal(exported, trained("c.safetensors", "--truth", "labels"))
