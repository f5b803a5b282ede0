"""A million points on a strange attractor, counted into pixels by a scatter of its own."""

import math

import sketchbook as sb
from sketchbook import kernels as k


def orbit(i, xy, a, b):
    x, y = xy[i, 0], xy[i, 1]
    return math.sin(a * y) + 1.1 * math.cos(a * x), math.sin(b * x) + 0.9 * math.cos(b * y)


@k.in_lanes
@k.unchecked
def pixel_under(i, xy, scale, centre_x, centre_y):
    x, y = k.pair(xy, 2 * i)
    col, row = centre_x + x * scale, centre_y + y * scale
    return row, row, (k.i32(row), k.i32(col), k.i32(0), k.i32(0))


@k.unchecked
def count(pixel, totals, window):
    if k.within(window, pixel[0], pixel[1]):
        k.accumulate(totals, k.place(window, pixel[0], pixel[1]), 1)


def glow(row, col, points, gain):
    light = 1 - 1 / (1 + gain * k.f32(points))
    return light * 1.3, light * light * 1.5, 0.25 * light + light**4, 1.0


class Attractor(sb.Sketch):
    exposure = sb.Param(1.0, 0.1, 8, log=True)
    trail = sb.Param(0.08, 0, 2, unit="s")

    def setup(self, world: sb.World) -> None:
        self.xy = sb.array(world.rng.uniform(-2, 2, (1_000_000, 2)))

    def step(self, tick: sb.Tick) -> None:
        a, b = -1.4 + 0.1 * math.sin(tick.time / 5), 1.6 + 0.1 * math.cos(tick.time / 7)
        sb.each_particle(orbit, self.xy, a, b)

    def draw(self, canvas: sb.Canvas) -> None:
        (rows, cols), points = canvas.shape, len(self.xy)
        where = k.flat(self.xy), rows / 4.2, cols / 2, rows / 2
        heap = k.Scatter(pixel_under, count, points, where, canvas.shape, "int32")
        canvas.kernel(
            glow, 0.12 * self.exposure * rows * rows / points, after=heap, blend="lighten"
        )
