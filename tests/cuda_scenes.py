"""Small jobs that between them use every schedule and nearly every kernel, on any device."""

import math
import sys
from pathlib import Path

import numpy as np

import sketchbook as sb
from sketchbook import compute, events, testing
from sketchbook.fields import Fluid, Swell, Wave

PLAY = {1: [events.Move(0.8, 0.5, True)], 2: [events.Move(0.9, 0.55, False), events.Hit("", 330.0)]}


def waves(edges, walled=False, shape=(53, 70), steps=11):
    pool = Wave(*shape, edges)
    pool.set_height(np.random.default_rng(1).normal(size=shape))
    if walled:
        pool.wall((0.3, 0.1), (0.5, 0.7), 0.02)
        pool.lens((1.0, 0.5))
    pool.step(steps, 0.6, 0.999)
    return pool.to_numpy()


def sketch(name, **values):
    return testing.frame(name, 3, size=(32, 18), values=values, events=PLAY)


def spread(row, col, heat, rate):
    return heat[row, col] + rate * (heat[row - 1, col] + heat[row, col + 1] - 2 * heat[row, col])


def wander(i, ants, heat):
    return ants[i, 0] + 0.1 * sb.sample(heat, ants[i, 0], ants[i, 1]), (
        ants[i, 1] + sb.random(i, 3)
    ) % 1


def shaders():
    rng = np.random.default_rng(2)
    heat, ants = sb.array(rng.random((9, 16))), rng.random((40, 2))  # one on the card, one not
    sb.each_cell(spread, heat, 0.2, steps=3)
    sb.each_particle(wander, ants, heat)
    sb.deposit(heat, ants, 0.5)
    return sb.to_numpy(heat)


def glow(x, y, t, rings):
    return 0.5 + 0.5 * math.sin(rings * math.hypot(x, y) + t), x % 0.5, math.atan2(y, x) / 2


TABLE = np.linspace(0, 1, 20_000)


def awkward(i, rows):
    """Each of these once compiled only for the CPU."""
    x = rows[i, 0]
    while x > 0.5:
        x -= 0.25
    first = math.fmod(x, 0.3) + math.cbrt(x) + np.sign(x) + np.ceil(x) + math.erf(x)
    return first, np.square(x) + np.power(x, 1.7) + TABLE[i * 999] + sb.hsv(x).g, x


def shader_functions():
    rows = sb.array(np.random.default_rng(5).random((20, 3)))
    sb.each_particle(awkward, rows)
    return sb.to_numpy(rows)


def chains():
    canvas = sb.Canvas((32, 18))
    for _ in range(2):
        canvas.begin(0.5, 1 / 60, 0)
        canvas.image(canvas.previous.zoom(1.1).kaleid(3).hue(0.1).screen(sb.osc(2).blur(0.05), 0.5))
        canvas.dots(sb.array(np.random.default_rng(6).random((4, 3)))[:, :2], 0.2, "orange")
    return packed(canvas)


def marks():
    canvas, xy = sb.Canvas((32, 18)), np.random.default_rng(3).random((30, 2)) * (1.9, 1.1) - 0.05
    canvas.begin(0.5, 1 / 60, 0.2)
    canvas.shade(glow, 9.0)
    canvas.dots(xy, 0.1, sb.palette("ember", xy[:, 1]), opacity=0.6)
    canvas.strokes(xy, xy[::-1], 0.03, "teal", opacity=0.02, blend="add")
    canvas.dots(np.full((300, 2), 0.5), 0.1, np.tile([1, 0.4, 0.1], (300, 1)))  # a crowd
    for width in (0.05, 0.2):
        canvas.strokes(np.float32([[-1e9, 0.8]]), np.float32([[1e9, 0.8]]), width, "#ff880080")
    canvas.text("A", (1.3, 0.5), 0.7)
    return packed(canvas)


def water():
    canvas, pool = sb.Canvas((32, 18)), Wave(12, 21, "free")
    pool.splash((0.8, 0.5), 0.2)
    pool.source((0.3, 0.3), 2)
    pool.wall((1.4, 0.2), (1.4, 0.6), 0.08)
    pool.advance(0.3, 0.5, 1.0)
    swell = Swell(pool.shape)
    swell.advance(0.1, [(0.02, 0.6, 30)], 0.1, pool.height, 0.05)
    canvas.begin(0.0, 1 / 60, 0.0)
    canvas.field(pool.height, "tide", -1, 1)
    canvas.refract(
        swell.height, sb.Picture(np.random.default_rng(4).random((9, 16, 3))), fringe=0.1
    )
    canvas.water(pool.height, opacity=0.4)
    canvas.obstacles(pool)
    return packed(canvas)


def huddle(i, rows, flock):
    total = sb.vec2(0)
    for j in sb.near(flock, rows[i, 0], rows[i, 1]):
        total += sb.vec2(rows[j, 0], 1)
    return total


def neighbours():
    rows = sb.array(np.random.default_rng(7).random((30, 2)))
    sb.each_particle(huddle, rows, sb.neighbours(rows, 0.3))
    return sb.to_numpy(rows)


def ink_and_lake():
    canvas, fluid = sb.Canvas((32, 18)), Fluid(5, 9, "chimney", fine=2)
    fluid.stir((0.8, 0.5), (1, 1), 0.3)
    fluid.pour((0.8, 0.5), "orange", 0.3)
    for _ in range(2):
        fluid.advance(1 / 30, viscosity=0.01, swirl=2, buoyancy=1)
    canvas.begin(0.0, 1 / 60, 0.0)
    canvas.dye(fluid)
    canvas.perspective(fluid.colors()[..., 0], relief=0.05, opacity=0.5)
    return packed(canvas)


def packed(canvas):
    return sb.to_numpy(canvas.compositor.pixels).view(np.uint8).reshape(18, 32, 4).copy()


FIELDS = {
    "fixed": lambda: waves("fixed", walled=True),
    "free": lambda: waves("free"),
    "wrap": lambda: waves("wrap"),
    "tiny wrap": lambda: waves("wrap", shape=(5, 7)),
    "open": lambda: waves("open", shape=(20, 40), steps=4),
    "shaders": shaders,
    "functions": shader_functions,
    "neighbours": neighbours,
}
PICTURES = {
    "marks": marks,
    "water": water,
    "chains": chains,
    "ink and lake": ink_and_lake,
    "flow": lambda: sketch("flow", count=60, field="classic", width=0.01),
    "chladni": lambda: sketch(Path(__file__).parent / "samples" / "small_plate.py"),
}
SLOW_TO_COMPILE = ["ink and lake"]
"""It would take half a minute, and uses no schedule that the others do not."""


def compile_only():
    """A device that compiles every launch for an H100, and runs nothing."""
    from types import SimpleNamespace

    from numba import cuda
    from numba.cuda import compiler, dispatcher

    from sketchbook.compute.cuda import Cuda

    card = SimpleNamespace(compute_capability=(9, 0))
    dispatcher.get_current_device = compiler.get_current_device = lambda: card

    class CompileOnly(Cuda):
        def __init__(self):
            super().__init__()
            self.ptx = {}

        def zeros(self, shape, dtype):
            return np.zeros(shape, dtype)

        def upload(self, array):
            return array

        def launch(self, program, blocks, threads, *args):
            types = tuple(map(program.entry.typeof_pyval, args))
            if (program, types) not in self.ptx:
                self.ptx[program, types] = cuda.compile_ptx(
                    program.entry.py_func, types, cc=(9, 0)
                )[0]

    return CompileOnly()


if __name__ == "__main__":
    mode, out, *names = sys.argv[1:]
    if mode == "compile":
        compute._device = device = compile_only()
        names = [name for name in names if name not in SLOW_TO_COMPILE]
    else:
        compute.use("cuda")
    results = {name: (FIELDS | PICTURES)[name]() for name in names}
    if mode == "compile":
        Path(out).write_text("\n".join(device.ptx.values()))
    else:
        np.savez(out, **results)
