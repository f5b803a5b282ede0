"""A real show of flat colours, to play from the desk."""

import json
from contextlib import contextmanager
from pathlib import Path

import pytest
from screen import until
from shows import Live, paint, write

MARKUP = "<img src=x onerror=alert(1)><i>"
PANEL = f"""
'''{MARKUP}'''
import numpy as np
import sketchbook as sb

SHOWN = "reach pitch drops rain shape ink sun words calms".split()

class Panel(sb.Sketch):
    red = sb.Param(0.0, 0, 1, help={MARKUP!r})
    reach = sb.Param(1.0, 0, 20)
    pitch = sb.Param(440.0, 20, 20_000, log=True, unit="Hz", names={{"a4": 440, "a5": 880}})
    drops = sb.Param(3, 0, 10).when(shape="drum")
    rain = sb.Param(False)
    shape = sb.Choice("open", ["open", "drum", "cliff", "a rather long one", {MARKUP!r}])
    ink = sb.Color("#00004080")
    sun = sb.Point((0.5, 0.5))
    words = sb.Text({MARKUP!r})
    floor = sb.File()

    def setup(self, world):
        self.picture, self.calms, self.stroke = self.floor and sb.Picture(self.floor), 0, 0.0

    def step(self, tick):
        pointer = tick.pointer
        if pointer.down:
            self.stroke += np.hypot(*(pointer.xy - pointer.previous)) + pointer.pressed
        self.stroke += 10 * pointer.wheel

    @sb.action(key="c")
    def calm(self):
        self.calms += 1

    @sb.output
    def height(self):
        return np.full((2, 2), 0.5, "f4")

    def draw(self, canvas):
        canvas.fade(0, to=(self.red, 0, 0.25))
        canvas.caption(" ".join(f"{{n}}={{getattr(self, n)}}" for n in SHOWN))
        canvas.caption(f"stroke={{self.stroke:.1f}} floor={{bool(self.floor)}}")
        canvas.plot([0, 1, 0.5], 0.5)
        if self.rain:
            canvas.warn("It is raining")
"""
GREEN = """
import sketchbook as sb

class Green(sb.Sketch):
    level = sb.Param(0.25, 0, 1)
    ground = sb.Input()

    def draw(self, canvas):
        canvas.fade(0, to=(0, self.level if self.ground is None else float(self.ground[0, 0]), 0))
"""
SHOW = """version = 2
# The performer's own remark.
[master]
crossfade = 0

[[scene]]
name = "dawn"
[[scene.layer]]
sketch = "panel"
set.floor = "floor.png"

[[scene]]
name = "noon"
[[scene.layer]]
sketch = "green"

[[scene]]
name = "dusk"
[[scene.layer]]
sketch = "panel"
set.red = 0.5
"""
MIDDLE_PIXEL = """(() => {
    const canvas = document.querySelector("canvas");
    return [...canvas.getContext("2d").getImageData(canvas.width / 2, 70, 1, 1).data].slice(0, 3);
})()"""


@contextmanager
def playing(*words, **options):
    write("plugins/panel.py", PANEL), write("plugins/green.py", GREEN), write("show.toml", SHOW)
    paint("floor.png", "white")
    with Live("show.toml", "--take", "night.take", "--desk", *words, **options) as show:
        show.url, show.picture_url = show.found(r"Desk: (\S+)"), show.found(r"only: (\S+)")
        yield show


def see(page, *colour):
    until(lambda: page.evaluate(MIDDLE_PIXEL) == pytest.approx(colour, abs=4), colour)


def reads(page, selector, text):
    found = f"document.querySelector({selector!r})?.textContent"
    until(lambda: text in (page.evaluate(found) or ""), f"{text!r} in {selector}")


def played(kind):
    """The events of a kind in the take."""
    lines = (json.loads(line) for line in Path("night.take").read_text().split("\n")[1:-1])
    return [event for line in lines if line[0] == "at" for event in line[2] if event[0] == kind]
