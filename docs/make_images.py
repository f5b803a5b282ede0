"""Draws the manual's pictures: `python docs/make_images.py`."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

import sketchbook as sb
from sketchbook.app.thumbnail_main import write_thumbnail
from sketchbook.discovery import bundled

IMAGES = Path(__file__).parent / "images"
SKETCHES = ("wave", "chladni", "refract", "flow", "ink")
LOOP_SECONDS = 4
EXAMPLES = IMAGES.parent.parent / "examples"
TANK = (
    "doppler height", "sonic-boom height", "mirror height", "ellipse intensity", "prism height",
    "grating intensity",
)  # fmt: skip
CONNECTIONS = re.findall(
    r"^sketchbook run (.* --connect .*)", (IMAGES.parent / "shows.md").read_text("utf-8"), re.M
)
OPERATIONS = [
    expression
    for row in re.findall(
        r"^\| (?!Time)[A-Z].*", (IMAGES.parent / "pictures.md").read_text("utf-8"), re.M
    )
    for expression in re.findall(r"`((?:sb|a)\.[a-z].*?)`", row)
]


def render(words: str, out: Path | str, seconds: float) -> None:
    options = "-o", str(out), "--seconds", str(seconds)
    subprocess.run(
        [sys.executable, "-m", "sketchbook", "render", *words.split(), *options], check=True
    )


def still(words: str, seconds: float = 3) -> Image.Image:
    with tempfile.TemporaryDirectory() as folder:
        render(words, out := Path(folder, "still.png"), seconds)
        return Image.open(out).convert("RGB")


def loop(words: str, cell: tuple[int, int]) -> list[Image.Image]:
    """Every third frame of 60 a second, at which feedback is meant to run, and twice the size."""
    size = f"{2 * cell[0]}x{2 * cell[1]}"
    with tempfile.TemporaryDirectory() as folder:
        render(f"{words} --size {size} --start 2 --loop", f"{folder}/", LOOP_SECONDS)
        frames = sorted(Path(folder).glob("*.png"))[::3]
        return [Image.open(f).convert("RGB").resize(cell, Image.Resampling.LANCZOS) for f in frames]


def moving_sheet(name: str, commands: list[str], across: int, cell: tuple[int, int]) -> None:
    loops = [loop(words, cell) for words in commands]
    first, *rest = (tiled(list(cells), across) for cells in zip(*loops, strict=True))
    first.save(IMAGES / name, save_all=True, append_images=rest, duration=50, quality=60, method=4)


def tiled(cells: list[Image.Image], across: int) -> Image.Image:
    width, height = cells[0].size
    page = Image.new("RGB", (width * across, height * -(-len(cells) // across)))
    for place, cell in enumerate(cells):
        page.paste(cell, (place % across * width, place // across * height))
    return page


def operation(expression: str) -> Image.Image:
    a = sb.shape(3, 0.16).tint("#ffe9a8").over(sb.gradient().multiply(sb.voronoi(4, 0)))
    names = {"sb": sb, "a": a, "b": sb.osc(4, 0)}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("warm.cube").write_text("LUT_1D_SIZE 3\n0.1 0 0.1\n0.9 0.5 0.2\n1 0.95 0.6\n")
        canvas = sb.Canvas((640, 360))
        canvas.begin(0.0, 1 / 60, 0)
        canvas.image(eval(expression, names))
    pixels = canvas.compositor.pixels.view("u1").reshape(360, 640, 4)
    return Image.fromarray(pixels[..., 2::-1].copy())


def sheet(
    name: str, commands: list[str], across: int, width: int, labelled: bool = False,
    draw: Callable[[str], Image.Image] = still,
) -> None:  # fmt: skip
    size = width // across, width // across * 9 // 16
    cells = [draw(words).resize(size, Image.Resampling.LANCZOS) for words in commands]
    for words, cell in zip(commands, cells, strict=True) if labelled else ():
        text, font = words.replace("--preset ", ""), ImageFont.load_default(15)
        ImageDraw.Draw(cell).text((8, 5), text, "white", font, stroke_width=2, stroke_fill="black")
    tiled(cells, across).save(IMAGES / name, quality=85)


def thumbnails() -> None:
    for path in (*bundled.FOLDER.glob("*.py"), *bundled.FOLDER.glob("effects/*.py")):
        write_thumbnail(path, path.parent / "thumbnails" / f"{path.stem}.jpg")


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
                page.wait_for_timeout(13000)
                page.screenshot(path=IMAGES / "desk.jpg", quality=85)
        finally:
            show.terminate()


if __name__ == "__main__":
    moving_sheet("wave.webp", ["wave"], 1, (900, 340))
    flock = str(EXAMPLES / "murmuration.py")
    sunset = "wave --preset sunset --set sharpness=1"
    moving_sheet(
        "gallery.webp", [sunset, "ink", "chladni", "refract", "flow", flock], 3, (320, 180)
    )
    sheet("murmuration.jpg", [flock], 1, 1280)
    sheet("perspective.jpg", [sunset, "wave --preset pulse", "chladni --preset relief"], 3, 1920)
    inks = ("water", "smoke", "fire", "marbling", "street")
    sheet("ink.jpg", ["ink", *(f"ink --preset {name}" for name in inks)], 3, 1920)
    scenes = ["wave --set scene={} --set view={}".format(*each.split()) for each in TANK]
    sheet("tank.jpg", scenes, 3, 1440, draw=lambda words: still(words, 1 if "boom" in words else 6))
    glsl = str(IMAGES.parent.parent / "sketchbook/templates/glsl.frag")
    sheet("glsl.jpg", [glsl], 1, 960, draw=lambda words: still(words, 2))
    sheet("attractor.jpg", [str(EXAMPLES / "attractor.py")], 1, 1280)
    sheet("text.jpg", [str(EXAMPLES / "greeting.py")], 1, 1280)
    sheet("feedback.jpg", ["tunnel", str(EXAMPLES / "lattice.py")], 2, 1920)
    sheet("operations.jpg", ["a", "b", *OPERATIONS], 6, 1920, labelled=True, draw=operation)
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
    sheet("presets.jpg", presets, 6, 1920, labelled=True)
    thumbnails()
    desk()
