"""A late start skips what cannot show, and gives the very pixels of a run that draws everything."""

from pathlib import Path

import numpy as np
import pytest
from command import picture, sketchbook

from sketchbook import events as ev
from sketchbook import testing
from sketchbook.discovery.catalog import Catalog
from sketchbook.discovery.plugins import Plugins
from sketchbook.engine.plan import Plan, ShowRequest
from sketchbook.engine.stage import Stage
from sketchbook.export.player import Player
from sketchbook.export.timeline import Timeline
from sketchbook.storage.compose import compose
from sketchbook.storage.library import DiskLibrary

SIZE, FPS = (96, 54), 30
SKETCH = """
import math
import sketchbook as sb

def wash(x, y, t, level):
    return level * x, level, level * y

def searching(x, y, t):
    while 2 < t < 2.1 and x > 1:
        x += 1
    return x, y, 0.0

class Trial(sb.Sketch):
    trail = sb.Param(0.0, 0, 10)
    under = sb.Input("picture")

    def setup(self, world):
        self.t, self.drawn = 0.0, 0

    def step(self, tick):
        self.t = tick.time

    def draw(self, canvas):
        t = self.t
        {}
        canvas.dots([(0.9 + 0.6 * math.sin(t), 0.5 + 0.3 * math.sin(2.3 * t))], 0.06, "orange")
"""


def trial(*lines):
    Path("trial.py").write_text(SKETCH.format("\n        ".join(lines)))
    return "trial.py"


def timeline(request, events=None, **options):
    library = DiskLibrary(Catalog(Plugins().sketches))
    plan = Plan(compose(request, library), SIZE, (FPS, 1), 3)
    script = lambda: (list((events or {}).get(i, ())) for i in range(10**6))  # noqa: E731
    return Timeline(plan, library, SIZE, script, **options)


@pytest.fixture
def shown(monkeypatch):
    """Checks a late start against an unbroken run, and gives how many frames it made."""
    made, advance = [], Stage.advance

    def counted(*args):
        frame = advance(*args)
        made.append(frame is not None)
        return frame

    def check(timeline, start=300, count=12):
        right = [frame.copy() for frame in Player(timeline).frames(0, start + count)][start:]
        monkeypatch.setattr(Stage, "advance", counted)
        late = [frame.copy() for frame in Player(timeline).frames(start, count)]
        np.testing.assert_array_equal(late, right)
        assert np.ptp(right) > 0
        return sum(made)

    return check


SHORT = FPS + 16
"""The flash limiter's second, and the frames that are wanted."""


@pytest.mark.parametrize(
    ("sketch", "values"),
    [("wave", {"detail": 60, "scene": "double-slit"}), ("refract", {"detail": 60}),
     ("chladni", {"grains": 5000}), ("flow", {"count": 3000, "trail": 0.1})],
)  # fmt: skip
def test_bundled_sketches(shown, sketch, values):
    assert shown(timeline(ShowRequest([sketch], values))) <= SHORT


def test_marks_are_not_painted_until_they_could_show():
    player = Player(timeline(ShowRequest([trial()], {"trail": 0.05})))
    painted = []
    wait = lambda: painted.append(not player.stage.layers[0].canvas.compositor.skipping)  # noqa: E731
    list(player.frames(600, 1, wait))
    assert len(painted) == 600 and 4 * FPS - 10 < sum(painted) < 4 * FPS + 10


@pytest.mark.parametrize(
    "lines",
    [
        ["self.drawn += 1", "t = self.drawn / 7"],
        ["canvas.fade(0.1)", "canvas.shade(wash, 0.5, opacity=0.03)"],
        ["canvas.fade(math.inf if t < 5 else 0)"],
    ],
    ids=["draw changes state", "steady wash", "trail ends"],
)
def test_sketches_whose_past_matters(shown, lines):
    assert shown(timeline(ShowRequest([trial(*lines)]))) <= SHORT


def test_a_trail_that_begins_keeps_the_frame_before_it(shown):
    shown(timeline(ShowRequest([trial("canvas.fade(0 if t < 5 else math.inf)")])))


def test_a_trail_that_is_turned_up_just_before_the_start(shown):
    events = {240: [ev.Set("trial", "trail", 5.0)]}
    assert shown(timeline(ShowRequest([trial()], {"trail": 0.02}), events))


@pytest.mark.parametrize("began", [3, 9.7, 10.5])
def test_flashes_are_held_at_the_same_frames(shown, began):
    strobe = f"canvas.shade(wash, min(t / 9, 0.8) if t < {began} else float(int(t * 11) % 2))"
    shown(timeline(ShowRequest([trial(strobe)])), count=90)


def test_a_freeze_holds_a_frame_from_long_before(shown):
    shown(timeline(ShowRequest([trial()]), {100: [ev.Set(ev.MASTER, "freeze", True)]}))


def test_a_picture_that_feeds_back_through_another_layer(shown):
    Path("echo.py").write_text(Path(trial("canvas.image(self.under, opacity=0.99)")).read_text())
    feeds = {"trial.under": "echo.picture", "echo.under": "trial.picture"}
    shown(timeline(ShowRequest(["trial.py", "echo.py"], connections=feeds)))


@pytest.mark.parametrize("fault", ["assert not 2 < t < 4", "canvas.shade(searching, opacity=0.1)"])
def test_a_take_recovers_from_faults_in_frames_that_are_not_painted(fault):
    told = []
    list(Player(timeline(ShowRequest([trial(fault)]), take_version=2), told.append).frames(200, 1))
    assert told and "trial.py" in told[0]


def test_the_command_and_the_api_agree_with_a_run_that_draws_everything():
    words = "render", "wave", "--size", "160x90", "--set", "detail=90"
    *_, right = testing.frames("wave", 241, size=(160, 90), values={"detail": 90})
    sketchbook(*words, "--start", 4, "-o", "late.png")
    sketchbook(*words, "--frames", 241, "-o", "last.png")
    last = testing.frame("wave", 241, size=(160, 90), values={"detail": 90})
    assert all(
        np.array_equal(each, right) for each in (picture("late.png"), picture("last.png"), last)
    )
