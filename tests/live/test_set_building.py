"""Presets, cues and scenes of a live show, without a browser."""

import time
from pathlib import Path

import pytest
from screen import until
from shows import FLAT, paint, performing, play, staged, write

import sketchbook as sb
from sketchbook import events as ev
from sketchbook.engine.view import view_of
from sketchbook.storage import presets

FLOORED = f"""{FLAT}
    floor = sb.File()

    def setup(self, world):
        self.picture = self.floor and sb.Picture(self.floor)
"""
TIMED = "version = 2\n[master]\ncrossfade = 0\n" + "".join(
    f'[[scene]]\nname = "{name}"\nseconds = 0.2\n[[scene.layer]]\nsketch = "flat.py"\n{more}\n'
    for name, more in (("one", ""), ("two", 'set.floor = "floor.png"'), ("three", ""))
)


def tick_until(host, condition, what):
    until(lambda: [host.tick() for _ in range(3)] and condition(host.state()), what)


def test_a_preset_brings_everything_back():
    paint("walls.png", "white")
    write("flat.py", FLOORED)
    stage = staged(
        "chladni", "flat.py", values={"grains": 1000, "flat.opacity": 0.3, "flat.blend": "add"}
    )
    play(stage, 3)
    before = view_of(stage)
    assert before.layers[0].values["tour"]
    for own, layer in zip(before.outline.layers, before.layers, strict=False):
        presets.save(own.path, layer, "mine")
    changes = (
        ev.Set("chladni", "frequency", 300),
        ev.Set("flat", "opacity", 1),
        ev.Set("flat", "floor", "walls.png"),
    )
    play(stage, 3, *changes, ev.Set("flat", "blend", "over"))
    assert not stage.layers[0].values.current["tour"]
    recalls = [
        ev.Recall(own.plan.name, *presets.load(own.path, "mine", own.knobs))
        for own in before.outline.layers
    ]
    play(stage, 3, *recalls)
    assert [x.values for x in view_of(stage).layers] == [x.values for x in before.layers]
    own = before.outline.layers[0]
    for name in ("salt", "violin"):
        play(stage, 1, ev.Recall("chladni", *presets.load(own.path, name, own.knobs)))
        assert stage.layers[0].values.current["tour"]
    assert (
        not staged("chladni", values={"grains": 1000, "frequency": 300})
        .layers[0]
        .values.current["tour"]
    )
    assert presets.save(own.path, before.layers[0], "mine").stem == "mine-2"


def test_a_preset_loads_without_what_no_longer_fits():
    knobs, told = staged(write("flat.py", FLAT)).layers[0].values.knobs, []
    write("old.toml", '[set]\ncolor = "red"\nlevel = 99\ngone = 1\n[map]\nlost = "bass"')
    assert presets.load(Path("flat.py"), "old.toml", knobs, tell=told.append) == (
        {"color": "#ff0000"},
        {},
    )
    assert "without level, gone, lost" in told[0] and "level takes 0 to 10" in told[0]
    with pytest.raises(sb.SketchbookError, match="Unknown parameter 'gone'"):
        presets.load(Path("flat.py"), write("other.toml", "set.gone = 1"), knobs)


def test_a_blackout_is_never_held_back_but_cannot_strobe():
    stage = staged(write("flat.py", FLAT), values={"color": "white"})
    levels = [play(stage, 1, ev.Set("master", "blackout", bool(n % 2))).max() for n in range(30)]
    assert not any(levels[1::2]) and 0 < levels.count(255) <= 4


def test_a_timed_run_passes_over_a_damaged_scene_and_names_it():
    write("flat.py", FLOORED), write("floor.png", "no picture")
    with performing(write("show.toml", TIMED)) as host:
        host._reloader.start()
        tick_until(host, lambda state: state.scene == "three", "the scene after")
        assert list(host.state().problems) == ["scene two"] and "floor.png" in host.state().error
        time.sleep(0.5)
        paint("floor.png", "white")
        tick_until(
            host, lambda state: state.scene == "two" and not state.problems, "it to be mended"
        )


def test_scenes_of_a_command_line_go_into_a_new_file_that_plays():
    write("plugins/flat.py", FLAT), write("flat-set.toml", "# Somebody's own")
    with performing("flat", values={"color": "navy"}) as host:
        host.offers()
        for wish in (
            ev.SaveScene("blue"),
            ev.Arrange("add", "", "flat"),
            ev.Arrange("add", "", "../x"),
        ):
            host.send(wish)
        tick_until(host, lambda state: len(state.layers) == 3, "a second layer")
        for wish in (ev.Set("flat2", "color", "maroon"), ev.Arrange("earlier", "flat2")):
            host.send(wish)
        tick_until(host, lambda state: state.layers[0].name == "flat2", "the move")
        host.send(ev.SaveScene("blue"))
        host.send(ev.Arrange("remove", "flat2"))
        tick_until(host, lambda state: len(state.layers) == 2, "the removal")
        host.send(ev.Command("undo"))
        tick_until(host, lambda state: state.layers[0].values["color"] == "#800000", "its return")
    assert Path("flat-set.toml").read_text() == "# Somebody's own"
    stage = staged("flat-set-2.toml", values={"crossfade": 0})
    assert tuple(play(stage)[0, 0]) == (0, 0, 128)
    assert tuple(play(stage, 2, ev.Cue("blue2"))[0, 0]) == (128, 0, 128)
