"""Layers, scenes, show files, presets, mappings and the master, on the stage itself."""

import gc
import itertools
import re
from pathlib import Path

import numpy as np
import pytest
from shows import FLAT, PROBE, SAMPLES, play, staged, write

from sketchbook import events as ev
from sketchbook.engine.instance import SketchInstance
from sketchbook.errors import SketchbookError
from sketchbook.storage import presets

RELAY = '''"""Counts on from what it is fed."""
import numpy as np
import sketchbook as sb

class Relay(sb.Sketch):
    fed = sb.Input()
    total = 0.0

    def step(self, tick):
        self.total = 1 + (0 if self.fed is None else self.fed[0, 0])

    @sb.output
    def count(self):
        return np.full((2, 2), self.total)
'''


@pytest.fixture(autouse=True)
def flat(own_folders):
    write("flat.py", FLAT)


def colour(stage, ticks=1, *events):
    return play(stage, ticks, *events)[45, 80].tolist()


def scenes(*colours, extra=""):
    layer = 'layer = [{{ sketch = "flat.py", set = {{ color = "{}" }} }}]'
    return write("show.toml", "".join(f"[[scene]]\n{extra}\n{layer.format(c)}\n" for c in colours))


def level(stage, ticks=1, *events):
    play(stage, ticks, *events)
    return stage.layers[0].values.current["level"]


@pytest.mark.parametrize(
    ("blend", "opacity", "red"),
    [
        ("over", 1, 100),
        ("over", 0.5, 150),
        ("lighten", 1, 200),
        ("screen", 1, 222),
        ("add", 0, 200),
    ],
)
def test_one_sketch_stacks_on_itself(blend, opacity, red):
    values = {"color": "#c80000", "flat2.color": "#640000", "flat2.opacity": opacity}
    stage = staged("flat.py", "flat.py", values=values | {"flat2.blend": blend})
    assert colour(stage) == pytest.approx([red, 0, 0], abs=1)


def test_a_failing_layer_takes_nothing_else_down():
    told = []
    stage = staged("flat.py", "flat.py", values={"flat2.fail": True}, report=told.append)
    assert colour(stage, 70, ev.Set("flat", "color", "lime")) == [0, 255, 0]
    assert "flat.py:10" in told[0]
    fixed = ev.Set("flat2", "fail", False), ev.Set("flat2", "color", "red")
    assert colour(stage, 1, *fixed) == [255, 255, 0]


def test_a_source_runs_first_and_a_cycle_reads_the_tick_before():
    write("relay.py", RELAY)

    def totals(ticks, **connections):
        stage = staged("relay.py", "relay.py", connections=connections)
        play(stage, ticks)
        return [layer.instance.sketch.total for layer in stage.layers]

    assert totals(1, **{"relay.fed": "relay2.count"}) == [2, 1]
    assert sorted(totals(3, **{"relay.fed": "relay2.count", "relay2.fed": "relay.count"})) == [5, 6]


FEW = {"flow": {"flow.count": 2000}, "chladni": {"chladni.grains": 2000}}


@pytest.mark.parametrize(
    ("source", "reader", "wire"),
    [("flow", "refract", "floor=picture"), ("wave", "flow", "terrain=height"),
     ("chladni", "flow", "terrain=amplitude")],
)  # fmt: skip
def test_the_bundled_sketches_feed_each_other(source, reader, wire):
    name, output = wire.split("=")
    values = {f"{source}.opacity": 0} | FEW.get(source, {}) | FEW.get(reader, {})
    alone, fed = (
        play(staged(source, reader, values=values, connections=connections), 10, ev.Hit())
        for connections in ({}, {name: f"{source}.{output}"})
    )
    assert fed.any() and (alone != fed).mean() > 0.01


@pytest.mark.parametrize("sketch", ["wave", "chladni", "refract", "flow"])
def test_every_bundled_sketch_answers_a_hit(sketch):
    quiet, hit = (
        play(staged(sketch, values=FEW.get(sketch, {})), 8, *events)
        for events in ([], [ev.Hit("bd")])
    )
    assert (quiet != hit).mean() > 0.002


def test_singing_drives_the_plate():
    stage, sung = staged("chladni", values=FEW["chladni"]), []
    for pitch in (150, 400, 900):
        play(stage, 2, ev.Sound(0.5, pitch=pitch))
        sung.append(stage.layers[0].values.current["frequency"])
    assert sung[0] < sung[1] < sung[2]


def test_timed_scenes_crossfade_and_go_round():
    stage = staged(scenes("red", "blue", extra="seconds = 2\ncrossfade = 1"))
    assert colour(stage, 60) == [255, 0, 0]
    assert colour(stage, 15) == pytest.approx([127.5, 0, 127.5], abs=1)
    assert colour(stage, 15) == [0, 0, 255]
    assert colour(stage, 60) == [255, 0, 0]


def test_a_cut_while_frozen_and_late():
    stage = staged(scenes("red", "blue", extra="crossfade = 0"))
    play(stage)
    stage.advance([ev.Late(stepped=True)])
    play(stage, 1, ev.Set("master", "freeze", True), ev.Cue("2"))
    assert colour(stage, 1, ev.Set("master", "freeze", False)) == [0, 0, 255]


def test_a_long_show_holds_only_the_scenes_that_it_needs():
    stage = staged(scenes(*["red"] * 50, extra="seconds = 0.1\ncrossfade = 0.05"))
    gc.disable()  # A render may not see a full collection in hours.
    try:
        play(stage, 145)
        alive = gc.get_objects()
    finally:
        gc.enable()
    here = Path("flat.py").resolve()
    assert stage.playing.scene.name == "49"
    assert sum(type(thing) is SketchInstance and thing.path == here for thing in alive) <= 2


def test_the_master_controls():
    stage = staged("flat.py", values={"color": "#804020", "brightness": 0.5, "limiter": False})
    assert colour(stage) == pytest.approx([64, 32, 16], abs=1)
    assert colour(stage, 1, ev.Set("master", "blackout", True)) == [0, 0, 0]
    on = ev.Set("master", "blackout", False), ev.Set("master", "brightness", 1)
    frozen = ev.Set("master", "freeze", True), ev.Set("flat", "color", "white")
    assert colour(stage, 3, *on, *frozen) == [128, 64, 32]
    assert colour(stage, 1, ev.Fire("master", "step")) == [255, 255, 255]
    write("probe.py", PROBE)
    plain, glowing = (play(staged("probe.py", values={"bloom": b})) for b in (0, 1))
    assert (glowing >= plain - 1).all() and glowing[plain == 0].mean() > 0.5


@pytest.mark.parametrize(("period", "limited"), [(1, True), (3, True), (6, False)])
def test_the_limiter_allows_three_flashes_a_second(period, limited):
    stage = staged("flat.py")
    asked = [255 * (tick // period % 2) for tick in range(120)]
    shown = [colour(stage, 1, ev.Set("flat", "color", f"rgb({v},{v},{v})"))[0] for v in asked]
    swings = np.diff(shown) != 0
    assert 4 <= np.convolve(swings, np.ones(30)).max() <= 6
    assert (shown != asked) == limited


@pytest.mark.parametrize(
    ("source", "event", "expected"),
    [
        ("level", ev.Sound(level=0.3), 3),
        ("bass:2..4~0.01s", ev.Sound(bands=(0, 0.5, 1, 0, 0, 0, 0, 0)), 3),
        ("treble: 4..2", ev.Sound(bands=(0, 0, 0, 0, 0, 0, 0, 1)), 2),
        ("pitch", ev.Sound(pitch=400), 5),
        ("CC74", ev.Turn("cc74", 0.8), 8),
        ("saw/8", ev.Wheel(0), 2.5),
        ("sine:1..3", ev.Wheel(0), 3),
        ("saw/8", ev.Beat(4, 60), 6.25),
    ],
)
def test_mappings(source, event, expected):
    assert level(staged("flat.py", maps={"level": source}), 31, event) == pytest.approx(expected)


@pytest.mark.parametrize("source", ["bas", "cc200", "sine/0", "bass:1..11", "bass~-1", ""])
def test_bad_mappings_are_refused(source):
    with pytest.raises(SketchbookError):
        staged("flat.py", maps={"level": source})


def test_a_controller_at_rest_gives_way_and_outlives_a_preset():
    stage = staged("flat.py", maps={"level": "cc1", "opacity": "saw"})
    assert 0 < level(stage, 1, ev.Turn("cc1", 1)) < 10 == level(stage, 30)
    assert level(stage, 3, ev.Set("flat", "level", 2)) == 2
    assert level(stage, 3, ev.Recall("flat", {"level": 3}, {"trail": "sine"})) == 3
    assert 3 < level(stage, 1, ev.Turn("cc1", 0.5)) < 5
    play(stage, 1, ev.Recall("flat", {}, {}))
    assert set(stage.layers[0].values.maps) == {"level", "opacity"}


def test_a_preset_glides():
    stage = staged("flat.py")
    assert level(
        stage, 15, ev.Recall("flat", {"level": 8, "color": "red"}, {}, 1)
    ) == pytest.approx(4)
    assert colour(stage, 16) == [255, 0, 0]


def test_the_version_1_show_and_preset_open_also_as_windows_saves_them():
    sample = staged(str(SAMPLES / "version-1-show.toml"))
    assert [(s.name, s.seconds, s.note) for s in sample.show.scenes] == [
        ("opening", 1, 36), ("pair", 0, 38),
    ]  # fmt: skip
    assert sample.layers[0].values.current["level"] == 4
    assert colour(sample) == [255, 128, 0]
    assert colour(sample, 60) == [255, 0, 255]
    saved = (SAMPLES / "version-1-preset.toml").read_text()
    Path("mine.toml").write_text(saved, "utf-8-sig", newline="\r\n")
    knobs = sample.layers[0].values.knobs
    assert presets.load(Path("flat.py"), "mine.toml", knobs) == (
        {"color": "#ff8000", "level": 4.0}, {"trail": "cc74:0..2~0.1"},
    )  # fmt: skip


GOOD = """[master]
bloom = 0
[[scene]]
name = "a"
seconds = 2
note = 36
layer = [{ sketch = "wave" }, { sketch = "flow", preset = "silk", connect = { terrain = "wave.height" } }]
[[scene]]
name = "b"
layer = [{ sketch = "refract", set = { depth = 0.2 }, map = { depth = "bass" } }]
"""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("bloom", "blom", "master: .* 'bloom'"),
        ("seconds", "second", "scene 'a': .* 'seconds'"),
        ("= 2", "= -2", "scene 'a': .*seconds"),
        ("= 2", "= 2s", "line 5"),
        ('"flow"', '"flwo"', "scene 'a': layer 2: .* 'flow'"),
        ('"flow"', '"flow", opacity = 0.5', "layer 2: .* set = { opacity = "),
        ("silk", "slik", "layer 2: .* 'silk'"),
        ("terrain", "terain", "layer 2: connect: .* 'terrain'"),
        ("wave.height", "wave.hieght", "layer 2: connect: .* 'wave.height'"),
        ("depth = 0.2", "dept = 0.2", "scene 'b': layer 1: .* 'depth'"),
        ("depth = 0.2", 'image = "gone.png"', "layer 1: .*no file gone.png"),
        ('"bass"', '"base"', "layer 1: .* 'bass'"),
        ('"b"', '"a"', "Another scene has this name"),
        ('"b"', '"b"\nnote = 36', "scene 'b': Another scene has this note"),
        ("[master]", "version = 3\n[master]", "Upgrade"),
    ],
)
def test_a_mistake_in_a_show_gets_the_file_the_place_and_the_nearest_name(old, new, message):
    with pytest.raises(SketchbookError) as refusal:
        staged(write("set.toml", GOOD.replace(old, new)))
    assert re.search(f"set.toml: .*{message}", str(refusal.value))


def test_every_scene_of_the_demo_draws():
    stage = staged("demo", values={"crossfade": 0})
    assert sum(scene.seconds for scene in stage.show.scenes) == pytest.approx(120, abs=10)
    frames = [play(stage, 3, ev.Cue(scene.name)) for scene in stage.show.scenes]
    assert all((a != b).any() and a.any() for a, b in itertools.pairwise(frames))


def test_an_output_that_raises_is_reported_as_its_own_layers_fault():
    write("relay.py", RELAY)
    write("broken.py", RELAY.replace("np.full((2, 2), self.total)", "1 / 0"))
    told, wire = [], {"relay.fed": "broken.count"}
    stage = staged("broken.py", "relay.py", connections=wire, report=told.append)
    play(stage, 2)
    assert told[0].endswith("broken.py:14: ZeroDivisionError: division by zero")
    assert [bool(layer.failures) for layer in stage.layers] == [True, False]
    with pytest.raises(SketchbookError, match=r"broken.py:14"):
        play(staged("broken.py", "relay.py", connections=wire))
