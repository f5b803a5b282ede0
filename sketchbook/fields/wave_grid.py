"""The wave solver, in cells and steps."""

import math

import numpy as np
from numpy.typing import ArrayLike

from sketchbook import compute
from sketchbook.compute.lattice import (
    LEFT,
    MIRROR,
    NO_PUSHES,
    TOP,
    WRAP,
    ZERO,
    Lattice,
    Pushes,
    padded,
)
from sketchbook.compute.maths import Array
from sketchbook.errors import SketchbookError, unknown
from sketchbook.fields import wave_cell
from sketchbook.fields.obstacles import checked_grid

LAYER = 16
EDGES = {"fixed": (ZERO, -1), "free": (MIRROR, 0), "open": (ZERO, LAYER), "wrap": (WRAP, 0)}
"""Each edge's border, and the cells that it adds to each side. A fixed edge is never computed."""
STABLE_COURANT = math.sqrt(0.5)
MOST_CELLS = 1 << 27


class WaveGrid:
    """The five-point wave equation on `rows` by `cols` cells."""

    def __init__(self, rows: int, cols: int, edges: str = "fixed") -> None:
        if edges not in EDGES:
            raise unknown("edges", edges, EDGES)
        if min(rows, cols) < 3 or rows * cols > MOST_CELLS:
            raise SketchbookError(
                f"A pool has 3 or more cells a side and at most {MOST_CELLS:,} in all,"
                f" not {rows} by {cols}."
            )
        self.rows, self.cols, self.edges = int(rows), int(cols), edges
        border, self._margin = EDGES[edges]
        size = self.rows + 2 * self._margin, self.cols + 2 * self._margin
        shape = padded(*size)
        rim = max(self._margin, 0)
        self._state = Lattice(compute.zeros(shape), compute.zeros(shape), *size, border, rim)
        self._origin = TOP + self._margin, LEFT + self._margin
        self._medium: Array | None = None
        self._faces = tuple(compute.zeros(shape) for _ in range(4 if rim else 0))
        self._absorption = tuple(
            compute.array(_absorption(length, start, cells))
            for length, start, cells in zip(shape, (TOP, LEFT), size, strict=True)
        )
        self._at_rest = False

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.cols

    def set_height(self, heights: ArrayLike) -> None:
        """Replace the surface with one at rest."""
        heights, state = compute.array(checked_grid(heights, self.shape, "heights")), self._state
        self.clear()
        ring = int(self.edges == "fixed")
        box = ring, self.rows - ring, ring, self.cols - ring
        compute.grid(_place, box, state.now, state.before, heights, *self._origin)
        self._hold_walls()
        self._at_rest = True

    def clear(self) -> None:
        """Flatten the water. Walls stay."""
        for level in (self._state.now, self._state.before, *self._faces):
            compute.fill(level)

    def step(self, steps: int = 1, courant: float = 0.5, retain: float = 1.0) -> None:
        """Take steps at a Courant number, keeping the share `retain` of the energy in each.

        Past 1/√2 on the fastest cell the field blows up, as it should.
        """
        self._step(steps, courant, retain, NO_PUSHES)

    def _step(self, steps: int, courant: float, retain: float, pushes: Pushes) -> None:
        if steps < 0 or not 0 <= retain <= 1 or not 0 <= courant < math.inf:
            raise SketchbookError("step takes steps >= 0, courant >= 0 and retain from 0 to 1.")
        if self._at_rest and steps:
            self._at_rest = False
            # From rest, the step before mirrors the step after.
            self._run(1, 0.0, courant**2 / 2, 0.0, NO_PUSHES)
            self._state.swap()
        self._run(int(steps), retain, courant**2 * (1 + retain) / 2, courant, pushes)

    def to_numpy(self) -> np.ndarray:
        """A copy of the heights."""
        top, left = self._origin
        heights = compute.to_numpy(self._state.now)[top : top + self.rows, left : left + self.cols]
        heights = heights.copy()
        if self.edges == "fixed":
            heights[:, [0, -1]] = 0
        return heights

    @property
    def finite(self) -> bool:
        return all(map(math.isfinite, self._mean_levels()))

    def _run(self, steps: int, keep: float, push: float, courant: float, pushes: Pushes) -> None:
        layer = (*self._absorption, self._faces, float(courant)) if self._faces else ()
        inner, outer = wave_cell.cells(self._medium is not None, bool(layer))
        args = float(keep), float(push), self._speeds(), *layer
        compute.stencil(inner, outer, self._state, steps, pushes, *args)

    def _speeds(self) -> Array:
        """The medium, or with none an array of the same type for kernels that will not read it."""
        return self._absorption[0] if self._medium is None else self._medium

    def _set_medium(self, speed: np.ndarray) -> None:
        """Give each cell a relative speed. Zero makes a wall."""
        (top, left), (rows, cols) = self._origin, self._state.now.shape
        around = (top, rows - top - self.rows), (left, cols - left - self.cols)
        self._medium = compute.array(np.pad(speed * speed, around, "edge"))
        self._hold_walls()

    def _hold_walls(self) -> None:
        if self._medium is not None:
            compute.grid(
                _hold, self._medium.shape, self._state.now, self._state.before, self._medium
            )

    def _mean_levels(self) -> tuple[float, float]:
        state, sums = self._state, compute.zeros((2, self._state.rows))
        compute.each(_sum_row, state.rows, sums, state.now, state.before, state.cols)
        with np.errstate(all="ignore"):
            now, before = compute.to_numpy(sums).sum(axis=1) / (state.rows * state.cols)
        return float(now), float(before)


def _absorption(length: int, start: int, cells: int) -> np.ndarray:
    """Per unit Courant number, along one padded axis: at nodes, before them and after them."""
    place = np.arange(length) - start + np.array([[0.0], [-0.5], [0.5]])
    depth = np.clip(np.maximum(LAYER - place, place - (cells - 1 - LAYER)) - 0.5, 0, LAYER)
    return 3 * math.log(1e5) / (2 * LAYER) * (depth / LAYER) ** 2


def _hold(y: int, x: int, now: Array, before: Array, medium: Array) -> None:
    if medium[y, x] == 0.0:
        now[y, x] = before[y, x] = 0.0


def _place(y: int, x: int, now: Array, before: Array, heights: Array, top: int, left: int) -> None:
    now[y + top, x + left] = before[y + top, x + left] = heights[y, x]


def _sum_row(row: int, sums: Array, now: Array, before: Array, cols: int) -> None:
    total = earlier = 0.0
    for x in range(LEFT, LEFT + cols):
        total += now[TOP + row, x]
        earlier += before[TOP + row, x]
    sums[0, row], sums[1, row] = total, earlier
