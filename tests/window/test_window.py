"""The real window, on an X server of the tests' own."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from command import picture, sketchbook
from screen import Running, until

from sketchbook import testing
from sketchbook.media.text import fonts

CARD = '''\
"""A test card, whose dot steps to the right and follows a press."""
import numpy as np
import sketchbook as sb

class Card(sb.Sketch):
    tint = sb.Choice("red", ["red", "blue"])
    radius = sb.Param(0.1, 0.1, 0.4)
    moving = sb.Param(False)

    def setup(self, world):
        self.xy = np.array([0.3, 0.3])

    def step(self, tick):
        self.xy = tick.pointer.xy if tick.pointer.down else self.xy + (0.002 * self.moving, 0)
        open("index", "a").write(f"{tick.index}\\n")

    def draw(self, canvas):
        canvas.fade(0, to="#406020")
        canvas.dots(self.xy[None], radius=self.radius, color=self.tint)
'''
SMALL = "--size", "640x360", "--fps", 20
ROW, PANEL = 22, 640 - 360


@pytest.fixture(autouse=True)
def card():
    Path("card.py").write_text(CARD)


def centre(pixels, channel=0):
    rows, cols = np.nonzero((pixels[..., channel] > 200) & (pixels[..., 1] < 60))
    return (round(cols.mean()), round(rows.mean())) if len(rows) else None


def near(place, goal):
    return place and np.abs(np.subtract(place, goal)).max() <= 2


def last_index():
    return int(Path("index").read_text().split()[-1])


def shows(show, frame):
    """To within the dither."""
    return until(lambda: np.abs(show.look().astype(int) - frame).max() <= 1, "the frame")


def test_a_performer_at_the_window(display):
    plain = testing.frame("card.py", 2)
    with Running("run", "card.py", *SMALL, display=display) as show:

        def click(x, y):
            show.point(x, y)
            show.xdotool("click", 1)

        show.point(5, 5)
        until(lambda: near(centre(show.look()), (108, 108)), "the dot")
        assert np.abs(show.look().astype(int) - plain)[-30:, :100].max() > 50  # the status line
        show.xdotool("click", 3, "key", "r", "i")
        shows(show, plain)

        show.xdotool("key", "space", "i", "question", "Tab", "s")
        still = until(lambda: [p for p in Path().rglob("*.png") if p.name in show.said], "a still")
        assert np.abs(picture(still[0]).astype(int) - plain).max() <= 1
        paused = last_index()
        show.xdotool("key", "period", "i", "question", "Tab")
        until(lambda: last_index() == paused + 1, "one step")
        until(lambda: np.array_equal(show.look(), picture(still[0])), "exactly the frame")
        assert last_index() == paused + 1
        show.xdotool("key", "r")
        until(lambda: last_index() == 0, "a restart")

        # The rows are: layer, save, tint (and its menu), radius.
        show.xdotool("key", "space", "Tab")
        until(lambda: show.look()[2, -2].sum() < 60, "the panel")
        before = show.look()[12 + 5 * ROW : 12 + 6 * ROW, PANEL:]
        click(500, 20 + 2 * ROW)
        until(lambda: (show.look()[12 + 5 * ROW : 12 + 6 * ROW, PANEL:] != before).any(), "a menu")
        click(500, 20 + 4 * ROW)
        until(lambda: near(centre(show.look(), 2), (108, 108)), "a blue dot, not moved")
        click(635, 20 + 3 * ROW)
        until(lambda: show.look()[240, 108, 2] > 200, "a large dot")
        show.xdotool("key", "p", "Tab")
        show.hears("Saved", times=2)
        assert 'tint = "blue"' in next(Path().rglob("*.toml")).read_text()

        edited = CARD.replace("#406020", "#000000").replace(
            "    moving =", "    new = sb.Param(True)\n    moving ="
        )
        Path("card.py").write_text(edited)
        until(lambda: not show.look()[5, -5].any(), "the edit")
        show.xdotool("key", "u")
        until(lambda: show.look()[5, -5, 1] > 90, "the previous version")
        assert show.look()[240, 108, 2] > 200

        clean = show.look().astype(int)
        Path("card.py").write_text("def (")
        until(lambda: np.abs(show.look() - clean)[-30:].max() > 50, "the note")
        show.xdotool("key", "e")
        shows(show, clean)

        show.xdotool("windowsize", show.window(), 900, 400)
        until(lambda: (seen := show.look()).shape[1] == 900 and seen[395, 790, 1] > 90, "a resize")
        until(lambda: not show.look()[:, :90].any(), "black beside the picture")
        click(500, 200)
        until(lambda: near(centre(show.look(), 2), (500, 200)), "the dot under the pointer")

        show.xdotool("key", "f")
        until(lambda: show.box() == (0, 0, 1280, 720), "the full screen")
        show.xdotool("key", "f")
        until(lambda: show.look().shape == (400, 900, 3), "the window again")
        show.point(5, 5)
        show.xdotool("key", "Escape")
        assert show.ends() == 0
        assert "failed" not in show.said and "Exception" not in show.said


CLOSE = """
import ctypes as c, sys
x = c.CDLL("libX11.so.6")
x.XOpenDisplay.restype = c.c_void_p
d, window = c.c_void_p(x.XOpenDisplay(None)), int(sys.argv[1])
protocols, delete = (x.XInternAtom(d, name, 0) for name in (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW"))
message = (c.c_long * 24)(33, 0, 1, 0, window, protocols, 32, delete)
x.XSendEvent(d, c.c_ulong(window), 0, c.c_long(0), message)
x.XSync(d, 0)
"""
"""What a window manager sends for the close button."""


@pytest.mark.parametrize("ending", ["close", "SIGINT", "SIGTERM"])
def test_every_ending_is_clean(display, ending):
    (temp := Path("temp").absolute()).mkdir()
    mode = ["--fullscreen", "--fps", 10] if ending == "SIGTERM" else SMALL
    words = "run", "card.py", *mode, "--no-take", "--stats", "stats.json"
    with Running(*words, display=display, TMPDIR=str(temp)) as show:
        until(lambda: centre(show.look()), "the dot")
        if ending == "SIGTERM":
            shows(show, testing.frame("card.py", 2, size=(1280, 720)))
        children = until(psutil.Process(show.process.pid).children, "the engines")
        if ending == "close":
            command = [sys.executable, "-c", CLOSE, show.window()]
            subprocess.run(command, env=os.environ | {"DISPLAY": display}, check=True)
        else:
            show.process.send_signal(getattr(signal, ending))
        assert show.ends() == 0
        assert not any(child.is_running() for child in children)
        assert not list(temp.iterdir())
        assert Path("stats.json").exists()


def test_a_failure_of_the_shows_thread_ends_the_run(display):
    sabotage = (
        "from sketchbook.live.clock import Clock; Clock.wait = None; import sketchbook.cli as c"
    )
    Path("card.py").write_text(CARD)
    command = [sys.executable, "-c", f"{sabotage}; c.main()", "run", "card.py", *map(str, SMALL)]
    env = os.environ | {"DISPLAY": display}
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=240)
    assert done.returncode == 1 and "TypeError" in done.stderr


def test_a_display_that_is_not_there(display):
    said = sketchbook("run", "card.py", "--display", 2, DISPLAY=display, fails=True).stderr
    assert "no display 2" in said
    dead = f"{display}.7"  # a screen that this server does not have
    said = sketchbook("run", "card.py", *SMALL, "--frames", 2, DISPLAY=dead).stderr
    assert "cannot be opened" in said and "render" in said


PAINTER = """
import sketchbook as sb

class Painter(sb.Sketch):
    def paint(self, g):
        g.no_stroke()
        g.fill(255, 0, 0)
        g.translate(100, 50)
        g.rect(0, 0, 41, 41)
"""


def test_py5_paints_in_the_window_and_in_a_render(display):
    Path("painter.py").write_text(PAINTER)
    words = "render", "painter.py", *SMALL, "--frames", 3, "-o", "out.png"
    assert "xvfb-run" in sketchbook(*words, fails=True).stderr
    sketchbook(*words, DISPLAY=display)
    assert centre(picture("out.png")) == (120, 70)
    with Running("run", "painter.py", *SMALL, display=display) as show:
        until(lambda: centre(show.look()) == (120, 70), "the square")
        Path("painter.py").write_text(PAINTER.replace("100, 50", "200, 50"))
        until(lambda: centre(show.look()) == (220, 70), "the edit")


def test_a_storm_of_resizes_does_not_end_the_show(display):
    with Running("run", "card.py", *SMALL, "--fps", 240, display=display) as show:
        until(lambda: near(centre(show.look()), (108, 108)), "the dot")
        window = show.window()
        for turn in range(40):
            sizes = (("windowsize", window, 400 + 37 * n + turn, 300 + 11 * n) for n in range(10))
            show.xdotool(*(word for size in sizes for word in (*size, "sleep", 0.004)))
        show.process.terminate()
        assert show.ends() == 0 and "Exception" not in show.said


def test_a_caption_shows_an_emoji_in_its_colours(display):
    Path("card.py").write_text(CARD + '        canvas.caption("日本語 😀")\n', "utf-8")

    def yellow(pixels):
        return ((pixels[..., 0] > 230) & (pixels[..., 1] > 170) & (pixels[..., 2] < 90)).sum()

    if not (os.environ.get("CI") or fonts.find().for_letter("😀").in_color):
        pytest.skip("needs a font of emoji")
    with Running("run", "card.py", *SMALL, display=display) as show:
        until(lambda: yellow(show.look()[300:]) > 40, "a yellow face")
