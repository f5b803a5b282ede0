"""Small sketches and sounds for the tests of `render`, and readers for what it writes."""

import subprocess
import time
import wave
from pathlib import Path

import av
import numpy as np
from command import COMMAND, environment

DRIFT = """
import os
import time
import numpy as np
import sketchbook as sb

print("imported")

class Drift(sb.Sketch):
    trail = sb.Param(0.3, 0, 4)
    speed = sb.Param(0.3, 0, 2)
    tint = sb.Color("#ffc080")

    def setup(self, world):
        print("set up")
        self.world, self.xy, self.loud = world, world.rng.random((30, 2)) * world.size, 0.0

    def step(self, tick):
        self.xy += (self.speed + tick.rng.normal(0, 0.1, self.xy.shape)) * tick.dt
        self.xy %= tick.size
        self.loud = tick.sound.level
        {}

    def draw(self, canvas):
        canvas.fade(half_life=self.trail)
        canvas.dots(self.xy, 0.03 + 0.3 * self.loud, self.tint)
"""


def drift(name="drift.py", *each_tick):
    """A sketch whose every frame depends on all before it, on the seed and on the sound."""
    Path(name).write_text(DRIFT.format("\n        ".join(each_tick)))
    return name


def beep(at, seconds, name="beep.wav"):
    t = np.arange(round(seconds * 48_000)) / 48_000
    with wave.open(name, "wb") as file:
        file.setparams((1, 2, 48_000, 0, "NONE", ""))
        file.writeframes(np.int16(25_000 * np.cos(2000 * (t - at)) * (t >= at) * (t < at + 0.3)))
    return name


def frames(path):
    with av.open(str(path)) as video:
        return np.array([frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)])


def samples(path):
    with av.open(str(path)) as video:
        planar = av.AudioResampler("fltp")
        parts = [part for frame in video.decode(audio=0) for part in planar.resample(frame)]
        return np.concatenate([part.to_ndarray()[0] for part in parts])


def start(*words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **env):
    return subprocess.Popen(
        [*COMMAND, *map(str, words)], stdout=stdout, stderr=stderr, env=environment(**env)
    )


def finish(process):
    """What it said, which is never a traceback."""
    try:
        said = process.communicate(timeout=240)[1].decode()
    finally:
        process.kill()
    assert "Traceback" not in said, said
    return said


def wait_for(condition, process):
    deadline = time.monotonic() + 240
    while not condition():
        assert process.poll() is None, process.communicate()
        if time.monotonic() > deadline:
            process.kill()
            raise TimeoutError(process.communicate())
        time.sleep(0.02)
