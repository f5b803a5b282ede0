"""A snapshot restored at any tick gives the frames of the unbroken run."""

from pathlib import Path

import msgspec
import numpy as np
import pytest
from generated import CAPS, any_event, any_value, dealt, seeds
from shows import FLAT, paint, play, staged, write

import sketchbook as sb
from sketchbook import events as ev
from sketchbook.discovery.catalog import Catalog
from sketchbook.discovery.plugins import Plugins
from sketchbook.engine.arranging import arranged
from sketchbook.engine.plan import LayerPlan, Plan, Scene, Show
from sketchbook.engine.snapshot import Snapshot, Surroundings, restore
from sketchbook.engine.stage import Stage
from sketchbook.params import BLENDS
from sketchbook.storage.library import DiskLibrary

BUNDLED = Path(__file__).parents[2] / "plugins"
SKETCHES = [*sorted(path.stem for path in BUNDLED.glob("*.py")), "tangle.py"]
EFFECTS = sorted(path.stem for path in BUNDLED.glob("effects/*.py"))
FIELDS = {"terrain": ("height", "amplitude"), "velocity": ("velocity",)}
SOURCES = "sine/0.5", "saw", "level~0.1", "hit", "bass", "cc7", "cc8+sign"

TANGLE = """\
import dataclasses, enum, random, threading
import numpy as np
import helper
import sketchbook as sb
from numpy.random import rand

COUNT, SEEN = 0, []

class Kind(enum.Enum):
    ONE, TWO = 1, 2

@dataclasses.dataclass(slots=True)
class Ball:
    kind: Kind
    xy: np.ndarray

class Knob(sb.Param):
    pass

class Tangle(sb.Sketch):
    size = Knob(0.03, 0, 1)
    trail = sb.Param(0.4, 0, 1)
    made = 0

    def setup(self, world):
        self.world, self.all = world, world.rng.random((900, 2))
        self.left, self.flipped = self.all[:, 0], self.all[::-1]
        self.balls = [Ball(Kind.TWO, row) for row in self.all[:3]]
        self.pick, self.again = random.random, self.nudge
        self.picture, self.walker = sb.Picture(world.file("floor.png")), helper.Walker()
        scale = 0.01
        self.push = lambda: scale * COUNT
        "more"

    def nudge(self):
        self.flipped[:5] += rand(5, 2) / 9

    def step(self, tick):
        global COUNT
        COUNT += 1
        SEEN.append(tick.rng.random())
        Tangle.made += 1
        self.left += self.pick() / 99 + self.push() / 99 + sum(SEEN) / 999 + self.made / 999
        self.again()
        for ball in self.balls:
            ball.xy[1] += (ball.kind is Kind.TWO) * self.walker.next() + self.world.rng.random() / 9

    def draw(self, canvas):
        canvas.image(self.picture, opacity=0.1)
        canvas.dots(self.all % 1, self.size / 9)
"""
HELPER = "import random\nclass Walker:\n    def next(self):\n        return random.random() / 9\n"


def tangle(more='"more"'):
    paint("floor.png", "teal")
    write("helper.py", HELPER)
    return write("tangle.py", TANGLE.replace('"more"', more))


def copy_of(stage, live=None):
    around = Surroundings(stage.builder.library, None, None)
    return restore(Snapshot(stage).to_bytes(), around, live)


def any_events(stage, rng):
    layer = stage.layers[rng.integers(len(stage.layers))]
    events = [
        ev.Move(*rng.random(2).tolist(), bool(rng.integers(2))),
        ev.Hit("bd", 300.0),
        ev.Recall(layer.name, {"trail": rng.random()}, {"opacity": "sine"}, 0.4),
        ev.Set(ev.MASTER, "freeze", rng.random() < 0.3),
        ev.Set(ev.MASTER, "bloom", rng.random()),
        ev.Late(stepped=True),
        ev.Cue(stage.show.scenes[rng.integers(len(stage.show.scenes))].name),
    ]
    return [events[rng.integers(len(events) - (len(stage.show.scenes) == 1))]] * (
        rng.random() < 0.5
    )


@pytest.mark.parametrize("sketch", ["wave", "chladni", "refract", "flow", "tangle", "show"])
def test_any_tick_can_be_restored(sketch):
    scene = '[[scene]]\nlayer = [{{ sketch = "wave" }}, {{ sketch = "{}", connect = {{ {} }} }}]\n'
    show = scene.format("flow", 'terrain = "wave.height"') + scene.format(tangle(), "")
    name = {"tangle": "tangle.py", "show": write("show.toml", show)}.get(sketch, sketch)
    rng, unbroken, broken = np.random.default_rng(5), staged(name), staged(name)
    for index in range(36):
        events = [*unbroken.due_changes(), *(any_events(unbroken, rng) if index else ())]
        if index % 5 == 0:
            broken = copy_of(broken, broken if index % 2 else None)
        assert np.array_equal(broken.advance(events), unbroken.advance(events)), index
    assert Snapshot(broken).is_exact


def knobs_of(params):
    return {name: knob for name, knob in params.items() if not isinstance(knob, sb.File)}


def any_settings(params, rng):
    """Values and mappings. What `setup` reads is slow to change, so it is not mapped."""
    knobs = knobs_of(params)
    values = {n: any_value(n, k, rng) for n, k in knobs.items() if n in CAPS or rng.random() < 0.2}
    mapped = [n for n, k in knobs.items() if k.kind == "float" and n not in (*CAPS, "courant")]
    return values, {name: str(rng.choice(SOURCES)) for name in mapped if rng.random() < 0.15}


def any_show(library, rng, seed):
    def planned(sketch, taken, on=""):
        name = f"{sketch.removesuffix('.py')}{len(taken)}{on}"
        return LayerPlan(name, sketch, *any_settings(library.load(sketch).params, rng), on=on)

    sketches, effects, scenes = dealt(SKETCHES, 4, seed), dealt(EFFECTS, 5, seed), []
    for name in "ab":
        layers = []
        for _ in range(2):
            layers.append(layer := planned(sketches.pop(), layers))
            layers.append(planned(effects.pop(), layers, layer.name))
        layers[2].values |= {"blend": str(rng.choice(BLENDS)), "opacity": rng.uniform(0.3, 0.9)}
        for layer in layers:
            for port in library.load(layer.sketch).inputs:
                offers = [
                    f"{other.name}.{output}"
                    for other in layers[::2]
                    for output in ("picture", *library.load(other.sketch).outputs)
                    if other is not layer and output in FIELDS.get(port, ["picture"])
                ]
                if offers and port != "source":
                    layer.inputs[port] = str(rng.choice(offers))
        scenes.append(Scene(name, layers, rng.uniform(0.3, 0.7), rng.uniform(0, 0.4)))
    return Show("any", scenes, effects=[planned(effects.pop(), [], ev.MASTER)])


def any_show_events(stage, rng):
    layer = stage.layers[rng.integers(len(stage.layers))]
    params, scene = layer.instance.code.params, stage.playing.scene.name
    if rng.random() < 0.4:
        return [any_event(layer, knobs_of(params), rng)]
    wish = ev.Arrange(str(rng.choice(["mute", "solo", "later"])), layer.name)
    events = [
        ev.Recall(layer.name, *any_settings(params, rng), rng.random()),
        ev.Turn("cc7", rng.random()),
        ev.Turn("cc8+sign", float(rng.integers(50))),
        ev.Beat(4 * rng.random(), rng.uniform(60, 200)),
        ev.Set(ev.MASTER, "freeze", rng.random() < 0.2),
        ev.Set(ev.MASTER, "bloom", rng.random()),
        ev.Late(stepped=rng.random() < 0.5),
        ev.Cue(stage.show.after(scene).name),
        ev.Reload(layer.plan.sketch, stage.builder.revision(layer.plan.sketch) + 1),
        ev.Reshow(msgspec.to_builtins(arranged(stage.show, scene, wish)), {}),
        ev.Reset(layer.name, fresh=rng.random() < 0.5),
    ]
    return [events[rng.integers(len(events))]] * (rng.random() < 0.7)


@pytest.mark.parametrize("seed", seeds(5))
def test_any_tick_of_any_show_can_be_restored(seed):
    tangle()
    rng, library = np.random.default_rng(seed), DiskLibrary(Catalog(Plugins().sketches))
    plan = Plan(any_show(library, rng, seed), (96, 54), (30, 1), seed)
    unbroken, broken = Stage(plan, library), Stage(plan, library)
    for index in range(40):
        events = [*unbroken.due_changes(), *any_show_events(unbroken, rng)]
        if not Snapshot(broken).is_exact:
            assert "delay" in [layer.plan.sketch for layer in broken.all_layers]
        elif rng.random() < 0.3:
            broken = copy_of(broken, broken if rng.random() < 0.5 else None)
        assert np.array_equal(broken.advance(events), unbroken.advance(events)), index


def test_a_restored_delay_is_right_again_once_it_has_filled():
    """Its frames are too large to copy once a second."""
    play(unbroken := staged("tunnel", effects=["delay"], values={"seconds": 0.2}), 20)
    assert not Snapshot(unbroken).is_exact
    broken = copy_of(unbroken)
    alike = [np.array_equal(broken.advance(), unbroken.advance()) for _ in range(12)]
    assert alike == [False] * 6 + [True] * 6


def test_what_cannot_be_copied_comes_from_setup_or_stays():
    stage = staged(tangle("self.lock, self.numbers = threading.Lock(), (n for n in range(9))"))
    stage.advance()
    sketch = stage.layers[0].instance.sketch
    lock, places, _ = sketch.lock, sketch.all.copy(), next(sketch.numbers)
    assert not Snapshot(stage).is_exact
    elsewhere = copy_of(stage).layers[0].instance.sketch
    assert elsewhere.lock is not lock and next(elsewhere.numbers) == 0
    assert np.array_equal(elsewhere.all, places)
    assert copy_of(stage, stage).layers[0].instance.sketch.lock is lock


def test_state_that_cannot_be_read_back_starts_from_setup():
    odd = "class Odd(Exception):\n    def __init__(self, a, b): super().__init__(a)\n"
    setup = "\n    def setup(self, world):\n        self.odd, self.n = Odd(1, 2), 0\n"
    stage = staged(write("odd.py", FLAT + setup + odd))
    stage.layers[0].instance.sketch.n = 5
    assert copy_of(stage).layers[0].instance.sketch.n == 0


@pytest.mark.parametrize(("held", "is_exact"), [("{1, 2}", False), ("b'\\x8f\\x94'", True)])
def test_a_set_is_told_from_numbers_that_are_pickled_as_one_is(held, is_exact):
    assert Snapshot(staged(tangle(f"self.held = {held}"))).is_exact == is_exact
