"""Grains that hop on a sounding plate, and are drawn, beside Taichi."""

import math

import numpy as np

import sketchbook as sb
from benchmarks.timing import side_by_side, start_taichi
from sketchbook.fields import Plate, Sand

DT, HOP = 1 / 60, 0.014


def contenders(count: int, width: int = 1920, height: int = 1080):
    plate = Plate("square", (width / height, 1), pitch=40)
    plate.drive(0, 1500, (width / height / 2, 0.5))
    plate.drive(1, plate.loudest()[8], (width / height / 2, 0.5))
    sand, canvas = Sand(count, plate, np.random.default_rng(0)), sb.Canvas((width, height))

    def ours():
        sand.advance(DT, plate, HOP)
        canvas.begin(0.0, DT, 0.0)
        canvas.sand(plate, sand)

    return {"ours": ours, "taichi": taichi(sand.xy, plate.amplitude(), width, height)}


def taichi(start: np.ndarray, motion: np.ndarray, width: int, height: int):
    """A hop by the nearest cell's motion, and a grain shared among four pixels. No lean, no metal."""
    import taichi as ti

    xy, shake = ti.Vector.field(2, ti.f32, len(start)), ti.field(ti.f32, motion.shape)
    cover, pixels = ti.field(ti.f32, (height, width)), ti.field(ti.u32, (height, width))
    xy.from_numpy(start)
    shake.from_numpy(motion)
    rows, cols = motion.shape

    @ti.kernel
    def frame():
        for i in xy:
            cell = ti.math.clamp(ti.cast(xy[i] * rows, ti.i32), 0, ti.Vector([cols - 1, rows - 1]))
            far, angle = HOP * shake[cell.y, cell.x] * ti.sqrt(ti.random()), math.tau * ti.random()
            xy[i] += far * ti.Vector([ti.cos(angle), ti.sin(angle)])
            at = ti.cast(xy[i] * height, ti.i32)
            share = xy[i] * height - at
            if 0 <= at.x < width - 1 and 0 <= at.y < height - 1:
                for y, x in ti.static(ti.ndrange(2, 2)):
                    cover[at.y + y, at.x + x] += abs(1 - x - share.x) * abs(1 - y - share.y)
        for y, x in cover:
            pixels[y, x] = ti.cast(255 * cover[y, x] / (1 + cover[y, x]), ti.u32) * 0x010101
            cover[y, x] = 0

    return lambda: (frame(), ti.sync())


def measure():
    start_taichi()
    for count in (300_000, 3_000_000):
        ms = {name: 1000 * s for name, s in side_by_side(contenders(count), 4).items()}
        yield f"{count:,} grains, ms", ms | {"x_taichi": ms["taichi"] / ms["ours"]}
