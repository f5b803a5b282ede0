"""A take gives the very pixels that were shown, and is safe to be handed."""

import hashlib
import json
import shutil
import tempfile
from base64 import b64encode
from pathlib import Path

import numpy as np
import pytest
from command import picture, sketchbook
from hypothesis import example, given
from hypothesis import strategies as st
from reels import frames
from screen import Running, until
from shows import FLAT, PROBE, SAMPLES, Live, paint, write

from sketchbook import events as ev
from sketchbook.errors import SketchbookError
from sketchbook.export.player import Player
from sketchbook.export.timeline import Timeline
from sketchbook.storage.library import ListedLibrary
from sketchbook.storage.take import Take

SAMPLE = SAMPLES / "version-1.take"
SET = """
[[scene]]
name = "one"
layer = [{ sketch = "probe.py", set = { floor = "floor.png" } }]

[[scene]]
name = "two"
crossfade = 0.5
layer = [{ sketch = "probe.py", set = { count = 7 } }, { sketch = "probe.py" }]
"""


def replayed(path):
    with tempfile.TemporaryDirectory() as scratch:
        take = Take(Path(path), Path(scratch))
        plan, library = take.header.plan, ListedLibrary([Path(scratch)], take.blobs)
        if not take.ticks:
            return []
        player = Player(
            Timeline(plan, library, plan.size, take.events, take_version=take.header.version)
        )
        return [frame.copy() for frame in player.frames(0, take.ticks)]


def test_a_whole_performance_replays_to_the_pixel_on_another_machine(tmp_path):
    write("set/probe.py", PROBE)
    write("set/show.toml", SET)
    write("set/presets/probe/pale.toml", "set = { level = 0.9 }")
    paint("set/floor.png", "red")
    with Live("set/show.toml", "--record", "live.mkv", "--take", "moved.take") as show:
        show.hears("second 1")
        show.send("/pointer", 0.3, 0.4, 1)
        show.does("hit bd", "/hit", "bd", 60, 1, 0.9)
        show.does("level 0.10", "/probe/level", 0.1)
        show.does("count 20", "/probe/count", 20)
        show.does("stalled", "/probe/stall")
        show.does("level 0.90 count 5", "/probe/preset", "pale", 0.3)
        write("set/probe.py", PROBE.replace("0.25, 1.0", "1.0, 0.25"))
        show.hears("Playing the edited set/probe.py")
        write("set/probe.py", PROBE + "secret draft")
        show.hears("SyntaxError")
        show.does("Back to the previous", "/undo")
        write("set/probe.py", PROBE + "\n")
        show.hears("Playing the edited set/probe.py", 2)
        paint("set/floor.png", "green")
        show.hears("Playing the edited set/probe.py", 3)
        show.does("count 7", "/scene", "two")
        write("set/show.toml", SET.replace("count = 7", "cuont = 9"))
        show.hears("show.toml: scene 'two': layer 1: Unknown parameter 'cuont'. Did you mean")
        write("set/show.toml", SET.replace("count = 7", "count = 9"))
        show.hears("count 9")
        show.send("/master/bloom", 1)
        show.plays_on()
        assert show.stop() == 0
    shutil.rmtree("set")
    kinds = {type(event) for events in Take(Path("moved.take")).events() for event in events}
    assert kinds >= {ev.Move, ev.Late, ev.Rebuild, ev.Recall, ev.Reload, ev.Cue, ev.Reshow}
    assert str(tmp_path) not in Path("moved.take").read_text()

    elsewhere = {"SKETCHBOOK_DATA": str(tmp_path / "elsewhere")}
    asked = sketchbook("replay", "moved.take", "-o", "again.mkv", fails=True, **elsewhere).stderr
    assert "--trust" in asked and "1.0, 0.25" in asked and "0.25, 1.0" in asked
    assert "secret draft" not in asked and "second 1" not in asked
    sketchbook("replay", "moved.take", "-o", "again.mkv", "--trust", **elsewhere)
    live = frames("live.mkv")
    assert np.array_equal(frames("again.mkv"), live)
    assert (live[-1] != live[0]).any()

    start = (len(live) - 15) / 30
    cut = "replay", "moved.take", "--start", start, "--seconds", 0.2
    sketchbook(*cut, "--quick", "-o", "cut.mkv")
    assert np.abs(frames("cut.mkv").astype(int) - live[-15:-9]).max() <= 2
    sketchbook("replay", "moved.take", "--frames", 1, "--size", "320x180", "-o", "big.png")
    halved = picture("big.png").reshape(90, 2, 160, 2, 3).mean(axis=(1, 3))
    assert np.abs(halved - live[0]).mean() < 1


def test_the_version_1_take_plays_in_the_window(display):
    with Running("replay", SAMPLE, "--trust", "--start", 0.5, display=display) as window:
        assert window.ends() == 0
    write("long.take", SAMPLE.read_text() + '["at",90000,[]]\n')
    with Running("replay", "long.take", "--trust", display=display) as window:
        until(lambda: tuple(window.look()[45, 80]) == (0, 0, 255), "the last scene")


def test_the_version_1_take_still_gives_its_colours():
    colours = [frame[45, 80] & 0xFFFFFF for frame in replayed(SAMPLE)]
    assert [*dict.fromkeys(colours)] == [0xFF0000, 0x00FF00, 0x0000FF]


@given(st.integers(0, 10_000))
@example(0)
def test_a_take_cut_at_any_byte_plays_its_start_or_is_refused(position):
    whole = SAMPLE.read_bytes()
    kept = whole[: position % len(whole)]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "cut.take")).write_bytes(kept)
        try:
            frames = replayed(path)
        except SketchbookError as error:
            assert b"\n" not in kept and "not a take" in str(error)
            return
    ticks = [json.loads(line)[1] for line in kept.split(b"\n")[:-1] if line.startswith(b'["at"')]
    assert len(frames) == max(ticks, default=-1) + 1
    assert np.array_equal(frames, replayed(SAMPLE)[: len(frames)])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version":1', '"version":3', "Upgrade"),
        ('"size":[160,90]', '"size":[160,900000]', "line 1: Cannot draw"),
        ('["at",0,[]]', '["at",0,[["late",true]]]', "no first frame"),
        ('["at",0,[]]', '["at",0,[["reshow",{"title":"","scenes":[]}]]]', "tick 0: A show needs"),
        ('["at",0,[]]', '["at",0,[["reshow",{}]]]', "tick 0"),
        ('["at",0,[]]', '["at",0,[["rewind",5,true,true]]]', "cannot go back"),
        ('["at",0,[]]', '["at",9000,[]]', "out of order"),
        ('["at",0,[]]', "\0\0\0", r"damaged: line \d"),
        ('.py","IiIi', '.py","AAAA', "does not match its digest"),
        ('["data","', '["data","../', "damaged"),
    ],
)
def test_a_damaged_or_newer_take_is_refused_with_the_cause(old, new, cause):
    assert old in SAMPLE.read_text()
    with pytest.raises(SketchbookError, match=cause):
        replayed(write("bad.take", SAMPLE.read_text().replace(old, new)))


def test_no_name_in_a_take_reaches_this_machines_files(tmp_path):
    paint("private.png", "red")
    write("flat.py", FLAT)
    blob = hashlib.sha256(PROBE.encode()).hexdigest() + ".py"
    header = json.loads(SAMPLE.read_text().partition("\n")[0])

    def take(sketch, values, listed):
        layer = {"name": "a", "sketch": sketch, "values": values}
        header["plan"]["show"]["scenes"] = [{"name": "a", "layers": [layer]}]
        data = ["data", blob, b64encode(PROBE.encode()).decode()]
        lines = [header, data, ["file", listed, 0, "", blob], ["at", 0, []]]
        return write("made.take", "".join(json.dumps(line) + "\n" for line in lines))

    with pytest.raises(SketchbookError, match=r"The take needs .*private.png"):
        replayed(take("a.py", {"floor": str(tmp_path / "private.png")}, "a.py"))
    with pytest.raises(SketchbookError, match=r"The take needs .*flat.py"):
        replayed(take(str(tmp_path / "flat.py"), {}, "a.py"))
    before = set(tmp_path.rglob("*"))
    outside = str(tmp_path / "planted" / "a.py")
    assert len(replayed(take(outside, {}, outside))) == 1
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("sketch", ["wave", "chladni", "refract", "flow"])
def test_a_version_1_take_of_each_bundled_sketch_looks_as_it_did(sketch):
    """Each picture is the take's last frame, from the release that recorded it."""
    sketchbook("replay", SAMPLES / f"version-1-{sketch}.take", "--trust", "-o", "last.png")
    then = picture(SAMPLES / f"version-1-{sketch}.png").astype(int)
    assert then.std() > 10 and np.abs(picture("last.png") - then).mean() < 1.5
