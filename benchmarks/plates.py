"""Solving a plate's modes with nothing cached, and changing its frequency."""

import os
import tempfile
import time

import numpy as np

from sketchbook.fields import Plate, plate_modes


def seconds(work) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def measure():
    plate_modes("square", 3)
    yield "200 modes of the square, s", seconds(lambda: plate_modes("square", 200).eigenvalues)
    plate = Plate("square", (16 / 9, 1), pitch=40)
    plate.drive(0, 100.0, (0.8, 0.4))
    worst = max(
        seconds(lambda f=f: plate.drive(0, f, (0.8, 0.4))) for f in np.geomspace(40, 2400, 200)
    )
    yield "slowest change of frequency, ms", 1000 * worst
    y, x = np.mgrid[-1:1:600j, -1:1:600j]
    blot = np.hypot(x, y) < 0.7 + 0.2 * np.sin(5 * np.arctan2(y, x))
    with tempfile.TemporaryDirectory() as os.environ["SKETCHBOOK_CACHE"]:
        for name, shape in (("a star from a mask", blot), ("the violin", "violin")):
            yield f"{name}, s", seconds(lambda shape=shape: Plate(shape, (16 / 9, 1)))
