import json
import os
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pluggy
import pytest
from PIL import Image
from test_sinks_kit import RECIPE, beep, grey, open_sink, output, record

from sketchbook import sinks
from sketchbook.discovery import hooks
from sketchbook.errors import SketchbookError
from sketchbook.sinks.metadata import read_recipe

FILES = [f"a{ending}" for ending in sinks.ENDINGS]
TARGETS = [*FILES, "frames/"]


def test_it_is_a_plugin_that_leaves_other_targets_alone():
    manager = pluggy.PluginManager("sketchbook")
    manager.add_hookspecs(hooks)
    manager.register(sinks)
    for target in ("a.avi", "a", "rtmp://127.0.0.1/a.mp4", "rtmp://127.0.0.1/"):
        assert manager.hook.sketchbook_open_sink(output=output(target)) is None
    sink = manager.hook.sketchbook_open_sink(output=output("A.PNG"))
    sink.write(grey(0), 0)
    sink.close()
    assert os.listdir() == ["A.PNG"]


def test_importing_loads_no_encoder():
    code = "import sys, sketchbook.sinks.metadata; print({'av', 'PIL', 'numpy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("target", TARGETS)
def test_the_recipe_comes_back_whatever_the_name(target):
    colon = "" if os.name == "nt" else "pipe:"
    target = f"{colon}new/100% ü %03d {target}"
    record(target, range(2), recipe=RECIPE)
    assert read_recipe(target) == RECIPE


@pytest.mark.parametrize("target", ["a.mp4", "a.mov", "a.jpg", "a.webp"])
def test_a_long_recipe_is_kept_whole_or_left_out(target):
    fits, too_long = json.dumps("x" * 64_000), json.dumps("x" * 70_000)
    record(target, range(2), recipe=fits)
    assert read_recipe(target) == fits
    record(target, range(2), recipe=too_long, overwrite=True)
    assert read_recipe(target) is None


def test_other_files_have_no_recipe():
    Image.new("RGB", (4, 4)).save("theirs.jpg", comment="a holiday")
    for name in FILES:
        Path(name).write_bytes(b"damaged")
    Path("empty").mkdir()
    assert {read_recipe(name) for name in [*FILES, "theirs.jpg", "empty", "gone.mp4"]} == {None}


@pytest.mark.parametrize("name", FILES)
def test_an_old_file_goes_only_when_asked_and_a_frame_has_come(name):
    old = b"old" * 100_000
    Path(name).write_bytes(old)
    with pytest.raises(SketchbookError, match="--overwrite"):
        open_sink(name)
    sink = open_sink(name, overwrite=True, sound=True)
    sink.hear(beep(1, at=0))
    sink.close()
    assert Path(name).read_bytes() == old
    record(name, range(2), overwrite=True, recipe="{}")
    assert read_recipe(name) == "{}"
    assert b"oldold" not in Path(name).read_bytes()


def test_a_video_claims_its_name_at_once():
    first = open_sink("a.mp4")
    with pytest.raises(SketchbookError, match="already exists"):
        open_sink("a.mp4")
    first.close()


@pytest.mark.parametrize("target", TARGETS)
def test_no_frames_leave_no_file(target):
    sink = open_sink(target, sound=True)
    sink.hear(beep(1, at=0))
    sink.close()
    sink.close()
    assert os.listdir() == []


@pytest.mark.parametrize("target", TARGETS)
def test_an_unwritable_place_is_refused_at_open(target):
    Path("file").touch()
    with pytest.raises(SketchbookError, match="Cannot write"):
        open_sink(f"file/{target}", overwrite=True)


@pytest.mark.parametrize(
    ("target", "bad", "message"),
    [
        ("a.mp4", {"quality": "god"}, "'good'"),
        ("a.mov", {"codec": "dnxhd"}, "prores or hap"),
        ("a.png", {"size": (16_385, 2)}, "16,384"),
        ("a.webp", {"size": (16_384, 2)}, "16,383"),
        ("a.gif", {"size": (16_384, 16_384)}, "smaller --size"),
        ("a.mp4", {"fps": 0}, "rate"),
        ("a.mp4", {"fps": Fraction(29.97)}, "three decimals"),
        ("srt://127.0.0.1:9000", {}, "without SRT"),
        ("udp://127.0.0.1", {}, "port"),
        ("udp://127.0.0.1:99999", {}, "range"),
    ],
)
def test_what_cannot_be_honoured_is_refused_at_open(target, bad, message):
    with pytest.raises(SketchbookError, match=message):
        open_sink(target, **bad)
    assert os.listdir() == []
