"""Billions of cells a second through the wave step, beside Devito at its best and numpy."""

import os

import numpy as np

from benchmarks import chips
from benchmarks.timing import side_by_side
from sketchbook import compute
from sketchbook.fields import Wave

COURANT, RIM = 0.5, 16
BLOCKS = [(rows, cols) for rows in (8, 24, 128) for cols in (256, 4096)]


def ours(start: np.ndarray, steps: int, edges: str):
    pool = Wave(*start.shape, edges)
    pool.set_height(start)
    return lambda: pool.step(steps, COURANT)


def devito(start: np.ndarray, steps: int, edges: str):
    """In place, blocked, and called without its Python side. It gets the best of its own
    autotuning and of our own search. For open edges it has a sponge, which is less work than our
    matched layer and reflects more.
    """
    os.environ.update(
        DEVITO_LANGUAGE="openmp", DEVITO_LOGGING="ERROR", OMP_NUM_THREADS=str(compute.cores())
    )
    import devito as dv

    flags = dv.configuration["compiler"].cflags
    if chips.GCC_FLAGS:
        flags[:] = [f for f in flags if not f.startswith(("-march", "-mprefer"))] + chips.GCC_FLAGS
    start = np.pad(start, RIM * (edges == "open"))
    grid = dv.Grid(shape=start.shape, extent=[n - 1.0 for n in start.shape], dtype=np.float32)
    u = dv.TimeFunction(name="u", grid=grid, time_order=2, space_order=2, save=dv.Buffer(2))
    later = 2 * u - u.backward + COURANT**2 * u.laplace
    if edges == "open":
        down, across = (dv.Function(name=f"sponge_{d.name}", grid=grid, dimensions=(d,), shape=(n,))
                        for d, n in zip(grid.dimensions, start.shape, strict=True))  # fmt: skip
        for sponge in (down, across):
            inside = np.minimum(np.arange(len(sponge.data)), np.arange(len(sponge.data))[::-1])
            sponge.data[:] = 0.2 * np.clip(1 - inside / RIM, 0, 1) ** 2
        later -= (down + across) * (u - u.backward)
    operator = dv.Operator(
        dv.Eq(u.forward, later), subs=grid.spacing_map, opt=("advanced", {"blockinner": True})
    )
    operator.apply(time_m=1, time_M=300, autotune=("aggressive", "preemptive"))
    choices = [operator._state["autotuning"][-1]["tuned"]]
    choices += [{"x0_blk0_size": min(r, start.shape[0]), "y0_blk0_size": min(c, start.shape[1])}
                for r, c in BLOCKS]  # fmt: skip
    u.data[:] = start

    def call(choice: dict):
        given = operator.arguments(time_m=1, time_M=steps, **choice)
        values = [given[parameter.name] for parameter in operator.parameters]
        return lambda: (operator.cfunction(*values), u, given)

    calls = {str(choice): call(choice) for choice in choices}
    seconds = side_by_side(calls, 2, 0.04)
    return calls[min(seconds, key=seconds.get)]


def numpy(start: np.ndarray, steps: int, edges: str):
    """Always with fixed edges."""
    levels = [start.copy(), start.copy()]

    def run():
        for s in range(steps):
            u, p = levels[s % 2], levels[1 - s % 2][1:-1, 1:-1]
            around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
            np.subtract((2 - 4 * COURANT**2) * u[1:-1, 1:-1] + COURANT**2 * around, p, out=p)

    return run


def measure():
    jobs = [(*shape, 8, "fixed") for shape in ((512, 512), (1080, 1920), (2160, 3840), (1237, 701))]
    for rows, cols, steps, edges in (*jobs, (540, 960, 4, "open")):  # The last is `wave`'s own.
        start = np.random.default_rng(0).normal(size=(rows, cols)).astype(np.float32)
        calls = {make.__name__: make(start, steps, edges) for make in (ours, devito, numpy)}
        rates = {name: start.size * steps / s / 1e9 for name, s in side_by_side(calls, 5).items()}
        yield (
            f"{cols}x{rows}, {steps} steps, {edges}, Gcell/s",
            rates | {"x_devito": rates["ours"] / rates["devito"]},
        )
