"""What the engine does with edits and faults, tick by tick."""

import gc
from pathlib import Path

import numpy as np
import pytest

from sketchbook import events as ev
from sketchbook.discovery.catalog import Catalog
from sketchbook.engine.plan import Plan, ShowRequest
from sketchbook.engine.stage import Stage
from sketchbook.engine.version1 import Version1Guard
from sketchbook.export.overlay import Overlay
from sketchbook.export.player import Player
from sketchbook.export.timeline import Timeline
from sketchbook.live.playback import Playback
from sketchbook.storage.compose import compose
from sketchbook.storage.library import DiskLibrary, StoredLibrary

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


def staged(*versions, **options):
    Path("walker.py").write_text(versions[0])
    library, told = StoredLibrary(Catalog(()), Path.cwd(), Path("work").absolute()), []
    plan = Plan(compose(ShowRequest(["walker.py"], {}, []), library), (160, 90), (60, 1), 0)
    name = plan.show.scenes[0].layers[0].sketch
    for revision, source in enumerate(versions):
        Path("walker.py").write_text(source)
        library.path(name, revision, "")
    return Stage(plan, library, report=told.append, **options), name, told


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
def test_a_version_1_stall_is_not_run_again(place, has_earlier):
    stuck = SKETCH.replace(f'"{place}"', "assert self.x < 0.4")
    versions = [SKETCH, stuck] if has_earlier else [stuck]
    stage, name, told = staged(*versions, guard=Version1Guard)
    stall = ev.Stall("walker (drawing)" if place == "draw" else "walker")
    stage.advance([ev.Reload(name, 1)] if has_earlier else [])
    stage.layers[0].instance.sketch.x = 0.3 if place == "draw" else 0.5
    stage.advance([stall, ev.Fire("walker", "go")])
    stage.advance()
    assert not told and stage.layers[0].stopped != has_earlier
    if has_earlier:
        assert stage.layers[0].instance.sketch.x == pytest.approx(0.3), "from its setup"


def test_a_version_1_exception_goes_back_within_its_tick():
    stage, name, told = staged(SKETCH, SKETCH.replace('"step"', "1 / 0"), guard=Version1Guard)
    stage.advance([ev.Reload(name, 1)])
    assert len(told) == 1 and stage.builder.revision(name) == 0
    assert stage.layers[0].instance.sketch.x == pytest.approx(0.3)


def test_an_error_whose_numbers_change_is_told_once(caplog):
    stage, *_ = staged(
        SKETCH.replace('"step"', "np.zeros(0)[tick.index]").replace('"draw"', "1 / 0")
    )
    player = Player(Timeline(stage.plan, stage.builder.library, stage.size, take_version=2))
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
        module = DiskLibrary(Catalog(())).load("kernels.py").module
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
    return stage.layers[0].instance.sketch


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


@pytest.mark.parametrize("holder", ["[Ball()]", "{'one': Ball()}.values()", "{Dot()}"])
def test_a_running_object_gets_its_edited_method(holder):
    method = "    def says(self): return 'old'\n"
    classes = f"class Ball:\n{method}class Dot:\n{method}\nclass Walker"
    held = holder.removesuffix(".values()")
    source = SKETCH.replace("self.x = 0.1", f"self.x = 0.1; self.all = {held}").replace(
        "class Walker", classes
    )
    each = f"self.all{holder.removeprefix(held)}"
    source = source.replace('"step"', f"for one in {each}: one.moved = True")
    stage, name, told = staged(source, source.replace("'old'", "'new'"))
    stage.advance()
    stage.advance([ev.Reload(name, 1), ev.Late(stepped=False)])
    (one,) = eval(each, {"self": stage.layers[0].instance.sketch})
    assert (one.says(), one.moved, told) == ("new", True, [])
