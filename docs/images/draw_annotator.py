"""Selects three objects in the annotator, and takes the README's picture of it."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

HERE = Path(__file__).parent
# Each object has a box, and clicks with the mouse's buttons.
OBJECTS = [
    ("saucer", (58, 58, 314, 386), [(90, 230, "right"), (228, 290, "right"), (190, 240, "right")]),
    ("spoon", (50, 258, 263, 342), []),
    ("cup", (12, 135, 248, 330), [(182, 230, "left"), (215, 180, "left"), (215, 232, "right")]),
]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        photo = HERE.parents[1] / "examples/coffee.ppm"
        subprocess.run(["damascene", "segment", photo, "-o", folder, "--explore"], check=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1100, "height": 640})
        page.goto(Path(folder, "explore/coffee.html").as_uri())
        page.uncheck("#outlines")
        shown = page.locator("#photo").bounding_box()

        def at(y: float, x: float) -> tuple[float, float]:
            return shown["x"] + x * shown["width"] / 480, shown["y"] + y * shown["height"] / 320

        for name, box, clicks in OBJECTS:
            page.click("#new")
            page.mouse.move(*at(*box[:2]))
            page.mouse.down()
            page.mouse.move(*at(*box[2:]))
            page.mouse.up()
            for y, x, button in clicks:
                page.mouse.click(*at(y, x), button=button)
            page.locator("#objects input").last.fill(name)
            page.keyboard.press("Enter")
        page.screenshot(path=Path(folder, "page.png"))
        picture = Image.open(Path(folder, "page.png")).convert("RGB")
        picture.save(HERE / "annotator.jpg", quality=88, subsampling=0)


if __name__ == "__main__":
    main()
