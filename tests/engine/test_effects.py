"""Effects and layers' alpha, on the stage and through the real command."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from command import picture, sketchbook
from PIL import Image
from reels import frames
from shows import FLAT, SMALL, Live, play, staged, write

from sketchbook import events as ev
from sketchbook import testing
from sketchbook.discovery import bundled
from sketchbook.engine.snapshot import Snapshot, Surroundings, restore
from sketchbook.errors import SketchbookError

DOT = FLAT.replace("canvas.fade(0, to=self.color)", "canvas.dots([(0.889, 0.5)], 0.2, self.color)")
SHOW = """version = {}
[[scene]]
[[scene.layer]]
sketch = "flat.py"
set = {{ color = "#c8c8c8" }}
[[scene.layer]]
sketch = "dot.py"
set = {{ color = "#200000", blend = "over" }}
"""


@pytest.fixture(autouse=True)
def sketches(own_folders):
    write("flat.py", FLAT), write("dot.py", DOT)


def centre_and_corner(stage, *events):
    return play(stage, 1, *events)[[45, 2], [80, 2]].tolist()


def test_dark_dots_lie_on_a_bright_layer_but_older_shows_look_as_they_did():
    assert centre_and_corner(staged(write("new.toml", SHOW.format(2)))) == [[32, 0, 0], [200] * 3]
    assert centre_and_corner(staged(write("old.toml", SHOW.format(1)))) == [[32, 0, 0], [0] * 3]


@pytest.mark.parametrize(
    ("blend", "centre", "corner"),
    [("multiply", 100, 200), ("difference", 72, 200), ("subtract", 72, 200), ("mask", 100, 0)],
)
def test_the_blends_between_layers(blend, centre, corner):
    values = {"flat.color": "#c8c8c8", "dot.color": "#808080", "dot.blend": blend}
    got = np.array(centre_and_corner(staged("flat.py", "dot.py", values=values)))
    assert np.abs(got - [[centre], [corner]]).max() <= 1


def test_effects_apply_in_order_to_a_layer_or_the_master_and_are_played_like_layers():
    values = {
        "flat.color": "#c80000",
        "dot.color": "#0000ff",
        "dot.blend": "over",
        "hue.turns": 1 / 3,
    }
    stage = staged("flat.py", "dot.py", values=values, effects=["dot=invert", "hue", "invert"])
    assert [layer.name for layer in stage.layers] == ["flat", "dot", "invert", "hue", "invert2"]
    assert centre_and_corner(stage) == [[255, 0, 0], [255, 55, 255]]
    assert centre_and_corner(stage, ev.Set("invert2", "mix", 0)) == [[0, 255, 255], [0, 200, 0]]


def test_a_shows_master_effects_play_on_through_a_cue_and_a_failing_one_is_passed_by():
    write(
        "bad.py",
        "import sketchbook as sb\nclass Bad(sb.Effect):\n    def apply(self, p): return 1\n",
    )
    text = (
        '[[master.effect]]\neffect = "feedback"\nset = { keep = 1 }\n'
        + SHOW.format(2).partition("\n")[2]
    )
    text += '[[scene.layer.effect]]\neffect = "bad.py"\n'
    text += '[[scene]]\ncrossfade = 0\nlayer = [{ sketch = "flat.py" }]'
    told = []
    stage = staged(write("show.toml", text), report=told.append)
    assert (
        centre_and_corner(stage) == [[32, 0, 0], [200] * 3] and "must return a picture" in told[0]
    )
    assert centre_and_corner(stage, ev.Cue("2"))[1] == [200] * 3


def test_a_misspelt_operation_gets_one_suggestion():
    stage = staged(write("odd.py", FLAT + "        canvas.previous.kaleidoscope(6)"))
    with pytest.raises(SketchbookError, match=r"'kaleidoscope'\. Did you mean 'kaleid'\?$"):
        play(stage)


@pytest.mark.parametrize(
    ("method", "wanted"),
    [
        ("def setup(self)", "def setup(self, world)"),
        ("def step(self)", "def step(self, tick)"),
        ("@sb.action\n    def go(self, tick)", "def go(self)"),
    ],
)
def test_a_method_with_the_wrong_arguments_is_shown_the_right_ones(method, wanted):
    with pytest.raises(SketchbookError) as caught:
        play(staged(write("odd.py", f"{FLAT}    {method}: pass")), 1, ev.Fire("odd", "go"))
    assert f"odd.py:{len(FLAT.splitlines()) + 1}: " in str(caught.value)
    assert str(caught.value).endswith(f"Write: {wanted}")


def test_mistakes():
    for effects, cause in (
        (["flat.py"], "not an effect"),
        (["flot=blur"], "'flat'"),
        (["blurr"], "'blur'"),
        (["xyz"], r"Unknown effect 'xyz'. Choose from: bloom, blur, colorama, .* warp, zoom\.$"),
        (
            [write("drawn.py", FLAT.replace("sb.Sketch", "sb.Effect"))],
            r"drawn.py:4: .* apply\(self",
        ),
    ):
        with pytest.raises(SketchbookError, match=cause):
            staged("flat.py", effects=effects)


@pytest.mark.parametrize(
    "path", sorted(bundled.FOLDER.glob("effects/*.py")), ids=lambda path: path.stem
)
def test_every_bundled_effect_changes_the_picture_and_has_a_mix(path):
    options = {"size": (96, 54), "values": {}}
    plain = testing.frame("tunnel", 20, **options)
    changed = testing.frame("tunnel", 20, **options, effects=[path.stem])
    assert (changed != plain).mean() > 0.02 or path.stem == "lut"
    options["values"] = {"mix": 0}
    assert (
        np.abs(
            testing.frame("tunnel", 20, **options, effects=[path.stem]) - plain.astype(int)
        ).max()
        <= 1
    )


def test_feedback_survives_a_snapshot_and_a_late_start():
    stage = staged("tunnel", "dot.py", effects=["feedback"], values={"color": "teal"})
    play(stage, 9)
    again = restore(Snapshot(stage).to_bytes(), Surroundings(stage.builder.library, None, None))
    assert np.array_equal(play(again, 3), play(stage, 3))
    options = {"size": (96, 54), "effects": ["feedback"], "values": {"keep": 1}}
    *_, last = testing.frames("wave", 150, **options)
    assert np.array_equal(testing.frame("wave", 150, **options), last)


def test_an_effect_of_ones_own_reloads_and_replays():
    assert "--fx ripple" in sketchbook("new", "ripple", "--template", "effect").stderr
    source = Path("plugins/ripple.py")
    with Live("tunnel", "--fx", "ripple", "--record", "live.mkv", "--take", "a.take") as show:
        show.hears("Take:")
        show.send("/ripple/depth", 0.04)
        source.write_text(source.read_text().replace(".hue(self.hue)", ".invert()"))
        show.hears("Playing the edited ripple")
        show.does("Saved", "/still")
        assert show.stop() == 0
    assert "differs" not in sketchbook("replay", "a.take", "-o", "again.mkv").stderr
    assert (
        np.array_equal(frames("again.mkv"), frames("live.mkv"))
        and frames("live.mkv")[-1].mean() > 128
    )


def test_transparent_keeps_alpha_and_the_recipe_keeps_the_effects():
    words = (
        "render",
        "dot.py",
        *SMALL,
        "--set",
        "color=#ff000080",
        "--fx",
        "invert",
        "--set",
        "bloom=0",
    )
    sketchbook(*words, "--transparent", "-o", "a.png")
    made = np.asarray(Image.open("a.png")).astype(int)
    assert made[2, 2, 3] == 0 and np.abs(made[45, 80] - (0, 255, 255, 128)).max() <= 2
    sketchbook(*shlex.split(sketchbook("info", "a.png").stdout)[1:], "--overwrite")
    assert np.array_equal(np.asarray(Image.open("a.png")), made)
    assert "png" in sketchbook(*words, "--transparent", "-o", "a.mp4", fails=True).stderr.lower()
    sketchbook(*words, "-o", "b.png")
    assert picture("b.png")[2, 2].tolist() == [255] * 3
