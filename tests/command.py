"""Runs the real command."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

COMMAND = [sys.executable, "-P", "-m", "sketchbook"]


def environment(**more):
    """With no display, unless one is given."""
    return {k: v for k, v in os.environ.items() if k != "DISPLAY"} | more


def sketchbook(*words, fails=False, timeout=240, **env):
    done = subprocess.run(
        [*COMMAND, *map(str, words)],
        capture_output=True,
        text=True,
        timeout=timeout,
        env=environment(**env),
    )
    assert (done.returncode != 0) == fails, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def picture(path):
    with Image.open(Path(path)) as image:
        return np.asarray(image.convert("RGB"))
