"""Opens the page of `segment --explore` in Chromium, and works it as a user does."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from pycocotools.coco import COCO

import damascene


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


class Annotator:
    """An `Annotator` is one open page. Its pixels are (y, x)."""

    def __init__(self, browser, image, folder, *options):
        command = ["damascene", "-q", "segment", image, "-o", folder / "out", "--explore", *options]
        subprocess.run(command, check=True, capture_output=True)
        self.image, self.folder, self.problems, self.exports = image, folder, [], 0
        self.context = browser.new_context(viewport={"width": 1280, "height": 800}, offline=True)
        self.page = self.context.new_page()
        self.page.set_default_timeout(20_000)
        self.page.on("pageerror", self.problems.append)
        self.page.on("console", lambda note: note.type == "error" and self.problems.append(note))
        self.pages = sorted((folder / "out/explore").rglob("*.html"))
        self.page.goto(self.pages[0].as_uri())
        assert not self.problems

    def settle(self):
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def on_screen(self, y, x):
        """Goes by where the browser shows the photograph, and not by the page's own sums."""
        self.settle()
        box = self.page.locator("#photo").bounding_box()
        scale = box["width"] / self.page.evaluate("document.images[0].naturalWidth")
        return box["x"] + scale * x, box["y"] + scale * y

    def click(self, y, x, button="left"):
        self.page.mouse.click(*self.on_screen(y + 0.5, x + 0.5), button=button)

    def drag(self, top, left, bottom, right, button="left"):
        start, end = self.on_screen(top, left), self.on_screen(bottom, right)
        self.page.mouse.move(*start)
        self.page.mouse.down(button=button)
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up(button=button)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def name(self, text):
        self.page.locator("#objects [aria-current=true] input").fill(text)
        self.press("Enter")

    def names(self):
        return [field.input_value() for field in self.page.locator("#objects input").all()]

    def export(self, button):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=button).click()
        self.exports += 1
        path = self.folder / str(self.exports) / download.value.suggested_filename
        download.value.save_as(path)
        return path

    def load(self, content):
        """Takes a file or JSON, and returns the page's answer."""
        if isinstance(content, dict):
            (self.folder / "given.json").write_text(json.dumps(content))
            content = self.folder / "given.json"
        self.page.evaluate("document.getElementById('message').textContent = ''")
        self.page.set_input_files("#file", content)
        return self.page.locator("#message:not(:empty)").text_content()

    def masks(self):
        coco = COCO(self.export("COCO JSON"))
        return [coco.annToMask(one).astype(bool) for one in coco.dataset["annotations"]]

    def hierarchy(self, **options):
        return damascene.Detector().hierarchy(self.image, **options)


@pytest.fixture
def annotator(browser, tmp_path):
    opened = []

    def open_page(image, *options, name="photo.png"):
        folder = tmp_path / str(len(opened))
        folder.mkdir()
        if isinstance(image, np.ndarray):
            Image.fromarray(image).save(folder / name)
            image = folder / name
        opened.append(Annotator(browser, image, folder, *options))
        return opened[-1]

    yield open_page
    for one in opened:
        one.context.close()
        assert not one.problems


@pytest.fixture
def shapes():
    """Returns a disc at (60, 60), a ring at (60, 170), and a bar that meets three borders."""
    y, x = np.mgrid[:160, :240]
    image = np.full((160, 240, 3), (70, 110, 160), np.uint8)
    image[np.hypot(y - 60, x - 60) < 30] = 220, 90, 50
    image[np.abs(np.hypot(y - 60, x - 170) - 30) < 12] = 240, 220, 90
    image[130:] = 25, 60, 30
    return image + np.random.default_rng(0).integers(0, 8, image.shape, np.uint8)
