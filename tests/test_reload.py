"""What the engine does with edits and faults, tick by tick."""

import gc
from pathlib import Path

import numpy as np
import pytest

from sketchbook import events as ev
from sketchbook.discovery.catalog import Catalog
from sketchbook.engine.compose import compose
from sketchbook.engine.library import Library, Snapshots
from sketchbook.engine.plan import Plan, Request
from sketchbook.engine.stage import Stage
from sketchbook.perform.overlay import Overlay
from sketchbook.perform.playback import Playback
from sketchbook.perform.reel import Player, Reel
from sketchbook.perform.watchdog import watching

SKETCH = """\
import numpy as np
import sketchbook as sb

class Walker(sb.Sketch):
    trail = sb.Param(2.0, 0, 4)

    def setup(self, world):
        self.x = 0.1

    def step(self, tick):
        self.x += 0.2
        "step"

    @sb.action
    def go(self):
        "go"

    def draw(self, canvas):
        canvas.dots(np.array([[self.x, 0.5]]), radius=0.05, color="white")
        "draw"
"""


def staged(*versions):
    Path("walker.py").write_text(versions[0])
    library, told = Snapshots(Catalog(()), Path.cwd()), []
    plan = Plan(compose(Request(["walker.py"], {}, []), library), (160, 90), (60, 1), 0)
    name = plan.show.scenes[0].layers[0].sketch
    for revision, source in enumerate(versions):
        Path("walker.py").write_text(source)
        library.path(name, revision, "")
    return Stage(plan, library, report=told.append), name, told


def test_trails_and_state_outlive_an_edit_that_adds_a_parameter():
    stage, name, told = staged(
        SKETCH, SKETCH.replace("    trail", "    new = sb.Param(True)\n    trail")
    )
    stage.advance()
    frame = stage.advance([ev.Reload(name, 1)])
    assert (frame[45, [27, 45]] & 255).min() > 200
    assert stage.layers[0].values.current["new"] is True and not told


@pytest.mark.parametrize("place", ["step", "go", "draw"])
@pytest.mark.parametrize("has_earlier", [True, False])
def test_a_stall_replays_the_same(place, has_earlier):
    stuck = SKETCH.replace(f'"{place}"', "while self.x > 0.4: pass")
    versions = [SKETCH, stuck] if has_earlier else [stuck]
    stage, name, told = staged(*versions)
    edit = [ev.Reload(name, 1)] * has_earlier
    take, frames = [], []
    with watching(stage, 0.3):
        for events in [[], [], [*edit, ev.Fire("walker", "go")], [], []]:
            frames.append(stage.advance(events).copy())
            take.append(stage.stalls + events)
    assert len(told) == 1 and "endless loop" in told[0]
    assert stage.layers[0].stopped != has_earlier

    again, *_ = staged(*versions)
    with watching(again, 5):
        for events, frame in zip(take, frames, strict=True):
            assert np.array_equal(again.advance(events), frame)


def test_an_error_whose_numbers_change_is_told_once(caplog):
    stage, *_ = staged(
        SKETCH.replace('"step"', "np.zeros(0)[tick.index]").replace('"draw"', "1 / 0")
    )
    player = Player(Reel(stage.plan, stage.cast.library, stage.size, is_take=True))
    host = Playback(player, 9)
    player.stage.report = host.fault
    for _ in range(9):
        host.tick()
    assert [text.split(": ")[1] for text in caplog.messages if "walker" in text] == [
        "IndexError",
        "ZeroDivisionError",
    ]


KERNELS = """\
import sketchbook as sb
from numba import njit, prange

SCALE = 2

@njit(cache=True)
def outer(n):
    total = 0
    for i in prange(n):
        total += inner(i)
    return total

@njit("int64(int64)")
def inner(i):
    return i * SCALE

class Empty(sb.Sketch):
    pass
"""


def test_a_users_kernel_is_compiled_again_only_if_something_in_it_changed():
    def run(source):
        Path("kernels.py").write_text(source)
        gc.collect()
        module = Library(Catalog(())).load("kernels.py").module
        return module.outer(4), len(module.outer.stats.cache_misses) + len(
            module.inner.stats.cache_misses
        )

    assert run(KERNELS)[0] == 12
    assert run("# moved down\nOTHER = 1\n" + KERNELS) == (12, 0)
    assert run(KERNELS.replace("total = 0", "total = 1"))[0] == 13
    assert run(KERNELS.replace("SCALE = 2", "SCALE = 3"))[0] == 18
    assert run(KERNELS.replace("i * SCALE", "i + SCALE"))[0] == 14


def test_the_overlay_flashes_only_the_changed_line_and_only_for_a_moment():
    overlay, black = Overlay((640, 360)), np.zeros((360, 640), np.uint32)
    overlay.follow(SKETCH, 0.0, wait=True)
    overlay.follow(SKETCH.replace("0.2", "0.3"), 1.0, wait=True)
    flashing, calm, later = (overlay.over(black, t).copy() for t in (1, 3, 5))
    (rows,) = np.nonzero((flashing != calm).any(axis=1))
    pitch = len(rows)
    assert 4 < pitch < 16 and rows[0] == 11 * pitch
    assert np.array_equal(calm, later) and (calm & 255).max() > 150


def edited(setup, old, new):
    """The sketch after one tick and an edit to its `setup`, or to what stands above its class."""
    source = SKETCH.replace("self.x = 0.1", "self.x = 0.1; " + setup).replace(
        "class Walker",
        "import dataclasses\n@dataclasses.dataclass(slots=True)\nclass Ball:\n"
        "    size: float = 1.0\n    held: object = None\n\nclass Walker",
    )
    source = source.replace('"step"', "self.a[0] += 1")
    stage, name, told = staged(source, source.replace(old, new))
    stage.advance()
    stage.advance([ev.Reload(name, 1), ev.Late(stepped=False)])
    assert not told
    return stage.layers[0].built.sketch


def test_an_edit_to_a_slotted_starting_value_takes_effect():
    sketch = edited("self.a, self.ball = [0], Ball()", "size: float = 1.0", "size: float = 2.0")
    assert (sketch.ball.size, sketch.a) == (2.0, [1])


def test_a_new_name_for_a_running_attribute_is_the_same_object():
    sketch = edited("self.a = np.zeros(2); pass", "; pass", "; self.b = self.a")
    assert sketch.b is sketch.a and sketch.a[0] == 1


@pytest.mark.parametrize("held", ["self.a", "self.a[:1]"])
def test_what_an_edited_attribute_holds_stays_shared_with_it(held):
    sketch = edited(f"self.a = np.zeros(2); self.ball = Ball(3.0, {held})", "3.0", "4.0")
    assert np.shares_memory(sketch.ball.held, sketch.a) and sketch.ball.size == 4.0
    assert sketch.x == pytest.approx(0.3)


def test_sharing_only_the_world_resets_nothing():
    setup = "self.a = [0, world.size, world.rng]; self.ball = Ball(3.0, [world.size, world.rng])"
    assert edited(setup, "3.0", "4.0").a[0] == 1
