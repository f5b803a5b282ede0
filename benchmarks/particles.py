"""Particles moved along the classic field, drawn in colour and faded, at 1080p."""

import itertools
import math
import sys

import numpy as np

import sketchbook as sb
from benchmarks import rig
from benchmarks.timing import side_by_side, start_taichi
from sketchbook.fields import Particles, flows

DT = 1 / 60

PY5_LINES = """
import time, numpy as np, py5
xy = np.random.default_rng(0).random(({count}, 2)) * (1920, 1080)
segments, times = np.hstack([xy, xy + 1.6]), []
def settings(): py5.size(1920, 1080)
def draw():
    began = time.perf_counter()
    py5.no_stroke(); py5.fill(0, 14); py5.rect(0, 0, 1920, 1080)
    py5.stroke(255, 77); py5.lines(segments)
    times.append(time.perf_counter() - began)
    if len(times) == 4:
        print("seconds", min(times), flush=True)
        __import__("os")._exit(0)
py5.run_sketch()
"""


def ours(count: int, width: int = 1920, height: int = 1080):
    canvas = sb.Canvas((width, height))
    swarm = Particles(count, (width / height, 1), np.random.default_rng(0))

    def frame():
        swarm.advance(DT, flows.classic())
        canvas.begin(0.0, DT, 0.204)
        canvas.particles(swarm)

    for _ in range(240):  # until the particles have drifted as far from their order as they will
        frame()
    return frame


def taichi(count: int, width: int = 1920, height: int = 1080):
    """The same move, rebirth, four coloured points a stroke, fade and packing.

    As ours, its particles are born in row order. Its sums are not atomic, so a few are lost.
    """
    import taichi as ti

    xy, age = ti.Vector.field(2, ti.f32, count), ti.field(ti.f32, count)
    light, pixels = ti.Vector.field(3, ti.f32, height * width), ti.field(ti.u32, height * width)
    age.from_numpy(np.random.default_rng(1).random(count).astype(np.float32))
    down = max(math.isqrt(count // 512 * height // width), 1)

    @ti.func
    def birthplace(i):
        place = (i + 0.5) * (down / count)
        return ti.Vector([place % 1 * width, (ti.floor(place) + ti.random()) * (height / down)])

    @ti.func
    def sine(turns):
        """Quicker than `ti.sin`, and rougher than ours."""
        part = turns - ti.floor(turns + 0.5)
        rough = 8 * part - 16 * part * abs(part)
        return rough * (0.775 + 0.225 * abs(rough))

    @ti.kernel
    def start():
        for i in xy:
            xy[i] = birthplace(i)

    @ti.kernel
    def frame(t: ti.f32):
        ti.loop_config(block_dim=8192)
        for i in range(count):
            p, f = xy[i], 0.011 * 600 / height / math.tau
            turns = 0.5 * (sine(f * p.x + 0.056 * t) + sine(1.18 * f * p.y - 0.045 * t + 0.25))
            step = ti.Vector([sine(turns + 0.25), sine(turns)]) * (0.125 * DT * height)
            color = ti.Vector([0.5 + 0.2 * step.x, 0.5 + 0.2 * step.y, 0.6]) * 0.01
            end, older = p + step, age[i] + 1 / 200
            if older < 1 and 0 <= end.x < width and 0 <= end.y < height:
                for k in ti.static(range(4)):
                    at = ti.cast(p + step * ((k + 0.5) / 4), ti.i32)
                    light[at.y * width + at.x] = light[at.y * width + at.x] + color
            else:
                end, older = birthplace(i), older % 1
            xy[i], age[i] = end, older
        for y in range(height):
            for x in range(width):
                faded = light[y * width + x] * 0.945
                level = ti.cast(ti.min(faded, 1.0) * 255, ti.i32)
                light[y * width + x] = faded
                pixels[y * width + x] = ti.cast((level.x << 16) | (level.y << 8) | level.z, ti.u32)

    ticks = itertools.count()
    start()
    for _ in range(240):
        frame(next(ticks) * DT)
    return lambda: (frame(next(ticks) * DT), ti.sync())


def measure():
    start_taichi()
    for count in (30_000, 1_000_000, 4_300_000):
        both = {"ours": ours(count), "taichi": taichi(count)}
        ms = {name: 1000 * seconds for name, seconds in side_by_side(both, 4).items()}
        yield f"{count:,} particles, ms", ms | {"x_taichi": ms["taichi"] / ms["ours"]}
    with rig.screen() as screen:
        for count in (30_000, 1_000_000):
            screen.start("-c", PY5_LINES.format(count=count), command=[sys.executable]).wait()
            yield (
                f"{count:,} in py5's lines(), drawing only, ms",
                1000 * float(screen.log.split("seconds")[1]),
            )
