"""`sb.run` and `sb.render` do what the commands do."""

from pathlib import Path

import numpy as np
import pytest
from command import picture, sketchbook
from reels import frames
from shows import FLAT, PROBE, write

import sketchbook as sb


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)


def test_render_gives_the_commands_pixels():
    write("probe.py", PROBE)
    options = {"size": (160, 90), "fps": 29.97, "seed": 3, "frames": 9, "values": {"count": 9}}
    assert sb.render(Path("probe.py"), out=Path("a.png"), **options) == Path("a.png")
    words = "--size", "160x90", "--fps", "29.97", "--seed", 3, "--frames", 9, "--set", "count=9"
    sketchbook("render", "probe.py", *words, "-o", "b.png")
    assert picture("a.png").any() and np.array_equal(picture("a.png"), picture("b.png"))


def test_run_can_be_called_again_and_gives_its_take():
    write("flat.py", FLAT)
    options = {"size": "160x90", "frames": 6, "values": {"color": "lime"}}
    assert sb.run("flat.py", take=False, record="live.mkv", **options) is None
    sketchbook("replay", sb.run("flat.py", **options), "-o", "again.mkv")
    assert np.array_equal(frames("again.mkv"), frames("live.mkv"))
    assert frames("live.mkv")[-1, 45, 80].tolist() == [0, 255, 0]


def test_mistakes_are_raised_and_a_crash_does_not_end_the_caller():
    write("flat.py", FLAT)
    with pytest.raises(sb.SketchbookError, match="Did you mean 'color'"):
        sb.run("flat.py", values={"colour": "red"})
    with pytest.raises(TypeError, match="colour"):
        sb.render("flat.py", out="a.png", colour="red")
    write("gone.py", FLAT.replace("assert not self.fail", "__import__('os')._exit(3)"))
    with pytest.raises(sb.SketchbookError, match="status 3"):
        sb.render("gone.py", out="a.png")
