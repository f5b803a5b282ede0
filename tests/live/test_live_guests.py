"""A plain py5 sketch and a GLSL filter in a real show: keys, edits, hangs, and the take."""

import shutil
from pathlib import Path

import numpy as np
import psutil
from command import picture, sketchbook
from PIL import Image
from screen import Running, alive, until
from shows import write
from support import need_opengl

SKETCH = """
import py5
from helper import spot
presses = 0

def setup():
    global back
    py5.size(320, 180)
    back = py5.load_image("back.png")
    py5.background(0)
    py5.no_stroke()

def draw():
    py5.image(back, 0, 0)
    py5.fill(10 * presses, 50, 0)
    py5.rect(0, 100, 160, 80)
    spot(py5.random(200, 300))

def key_pressed():
    global presses
    presses += py5.key == "s"
    while py5.key == "h" and py5.millis() > 500:  # later than any trial
        pass

py5.run_sketch()
"""
HELPER = "import py5\ndef spot(x):\n    py5.fill(py5.millis() % 90)\n    py5.circle(x, 150, 9)\n"
FILTER = """#iChannel0 "input"
void mainImage(out vec4 c, vec2 p) {
    c = texture(iChannel0, p / iResolution.xy) + vec4(0, 0, 20. / 255., 0);
}
"""
ENDLESS = "for (;;) { c += sin(c + p.x); if (c.x > 1e30) break; }"


def test_a_show_of_other_peoples_pieces(display):
    need_opengl()
    write("art/mine.py", SKETCH), write("art/helper.py", HELPER), write("plugins/tint.frag", FILTER)
    write("plugins/same.frag", FILTER.replace("20.", "0."))
    Path("art/data").mkdir()
    Image.new("RGB", (9, 9), "teal").save("art/data/back.png")
    words = (
        "run",
        "art/mine.py",
        "--fx",
        "tint",
        "--fx",
        "same",
        "--fps",
        30,
        "--take",
        "night.take",
        "--set",
        "errors=off",
    )
    with Running(*words, display=display) as show:

        def shows(*color):
            until(lambda: tuple(show.look()[120, 80]) == color, color)

        shows(0, 50, 20)
        assert show.look().shape == (180, 320, 3)
        windows = show.xdotool("search", "--onlyvisible", "--name", ".").split()
        assert len({int(window) >> 21 for window in windows}) == 1, "all are one program's"
        show.point(80, 20)
        show.xdotool("click", 1)
        for presses in (1, 2):
            show.xdotool("key", "s")
            shows(10 * presses, 50, 20)
        write("art/mine.py", SKETCH.replace("presses, 50", "presses, 60"))
        shows(20, 60, 20)
        write("art/mine.py", SKETCH.replace("presses, 50", "presses, nothing"))
        show.hears("mine.py:15: NameError")
        write("plugins/tint.frag", FILTER.replace("20. /", "twenty /"))
        show.hears("tint.frag:3: ")
        write("plugins/tint.frag", FILTER.replace("20. /", "30. /"))
        shows(20, 60, 30)
        show.xdotool("key", "h")
        show.hears("did not finish in time")
        shows(0, 50, 30)
        write("plugins/tint.frag", FILTER.replace("0);\n", f"0);\nif (iTime > 1.) {ENDLESS}\n"))
        show.hears("tint.frag:2: this did not finish in time")
        show.xdotool("key", "s")
        shows(10, 50, 30)
        show.xdotool("key", "space")
        last = until(lambda: np.array_equal(a := show.look(), show.look()) and [a])[0]
        family = psutil.Process(show.process.pid).children(recursive=True)
        show.process.terminate()
        show.ends()
        until(lambda: not any(map(alive, family)))
    assert not list(Path().glob("*.png")), "`s` was the sketch's own key"
    shutil.rmtree("art"), shutil.rmtree("plugins")
    said = sketchbook("replay", "night.take", "-o", "end.png", "--trust").stderr
    assert "differs" not in said and np.array_equal(picture("end.png")[100:135], last[100:135])
