"""Code that passes its trial and then hangs, crashes or spoils its state, through the real command."""

import os
import re
import signal
import time
from pathlib import Path

import av
import numpy as np
import psutil
import pytest
from command import sketchbook
from reels import frames
from screen import alive, until
from shows import Live, write
from support import need_module

from sketchbook import events as ev
from sketchbook.storage.take import Take

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals")
SKETCH = """\
import os, queue, random, re, socket, sys, time
import numba
import numpy as np
import sketchbook as sb

@numba.njit
def poke(a, i):
    a[i] = 1.0

def same(row, col, grid):
    return grid[row, col]

class Probe(sb.Sketch):
    armed = sb.Param(False)
    count = sb.Param(40, 1, 99)
    trail = sb.Param(0.3, 0, 1)

    def setup(self, world):
        while self.count == 13: time.sleep(0.01)
        self.xy, self.speed = world.rng.random((self.count, 2)), np.zeros((self.count, 2))
        self.steps, self.grid, self.hoard = 0, world.grid(8), []
        "setup"

    def step(self, tick):
        self.steps += 1
        self.xy = (self.xy + self.speed + random.random() / 99) % 1
        poke(self.speed[0], 0)
        if self.armed:
            "fault"
        if tick.index % 3 == 0:
            sys.stderr.write(f"version 0 steps {self.steps} of {len(self.xy)}\\n")

    def draw(self, canvas):
        canvas.dots(self.xy, 0.02)
"""
FAULTS = {
    "time.sleep(3600)": "did not finish",
    "queue.Queue().get()": "did not finish",
    "re.match('(a+)+b', 'a' * 99)": "did not finish",
    "while True: sb.each_cell(same, self.grid)": "did not finish",
    "poke(self.speed[0], 1 << 44)": "Segmentation fault",
    "os._exit(0)": "os._exit",
    "while True: self.hoard.append(np.ones(1 << 24))": "more memory|did not finish",
    "self.hoard.append(np.ones(1 << 24))": "more memory",
}


def version(number, fault='"fault"', source=SKETCH):
    return source.replace("version 0", f"version {number}").replace('"fault"', fault)


def seen(show):
    """Each report's version and steps."""
    return [tuple(map(int, found)) for found in re.findall(r"version (\d+) steps (\d+)", show.said)]


def plays(show, number):
    """Gives the steps of the first report from now on."""
    known = len(seen(show))
    reports = until(
        lambda: [s for v, s in seen(show)[known:] if v == number][2:], f"version {number}"
    )
    return reports[0]


def edit(show, number, *args):
    until(lambda: seen(show), "the show")
    write("probe.py", version(number, *args))
    return plays(show, number)


def restarts(show):
    before = until(lambda: (steps := plays(show, 0)) > 40 and steps)
    known = len(seen(show))
    show.send("/master/restart")
    until(lambda: any(steps < before for _, steps in seen(show)[known:]), "a restart")


def replays_to_the_pixel():
    said = sketchbook("replay", "a.take", "-o", "again.mkv").stderr
    assert "differs" not in said
    with av.open("live.mkv") as video:  # On a busy machine, a long hold is left to the timestamps.
        ticks = [round(frame.time * 30) for frame in video.decode(video=0)]
    live, again = frames("live.mkv"), frames("again.mkv")
    assert ticks[-1] + 1 == Take(Path("a.take")).ticks
    assert np.array_equal(again[ticks] if len(again) > len(live) else again, live)


def recorded(*words):
    return Live("probe.py", "--record", "live.mkv", "--take", "a.take", *words)


def test_each_fault_leaves_the_last_good_version_playing_with_its_state():
    write("probe.py", SKETCH)
    with recorded() as show:
        edit(show, 1)
        for number, (fault, cause) in enumerate(FAULTS.items(), 2):
            before, known = edit(show, number, fault), len(show.said)
            show.send("/probe/armed", 1)
            assert plays(show, 1) > before, fault
            line = r"\d+" if "memory" in cause else 29  # It may be caught a moment later.
            assert re.search(f"probe.py:{line}: .*({cause})", show.said[known:]), show.said[known:]
            show.send("/probe/armed", 0)
        assert show.stop() == 0
    replays_to_the_pixel()


def test_a_click_that_spoils_a_shape_costs_one_version_and_no_undo():
    write("probe.py", SKETCH)
    with recorded() as show:
        for number in (1, 2, 3):
            edit(show, number)
        before = edit(show, 4, "if tick.pointer.pressed: self.xy = self.xy[1:]")
        show.send("/probe/armed", 1)
        show.send("/pointer", 0.5, 0.5, 1)
        show.hears("probe.py:26: ValueError")
        assert plays(show, 3) > before and show.said.endswith("of 40\n")
        show.send("/undo")
        assert plays(show, 2) > before
        assert show.stop() == 0
    replays_to_the_pixel()


def test_two_bad_saves_in_a_row_go_back_to_the_good_one_with_its_state():
    write("probe.py", SKETCH)
    with Live("probe.py") as show:
        edit(show, 1)
        edit(show, 2, "os._exit(0)")
        before = edit(show, 3, "os._exit(1)")
        show.send("/probe/armed", 1)
        assert plays(show, 1) > before - 45 > 0  # A slow machine does not make up the ticks since.
        assert show.stop() == 0


def test_a_call_that_keeps_the_gil_straight_after_an_import_is_not_excused():
    write("slow/heavy.py", "import time; time.sleep(0.3)")
    write("probe.py", SKETCH)
    with recorded() as show:
        fault = "sys.path.append('slow'); __import__('importlib').import_module('heavy'); any(iter(int, 1))"
        edit(show, 1, fault)
        show.send("/probe/armed", 1)
        until(lambda: "did not finish" in show.said, "the hang", patience=120)
        plays(show, 0)


def test_a_failing_card_hands_the_show_to_the_cpu():
    need_module("numba_cuda")
    fails = "if sb.compute.device() == 'cuda': raise numba.NumbaError('the card fell off the bus')"
    write("probe.py", version(0, fails).replace("canvas.dots(self.xy, 0.02)", "pass"))
    with Live("probe.py", "--device", "cuda", "--size", "8x8", NUMBA_ENABLE_CUDASIM="1") as show:
        before = until(lambda: (steps := plays(show, 0)) > 20 and steps)
        show.does("The show goes on with the CPU.", "/probe/armed", 1)
        until(lambda: plays(show, 0) > before + 10, "the show to go on")
        assert show.said.count("The GPU failed") == 1
        assert show.stop() == 0


def test_a_setup_that_never_returns_holds_nothing_up():
    write("probe.py", SKETCH)
    scene = '[[scene]]\nlayer = [{{ sketch = "probe.py", set = {{ count = {} }} }}]\n'
    with Live(write("show.toml", scene.format(40) + scene.format(7))) as show:
        plays(show, 0)
        show.does("probe.py:19: setup is still running", "/probe/count", 13)
        show.does("of 20", "/probe/count", 20)
        show.does("probe.py:19: setup is still running", "/probe/count", 13)
        restarts(show)
        assert show.said.endswith("of 20\n")
        show.does("probe.py:19: setup is still running", "/probe/count", 13)
        show.does("of 7", "/scene", "2")
        assert show.stop() == 0
    assert ev.Rewind not in {
        type(e) for t in Take(Path(show.found("Take: (.*)"))).events() for e in t
    }


def test_a_setup_that_crashes_or_keeps_the_gil_gets_its_old_value_back():
    bad = "self.count == 14 and os._exit(1); self.count == 15 and re.match('(a+)+b', 'a' * 99)"
    write("probe.py", SKETCH.replace('"setup"', bad))
    with recorded() as show:
        for count, message in ((14, "22: this ended"), (15, "22: this did not finish")):
            before = plays(show, 0)
            show.does(f"probe.py:{message}", "/probe/count", count)
            assert plays(show, 0) > before
        show.does("of 20", "/probe/count", 20)
        assert show.stop() == 0
    replays_to_the_pixel()


def test_restart_and_going_back_wait_for_no_setup():
    """Each `setup` waits for the show to step on, so one that held the show up would never end."""
    waits = (
        "size = Path('ticks').stat().st_size\n"
        "        while Path('slow').exists() and Path('ticks').stat().st_size < size + 9: time.sleep(0.01)"
    )
    source = "from pathlib import Path; " + SKETCH.replace('"setup"', waits)
    source = source.replace("self.steps += 1", "self.steps += 1; print(file=open('ticks', 'a'))")
    Path("ticks").touch()
    write("probe.py", source)
    with Live("probe.py") as show:
        edit(show, 1, "time.sleep(3600)", source)
        Path("slow").touch()
        show.send("/probe/armed", 1)
        plays(show, 0)
        restarts(show)
        assert show.said.count("did not finish") == 1


def test_with_no_earlier_version_the_value_goes_back_and_then_the_layer_stops():
    write(
        "probe.py",
        version(0, "time.sleep(3600)").replace(
            "if self.armed", "if self.armed or self.steps > 120"
        ),
    )
    with recorded() as show:
        before = plays(show, 0)
        show.does("probe.py:29: this did not finish", "/probe/armed", 1)
        assert plays(show, 0) > before
        show.hears("Stopped probe.py")
        assert edit(show, 1) > 60
        assert show.stop() == 0
    assert any(ev.Set("probe", "armed", True) in tick for tick in Take(Path("a.take")).events())
    replays_to_the_pixel()


def test_a_killed_engine_is_replaced_and_a_socket_comes_from_setup_again():
    opening = "self.port = socket.socket(); print(os.getpid(), file=open('pids', 'a'))"
    write("probe.py", version(0, "self.port.getsockname()").replace('"setup"', opening))
    with recorded("--set", "armed=true") as show:
        before = plays(show, 0)
        os.kill(int(Path("pids").read_text()), signal.SIGKILL)
        until(lambda: len(Path("pids").read_text().split()) == 2)
        assert plays(show, 0) > before
        assert show.stop() == 0
    assert "was killed" in show.said and "probe.py:" not in show.said
    replays_to_the_pixel()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_everything_even_inside_a_call_that_keeps_the_gil(number):
    stuck = "self.steps > 9 and (Path('stuck').touch(), re.match('(a+)+b', 'a' * 99))"
    write("probe.py", "from pathlib import Path; " + version(0, stuck))
    with recorded("--set", "armed=true") as show:
        while not Path("stuck").exists():
            time.sleep(0.01)
        family = psutil.Process(show.process.pid).children(recursive=True)
        show.process.send_signal(number)
        show.ends()
        until(lambda: not any(map(alive, family)), "the engines to end", patience=15)
    if number != signal.SIGKILL:
        assert "Saved live.mkv" in show.said
        replays_to_the_pixel()
