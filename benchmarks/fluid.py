"""One step of a stirred fluid with its dye, beside Taichi at the same grids and tolerance."""

import itertools
import math

import numpy as np

from benchmarks.fluid_taichi import taichi_fluid
from benchmarks.timing import side_by_side, start_taichi
from sketchbook.fields import Fluid

SIZES = ((64, 114, 4), (120, 213, 4), (120, 213, 1), (270, 480, 4), (540, 960, 1))
"""Rows, columns, and how many times finer the dye is. The second is `ink`'s."""


def ours(rows: int, cols: int, fine: int):
    fluid = Fluid(rows, cols, fine=fine)
    fluid.set_colors(np.ones((*fluid.dye_shape, 3)))

    def step(at, velocity, radius, dt, swirl, half_life, fade):
        fluid.stir(at, velocity, radius)
        fluid.advance(dt, swirl=swirl, half_life=half_life, fade=fade)
        return fluid._grid.pressure.cycles

    return step, fluid.face_velocities


def stirred(step, cycles: list[int]):
    ticks = itertools.count()

    def tick():
        t = next(ticks) / 60
        at = 0.9 + 0.5 * math.sin(2 * t), 0.5 + 0.3 * math.cos(3 * t)
        cycles.append(step(at, (math.cos(t), math.sin(t)), 0.05, 1 / 60, 3.0, 2.0, 1e3))

    for _ in range(30):
        tick()
    return tick


def divergence(faces) -> float:
    across, down = faces()
    return float((np.diff(across, axis=1) + np.diff(down, axis=0)).std())


def measure():
    start_taichi()
    for size in SIZES:
        both, cycles = (
            {"ours": ours(*size), "taichi": taichi_fluid(*size)},
            {"ours": [], "taichi": []},
        )
        ticks = {name: stirred(step, cycles[name]) for name, (step, _) in both.items()}
        left = {f"{name}_divergence": divergence(faces) for name, (_, faces) in both.items()}
        ms = {name: 1000 * seconds for name, seconds in side_by_side(ticks, 5).items()}
        taken = {f"{name}_cycles": float(np.mean(each)) for name, each in cycles.items()}
        label = "{1}x{0}, dye {2} times as fine, ms".format(*size)
        yield label, ms | {"x_taichi": ms["taichi"] / ms["ours"]} | left | taken
