"""Particles moved along the classic field, drawn in colour and faded, at 1080p."""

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
    """The same move, rebirth, four coloured points a stroke, fade and packing."""
    import taichi as ti

    xy, age = ti.Vector.field(2, ti.f32, count), ti.field(ti.f32, count)
    light, pixels = ti.Vector.field(3, ti.f32, (height, width)), ti.field(ti.u32, (height, width))
    xy.from_numpy(
        (np.random.default_rng(0).random((count, 2)) * (width, height)).astype(np.float32)
    )
    age.from_numpy(np.random.default_rng(1).random(count).astype(np.float32))

    @ti.kernel
    def frame(t: ti.f32):
        for i in xy:
            p, f = xy[i], 0.011 * 600 / height
            angle = math.pi * (ti.sin(f * p.x + 0.35 * t) + ti.cos(1.18 * f * p.y - 0.28 * t))
            step = ti.Vector([ti.cos(angle), ti.sin(angle)]) * 2.25
            color = ti.Vector([0.5 + 0.2 * step.x, 0.5 + 0.2 * step.y, 0.6]) * 0.01
            for k in ti.static(range(4)):
                at = ti.cast(p + step * ((k + 0.5) / 4), ti.i32)
                if 0 <= at.x < width and 0 <= at.y < height:
                    light[at.y, at.x] += color
            xy[i], age[i] = p + step, age[i] + 1 / 200
            if age[i] > 1 or not (0 <= p.x < width and 0 <= p.y < height):
                xy[i], age[i] = ti.Vector([ti.random() * width, ti.random() * height]), 0
        for y, x in light:
            light[y, x] *= 0.945
            level = ti.cast(ti.min(light[y, x], 1.0) * 255, ti.u32)
            pixels[y, x] = (level.x << 16) | (level.y << 8) | level.z

    return lambda: (frame(0.0), ti.sync())


def measure():
    start_taichi()
    for count in (30_000, 1_000_000, 4_300_000):
        ms = {
            name: 1000 * s
            for name, s in side_by_side({"ours": ours(count), "taichi": taichi(count)}, 4).items()
        }
        yield f"{count:,} particles, ms", ms | {"x_taichi": ms["taichi"] / ms["ours"]}
    with rig.screen() as screen:
        for count in (30_000, 1_000_000):
            screen.start("-c", PY5_LINES.format(count=count), command=[sys.executable]).wait()
            yield (
                f"{count:,} in py5's lines(), drawing only, ms",
                1000 * float(screen.log.split("seconds")[1]),
            )
