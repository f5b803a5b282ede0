"""Vector fields for particles to follow. Each is about 1 long, and `speed` scales it."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.compute.access import square
from sketchbook.compute.device import Kernel, Precise, in_lanes, wrapping
from sketchbook.compute.maths import Array, clamp, cos, counted, f32, i32, mix, sin, sine_of_turns
from sketchbook.compute.shaders import checked_arguments
from sketchbook.compute.shading import python
from sketchbook.compute.shading.program import PLACE, traced
from sketchbook.compute.translate import is_unchecked
from sketchbook.errors import SketchbookError
from sketchbook.fields.noise import noise_map

UNIT = 1024
ROWS = 128
"""Of the grids on which the costlier fields are worked out."""


class Flow:
    """A function `(x, y, t, *args) -> (vx, vy)` of a place in canvas heights, with its arguments."""

    def __init__(self, velocity: Callable[..., tuple[float, float]], *args: Any) -> None:
        self._written = velocity, checked_arguments(velocity, args, after=3)

    def kernel(self, time: float) -> tuple[Kernel, tuple[Any, ...]]:
        """What the particles call with a place and the time, and the arguments that follow."""
        velocity, args = self._written
        if is_unchecked(velocity):
            return velocity, args
        program, values = traced(
            _both_parts(velocity), PLACE, (Precise(time), *args), compute.device()
        )
        arguments = compute.zeros(1, np.int32), python.arguments_of(program, values)
        return python.kernel_of(program), arguments


@wrapping
def _both_parts(velocity: Kernel) -> Kernel:
    def both(x: float, y: float, *args: Any) -> Any:
        return counted(velocity(x, y, *args), 2, 2)

    return both


def classic_angle(x: float, y: float, t: float, scale: float) -> float:
    across = sine_of_turns(x * (600.0 / math.tau) * scale + f32((0.35 / math.tau * t) % 1.0))
    down = sine_of_turns(y * (708.0 / math.tau) * scale + f32((0.25 - 0.28 / math.tau * t) % 1.0))
    return math.pi * (across + down)


@in_lanes
def _classic(x: float, y: float, t: float, scale: float) -> tuple[float, float]:
    angle = classic_angle(x, y, t, scale)
    return cos(angle), sin(angle)


def classic(scale: float = 0.011) -> Flow:
    """The two-sine field. `scale` is in radians a pixel, on a canvas 600 high."""
    return Flow(_classic, float(scale))


def _packed(east: float, south: float) -> int:
    """Both parts in one word, which halves the look-ups that a particle makes."""
    x, y = i32(clamp(east * UNIT, -32767.0, 32767.0)), i32(clamp(south * UNIT, -32767.0, 32767.0))
    return (x << 16) | (y & 0xFFFF)


@in_lanes
def _from_grid(
    x: float, y: float, t: float, vectors: Array, shape: Any, across: float
) -> tuple[float, float]:
    last_row, last_col = i32(shape[0] - 1), i32(shape[1] - 1)
    col = clamp(x * across - 0.5, 0.0, f32(last_col))
    row = clamp(y * f32(shape[0]) - 0.5, 0.0, f32(last_row))
    left, top = min(i32(col), last_col - 1), min(i32(row), last_row - 1)
    a, b, c, d = square(vectors, top * (last_col + 1) + left, shape[1])
    s, u = col - f32(left), row - f32(top)
    east = mix(mix(f32(a >> 16), f32(b >> 16), s), mix(f32(c >> 16), f32(d >> 16), s), u)
    south = mix(mix(f32(a << 16), f32(b << 16), s), mix(f32(c << 16), f32(d << 16), s), u)
    return east * (1 / UNIT), south * (1 / UNIT / 65536)


def _pack_vectors(y: int, x: int, packed: Array, vectors: Array, scale: float) -> None:
    packed[y, x] = _packed(vectors[y, x, 0] * scale, vectors[y, x, 1] * scale)


def velocity(vectors: Array, size: Sequence[float], unit: float = 1.0) -> Flow:
    """A (rows, cols, 2) grid of x and y that spans the world, such as a fluid's, over `unit`."""
    vectors = compute.array(vectors)
    if vectors.shape[2:] != (2,) or min(vectors.shape) < 2:
        raise SketchbookError(f"Velocities have the shape (rows, cols, 2), not {vectors.shape}.")
    packed = compute.zeros(vectors.shape[:2], np.int32)
    compute.grid(_pack_vectors, packed.shape, packed, vectors, 1 / unit)
    return Flow(_from_grid, compute.flat(packed), packed.shape, float(vectors.shape[1] / size[0]))


def wind(vectors: np.ndarray, size: Sequence[float]) -> Flow:
    """A (rows, cols, 2) map of x and y, stretched over the world, and scaled to a mean of 1."""
    vectors = np.asarray(vectors, np.float64)
    vectors = np.tile(vectors, [1 + (side == 1) for side in vectors.shape])
    return velocity(vectors / (np.hypot(vectors[..., 0], vectors[..., 1]).mean() or 1), size)


def _slopes(y: int, x: int, packed: Array, field: Array, down: float, along: float) -> None:
    rows, cols = field.shape
    left, right = max(x - 1, 0), min(x + 1, cols - 1)
    top, bottom = max(y - 1, 0), min(y + 1, rows - 1)
    dx = (field[y, right] - field[y, left]) / max(right - left, 1)
    dy = (field[bottom, x] - field[top, x]) / max(bottom - top, 1)
    packed[y, x] = _packed(along * dy - down * dx, -along * dx - down * dy)


def slopes(field: Array, down: float = 1.0, along: float = 0.0) -> Flow:
    """Run `down` a field that spans the canvas, and `along` its contours, by its slope a height."""
    field = compute.array(field)
    if len(field.shape) != 2 or min(field.shape) < 2:
        raise SketchbookError(
            f"A field needs 2 or more rows and columns, not the shape {field.shape}."
        )
    packed, rows = compute.zeros(field.shape, np.int32), float(field.shape[0])
    compute.grid(_slopes, field.shape, packed, field, down * rows, along * rows)
    return Flow(_from_grid, compute.flat(packed), field.shape, rows)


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
