"""Vector fields for particles to follow. Each is about 1 long, and `speed` scales it."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.compute.maths import Array, bilinear, cos, f32, sin, sine_of_turns
from sketchbook.compute.shaders import checked_arguments
from sketchbook.fields.noise import noise_map

ROWS = 128
"""Of the grids on which the costlier fields are worked out."""


class Flow:
    """A function `(x, y, t, *args) -> (vx, vy)` of a place in canvas heights, with its arguments."""

    def __init__(self, velocity: Callable[..., tuple[float, float]], *args: Any) -> None:
        self.velocity, self.args = velocity, checked_arguments(velocity, args, after=3)


def classic_angle(x: float, y: float, t: float, scale: float) -> float:
    across = sine_of_turns(x * (600.0 / math.tau) * scale + f32((0.35 / math.tau * t) % 1.0))
    down = sine_of_turns(y * (708.0 / math.tau) * scale + f32((0.25 - 0.28 / math.tau * t) % 1.0))
    return math.pi * (across + down)


def _classic(x: float, y: float, t: float, scale: float) -> tuple[float, float]:
    angle = classic_angle(x, y, t, scale)
    return cos(angle), sin(angle)


def classic(scale: float = 0.011) -> Flow:
    """The two-sine field. `scale` is in radians a pixel, on a canvas 600 high."""
    return Flow(_classic, float(scale))


def _from_grids(
    x: float, y: float, t: float, east: Array, south: Array, across: float
) -> tuple[float, float]:
    col, row = x * across - 0.5, y * east.shape[0] - 0.5
    return bilinear(east, col, row), bilinear(south, col, row)


def wind(vectors: np.ndarray, size: Sequence[float]) -> Flow:
    """A (rows, cols, 2) map of x and y, stretched over the world, and scaled to a mean of 1."""
    vectors = np.asarray(vectors, np.float64)
    vectors = vectors / (np.hypot(vectors[..., 0], vectors[..., 1]).mean() or 1)
    east, south = (compute.array(vectors[..., axis]) for axis in (0, 1))
    return Flow(_from_grids, east, south, float(vectors.shape[1] / size[0]))


def _slopes(
    y: int, x: int, east: Array, south: Array, field: Array, down: float, along: float
) -> None:
    rows, cols = field.shape
    dx = field[y, min(x + 1, cols - 1)] - field[y, max(x - 1, 0)]
    dy = field[min(y + 1, rows - 1), x] - field[max(y - 1, 0), x]
    east[y, x], south[y, x] = along * dy - down * dx, -along * dx - down * dy


def slopes(field: Array, down: float = 1.0, along: float = 0.0) -> Flow:
    """Run `down` a field that spans the canvas, and `along` its contours, by its slope a height."""
    field = compute.array(field)
    east, south, half = compute.zeros(field.shape), compute.zeros(field.shape), field.shape[0] / 2
    compute.grid(_slopes, field.shape, east, south, field, down * half, along * half)
    return Flow(_from_grids, east, south, float(field.shape[0]))


def _shape(size: Sequence[float]) -> tuple[int, int]:
    return ROWS, math.ceil(ROWS * size[0])


def curl(size: Sequence[float], scale: float = 2.0, time: float = 0.0, sink: float = 0.0) -> Flow:
    """Curl noise, which swirls without gathering. `sink` makes it gather into threads."""
    return slopes(noise_map(_shape(size), scale, time), sink / scale, 1 / scale)


def _swirl(y: int, x: int, stream: Array, centres: Array, core: float) -> None:
    total = 0.0
    for i in range(centres.shape[0]):
        dx, dy = (f32(x) + 0.5) / ROWS - centres[i, 0], (f32(y) + 0.5) / ROWS - centres[i, 1]
        total += centres[i, 2] * math.log(dx * dx + dy * dy + core * core)
    stream[y, x] = total


def vortices(size: Sequence[float], centres: Any, core: float = 0.06, sink: float = 0.0) -> Flow:
    """Whirlpools, from rows of (x, y, strength). A positive one turns clockwise."""
    stream, centres = compute.zeros(_shape(size)), np.reshape(centres, (-1, 3))
    if len(centres):
        compute.grid(_swirl, stream.shape, stream, compute.array(centres), float(core))
    return slopes(stream, 0.1 * sink, -0.1)
