"""Grains that hop where a plate shakes, and so gather where it does not."""

import math
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.compute.access import pair, put, square
from sketchbook.compute.device import in_lanes
from sketchbook.compute.maths import (
    Array,
    clamp,
    f32,
    hypot,
    i32,
    mix,
    random,
    sine_of_turns,
    sqrt,
    where,
)
from sketchbook.fields.obstacles import Place
from sketchbook.fields.particles import checked_count
from sketchbook.fields.plate import Vibrating

HOPS_A_SECOND = 60


class Sand:
    """`xy` is (count, 2) places in canvas heights, at first spread evenly over the plate."""

    def __init__(self, count: int, plate: Vibrating, rng: np.random.Generator) -> None:
        self.count = checked_count(count)
        self.xy = compute.zeros((self.count, 2))
        self._salt = int(rng.integers(1 << 30))
        self._due = 0.0
        self.spread(plate)

    def spread(self, plate: Vibrating) -> None:
        cells, share = compute.array(plate.inside, np.int16), len(plate.inside) / self.count
        self._run(_spread, plate, cells, share)

    def advance(
        self, dt: float, plate: Vibrating, hop: float = 0.02, *, drift: float = 0.25,
        pile: float = 0.07,
    ) -> None:  # fmt: skip
        """Hop 60 times a second, by up to `hop` heights where the plate's motion is 1.

        With `drift` and `pile` at 0 that is all, and the density goes as 1/hop². `drift` is how far
        a bounce leans towards the nearest still line. `pile` gives the lines their width: each
        grain comes to rest at a slightly different level, as if it lay on others.
        """
        self._due += dt * HOPS_A_SECOND
        while self._due > 1 - 1e-9:
            self._due -= 1
            grids = *_outline(plate), compute.flat(plate.bend), compute.flat(plate.lag)
            self._run(_hop, plate, *grids, hop / plate.cell, float(drift), float(pile))

    def scatter(self, plate: Vibrating, at: Place, radius: float = 0.06) -> None:
        """Flick away the grains near a place."""
        self._brush(plate, at, radius, poured=0.0)

    def pour(self, plate: Vibrating, at: Place, share: float, radius: float = 0.04) -> None:
        """Drop this share of all the grains at a place."""
        self._brush(plate, at, radius, poured=share)

    def _brush(self, plate: Vibrating, at: Place, radius: float, poured: float) -> None:
        place = float(at[0]), float(at[1])
        self._run(_brush, plate, *_outline(plate), place, float(radius), float(poured))

    def _run(self, kernel: Any, plate: Vibrating, *args: Any) -> None:
        self._salt += 3
        frame = *plate.corner, plate.cell
        compute.each(kernel, self.count, compute.flat(self.xy), self._salt, frame, *args)


def _outline(plate: Vibrating) -> tuple[Any, Array]:
    return plate.distance.shape, compute.flat(plate.distance)


def _spread(i: int, xy: Array, salt: int, frame: Any, cells: Array, share: float) -> None:
    cell = min(int((f32(i) + random(i, salt + 2)) * share), cells.shape[0] - 1)
    xy[2 * i] = frame[0] + (f32(cells[cell, 1]) + random(i, salt)) * frame[2]
    xy[2 * i + 1] = frame[1] + (f32(cells[cell, 0]) + random(i, salt + 1)) * frame[2]


def _in_disc(i: int, salt: int, radius: float) -> tuple[float, float]:
    far, turns = radius * sqrt(random(i, salt)), random(i, salt + 1)
    return far * sine_of_turns(turns + 0.25), far * sine_of_turns(turns)


def _between_cells(values: Array, shape: Any, frame: Any, x: float, y: float) -> tuple[Any, ...]:
    """A flat grid at a place: its value, its slopes a cell, and the index of the nearest cell."""
    rows, cols, per_cell = i32(shape[0]), i32(shape[1]), 1.0 / frame[2]
    col = clamp((x - frame[0]) * per_cell - 0.5, 0.0, f32(cols) - 1.001)
    row = clamp((y - frame[1]) * per_cell - 0.5, 0.0, f32(rows) - 1.001)
    across, down, cell = col - f32(i32(col)), row - f32(i32(row)), i32(row) * cols + i32(col)
    a, b, c, d = square(values, cell, cols)
    upper, lower = mix(a, b, across), mix(c, d, across)
    nearest = i32(row + 0.5) * cols + i32(col + 0.5)
    return mix(upper, lower, down), mix(b - a, d - c, down), lower - upper, nearest


def _land(i: int, xy: Array, x: float, y: float, frame: Any, shape: Any, distance: Array) -> None:
    """A grain that would fall off the plate stays where it was."""
    on, old = _between_cells(distance, shape, frame, x, y)[0] < -0.3, pair(xy, 2 * i)
    put(xy, 2 * i, (where(on, x, old[0]), where(on, y, old[1])))


@in_lanes
def _hop(
    i: int, xy: Array, salt: int, frame: Any, shape: Any, distance: Array, bend: Array, lag: Array,
    hop: float, drift: float, pile: float,
) -> None:  # fmt: skip
    x, y = pair(xy, 2 * i)
    level, east, south, nearest = _between_cells(bend, shape, frame, x, y)
    # Bell-shaped, with long tails for the strays.
    lean = random(i, 1) + random(i, 2) - 1.0
    motion = level - pile * lean * (1.6 + 0.15 / (1.0005 - abs(lean)))
    dx, dy = _in_disc(i, salt, hop * hypot(motion, lag[nearest]))
    slide = drift * hop * motion / sqrt(east * east + south * south + 1e-4)
    x, y = x + (dx - slide * east) * frame[2], y + (dy - slide * south) * frame[2]
    _land(i, xy, x, y, frame, shape, distance)


def _brush(
    i: int, xy: Array, salt: int, frame: Any, shape: Any, distance: Array, at: Any, radius: float,
    poured: float,
) -> None:  # fmt: skip
    x, y = xy[2 * i], xy[2 * i + 1]
    dx, dy = _in_disc(i, salt, radius * (0.3 + 1.4 * random(i, salt + 7)))
    if poured > 0.0:
        if random(i, salt + 2) < poured:
            _land(i, xy, at[0] + dx, at[1] + dy, frame, shape, distance)
    elif math.hypot(x - at[0], y - at[1]) < radius:
        _land(i, xy, x + dx, y + dy, frame, shape, distance)
