from pathlib import Path

import numpy as np
import pytest
from PIL import Image

COFFEE = Path(__file__).parents[2] / "examples/coffee.ppm"


def test_boxes_and_clicks_give_the_librarys_masks_at_any_zoom(annotator):
    page = annotator(COFFEE)
    hierarchy = page.hierarchy()
    page.drag(10, 130, 250, 340)
    page.click(120, 230)
    page.page.mouse.wheel(0, -150)
    page.page.mouse.wheel(0, -150)
    page.drag(150, 200, 160, 230, "middle")
    page.click(200, 300, "right")
    assert page.page.locator("#photo").bounding_box()["width"] > 1280
    page.press("0", "n")
    page.click(290, 60)
    page.page.get_by_text("Remove", exact=True).click()
    page.click(250, 200)
    first = hierarchy.select(box=(10, 130, 250, 340), inside=[(120, 230)], outside=[(200, 300)])
    second = hierarchy.select(inside=[(290, 60)], outside=[(250, 200)])
    assert min(first.sum(), second.sum()) > 1000
    assert np.array_equal(page.masks(), [first, second])


@pytest.mark.parametrize("kind", ["photograph", "masked", "crowded", "faint"])
def test_the_script_gives_the_librarys_mask_for_any_prompt(annotator, tmp_path, kind):
    random, image, options = np.random.default_rng(0), COFFEE, {}
    if kind == "masked":
        options["mask"] = tmp_path / "mask.png"
        Image.fromarray(np.kron(random.random((8, 12)) > 0.2, np.ones((40, 40), bool))).save(
            options["mask"]
        )
    if kind == "crowded":
        image = np.kron(
            random.integers(256, size=(75, 75, 3), dtype=np.uint8), np.ones((9, 9, 1), np.uint8)
        )
    if kind == "faint":
        image = np.array(Image.open(COFFEE)) // 40 + 100
    page = annotator(image, *(word for path in options.values() for word in ("--mask", path)))
    hierarchy = page.hierarchy(**options)
    size = hierarchy.leaves.shape
    assert kind != "crowded" or hierarchy.leaves.max() > 3000
    for trial in range(60):
        low, high = np.sort(random.integers(size, size=(2, 2)), 0)
        near = [random.integers(low - 5, high + 6, (random.integers(4), 2)) for _ in range(2)]
        inside, outside = (clicks.clip(0, np.subtract(size, 1)).tolist() for clicks in near)
        box = [*low.tolist(), *(high + 1).tolist()] if trial % 2 else None
        prompt = {"box": box, "inside": inside, "outside": outside}
        ends = page.page.evaluate("(prompt) => select(tree, prompt).join(' ')", prompt).split()
        found = np.bincount(np.array(ends, int), minlength=np.prod(size) + 1).cumsum()[:-1] % 2
        assert np.array_equal(found.reshape(size), hierarchy.select(**prompt)), prompt


def test_the_page_starts_with_the_programs_selection(annotator, shapes):
    page = annotator(shapes, "--box", "-9,20,100,100", "--click", "60,60")
    written = np.array(Image.open(page.folder / "out/selection/photo.png")) > 0
    assert np.array_equal(page.masks(), [written])


def test_a_box_with_the_right_button_removes_what_it_selects(annotator, shapes):
    page = annotator(shapes)
    page.click(60, 60)
    page.click(145, 60)
    page.drag(25, 25, 95, 95, "right")
    (mask,) = page.masks()
    assert mask[145, 60] and not mask[45:75, 45:75].any()


def test_each_step_is_undone_and_redone(annotator, shapes):
    page = annotator(shapes)
    page.click(60, 60)
    page.page.locator("#objects input").press_sequentially("disc")
    page.press("Enter")
    page.drag(14, 124, 106, 216)
    assert page.names() == ["disc", "disc"]
    both = page.masks()
    page.press("b")
    page.drag(60, 60, 120, 60)
    page.page.locator("#objects button").first.click()
    painted = page.masks()
    assert len(painted) == 1
    assert painted[0][60:120, 60].all()
    page.press("Control+z", "Control+z")
    assert np.array_equal(page.masks(), both)
    page.press("Control+z", "Control+z")
    assert page.names() == [""]
    assert np.array_equal(page.masks(), both[:1])
    page.press(*["Control+Shift+z"] * 5)
    assert np.array_equal(page.masks(), painted)
    assert page.page.locator("#redo").is_disabled()


def test_the_slider_sets_the_regions_that_a_click_adds_and_removes(annotator):
    page = annotator(COFFEE, "--regions", "5")
    coarse, fine = (page.hierarchy().cut(regions=count) for count in (5, 60))
    page.press("r")
    page.click(290, 60)
    page.page.locator("#slider").fill("0.5")
    assert 10 < int(page.page.input_value("#count")) < 60
    page.page.fill("#count", "60")
    page.click(290, 60, "right")
    page.click(120, 230)
    expected = (coarse == coarse[290, 60]) & (fine != fine[290, 60]) | (fine == fine[120, 230])
    assert np.array_equal(page.masks(), [expected])


def test_the_screen_shows_the_object_and_the_mean_colours(annotator, shapes):
    page = annotator(shapes)

    def shown(y, x):
        column, row = page.on_screen(y, x)
        page.page.screenshot(path=page.folder / "screen.png")
        return np.array(Image.open(page.folder / "screen.png"), int)[int(row), int(column), :3]

    page.click(60, 60)
    assert np.abs(shown(70, 70) - shapes[70, 70]).max() > 40
    assert np.abs(shown(110, 110) - shapes[110, 110]).max() < 8
    page.page.check("#means")
    assert np.abs(shown(145, 50) - shapes[130:].mean((0, 1))).max() < 3


def test_unsaved_work_is_not_lost_without_a_question(annotator, shapes):
    page, questions = annotator(shapes), []
    page.page.on("dialog", lambda dialog: (questions.append(dialog.type), dialog.dismiss()))
    page.click(60, 60)
    saved = page.export("COCO JSON")
    assert page.load(saved) == "Loaded photo.coco.json"
    page.click(145, 60)
    page.export("Cut-out")
    with page.page.expect_event("dialog"):
        page.page.set_input_files("#file", saved)
    with page.page.expect_event("dialog"):
        page.page.evaluate("location.reload()")
    assert page.masks()[0][145, 60]
    page.page.reload()
    assert questions == ["confirm", "beforeunload"]


def test_names_stay_text(annotator, shapes):
    file = "<!--<script>{{photo}}&amp;\"'é.png"
    names = ["</script><img src=x onerror=alert(1)>", "__proto__", '猫 "\\n" 🐈']
    page = annotator(shapes, name=file)
    for name, pixel in zip(names, [(60, 60), (60, 140), (145, 60)], strict=True):
        page.press("n")
        page.click(*pixel)
        page.name(name)
    assert page.page.text_content("h1") == file
    for button in "Label PNG", "COCO JSON", "labelme JSON":
        path = page.export(button)
        page.page.reload()
        assert page.load(path).startswith("Loaded")
        assert page.names() == names
    assert page.page.locator("img").count() == 1
