"""Billions of cells a second through `Wave.step(8)`, beside Devito, Taichi and numpy."""

import os

import numpy as np

from benchmarks.timing import side_by_side, start_taichi
from sketchbook import compute
from sketchbook.fields import Wave

STEPS, COURANT = 8, 0.5
DEVITO_STEPS = 96
"""It gets many steps a call, so that the cost of its Python side does not count against it."""


def ours(start: np.ndarray):
    pool = Wave(*start.shape)
    pool.set_height(start)
    return lambda: pool.step(STEPS, COURANT)


def devito(start: np.ndarray):
    os.environ.update(
        DEVITO_LANGUAGE="openmp", DEVITO_LOGGING="ERROR", OMP_NUM_THREADS=str(compute.cores())
    )
    from devito import Eq, Grid, Operator, TimeFunction

    grid = Grid(shape=start.shape, extent=[side - 1.0 for side in start.shape], dtype=np.float32)
    u = TimeFunction(name="u", grid=grid, time_order=2, space_order=2)
    u.data[:] = start
    operator = Operator(
        Eq(u.forward, 2 * u - u.backward + COURANT**2 * u.laplace), subs=grid.spacing_map
    )
    return lambda: operator.apply(time_m=1, time_M=DEVITO_STEPS)


def taichi(start: np.ndarray):
    import taichi as ti

    levels = [ti.field(ti.f32, start.shape) for _ in range(2)]
    for level in levels:
        level.from_numpy(start)

    @ti.kernel
    def step(u: ti.template(), p: ti.template()):
        for y, x in ti.ndrange((1, u.shape[0] - 1), (1, u.shape[1] - 1)):
            around = u[y - 1, x] + u[y + 1, x] + u[y, x - 1] + u[y, x + 1]
            p[y, x] = 2 * u[y, x] - p[y, x] + COURANT**2 * (around - 4 * u[y, x])

    def run():
        for s in range(STEPS):
            step(levels[s % 2], levels[1 - s % 2])
        ti.sync()

    return run


def numpy(start: np.ndarray):
    levels = [start.copy(), start.copy()]

    def run():
        for s in range(STEPS):
            u, p = levels[s % 2], levels[1 - s % 2][1:-1, 1:-1]
            around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
            np.subtract((2 - 4 * COURANT**2) * u[1:-1, 1:-1] + COURANT**2 * around, p, out=p)

    return run


def measure():
    start_taichi()
    for rows, cols in ((512, 512), (1080, 1920), (2160, 3840), (1237, 701)):
        start = np.random.default_rng(0).normal(size=(rows, cols)).astype(np.float32)
        seconds = side_by_side(
            {make.__name__: make(start) for make in (ours, devito, taichi, numpy)}
        )
        rates = {
            name: rows * cols * (DEVITO_STEPS if name == "devito" else STEPS) / each / 1e9
            for name, each in seconds.items()
        }
        yield f"{cols}x{rows}, Gcell/s", rates | {"x_devito": rates["ours"] / rates["devito"]}
