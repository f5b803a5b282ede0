"""Every sketch, scene, view and preset, at four sizes and at ten times the work, by each interface.

The Python API is timed on every row. `render` and the window, which start a process each, are timed
on every row at 1080p and on each sketch's defaults elsewhere; SWEEP=full times them everywhere.
"""

import os
import statistics
import time

from benchmarks import rig
from benchmarks.window import presets
from sketchbook import testing
from sketchbook.discovery.catalog import Catalog
from sketchbook.discovery.plugins import Plugins
from sketchbook.engine.library import Library

SIZES = ((640, 360), (1920, 1080), (3840, 2160), (702, 1234))
MENUS = ("scene", "view", "shape", "field", "surface", "show", "pattern", "color")
TENFOLD = {
    "wave": {"detail": 1708},
    "chladni": {"grains": 3_000_000},
    "refract": {"detail": 911},
    "flow": {"count": 600_000},
}
"""Ten times the cells, grains or particles."""


def cases(sketch: str):
    yield "", {}
    knobs = Library(Catalog(Plugins().sketches)).load(sketch).params
    for name in MENUS:
        if name in knobs and knobs[name].kind == "choice":
            yield from (
                ("", {name: choice})
                for choice in knobs[name].choices
                if choice != knobs[name].default
            )
    yield from ((preset, {}) for preset in presets(sketch))
    yield "", TENFOLD[sketch]


def api_ms(sketch: str, size: tuple[int, int], preset: str, values: dict) -> float:
    times, last = [], time.perf_counter()
    for _ in testing.frames(sketch, 40, size=size, preset=preset, values=values):
        times.append(-last + (last := time.perf_counter()))
    return 1000 * statistics.median(times[10:])


def measure():
    level = os.environ.get("SWEEP", "usual")
    with rig.screen(3840, 2160) as screen:
        for sketch in rig.SKETCHES:
            for preset, values in cases(sketch):
                words = [
                    sketch,
                    *(f"--set={n}={v}" for n, v in values.items()),
                    *[f"--preset={preset}"] * bool(preset),
                ]
                for size in SIZES:
                    row = {"api_ms": api_ms(sketch, size, preset, values)}
                    plain, shape = not preset and not values, "{}x{}".format(*size)
                    if level == "full" or (level == "usual" and (plain or size == SIZES[1])):
                        made = screen.play(
                            "render",
                            *words,
                            "--size",
                            shape,
                            "--frames",
                            60,
                            "--quality",
                            "fast",
                            "-o",
                            "a.mp4",
                        )
                        shown = screen.play(
                            "run", *words, "--size", shape, "--seconds", 2.5, "--no-take"
                        )
                        row |= {
                            "render_fps": made["fps"],
                            "window_fps": shown["fps"],
                            "window_MB": shown["MB"],
                        }
                    yield f"{' '.join(words)} {shape}", row
