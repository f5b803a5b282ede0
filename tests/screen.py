"""A real X server of the tests' own, and a real show running on it."""

import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from command import COMMAND, environment
from PIL import ImageGrab
from support import need

PATIENCE = int(os.environ.get("TEST_PATIENCE", 300))


@pytest.fixture(scope="session")
def display():
    need("Xvfb", "xdotool")
    reader, writer = os.pipe()
    command = ["Xvfb", "-displayfd", str(writer), "-noreset", "-screen", "0", "1280x720x24"]
    with subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL) as server:
        os.close(writer)
        with os.fdopen(reader) as answer:
            yield f":{answer.readline().strip()}"
        server.terminate()


def until(condition, what="the condition", patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Running:
    """`sketchbook WORDS...` in the background. With no display, it plays on the desk."""

    def __init__(self, *words, display=None, **env):
        self._env = environment(**env, **({"DISPLAY": display} if display else {}))
        self._log = Path(f"stderr-{time.monotonic_ns()}.log").absolute()
        with self._log.open("wb") as log:
            self.process = subprocess.Popen([*COMMAND, *map(str, words)], stderr=log, env=self._env)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(psutil.NoSuchProcess):
            for process in psutil.Process(self.process.pid).children(recursive=True):
                process.kill()
        self.process.kill()
        self.process.wait()
        print(self.said)

    @property
    def said(self):
        return self._log.read_text()

    def hears(self, text, times=1):
        until(lambda: self.said.count(text) >= times or self.process.poll() is not None, repr(text))
        assert self.said.count(text) >= times, self.said

    def ends(self):
        return self.process.wait(PATIENCE)

    def xdotool(self, *words):
        done = subprocess.run(
            ["xdotool", *map(str, words)], env=self._env, capture_output=True, text=True
        )
        return done.stdout

    def window(self):
        """Its id, once it is on the screen."""
        return until(
            lambda: self.xdotool("search", "--onlyvisible", "--name", "^sketchbook: ").split(),
            "the window",
        )[0]

    def box(self):
        lines = self.xdotool("getwindowgeometry", "--shell", self.window()).split()
        at = {name: int(value) for name, value in (line.split("=") for line in lines)}
        return at["X"], at["Y"], at["X"] + at["WIDTH"], at["Y"] + at["HEIGHT"]

    def point(self, x, y):
        left, top, *_ = self.box()
        self.xdotool("mousemove", left + x, top + y)

    def look(self):
        return np.asarray(ImageGrab.grab(self.box(), xdisplay=self._env["DISPLAY"]).convert("RGB"))
