"""A replay is the show, or says that it is not; and it need not play the whole night to start late."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from command import picture, sketchbook
from reels import frames
from screen import until
from shows import FLAT, SMALL, Live, write

from sketchbook import folders

CHANCE = """\
import os, random, sys, time
import numpy as np
import numpy.random
import sketchbook as sb
from numba import njit
from random import uniform

START = random.random()

class Dot:
    def __init__(self):
        self.xy = np.random.rand(2)

@njit
def drawn():
    return np.random.random() + uniform(0, 1)

class Chance(sb.Sketch):
    count = sb.Param(30, 1, 99)
    trail = sb.Param(0.1, 0, 1)

    def setup(self, world):
        self.dots, self.rng = {Dot() for _ in range(self.count)}, np.random.default_rng()

    def step(self, tick):
        words = {f"word {n}" for n in range(9)}
        shift = [int(word[-1]) for word in words][0] / 99 + START / 99 + drawn() / 99
        for dot in self.dots:
            dot.xy = (dot.xy + shift * random.random() + self.rng.random(2) / 99) % 1
        "more"
        if tick.index % 30 == 29:
            print("second", tick.index // 30 + 1, file=sys.stderr)

    def draw(self, canvas):
        canvas.dots(np.array([dot.xy for dot in self.dots]), 0.03)
"""


def test_random_np_random_and_sets_replay_exactly():
    write("chance.py", CHANCE)
    with Live("chance.py", "chance.py", "--record", "live.mkv", "--take", "a.take") as show:
        show.hears("second 1")
        show.send("/chance/count", 40)
        write("chance.py", CHANCE.replace("0.03", "0.04"))
        show.hears("Playing the edited")
        show.plays_on()
        assert show.stop() == 0
    said = sketchbook("replay", "a.take", "-o", "again.mkv", PYTHONHASHSEED="1").stderr
    assert "differs" not in said and np.array_equal(frames("again.mkv"), frames("live.mkv"))
    for name, seed in (("a.png", 1), ("b.png", 1), ("c.png", 2)):
        sketchbook("render", "chance.py", *SMALL, "--seed", seed, "-o", name)
    assert np.array_equal(picture("a.png"), picture("b.png"))
    assert not np.array_equal(picture("a.png"), picture("c.png"))


def test_a_replay_that_differs_says_from_when():
    reads = "if tick.index >= 45: self.color = open('color.txt').read()"
    write("color.txt", "red")
    write("flat.py", FLAT.replace("assert not self.fail", reads))
    sketchbook("run", "flat.py", *SMALL, "--seconds", 3, "--take", "a.take")
    assert "differs" not in sketchbook("replay", "a.take", "-o", "a.mkv").stderr
    write("color.txt", "blue")
    said = sketchbook("replay", "a.take", "-o", "b.mkv").stderr
    differs, same = re.search(
        r"differs from the show from (.*) s, and was the same at (.*?) s", said
    ).groups()
    assert float(same) < 1.5 <= float(differs)


def test_a_take_that_lacks_an_edits_file_is_refused():
    write("flat.py", FLAT)
    with Live("flat.py") as show:
        show.hears("Take:")
        write("flat.py", FLAT + "# edited")
        show.hears("Playing the edited")
        assert show.stop() == 0
    next(
        path for path in folders.data("assets").iterdir() if b"# edited" in path.read_bytes()
    ).unlink()
    said = sketchbook("replay", show.found("Take: (.*)"), "-o", "a.png", fails=True).stderr
    assert "The take needs flat.py" in said


COUNTS = FLAT.replace(
    "    def step", "    def setup(self, world):\n        self.n = 0\n\n    def step"
)
COUNTS = COUNTS.replace(
    "assert not self.fail",
    "self.n += 1; self.level = self.n % 7; self.color = (self.n % 251 / 999, 0, 0)\n"
    "        print('tick', tick.index); __import__('time').sleep(0.001)",
)


def test_a_second_late_start_begins_from_a_snapshot(tmp_path):
    sketchbook("run", write("counts.py", COUNTS), *SMALL, "--frames", 1, "--take", "a.take")
    write("a.take", Path("a.take").read_text() + json.dumps(["at", 1500, []]) + "\n")
    (cache := tmp_path / "cache").mkdir()
    (cache / "kernels").symlink_to(folders.cache("kernels"))

    def first_tick(start, out):
        words = "replay", "a.take", "--start", start, "--frames", 1, "-o", out
        return int(sketchbook(*words, SKETCHBOOK_CACHE=str(cache)).stdout.split()[1])

    assert first_tick(48, "a.png") == 0
    assert first_tick(47, "b.png") > 900
    for path in (cache / "snapshots").iterdir():
        path.write_bytes(path.read_bytes()[:-9])
    assert first_tick(47, "c.png") == 0
    assert np.array_equal(picture("b.png"), picture("c.png"))


def test_a_clip_starts_from_a_snapshot_of_the_show():
    logs = (
        "import os, sys; tick.index > 30 * 49 and print('late', file=sys.stderr)\n"
        "        'clip_main' in sys.argv[0] and print(tick.index, file=open('ticks', 'a'))"
    )
    write("counts.py", COUNTS.replace("print('tick', tick.index)", logs))
    with Live("counts.py", "--take", "a.take") as show:
        show.hears("late")
        show.does("Saved", "/clip")
        assert show.stop() == 0
    assert "differs" not in show.said and len(frames(show.found(r"Saved (.*mp4)"))) == 900
    assert min(map(int, Path("ticks").read_text().split())) > 400


def test_a_write_to_a_side_file_reaches_the_users_file_and_nothing_else():
    writes = FLAT + (
        "\n    def setup(self, world):\n        self.log = world.file('log.txt')\n"
        "\n    @sb.action\n    def note(self):\n        print(end='+', file=self.log.open('a'))\n"
    )
    write("writes.py", writes)
    log = Path(write("log.txt", "red"))
    with Live("writes.py") as show:
        show.hears("Take:")
        show.send("/writes/note")
        until(lambda: log.read_text() == "red+")
        write("writes.py", writes + "# Its trial fires the action too.")
        show.hears("Playing the edited")
        show.send("/writes/note")
        until(lambda: log.read_text() == "red++")
        assert show.stop() == 0
    assert show.said.count("Playing the edited") == 1
    sketchbook("replay", show.found("Take: (.*)"), "-o", "a.png")
    assert log.read_text() == "red++"
    stored = {path.read_text() for path in folders.data("assets").glob("*.txt")}
    assert stored - {"red+"} == {"red"}, "only as it was at the start, and at the edit"


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_saves_are_played_on_a_full_disk_and_reach_the_take_later():
    write("flat.py", FLAT)
    with Live("flat.py") as show:
        show.hears("Take:")
        host = psutil.Process(show.process.pid)
        take = Path(show.found("Take: (.*)"))
        host.rlimit(psutil.RLIMIT_FSIZE, (take.stat().st_size + 500, -1))
        write("flat.py", FLAT.replace("#000000", "#00ff00") + "#" * 30_000)
        show.hears("Playing the edited")
        show.hears("The take stopped")
        host.rlimit(psutil.RLIMIT_FSIZE, (-1, -1))
        show.hears("caught up")
        assert show.stop() == 0
    sketchbook("replay", take, "-o", "a.png")
    assert picture("a.png")[45, 80].tolist() == [0, 255, 0]
