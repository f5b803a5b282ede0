"""Sorts particles into cells, so that a shader can loop over those near a place."""

import math
from typing import Any, NamedTuple

import numpy as np

from sketchbook import compute
from sketchbook.compute.cpu import Cpu
from sketchbook.compute.device import Kernel, wrapping
from sketchbook.compute.maths import Array, clamp, f32, i32
from sketchbook.errors import SketchbookError

MARGIN = 1.001
"""A row of cells is this many radii tall, so that rounding never hides a neighbour."""
COLUMNS_A_RADIUS = 4
MOST_CELLS_A_SIDE = 8192
"""With more, rounding would outgrow the margin."""
SAMPLE = 512
_HOST = Cpu(1)


class Neighbours(NamedTuple):
    """Where particles were when `neighbours` was called. Pass it to a shader, for `near`."""

    places: Array
    """Each x and y, sorted by cell, and within a cell by index."""
    order: Array
    """The index of the particle in each of those slots."""
    starts: Array
    """The first slot of each cell, and after each row of cells the first of the next row."""
    frame: tuple[float, float, float, float]
    """The left and top of the cells, and how many lie in one canvas height, across and down."""
    radius: float


def neighbours(particles: Array, radius: float) -> Neighbours:
    """Sort the rows of an array whose first two values are x and y, for `near` to search."""
    shape: Any = getattr(particles, "shape", ())
    if len(shape) != 2 or shape[1] < 2:
        raise SketchbookError("neighbours takes an array of (count, 2 or more) values.")
    if not 1e-12 <= radius <= 1e12:
        raise SketchbookError(
            f"neighbours takes a radius above 0, from 1e-12 to 1e12, not {radius}."
        )
    rows = np.require(compute.to_numpy(particles), np.float32, ["C", "W"])
    frame, (down, across) = _cells_for(rows, float(radius))
    # A shader takes no empty array.
    places, order = np.empty((len(rows) or 1, 2), np.float32), np.zeros(len(rows) or 1, np.int32)
    starts, keys = np.zeros((down, across + 1), np.int32), np.empty(len(rows), np.int32)
    _HOST.each(_sort, 1, (places, order, starts.reshape(-1), keys, rows, frame, down, across))
    sorted_ = compute.array(places), compute.array(order, np.int32), compute.array(starts, np.int32)
    return Neighbours(*sorted_, frame, float(radius))


def near(found: Neighbours, x: Any, y: Any = None) -> list[int]:
    """For a shader's `for`: the index of each particle within the radius of a place.

    That includes one which is at the very place. The order depends only on where they all are.
    """
    gaps = compute.to_numpy(found.places) - np.array(x if y is None else (x, y), np.float32)
    is_near = (gaps * gaps).sum(axis=1) <= np.float32(found.radius) ** 2
    slots = np.flatnonzero(is_near[: compute.to_numpy(found.starts)[-1, -1]])
    return compute.to_numpy(found.order)[slots].tolist()


def _cells_for(rows: np.ndarray, radius: float) -> tuple[Any, tuple[int, int]]:
    """They cover all but a few strays, which then count as lying in the outermost cells."""
    some = np.sort(rows[:: len(rows) // SAMPLE + 1, :2], axis=0)
    some = some[(np.abs(some) < 1e18).all(axis=1)].astype(float)
    strays = len(some) // 100
    low, high = (some[strays], some[-1 - strays]) if len(some) else np.zeros((2, 2))
    (left, top), (width, height) = low - 0.05 * (high - low), 1.1 * (high - low)
    side = max(
        radius * MARGIN,
        math.sqrt(width * height / (len(rows) or 1)),
        max(COLUMNS_A_RADIUS * width, height) / MOST_CELLS_A_SIDE,
    )
    frame = left, top, COLUMNS_A_RADIUS / side, 1 / side
    return tuple(map(f32, frame)), (int(height * frame[3]) + 1, int(width * frame[2]) + 1)


def cell_of(x: float, y: float, frame: Any, rows: int, cols: int) -> tuple[int, int]:
    row = i32(clamp((f32(y) - frame[1]) * frame[3], 0.0, f32(rows - 1)))
    return row, i32(clamp((f32(x) - frame[0]) * frame[2], 0.0, f32(cols - 1)))


def _sort(
    _: int, places: Array, order: Array, starts: Array, keys: Array, particles: Array, frame: Any,
    rows: int, cols: int,
) -> None:  # fmt: skip
    """A counting sort, which keeps the order within each cell."""
    for i in range(len(keys)):
        row, col = cell_of(particles[i, 0], particles[i, 1], frame, rows, cols)
        keys[i] = row * i32(cols + 1) + col
    for i in range(len(keys)):
        starts[keys[i]] += 1
    for cell in range(1, len(starts)):
        starts[cell] += starts[cell - 1]
    for i in range(len(keys) - 1, -1, -1):
        slot = starts[keys[i]] - 1
        starts[keys[i]], order[slot] = slot, i
    for slot in range(len(keys)):
        places[slot, 0], places[slot, 1] = particles[order[slot], 0], particles[order[slot], 1]


def index_in(order: Array, slot: int) -> int:
    """The tracer gives this the type of any other particle's index."""
    return order[slot]


def order_among(args: tuple[Any, ...], count: int) -> Array:
    """Particles that are worked on together should lie together, as they share one search."""
    return next((a.order for a in args if type(a) is Neighbours and len(a.order) == count), None)


@wrapping
def in_order(function: Kernel) -> Kernel:
    def particle(slot: int, order: Array, *args: Any) -> Any:
        return function(index_in(order, slot), *args)

    return particle


def put_back(particles: Array, results: Array, order: Array) -> None:
    """Undo the order in which `in_order` gave its results."""
    rows = compute.array(particles, particles.dtype)
    compute.each(_put_back, len(order), rows, results, order)
    compute.copy(particles, rows)


def _put_back(slot: int, particles: Array, results: Array, order: Array) -> None:
    for k in range(results.shape[1]):
        particles[order[slot], k] = results[slot, k]
