"""Draws the manual's pictures: `python docs/make_images.py`."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from sketchbook.discovery import bundled

IMAGES = Path(__file__).parent / "images"
SKETCHES = ("wave", "chladni", "refract", "flow")
CONNECTIONS = re.findall(
    r"^sketchbook run (.* --connect .*)", (IMAGES.parent / "shows.md").read_text("utf-8"), re.M
)


def still(words: str, seconds: float = 3) -> Image.Image:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "still.png")
        options = "-o", str(out), "--seconds", str(seconds)
        subprocess.run(
            [sys.executable, "-m", "sketchbook", "render", *words.split(), *options], check=True
        )
        return Image.open(out).convert("RGB")


def sheet(name: str, commands: list[str], across: int, width: int, labelled: bool = False) -> None:
    cell = width // across, width // across * 9 // 16
    page = Image.new("RGB", (width, cell[1] * -(-len(commands) // across)))
    for place, words in enumerate(commands):
        left, top = place % across * cell[0], place // across * cell[1]
        page.paste(still(words).resize(cell, Image.Resampling.LANCZOS), (left, top))
        if labelled:
            text, font = words.replace("--preset ", ""), ImageFont.load_default(15)
            ImageDraw.Draw(page).text(
                (left + 8, top + 5), text, "white", font, stroke_width=2, stroke_fill="black"
            )
    page.save(IMAGES / name, quality=85)


def desk() -> None:
    """This needs Chromium, and Playwright from the `ci` group."""
    from playwright.sync_api import sync_playwright

    command = [sys.executable, "-m", "sketchbook", "run", "demo", "--no-take", "--size", "960x540"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | {"DISPLAY": ""}
    ) as show:
        try:
            url = next(line.split()[1] for line in show.stderr if line.startswith("Desk: "))
            with sync_playwright() as driver:
                browser = driver.chromium.launch(
                    executable_path=shutil.which("chromium"),
                    args=["--disable-background-networking"],
                )
                page = browser.new_page(viewport={"width": 1440, "height": 860})
                page.goto(url)
                page.wait_for_timeout(9000)
                page.screenshot(path=IMAGES / "desk.jpg", quality=85)
        finally:
            show.terminate()


if __name__ == "__main__":
    still("wave", 1).crop((0, 0, 1920, 720)).save(IMAGES / "wave.jpg", quality=88)
    sheet("gallery.jpg", list(SKETCHES), 2, 1920)
    sheet("attractor.jpg", [str(IMAGES.parent.parent / "examples/attractor.py")], 1, 1280)
    sheet("text.jpg", [str(IMAGES.parent.parent / "examples/greeting.py")], 1, 1280)
    sheet("connections.jpg", CONNECTIONS, 3, 1920)
    presets = [
        f"{sketch}{choice}"
        for sketch in SKETCHES
        for choice in (
            "",
            *(
                f" --preset {p.stem}"
                for p in sorted((bundled.FOLDER / "presets" / sketch).iterdir())
            ),
        )
    ]
    sheet("presets.jpg", presets, 4, 1920, labelled=True)
    desk()
