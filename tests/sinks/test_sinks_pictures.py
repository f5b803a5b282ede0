import io
import os
from fractions import Fraction
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageSequence
from test_sinks_kit import RECIPE, decode, grey, noise, numbers, open_sink, pack, record

from sketchbook.errors import SketchbookError
from sketchbook.sinks.metadata import read_recipe
from sketchbook.sinks.png import write_png


def read(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB"))


def play(path):
    """Each frame's number, and its delay in milliseconds."""
    with Image.open(path) as image:
        shown = [(f.convert("RGB"), f.info["duration"]) for f in ImageSequence.Iterator(image)]
    return numbers(frame for frame, _ in shown), [delay for _, delay in shown]


@given(st.integers(1, 70), st.integers(1, 70), st.sampled_from(["fast", "best"]))
def test_png_is_exact(width, height, quality):
    picture, file = noise(width, (width, height)), io.BytesIO()
    write_png(file, pack(picture), quality, "")
    assert np.array_equal(read(file), picture)


def test_the_widest_still_is_exact_across_strips():
    picture = noise(0, (16_384, 35))
    sink = open_sink("a.png", size=(16_384, 35))
    sink.write(pack(picture), 0)
    sink.close()
    assert np.array_equal(decode("a.png", (16_384, 35))[0], picture)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.JPEG"])
def test_a_still_is_the_last_frame(name):
    record(name, range(5), size=(97, 63))
    assert numbers([read(name)]) == [4]
    assert os.listdir() == [name]


def test_a_still_does_not_replace_a_file_that_came_meanwhile():
    sink = open_sink("a.png")
    sink.write(grey(1), 0)
    Path("a.png").write_bytes(b"theirs")
    with pytest.raises(SketchbookError, match="already exists"):
        sink.close()
    assert Path("a.png").read_bytes() == b"theirs"


@pytest.mark.parametrize(("codec", "ending"), [(None, "png"), ("jpeg", "jpg")])
def test_a_folder_is_numbered_without_holes(codec, ending):
    record("out/", [0, 1, 4, 5, 7], codec=codec)
    files = sorted(Path("out").iterdir())
    assert [file.name for file in files] == [f"frame-{n:06d}.{ending}" for n in range(8)]
    assert numbers(map(read, files)) == [0, 1, 1, 1, 4, 5, 5, 7]


def test_overwriting_a_folder_removes_our_frames_only():
    record("out/", range(5), codec="jpeg")
    theirs = ["000001.png", "frame-notes.png"]
    for name in theirs:
        Path("out", name).write_bytes(b"theirs")
    with pytest.raises(SketchbookError, match="--overwrite"):
        open_sink("out/")
    record("out/", [], overwrite=True)
    assert len(os.listdir("out")) == 7
    record("out/", range(2), overwrite=True)
    assert set(os.listdir("out")) == {"frame-000000.png", "frame-000001.png", *theirs}


@pytest.mark.parametrize("fps", [12, Fraction(30000, 1001), 60, 120])
@pytest.mark.parametrize(("name", "shortest"), [("a.gif", 20), ("a.webp", 11)])
def test_animations_keep_true_time(name, shortest, fps):
    record(name, range(30), fps=fps, size=(17, 9), quality="fast")
    shown, delays = play(name)
    assert min(delays) >= shortest
    assert sum(delays) == pytest.approx(30_000 / float(fps), abs=shortest)
    starts = np.cumsum([0, *delays[:-1]])
    assert np.abs(starts - np.array(shown) * 1000 / float(fps)).max() < shortest


@pytest.mark.parametrize("name", ["a.gif", "a.webp"])
def test_animations_hold_over_skipped_frames(name):
    record(name, [0, 1, 5], fps=10)
    assert play(name) == ([0, 1, 5], [100, 400, 100])


def test_each_gif_frame_has_its_own_palette():
    y, x = np.mgrid[:64, :96]
    warm = np.dstack([150 + x, 2 * y, 0 * x + 20])
    pictures = [warm, warm[..., ::-1]]
    sink = open_sink("a.gif")
    for index, picture in enumerate(pictures):
        sink.write(pack(picture), index)
    sink.close()
    assert np.abs(decode("a.gif") - np.array(pictures)).mean() < 2


def test_the_best_webp_is_lossless():
    sink = open_sink("a.webp", quality="best", recipe=RECIPE)
    sink.write(pack(noise(1)), 0)
    sink.close()
    assert np.array_equal(read("a.webp"), noise(1))
    assert read_recipe("a.webp") == RECIPE


@pytest.mark.parametrize("name", ["a.gif", "a.webp"])
def test_an_animation_does_not_grow_in_memory(name):
    size = (640, 360)
    sink = open_sink(name, size=size, quality="fast")
    used = []
    for index in range(60):
        sink.write(grey(index, size), index)
        used.append(psutil.Process().memory_info().rss)
    sink.close()
    assert used[-1] - used[10] < 20 * grey(0, size).nbytes
