"""A crooked wall, a Russian keyboard, and a main thread that never returns to Python."""

import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import picture
from hypothesis import assume, given
from hypothesis import strategies as st
from screen import Running, until
from shows import write
from support import need

from sketchbook.errors import SketchbookError
from sketchbook.storage import corner_files
from sketchbook.window.projection import to_picture
from sketchbook.window.scaling import project_into

WALL = """
import sys
import sketchbook as sb

class Wall(sb.Sketch):
    def step(self, tick):
        if tick.pointer.pressed:
            print("pressed %.1f %.1f" % tuple(tick.pointer.xy), file=sys.stderr)

    @sb.action(key="c")
    def calm(self):
        print("calmed", file=sys.stderr)

    def draw(self, canvas):
        canvas.fade(0, to="#008000")
"""
# As on macOS: py5 keeps the main thread in native code, and the window ends the process.
PARKED = """
import ctypes, os, sys, types
if sys.orig_argv[2:4] == ["-m", "sketchbook"]:
    from sketchbook.window import window
    mutex, libc = ctypes.create_string_buffer(64), ctypes.CDLL(None)
    window.time = types.SimpleNamespace(sleep=lambda _: libc.pthread_mutex_lock(mutex))
"""


def test_corners_are_dragged_and_remembered_in_any_layout_and_a_parked_show_ends(display):
    need("setxkbmap")
    write("parked/sitecustomize.py", PARKED)
    path = os.pathsep.join(filter(None, ["parked", os.environ.get("PYTHONPATH")]))
    words = write("wall.py", WALL), "--size=640x360", "--fps=20", "--corners=club", "--record=a.png"
    subprocess.run(["setxkbmap", "-display", display, "ru"], check=True)
    try:
        with Running("run", *words, display=display, PYTHONPATH=path) as show:
            show.hears("Take: ")
            until(lambda: tuple(show.look()[60, 160]) == (0, 128, 0))
            show.point(10, 10)
            show.xdotool("mousedown", 1)
            show.point(330, 110)
            show.xdotool("mouseup", 1)
            show.hears("--corners club brings them back")
            until(lambda: not show.look()[60, 160].any(), "the corner to move")
            show.xdotool("key", 25, 54)  # the places of w and c
            show.hears("calmed")
            show.point(320, 100)
            show.xdotool("click", 1)
            show.hears("pressed 0.0 0.0")
            show.xdotool("key", 39)
            show.hears("Saved wall-")
            show.process.send_signal(signal.SIGHUP)
            show.hears("Saved a.png")
    finally:
        subprocess.run(["setxkbmap", "-display", display, "us"], check=True)
    assert (picture("a.png") == (0, 128, 0)).all()
    assert np.allclose(corner_files.load("club"), [(0.5, 100 / 360), (1, 0), (1, 1), (0, 1)])


@given(st.lists(st.floats(-0.3, 0.3), min_size=8, max_size=8), st.booleans())
def test_the_corners_land_where_they_are_put_and_the_diagonals_meet_in_the_middle(moves, mirrored):
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    places = (square[[1, 0, 3, 2]] if mirrored else square) + np.reshape(moves, (4, 2))
    assume(corner_files.is_sound(quad := tuple(map(tuple, places))))
    a, b, c, d = points = np.column_stack([places * (200, 100), np.ones(4)])
    crossing = np.cross(np.cross(a, c), np.cross(b, d))
    found = np.vstack([points, crossing / crossing[2]]) @ to_picture(quad, (200, 100)).T
    assert (found[:, 2] > 0).all()
    assert np.allclose(found[:, :2] / found[:, 2:], [*square, (0.5, 0.5)])


def test_straight_corners_only_move_the_picture():
    frame = np.random.default_rng(0).integers(0, 1 << 24, (20, 36), np.uint32) | 0xFF000000
    window = np.zeros((40, 72), np.uint32)
    project_into(window, frame, ((0.5, 0.25), (1, 0.25), (1, 0.75), (0.5, 0.75)))
    assert (
        np.abs(window[10:30, 36:].copy().view(np.uint8) - frame.view(np.uint8).astype(int)).max()
        <= 2
    )
    window[10:30, 36:] = 0xFF000000
    assert (window == 0xFF000000).all()


def test_bad_corners_are_refused():
    Path(corner_files.path_of("bent")).write_text("corners = [[0,0],[1,1],[1,0],[0,1]]")
    for name, cause in [("bent", "no dent"), ("../up", "cannot name")]:
        with pytest.raises(SketchbookError, match=cause):
            corner_files.load(name)
