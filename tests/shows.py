"""Tiny sketches, and ways to play them and to read what they made."""

import math
import re
import socket
from contextlib import closing, contextmanager
from pathlib import Path

import av
import numpy as np
from PIL import Image
from pythonosc.udp_client import SimpleUDPClient
from screen import Running, until

from sketchbook.discovery.catalog import Catalog
from sketchbook.discovery.plugins import Plugins
from sketchbook.engine.plan import Plan, ShowRequest
from sketchbook.engine.stage import Stage
from sketchbook.live.feeds import Feeds
from sketchbook.live.performance import Performance
from sketchbook.live.process import EnginePool
from sketchbook.live.reloader import Reloader
from sketchbook.live.supervisor import Supervisor
from sketchbook.runner.messages import Compose, Folders, Start
from sketchbook.storage.compose import compose
from sketchbook.storage.library import DiskLibrary, StoredLibrary

SAMPLES = Path(__file__).with_name("samples")
SMALL = ("--size", "160x90", "--fps", "30", "--device", "cpu")

FLAT = '''"""One colour."""
import sketchbook as sb

class Flat(sb.Sketch):
    color = sb.Color("#000000")
    level = sb.Param(0.0, 0, 10)
    fail = sb.Param(False)

    def step(self, tick):
        assert not self.fail

    def draw(self, canvas):
        canvas.fade(0, to=self.color)
'''

PROBE = '''"""Shows all that has happened to it, and says so."""
import sys, time
import numpy as np
import sketchbook as sb

def say(*words):
    sys.stderr.write(" ".join(map(str, words)) + "\\n")

class Probe(sb.Sketch):
    level = sb.Param(0.5, 0, 1)
    count = sb.Param(5, 1, 50)
    drag = sb.Param(0.0, 0, 1)
    fail = sb.Param(False)
    floor = sb.File()

    def setup(self, world):
        self.xy = world.rng.random((self.count, 2)) * world.size
        self.picture = sb.Picture(self.floor) if self.floor else None
        self.seen = None

    def step(self, tick):
        assert not self.fail, "as asked"
        self.xy = (self.xy + tick.rng.normal(0, 0.01, self.xy.shape)) % tick.size
        if tick.pointer.down:
            self.xy[0] = tick.pointer.xy
        for hit in tick.hits:
            say("hit", hit.sound, hit.pitch, f"beat {tick.beat:.0f}")
            self.xy[-1] = hit.pan, 0.5
        if tick.index % 30 == 29:
            say("second", tick.index // 30 + 1)
        if self.seen != (now := f"level {self.level:.2f} count {self.count}"):
            self.seen = now
            say(now)

    @sb.action()
    def stall(self):
        time.sleep(0.4)
        say("stalled")

    def draw(self, canvas):
        time.sleep(self.drag)
        canvas.fade(0.2)
        if self.picture:
            canvas.image(self.picture, opacity=0.5)
        canvas.dots(self.xy, 0.05, (self.level, 0.25, 1.0))
'''


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return name


def paint(name, color):
    Image.new("RGB", (16, 9), color).save("draft.png")
    Path("draft.png").replace(name)


def free_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Live(Running):
    """A small real `run` that listens for OSC."""

    def __init__(self, *words, **options):
        self.port = free_port()
        super().__init__("run", *SMALL, "--osc", self.port, *words, **options)

    def send(self, address, *arguments):
        with SimpleUDPClient("127.0.0.1", self.port) as client:
            client.send_message(address, list(arguments))

    def does(self, answer, address, *arguments):
        times = self.said.count(answer) + 1
        self.send(address, *arguments)
        self.hears(answer, times)

    def plays_on(self):
        """For a second of show time at least."""
        self.hears("second ", self.said.count("second ") + 2)

    def found(self, pattern):
        return until(lambda: re.search(pattern, self.said), pattern)[1]

    def stop(self):
        self.process.terminate()
        status = self.ends()
        assert "Traceback" not in self.said
        return status


def seconds(path):
    with av.open(str(path)) as container:
        return container.duration / av.time_base


def staged(*sketches, library=None, report=None, bpm=120, **request):
    library = library or DiskLibrary(Catalog(Plugins().sketches))
    show = compose(ShowRequest(list(sketches), **request), library)
    return Stage(Plan(show, (160, 90), (30, 1), bpm=bpm), library, report=report)


def play(stage, ticks=1, *events):
    """The last frame's red, green and blue, with `events` in the first tick."""
    for index in range(ticks):
        frame = stage.advance([*stage.due_changes(), *(() if index else events)])
    return frame.view(np.uint8).reshape(*frame.shape, 4)[..., 2::-1].astype(int)


@contextmanager
def performing(*sketches, bpm=120, **request):
    """A live show with a real engine process and no clock: the test calls `tick`."""
    (store := Path("store").absolute()).mkdir(exist_ok=True)
    places, request = Folders([], store, store / "work"), ShowRequest(list(sketches), **request)
    library = StoredLibrary(Catalog(()), store, places.work)
    with closing(EnginePool()) as pool:
        engine = pool.start("playing")
        show = engine.ask(Compose(places, request), library, math.inf)
        start = Start(Plan(show, (160, 90), (30, 1), bpm=bpm), "cpu", None, [], "")
        started = engine.ask(start, library, math.inf)
        supervisor = Supervisor(pool, engine, library, places, start, started)
        with (
            closing(Reloader(pool, library, places, request)) as reloader,
            closing(
                Performance(
                    supervisor, reloader, library, Feeds(pool.memory.live_pictures, (160, 90)), None
                )
            ) as host,
        ):
            host.tick()
            yield host
