"""Everything that can be played, small and large, through the Python API, `render` and the window.

ONLY=PATTERN chooses rows by name, and BY=peers,api,render,window the ways. A first run fills the caches.
"""

import multiprocessing
import os
import re
import resource
import statistics
import time
from itertools import groupby
from pathlib import Path

import numpy as np

from benchmarks import rig, venue
from benchmarks.sweep import commands, rows
from benchmarks.sweep.rows import Row
from sketchbook import compute, testing

SMALL, USUAL, LARGE = (640, 360), (1920, 1080), (3840, 2160)
WAYS = os.environ.get("BY", "peers,api,render,window").split(",")
is_wanted = re.compile(os.environ.get("ONLY", "")).search


def worker():
    """A process of its own, as this one must not start the threads of kernels before it forks."""
    return multiprocessing.get_context("fork").Pool(1)


def through_api(row: Row) -> dict[str, float]:
    """The sizes rise, so that the peak of memory so far is each one's own."""
    compute.use(row.device)
    figures, how = {}, {"preset": row.preset, "values": row.values, "effects": row.effects}
    for size in (SMALL, USUAL, LARGE)[: 3 if row.grows else 2]:
        frames = testing.frames(row.sketch, 16 if row.grows else 10, size=size, **how)
        times = np.diff([time.perf_counter() for _ in frames])
        figures[f"ms_{size[1]}"] = 1000 * statistics.median(times[2:])
        if row.grows:
            figures[f"MB_{size[1]}"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    return figures


def beside_opencv(size: tuple[int, int]) -> list:
    from benchmarks.sweep import peers

    return list(peers.compared(size, is_wanted))


def api(wanted: list[Row]):
    with worker() as shared:
        for row in (row for row in wanted if not row.is_live):
            if row.grows or row.name.startswith("layer"):
                with worker() as own:
                    yield f"api: {row.name}", own.apply(through_api, [row])
            else:
                yield f"api: {row.name}", shared.apply(through_api, [row])


def in_shows(screen: rig.Rig, way: str, wanted: list[Row]):
    played = [row for row in wanted if row.seconds and (way == "window" or not row.is_live)]
    for show in (list(group) for _, group in groupby(played, lambda row: row.device)):
        rates = [commands.frame_rates(screen, way, show, size) for size in (SMALL, USUAL)]
        for row, small, usual in zip(show, *rates, strict=True):
            yield f"{way}: {row.name}", {"fps_360": small, "fps_1080": usual}


def measure():
    for size in (SMALL, USUAL) if "peers" in WAYS else ():
        with worker() as own:
            for name, figures in own.apply(beside_opencv, [size]):
                yield f"peers: {name}, ms at {size[1]}", figures
    with rig.screen() as screen, venue.udp_camera() as (stream, _):
        screen.env["PYTHONPATH"] = str(Path(__file__).parents[2])
        os.environ["DISPLAY"] = screen.env["DISPLAY"]
        with worker() as own:
            every = own.apply(every_row, [screen.folder, stream])
        wanted = [row for row in every if is_wanted(row.name)]
        if "api" in WAYS:
            yield from api(wanted)
        for way in (way for way in ("render", "window") if way in WAYS):
            yield from in_shows(screen, way, wanted)


def every_row(folder: Path, stream: str) -> list[Row]:
    """Plain py5 comes first, or its Java would start beside another row."""
    py5, *layers = rows.layers(folder, stream)
    return [py5, *rows.sketches(), *rows.pictures(folder), *layers]
