"""Every sketch, scene, view and preset, at four sizes and at ten times the work, by each interface.

`render` and the window take most of the time, so only SWEEP=all gives them every row.
"""

import multiprocessing
import os
import resource
import statistics
import time

import numpy as np

from benchmarks import rig
from sketchbook import testing
from sketchbook.discovery import bundled
from sketchbook.discovery.catalog import Catalog
from sketchbook.discovery.plugins import Plugins
from sketchbook.storage.library import DiskLibrary

SIZES = SMALL, USUAL, LARGE, PORTRAIT = (640, 360), (1920, 1080), (3840, 2160), (702, 1234)
MENUS = ("scene", "view", "shape", "field", "surface", "show", "pattern")
WORK = {"wave": "detail", "chladni": "grains", "refract": "detail", "flow": "count"}
COLUMNS = "API ms", "API MB", "render fps", "render MB", "window fps", "window MB"


def cases(sketch: str):
    """A label, a preset and values."""
    knobs, work = DiskLibrary(Catalog(Plugins().sketches)).load(sketch).params, WORK[sketch]
    usual = knobs[work].default
    tenfold = round(usual * (10**0.5 if work == "detail" else 10))
    yield "plain", "", {}
    yield "tenfold", "", {work: tenfold}
    for name in MENUS:
        if name in knobs and knobs[name].kind == "choice":
            others = (each for each in knobs[name].choices if each != knobs[name].default)
            yield from ((f"{name}={each}", "", {name: each}) for each in others)
    for path in sorted((bundled.FOLDER / "presets" / sketch).glob("*.toml")):
        yield f"preset {path.stem}", path.stem, {}


def apart(work, *args):
    """In a process of its own, whose peak memory is then this work's."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(work, args)


def api(sketch: str, size: tuple[int, int], preset: str, values: dict) -> dict:
    frames = testing.frames(sketch, 40, size=size, preset=preset, values=values)
    times = np.diff([time.perf_counter() for _ in frames])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    return {"API ms": 1000 * statistics.median(times[10:]), "API MB": peak}


def commands(screen: rig.Rig, sketch: str, shape: str, preset: str, values: dict) -> dict:
    words = [sketch, "--size", shape, *(f"--set={name}={value}" for name, value in values.items())]
    words += [f"--preset={preset}"] * bool(preset)
    made = screen.play("render", *words, "--frames", 40, "--quality", "fast", "-o", "a.mp4")
    shown = screen.play("run", *words, "--seconds", 1.5, "--no-take")
    return {
        "render fps": made["fps"], "render MB": made["MB"],
        "window fps": shown["fps"], "window MB": shown["MB"],
    }  # fmt: skip


def line(cells) -> str:
    return "".join(f"{c:11.1f}" if isinstance(c, float) else f"{c:>11}" for c in cells)


def growth(rows: dict, sketch: str):
    """How many times the time and the memory grow. Neither should pass the growth of the work."""
    steps = [("10x the work", ("plain", USUAL), ("tenfold", USUAL))]
    steps += [("9x the pixels", ("plain", SMALL), ("plain", USUAL))]
    steps += [("4x the pixels", ("plain", USUAL), ("plain", LARGE))]
    for name, less, more in steps:
        ratios = {key: rows[more][key] / rows[less][key] for key in COLUMNS[:2]}
        yield f"{sketch}, {name}", dict(zip(("x_time", "x_memory"), ratios.values(), strict=True))


def measure():
    everything, growths = os.environ.get("SWEEP") == "all", []
    yield "", line(COLUMNS)
    with rig.screen(1920, 1280) as screen:
        for sketch in rig.SKETCHES:
            screen.warm(sketch)
            rows = {}
            for label, preset, values in cases(sketch):
                for size in SIZES:
                    shape = "{}x{}".format(*size)
                    rows[label, size] = row = apart(api, sketch, size, preset, values)
                    if everything or label == "plain" or (label, size) == ("tenfold", USUAL):
                        row |= commands(screen, sketch, shape, preset, values)
                    yield f"{sketch} {label} {shape}", line(row.get(key, "") for key in COLUMNS)
            growths += growth(rows, sketch)
    yield from growths
