"""Edits to a running show, through the real command."""

import json
import os
import time
from pathlib import Path

import psutil
import pytest
from PIL import Image
from screen import Running, alive, until

SKETCH = """\
import ctypes, json, os, sys
import numba
import numpy as np
import helper
import sketchbook as sb

@numba.njit
def kernel(a):
    return a[0] + helper.ONE

class Probe(sb.Sketch):
    touched = sb.Param(1, 0, 9)
    plain = sb.Param(1, 0, 9)

    def setup(self, world):
        self.steps, self.wall, self.x = 0, "brick", np.zeros(1)
        self.picture = world.file("picture.png").stat().st_size

    def step(self, tick):
        self.steps += 1
        "edit here"
        result = kernel(self.x)
        if os.fstat(2).st_size:  # A trial's output goes nowhere.
            seen = dict(
                version=0, steps=self.steps, wall=self.wall, touched=self.touched, plain=self.plain,
                picture=self.picture, kernel=result, compiled=len(kernel.stats.cache_misses),
            )
            with open("seen.part", "w") as file:
                json.dump(seen, file)
            os.replace("seen.part", "seen.json")
"""


class Desk:
    """A performer's hands and eyes."""

    def __init__(self, show):
        self.show, self.source, self.version = show, SKETCH, 0

    def sees(self, **wanted):
        def matching():
            seen = json.loads(Path("seen.json").read_text()) if Path("seen.json").exists() else {}
            return seen if seen and wanted.items() <= seen.items() else None

        return until(matching, wanted)

    def edited(self, old="", new=""):
        self.version += 1
        assert old in self.source
        return self.source.replace(old, new, 1).replace("version=0", f"version={self.version}")

    def plays_on(self, version):
        steps = self.sees(version=version)["steps"]
        until(lambda: self.sees(version=version)["steps"] > steps + 2, "more steps")


def save(text, name="probe.py"):
    Path(f"{name}.new").write_text(text)
    os.replace(f"{name}.new", name)


@pytest.fixture
def desk():
    save(SKETCH)
    save("ONE = 1\n", "helper.py")
    Image.new("RGB", (2, 2)).save("picture.png")
    words = "run", "probe.py", "--size", "160x90", "--fps", 30, "--set", "touched=5"
    with Running(*words) as show:
        yield Desk(show)


def test_a_save_changes_what_was_edited_and_keeps_the_rest(desk):
    until(lambda: desk.sees(version=0)["steps"] > 10)
    before = desk.sees()["steps"]
    desk.source = SKETCH.replace('"brick"', '"glass"').replace(
        "plain = sb.Param(1", "plain = sb.Param(2"
    )
    save(desk.edited())
    assert desk.sees(version=1, wall="glass", plain=2, touched=5, compiled=0)["steps"] > before

    text = desk.edited("touched = sb.Param(1", "touched = sb.Param(3")
    with open("probe.py", "w") as file:
        file.write(text[:-25])
        file.flush()
        time.sleep(0.05)
        file.write(text[-25:])
    desk.sees(version=2, touched=3)

    # A constant that no cache has met: the show must get the kernel from the trial.
    novel = int.from_bytes(os.urandom(4))
    save(f"ONE = {novel}\n", "helper.py")
    desk.sees(kernel=novel, compiled=0)

    Image.effect_noise((40, 40), 50).save("picture.png")
    assert desk.sees(picture=Path("picture.png").stat().st_size)["steps"] > before

    # Killed in the middle of a trial that would never end.
    save(desk.edited('"edit here"', "open('trying', 'w'); __import__('time').sleep(999)"))
    until(Path("trying").exists)
    children = psutil.Process(desk.show.process.pid).children(recursive=True)
    assert children
    desk.show.process.kill()
    until(lambda: not any(map(alive, children)), "the standby to end", patience=15)


HERE, KERNEL = '"edit here"', "return a[0] + helper.ONE"
BAD_EDITS = [
    (HERE, "def (", "probe.py:21: SyntaxError"),
    (HERE, "1 / 0", "probe.py:21: ZeroDivisionError"),
    (HERE, "sys.exit(3)", "probe.py:21: SystemExit"),
    (HERE, "self.x += np.nan", "probe.py:19: self.x has gone to NaN"),
    (KERNEL, "return a.nothing", "probe.py:9: no attribute 'nothing'"),
    # These pass their trial.
    (HERE, "assert self.steps < 9", "probe.py:21: AssertionError"),
    (HERE, "self.other = np.inf if self.steps > 9 else 0", "probe.py:19: self.other has gone"),
    (HERE, "while self.steps > 9: pass", "probe.py:21: this did not finish in time"),
    # These cost the standby its life.
    (KERNEL, "return a[1 << 44]", "probe.py:22: this ended the process"),
    (KERNEL, "while a[0] < 1: a[0] *= 0.5", "probe.py:22: this did not finish in time"),
]


def test_no_bad_edit_stops_the_show(desk):
    desk.sees(version=0)
    for old, new, message in BAD_EDITS:
        save(desk.edited(old, new))
        desk.show.hears(message)
        desk.plays_on(version=0)
    save(desk.edited())
    desk.plays_on(desk.version)
    desk.show.process.terminate()
    assert desk.show.ends() == 0
    assert [desk.show.said.count(message) for *_, message in BAD_EDITS] == [1] * len(BAD_EDITS)
    assert "Traceback" not in desk.show.said
