"""Grains that hop on a sounding plate, and are drawn, beside Taichi."""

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
    """A hop by the nearest cell's motion, and a grain on the nearest pixel.

    It has no lean, shadow or metal. Its sums are not atomic, so a few are lost.
    """
    import taichi as ti

    xy, shake = ti.Vector.field(2, ti.f32, len(start)), ti.field(ti.f32, motion.shape)
    cover, pixels = ti.field(ti.f32, height * width), ti.field(ti.u32, height * width)
    xy.from_numpy(start)
    shake.from_numpy(motion)
    (rows, cols), count = motion.shape, len(start)

    @ti.kernel
    def frame():
        ti.loop_config(block_dim=8192)
        for i in range(count):
            cell = ti.math.clamp(ti.cast(xy[i] * rows, ti.i32), 0, ti.Vector([cols - 1, rows - 1]))
            bits = ti.random(ti.u32)  # A hop within a square needs no sine.
            aim = ti.cast(ti.Vector([bits & 0xFFFF, bits >> 16]), ti.f32) * (1 / 32768) - 1
            xy[i] = xy[i] + HOP * shake[cell.y, cell.x] * aim
            at = ti.cast(xy[i] * height, ti.i32)
            if 0 <= at.x < width and 0 <= at.y < height:
                cover[at.y * width + at.x] = cover[at.y * width + at.x] + 1
        for y in range(height):
            for x in range(width):
                depth = cover[y * width + x]
                pixels[y * width + x] = (
                    ti.cast(ti.cast(255 * depth / (1 + depth), ti.i32), ti.u32) * 0x010101
                )
                cover[y * width + x] = 0

    return lambda: (frame(), ti.sync())


def measure():
    start_taichi()
    for count in (300_000, 3_000_000):
        ms = {name: 1000 * s for name, s in side_by_side(contenders(count), 4).items()}
        yield f"{count:,} grains, ms", ms | {"x_taichi": ms["taichi"] / ms["ours"]}
