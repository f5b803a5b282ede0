"""A snapshot restored at any tick gives the frames of the unbroken run."""

import numpy as np
import pytest
from shows import FLAT, paint, staged, write

from sketchbook import events as ev
from sketchbook.engine.snapshot import Snapshot, Surroundings, restore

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
